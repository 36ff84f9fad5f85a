//! Which kinds point at which, so that a kind that no rule names can still be watched.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::HashMap;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::Collection;
use crate::model::{EdgeId, Key, Kind, Str};

/// Some object of `source` has a key of `edge` for this kind and cluster.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Reference {
    pub(crate) edge: EdgeId,
    pub(crate) source: Arc<Collection>,
    pub(crate) kind: Kind,
    /// `None` is any cluster.
    pub(crate) cluster: Option<Str>,
}

/// Selects some of the references of one edge type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ReferenceGroup {
    All(EdgeId),
    /// Those that do not stay in their source's cluster.
    Crossing(EdgeId),
    /// Those whose source is in this cluster.
    From(EdgeId, Str),
    /// Those that cross into this cluster, or into any.
    Into(EdgeId, Option<Str>),
}

impl Reference {
    fn groups(&self) -> impl Iterator<Item = ReferenceGroup> + use<> {
        use ReferenceGroup::{All, Crossing, From, Into};
        let crosses = self.cluster.as_ref() != Some(&self.source.cluster);
        let crossing =
            crosses.then(|| [Crossing(self.edge), Into(self.edge, self.cluster.clone())]);
        let always = [All(self.edge), From(self.edge, self.source.cluster.clone())];
        always.into_iter().chain(crossing.into_iter().flatten())
    }
}

#[derive(Debug, Default)]
pub(super) struct References {
    counts: HashTable<Count>,
    /// None is empty.
    groups: HashMap<ReferenceGroup, Members>,
    /// The groups touched since the last `take_changed`, with the digests that they had then.
    touched: HashMap<ReferenceGroup, u64>,
}

#[derive(Debug)]
struct Count {
    reference: Arc<Reference>,
    hash: u64,
    uses: u64,
}

#[derive(Debug, Default)]
struct Members {
    references: BTreeSet<Arc<Reference>>,
    /// The XOR of their hashes, so that a reference that goes and comes back is no change.
    digest: u64,
}

impl References {
    pub(super) fn add(&mut self, source: &Arc<Collection>, key: &Key) {
        match self.count(source, key) {
            (_, Entry::Occupied(mut count)) => count.get_mut().uses += 1,
            (hash, Entry::Vacant(slot)) => {
                let (source, kind, cluster) =
                    (source.clone(), key.kind.clone(), key.cluster.clone());
                let reference = Arc::new(Reference { edge: key.edge, source, kind, cluster });
                slot.insert(Count { reference: reference.clone(), hash, uses: 1 });
                self.toggle(&reference, hash);
            }
        }
    }

    pub(super) fn remove(&mut self, source: &Arc<Collection>, key: &Key) {
        let (hash, Entry::Occupied(mut count)) = self.count(source, key) else {
            unreachable!("only a key that was added is removed");
        };
        count.get_mut().uses -= 1;
        if count.get().uses == 0 {
            let (count, _) = count.remove();
            self.toggle(&count.reference, hash);
        }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Reference> {
        self.counts.iter().map(|count| &*count.reference)
    }

    pub(super) fn of(&self, group: &ReferenceGroup) -> impl Iterator<Item = &Reference> + use<'_> {
        self.groups.get(group).into_iter().flat_map(|it| &it.references).map(|it| &**it)
    }

    pub(super) fn digest(&self, group: &ReferenceGroup) -> u64 {
        self.groups.get(group).map_or(0, |members| members.digest)
    }

    /// The groups that differ from what they were at the last call.
    pub(super) fn take_changed(&mut self) -> Vec<ReferenceGroup> {
        let touched = std::mem::take(&mut self.touched).into_iter();
        touched.filter(|(group, old)| self.digest(group) != *old).map(|(group, _)| group).collect()
    }

    fn count(&mut self, source: &Arc<Collection>, key: &Key) -> (u64, Entry<'_, Count>) {
        let Key { edge, kind, cluster, .. } = key;
        let hash = foldhash::quality::FixedState::default().hash_one((edge, source, kind, cluster));
        let is_it = |Count { reference: it, .. }: &Count| {
            (&it.edge, &it.source, &it.kind, &it.cluster) == (edge, source, kind, cluster)
        };
        (hash, self.counts.entry(hash, is_it, |count| count.hash))
    }

    /// Puts a reference into its groups, or takes it out if it is there.
    fn toggle(&mut self, reference: &Arc<Reference>, hash: u64) {
        for group in reference.groups() {
            let members = self.groups.entry(group.clone()).or_default();
            let old = members.digest;
            members.digest ^= hash;
            if !members.references.remove(reference) {
                members.references.insert(reference.clone());
            } else if members.references.is_empty() {
                self.groups.remove(&group);
            }
            self.touched.entry(group).or_insert(old);
        }
    }
}
