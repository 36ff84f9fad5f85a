//! Pauses between tries, spread out so that workers do not all come back at once.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};

use crate::Error;

const FIRST: Duration = Duration::from_millis(100);
const LONGEST: Duration = Duration::from_secs(5);
/// A wild `Retry-After` must not put a worker to sleep for good.
const LONGEST_ASKED: Duration = Duration::from_secs(300);

#[derive(Default)]
pub(crate) struct Backoff(Option<ExponentialBackoff>);

impl Backoff {
    /// The pause after one more failure.
    pub(crate) fn after(&mut self, error: &Error) -> Duration {
        let asked = error.retry_after().unwrap_or_default().min(LONGEST_ASKED);
        asked + self.0.get_or_insert_with(delays).next().unwrap_or(LONGEST)
    }

    /// Whether anything has failed since the last reset.
    pub(crate) fn is_failing(&self) -> bool {
        self.0.is_some()
    }

    pub(crate) fn reset(&mut self) {
        self.0 = None;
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

    fn busy(retry_after: Option<Duration>) -> Error {
        Error::Refused { status: 429, detail: String::new(), diagnostic: None, retry_after }
    }

    #[test]
    fn pauses_grow_to_a_bound_and_differ() {
        let mut backoff = Backoff::default();
        let pauses: Vec<_> = (0..100).map(|_| backoff.after(&busy(None))).collect();
        assert!(pauses[0] <= FIRST);
        assert!(pauses[10..].iter().all(|pause| (LONGEST / 2..=LONGEST).contains(pause)));
        assert!(pauses[10..].iter().any(|&pause| pause != pauses[10]));
    }

    #[test]
    fn retry_after_is_obeyed_within_reason() {
        let pause = |asked| Backoff::default().after(&busy(Some(asked)));
        assert!(pause(Duration::from_secs(30)) > Duration::from_secs(30));
        assert!(pause(Duration::MAX) <= LONGEST_ASKED + FIRST);
    }
}
