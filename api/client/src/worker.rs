//! The loop of a worker.
//!
//! `link` brings requests, `runs` reconciles them, and `courier` takes results and renewals back.

mod answer;
mod courier;
mod link;
mod runs;

use std::fmt::Display;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use futures_util::{FutureExt, StreamExt};
use tokio::task::coop;
use tokio::time::{sleep, timeout};
use wakegraph_protocol::{DEFAULT_CLUSTER, ReconcileRequest};

pub use self::answer::Answer;
use self::courier::Mailbox;
use self::link::Event;
use self::runs::{Reconcile, Runs};
use crate::{Client, Error};

/// With [`LAST_RESULTS`], it fits in the 30 seconds that Kubernetes gives a Pod to stop.
const GRACE: Duration = Duration::from_secs(20);
/// How long a worker that has stopped keeps trying to send what it has left.
const LAST_RESULTS: Duration = Duration::from_secs(5);

/// Takes a controller's requests, and reconciles each with an async function.
///
/// - It never has two runs for one object at once, even if the service delivers the object again.
/// - It renews a lease for as long as the run takes. A run whose lease is lost, as when the service
///   restarts, is left to finish, and the object is then reconciled again.
/// - An `Err` or a panic is answered with `retry`.
/// - It reconnects, and resends results, for as long as an outage lasts. It logs with `tracing`.
#[derive(Clone, Debug)]
#[must_use]
pub struct Worker {
    client: Client,
    controller: String,
    cluster: String,
    concurrency: usize,
    grace: Duration,
}

impl Worker {
    /// Makes a worker for the controller of this name.
    pub fn new(client: Client, controller: impl Into<String>) -> Self {
        let cluster = DEFAULT_CLUSTER.to_owned();
        Self { client, controller: controller.into(), cluster, concurrency: 1, grace: GRACE }
    }

    /// Takes the objects of this cluster, and not `default`. `*` is all.
    pub fn cluster(self, cluster: impl Into<String>) -> Self {
        Self { cluster: cluster.into(), ..self }
    }

    /// How many objects it reconciles at once. The default is 1.
    pub fn concurrency(self, concurrency: usize) -> Self {
        Self { concurrency, ..self }
    }

    /// How long runs may go on once the worker is stopping. Then their futures are dropped and their
    /// requests handed back. The default is 20 seconds.
    pub fn grace(self, grace: Duration) -> Self {
        Self { grace, ..self }
    }

    /// Works for ever. Each run is a tokio task, which must not block its thread.
    ///
    /// Dropping the future drops the runs, whose objects come back when their leases run out.
    ///
    /// # Errors
    ///
    /// If the first subscription is refused for good, as with 401 or 404, or the controller is deleted.
    pub async fn run<F, R, E>(self, reconcile: F) -> Result<(), Error>
    where
        F: Fn(ReconcileRequest) -> R + Send + Sync + 'static,
        R: Future<Output = Result<Answer, E>> + Send + 'static,
        E: Display,
    {
        self.run_until(std::future::pending::<()>(), reconcile).await
    }

    /// Like [`run`](Self::run), until `stop` resolves. Then it takes no more requests, hands back
    /// those that it has not started, and waits out the [grace](Self::grace) for the others.
    pub async fn run_until<F, R, E>(self, stop: impl Future, reconcile: F) -> Result<(), Error>
    where
        F: Fn(ReconcileRequest) -> R + Send + Sync + 'static,
        R: Future<Output = Result<Answer, E>> + Send + 'static,
        E: Display,
    {
        self.work(stop.map(drop), runs::erase(reconcile), Arc::default()).await
    }

    /// Keeps `connected` true while it has a subscription.
    async fn work(
        &self,
        stop: impl Future<Output = ()>,
        reconcile: Reconcile,
        connected: Arc<AtomicBool>,
    ) -> Result<(), Error> {
        if self.concurrency == 0 {
            return Err(Error::Invalid("a worker's concurrency must be at least 1".to_owned()));
        }
        let (mailbox, courier) = courier::start(self);
        let mut courier = pin!(courier);
        let ended = tokio::select! {
            ended = self.dispatch(stop, reconcile, mailbox, &connected) => ended,
            () = &mut courier => unreachable!("the courier outlives its mailbox"),
        };
        if timeout(LAST_RESULTS, courier).await.is_err() {
            tracing::warn!("the last results could not be sent; their requests will come again");
        }
        ended
    }

    async fn dispatch(
        &self,
        stop: impl Future<Output = ()>,
        reconcile: Reconcile,
        mailbox: Mailbox,
        connected: &AtomicBool,
    ) -> Result<(), Error> {
        let mut stop = pin!(stop);
        let mut link = link::events(self.clone());
        let mut runs = Runs::new(reconcile, self.concurrency, mailbox);
        let ended = loop {
            // Each new subscription brings a whole window, whatever the last one left here.
            let listening = connected.load(Relaxed) || runs.has_room();
            tokio::select! {
                biased;
                () = &mut stop => break Ok(()),
                () = runs.advance() => {}
                Some(event) = link.next(), if listening => match event {
                    Event::Request(request) => runs.accept(request),
                    Event::Connected => {
                        connected.store(true, Relaxed);
                        runs.check_leases();
                    }
                    Event::Lost => connected.store(false, Relaxed),
                    Event::Refused(error) => break Err(error),
                },
            }
            runs.start_ready();
            // Lets the first runs of a burst end, and their results go, while the rest is read.
            coop::consume_budget().await;
        };

        // What has arrived unread is handed back too, rather than left to run out.
        while connected.load(Relaxed)
            && let Some(Some(Event::Request(request))) = link.next().now_or_never()
        {
            runs.accept(request);
        }
        // Closed first, or what is handed back would be leased straight to this subscription.
        drop(link);
        connected.store(false, Relaxed);
        runs.finish(sleep(self.grace)).await;
        ended
    }

    /// Works until `stop` resolves, and takes even a refusal for an outage.
    #[cfg(feature = "kube")]
    pub(crate) async fn persist<F, R>(
        self,
        stop: tokio_util::sync::CancellationToken,
        connected: Arc<AtomicBool>,
        reconcile: F,
    ) where
        F: Fn(ReconcileRequest) -> R + Send + Sync + 'static,
        R: Future<Output = Result<Answer, String>> + Send + 'static,
    {
        let reconcile = runs::erase(reconcile);
        let mut backoff = crate::backoff::Backoff::default();
        while let Err(error) =
            self.work(stop.cancelled(), reconcile.clone(), connected.clone()).await
        {
            tracing::error!("cannot subscribe to {}: {error}; trying again", self.controller);
            stop.run_until_cancelled(sleep(backoff.after(&error))).await;
        }
    }
}
