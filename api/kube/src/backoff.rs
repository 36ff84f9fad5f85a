//! Delays between tries.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};

const FIRST: Duration = Duration::from_millis(100);
const LONGEST: Duration = Duration::from_secs(15);

/// What has worked for this long is taken to have recovered.
pub(crate) const STEADY: Duration = Duration::from_secs(5);

/// Doubles with each failure. Jitter keeps those that failed together from returning together.
#[derive(Debug, Default)]
pub(crate) struct Backoff {
    failures: u32,
    delays: Option<ExponentialBackoff>,
}

impl Backoff {
    /// Counts a failure, and gives a delay no shorter than the server asked for.
    pub(crate) fn next(&mut self, retry_after: Option<Duration>) -> Duration {
        self.failures = self.failures.saturating_add(1);
        let delay = self.delays.get_or_insert_with(delays).next().unwrap_or(LONGEST);
        delay.saturating_add(retry_after.unwrap_or_default())
    }

    pub(crate) fn failures(&self) -> u32 {
        self.failures
    }

    pub(crate) fn reset(&mut self) {
        *self = Self::default();
    }
}

fn delays() -> ExponentialBackoff {
    // Jitter makes each delay up to twice as long.
    let delays = ExponentialBuilder::new().with_min_delay(FIRST / 2).with_max_delay(LONGEST / 2);
    delays.with_jitter().without_max_times().build()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn delays_grow_to_a_bound_which_retry_after_overrides() {
        let mut backoff = Backoff::default();
        let delays: Vec<_> = (0..100).map(|_| backoff.next(None)).collect();
        assert!(delays[0] <= FIRST);
        assert!(delays[8..].iter().all(|delay| (LONGEST / 2..=LONGEST).contains(delay)));
        assert!(delays[8..].iter().any(|delay| *delay != delays[8]));
        assert!(backoff.next(Some(LONGEST * 4)) >= LONGEST * 4);
        backoff.reset();
        assert!(backoff.next(None) <= FIRST);
    }
}
