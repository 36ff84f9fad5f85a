//! Builds and starts the real `wakegraph` program.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use clap::Args;
use clap::builder::RangedU64ValueParser;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};

use crate::postgres::Postgres;
use crate::process::{self, Process};

/// The top of the repository.
pub(crate) fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the crate is in a workspace")
}

/// A directory that is removed when it is dropped. The system's own place for those may be in
/// memory, where a sync costs nothing.
pub(crate) fn scratch(parent: &Path) -> Result<TempDir> {
    let parent = root().join(parent);
    let made = fs::create_dir_all(&parent).and_then(|()| TempDir::with_prefix_in("run-", &parent));
    made.with_context(|| format!("cannot make a directory in {}", parent.display()))
}

pub(crate) fn at_least(least: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(least..)
}

#[derive(Args)]
pub(crate) struct Setup {
    /// A ready-made binary, in place of a build. Paths start at the top of the repository
    #[arg(long, global = true, value_name = "PATH")]
    wakegraph: Option<PathBuf>,
    /// Where stores are made; it must be on a real disk
    #[arg(long, global = true, default_value = "target/benches")]
    pub(crate) dir: PathBuf,
    /// Decides every byte of the data
    #[arg(long, global = true, default_value_t = 1)]
    pub(crate) seed: u64,
    /// How many requests wakegraph's subscriber holds at once
    #[arg(long, global = true, default_value_t = 512, value_parser = at_least(1))]
    pub(crate) window: usize,
    /// `cargo bench` passes this.
    #[arg(long, global = true, hide = true)]
    bench: bool,
}

impl Setup {
    /// The binary that was named, or else one built with optimisations if this program has them.
    pub(crate) fn binary(&self) -> Result<PathBuf> {
        self.wakegraph.as_ref().map_or_else(|| build(root(), None), |path| Ok(root().join(path)))
    }
}

/// Builds the program from the workspace at `source`, in `target` or else where cargo chooses.
pub(crate) fn build(source: &Path, target: Option<&Path>) -> Result<PathBuf> {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    // Some build scripts run again when these differ from the last build's.
    for (name, _) in std::env::vars_os() {
        if ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|it| name.to_string_lossy().starts_with(it))
        {
            cargo.env_remove(name);
        }
    }
    cargo.current_dir(source).stderr(Stdio::inherit());
    cargo.args(["build", "--workspace", "--bin=wakegraph"]);
    cargo.args((!cfg!(debug_assertions)).then_some("--release"));
    if let Some(target) = target {
        cargo.arg("--target-dir").arg(target);
    }
    let built = cargo.arg("--message-format=json-render-diagnostics").output();
    let built = built.context("cannot run cargo")?;
    ensure!(built.status.success(), "cannot build wakegraph");
    (serde_json::Deserializer::from_slice(&built.stdout).into_iter::<serde_json::Value>())
        .find_map(|message| Some(message.ok()?["executable"].as_str()?.into()))
        .context("cargo did not say where it put wakegraph")
}

/// Starts the service with its store in `postgres` or else in `dir`, and gives its URL once it listens.
pub(crate) async fn start(
    binary: &Path,
    dir: &Path,
    postgres: Option<&Postgres>,
    rules: &str,
    kubeconfig: Option<&Path>,
) -> Result<(Process, String)> {
    start_with(binary, dir, postgres, rules, kubeconfig, &[]).await
}

/// Like [`start`], with more `flags` for `wakegraph serve`.
pub(crate) async fn start_with(
    binary: &Path,
    dir: &Path,
    postgres: Option<&Postgres>,
    rules: &str,
    kubeconfig: Option<&Path>,
    flags: &[&str],
) -> Result<(Process, String)> {
    fs::write(dir.join("rules.yaml"), rules)?;
    let mut command = process::command(binary);
    command.args(["serve", "--listen=127.0.0.1:0"]).args(flags);
    match postgres {
        Some(postgres) => command.envs(postgres.variables()),
        None => command.arg("--data-dir").arg(dir.join("data")),
    };
    command.arg("--rules").arg(dir.join("rules.yaml"));
    if let Some(kubeconfig) = kubeconfig {
        command.arg("--kubeconfig").arg(kubeconfig);
    }
    command.env("RUST_LOG", std::env::var_os("RUST_LOG").unwrap_or("warn".into()));
    let (process, output) = Process::start("wakegraph", &mut command)?;
    let line = BufReader::new(output).lines().next_line().await?.unwrap_or_default();
    let url = line.strip_prefix("listening on ").context("wakegraph did not start")?;
    Ok((process, url.to_owned()))
}

/// The space that the files under `dir` take, in MiB.
pub(crate) fn disk(dir: &Path) -> f64 {
    // A running store may remove a file between the listing and the look at it.
    let size = |entry: fs::DirEntry| match entry.metadata() {
        Ok(metadata) if metadata.is_dir() => disk(&entry.path()),
        Ok(metadata) => metadata.blocks() as f64 / 2048.0,
        Err(_) => 0.0,
    };
    fs::read_dir(dir).into_iter().flatten().flatten().map(size).sum()
}
