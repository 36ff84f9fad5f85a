//! The engine's notion of time.

use std::fmt;
use std::ops::Add;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

/// A moment on the wall clock, since timers outlive the process. The engine never reads a clock.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Time {
    micros: u64,
}

impl Time {
    /// The moment this long after the Unix epoch.
    pub fn from_unix(elapsed: Duration) -> Self {
        Self::default() + elapsed
    }

    /// Reads RFC 3339. It rounds up, so that nothing which waits for the time is early.
    pub fn parse(text: &str) -> Option<Self> {
        let time = SystemTime::from(chrono::DateTime::parse_from_rfc3339(text).ok()?);
        let elapsed = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        Some(Self::from_unix(elapsed + Duration::from_nanos(999)))
    }

    /// How long after the Unix epoch this is.
    pub fn since_unix(self) -> Duration {
        Duration::from_micros(self.micros)
    }

    /// The moment `span` earlier, or the epoch.
    #[must_use]
    pub fn before(self, span: Duration) -> Self {
        Self::from_unix(self.since_unix().saturating_sub(span))
    }

    /// How long after `earlier` this is, or zero.
    pub(crate) fn after(self, earlier: Self) -> Duration {
        self.since_unix().saturating_sub(earlier.since_unix())
    }
}

/// Writes it in RFC 3339, which ends with the year 9999.
impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LAST: Duration = Duration::from_secs(253_402_300_799);
        humantime::format_rfc3339_millis(SystemTime::UNIX_EPOCH + self.since_unix().min(LAST))
            .fmt(f)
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
