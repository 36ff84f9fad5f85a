//! How fast a controller's requests come.

use std::time::Duration;

/// The timing of a controller's queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pacing {
    /// Above zero.
    pub(crate) lease: Duration,
    pub(crate) retry_min: Duration,
    pub(crate) retry_max: Duration,
    pub(crate) debounce: Duration,
    /// At least one.
    pub(crate) burst: u32,
    /// Zero turns the throttle off.
    pub(crate) every: Duration,
}
