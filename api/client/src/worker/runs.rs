//! The requests that a worker holds: those that are running, and those that wait their turn.

use std::collections::VecDeque;
use std::fmt::Display;
use std::hash::BuildHasher;
use std::pin::pin;
use std::sync::Arc;

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use futures_util::future::{BoxFuture, FutureExt};
use tokio::task::{self, JoinError, JoinSet};
use wakegraph_protocol::ReconcileRequest;

use super::Answer;
use super::courier::Mailbox;

/// The user's function. It is called only when its future is polled, so in the run's own task.
pub(super) type Reconcile =
    Arc<dyn Fn(ReconcileRequest) -> BoxFuture<'static, Answer> + Send + Sync>;

pub(super) fn erase<F, R, E>(reconcile: F) -> Reconcile
where
    F: Fn(ReconcileRequest) -> R + Send + Sync + 'static,
    R: Future<Output = Result<Answer, E>> + Send + 'static,
    E: Display,
{
    let reconcile = Arc::new(reconcile);
    Arc::new(move |request| {
        let (reconcile, object) = (Arc::clone(&reconcile), request.object.clone());
        async move {
            reconcile(request).await.unwrap_or_else(|error| {
                tracing::warn!("cannot reconcile {object}: {error:#}");
                Answer::retry(error)
            })
        }
        .boxed()
    })
}

pub(super) struct Runs {
    reconcile: Reconcile,
    limit: usize,
    mailbox: Mailbox,
    tasks: JoinSet<Answer>,
    /// For each task, its object's hash and the lease that it began under, which may have ended.
    started: HashMap<task::Id, (u64, String)>,
    /// Those hashes. If two objects ever had the same, one would only wait for the other.
    running: HashSet<u64>,
    hasher: RandomState,
    /// At most one request for each object. They wait only after a lost lease or a reconnection.
    waiting: VecDeque<ReconcileRequest>,
}

impl Runs {
    pub(super) fn new(reconcile: Reconcile, limit: usize, mailbox: Mailbox) -> Self {
        Self {
            reconcile,
            limit,
            mailbox,
            tasks: JoinSet::new(),
            started: HashMap::default(),
            running: HashSet::default(),
            hasher: RandomState::default(),
            waiting: VecDeque::new(),
        }
    }

    pub(super) fn has_room(&self) -> bool {
        self.waiting.len() < self.limit
    }

    pub(super) fn check_leases(&self) {
        self.mailbox.renew_now();
    }

    pub(super) fn accept(&mut self, request: ReconcileRequest) {
        self.mailbox.hold(request.id.clone());
        // An object has one lease at a time, so an earlier one has ended.
        self.waiting.retain(|earlier| earlier.object != request.object);
        self.waiting.push_back(request);
    }

    pub(super) fn start_ready(&mut self) {
        while self.running.len() < self.limit
            && let Some((object, request)) = self.take_startable()
        {
            self.running.insert(object);
            let lease = request.id.clone();
            let task = self.tasks.spawn((self.reconcile)(request));
            self.started.insert(task.id(), (object, lease));
        }
    }

    /// Gives its object's hash too.
    fn take_startable(&mut self) -> Option<(u64, ReconcileRequest)> {
        let objects = self.waiting.iter().map(|request| self.hasher.hash_one(&request.object));
        let (index, object) = objects.enumerate().find(|(_, it)| !self.running.contains(it))?;
        Some((object, self.waiting.remove(index)?))
    }

    /// Waits until a run or a lease ends. It is safe to cancel.
    pub(super) async fn advance(&mut self) {
        tokio::select! {
            biased;
            // The service will deliver its object again, perhaps to another worker.
            id = self.mailbox.stale() => self.waiting.retain(|request| request.id != id),
            Some(ended) = self.tasks.join_next_with_id() => self.conclude(ended),
        }
    }

    fn conclude(&mut self, ended: Result<(task::Id, Answer), JoinError>) {
        let (task, answer) = ended.unwrap_or_else(|error| (error.id(), cut_short(error)));
        let (object, lease) = self.started.remove(&task).expect("every task was started");
        self.running.remove(&object);
        self.mailbox.answer(answer.into_result(lease));
    }

    /// Starts nothing more, and ends every lease: with its run's answer, or by handing it back.
    pub(super) async fn finish(mut self, grace: impl Future<Output = ()>) {
        let mut grace = pin!(grace.fuse());
        loop {
            // One that waits behind a run is kept until then, or another worker would overlap it.
            while let Some((_, request)) = self.take_startable() {
                self.mailbox.answer(Answer::release().into_result(request.id));
            }
            if self.tasks.is_empty() {
                return;
            }
            tokio::select! {
                () = self.advance() => {}
                () = &mut grace => self.tasks.abort_all(),
            }
        }
    }
}

fn cut_short(error: JoinError) -> Answer {
    let Ok(panic) = error.try_into_panic() else { return Answer::release() };
    let text = panic.downcast_ref::<String>().map(String::as_str);
    let text = text.or_else(|| panic.downcast_ref::<&str>().copied());
    Answer::retry(format_args!("panicked: {}", text.unwrap_or("no message")))
}
