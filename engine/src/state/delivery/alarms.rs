//! Wakes at the times that controllers' `at` gives.
//!
//! These follow the wall clock, also when it is set, so they are kept apart from the queues'
//! deadlines. That an alarm has fired is stored in the same commit as its wake.

use wakegraph_protocol::Reason;

use crate::graph::ObjectId;
use crate::model::{Alarm, Time};
use crate::queue::{Cause, Notes, Priority};
use crate::state::Engine;
use crate::state::effort::CHANGE;

impl Engine {
    /// Tells the time on the wall clock, and fires the alarms that are due by it. If there are many
    /// it fires only some, and [`next_alarm`](Self::next_alarm) stays in the past.
    pub fn fire_alarms(&mut self, wall_clock: Time, now: Time) {
        self.graph.set_wall_clock(wall_clock);
        if self.next_alarm().is_none_or(|time| time > wall_clock) {
            return;
        }
        let notes = Notes::of(Cause::bare(Reason::Time));
        for (alarm, id) in self.due_alarms(self.effort.slice.div_ceil(CHANGE)) {
            self.graph.mark_fired(id, alarm);
            self.unsaved.shapes.insert(id);
            self.effort.unsaved += CHANGE;
            // During a change of rules, an object may have the alarms of a former rule.
            let rule = self.controllers.reporting(alarm.controller).map(|work| work.rule.clone());
            if let Some(rule) = rule.filter(|it| self.graph.view(id).passes(&it.objects)) {
                self.wake_each(&rule.name, &[id], Priority::Ordinary, &notes, now);
            }
        }
    }

    /// The time on the wall clock at which [`fire_alarms`](Self::fire_alarms) next has something to
    /// do. It has nothing while the next commit is full.
    pub fn next_alarm(&self) -> Option<Time> {
        let (alarm, _) = self.graph.pending_alarms().next()?;
        self.commit_has_room().then_some(alarm.time)
    }

    /// Whether [`fire_alarms`](Self::fire_alarms) has left some for later.
    pub fn has_due_alarms(&self) -> bool {
        !self.due_alarms(1).is_empty()
    }

    /// Drops the due alarms of actions that must not act on the past. They may have fired already,
    /// after the backup was taken.
    pub(in crate::state) fn skip_past_actions(&mut self) {
        for (alarm, id) in self.due_alarms(usize::MAX) {
            let work = self.controllers.reporting(alarm.controller);
            if work.is_some_and(|it| it.rule.acts_on_news_only()) {
                self.graph.mark_fired(id, alarm);
                self.unsaved.shapes.insert(id);
            }
        }
    }

    fn due_alarms(&self, most: usize) -> Vec<(Alarm, ObjectId)> {
        let due = self.graph.pending_alarms().take_while(|it| it.0.time <= self.graph.wall_clock());
        due.take(most).collect()
    }
}
