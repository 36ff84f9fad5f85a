//! The ids that the index has for a search, untested, so that the tests can wait for later turns.

use super::index::{Location, Token};
use super::{Graph, ObjectId, View, keys};
use crate::model::{EdgeId, End, Key, Kind};

impl Graph {
    /// All that `key` may pick, unless they are more than `most`.
    pub(crate) fn candidates(&self, key: &Key, most: usize) -> Option<Vec<ObjectId>> {
        let mut found = Vec::new();
        self.each_candidate(key, |id| {
            found.push(id);
            found.len() <= most
        })
        .then_some(found)
    }

    /// Visits all that `key` may pick while `visit` is true, and says whether it always was.
    pub(crate) fn each_candidate(
        &self,
        key: &Key,
        mut visit: impl FnMut(ObjectId) -> bool,
    ) -> bool {
        let mut tokens = keys::tokens(key, false, |token| self.index.count(token)).into_iter();
        tokens.all(|token| {
            self.index.all_overlapping(token, Location::of_key(key), |id| visit(ObjectId(id)))
        })
    }

    /// All that may be of this kind and there; `None` is any cluster or namespace.
    pub(crate) fn candidates_of_kind(
        &self,
        kind: &Kind,
        cluster: Option<&str>,
        namespace: Option<&str>,
    ) -> Vec<ObjectId> {
        let place = Location::new(cluster.unwrap_or_default(), namespace.unwrap_or_default());
        let mut found = Vec::new();
        self.index.overlapping(Token::kind(kind), place, |id| found.push(ObjectId(id)));
        found
    }

    /// How many objects are at an end that names its kinds.
    pub(crate) fn count(&self, end: &End) -> usize {
        let of_kind = |kind| self.candidates_of_kind(kind, end.cluster.as_deref(), None);
        let takes_all = end.condition.is_none()
            && end.labels.requirements().is_empty()
            && end.cluster.is_none();
        end.kinds
            .iter()
            .flat_map(of_kind)
            .filter(|&id| takes_all || self.view(id).passes(end))
            .count()
    }

    /// The objects that have this key or a variant of it. [`is_source`](Self::is_source) tests them.
    pub(crate) fn sources_of(&self, key: &Key) -> impl Iterator<Item = ObjectId> {
        let keys = self.keys.find_sources(key).into_iter().flat_map(|key| self.keys.variants(key));
        keys.flat_map(|key| self.sources(key))
    }

    /// The kinds of all nodes, each once.
    pub(crate) fn kinds(&self) -> impl Iterator<Item = &Kind> {
        self.kinds.keys()
    }

    /// The edges of the reports that name the kind of `object` in its cluster.
    pub(crate) fn reporting(&self, object: View<'_>) -> impl Iterator<Item = EdgeId> {
        let by_cluster = self.reported.get(object.kind());
        let clusters =
            by_cluster.map(|_| [Some(object.cluster().into()), None]).into_iter().flatten();
        clusters
            .filter_map(move |cluster| by_cluster?.get(&cluster))
            .flat_map(|edges| edges.keys().copied())
    }

    /// Counts a key of a report in, or out.
    pub(super) fn count_reported(&mut self, key: &Key, added: bool) {
        let by_cluster = self.reported.entry(key.kind.clone()).or_default();
        let edges = by_cluster.entry(key.cluster.clone()).or_default();
        let uses = edges.entry(key.edge).or_default();
        *uses = if added { *uses + 1 } else { *uses - 1 };
        if *uses == 0 {
            edges.remove(&key.edge);
            by_cluster.retain(|_, edges| !edges.is_empty());
            self.reported.retain(|_, by_cluster| !by_cluster.is_empty());
        }
    }
}
