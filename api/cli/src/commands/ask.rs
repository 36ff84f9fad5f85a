//! The subcommands that ask the service a question.

use anyhow::Result;
use clap::Subcommand;
use wakegraph_client::Client;

use super::edges;

#[derive(Subcommand)]
pub(crate) enum Ask {
    /// Show what depends on an object
    Dependents(edges::Edges),
    /// Show what an object depends on
    Dependencies(edges::Edges),
}

impl Ask {
    pub(crate) async fn run(self, client: &Client) -> Result<std::process::ExitCode> {
        match self {
            Self::Dependents(edges) => edges.dependents(client).await?,
            Self::Dependencies(edges) => edges.dependencies(client).await?,
        }
        Ok(std::process::ExitCode::SUCCESS)
    }
}
