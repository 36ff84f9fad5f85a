//! The one thread that owns the engine.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use tokio::time::Instant;
use wakegraph_engine::{Engine, Time};

use super::committer::Commit;
use super::{Lane, Moment, Shared};
use crate::clock::RunningClock;
use crate::executor::{Receiver, Sender};
use crate::records::Changes;

/// How long watched updates, whose commit nobody waits for, may wait for one that somebody does.
const LINGER: Duration = Duration::from_millis(25);

/// While several workers are answering at once, their commits start at least this far apart, so
/// that they share a sync. A lone worker never waits.
const GATHER: Duration = Duration::from_millis(5);

pub(super) type Job = Box<dyn FnOnce(&mut EngineThread) + Send>;

pub(super) enum Message {
    Job(Lane, Job),
    /// The committer is free.
    Committed,
    /// Finish the jobs received so far, commit, and end.
    Stop,
    /// End now; nothing more can be stored.
    Abort,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Running,
    Stopping,
    Aborted,
}

pub(super) struct EngineThread {
    engine: Engine,
    clock: RunningClock,
    messages: Receiver<Message>,
    commits: Sender<Commit>,
    shared: Arc<Shared>,
    /// Indexed by `Lane`.
    lanes: [VecDeque<Job>; 5],
    phase: Phase,
    /// The number of the last commit that was handed to the committer.
    flushed: u64,
    /// The committer is working on that commit.
    committing: bool,
    /// Some caller waits for the next commit, which must then be made even if it is empty.
    promised: bool,
    /// As in `Moment`.
    ingested_by: u64,
    /// When the next commit is to start, if anything is known to need one.
    due: Option<Instant>,
    /// How many workers' calls wait for it.
    answers: usize,
    /// Until when those calls wait for one another.
    gather_until: Instant,
    /// The store is shared, so only a commit shows that the engine's state is still the newest.
    must_confirm: bool,
}

impl EngineThread {
    pub(super) fn new(
        engine: Engine,
        clock: RunningClock,
        messages: Receiver<Message>,
        commits: Sender<Commit>,
        shared: Arc<Shared>,
        must_confirm: bool,
    ) -> Self {
        Self {
            engine,
            clock,
            messages,
            commits,
            shared,
            lanes: Default::default(),
            phase: Phase::Running,
            flushed: 0,
            committing: false,
            promised: false,
            ingested_by: 0,
            due: None,
            answers: 0,
            gather_until: Instant::now(),
            must_confirm,
        }
    }

    pub(super) async fn run(mut self) {
        while self.phase == Phase::Running || self.has_jobs() {
            self.receive().await;
            if self.phase == Phase::Aborted {
                return;
            }
            self.turn();
            if !self.committing && self.due.is_none_or(|due| due <= Instant::now()) {
                self.flush();
            }
        }
        self.flush();
    }

    /// Runs one caller's closure, and says which commit will hold what it saw and did.
    pub(super) fn call<T>(&mut self, call: impl FnOnce(&mut Engine, Time) -> T) -> (T, Moment) {
        let value = call(&mut self.engine, self.clock.now());
        self.promised |= self.must_confirm || self.engine.is_dirty();
        let covered_by = self.flushed + u64::from(self.promised);
        let ingested_by = if self.must_confirm { covered_by } else { self.ingested_by };
        (value, Moment { flushed: self.flushed, covered_by, ingested_by })
    }

    fn has_jobs(&self) -> bool {
        self.lanes.iter().any(|lane| !lane.is_empty())
    }

    /// Takes in every waiting message, after sleeping until there is something to do.
    async fn receive(&mut self) {
        match self.messages.recv_timeout(self.idle_time()).await {
            Ok(message) => self.accept(message),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => self.phase = Phase::Aborted,
        }
        while let Some(message) = self.messages.try_recv() {
            self.accept(message);
        }
    }

    /// How long there is nothing to do, unless a message comes.
    fn idle_time(&self) -> Duration {
        if self.has_jobs() {
            return Duration::ZERO;
        }
        let deadline = self.engine.next_deadline().map(|time| self.clock.until(time));
        let due = self.due.filter(|_| !self.committing);
        let due = due.map(|due| due.saturating_duration_since(Instant::now()));
        let alarm = self.engine.next_alarm().map(|time| self.clock.until_wall(time));
        deadline.into_iter().chain(due).chain(alarm).min().unwrap_or(Duration::MAX)
    }

    fn accept(&mut self, message: Message) {
        let running = self.phase == Phase::Running;
        match message {
            Message::Job(lane, job) if running => self.lanes[lane as usize].push_back(job),
            Message::Stop if running => self.phase = Phase::Stopping,
            Message::Job(..) | Message::Stop => {}
            Message::Committed => self.committing = false,
            Message::Abort => self.phase = Phase::Aborted,
        }
    }

    fn turn(&mut self) {
        let now = self.clock.now();
        self.engine.advance(now);
        self.engine.fire_alarms(self.clock.wall(), now);
        for lane in [Lane::Delivery, Lane::Lease, Lane::Watch, Lane::Ingest, Lane::Query] {
            while let Some(job) = self.lanes[lane as usize].pop_front() {
                job(self);
                if self.promised {
                    self.schedule(lane);
                }
                if !matches!(lane, Lane::Delivery | Lane::Lease) {
                    break;
                }
            }
            self.shared.notifiers.notify(&mut self.engine);
        }
    }

    /// Notes what a call in `lane` asks of the next commit.
    fn schedule(&mut self, lane: Lane) {
        let now = Instant::now();
        let is_awaited = lane == Lane::Ingest || (lane == Lane::Watch && self.engine.is_reshaped());
        if is_awaited {
            self.ingested_by = self.flushed + 1;
        }
        let may_linger =
            matches!(lane, Lane::Watch | Lane::Lease) && !is_awaited && !self.must_confirm;
        self.answers += usize::from(lane == Lane::Delivery);
        let latest = match lane {
            Lane::Delivery => now.max(self.gather_until),
            _ if may_linger => now + LINGER,
            _ => now,
        };
        self.due = Some(self.due.map_or(latest, |due| due.min(latest)));
    }

    fn flush(&mut self) {
        if !self.promised && !self.engine.is_dirty() {
            return;
        }
        let mut changes = Changes::default();
        self.engine.flush(&mut changes);
        self.flushed += 1;
        if std::mem::take(&mut self.answers) > 1 {
            self.gather_until = Instant::now() + GATHER;
        }
        (self.promised, self.due, self.committing) = (false, None, true);
        self.shared.rewrites.note(self.flushed, changes.bodies.iter().map(|(id, _)| *id));
        // If the committer has gone, an `Abort` is on its way.
        self.commits.send(Commit { number: self.flushed, changes }).ok();
    }
}

impl Drop for EngineThread {
    fn drop(&mut self) {
        self.shared.notifiers.close();
    }
}
