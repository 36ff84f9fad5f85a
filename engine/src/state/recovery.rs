//! Starting from records that may lack the last commits.

use wakegraph_protocol::Reason;

use super::Engine;
use super::after::Rerouted;
use crate::model::Time;
use crate::queue::{Cause, Notes, Priority};

impl Engine {
    /// Makes up for all that may have happened since the records were copied: every watch must
    /// list again, and all is [woken](Self::wake_in_doubt).
    pub fn recover(&mut self, now: Time) -> u64 {
        self.forget_positions();
        self.skip_past_actions();
        self.wake_in_doubt(now)
    }

    /// Backfills every controller, and returns how many objects that wakes.
    ///
    /// `backfill: false` spares only a controller that nudges. In doubt a wake is right, and a
    /// write is not.
    pub fn wake_in_doubt(&mut self, now: Time) -> u64 {
        let rules = self.rules.clone();
        let notes = Notes::of(Cause::bare(Reason::Backfill));
        let mut woken = 0;
        for rule in rules.controllers().iter().filter(|it| it.backfill || it.nudge().is_none()) {
            let objects = self.controllers[&rule.name].objects(&self.graph);
            let objects: Vec<_> = objects.into_iter().map(|object| object.id).collect();
            self.wake_rerouted(rule, &objects, (Priority::Backfill, &notes), Rerouted::All, now);
            woken += objects.len() as u64;
        }
        woken
    }
}
