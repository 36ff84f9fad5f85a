//! The collections from which an object or a list has come, indexed by cluster and by kind.

use std::collections::BTreeSet;
use std::ops::Deref;
use std::sync::Arc;

use foldhash::HashMap;

use super::Received;
use crate::graph::Collection;
use crate::model::{Kind, Str};

/// Reads as a map from each collection to its versions. No set in the indexes is empty.
#[derive(Debug, Default)]
pub(crate) struct Collections {
    received: HashMap<Collection, Received>,
    by_cluster: HashMap<Str, BTreeSet<Arc<Collection>>>,
    by_kind: HashMap<Kind, BTreeSet<Arc<Collection>>>,
}

impl Deref for Collections {
    type Target = HashMap<Collection, Received>;

    fn deref(&self) -> &Self::Target {
        &self.received
    }
}

impl Collections {
    pub(super) fn insert(&mut self, collection: Collection, received: Received) {
        if let Some(known) = self.received.get_mut(&collection) {
            return *known = received;
        }
        let shared = Arc::new(collection.clone());
        self.by_cluster.entry(collection.cluster.clone()).or_default().insert(shared.clone());
        self.by_kind.entry(collection.kind.clone()).or_default().insert(shared);
        self.received.insert(collection, received);
    }

    pub(super) fn remove_cluster(&mut self, cluster: &str) -> BTreeSet<Arc<Collection>> {
        let removed = self.by_cluster.remove(cluster).unwrap_or_default();
        for collection in &removed {
            self.received.remove(&**collection);
            let of_kind = self.by_kind.get_mut(&collection.kind).expect("it is in both indexes");
            of_kind.remove(collection);
            if of_kind.is_empty() {
                self.by_kind.remove(&collection.kind);
            }
        }
        removed
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Arc<Collection>> {
        self.by_cluster.values().flatten()
    }

    pub(crate) fn in_cluster(&self, cluster: &str) -> impl Iterator<Item = &Arc<Collection>> {
        self.by_cluster.get(cluster).into_iter().flatten()
    }

    pub(crate) fn of_kind(&self, kind: &Kind) -> impl Iterator<Item = &Arc<Collection>> {
        self.by_kind.get(kind).into_iter().flatten()
    }
}
