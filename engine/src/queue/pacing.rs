//! No delay is longer than the rule in force allows, or than was asked for.

use std::time::Duration;

use super::throttle::Throttle;
use super::{Delay, Queue, Stage};
use crate::model::{Pacing, Time};

impl Pacing {
    /// The retry delay after this many failures in a row.
    pub(super) fn backoff(&self, failures: u32) -> Duration {
        let doubling = 1u32.checked_shl(failures.saturating_sub(1)).unwrap_or(u32::MAX);
        self.retry_min.saturating_mul(doubling).min(self.retry_max)
    }

    /// How long a delay may last, apart from the throttle.
    pub(super) fn longest(&self, delay: Delay, failures: u32) -> Duration {
        match delay {
            Delay::Pacing => self.debounce,
            Delay::Backoff => self.backoff(failures),
            Delay::Retry(span) | Delay::Timer(span) => span,
        }
    }
}

impl Queue {
    /// Puts `pacing` in force, also for what waits or is leased. That prolongs no lease, debounce
    /// or retry delay, and a new throttle starts with full buckets.
    pub(crate) fn set_pacing(&mut self, pacing: Pacing, now: Time) {
        let old = std::mem::replace(&mut self.pacing, pacing);
        if old == pacing {
            return;
        }
        if (old.burst, old.every) != (pacing.burst, pacing.every) {
            self.throttle = Throttle::default();
        }
        for (due, id) in self.deadlines.clone() {
            let entry = &self.entries[&id];
            match entry.stage {
                Stage::Delayed(_, delay) => {
                    let latest = entry.since + pacing.longest(delay, entry.failures);
                    if latest < due {
                        self.pages.touch(id);
                        self.detach(id);
                        self.schedule(id, latest, delay, now);
                    }
                }
                _ if now + pacing.lease < due => self.renew(id, now),
                _ => {}
            }
        }
    }
}
