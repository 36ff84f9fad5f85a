//! The fan-outs that wait or are under way, and their records.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::Wake;
use crate::model::mix;
use crate::queue::{Notes, Priority};
use crate::state::record::{Sink, Table};
use crate::wake::fan_out::{Audience, FanOut};
use crate::wake::reach::Route;

/// A controller, and those of its objects that are to be woken.
pub(super) type Name = (Arc<str>, Audience);

/// A place in the order in which fan-outs were asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket(u64);

#[derive(Debug)]
pub(super) struct Pending {
    /// The key of its record.
    id: u64,
    /// That of the first of the wakes that were merged into `wake`.
    ticket: Ticket,
    pub(super) wake: Wake,
    pub(super) walk: Option<FanOut>,
    /// What came during the walk.
    next: Option<(Ticket, Wake)>,
}

#[derive(Debug, Default)]
pub(in crate::state) struct FanOuts {
    pending: HashMap<Arc<Name>, Pending>,
    turns: VecDeque<Arc<Name>>,
    /// How many walk each watch, by a hash of its name and its controller's.
    by_watch: HashMap<u64, usize>,
    /// Those of all wakes that are not yet queued everywhere.
    open: BTreeSet<Ticket>,
    pub(super) issued: Ticket,
    last_id: u64,
    /// `None` is a deletion.
    unsaved: HashMap<u64, Option<Arc<Name>>>,
}

#[derive(Serialize, Deserialize)]
pub(in crate::state) struct FanOutRecord<N = Name> {
    id: u64,
    name: N,
}

impl FanOuts {
    pub(in crate::state) fn len(&self) -> usize {
        self.pending.len()
    }

    /// Whether some fan-out has yet to walk this watch.
    pub(in crate::state) fn is_behind(&self, route: Route<'_>) -> bool {
        !self.by_watch.is_empty()
            && self.by_watch.contains_key(&watch_hash(&route.controller.name, &route.watch.name))
    }

    /// How many wait to walk this watch.
    pub(super) fn backlog(&self, controller: &str, watch: &str) -> usize {
        self.by_watch.get(&watch_hash(controller, watch)).copied().unwrap_or(0)
    }

    pub(super) fn has(&self, name: &Name) -> bool {
        self.pending.contains_key(name)
    }

    pub(super) fn has_queued(&self, ticket: Ticket) -> bool {
        self.open.first().is_none_or(|first| *first > ticket)
    }

    pub(super) fn add(&mut self, name: Name, wake: Wake, walk: Option<FanOut>) {
        self.issued.0 += 1;
        let ticket = self.issued;
        match self.pending.get_mut(&name) {
            Some(
                Pending { walk: None, wake: waiting, .. }
                | Pending { next: Some((_, waiting)), .. },
            ) => {
                return waiting.merge(wake);
            }
            Some(pending) => pending.next = Some((ticket, wake)),
            None => {
                self.last_id += 1;
                let (id, name) = (self.last_id, Arc::new(name));
                self.unsaved.insert(id, Some(name.clone()));
                self.put_back(name, Pending { id, ticket, wake, walk, next: None });
            }
        }
        self.open.insert(ticket);
    }

    /// Takes out the one whose turn it is, for [`put_back`](Self::put_back) or [`end`](Self::end).
    pub(super) fn take_next(&mut self) -> Option<(Arc<Name>, Pending)> {
        let name = self.turns.pop_front()?;
        if let Some(hash) = name.1.watch().map(|watch| watch_hash(&name.0, watch))
            && let Some(count) = self.by_watch.remove(&hash).filter(|&count| count > 1)
        {
            self.by_watch.insert(hash, count - 1);
        }
        self.pending.remove_entry(&name)
    }

    pub(super) fn put_back(&mut self, name: Arc<Name>, pending: Pending) {
        if let Some(watch) = name.1.watch() {
            *self.by_watch.entry(watch_hash(&name.0, watch)).or_default() += 1;
        }
        self.turns.push_back(name.clone());
        self.pending.insert(name, pending);
    }

    /// Ends a walk, and gives the one that is to follow it.
    pub(super) fn end(&mut self, Pending { id, ticket, next, .. }: Pending) -> Option<Pending> {
        self.open.remove(&ticket);
        if next.is_none() {
            self.unsaved.insert(id, None);
        }
        next.map(|(ticket, wake)| Pending { id, ticket, wake, walk: None, next: None })
    }

    pub(in crate::state) fn is_dirty(&self) -> bool {
        !self.unsaved.is_empty()
    }

    pub(super) fn flush(&mut self, sink: &mut impl Sink) {
        for (id, name) in self.unsaved.drain() {
            match name {
                Some(name) => {
                    sink.put(Table::FanOuts, &id.to_be_bytes(), &FanOutRecord { id, name })
                }
                None => sink.delete(Table::FanOuts, &id.to_be_bytes()),
            }
        }
    }

    /// As in a queue, causes are not stored.
    pub(in crate::state) fn restore(&mut self, FanOutRecord { id, name }: FanOutRecord) {
        let is_backfill = matches!(name.1, Audience::All { .. } | Audience::Exposed { .. });
        let priority = if is_backfill { Priority::Backfill } else { Priority::Ordinary };
        let wake = Wake { priority, notes: Notes::default(), except: None, reroutes: true };
        self.issued.0 += 1;
        self.open.insert(self.issued);
        self.last_id = self.last_id.max(id);
        self.put_back(
            name.into(),
            Pending { id, ticket: self.issued, wake, walk: None, next: None },
        );
    }
}

fn watch_hash(controller: &str, watch: &str) -> u64 {
    mix(mix(0, controller), watch)
}
