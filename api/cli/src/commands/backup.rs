//! `wakegraph backup` and `wakegraph restore`

use anyhow::Result;
use clap::Subcommand;
use wakegraph_client::Client;

#[derive(Subcommand)]
pub(crate) enum Backups {}

impl Backups {
    pub(crate) async fn run(self, _client: impl FnOnce() -> Result<Client>) -> Result<()> {
        match self {}
    }
}
