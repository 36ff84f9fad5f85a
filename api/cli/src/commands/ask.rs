//! The subcommands that ask the service a question.

mod cycles;
mod graph;
mod hot;
mod impact;
pub(super) mod late;
mod lint;
pub(super) mod missing;
mod path;
pub(super) mod restarts;
mod stuck;
mod unused;
pub(crate) mod warn;
mod why;

use std::process::ExitCode;

use anyhow::Result;
use clap::Subcommand;
use wakegraph_client::Client;

use super::edges;

#[derive(Subcommand)]
pub(crate) enum Ask {
    /// Show what depends on an object
    ///
    /// The object need not exist. Each row of the tree is an edge, with up to three of the fields
    /// that make it. Besides its health, a row may have these marks:
    ///
    ///   missing    The object does not exist.
    ///   unknown    Its kind is not watched there, or nothing of that kind has come.
    ///   optional   The dependent works without this edge.
    ///   made       The object above creates this one.
    ///   maker      This one creates the object above.
    ///   repeat     The object's edges are shown at another row.
    ///   cycle      The same, and this row stands under that one.
    #[command(verbatim_doc_comment)]
    Dependents(edges::Edges),
    /// Show what an object depends on
    ///
    /// The tree is like that of `dependents`. Beyond one hop, it goes on from an object to its maker.
    #[command(verbatim_doc_comment)]
    Dependencies(edges::Edges),
    /// Show why an object was reconciled, or what keeps a change from waking it
    Why(why::Why),
    /// Show whom a change would wake and what it would break, without making it
    ///
    /// The exit status is 0 whatever it finds. Manifests that give no namespace take that of -n.
    #[command(verbatim_doc_comment)]
    Impact(impact::Impact),
    /// Show the references to objects that do not exist
    Missing(missing::Missing),
    /// Show why an object is not ready
    Stuck(stuck::Stuck),
    /// Show the Secrets, ConfigMaps, claims and ServiceAccounts that nothing uses
    Unused(unused::Unused),
    /// Show the objects that depend on one another
    Cycles(cycles::Cycles),
    /// Show how two objects are connected
    ///
    /// It prints a shortest path, whose arrows point at the dependency.
    #[command(verbatim_doc_comment)]
    Path(path::Path),
    /// Print a part of the graph as DOT, Mermaid or JSON
    Graph(graph::Graph),
    /// Show the most-woken objects, and what wakes them
    Hot(hot::Hot),
    /// Find missing watches and other faults of the rules; exits with 1 if there are any
    Lint(lint::Lint),
    /// Find the watches that operators lack, from their late reactions; exits with 1 if there are any
    Late(late::Late),
}

impl Ask {
    pub(crate) async fn run(self, client: &Client) -> Result<ExitCode> {
        match self {
            Self::Dependents(edges) => edges.run(client, edges::Way::Dependents).await,
            Self::Dependencies(edges) => edges.run(client, edges::Way::Dependencies).await,
            Self::Why(why) => why.run(client).await,
            Self::Impact(impact) => impact.run(client).await,
            Self::Missing(missing) => missing.run(client).await,
            Self::Stuck(stuck) => stuck.run(client).await,
            Self::Unused(unused) => unused.run(client).await,
            Self::Cycles(cycles) => cycles.run(client).await,
            Self::Path(path) => path.run(client).await,
            Self::Graph(graph) => graph.run(client).await,
            Self::Hot(hot) => hot.run(client).await,
            Self::Lint(lint) => return lint.run(client).await,
            Self::Late(late) => return late.run(client).await,
        }
        .map(|()| ExitCode::SUCCESS)
    }
}
