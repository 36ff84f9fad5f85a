//! What the search for late reactions adds to an event on a custom resource.

mod api;
mod objects;

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Args;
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
    /// How often each side runs; they take turns
    #[arg(long, default_value_t = 5, value_parser = at_least(1))]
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
            for (side, flags) in [&["--no-late"][..], &[]].into_iter().enumerate() {
                let (before, after) = measure(bench, &script, flags).await?;
                cpu[side].push(1e6 * (after.cpu - before.cpu) / events as f64);
                memory[side].push(after.resident);
            }
        }
        let header = [
            "Service",
            "Objects",
            "CPU an event, µs",
            "Least",
            "Most",
            "Against the first",
            "Resident, MiB",
        ];
        report::header(&header);
        for (side, name) in ["`--no-late`", "Default"].into_iter().enumerate() {
            let [least, most] = [0.0, 1.0].map(|it| figure(report::percentile(&cpu[side], it)));
            report::row(&[
                name.to_owned(),
                count(self.claims + self.claims / 10),
                figure(median(&cpu[side])),
                least,
                most,
                times(median(&cpu[side]) / median(&cpu[0])),
                figure(median(&memory[side])),
            ]);
        }
        Ok(())
    }
}

/// What the service has used before the events, and after them.
async fn measure(bench: &Bench, script: &Arc<Script>, flags: &[&str]) -> Result<(Usage, Usage)> {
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

    reach(&client, [script.listed; 2]).await?;
    let before = Usage::at_rest(&[process.id]).await?;
    api.release();
    reach(&client, script.last_versions()).await?;
    let after = Usage::at_rest(&[process.id]).await?;
    process.kill().await.map(|()| (before, after))
}

/// Waits until the watches of the two kinds are at these versions.
async fn reach(client: &Client, versions: [u64; 2]) -> Result<()> {
    let give_up = Instant::now() + Duration::from_secs(600);
    loop {
        let sources = client.status().await.map(|it| it.sources).unwrap_or_default();
        let has_reached = |(kind, version): (&str, u64)| {
            let mut own =
                sources.iter().filter(|it| it.kind == kind && it.state == SourceState::Synced);
            own.any(|it| it.resource_version == Some(version.to_string()))
        };
        if objects::KINDS.into_iter().zip(versions).all(has_reached) {
            return Ok(());
        }
        ensure!(Instant::now() < give_up, "the watches did not catch up: {sources:?}");
        sleep(Duration::from_millis(250)).await;
    }
}
