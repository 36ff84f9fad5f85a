//! The index of the times at which objects are to be woken.
//!
//! An object keeps an alarm that has fired for as long as its facts give that time, so that each
//! fires once. These times are on the wall clock, unlike those of queues.

use std::collections::BTreeSet;

use super::{Graph, ObjectId};
use crate::model::{Alarm, Time};

#[derive(Debug, Default)]
pub(super) struct Alarms {
    pub(super) pending: BTreeSet<(Alarm, ObjectId)>,
    wall_clock: Time,
}

impl Graph {
    pub(crate) fn set_wall_clock(&mut self, time: Time) {
        self.alarms.wall_clock = time;
    }

    pub(crate) fn wall_clock(&self) -> Time {
        self.alarms.wall_clock
    }

    /// Those that have yet to fire, earliest first.
    pub(crate) fn pending_alarms(&self) -> impl Iterator<Item = (Alarm, ObjectId)> {
        self.alarms.pending.iter().copied()
    }

    pub(crate) fn is_pending(&self, id: ObjectId, alarm: Alarm) -> bool {
        self.alarms.pending.contains(&(alarm, id))
    }

    pub(crate) fn mark_fired(&mut self, id: ObjectId, alarm: Alarm) {
        self.alarms.pending.remove(&(alarm, id));
    }

    /// Brings the index from an object's `old` alarms to those that it has now, and returns the
    /// new ones whose time has passed. They are pending too. All are new to a `reborn` object.
    pub(super) fn reschedule(&mut self, id: ObjectId, old: &[Alarm], reborn: bool) -> Vec<Alarm> {
        let Self { nodes, alarms: Alarms { pending, wall_clock }, .. } = self;
        let new = nodes[id.0 as usize].shape.alarms();
        for &alarm in old.iter().filter(|it| new.binary_search(it).is_err()) {
            pending.remove(&(alarm, id));
        }
        let added = new.iter().copied().filter(|it| reborn || old.binary_search(it).is_err());
        pending.extend(added.clone().map(|alarm| (alarm, id)));
        added.take_while(|alarm| alarm.time <= *wall_clock).collect()
    }
}
