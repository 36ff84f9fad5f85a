//! `wakegraph delete`

use anyhow::{Result, bail, ensure};
use clap::Args;
use wakegraph_client::Client;

use crate::output;
use crate::table::escape;
use crate::target::{self, Noun};

#[derive(Args)]
#[command(after_help = "Examples:
  wakegraph delete controller ipam
  wakegraph delete controller/ipam edge-type/claim-pool
  wakegraph delete cluster staging")]
pub(crate) struct Delete {
    /// `controller`, `edge-type` or `cluster`, and names
    #[arg(value_name = "TYPE/NAME | TYPE NAME", required = true)]
    words: Vec<String>,
}

enum Deletable {
    Controller,
    EdgeType,
    Cluster,
}

impl Delete {
    pub(crate) async fn run(self, client: &Client) -> Result<()> {
        // A mistake in the last word must stop the first deletion.
        let mut doomed = Vec::new();
        for selection in target::parse(&self.words)? {
            ensure!(!selection.names.is_empty(), "say which {} to delete", selection.kind);
            for name in selection.names {
                doomed.push((deletable(selection.kind)?, name));
            }
        }
        let mut report = String::new();
        let mut outcome = Ok(());
        for (what, name) in doomed {
            match delete(client, what, name).await {
                Ok(line) => report += &format!("{}\n", escape(&line)),
                Err(error) => {
                    outcome = Err(error);
                    break;
                }
            }
        }
        // Printed last, so that a closed pipe cannot pass for success half way.
        outcome.and(output::text(&report))
    }
}

fn deletable(word: &str) -> Result<Deletable> {
    Ok(match (Noun::parse(word), word.to_lowercase().as_str()) {
        (Some(Noun::Controllers), _) => Deletable::Controller,
        (Some(Noun::EdgeTypes), _) => Deletable::EdgeType,
        (_, "cluster" | "clusters") => Deletable::Cluster,
        _ => bail!(
            "cannot delete a {word:?}, only a controller, an edge-type or a cluster; \
             an object goes when its DELETED event is ingested"
        ),
    })
}

async fn delete(client: &Client, what: Deletable, name: &str) -> Result<String> {
    let warn = |warning: &String| output::note(format_args!("warning: {warning}"));
    Ok(match what {
        Deletable::Controller => {
            client.delete_controller(name).await?.warnings.iter().for_each(warn);
            format!("controller/{name} deleted")
        }
        Deletable::EdgeType => {
            client.delete_edge_type(name).await?.warnings.iter().for_each(warn);
            format!("edge-type/{name} deleted")
        }
        Deletable::Cluster => {
            let objects = output::count(client.forget_cluster(name).await?, "object");
            format!("cluster/{name} forgotten, with {objects}")
        }
    })
}
