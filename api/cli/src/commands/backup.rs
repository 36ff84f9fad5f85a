//! `wakegraph backup` and `wakegraph restore`

mod restore;
mod save;

use anyhow::Result;
use clap::Subcommand;
use wakegraph_client::Client;

#[derive(Subcommand)]
pub(crate) enum Backups {
    /// Save a copy of a running service's store
    Backup(save::Save),
    /// Fill a new store from a backup; needs no service
    Restore(restore::Restore),
}

impl Backups {
    pub(crate) async fn run(self, client: impl FnOnce() -> Result<Client>) -> Result<()> {
        match self {
            Self::Backup(save) => save.run(&client()?).await,
            Self::Restore(restore) => restore.run().await,
        }
    }
}
