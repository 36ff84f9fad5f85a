//! The service in this process, from its start to its end.

use std::io;
use std::net::SocketAddr;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use wakegraph_service::{Options, Service};

use crate::store::Location;

/// A service with its store open and its port bound. It answers once [`Running::serve`] runs.
pub(crate) struct Running {
    pub(crate) service: Service,
    pub(crate) address: SocketAddr,
    listener: TcpListener,
}

impl Running {
    pub(crate) async fn start(data_dir: &Path, listen: &str, options: Options) -> Result<Self> {
        let listener = bind(listen).await?;
        let location = Location::Directory(data_dir.to_owned());
        let service = Service::start(location.open().await?, options).await;
        let service = service.with_context(|| format!("cannot open the store in {location}"))?;
        Ok(Self { service, address: listener.local_addr()?, listener })
    }

    /// Answers requests until `stop` is cancelled or the service fails, which cancels it.
    pub(crate) async fn serve(self, stop: CancellationToken) -> Result<()> {
        let _stop_on_failure = stop.clone().drop_guard();
        let serving = wakegraph_server::serve(self.service.clone(), self.listener, stop);
        let served = tokio::select! {
            biased;
            error = self.service.failed() => return Err(error).context("the service failed"),
            served = serving => served,
        };
        self.service.shutdown().await;
        served.context("cannot accept connections")
    }
}

/// Call it before opening a store, so that a clash leaves the disk untouched.
pub(crate) async fn bind(listen: &str) -> Result<TcpListener> {
    TcpListener::bind(listen).await.map_err(|error| match error.kind() {
        io::ErrorKind::AddrInUse => anyhow!(
            "cannot listen on {listen}: the address is in use; \
             stop what holds it, or choose another with --listen"
        ),
        io::ErrorKind::InvalidInput => anyhow!("cannot listen on {listen}: write HOST:PORT"),
        _ => anyhow!("cannot listen on {listen}: {error}"),
    })
}

/// A token that SIGTERM or SIGINT cancels.
#[cfg(unix)]
pub(crate) fn stop_on_signal() -> Result<CancellationToken> {
    use tokio::signal::unix::{SignalKind, signal};

    let stop = CancellationToken::new();
    for kind in [SignalKind::terminate(), SignalKind::interrupt()] {
        let mut signal = signal(kind).context("cannot listen for signals")?;
        let stop = stop.clone();
        tokio::spawn(async move {
            signal.recv().await;
            stop.cancel();
        });
    }
    Ok(stop)
}

/// A token that Ctrl-C cancels.
#[cfg(not(unix))]
pub(crate) fn stop_on_signal() -> Result<CancellationToken> {
    let mut signal = tokio::signal::windows::ctrl_c().context("cannot listen for Ctrl-C")?;
    let stop = CancellationToken::new();
    let stopped = stop.clone();
    tokio::spawn(async move {
        signal.recv().await;
        stop.cancel();
    });
    Ok(stopped)
}
