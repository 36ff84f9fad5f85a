//! Forgetting a cluster.

use super::Engine;
use super::ingest::Origin;
use crate::graph::ObjectId;
use crate::model::{Time, Version};
use crate::prepare::event::Event;

/// Looking at a node of another cluster costs this much less than waking one.
const SKIMMED: usize = 16;

/// A cluster whose objects, requests and leases are being dropped.
#[derive(Debug)]
pub struct Forgetting {
    cluster: String,
    /// The id of the next node to look at.
    next: u32,
    deleted: u64,
}

impl Forgetting {
    /// Starts with nothing dropped.
    pub fn new(cluster: &str) -> Self {
        Self { cluster: cluster.to_owned(), next: 0, deleted: 0 }
    }
}

impl Engine {
    /// Drops some more of a cluster, and wakes its objects' dependents in other clusters. Once all
    /// is gone, says how many objects it had.
    pub fn forget_cluster(&mut self, forgetting: &mut Forgetting, now: Time) -> Option<u64> {
        let Forgetting { cluster, next, deleted } = forgetting;
        if *next == 0 {
            // Positions go first: a watch that resumed after a crash would miss what has gone.
            let gone = self.watch_states.extract_if(|span, _| span.collection.cluster == *cluster);
            self.unsaved.watch_states.extend(gone.map(|(span, _)| span));
        }
        self.distrust_reads();
        let end = self.effort.this_turn + self.effort.slice;
        while *next < self.graph.id_limit() {
            if self.effort.this_turn >= end {
                return None;
            }
            let id = ObjectId(*next);
            *next += 1;
            self.effort.this_turn += usize::from((id.0 as usize).is_multiple_of(SKIMMED));
            let Some(object) = self.graph.get(id).filter(|it| it.cluster() == cluster) else {
                continue;
            };
            *deleted += u64::from(object.exists());
            let event =
                Event { identity: object.identity(), version: Version::Absent, upsert: None };
            self.apply(event, Origin::Forgetting, now);
            self.effort.this_turn += 1;
            self.forget_requests(id);
            self.reap(id);
        }
        self.forget_collections(cluster);
        Some(*deleted)
    }
}
