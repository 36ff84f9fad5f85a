//! The real service in this process, reached over HTTP like any other.

use std::path::Path;

use anyhow::Result;
use tokio::task::JoinHandle;
use tokio_util::sync::{CancellationToken, DropGuard};
use wakegraph_client::Client;
use wakegraph_service::Options;

use crate::running::Running;

pub(super) struct Stage {
    pub(super) client: Client,
    stop: Option<(DropGuard, JoinHandle<Result<()>>)>,
}

impl Stage {
    pub(super) async fn start(store: &Path) -> Result<Self> {
        let mut options = Options::default();
        // No cluster is watched, so the player takes a nudging controller's requests like any other's.
        options.allow_nudge = true;
        let running = Running::start(store, "127.0.0.1:0", options).await?;
        let client = Client::new(&running.address.to_string())?;
        let stop = CancellationToken::new();
        let serving = tokio::spawn(running.serve(stop.clone()));
        Ok(Self { client, stop: Some((stop.drop_guard(), serving)) })
    }

    /// Returns once the store is closed.
    pub(super) async fn stop(&mut self) -> Result<()> {
        let Some((stop, serving)) = self.stop.take() else { return Ok(()) };
        drop(stop);
        serving.await?
    }
}
