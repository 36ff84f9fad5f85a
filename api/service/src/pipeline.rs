//! The engine thread and the committer, as async code sees them.
//!
//! - Calls in one lane run in the order in which they were submitted.
//! - Commits are numbered. The engine flushes only when the committer is free, so all that
//!   gathered during one sync is the next commit. Watched updates may wait a moment for company.
//! - A call's result is [`Pending`] until the commit that holds the engine's state at that call.
//! - Once a commit fails nothing more is committed, and every call that waits fails.
//! - With a shared store every call waits for a commit that begins after it, if only an empty one.
//!   So a replica that has been replaced answers nothing from memory, however long it was paused.

mod committer;
mod engine_thread;
mod notifiers;
mod rewrites;

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, OnceLock};

use futures_util::FutureExt;
use parking_lot::Mutex;
use tokio::sync::{oneshot, watch};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use wakegraph_engine::{Engine, Time};
use wakegraph_storage::{Batch, Bodies, Store};

use self::committer::Committer;
use self::engine_thread::{EngineThread, Job, Message};
use self::notifiers::Notifiers;
use self::rewrites::Rewrites;
use crate::Error;
use crate::clock::RunningClock;
use crate::executor::{Executor, Sender};

/// Where a call waits. Each turn of the engine runs all of `Delivery` and `Lease`, and one call
/// from each of the others, so workers go first and nothing starves.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Lane {
    Delivery,
    /// As `Delivery`, for calls that need no commit of their own.
    Lease,
    Query,
    Ingest,
    /// As `Ingest`, for events that a cluster has stored already, and sends again after a crash.
    Watch,
}

/// When a call ran, in commit numbers.
#[derive(Clone, Copy)]
pub(crate) struct Moment {
    /// The last commit that had been flushed.
    flushed: u64,
    /// The commit that holds all that had changed: that one, or the next.
    covered_by: u64,
    /// The commit that holds all the changes that a request must wait for.
    ingested_by: u64,
}

/// The result of a call that the engine has applied, and that may not be on disk yet.
///
/// Dropping it does not undo or delay the call.
#[must_use = "a write is not stored until `durable` says so"]
pub struct Pending<T> {
    value: T,
    moment: Moment,
    committed: watch::Receiver<u64>,
}

impl<T> Pending<T> {
    /// Waits until the call, and every call before it, is on disk.
    pub async fn durable(mut self) -> Result<T, Error> {
        let covers = |&commit: &u64| commit >= self.moment.covered_by;
        self.committed.wait_for(covers).await.map_err(|_| Error::Stopped)?;
        Ok(self.value)
    }

    /// Waits for as much as a request must: for all that a crash could take back for good.
    ///
    /// To lose a worker's result only repeats a request. So does to lose a watched update that
    /// left its object's shape alone, since the watch brings it again or else a list finds the
    /// object replaced. But a list shows nothing of a shape that came and went.
    pub(crate) async fn caused(mut self) -> Result<T, Error> {
        self.moment.covered_by = self.moment.ingested_by;
        self.durable().await
    }

    /// The result, for use inside the service only.
    pub(crate) fn peek(&self) -> &T {
        &self.value
    }

    pub(crate) fn moment(&self) -> Moment {
        self.moment
    }

    /// Takes the result out, for use inside the service only, and leaves the wait.
    pub(crate) fn split(self) -> (T, Pending<()>) {
        let Self { value, moment, committed } = self;
        (value, Pending { value: (), moment, committed })
    }

    /// The same wait, for another result.
    pub(crate) fn with<U>(&self, value: U) -> Pending<U> {
        Pending { value, moment: self.moment, committed: self.committed.clone() }
    }
}

/// What the two threads share with their callers.
#[derive(Default)]
struct Shared {
    notifiers: Notifiers,
    rewrites: Rewrites,
    /// Held for each commit, since a store takes one at a time.
    committing: Mutex<()>,
    failure: OnceLock<Error>,
    /// Cancelled after `failure` is set.
    failed: CancellationToken,
}

impl Shared {
    fn commit(&self, store: &dyn Store, batch: Batch) -> Result<(), Error> {
        let _turn = self.committing.lock();
        if self.failure.get().is_some() {
            return Err(Error::Stopped);
        }
        store.commit(batch).map_err(Error::from).inspect_err(|error| self.fail(error.clone()))
    }

    fn fail(&self, error: Error) {
        self.failure.get_or_init(|| {
            tracing::error!(%error, "the write path has failed");
            error
        });
        self.failed.cancel();
    }
}

/// A handle on the two threads, which stop when it is dropped.
pub(crate) struct Pipeline {
    inbox: Sender<Message>,
    committed: watch::Receiver<u64>,
    shared: Arc<Shared>,
    store: Arc<dyn Store>,
    executor: Executor,
    threads: TaskTracker,
}

