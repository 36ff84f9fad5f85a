//! `wakegraph backup` and `wakegraph restore`

mod restore;

use anyhow::Result;
use clap::Subcommand;
use wakegraph_client::Client;

#[derive(Subcommand)]
pub(crate) enum Backups {
    /// Fill a new store from a backup; needs no service
    Restore(restore::Restore),
}

impl Backups {
    pub(crate) async fn run(self, _client: impl FnOnce() -> Result<Client>) -> Result<()> {
        match self {
            Self::Restore(restore) => restore.run().await,
        }
    }
}
