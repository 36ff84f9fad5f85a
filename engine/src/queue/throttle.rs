//! A token bucket for each object.

use foldhash::HashMap;

use crate::graph::ObjectId;
use crate::model::{Pacing, Time};

/// Full buckets are forgotten when the table has doubled, but not below this size.
const MIN_SWEEP: usize = 1024;

#[derive(Debug, Default)]
pub(super) struct Throttle {
    /// When each bucket will be full again. An object that is not here has a full one.
    full_at: HashMap<ObjectId, Time>,
    sweep_at: usize,
}

impl Throttle {
    /// When the object's bucket next has a token.
    pub(super) fn opens(&self, id: ObjectId, pacing: &Pacing) -> Time {
        match self.full_at.get(&id) {
            Some(full_at) if !pacing.every.is_zero() => {
                full_at.before(pacing.every.saturating_mul(pacing.burst - 1))
            }
            _ => Time::default(),
        }
    }

    pub(super) fn take(&mut self, id: ObjectId, pacing: &Pacing, now: Time) {
        if pacing.every.is_zero() {
            return;
        }
        if self.full_at.len() >= self.sweep_at {
            self.full_at.retain(|_, full_at| *full_at > now);
            self.sweep_at = MIN_SWEEP.max(2 * self.full_at.len());
        }
        let full_at = self.full_at.entry(id).or_default();
        *full_at = now.max(*full_at) + pacing.every;
    }

    /// Returns the token of a delivery that was handed back untried.
    pub(super) fn refund(&mut self, id: ObjectId, pacing: &Pacing) {
        if let Some(full_at) = self.full_at.get_mut(&id) {
            *full_at = full_at.before(pacing.every);
        }
    }

    pub(super) fn forget(&mut self, id: ObjectId) {
        self.full_at.remove(&id);
    }

    pub(super) fn len(&self) -> usize {
        self.full_at.len()
    }
}
