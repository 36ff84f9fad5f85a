//! `wakegraph missing`, which is also `wakegraph get missing`

use anyhow::Result;
use clap::Args;
use wakegraph_client::{Client, ObjectFilter};

use super::warn;
use crate::commands::edges::rows;
use crate::output::Format;
use crate::target::Scope;

#[derive(Args)]
pub(crate) struct Missing {
    /// Only the references that objects of this kind make
    kind: Option<String>,
    #[command(flatten)]
    scope: Scope,
    /// Add optional edges, and those to kinds that have not been seen
    #[arg(long)]
    all: bool,
    /// The output format
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    output: Format,
}

impl Missing {
    pub(super) async fn run(self, client: &Client) -> Result<()> {
        let filter = self.scope.filter(client, self.kind.as_deref()).await?;
        print(client, &filter, self.all, self.output).await
    }
}

pub(crate) async fn print(
    client: &Client,
    from: &ObjectFilter,
    all: bool,
    format: Format,
) -> Result<()> {
    let edges = client.missing(from, all).await?;
    warn::check_clusters(client, &edges.blind).await?;
    let hint = if all { "" } else { "; --all adds optional ones, and those of unseen kinds" };
    let nothing = format!("No missing dependencies found{hint}.");
    let printed = format.print(&edges, |edges| rows::list(&edges.items), &nothing);
    warn::about_list(&edges);
    printed
}
