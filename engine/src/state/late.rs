//! The engine's side of the search for late reactions, which is off until it is asked for.

use std::time::Duration;

use wakegraph_protocol::{ObjectRef, Probed};

use super::Engine;
use crate::graph::ObjectId;
use crate::late::{Baseline, Detector, Reaction, Reading, Sighting, Wanted, World};
use crate::model::{Identity, Kind, Time};
use crate::prepare::event::Scope;

/// What one turn of the search has brought, and what it needs.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct LateTurn {
    /// The reactions that are now known to have been late.
    pub reactions: Vec<Reaction>,
    /// The stored bodies to read for the next turn.
    pub wanted: Vec<Wanted>,
    /// Another turn is needed at once.
    pub has_more: bool,
    /// When all the writes that look late will have been judged, and every flood be over.
    pub held_until: Option<Time>,
}

impl Engine {
    /// Starts to look for reactions that take `long` or longer. Nothing of the search is stored.
    pub fn find_late(&mut self, long: Duration) {
        self.late = Some(Box::new(Detector::new(long)));
    }

    /// Tells the search whether the watch of `scope` has caught up with its cluster.
    pub fn note_sync(&mut self, scope: &Scope, in_sync: bool, now: Time) {
        let namespace = scope.namespace.as_deref().unwrap_or_default();
        if let Some(late) = &mut self.late {
            let watch = (Kind::from(&scope.kind), namespace.into());
            late.set_in_sync(&scope.cluster, watch, in_sync, now);
        }
    }

    /// Until when the search takes this cluster to be in a flood, and needs no event's writers.
    pub fn flooded_until(&self, cluster: &str) -> Option<Time> {
        self.late.as_ref()?.flooded_until(cluster)
    }

    /// Does a bounded part of the search's own work. `baselines` answer the last turn's `wanted`.
    pub fn late_turn(&mut self, baselines: Vec<Baseline>, now: Time) -> LateTurn {
        let world = World { graph: &self.graph, rules: &self.rules, now };
        let Some(late) = &mut self.late else { return LateTurn::default() };
        late.work_off(world);
        baselines.into_iter().for_each(|it| late.take_baseline(world, it));
        let is_behind = late.follow_floods(world);
        let (is_surveying, wanted) = (late.survey(world, &self.rules), late.take_wanted());
        LateTurn {
            reactions: late.verdicts(world),
            has_more: is_behind || is_surveying || !wanted.is_empty(),
            held_until: late.held_until(),
            wanted,
        }
    }

    /// Has the next turns of the search read the bodies that probes need.
    pub fn prepare_probes(&mut self) {
        self.late.iter_mut().for_each(|it| it.want_all());
    }

    /// Starts to note what its operator does to an object, unless that is not quiet. Nudge it next.
    pub fn begin_probe(&mut self, object: &ObjectRef, now: Time) -> bool {
        let world = World { graph: &self.graph, rules: &self.rules, now };
        let found = self.late.as_mut().zip(self.graph.find(&Identity::from(object)));
        found.is_some_and(|(late, object)| late.begin_probe(world, object))
    }

    /// What the operator has changed since, and the change that it had missed if that can be told.
    pub fn end_probe(
        &mut self,
        object: &ObjectRef,
        now: Time,
    ) -> Option<(Probed, Option<Reaction>)> {
        let world = World { graph: &self.graph, rules: &self.rules, now };
        self.late.as_mut()?.end_probe(world, self.graph.find(&Identity::from(object))?)
    }

    /// Call it before an event changes the graph, and `observe` after.
    pub(super) fn sight(&mut self, event: Sighting, now: Time) -> Option<Reading> {
        self.late.as_mut()?.sight(World { graph: &self.graph, rules: &self.rules, now }, event)
    }

    pub(super) fn observe(&mut self, id: ObjectId, reading: Option<Reading>, now: Time) {
        let world = World { graph: &self.graph, rules: &self.rules, now };
        if let Some((late, reading)) = self.late.as_mut().zip(reading) {
            self.effort.this_turn += reading.effort;
            late.observe(world, reading, || Some(self.unsaved.bodies.get(&id)?.as_ref()?.text()));
        }
    }
}
