//! The side-by-side benchmark: each side in turn follows the same stand-in API server.
//!
//! Its parts are `mixed`, `status_heavy` and `operators`. In a `run`, the `stage` applies changes to a
//! `cluster`, `api` serves them, and a `side` writes each reconcile to its `journal`. The `ledger`
//! checks those off. The mixed `stream` makes its objects from `stencil`s as they are sent.

mod api;
mod cluster;
mod discovery;
mod encoding;
mod journal;
mod kube_rs;
mod ledger;
mod mixed;
mod object;
mod operators;
mod programs;
mod run;
mod side;
mod stage;
mod status_heavy;
mod stencil;
mod stream;
mod subscriber;
mod table;
mod targets;
mod templates;
mod transcoder;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::{Parser, Subcommand, ValueEnum};
use humantime::parse_duration;
use tempfile::TempDir;
use tokio::runtime::Builder;

use self::programs::Programs;
use self::side::{Job, Side};
use self::stream::Stream;
use self::table::Results;
use crate::report;
use crate::service::{Setup, at_least, scratch};

/// Compares wakegraph with the in-process watches that it replaces, and with its last release.
#[derive(Parser)]
#[command(name = "compare", bin_name = "cargo bench --bench compare --")]
struct Arguments {
    /// The parts to run
    #[arg(long, value_delimiter = ',', default_value = "mixed,status-heavy,operators")]
    part: Vec<Part>,
    /// Measure only these sides
    #[arg(long, value_delimiter = ',', value_name = "SIDE")]
    only: Vec<Side>,
    /// How often each side is measured
    #[arg(long, default_value_t = 3, value_parser = at_least(1))]
    runs: usize,
    /// How many Pods the mixed and the status-heavy part have
    #[arg(long, default_value_t = 100_000, value_parser = at_least(10))]
    pods: usize,
    /// How long the mixed stream lasts at full speed
    #[arg(long, default_value = "60s", value_parser = parse_duration)]
    duration: Duration,
    /// For how many of its events a side may owe reconciles meanwhile
    #[arg(long, default_value_t = 5000, value_parser = at_least(1))]
    backlog: usize,
    /// How many of its events are sent in a second while latency is taken, and to operators
    #[arg(long, default_value_t = 1000, value_parser = at_least(1))]
    rate: usize,
    /// How many of its updates are timed at least, and how many creations and deletions
    #[arg(long, default_value_t = 3000, value_parser = at_least(1))]
    samples: usize,
    /// How many status-heavy events are sent at full speed
    #[arg(long, default_value_t = 200_000, value_parser = at_least(10))]
    events: usize,
    /// How many are then sent at 200 a second
    #[arg(long, default_value_t = 5000, value_parser = at_least(10))]
    paced_events: usize,
    /// How many operators run together; each number gets a table
    #[arg(long, value_delimiter = ',', default_value = "1,10", value_parser = at_least(1))]
    operators: Vec<usize>,
    /// How many Pods their cluster has; each operator has an object for every ten
    #[arg(long, default_value_t = 20_000, value_parser = at_least(10))]
    operator_pods: usize,
    /// How many events their cluster sends
    #[arg(long, default_value_t = 10_000, value_parser = at_least(10))]
    operator_events: usize,
    /// How long a side must be idle before its memory and CPU time are read
    #[arg(long, default_value = "1s", value_parser = parse_duration)]
    rest: Duration,
    /// A ready-made binary of the released service, in place of a build
    #[arg(long, value_name = "PATH")]
    released: Option<PathBuf>,
    /// A ready-made binary of benches/controller-runtime, in place of a build
    #[arg(long, value_name = "PATH")]
    controller_runtime: Option<PathBuf>,
    /// Print the first side's process ids, and send it the mixed stream for this long, such as 2m
    #[arg(long, value_name = "DURATION", value_parser = parse_duration, conflicts_with = "part")]
    keep_busy: Option<Duration>,
    #[command(flatten)]
    setup: Setup,
    #[command(subcommand)]
    role: Option<Role>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Part {
    Mixed,
    StatusHeavy,
    Operators,
}

/// What this program is when it starts itself.
#[derive(Subcommand)]
enum Role {
    #[command(hide = true)]
    KubeRs { kubeconfig: PathBuf },
    #[command(hide = true)]
    Subscriber { server: String, controllers: Vec<String> },
}

impl Arguments {
    /// The sides of a part that are to be measured.
    fn sides(&self, part: Part) -> Vec<Side> {
        let all: &[Side] = match part {
            _ if !self.part.contains(&part) => &[],
            Part::Mixed => &mixed::SIDES,
            _ if self.keep_busy.is_some() => &[],
            Part::StatusHeavy => &status_heavy::SIDES,
            Part::Operators => &operators::SIDES,
        };
        let chosen = all.iter().filter(|side| self.only.is_empty() || self.only.contains(side));
        chosen.copied().take(if self.keep_busy.is_some() { 1 } else { all.len() }).collect()
    }
}

/// What all parts share.
struct Bench {
    arguments: Arguments,
    programs: Programs,
    dir: TempDir,
}

impl Bench {
    fn stream(&self, job: Job, pods: usize) -> Result<Stream> {
        Stream::new(job, self.arguments.setup.seed, pods, self.programs.go.path().ok())
    }
}

/// Runs what the command line asks for.
pub fn main() -> Result<()> {
    let mut arguments = Arguments::parse();
    let runtime = |mut builder: Builder| builder.enable_all().build();
    match arguments.role.take() {
        Some(Role::KubeRs { kubeconfig }) => {
            runtime(Builder::new_multi_thread())?.block_on(as_a_side(kube_rs::run(&kubeconfig)))
        }
        Some(Role::Subscriber { server, controllers }) => {
            let work = subscriber::run(&server, &controllers, arguments.setup.window);
            runtime(Builder::new_current_thread())?.block_on(as_a_side(work))
        }
        None => runtime(Builder::new_current_thread())?.block_on(compare(arguments)),
    }
}

/// Gives freed memory back to the system once a second, as the service does.
async fn as_a_side(work: impl Future<Output = Result<()>>) -> Result<()> {
    tokio::spawn(async {
        loop {
            tokio::time::sleep(Duration::from_secs(1)).await;
            mimalloc::collect(false);
        }
    });
    work.await
}

async fn compare(arguments: Arguments) -> Result<()> {
    let sides: Vec<_> = arguments.part.iter().flat_map(|&part| arguments.sides(part)).collect();
    ensure!(!sides.is_empty(), "the chosen parts have none of the chosen sides");
    let dir = scratch(&arguments.setup.dir)?;
    let bench = Bench { programs: Programs::build(&arguments, &sides, dir.path()), arguments, dir };
    let arguments = &bench.arguments;
    if let Some(duration) = arguments.keep_busy {
        return mixed::keep_busy(&bench, duration).await;
    }
    report::machine(bench.dir.path());
    let (seed, runs) = (arguments.setup.seed, arguments.runs);
    println!("Seed {seed}; runs of each side: {runs}. The figures are medians.");

    let mut failures = Vec::new();
    let mut keep = |outcome: Result<Results>| {
        match &outcome {
            Ok(results) => failures.extend_from_slice(&results.failures),
            Err(error) => failures.push(format!("{error:#}")),
        }
        outcome.ok()
    };
    let chosen = |part| !arguments.sides(part).is_empty();
    let (mut mixed, mut status_heavy) = (None, None);
    if chosen(Part::Mixed) {
        mixed = keep(mixed::run(&bench).await);
    }
    if chosen(Part::StatusHeavy) {
        status_heavy = keep(Ok(status_heavy::run(&bench).await));
    }
    for &count in arguments.operators.iter().filter(|_| chosen(Part::Operators)) {
        keep(operators::run(&bench, count).await);
    }
    targets::print(mixed.as_ref(), status_heavy.as_ref());
    ensure!(failures.is_empty(), "the tables leave out what failed:\n{}", failures.join("\n"));
    Ok(())
}
