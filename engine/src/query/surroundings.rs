//! What only the service around the engine knows: its watches and its workers.

use std::collections::BTreeMap;

use wakegraph_protocol::{BlindReason, Obstacle, ObstacleType, Subscribers};

use super::coverage::{Supplies, Supply, Watches};
use crate::graph::Collection;
use crate::model::Identity;
use crate::state::Engine;

/// The watches that feed the engine, and the workers that take its requests.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Surroundings {
    /// The watched clusters and kinds.
    pub watches: Watches,
    /// The workers, by controller.
    pub subscribers: BTreeMap<String, Vec<Subscribers>>,
}

impl Surroundings {
    /// Makes one from its parts.
    pub fn new(watches: Watches, subscribers: BTreeMap<String, Vec<Subscribers>>) -> Self {
        Self { watches, subscribers }
    }

    /// The workers of `controller`, or those of them that take `cluster`.
    pub(super) fn workers(&self, controller: &str, cluster: Option<&str>) -> Vec<Subscribers> {
        let all = self.subscribers.get(controller).into_iter().flatten();
        let takes =
            |it: &&Subscribers| it.cluster == "*" || cluster.is_none_or(|own| own == it.cluster);
        all.filter(takes).cloned().collect()
    }
}

impl Supplies<'_> {
    /// What keeps changes to `object` from reaching the engine.
    pub(super) fn obstacle(&self, engine: &Engine, object: &Identity) -> Option<Obstacle> {
        use ObstacleType::{NotInSync, NotWatched};
        let Identity { cluster, kind, .. } = object;
        let is_sent = || engine.collections.contains_key(&Collection::of(object));
        let exists = || engine.graph.find(object).is_some_and(|it| it.exists());
        let (obstacle_type, message) = match (self.doubt(object), self.of(cluster)) {
            (
                Some((BlindReason::NotInSync | BlindReason::Disconnected, why)),
                Supply::Watched(_),
            ) => (NotInSync, why),
            (Some((_, why)), _) => (NotWatched, why),
            // One that exists was sent here by some other way than the watch.
            (None, Supply::Watched(it))
                if it.does_not_serve(&kind.to_group_kind()) && !exists() =>
            {
                (NotWatched, format!("cluster {cluster} does not serve {kind}"))
            }
            (None, Supply::Sent) if !is_sent() => (
                NotWatched,
                format!("cluster {cluster} is not watched, and no {kind} has been sent from it"),
            ),
            (None, _) => return None,
        };
        Some(Obstacle::new(obstacle_type, message))
    }
}
