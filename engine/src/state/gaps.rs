//! Wakes for what a list cannot show.
//!
//! A list says what exists now. While the kind was not watched, a worker may have read an object
//! that has since gone, or stopped matching, and no event will ever tell of it. So the end of a
//! list wakes each object whose path could have led to such a one.

use wakegraph_protocol::Reason;

use super::Engine;
use super::after::Rerouted;
use crate::graph::{Graph, KeyId, ObjectId, View};
use crate::model::{End, Key, Kind, Namespaces, Pick, Time};
use crate::prepare::event::Scope;
use crate::queue::{Cause, Notes, Priority};
use crate::rules::TargetCluster;
use crate::wake::reach::{Objects, Route};

/// The stretch for which one watch has no events.
struct Gap<'a> {
    graph: &'a Graph,
    kind: Kind,
    scope: &'a Scope,
    /// Nothing of the kind was known before it.
    first: bool,
}

impl Engine {
    /// Wakes what may have depended on something in `scope` that was never seen.
    ///
    /// It is a guess, so it causes no action.
    pub(super) fn wake_after_gap(&mut self, scope: &Scope, first: bool, now: Time) {
        let rules = self.rules.clone();
        for controller in rules.controllers().iter().filter(|it| it.nudge.is_none()) {
            for watch in &controller.watches {
                let gap = Gap { graph: &self.graph, kind: Kind::from(&scope.kind), scope, first };
                let objects = gap.exposed(Route { controller, watch });
                let watch = &watch.name;
                let cause =
                    Cause { reason: Reason::Backfill, watch: Some(watch.clone()), change: None };
                let wake = (Priority::Backfill, &Notes::of(cause.into()));
                self.wake_rerouted(controller, &objects, wake, Rerouted::Named(watch), now);
            }
        }
    }
}

impl Gap<'_> {
    /// The controller's objects with a path up to a step that could arrive in the gap.
    fn exposed(&self, route: Route<'_>) -> Objects {
        let mut exposed = Objects::new();
        for (index, step) in route.watch.via.iter().enumerate() {
            let onward =
                route.watch.via.get(index + 1).map_or(&route.watch.end, |it| it.departure());
            let leads_on = onward.takes(&self.kind) || step.repeated;
            if !step.arrival().takes(&self.kind) || !leads_on {
                continue;
            }
            for position in index..=index + usize::from(step.repeated) {
                let mut starts = self.objects_at(route, position);
                starts.retain(|&object| match step.backwards {
                    true => self.may_be_pointed_at(route, index, object),
                    false => object.links().iter().any(|it| self.may_pick(route, index, it.key)),
                });
                let starts: Vec<ObjectId> = starts.iter().map(|object| object.id).collect();
                exposed.extend(route.backwards(self.graph, &starts, position));
            }
        }
        exposed.sort_unstable();
        exposed.dedup();
        exposed
    }

    /// The objects of the kinds that a path may have at `position`.
    fn objects_at(&self, route: Route<'_>, position: usize) -> Vec<View<'_>> {
        let end: &End = match position.checked_sub(1) {
            None => &route.controller.objects,
            Some(last) => route.watch.via[last].arrival(),
        };
        match end.kinds.as_slice() {
            [] => self.graph.nodes().filter(|object| object.exists()).collect(),
            kinds => kinds.iter().flat_map(|kind| self.graph.of_kind(kind, None, None)).collect(),
        }
    }

    fn may_be_pointed_at(&self, route: Route<'_>, step: usize, object: View<'_>) -> bool {
        let edge = &route.watch.via[step].edge;
        let is_near = object.cluster() == self.scope.cluster
            || edge.target_cluster != TargetCluster::Same
            || self.graph.crosses_clusters(edge.id);
        object.passes(&edge.to) && is_near
    }

    fn may_pick(&self, route: Route<'_>, step: usize, key: KeyId) -> bool {
        let (key, edge) = (self.graph.key(key), &route.watch.via[step].edge);
        key.edge == edge.id && self.overlaps(key) && !self.has_told(route, step, key)
    }

    fn overlaps(&self, key: &Key) -> bool {
        let elsewhere = match (&key.namespaces, &self.scope.namespace) {
            (Namespaces::One(wanted), Some(watched)) => wanted != watched,
            _ => false,
        };
        key.kind == self.kind
            && key.cluster.as_ref().is_none_or(|cluster| *cluster == self.scope.cluster)
            && !elsewhere
    }

    /// Whether `key` names an object on the path, so that the list has itself caused any wake: it
    /// shows that object as new, or as replaced if its version has moved.
    fn has_told(&self, route: Route<'_>, step: usize, key: &Key) -> bool {
        let (watch, is_last) = (route.watch, step + 1 == route.end());
        let mut is_on_path = false;
        if matches!(key.pick, Pick::Name(_)) {
            self.graph.picked(key, |target| {
                is_on_path |= target.passes(&watch.via[step].edge.to)
                    && (!is_last || target.passes(&watch.end));
            });
        }
        is_on_path && (!self.first || (is_last && watch.on_enter))
    }
}
