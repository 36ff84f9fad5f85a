//! More events than are worth a look. The operators are then behind anyway, so a flood is a gap like
//! any other, and the search costs next to nothing just when that matters.
//!
//! It only notes which objects have changed, and drops their outlines once the flood is over. To
//! make one anew from a stored body costs more than two events do, so that is done at once only for
//! what others depend on. The rest have until a dependency changes, since a late reaction to that is
//! seconds away, or else until the next survey.

use std::time::Duration;

use fixedbitset::FixedBitSet;

use super::operator::Cluster;
use super::slots::Id;
use super::survey::BODIES_A_TURN;
use super::trace::{Fields, Moment};
use super::{Detector, World};
use crate::graph::{KeyId, ObjectId, View};
use crate::model::Time;

/// More events in a second than this are a flood.
const RATE: u32 = 2000;

/// The events of one cluster.
#[derive(Debug, Default)]
pub(super) struct Flood {
    /// When the current second began.
    began: Time,
    /// The events in it, and in the one before.
    counts: [u32; 2],
    /// The objects that have changed since their outlines were made.
    skipped: FixedBitSet,
}

impl Flood {
    /// Counts an event, and says whether it is a part of a flood.
    pub(super) fn count(&mut self, now: Time) -> bool {
        let [current, previous] = self.counts;
        (self.began, self.counts) = match now.after(self.began).as_secs() {
            0 => (self.began, [current.saturating_add(1), previous]),
            1 => (now, [1, current]),
            _ => (now, [1, 0]),
        };
        self.counts.iter().any(|it| *it > RATE)
    }

    /// Until when every event will count as a part of a flood, however few more come.
    pub(super) fn until(&self) -> Option<Time> {
        match self.counts.map(|it| it > RATE) {
            [true, _] => Some(self.began + Duration::from_secs(2)),
            [false, true] => Some(self.began + Duration::from_secs(1)),
            [false, false] => None,
        }
    }

    pub(super) fn skip(&mut self, id: ObjectId) {
        self.skipped.grow_and_insert(id.index());
    }

    pub(super) fn has_skipped(&self, id: ObjectId) -> bool {
        self.skipped.contains(id.index())
    }

    /// The same, and it then has not.
    pub(super) fn take_skipped(&mut self, id: ObjectId) -> bool {
        let has_skipped = self.has_skipped(id);
        if has_skipped {
            self.skipped.remove(id.index());
        }
        has_skipped
    }
}

impl Detector {
    /// When the floods that have skipped something will be over.
    pub(super) fn floods_end(&self) -> Option<Time> {
        let floods = self.clusters.values().map(|it| &it.flood);
        floods.filter_map(|it| it.until().filter(|_| !it.skipped.is_clear())).max()
    }

    /// Drops some of the outlines that past floods have outdated, and says whether there were any.
    pub(crate) fn follow_floods(&mut self, world: World) -> bool {
        let mut skipped = Vec::new();
        for Cluster { flood, disturbed, .. } in self.clusters.values_mut() {
            if flood.until().is_none_or(|it| it <= world.now) {
                let ids = Vec::from_iter(flood.skipped.ones().take(BODIES_A_TURN - skipped.len()));
                ids.iter().for_each(|id| flood.skipped.remove(*id));
                skipped.extend(ids.into_iter().map(|id| (ObjectId(id as u32), *disturbed)));
            }
        }
        for &(id, at) in &skipped {
            world.graph.get(id).into_iter().for_each(|it| self.drop_outlines(world, it, at));
            self.ebbed = world.now;
        }
        !skipped.is_empty()
    }

    /// Drops the outlines of an object that last changed unseen, no later than `at`.
    pub(super) fn drop_outlines(&mut self, world: World, object: View, at: Time) {
        let Some((trace, state)) = self.traces.get_mut(object.id).zip(object.state()) else {
            return;
        };
        trace.activity.note(Moment { at, version: state.version.number().unwrap_or(0) }, false);
        (trace.fields, trace.edited, trace.is_listed) = (Fields::default(), None, false);
        if std::mem::take(&mut trace.is_wanted) || !self.dependents(world, object).is_empty() {
            self.want(world, object.id);
        }
    }

    /// Something has changed behind `key`. Asks for the outlines of its sources and of what they
    /// own, so that a reaction can be judged. That is needed once after a flood.
    pub(super) fn want_sources(&mut self, world: World, key: KeyId) {
        let history = self.histories.by_key.get_mut(key).filter(|it| it.outlined < self.ebbed);
        let Some(history) = history else { return };
        history.outlined = self.ebbed;
        let mut ids = Vec::from_iter(world.graph.sources_of(&history.key).take(BODIES_A_TURN));
        for source in ids.clone() {
            self.histories.each_into(world, world.graph.view(source), |_, owned, edge| {
                let room = if &*edge.name == "owner" { BODIES_A_TURN - ids.len() } else { 0 };
                ids.extend(world.graph.sources_of(&owned.key).take(room));
            });
        }
        self.survey.is_due |= ids.len() == BODIES_A_TURN;
        ids.into_iter().for_each(|id| self.want(world, id));
    }
}
