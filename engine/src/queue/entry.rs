//! One object in a queue, and the stage that it is in.

use std::sync::Arc;
use std::time::Duration;

use wakegraph_protocol::Reason;

use super::lanes::Ticket;
use super::{Cause, Ending, Notes, Priority, Worker};
use crate::graph::Collection;
use crate::model::{Pacing, Time};

#[derive(Debug)]
pub(super) struct Entry {
    pub(super) collection: Arc<Collection>,
    pub(super) stage: Stage,
    /// When it came into that stage.
    pub(super) since: Time,
    /// Of the request that waits or is leased.
    pub(super) priority: Priority,
    /// Of the request that waits or is leased.
    pub(super) notes: Notes,
    /// Since the last `done`.
    pub(super) failures: u32,
    /// It counts against the limit on requests for deleted objects.
    pub(super) is_deleted: bool,
}

#[derive(Debug)]
pub(super) enum Stage {
    /// In neither the lanes nor the deadlines: only ever between two other stages.
    Moving,
    Ready(Ticket),
    Delayed(Time, Delay),
    Leased(Box<Lease>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Delay {
    /// The debounce or the throttle, which no wake cuts short.
    Pacing,
    /// The rule's retry delay.
    Backoff,
    /// A worker's `requeueAfter` with `retry`.
    Retry(Duration),
    /// A worker's `requeueAfter` with `done`.
    Timer(Duration),
}

#[derive(Debug)]
pub(super) struct Lease {
    pub(super) serial: u64,
    pub(super) worker: Worker,
    pub(super) expires: Time,
    /// The wakes that came meanwhile.
    pub(super) again: Option<(Priority, Notes)>,
}

impl Entry {
    /// A detached entry, which the caller schedules.
    pub(super) fn new(
        collection: Arc<Collection>,
        priority: Priority,
        notes: Notes,
        since: Time,
    ) -> Box<Self> {
        let stage = Stage::Moving;
        Box::new(Self { collection, stage, since, priority, notes, failures: 0, is_deleted: false })
    }

    /// Books the end of a lease, and returns how long the object then waits, if it stays.
    pub(super) fn conclude(
        &mut self,
        ending: Ending,
        pacing: &Pacing,
    ) -> Option<(Duration, Delay)> {
        let backoff = pacing.backoff(self.failures.saturating_add(1));
        let timer = match ending {
            Ending::Release => return Some((Duration::ZERO, Delay::Pacing)),
            Ending::Done(timer) => {
                (self.failures, self.notes, self.priority) =
                    (0, Notes::default(), Priority::Ordinary);
                return timer.map(|timer| (timer, Delay::Timer(timer)));
            }
            Ending::Retry(timer) => timer,
            Ending::Disputed(timer) => timer.filter(|&timer| timer < backoff),
        };
        self.failures = self.failures.saturating_add(1);
        self.notes.merge(&Notes::of(Cause::bare(Reason::Retry)));
        Some(timer.map_or((backoff, Delay::Backoff), |timer| (timer, Delay::Retry(timer))))
    }
}
