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

    /// Sets it, also back.
    pub fn set(&self, time: SystemTime) {
        *self.0.lock() = time;
    }

    /// Moves it forward. What has become due happens before the service answers its next call.
    pub fn advance(&self, by: Duration) {
        *self.0.lock() += by;
    }
}

/// How soon a step of the system's clock is noticed, while a controller's `at` waits.
const WALL_CLOCK_CHECK: Duration = Duration::from_secs(1);

/// The clocks of a service from its start on.
pub(crate) struct RunningClock {
    steady: Steady,
    wall: Option<ManualClock>,
}

enum Steady {
    System(SystemTime, Instant),
    Manual(ManualClock),
    Runtime(SystemTime, tokio::time::Instant),
}

impl RunningClock {
    pub(crate) fn start(clock: &Clock) -> Self {
        let steady = match clock {
            Clock::System => Steady::System(SystemTime::now(), Instant::now()),
            Clock::Manual(clock) => Steady::Manual(clock.clone()),
            Clock::Runtime(start) => Steady::Runtime(*start, tokio::time::Instant::now()),
        };
        Self { steady, wall: None }
    }

    pub(crate) fn with_wall(self, wall: Option<ManualClock>) -> Self {
        Self { wall, ..self }
    }

    pub(crate) fn now(&self) -> Time {
        time(match &self.steady {
            Steady::System(start, started) => *start + started.elapsed(),
            Steady::Manual(clock) => clock.now(),
            Steady::Runtime(start, started) => *start + started.elapsed(),
        })
    }

    /// The time that a controller's `at` goes by. Unlike [`now`](Self::now), it can be set.
    pub(crate) fn wall(&self) -> Time {
        match (&self.wall, &self.steady) {
            (Some(clock), _) => time(clock.now()),
            (None, Steady::System(..)) => time(SystemTime::now()),
            (None, _) => self.now(),
        }
    }

    pub(crate) fn until(&self, time: Time) -> Duration {
        time.since_unix().saturating_sub(self.now().since_unix())
    }

    /// How long to sleep before looking whether the wall clock has reached `time`.
    pub(crate) fn until_wall(&self, time: Time) -> Duration {
        let left = time.since_unix().saturating_sub(self.wall().since_unix());
        let may_step = self.wall.is_some() || matches!(self.steady, Steady::System(..));
        if may_step { left.min(WALL_CLOCK_CHECK) } else { left }
    }
}

fn time(time: SystemTime) -> Time {
    Time::from_unix(time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default())
}