impl Pipeline {
    pub(crate) fn start(
        engine: Engine,
        clock: RunningClock,
        executor: Executor,
        store: Arc<dyn Store>,
        bodies: Arc<Bodies>,
    ) -> Result<Self, Error> {
        let (inbox, messages) = executor.channel();
        let (commits, to_commit) = executor.channel();
        let (announce, committed) = watch::channel(0);
        let shared = Arc::<Shared>::default();
        let committer = Committer {
            store: store.clone(),
            shared: shared.clone(),
            bodies,
            executor,
            to_commit,
            announce,
            engine: inbox.clone(),
        };
        let engine =
            EngineThread::new(engine, clock, messages, commits, shared.clone(), store.is_shared());
        let threads = TaskTracker::new();
        let pipeline = Self { inbox, committed, shared, store, executor, threads };
        pipeline.spawn("committer", committer.run())?;
        pipeline.spawn("engine", engine.run().map(Ok))?;
        pipeline.threads.close();
        Ok(pipeline)
    }

    fn spawn(
        &self,
        name: &'static str,
        run: impl Future<Output = Result<(), Error>> + Send + 'static,
    ) -> Result<(), Error> {
        let (shared, inbox) = (self.shared.clone(), self.inbox.clone());
        let watched = async move {
            // All that the thread owned is dropped by the unwinding, so no broken state is seen.
            let outcome = AssertUnwindSafe(run).catch_unwind().await;
            let panicked = |_| Err(Error::Internal(format!("the {name} thread panicked")));
            if let Err(error) = outcome.unwrap_or_else(panicked) {
                shared.fail(error);
                inbox.send(Message::Abort).ok();
            }
        };
        self.executor.spawn(name, self.threads.track_future(watched))
    }

    /// Runs `call` on the engine thread. Once this has been polled, `call` runs even if the
    /// caller goes away.
    pub(crate) async fn submit<T: Send + 'static>(
        &self,
        lane: Lane,
        call: impl FnOnce(&mut Engine, Time) -> T + Send + 'static,
    ) -> Result<Pending<T>, Error> {
        let (reply, replied) = oneshot::channel();
        let job: Job = Box::new(move |thread| drop(reply.send(thread.call(call))));
        self.inbox.send(Message::Job(lane, job))?;
        let (value, moment) = replied.await.map_err(|_| Error::Stopped)?;
        // For the callers that do not wait, such as a lease that found nothing.
        self.store.check().map_err(|_| Error::Stopped)?;
        Ok(Pending { value, moment, committed: self.committed.clone() })
    }

    /// Runs `call` on the engine thread, and waits until all that it saw or did is durable.
    pub(crate) async fn call<T: Send + 'static>(
        &self,
        lane: Lane,
        call: impl FnOnce(&mut Engine, Time) -> Result<T, wakegraph_engine::Error> + Send + 'static,
    ) -> Result<T, Error> {
        Ok(self.submit(lane, call).await?.durable().await??)
    }

    /// Commits records that are not the engine's, between two of its commits.
    pub(crate) async fn commit(&self, batch: Batch) -> Result<(), Error> {
        let (shared, store) = (self.shared.clone(), self.store.clone());
        let committed = self.executor.blocking(move || shared.commit(&*store, batch)).await;
        committed.inspect_err(|_| drop(self.inbox.send(Message::Abort)))
    }

    /// Waits until all that the engine has applied is durable.
    pub(crate) async fn barrier(&self) -> Result<(), Error> {
        self.call(Lane::Delivery, |_, _| Ok(())).await
    }

    /// Changes whenever a lease from this controller, in one cluster or in all, may answer otherwise
    /// than before, and closes when the engine stops. Call this first, and no change is missed.
    pub(crate) fn queue_changed(
        &self,
        controller: &str,
        cluster: Option<&str>,
    ) -> watch::Receiver<()> {
        self.shared.notifiers.listen_to_queue(controller, cluster)
    }

    /// Changes whenever what the engine needs from this cluster may have.
    pub(crate) fn needs_changed(&self, cluster: &str) -> watch::Receiver<()> {
        self.shared.notifiers.listen_to_needs(cluster)
    }

    /// Whether the store's body for `id` may differ from the one that the engine knew at `moment`.
    /// Ask after that moment is durable, and after reading the body.
    pub(crate) fn rewritten_since(&self, moment: Moment, id: u32) -> bool {
        self.shared.rewrites.last(id) > moment.flushed
    }

    pub(crate) fn failure(&self) -> Option<&Error> {
        if let Err(lost) = self.store.check() {
            self.shared.fail(lost.into());
        }
        self.shared.failure.get()
    }

    pub(crate) async fn failed(&self) -> Error {
        self.shared.failed.cancelled().await;
        self.failure().cloned().unwrap_or(Error::Stopped)
    }

    /// Runs the calls already submitted, commits, and waits for both threads to end.
    pub(crate) async fn stop(&self) {
        self.inbox.send(Message::Stop).ok();
        self.threads.wait().await;
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        self.inbox.send(Message::Stop).ok();
    }
}
