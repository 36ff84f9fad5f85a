//! The service's time.

use std::time::{Duration, Instant, SystemTime};

use wakegraph_engine::Time;

/// The wall clock at start, plus a monotonic clock. Timers keep their meaning across a restart,
/// and setting the system's clock ends no lease.
#[derive(Clone, Copy)]
pub(crate) struct Clock {
    wall: Duration,
    started: Instant,
}

impl Clock {
    pub(crate) fn start() -> Self {
        let wall = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Self { wall, started: Instant::now() }
    }

    pub(crate) fn now(&self) -> Time {
        Time::from_unix(self.wall + self.started.elapsed())
    }

    pub(crate) fn until(&self, time: Time) -> Duration {
        time.since_unix().saturating_sub(self.now().since_unix())
    }
}
