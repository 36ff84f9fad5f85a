//! The side-by-side benchmark: each side in turn follows the same stand-in API server.
//!
//! `script` makes the bytes, `api` serves them from a `cluster`, and a `side` writes each reconcile
//! to its `journal`. The `ledger` checks those off, and `run` holds the stopwatch.

mod api;
mod cluster;
mod discovery;
mod encoding;
mod journal;
mod kube_rs;
mod ledger;
mod run;
mod script;
mod side;
mod subscriber;
mod table;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};
use tokio::runtime::Builder;

use self::run::Run;
use self::script::Script;
use self::side::{Programs, Side};
use crate::report::{self, count};
use crate::service::{Setup, at_least, scratch};
use crate::workload::{Kind, Workload};

/// Compares wakegraph with the in-process watches that it replaces.
#[derive(Parser)]
#[command(name = "compare", bin_name = "cargo bench --bench compare --")]
struct Arguments {
    /// How many Pods there are; there is a Secret for every ten
    #[arg(long, default_value_t = 100_000, value_parser = at_least(10))]
    pods: usize,
    /// How many events are streamed at full speed
    #[arg(long, default_value_t = 200_000, value_parser = at_least(10))]
    events: usize,
    /// How many events are then streamed at 200 a second
    #[arg(long, default_value_t = 6000, value_parser = at_least(10))]
    paced_events: usize,
    /// How often each side is measured
    #[arg(long, default_value_t = 3, value_parser = at_least(1))]
    runs: usize,
    /// The sides to measure
    #[arg(long, value_delimiter = ',', default_value = "wakegraph,kube-rs,controller-runtime")]
    only: Vec<Side>,
    /// A ready-made binary of benches/controller-runtime, in place of a build
    #[arg(long, value_name = "PATH")]
    controller_runtime: Option<PathBuf>,
    /// Print the first side's process ids, and stream events at it for this long, such as 2m
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    keep_busy: Option<Duration>,
    #[command(flatten)]
    setup: Setup,
    #[command(subcommand)]
    role: Option<Role>,
}

/// What this program is when it starts itself.
#[derive(Subcommand)]
enum Role {
    #[command(hide = true)]
    KubeRs { kubeconfig: PathBuf },
    #[command(hide = true)]
    Subscriber { server: String },
}

/// Runs what the command line asks for.
pub fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let runtime = |mut builder: Builder| builder.enable_all().build();
    match &arguments.role {
        Some(Role::KubeRs { kubeconfig }) => {
            runtime(Builder::new_multi_thread())?.block_on(kube_rs::run(kubeconfig))
        }
        Some(Role::Subscriber { server }) => runtime(Builder::new_current_thread())?
            .block_on(subscriber::run(server, arguments.setup.window)),
        None => runtime(Builder::new_current_thread())?.block_on(compare(&arguments)),
    }
}

async fn compare(arguments: &Arguments) -> Result<()> {
    let Arguments { pods, events, paced_events, runs, ref only, ref setup, .. } = *arguments;
    let dir = scratch(&setup.dir)?;
    let programs = Programs::build(arguments, dir.path())?;
    let mut workload = Workload::new(setup.seed, pods);
    eprintln!("generating the data");
    if let Some(duration) = arguments.keep_busy {
        let script = Script::new(&mut workload, 0, 0);
        let run = Run::new(only[0], &programs, &script, dir.path(), events).await?;
        return run.keep_busy(&mut workload, events, duration).await;
    }
    let script = Script::new(&mut workload, events, paced_events);
    let protobuf = match only.contains(&Side::ControllerRuntimeProtobuf) {
        true => Some(script.in_protobuf(&programs.controller_runtime)?),
        false => None,
    };

    let mut results = BTreeMap::<_, Vec<_>>::new();
    for round in 0..runs {
        // The sides take turns, and none is always first.
        for &side in only.iter().cycle().skip(round).take(only.len()) {
            eprintln!("run {} of {runs}: {side}", round + 1);
            let protobuf = protobuf.as_ref().filter(|_| side == Side::ControllerRuntimeProtobuf);
            let run = Run::new(side, &programs, protobuf.unwrap_or(&script), dir.path(), events);
            let figures = run.await?.measure().await.with_context(|| format!("{side} failed"))?;
            eprintln!("  {figures:.3?}");
            results.entry(side).or_default().push(figures);
        }
    }

    report::machine(dir.path());
    println!(
        "{} Pods of {} bytes on average, {} Secrets, {} events at full speed and {} at 200 a \
         second. Seed {}; runs of each side: {runs}. The figures are medians.",
        count(workload.count(Kind::Pod)),
        count(script.mean_pod_size()),
        count(workload.count(Kind::Secret)),
        count(events),
        count(paced_events),
        setup.seed,
    );
    table::print(&results);
    Ok(())
}
