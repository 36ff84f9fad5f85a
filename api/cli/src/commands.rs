//! The subcommands, one to a module.

mod apply;
pub(crate) mod ask;
mod backup;
mod delete;
mod demo;
mod direct;
mod edges;
mod get;
mod ingest;
mod offline;
mod serve;
mod status;
mod subscribe;
mod token;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::error::ErrorKind;
use clap::{Arg, Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use wakegraph_client::Client;

/// What holds for all commands.
const CONVENTIONS: &str = "\
An object is named as `secret/db`, `secret db` or, as tables print it, `KIND/NAMESPACE/NAME@CLUSTER`,
which wins over -n and --cluster. For a name that holds `/` or `@`, use two words or give all four
parts, with `-` for no namespace. With `--cluster '*'`, `get`, `dependents`, `dependencies` and
`impact` answer for every cluster, and other questions find the one cluster that has the object.

A kind may be singular, plural or short, in any case, with or without its group: `deploy`,
`Deployments.apps`. If several custom kinds match, add the group or its start: `clusters.postgresql`.
Short names are known only for Kubernetes' own kinds and common add-ons.

Results go to standard output, and warnings and errors to standard error. Scripts should use
`-o json` or `-o yaml`, which give the API's reply with all its pages. The exit status is 0 for
success, 1 for a failure and 2 for a mistake in the flags. A warning that an answer may be
incomplete does not change it, and neither does a closed pipe.

HTTP_PROXY and NO_PROXY apply, but a service on this machine is always reached directly.

New here? Try `wakegraph demo`.";

/// Wakes Kubernetes controllers when something that their objects depend on changes.
#[derive(Parser)]
#[command(name = "wakegraph", version, after_help = "New here? Try `wakegraph demo`.")]
#[command(after_long_help = CONVENTIONS, mut_subcommands = direct::flags::add)]
pub(crate) struct Arguments {
    /// The cluster that the question reads, if it goes to no service.
    #[arg(skip)]
    direct: Option<wakegraph_kube::ReaderOptions>,
    #[command(flatten)]
    connection: Connection,
    #[command(subcommand)]
    command: Command,
}

#[derive(Args)]
struct Connection {
    /// The service that the client commands talk to; several with commas are tried in turn
    #[arg(short, long, global = true, value_name = "URL", display_order = 100)]
    #[arg(env = "WAKEGRAPH_SERVER", hide_env_values = true)]
    #[arg(default_value = "http://127.0.0.1:7420")]
    server: String,
    /// A file with the token that they send [env: WAKEGRAPH_TOKEN_FILE, or WAKEGRAPH_TOKEN]
    // Not clap's `env`, which would hand the client's file down to `serve --token-file`.
    #[arg(long, global = true, value_name = "FILE", display_order = 101)]
    token_file: Option<PathBuf>,
    /// The PEM certificates that they trust, in place of the system's
    #[arg(long, global = true, value_name = "FILE", display_order = 102)]
    #[arg(env = "WAKEGRAPH_CA_FILE", hide_env_values = true)]
    ca_file: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    /// Show who is woken and why, on a sample app; needs no cluster
    Demo(demo::Demo),
    /// Run the service
    ///
    /// It prints `listening on http://ADDRESS`, its only line on standard output, without waiting
    /// for any cluster. SIGTERM or SIGINT finishes the writes in flight and exits with 0. If the
    /// store fails it exits with 1, or with --store stands by.
    ///
    /// A flag wins over its variable, and an empty variable counts as unset. A switch takes `true`,
    /// `false`, `1` or `0`, and a repeatable flag takes a list with commas. kubectl's KUBECONFIG is
    /// never read. A pipe that is given to --rules is read once.
    #[command(verbatim_doc_comment)]
    Serve(Box<serve::Serve>),
    /// Make a token for `serve --token-file`
    Token(token::Token),
    /// Show the watched clusters, and what is not in sync
    ///
    /// It also lists the objects that are too large to read whole, the kinds that each controller
    /// is blind to, and the rule files that have mistakes. The exit status is 0 whenever the service
    /// answers.
    #[command(verbatim_doc_comment)]
    Status(status::Status),
    /// Create or replace rules, all or none
    ///
    /// The files may refer to each other in any order. A directory stands for the `.yaml`, `.yml`
    /// and `.json` files directly in it, apart from hidden ones, so a mounted ConfigMap works.
    #[command(verbatim_doc_comment)]
    Apply(apply::Apply),
    /// Send watch events or objects from files or a pipe
    ///
    /// Follow a pipe as JSON, because a YAML document is complete only when the next one starts. A
    /// large JSON List is sent item by item, but a YAML List must fit in one request. A directory
    /// stands for its `.yaml`, `.yml`, `.json`, `.ndjson`, `.jsonl` and `.gz` files, in order of name.
    ///
    /// Bad input stops it with `FILE:LINE: cause`. Every document before that one is stored, and
    /// none after it.
    #[command(verbatim_doc_comment)]
    Ingest(ingest::Ingest),
    /// Print a controller's requests as they come, or run a command for each
    ///
    /// It is a real worker, so the controller's other workers do not get the requests that it takes.
    /// A request is answered `done` once its line is written, and is handed back if the line cannot
    /// be. It reconnects for as long as it takes, and fails if the controller is deleted.
    #[command(verbatim_doc_comment)]
    Subscribe(subscribe::Subscribe),
    /// Show objects, controllers, edge types or missing dependencies
    ///
    /// With a kind, JSON and YAML give the stored objects, in which a Secret's values are digests.
    /// `objects` and `missing` cover every cluster and namespace unless a flag narrows them.
    #[command(verbatim_doc_comment)]
    Get(get::Get),
    /// Delete controllers or edge types, or forget clusters
    ///
    /// A controller goes with its queue. An edge type cannot be deleted while a controller follows
    /// it, nor a cluster while it is watched. Forgetting a cluster drops its objects and requests,
    /// and wakes their dependents in other clusters.
    #[command(verbatim_doc_comment)]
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
        let (words, is_plugin) = direct::flags::words(std::env::args_os().collect());
        let matches = command.try_get_matches_from_mut(words).unwrap_or_else(|error| error.exit());
        let mut arguments = Self::from_arg_matches(&matches)
            .unwrap_or_else(|error| error.format(&mut command).exit());
        arguments.direct = direct::flags::read(&matches, is_plugin);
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
        if let Some(cluster) = self.direct {
            return direct::run(self.command, cluster).await;
        }
        let client = || self.connection.client();
        match self.command {
            Command::Demo(demo) => demo.run().await,
            Command::Serve(serve) => serve.run().await,
            Command::Token(token) => token.run(),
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

impl Connection {
    /// A token has no flag, because other users can see a command line.
    fn client(&self) -> Result<Client, wakegraph_client::Error> {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let mut builder = Client::builder(&self.server);
        if let Some(token) = variable("WAKEGRAPH_TOKEN") {
            builder = builder.token(token.to_string_lossy());
        }
        let file = self.token_file.clone();
        if let Some(file) = file.or_else(|| variable("WAKEGRAPH_TOKEN_FILE").map(PathBuf::from)) {
            builder = builder.token_file(file);
        }
        if let Some(file) = &self.ca_file {
            builder = builder.ca_file(file);
        }
        builder.build()
    }
}

/// An empty variable counts as unset, because that is what a template makes of an absent value.
fn ignore_empty_variable(flag: Arg) -> Arg {
    match flag.get_env().and_then(std::env::var_os) {
        Some(value) if value.is_empty() => flag.env(None),
        _ => flag,
    }
}
