//! The engine's notion of time.

use std::ops::Add;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// A moment on the wall clock, since timers outlive the process. The engine never reads a clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Time {
    micros: u64,
}

impl Time {
    /// The moment this long after the Unix epoch.
    pub fn from_unix(elapsed: Duration) -> Self {
        Self::default() + elapsed
    }

    /// How long after the Unix epoch this is.
    pub fn since_unix(self) -> Duration {
        Duration::from_micros(self.micros)
    }

    /// The moment `span` earlier, or the epoch.
    pub(crate) fn before(self, span: Duration) -> Self {
        Self::from_unix(self.since_unix().saturating_sub(span))
    }
}

impl Add<Duration> for Time {
    type Output = Self;

    /// Saturates, so that an absurd `requeueAfter` means never.
    fn add(self, span: Duration) -> Self {
        let span = u64::try_from(span.as_micros()).unwrap_or(u64::MAX);
        Self { micros: self.micros.saturating_add(span) }
    }
}
