//! Delays between tries.

use std::time::Duration;

const FIRST: Duration = Duration::from_millis(100);
const LONGEST: Duration = Duration::from_secs(15);

/// What has worked for this long is taken to have recovered.
pub(crate) const STEADY: Duration = Duration::from_secs(5);

/// Doubles with each failure. Jitter keeps those that failed together from returning together.
#[derive(Debug, Default)]
pub(crate) struct Backoff {
    failures: u32,
}

impl Backoff {
    /// Counts a failure, and gives a delay no shorter than the server asked for.
    pub(crate) fn next(&mut self, retry_after: Option<Duration>) -> Duration {
        let most = FIRST.saturating_mul(2u32.saturating_pow(self.failures)).min(LONGEST);
        self.failures = self.failures.saturating_add(1);
        (most / 2).max(retry_after.unwrap_or_default()) + most.mul_f64(fastrand::f64() / 2.0)
    }

    pub(crate) fn failures(&self) -> u32 {
        self.failures
    }

    pub(crate) fn reset(&mut self) {
        self.failures = 0;
    }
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
