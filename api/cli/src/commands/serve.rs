//! `wakegraph serve`

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use clap::{Args, ValueEnum};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::EnvFilter;
use wakegraph_server::{Options, Service};

use crate::bundle::Bundle;
use crate::running::{Running, stop_on_signal};
use crate::watching::Watching;
use crate::{output, rule_files};

#[derive(Args)]
pub(crate) struct Serve {
    /// Where the graph and the queues are kept [default: ~/.local/share/wakegraph]
    #[arg(long, value_name = "DIR", env = "WAKEGRAPH_DATA_DIR")]
    data_dir: Option<PathBuf>,
    /// The address to listen on; port 0 picks a free one
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:7420")]
    #[arg(env = "WAKEGRAPH_LISTEN")]
    listen: String,
    /// Rules to apply at start, all together (repeatable)
    #[arg(long, value_name = "FILE|DIR", env = "WAKEGRAPH_RULES", value_delimiter = ',')]
    rules: Vec<PathBuf>,
    /// How logs are written to standard error; RUST_LOG sets their level
    #[arg(long, value_name = "FORMAT", default_value = "text", env = "WAKEGRAPH_LOG_FORMAT")]
    log_format: LogFormat,
    #[command(flatten)]
    pub(super) watching: Watching,
}

#[derive(Clone, Copy, ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

impl Serve {
    pub(crate) async fn run(self) -> Result<()> {
        start_logging(self.log_format);
        let rules = rule_files::read(&self.rules)?;
        let data_dir = self.data_dir.map_or_else(default_data_dir, Ok)?;
        let stop = stop_on_signal()?;
        let mut options = Options::default();
        options.allow_nudge = self.watching.allow_nudge;
        let mut running = Running::start(&data_dir, &self.listen, options).await?;
        // Rules come first, so that no event is judged by the ones that they replace.
        if !rules.is_empty() {
            apply(&running.service, Bundle(&rules)).await?;
        }
        running.watch(self.watching.into_options()).await?;
        tracing::info!(
            version = env!("CARGO_PKG_VERSION"),
            address = %running.address,
            data_dir = %data_dir.display(),
            "serving"
        );
        if let Err(error) = output::line(format_args!("listening on http://{}", running.address)) {
            tracing::warn!("{error:#}");
        }
        running.serve(stop).await?;
        tracing::info!("stopped");
        Ok(())
    }
}

async fn apply(service: &Service, rules: Bundle<'_>) -> Result<()> {
    let applied = service.apply_rules(rules.body(), false).await;
    let reply = applied.map_err(|error| anyhow!(rules.locate(&error.to_string())))?;
    for warning in &reply.warnings {
        tracing::warn!("{}", rules.locate(warning));
    }
    Ok(())
}

/// Not under the working directory: a start from elsewhere must find the same queues.
fn default_data_dir() -> Result<PathBuf> {
    let data_home = std::env::var_os("XDG_DATA_HOME").map(PathBuf::from);
    let data_home = (data_home.filter(|path| path.is_absolute()))
        .or_else(|| Some(std::env::home_dir()?.join(".local/share")))
        .context("there is no home directory to keep the data in; give --data-dir")?;
    Ok(data_home.join("wakegraph"))
}

fn start_logging(format: LogFormat) {
    let filter = EnvFilter::builder().with_default_directive(LevelFilter::INFO.into());
    let logs = tracing_subscriber::fmt()
        .with_env_filter(filter.from_env_lossy())
        .with_writer(io::stderr)
        // Its fallback for a closed standard error is a print that panics.
        .log_internal_errors(false);
    let colour = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    match format {
        LogFormat::Text => logs.with_ansi(colour).init(),
        LogFormat::Json => logs.json().flatten_event(true).init(),
    }
}
