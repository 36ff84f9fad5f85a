//! What the engine needs from clusters, given what it holds.

use std::collections::BTreeSet;

use wakegraph_protocol::{ClusterKind, GroupKind, SourceState};

use super::Engine;
use crate::model::{Error, Kind};
use crate::wake::needs::{Needs, Trail, needs};

impl Engine {
    /// What is needed, given the references and reports in the graph.
    pub fn needs(&self) -> Needs {
        needs(&self.rules, &self.graph.references().collect::<Vec<_>>(), &self.served)
    }

    /// Notes which kinds a cluster serves, since any of them may point at a controller's objects.
    pub fn set_served(&mut self, cluster: &str, kinds: impl IntoIterator<Item = GroupKind>) {
        let kinds = BTreeSet::from_iter(kinds.into_iter().map(|kind| Kind::from(&kind)));
        let old = self.served.remove(cluster).unwrap_or_default();
        self.rules_changed |= old != kinds;
        if !kinds.is_empty() {
            self.served.insert(cluster.to_owned(), kinds);
        }
    }

    /// Whether [`needs`](Self::needs) may differ from what it was at the last call.
    pub fn take_needs_changed(&mut self) -> bool {
        self.graph.take_references_changed() | std::mem::take(&mut self.rules_changed)
    }

    /// The kinds that a controller needs from the watched `clusters` and that are not in sync.
    ///
    /// A kind that a cluster does not serve has no objects to miss. It counts only if a rule names
    /// it and it has come from nowhere, which suggests a misspelling or a CRD not yet installed.
    pub fn blind(
        &self,
        controller: &str,
        clusters: &[&str],
        state: impl Fn(&str, &GroupKind) -> SourceState,
    ) -> Result<Vec<ClusterKind>, Error> {
        let rule = &self.work(controller)?.rule;
        if clusters.is_empty() {
            return Ok(Vec::new());
        }
        let references: Vec<_> = self.graph.references().collect();
        let trail = Trail::of(&self.rules, &references, &self.served, rule);
        let mut blind = BTreeSet::new();
        for need in trail.named.union(&trail.inferred) {
            let is_expected =
                || trail.named.contains(need) && !self.collections.keys().any(|it| need.is_for(it));
            for &cluster in clusters.iter().filter(|cluster| need.covers(cluster)) {
                let GroupKind { group, kind, .. } = need.kind.clone();
                match state(cluster, &need.kind) {
                    SourceState::Synced => continue,
                    SourceState::NotServed if !is_expected() => continue,
                    _ => blind.insert(ClusterKind::new(cluster.to_owned(), group, kind)),
                };
            }
        }
        Ok(blind.into_iter().collect())
    }
}
