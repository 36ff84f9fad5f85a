//! Standing by and leading, in turns. With a store of its own a process leads once, from the start.

use std::panic;
use std::sync::{Arc, Once};
use std::time::Duration;

use anyhow::Result;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use wakegraph_kube::Clusters;
use wakegraph_server::Server;
use wakegraph_service::{Error, Options, Service};
use wakegraph_storage::Store;

use super::follower::{Follower, RulePaths};
use crate::output;
use crate::store::Location;

/// How long a replica tries for a shared store before it says that it listens, so that a lone one
/// is ready by then.
const FIRST_TRY: Duration = Duration::from_secs(3);
/// The pause after a failure of the store, in which another replica may take over.
const PAUSE: Duration = Duration::from_secs(1);

/// What the leader does.
pub(super) struct Duties {
    pub(super) location: Location,
    pub(super) options: Options,
    pub(super) rules: Arc<RulePaths>,
    pub(super) clusters: wakegraph_kube::Options,
}

pub(super) struct Replica {
    server: Server,
    /// Taken when it is printed. Until then every failure ends the process.
    url: Option<String>,
    stop: CancellationToken,
}

/// Why a turn ended early.
enum Failure {
    /// The store is lost, and may come back.
    Store(anyhow::Error),
    Fatal(anyhow::Error),
}

impl Replica {
    pub(super) fn new(server: Server, url: String, stop: CancellationToken) -> Self {
        Self { server, url: Some(url), stop }
    }

    /// Runs until it is stopped, or fails for good.
    pub(super) async fn run(mut self, duties: &Duties) -> Result<()> {
        let shared = duties.location.is_shared();
        if shared {
            // A mistake would otherwise show only when this replica takes over.
            wakegraph_kube::check(&duties.clusters)?;
        }
        while !self.stop.is_cancelled() {
            match self.turn(duties).await {
                Ok(()) => {}
                Err(Failure::Store(error)) if shared && self.url.is_none() => {
                    tracing::error!("standing by: {error:#}");
                    self.stop.run_until_cancelled(sleep(PAUSE)).await;
                }
                Err(Failure::Store(error) | Failure::Fatal(error)) => return Err(error),
            }
        }
        self.server.stopped().await;
        Ok(())
    }

    /// Waits for the store, and leads until it is stopped or fails. It then holds no store.
    async fn turn(&mut self, duties: &Duties) -> Result<(), Failure> {
        let (stop, location) = (self.stop.clone(), &duties.location);
        let load = async {
            let store = self.open(location).await.map_err(Failure::Store)?;
            let service = Service::start(store, duties.options.clone()).await;
            service.map_err(|it| Failure::of(it, format!("cannot open the store in {location}")))
        };
        let Some(service) = stop.run_until_cancelled(load).await.transpose()? else {
            return Ok(());
        };
        let led = match stop.run_until_cancelled(duties.begin(&service)).await {
            Some(Ok((rules, clusters))) => self.lead(&service, rules, clusters, location).await,
            Some(Err(failure)) => Err(failure),
            None => Ok(()),
        };
        service.shutdown().await;
        led
    }

    async fn open(&mut self, location: &Location) -> Result<Arc<dyn Store>> {
        let mut opening = std::pin::pin!(location.open());
        if location.is_shared() && self.url.is_some() {
            if let Ok(opened) = timeout(FIRST_TRY, opening.as_mut()).await {
                return opened;
            }
            tracing::info!(version = env!("CARGO_PKG_VERSION"), store = %location, "standing by");
            self.announce();
        }
        opening.await
    }

    async fn lead(
        &mut self,
        service: &Service,
        rules: Follower,
        clusters: Clusters,
        location: &Location,
    ) -> Result<(), Failure> {
        abort_on_panic();
        self.server.attach(service.clone());
        tracing::info!(version = env!("CARGO_PKG_VERSION"), store = %location, "serving");
        self.announce();
        let led = tokio::select! {
            biased;
            error = service.failed() => Err(Failure::of(error, "the service failed".into())),
            () = self.server.stopped() => Ok(()),
            ended = rules.run() => ended.map_err(|it| Failure::of(it, "cannot follow --rules".into())),
        };
        self.server.detach().await;
        // The watches end before the service, so that its last commit holds all that they read.
        clusters.stop().await;
        led
    }

    fn announce(&mut self) {
        if let Some(url) = self.url.take()
            && let Err(error) = output::line(format_args!("listening on {url}"))
        {
            tracing::warn!("{error:#}");
        }
    }
}

/// A half-alive service could look healthy while a watch is dead. Not before the store is open,
/// because some damage to it shows as a panic, which is caught and explained.
fn abort_on_panic() {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            report(info);
            std::process::abort();
        }));
    });
}

impl Duties {
    /// Rules come first, so that no event is judged by the ones that they replace, and none that
    /// was removed from the files writes again.
    async fn begin(&self, service: &Service) -> Result<(Follower, Clusters), Failure> {
        let rules = Follower::start(service.clone(), Arc::clone(&self.rules)).await;
        let rules = rules.map_err(|error| match error {
            Error::Invalid(_) => Failure::Fatal(error.into()),
            error => Failure::of(error, "cannot apply --rules".into()),
        })?;
        let clusters = wakegraph_kube::start(service, self.clusters.clone()).await;
        Ok((rules, clusters.map_err(|error| Failure::Fatal(error.into()))?))
    }
}

impl Failure {
    fn of(error: Error, context: String) -> Self {
        // The calls that wait for a commit are told `Stopped` when it fails.
        let of_store = matches!(error, Error::Storage(_) | Error::Stopped);
        let error = anyhow::Error::new(error).context(context);
        if of_store { Self::Store(error) } else { Self::Fatal(error) }
    }
}
