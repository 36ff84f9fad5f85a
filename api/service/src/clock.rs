//! The service's time.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;
use wakegraph_engine::Time;

/// What timers, leases and debounces are measured by.
#[derive(Clone, Debug, Default)]
pub enum Clock {
    /// The wall clock at the service's start, plus a monotonic clock. Timers keep their meaning
    /// across a restart, and setting the system's clock ends no lease.
    #[default]
    System,
    /// Stands still until it is advanced.
    Manual(ManualClock),
    /// Starts at this time and follows tokio's clock, which a test can pause. It needs
    /// [`Executor::Runtime`](crate::Executor::Runtime), since other threads cannot see that clock.
    Runtime(SystemTime),
}

/// A clock that its owner moves. Clones share it.
#[derive(Clone, Debug)]
pub struct ManualClock(Arc<Mutex<SystemTime>>);

impl ManualClock {
    /// A clock that shows `start`.
    pub fn new(start: SystemTime) -> Self {
        Self(Arc::new(Mutex::new(start)))
    }

    /// The time that it shows.
    pub fn now(&self) -> SystemTime {
        *self.0.lock()
    }

    /// Moves it forward. What has become due happens before the service answers its next call.
    pub fn advance(&self, by: Duration) {
        *self.0.lock() += by;
    }
}

/// A [`Clock`] from the start of a service on.
pub(crate) enum RunningClock {
    System(SystemTime, Instant),
    Manual(ManualClock),
    Runtime(SystemTime, tokio::time::Instant),
}

impl RunningClock {
    pub(crate) fn start(clock: &Clock) -> Self {
        match clock {
            Clock::System => Self::System(SystemTime::now(), Instant::now()),
            Clock::Manual(clock) => Self::Manual(clock.clone()),
            Clock::Runtime(start) => Self::Runtime(*start, tokio::time::Instant::now()),
        }
    }

    pub(crate) fn now(&self) -> Time {
        let now = match self {
            Self::System(start, started) => *start + started.elapsed(),
            Self::Manual(clock) => clock.now(),
            Self::Runtime(start, started) => *start + started.elapsed(),
        };
        Time::from_unix(now.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default())
    }

    pub(crate) fn until(&self, time: Time) -> Duration {
        time.since_unix().saturating_sub(self.now().since_unix())
    }
}
