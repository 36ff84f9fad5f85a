//! `wakegraph dependents` and `wakegraph dependencies`

use anyhow::{Result, bail};
use clap::Args;
use wakegraph_client::{Client, Walk};
use wakegraph_protocol::{Edge, List, ObjectRef};

use crate::kinds;
use crate::output::{self, Format};
use crate::table::Table;
use crate::target::{self, Place};

#[derive(Args)]
pub(crate) struct Edges {
    /// The object, such as `secret/db` or `secret db`
    #[arg(value_name = "KIND/NAME | KIND NAME", required = true)]
    words: Vec<String>,
    #[command(flatten)]
    place: Place,
    /// How many hops to follow; 0 is unlimited
    #[arg(long, value_name = "HOPS", default_value_t = 1)]
    depth: u32,
    /// Follow only this edge type
    #[arg(long = "type", value_name = "NAME")]
    edge_type: Option<String>,
    /// The output format
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    output: Format,
}

impl Edges {
    pub(crate) async fn dependents(self, client: &Client) -> Result<()> {
        let object = self.object(client).await?;
        let edges = client.dependents(&object, &self.walk()).await?;
        // A forgotten `-n` must not read as "safe to delete".
        let absent = edges.items.is_empty()
            && client.object(&object).await.is_err_and(|error| error.status() == Some(404));
        let remark = if absent { ", and there is no such object" } else { "" };
        print(&edges, self.output, &format!("No dependents found for {object}{remark}."))
    }

    pub(crate) async fn dependencies(self, client: &Client) -> Result<()> {
        let object = self.object(client).await?;
        let edges = client.dependencies(&object, &self.walk()).await?;
        print(&edges, self.output, &format!("No dependencies found for {object}."))
    }

    async fn object(&self, client: &Client) -> Result<ObjectRef> {
        let selections = target::parse(&self.words)?;
        if let [selection] = &selections[..]
            && let [name] = selection.names[..]
        {
            let kind = kinds::resolve(client, selection.kind).await?;
            return self.place.object(client, &kind, name, selection.joined).await;
        }
        bail!("name one object, as in `secret/db -n shop`")
    }

    fn walk(&self) -> Walk {
        let mut walk = Walk::default();
        walk.depth = Some(self.depth);
        walk.edge_type.clone_from(&self.edge_type);
        walk
    }
}

pub(super) fn print(edges: &List<Edge>, format: Format, nothing: &str) -> Result<()> {
    if edges.truncated {
        output::note("warning: the service cut the walk short, so there are more edges than these");
    }
    format.print(edges, Table::of_edges, nothing)
}
