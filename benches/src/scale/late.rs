//! What the search for late reactions adds to an event on a custom resource.

mod api;
mod objects;

use std::fs;
use std::iter::zip;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Args;
use futures_util::future::try_join_all;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::time::{Instant, sleep};
use wakegraph_client::Client;
use wakegraph_protocol::SourceState;

use self::objects::Script;
use super::subject::Bench;
use crate::process::{self, Process, Usage};
use crate::report::{self, count, figure, median, times};
use crate::service::{at_least, scratch};

/// There is no controller, whose own cost would make the search look cheaper.
const RULES: &str = "
- {kind: EdgeType, name: claim-pool, from: Claim.bench.example.com, to: Pool.bench.example.com, ref: spec.poolRef}
";

/// The two services take the events in this many turns each. A machine's speed drifts by more than
/// they differ, and this way it drifts for both alike.
const TURNS: u64 = 20;
/// Longer than a flood takes to end, so that the pools' bodies, which are read then, are counted.
/// Those of the claims are read later, and are not.
const EBB: Duration = Duration::from_millis(2500);

#[derive(Args)]
pub(super) struct Late {
    /// How many claims there are; there is a pool for every ten
    #[arg(default_value_t = 20_000, value_parser = at_least(10))]
    claims: usize,
    /// How many events are measured: six in ten change a claim's status, three a pool's, one a spec
    #[arg(long, default_value_t = 300_000, value_parser = at_least(100))]
    events: usize,
    /// How many are measured at a rate that the search follows in full
    #[arg(long, default_value_t = 15_000, value_parser = at_least(100))]
    paced_events: usize,
    /// That rate, in events a second
    #[arg(long, default_value_t = 1500, value_parser = at_least(1))]
    rate: usize,
    /// How often the two services are started and compared
    #[arg(long, default_value_t = 9, value_parser = at_least(1))]
    runs: usize,
}

impl Late {
    pub(super) async fn run(&self, bench: &Bench) -> Result<()> {
        println!("\nAt {} events a second:", count(self.rate));
        self.compare(bench, self.paced_events, Some(self.rate)).await?;
        println!("\nAs fast as the service takes them, which the search treats as a flood:");
        self.compare(bench, self.events, None).await
    }

    async fn compare(&self, bench: &Bench, events: usize, rate: Option<usize>) -> Result<()> {
        let script = Arc::new(Script::new(bench.seed, self.claims, events, rate));
        let (mut cpu, mut memory) = ([const { Vec::new() }; 2], [const { Vec::new() }; 2]);
        for _ in 0..self.runs {
            let sides = [
                Side::start(bench, &script, &["--no-late"]).await?,
                Side::start(bench, &script, &[]).await?,
            ];
            for (side, (before, after)) in measure(&sides, &script).await?.into_iter().enumerate() {
                cpu[side].push(1e6 * (after.cpu - before.cpu) / events as f64);
                memory[side].push(after.resident);
            }
            for side in sides {
                side.process.kill().await?;
            }
        }
        report::header(&[
            "Service",
            "Objects",
            "CPU an event, µs",
            "Against the first",
            "Least",
            "Most",
            "Resident, MiB",
        ]);
        for (side, name) in ["`--no-late`", "Default"].into_iter().enumerate() {
            let ratios = Vec::from_iter(zip(&cpu[side], &cpu[0]).map(|(own, first)| own / first));
            let [least, most] = [0.0, 1.0].map(|it| times(report::percentile(&ratios, it)));
            report::row(&[
                name.to_owned(),
                count(self.claims + self.claims / 10),
                figure(median(&cpu[side])),
                times(median(&ratios)),
                least,
                most,
                figure(median(&memory[side])),
            ]);
        }
        Ok(())
    }
}

/// What each service has used before the events, and after them.
async fn measure(sides: &[Side; 2], script: &Script) -> Result<Vec<(Usage, Usage)>> {
    let at_rest = || try_join_all(sides.iter().map(Side::at_rest));
    let before = at_rest().await?;
    for turn in 1..=TURNS {
        let until = script.version_after(turn, TURNS);
        let first = turn as usize % 2;
        for side in [&sides[first], &sides[1 - first]] {
            side.api.release(until);
            side.reach(script.last_versions(until)).await?;
        }
    }
    sleep(EBB).await;
    Ok(zip(before, at_rest().await?).collect())
}

/// A service, and the stand-in that it watches.
struct Side {
    process: Process,
    client: Client,
    api: api::Api,
    _dir: TempDir,
}

impl Side {
    async fn start(bench: &Bench, script: &Arc<Script>, flags: &[&str]) -> Result<Self> {
        let dir = scratch(bench.dir.path())?;
        let [kubeconfig, rules, data] =
            ["kubeconfig", "rules.yaml", "data"].map(|it| dir.path().join(it));
        let api = api::Api::serve(script.clone(), &kubeconfig).await?;
        fs::write(&rules, RULES)?;
        let mut command = process::command(&bench.binary);
        command.args(["serve", "--listen=127.0.0.1:0"]).args(flags).env("RUST_LOG", "error");
        command
            .arg("--data-dir")
            .arg(data)
            .arg("--rules")
            .arg(rules)
            .arg("--kubeconfig")
            .arg(kubeconfig);
        let (process, output) = Process::start("wakegraph", &mut command)?;
        let line = BufReader::new(output).lines().next_line().await?.unwrap_or_default();
        let client =
            Client::new(line.strip_prefix("listening on ").context("wakegraph did not start")?)?;

        let side = Self { process, client, api, _dir: dir };
        side.reach([script.listed; 2]).await.map(|()| side)
    }

    async fn at_rest(&self) -> Result<Usage> {
        Usage::at_rest(&[self.process.id]).await
    }

    /// Waits until the watches of the two kinds are at these versions.
    async fn reach(&self, versions: [u64; 2]) -> Result<()> {
        let give_up = Instant::now() + Duration::from_secs(600);
        loop {
            let sources = self.client.status().await.map(|it| it.sources).unwrap_or_default();
            let has_reached = |(kind, version): (&str, u64)| {
                let mut own =
                    sources.iter().filter(|it| it.kind == kind && it.state == SourceState::Synced);
                own.any(|it| it.resource_version == Some(version.to_string()))
            };
            if objects::KINDS.into_iter().zip(versions).all(has_reached) {
                return Ok(());
            }
            ensure!(Instant::now() < give_up, "the watches did not catch up: {sources:?}");
            sleep(Duration::from_millis(100)).await;
        }
    }
}
