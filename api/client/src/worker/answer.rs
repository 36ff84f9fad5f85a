//! What a reconcile says of itself.

use std::fmt::Display;
use std::time::Duration;

use wakegraph_protocol::{Dependency, Outcome, ReconcileResult};

/// An error is for people to read, and a huge one must not get its batch refused.
const LONGEST_ERROR: usize = 4096;

/// How a reconcile went.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Answer(ReconcileResult);

impl Answer {
    /// It succeeded.
    pub fn done() -> Self {
        Self::of(Outcome::Done)
    }

    /// It failed, and the object comes back after a delay. An `Err` says the same, and is logged.
    pub fn retry(error: impl Display) -> Self {
        let mut error = format!("{error:#}");
        error.truncate(error.floor_char_boundary(LONGEST_ERROR));
        let mut answer = Self::of(Outcome::Retry);
        answer.0.error = Some(error);
        answer
    }

    /// It was not tried. The object comes back at once, perhaps to this worker, with no failure counted.
    pub fn release() -> Self {
        Self::of(Outcome::Release)
    }

    /// Wakes the object again after this long, in place of the retry delay. A new wake cuts it short.
    pub fn requeue_after(mut self, delay: Duration) -> Self {
        self.0.requeue_after = Some(delay);
        self
    }

    /// Adds to the list of what this reconcile read, which replaces the object's previous list.
    /// An answer on which this is never called keeps the previous one.
    pub fn depends_on(mut self, read: impl IntoIterator<Item = Dependency>) -> Self {
        self.0.depends_on.get_or_insert_default().extend(read);
        self
    }

    fn of(outcome: Outcome) -> Self {
        Self(ReconcileResult::new(String::new(), outcome))
    }

    pub(super) fn into_result(mut self, id: String) -> ReconcileResult {
        self.0.id = id;
        self.0
    }
}
