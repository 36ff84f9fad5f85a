//! `wakegraph subscribe`

mod print;
mod program;

use std::ffi::OsString;
use std::num::NonZeroU16;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use tracing_subscriber::EnvFilter;
use wakegraph_client::{Client, Worker};
use wakegraph_protocol::{DEFAULT_CLUSTER, duration};

use self::program::Program;
use crate::output::Format;
use crate::resend::check_address;
use crate::running::stop_on_signal;

#[derive(Args)]
pub(crate) struct Subscribe {
    /// The controller's name
    #[arg(value_name = "NAME")]
    controller: String,
    /// Take the requests for this cluster's objects; `*` is all
    #[arg(long, value_name = "NAME", default_value = DEFAULT_CLUSTER)]
    cluster: String,
    /// The output format; `json` is one request to a line
    #[arg(short, long, value_name = "FORMAT", default_value = "table", conflicts_with = "command")]
    output: Format,
    /// How many requests to work on at once
    #[arg(long, value_name = "N", default_value = "1")]
    concurrency: NonZeroU16,
    /// How long commands may go on after SIGTERM or SIGINT, before they are killed
    #[arg(long, value_name = "DURATION", default_value = "20s", value_parser = duration::parse)]
    grace: Duration,
    /// Run this for each request, which is JSON on its standard input and in WAKEGRAPH_* variables;
    /// exit status 0 is `done`, and any other is `retry`
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

impl Subscribe {
    pub(crate) async fn run(self, client: &Client) -> Result<()> {
        let program = Program::find(&self.controller, self.command)?;
        check_address(client).await?;
        if let Err(error) = client.controller(&self.controller).await
            && error.status() == Some(404)
        {
            return Err(error.into());
        }
        show_worker_log();
        let worker = Worker::new(client.clone(), self.controller)
            .cluster(self.cluster)
            .concurrency(self.concurrency.get().into())
            .grace(self.grace);
        let stop = stop_on_signal()?;
        match program.map(Arc::new) {
            Some(program) => {
                let run = move |request| Arc::clone(&program).run(request);
                Ok(worker.run_until(stop.cancelled(), run).await?)
            }
            None => print::requests(worker, self.output, stop).await,
        }
    }
}

fn show_worker_log() {
    let filter = EnvFilter::try_from_default_env();
    tracing_subscriber::fmt()
        .with_env_filter(filter.unwrap_or_else(|_| EnvFilter::new("wakegraph_client=info")))
        .with_writer(std::io::stderr)
        .with_ansi(false)
        .with_target(false)
        .log_internal_errors(false)
        .init();
}
