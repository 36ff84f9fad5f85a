//! The subcommands, one to a module.

mod apply;
mod ask;
mod backup;
mod delete;
mod demo;
mod edges;
mod get;
mod ingest;
mod offline;
mod rbac;
mod serve;
mod status;
mod subscribe;

use std::process::ExitCode;

use anyhow::Result;
use clap::error::ErrorKind;
use clap::{Arg, CommandFactory, FromArgMatches, Parser, Subcommand};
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
    /// Show the watched clusters, and what is not in sync
    Status(status::Status),
    /// Create or replace rules, all or none
    Apply(apply::Apply),
    /// Send watch events or objects from files or a pipe
    Ingest(ingest::Ingest),
    /// Print a controller's requests as they come, or run a command for each
    Subscribe(subscribe::Subscribe),
    /// Show objects, controllers, edge types or missing dependencies
    Get(get::Get),
    /// Delete controllers or edge types, or forget clusters
    Delete(delete::Delete),
    #[command(flatten)]
    Ask(ask::Ask),
    #[command(flatten)]
    Backups(backup::Backups),
    #[command(flatten)]
    Offline(offline::Offline),
}

impl Arguments {
    /// Reads the flags and their variables. A mistake in them ends the program with status 2.
    pub(crate) fn read() -> Self {
        let mut command = Self::command()
            .mut_args(ignore_empty_variable)
            .mut_subcommands(|subcommand| subcommand.mut_args(ignore_empty_variable));
        let arguments = Self::from_arg_matches(&command.get_matches_mut())
            .unwrap_or_else(|error| error.format(&mut command).exit());
        if let Command::Serve(serve) = &arguments.command
            && let Some(flag) = serve.watching.idle_flag()
        {
            let variable = flag.replace("--", "WAKEGRAPH_").replace('-', "_").to_uppercase();
            let message = format!(
                "{flag} (or {variable}) needs a cluster: \
                 add --kubeconfig, --kubeconfig-dir or --in-cluster\n"
            );
            clap::Error::raw(ErrorKind::MissingRequiredArgument, message).exit();
        }
        arguments
    }

    pub(crate) async fn run(self) -> Result<ExitCode> {
        let client = || Client::new(&self.server);
        match self.command {
            Command::Demo(demo) => demo.run().await,
            Command::Serve(serve) => serve.run().await,
            Command::Status(status) => status.run(&client()?).await,
            Command::Apply(apply) => apply.run(&client()?).await,
            Command::Ingest(ingest) => ingest.run(&client()?).await,
            Command::Subscribe(subscribe) => subscribe.run(&client()?).await,
            Command::Get(get) => get.run(&client()?).await,
            Command::Delete(delete) => delete.run(&client()?).await,
            Command::Backups(backups) => backups.run(|| Ok(client()?)).await,
            Command::Ask(ask) => return ask.run(&client()?).await,
            Command::Offline(offline) => return offline.run().await,
        }
        .map(|()| ExitCode::SUCCESS)
    }
}

/// An empty variable counts as unset, because that is what a template makes of an absent value.
fn ignore_empty_variable(flag: Arg) -> Arg {
    match flag.get_env().and_then(std::env::var_os) {
        Some(value) if value.is_empty() => flag.env(None),
        _ => flag,
    }
}
