//! The index through which keys find objects and objects find keys.
//!
//! Both are filed under a [`Token`] (a name, a label, a join value or a whole kind) at a [`Location`].
//! These are hashes, so the index only narrows the search: callers test each candidate.

use foldhash::HashMap;

use super::set::Set;
use crate::model::{EdgeId, Key, Kind, Namespaces, mix};

/// Something that an object offers and a key may ask for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Token(u64);

impl Token {
    pub(super) fn kind(kind: &Kind) -> Self {
        Self(kind.digest())
    }

    pub(super) fn name(kind: &Kind, name: &str) -> Self {
        Self(mix(kind.digest(), name))
    }

    pub(super) fn label_key(kind: &Kind, key: &str) -> Self {
        Self(mix(!kind.digest(), key))
    }

    pub(super) fn label(kind: &Kind, key: &str, value: &str) -> Self {
        Self(mix(Self::label_key(kind, key).0, value))
    }

    pub(super) fn value(kind: &Kind, value: u64) -> Self {
        Self(kind.digest().rotate_left(1) ^ value)
    }

    /// The same token, for the keys of one edge type.
    pub(super) fn of_edge(self, edge: EdgeId) -> Self {
        Self(self.0.rotate_left(7) ^ edge.0)
    }
}

/// A cluster and a namespace, hashed. A part that is `ANY` overlaps every other: a key that looks
/// everywhere, or an object with no namespace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Location {
    cluster: u32,
    namespace: u32,
}

const ANY: u32 = 0;

impl Location {
    /// Empty text is any.
    pub(super) fn new(cluster: &str, namespace: &str) -> Self {
        let part = |text: &str| if text.is_empty() { ANY } else { mix(0, text) as u32 | 1 };
        Self { cluster: part(cluster), namespace: part(namespace) }
    }

    pub(super) fn of_key(key: &Key) -> Self {
        let namespace = match &key.namespaces {
            Namespaces::One(namespace) => namespace,
            Namespaces::Any | Namespaces::Selected(_) => "",
        };
        Self::new(key.cluster.as_deref().unwrap_or_default(), namespace)
    }
}

#[derive(Debug, Default)]
pub(super) struct Index(HashMap<Token, Set<(Location, u32)>>);

impl Index {
    pub(super) fn reserve(&mut self, tokens: usize) {
        self.0.reserve(tokens);
    }

    pub(super) fn insert(&mut self, token: Token, place: Location, id: u32) {
        self.0.entry(token).or_default().insert((place, id));
    }

    pub(super) fn remove(&mut self, token: Token, place: Location, id: u32) {
        if let Some(set) = self.0.get_mut(&token) {
            set.remove((place, id));
            if set.is_empty() {
                self.0.remove(&token);
            }
        }
    }

    /// How many tokens have entries.
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    /// How many entries `token` has, in all places.
    pub(super) fn count(&self, token: Token) -> usize {
        self.0.get(&token).map_or(0, Set::len)
    }

    /// The entries of `token` at exactly `place`.
    pub(super) fn at(&self, token: Token, place: Location) -> impl Iterator<Item = u32> {
        let sets = self.0.get(&token).into_iter();
        sets.flat_map(move |set| set.range((place, 0)..=(place, u32::MAX))).map(|(_, id)| id)
    }

    /// The entries of `token` in the cluster of `place`.
    pub(super) fn in_cluster(&self, token: Token, place: Location) -> impl Iterator<Item = u32> {
        let entry = move |namespace, id| (Location { namespace, ..place }, id);
        let sets = self.0.get(&token).into_iter();
        sets.flat_map(move |set| set.range(entry(0, 0)..=entry(u32::MAX, u32::MAX))).map(|it| it.1)
    }

    /// What [`overlapping`](Self::overlapping) visits, in order and starting at `from`.
    pub(super) fn overlapping_from(
        &self,
        token: Token,
        place: Location,
        from: (Location, u32),
    ) -> impl Iterator<Item = (Location, u32)> {
        let entry = |cluster, namespace, id| (Location { cluster, namespace }, id);
        let end = entry(u32::MAX, u32::MAX, u32::MAX);
        self.0.get(&token).into_iter().flat_map(move |set| {
            let cluster_from = move |first: u32| match place.cluster {
                ANY => set.range(entry(first, 0, 0)..=end).next().map(|it| it.0.cluster),
                own => [ANY, own].into_iter().find(|&it| it >= first),
            };
            let next = move |it: &u32| cluster_from(it.checked_add(1)?);
            let clusters = std::iter::successors(cluster_from(from.0.cluster), next);
            let namespaces = match place.namespace {
                ANY => [Some((0, u32::MAX)), None],
                own => [Some((ANY, ANY)), Some((own, own))],
            };
            let ranges = clusters.flat_map(move |cluster| {
                namespaces.into_iter().flatten().map(move |(first, last)| {
                    from.max(entry(cluster, first, 0))..=entry(cluster, last, u32::MAX)
                })
            });
            ranges.filter(|range| !range.is_empty()).flat_map(|range| set.range(range))
        })
    }

    /// Visits the entries of `token` whose place overlaps `place`.
    pub(super) fn overlapping(&self, token: Token, place: Location, mut visit: impl FnMut(u32)) {
        self.all_overlapping(token, place, |id| {
            visit(id);
            true
        });
    }

    /// The same while `visit` is true, and says whether it always was.
    pub(super) fn all_overlapping(
        &self,
        token: Token,
        place: Location,
        mut visit: impl FnMut(u32) -> bool,
    ) -> bool {
        let Some(set) = self.0.get(&token) else { return true };
        let entry = |cluster, namespace, id| (Location { cluster, namespace }, id);
        let mut in_cluster = |cluster| {
            let mut between = |first, last| {
                let range = entry(cluster, first, 0)..=entry(cluster, last, u32::MAX);
                set.range(range).all(|(_, id)| visit(id))
            };
            match place.namespace {
                ANY => between(0, u32::MAX),
                namespace => between(ANY, ANY) && between(namespace, namespace),
            }
        };
        if place.cluster != ANY {
            return in_cluster(ANY) && in_cluster(place.cluster);
        }
        let end = entry(u32::MAX, u32::MAX, u32::MAX);
        let first_from =
            |cluster| set.range(entry(cluster, 0, 0)..=end).next().map(|it| it.0.cluster);
        std::iter::successors(first_from(0), |it| first_from(it.checked_add(1)?)).all(in_cluster)
    }
}
