//! The subcommands, one to a module.

mod apply;
mod delete;
mod demo;
mod edges;
mod get;
mod ingest;
mod serve;
mod subscribe;

use anyhow::Result;
use clap::{Parser, Subcommand};
use wakegraph_client::Client;

/// Wakes Kubernetes controllers when something that their objects depend on changes.
#[derive(Parser)]
#[command(name = "wakegraph", version, after_help = "New here? Try `wakegraph demo`.")]
pub(crate) struct Arguments {
    /// The service that the client commands talk to
    #[arg(short, long, global = true, value_name = "URL", display_order = 100)]
    #[arg(env = "WAKEGRAPH_SERVER", hide_env_values = true)]
    #[arg(default_value = "http://127.0.0.1:7420")]
    server: String,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Show who is woken and why, on a sample app; needs no cluster
    Demo(demo::Demo),
    /// Run the service
    Serve(serve::Serve),
    /// Create or replace rules, all or none
    Apply(apply::Apply),
    /// Send watch events or objects from files or a pipe
    Ingest(ingest::Ingest),
    /// Print a controller's requests as they come, and acknowledge them
    Subscribe(subscribe::Subscribe),
    /// Show objects, controllers, edge types or missing dependencies
    Get(get::Get),
    /// Show what depends on an object
    Dependents(edges::Edges),
    /// Show what an object depends on
    Dependencies(edges::Edges),
    /// Delete controllers or edge types, or forget clusters
    Delete(delete::Delete),
}

impl Arguments {
    pub(crate) async fn run(self) -> Result<()> {
        let client = || Client::new(&self.server);
        match self.command {
            Command::Demo(demo) => demo.run().await,
            Command::Serve(serve) => serve.run().await,
            Command::Apply(apply) => apply.run(&client()?).await,
            Command::Ingest(ingest) => ingest.run(&client()?).await,
            Command::Subscribe(subscribe) => subscribe.run(&client()?).await,
            Command::Get(get) => get.run(&client()?).await,
            Command::Dependents(edges) => edges.dependents(&client()?).await,
            Command::Dependencies(edges) => edges.dependencies(&client()?).await,
            Command::Delete(delete) => delete.run(&client()?).await,
        }
    }
}
