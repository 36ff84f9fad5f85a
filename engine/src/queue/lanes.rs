//! The order in which ready requests go out.
//!
//! Each cluster has a first-come lane for ordinary work and one for backfill. A worker that takes
//! all clusters goes round them.

use std::collections::BTreeMap;
use std::ops::Bound;

use serde::{Deserialize, Serialize};

use crate::graph::ObjectId;
use crate::model::Str;

/// Waiting backfill gets at least one turn in this many.
const BACKFILL_SHARE: u32 = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Priority {
    Backfill,
    Ordinary,
}

/// A place in a lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ticket(u64);

#[derive(Debug, Default)]
pub(super) struct Lanes {
    ordinary: Round,
    backfill: Round,
    /// Turns that workers of all clusters gave to ordinary work while backfill waited.
    passed_over: u32,
    issued: u64,
    len: usize,
}

/// The lanes of one priority. None is empty.
#[derive(Debug, Default)]
struct Round {
    lanes: BTreeMap<Str, Lane>,
    /// The cluster that a worker of all clusters took last.
    last: Str,
}

#[derive(Debug, Default)]
struct Lane {
    waiting: BTreeMap<Ticket, ObjectId>,
    /// For backfill: the turns that workers of this cluster alone gave to ordinary work.
    passed_over: u32,
}

impl Lanes {
    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn push(&mut self, cluster: &Str, priority: Priority, id: ObjectId) -> Ticket {
        self.issued += 1;
        self.len += 1;
        let ticket = Ticket(self.issued);
        self.round(priority).lanes.entry(cluster.clone()).or_default().waiting.insert(ticket, id);
        ticket
    }

    pub(super) fn remove(&mut self, cluster: &str, priority: Priority, ticket: Ticket) {
        self.len -= 1;
        let lanes = &mut self.round(priority).lanes;
        if let Some(lane) = lanes.get_mut(cluster) {
            lane.waiting.remove(&ticket);
            if lane.waiting.is_empty() {
                lanes.remove(cluster);
            }
        }
    }

    /// The object that has waited longest in each lane.
    pub(super) fn firsts(&self) -> impl Iterator<Item = ObjectId> {
        let lanes = self.ordinary.lanes.values().chain(self.backfill.lanes.values());
        lanes.filter_map(|lane| lane.waiting.values().next().copied())
    }

    /// Gives a turn to an object of `cluster`, or of any. The caller removes it.
    pub(super) fn next(&mut self, cluster: Option<&str>) -> Option<ObjectId> {
        let passed_over = match cluster {
            Some(cluster) => self.backfill.lanes.get_mut(cluster).map(|lane| &mut lane.passed_over),
            None => (!self.backfill.lanes.is_empty()).then_some(&mut self.passed_over),
        };
        let Some(passed_over) = passed_over else { return self.ordinary.next(cluster) };
        *passed_over += 1;
        if *passed_over < BACKFILL_SHARE
            && let Some(id) = self.ordinary.next(cluster)
        {
            return Some(id);
        }
        *passed_over = 0;
        self.backfill.next(cluster)
    }

    fn round(&mut self, priority: Priority) -> &mut Round {
        match priority {
            Priority::Backfill => &mut self.backfill,
            Priority::Ordinary => &mut self.ordinary,
        }
    }
}

impl Round {
    fn next(&mut self, cluster: Option<&str>) -> Option<ObjectId> {
        let lane = match cluster {
            Some(cluster) => self.lanes.get(cluster)?,
            None => {
                let later =
                    self.lanes.range::<Str, _>((Bound::Excluded(&self.last), Bound::Unbounded));
                let (cluster, lane) = later.chain(&self.lanes).next()?;
                self.last = cluster.clone();
                lane
            }
        };
        lane.waiting.values().next().copied()
    }
}
