//! The contestants, and how each is built and started.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use tokio::process::ChildStdout;

use super::Arguments;
use crate::POD_RULES;
use crate::process::{Process, command};
use crate::service::{self, root};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub(super) enum Side {
    Wakegraph,
    KubeRs,
    ControllerRuntime,
    /// The same objects in protobuf, which is what it asks a real API server for.
    ControllerRuntimeProtobuf,
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_possible_value().expect("no side is hidden").get_name())
    }
}

/// The path of a program that no chosen side needs is empty.
#[derive(Default)]
pub(super) struct Programs {
    wakegraph: PathBuf,
    pub(super) controller_runtime: PathBuf,
    window: usize,
}

impl Programs {
    pub(super) fn build(arguments: &Arguments, dir: &Path) -> Result<Self> {
        let mut programs = Self { window: arguments.setup.window, ..Self::default() };
        if arguments.only.contains(&Side::Wakegraph) {
            programs.wakegraph = arguments.setup.binary()?;
        }
        if arguments.only.iter().any(|&side| side >= Side::ControllerRuntime) {
            programs.controller_runtime = match &arguments.controller_runtime {
                Some(path) => root().join(path),
                None => build_go_peer(dir)?,
            };
        }
        Ok(programs)
    }

    /// Gives a side's processes, and the journal of the last, which is the one that reconciles.
    pub(super) async fn start(
        &self,
        side: Side,
        dir: &Path,
        kubeconfig: &Path,
    ) -> Result<(Vec<Process>, ChildStdout)> {
        let mut processes = Vec::new();
        let mut this = command(std::env::current_exe()?);
        let mut go = command(&self.controller_runtime);
        go.arg("-kubeconfig").arg(kubeconfig);
        let (name, reconciler) = match side {
            Side::Wakegraph => {
                let started =
                    service::start(&self.wakegraph, dir, None, POD_RULES, Some(kubeconfig));
                let (service, url) = started.await?;
                processes.push(service);
                let window = format!("--window={}", self.window);
                ("the subscriber", this.args(["subscriber", &url, &window]))
            }
            // Huge pages are mimalloc's default, which wakegraph's build of it turns off.
            Side::KubeRs => (
                "the kube-rs peer",
                this.arg("kube-rs").arg(kubeconfig).env("MIMALLOC_ALLOW_THP", "1"),
            ),
            // In JSON, client-go reads a paged list in half the time of a streaming one.
            Side::ControllerRuntime => {
                ("the Go peer", go.env("KUBE_FEATURE_WatchListClient", "false"))
            }
            Side::ControllerRuntimeProtobuf => ("the Go peer", go.arg("-protobuf")),
        };
        let (process, journal) = Process::start(name, reconciler)?;
        processes.push(process);
        Ok((processes, journal))
    }
}

fn build_go_peer(dir: &Path) -> Result<PathBuf> {
    eprintln!("building the controller-runtime peer");
    let binary = dir.join("controller-runtime");
    let mut go = std::process::Command::new("go");
    go.current_dir(root().join("benches/controller-runtime"));
    let status = go.args(["build", "-buildvcs=false", "-o"]).arg(&binary).status();
    let status = status.context("cannot run go; install it, or pass --only wakegraph,kube-rs")?;
    ensure!(status.success(), "cannot build the controller-runtime peer");
    Ok(binary)
}
