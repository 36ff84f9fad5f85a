//! Which kinds point at which, so that a kind that no rule names can still be watched.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::fast::FixedState;
use hashbrown::HashTable;

use super::Collection;
use crate::model::{EdgeId, Key, Kind, Str};

/// Some object of `source` has a key of `edge` for this kind and cluster.
#[derive(Debug)]
pub(crate) struct Reference {
    pub(crate) edge: EdgeId,
    pub(crate) source: Arc<Collection>,
    pub(crate) kind: Kind,
    /// `None` is any cluster.
    pub(crate) cluster: Option<Str>,
}

#[derive(Debug, Default)]
pub(super) struct References {
    /// An unused entry stays until `take_changed`, so that one that comes back is no change.
    entries: HashTable<Entry>,
    /// Some entry may differ from what `take_changed` last saw.
    touched: bool,
    /// How many times an entry has come into use.
    pub(super) seen: u64,
}

#[derive(Debug)]
struct Entry {
    reference: Reference,
    hash: u64,
    uses: u64,
    announced: bool,
}

impl References {
    pub(super) fn add(&mut self, source: &Arc<Collection>, key: &Key) {
        let entry = self.entry(source, key);
        entry.uses += 1;
        let (is_first, is_news) = (entry.uses == 1, !entry.announced);
        self.seen += u64::from(is_first);
        self.touched |= is_news;
    }

    pub(super) fn remove(&mut self, source: &Arc<Collection>, key: &Key) {
        let entry = self.entry(source, key);
        entry.uses -= 1;
        self.touched |= entry.uses == 0;
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Reference> {
        self.entries.iter().filter(|entry| entry.uses > 0).map(|entry| &entry.reference)
    }

    /// Whether the references differ from those at the last call.
    pub(super) fn take_changed(&mut self) -> bool {
        let mut changed = false;
        if std::mem::take(&mut self.touched) {
            self.entries.retain(|entry| {
                let is_used = entry.uses > 0;
                changed |= std::mem::replace(&mut entry.announced, is_used) != is_used;
                is_used
            });
        }
        changed
    }

    fn entry(&mut self, source: &Arc<Collection>, key: &Key) -> &mut Entry {
        let Key { edge, kind, cluster, .. } = key;
        let hash = FixedState::default().hash_one((edge, source, kind, cluster));
        let is_it = |Entry { reference: it, .. }: &Entry| {
            (&it.edge, &it.source, &it.kind, &it.cluster) == (edge, source, kind, cluster)
        };
        let first = || {
            let (source, kind, cluster) = (source.clone(), kind.clone(), cluster.clone());
            let reference = Reference { edge: *edge, source, kind, cluster };
            Entry { reference, hash, uses: 0, announced: false }
        };
        self.entries.entry(hash, is_it, |entry| entry.hash).or_insert_with(first).into_mut()
    }
}
