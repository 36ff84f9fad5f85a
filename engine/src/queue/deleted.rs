//! The limit on requests for deleted objects, which would pile up while a worker is away.
//!
//! Past the limit, a request is dropped when its object is deleted, unless a worker knows of that
//! object and so may have something to clean up.

use foldhash::HashMap;

use super::Queue;
use crate::graph::ObjectId;
use crate::model::Str;

/// How many requests for deleted objects a queue keeps whether or not a worker knows of them.
const MAX_DELETED: usize = 25_000;

/// Counts a queue's entries that are marked as deleted.
#[derive(Debug, Default)]
pub(super) struct Deleted {
    /// No count is zero.
    by_cluster: HashMap<Str, usize>,
    total: usize,
    /// How many requests the limit has dropped.
    forgotten: u64,
}

impl Deleted {
    /// A cluster has an equal share of the limit even in a full queue, so that a cluster whose
    /// worker is away costs the others no requests.
    fn has_room(&self, cluster: &str) -> bool {
        let has_share = |&count: &usize| count < MAX_DELETED / self.by_cluster.len();
        self.total < MAX_DELETED || self.by_cluster.get(cluster).is_none_or(has_share)
    }

    fn add(&mut self, cluster: &Str) {
        self.total += 1;
        *self.by_cluster.entry(cluster.clone()).or_default() += 1;
    }

    pub(super) fn remove(&mut self, cluster: &str) {
        self.total -= 1;
        match self.by_cluster.get_mut(cluster) {
            Some(count) if *count > 1 => *count -= 1,
            _ => drop(self.by_cluster.remove(cluster)),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.total
    }
}

impl Queue {
    /// Notes that the object `id` does not exist, until its next wake. Returns whether the queue
    /// still holds it. `is_known` says whether a worker knows of it.
    pub(crate) fn mark_deleted(&mut self, id: ObjectId, is_known: bool) -> bool {
        let Some(entry) = self.entries.get_mut(&id) else { return false };
        if entry.is_deleted {
            return true;
        }
        if !is_known && !self.deleted.has_room(&entry.collection.cluster) {
            self.deleted.forgotten += 1;
            self.forget(id);
            return false;
        }
        entry.is_deleted = true;
        self.deleted.add(&entry.collection.cluster);
        true
    }

    /// How many requests the limit has dropped.
    pub(crate) fn forgotten(&self) -> u64 {
        self.deleted.forgotten
    }
}
