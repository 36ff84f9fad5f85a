//! What only the service around the engine knows: its watches and its workers.

use std::collections::{BTreeMap, BTreeSet};

use wakegraph_protocol::{
    ClusterKind, GroupKind, Obstacle, ObstacleType, SourceState, SourceStatus, Status, Subscribers,
};

use super::edges::Walk;
use crate::engine::Engine;
use crate::graph::Collection;
use crate::identity::{Identity, Kind};

/// The watches that feed the engine, and the workers that take its requests.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Surroundings {
    /// The watched clusters and kinds.
    pub status: Status,
    /// The workers, by controller.
    pub subscribers: BTreeMap<String, Vec<Subscribers>>,
}

impl Surroundings {
    /// Makes one from its parts.
    pub fn new(status: Status, subscribers: BTreeMap<String, Vec<Subscribers>>) -> Self {
        Self { status, subscribers }
    }

    /// The workers of `controller`, or those of them that take `cluster`.
    pub(super) fn workers(&self, controller: &str, cluster: Option<&str>) -> Vec<Subscribers> {
        let all = self.subscribers.get(controller).into_iter().flatten();
        let takes =
            |it: &&Subscribers| it.cluster == "*" || cluster.is_none_or(|own| own == it.cluster);
        all.filter(takes).cloned().collect()
    }

    /// What keeps changes to `object` from reaching the engine.
    pub(super) fn obstacle(&self, engine: &Engine, object: &Identity) -> Option<Obstacle> {
        use ObstacleType::{NotInSync, NotWatched};
        let Identity { cluster, kind, namespace, .. } = object;
        let exists = engine.graph.find(object).is_some_and(|it| it.exists());
        let covers = |it: &&SourceStatus| it.namespace.as_ref().is_none_or(|it| it == namespace);
        let source = sources(&self.status, cluster, kind).find(covers);
        let because =
            |error: &Option<String>| error.as_ref().map(|it| format!(": {it}")).unwrap_or_default();
        let (obstacle_type, message) =
            match (source, self.status.clusters.iter().find(|it| it.name == *cluster)) {
                (Some(source), _) => match source.state {
                    SourceState::Synced => return None,
                    // It was sent here by some other way than the watch.
                    SourceState::NotServed if exists => return None,
                    SourceState::NotServed => {
                        (NotWatched, format!("cluster {cluster} does not serve {kind}"))
                    }
                    state => {
                        let (since, cause) = (&source.since, because(&source.error));
                        let watch = format!("the watch of {kind} in cluster {cluster}");
                        (
                            NotInSync,
                            format!("{watch} has been out of sync since {since} ({state}){cause}"),
                        )
                    }
                },
                (None, Some(watched)) if !watched.connected => (
                    NotInSync,
                    format!("cluster {cluster} is not connected{}", because(&watched.error)),
                ),
                (None, Some(_)) if sources(&self.status, cluster, kind).next().is_some() => (
                    NotWatched,
                    format!("{kind} is not watched in namespace {namespace} of cluster {cluster}"),
                ),
                (None, Some(_)) => {
                    (NotWatched, format!("{kind} is not watched in cluster {cluster}"))
                }
                (None, None) if engine.collections.contains_key(&Collection::of(object)) => {
                    return None;
                }
                (None, None) => (
                    NotWatched,
                    format!(
                        "cluster {cluster} is not watched, and no {kind} has been sent from it"
                    ),
                ),
            };
        Some(Obstacle::new(obstacle_type, message))
    }
}

fn sources<'s>(
    status: &'s Status,
    cluster: &str,
    kind: &Kind,
) -> impl Iterator<Item = &'s SourceStatus> {
    let sources = status.sources.iter();
    sources.filter(move |it| {
        it.cluster == cluster && it.group == kind.group() && it.kind == kind.name()
    })
}

impl Engine {
    /// The kinds of watched clusters that could hold more edges than `walk` meets from objects of
    /// `kinds` in `cluster`, or in any: those out of sync, and their neighbours that are not watched.
    pub fn blind_spots(
        &self,
        status: &Status,
        cluster: Option<&str>,
        kinds: &[GroupKind],
        walk: &Walk,
    ) -> Vec<ClusterKind> {
        let only = walk.edge_type.as_deref().and_then(|name| self.rules.edge_type(name));
        let near = cluster.filter(|_| !self.rules.crosses_clusters());
        // Any object may own any other, so only an edge type narrows the kinds.
        let unsynced = status.sources.iter().filter(|source| {
            let kind = || Kind::new(&source.group, &source.kind);
            !matches!(source.state, SourceState::Synced | SourceState::NotServed)
                && near.is_none_or(|cluster| cluster == source.cluster)
                && only.is_none_or(|edge| edge.from.takes(&kind()) || edge.to.takes(&kind()))
        });
        let mut blind: BTreeSet<_> = unsynced
            .map(|it| ClusterKind::new(it.cluster.clone(), it.group.clone(), it.kind.clone()))
            .collect();

        let Some(watched) = status.clusters.iter().find(|it| Some(&*it.name) == cluster) else {
            return blind.into_iter().collect();
        };
        let kinds: Vec<_> = kinds.iter().map(Kind::from).collect();
        for edge in only.map_or(self.rules.edge_types(), std::slice::from_ref) {
            let (here, there) =
                if walk.inwards { (&edge.to, &edge.from) } else { (&edge.from, &edge.to) };
            let neighbours =
                there.kinds.iter().filter(|_| here.kinds.iter().any(|it| kinds.contains(it)));
            for kind in
                neighbours.filter(|kind| sources(status, &watched.name, kind).next().is_none())
            {
                blind.insert(ClusterKind::new(
                    watched.name.clone(),
                    kind.group().into(),
                    kind.name().into(),
                ));
            }
        }
        blind.into_iter().collect()
    }
}
