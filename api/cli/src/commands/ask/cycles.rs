//! `wakegraph cycles`

use anyhow::Result;
use clap::Args;
use wakegraph_client::Client;
use wakegraph_protocol::Cycle;

use super::warn;
use crate::commands::edges::rows;
use crate::output::{Format, count};
use crate::table::indent;
use crate::target::Scope;

#[derive(Args)]
pub(crate) struct Cycles {
    /// Only cycles among objects of this kind
    kind: Option<String>,
    #[command(flatten)]
    scope: Scope,
    /// Only objects whose labels match, such as `app=web`
    #[arg(short = 'l', long)]
    selector: Option<String>,
    /// Follow only this edge type
    #[arg(long = "type", value_name = "NAME")]
    edge_type: Option<String>,
    /// The output format
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    output: Format,
}

impl Cycles {
    pub(super) async fn run(self, client: &Client) -> Result<()> {
        let mut filter = self.scope.filter(client, self.kind.as_deref()).await?;
        filter.labels = self.selector;
        let cycles = client.cycles(&filter, self.edge_type.as_deref()).await?;
        warn::check_clusters(client, &cycles.blind).await?;
        let printed = self.output.show(&cycles, "No cycles found.", |cycles| {
            cycles.items.iter().map(render).collect::<Vec<_>>().join("\n")
        });
        warn::about_list(&cycles);
        printed
    }
}

fn render(cycle: &Cycle) -> String {
    let is_whole = cycle.edges.len() as u64 == cycle.size;
    let remark = if is_whole { "" } else { "; one loop among them" };
    let chain = cycle.edges.first().map(|first| rows::chain(&first.from, &cycle.edges).render());
    let objects = count(cycle.size, "object");
    format!("{objects} depend on one another{remark}:\n{}", indent(&chain.unwrap_or_default()))
}
