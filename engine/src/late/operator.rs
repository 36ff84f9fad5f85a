//! Whether an operator could have reacted sooner: how busy it was, and whether we were looking.

use std::time::Duration;

use foldhash::{HashMap, HashSet};

use super::flood::Flood;
use super::{HOLD, PROMPT};
use crate::model::{Kind, Str, Time};

/// More than any cluster has, unless its managers have a new name at each start.
const MOST_OPERATORS: usize = 4096;

/// One watched cluster.
#[derive(Debug, Default)]
pub(super) struct Cluster {
    /// When a watch last lost or regained its sync, or flooded. What came before may be incomplete.
    pub(super) disturbed: Time,
    /// The watches that are in sync, by kind and namespace.
    synced: HashSet<(Kind, Str)>,
    /// Those that have been, and are not.
    lost: HashSet<(Kind, Str)>,
    pub(super) flood: Flood,
    /// The highest version of a write that is held as a suspect.
    pub(super) suspect: u64,
    /// By the kind that they operate, and their field manager.
    pub(super) operators: HashMap<(Kind, Str), Operator>,
}

/// The writes of one field manager for the objects of one kind, which share a work queue.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Operator {
    /// Its first and its last write that we saw.
    pub(super) first: Time,
    pub(super) last: Time,
    /// The last long stretch without a write.
    pub(super) idle: (Time, Time),
    /// It has reacted promptly to something that came at this time, so all before had left its queue.
    pub(super) caught_up: Time,
    /// When it last answered an edit late, which no missing watch explains.
    behind: Time,
    /// The least that it has taken over a new object.
    pace: Option<Duration>,
    /// When it last began to rewrite objects that nothing had happened to, and how many.
    sweep: (Time, u8),
}

impl Cluster {
    pub(super) fn new(now: Time) -> Self {
        Self { disturbed: now, ..Self::default() }
    }

    pub(super) fn set_in_sync(&mut self, watch: (Kind, Str), in_sync: bool, now: Time) {
        let has_changed = if in_sync {
            let was_lost = self.lost.remove(&watch);
            self.synced.insert(watch);
            was_lost
        } else {
            self.synced.remove(&watch) && self.lost.insert(watch)
        };
        if has_changed {
            self.disturbed = now;
        }
    }

    /// Whether it has had no watch in sync since `time`.
    pub(super) fn is_gone(&self, time: Time) -> bool {
        self.synced.is_empty() && self.disturbed < time
    }

    pub(super) fn has_lost(&self, kind: &Kind) -> bool {
        self.lost.iter().any(|(lost, _)| lost == kind)
    }

    /// Counts a write. A stretch of `long` without one is idle.
    pub(super) fn note_write(
        &mut self,
        operator: (Kind, Str),
        long: Duration,
        now: Time,
    ) -> Option<&mut Operator> {
        if self.operators.len() >= MOST_OPERATORS && !self.operators.contains_key(&operator) {
            return None;
        }
        let new = Operator { first: now, ..Operator::default() };
        let operator = self.operators.entry(operator).or_insert(new);
        if now.after(operator.last) >= long {
            operator.idle = (operator.last, now);
        }
        operator.last = now;
        Some(operator)
    }
}

impl Operator {
    /// Notes its first write after an object was edited. `is_sure`: nothing else can have caused it.
    pub(super) fn answer(&mut self, edited: Time, is_new: bool, is_sure: bool, long: Duration) {
        let delay = self.last.after(edited);
        if delay <= PROMPT {
            self.caught_up = self.caught_up.max(edited);
        }
        if is_sure && delay >= long {
            self.behind = self.last;
        }
        if is_sure && is_new && self.first < edited {
            self.pace = Some(self.pace.map_or(delay, |pace| pace.min(delay)));
        }
    }

    pub(super) fn note_rewrite(&mut self) {
        let (began, count) = self.sweep;
        let goes_on = self.last.after(began) <= 2 * HOLD;
        self.sweep = if goes_on { (began, count.saturating_add(1)) } else { (self.last, 1) };
    }

    /// Whether it had the time for a change that came at `changed`, before its last write.
    pub(super) fn was_free(&self, changed: Time, long: Duration) -> bool {
        let long = long.max(self.pace.unwrap_or_default().saturating_mul(2));
        let (from, to) = self.idle;
        self.last.after(changed) >= long
            && (to.after(from.max(changed)) >= long || self.caught_up > changed)
    }

    /// Whether it looks as if it had been away since `changed`, and came back about `wrote`.
    pub(super) fn was_away(&self, changed: Time, wrote: Time) -> bool {
        const SWEEP: u8 = 3;
        let (began, count) = self.sweep;
        self.behind > changed.max(self.caught_up)
            || (count >= SWEEP && wrote.after(began) <= 2 * HOLD)
    }
}
