//! The memory and the CPU time of a `match` over `all`, and of very many pending times.
//!
//! The objects are as small as they can be, so that parsing hides nothing.

use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, ensure};
use clap::Args;
use serde_json::{Value, json};
use tokio::time::sleep;

use super::subject::{Bench, Subject};
use crate::report::{self, count, figure, times};
use crate::service::at_least;

const UNLINKED: &str = "{kind: Controller, name: hosts, for: Host.example.com}\n";
const MATCHED: &str = "\
kind: EdgeType
name: zone
from: Host.example.com
to: Zone.example.com
all: true
match: source.spec.name.endsWith('.' + target.spec.name)
---
{kind: Controller, name: hosts, for: Host.example.com, watches: [{via: zone}]}
";
const ZONES: &str = "{kind: Controller, name: zones, for: Zone.example.com, watches: [{via: ^zone}], backfill: false}";
const TIMED: &str = "{kind: Controller, name: runs, for: Run.example.com, at: spec.deadline}\n";

/// For how long the CPU time of waiting is measured, at most.
const IDLE: Duration = Duration::from_secs(20);
/// Times that do not fire for this long are lost.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Args)]
pub(super) struct Conditions {
    /// How many objects are at the start of the `match`, each with a value of its own
    #[arg(long, default_value_t = 100_000, value_parser = at_least(2))]
    sources: usize,
    /// How many are at its end
    #[arg(long, default_value_t = 1000, value_parser = at_least(2))]
    targets: usize,
    /// How many changes of a source are measured; of a target, a twentieth as many
    #[arg(long, default_value_t = 40, value_parser = at_least(20))]
    events: usize,
    /// How many objects wait for a time
    #[arg(long, default_value_t = 1_000_000, value_parser = at_least(1))]
    times: usize,
    /// When that time is, counted from the first object; they must all be loaded by then
    #[arg(long, default_value = "4m", value_parser = humantime::parse_duration)]
    due_in: Duration,
}

impl Conditions {
    pub(super) async fn run(&self, bench: &Bench) -> Result<()> {
        ensure!(self.targets <= self.sources, "each target needs a source");
        let objects = format!("{} and {} objects", count(self.sources), count(self.targets));
        report::header(&[&objects, "Resident, MiB", "Against the first", "Peak, MiB"]);
        let mut first = None;
        for (title, rules) in [("With no edges", UNLINKED), ("With a `match`", MATCHED)] {
            let subject = bench.start(rules, &["hosts"]).await?;
            let hosts = (0..self.sources).map(|n| self.host(n, 0));
            subject.feed_text((0..self.targets).map(|n| zone(n, n)).chain(hosts)).await?;
            let usage = subject.settle().await?;
            let ratio = times(usage.resident / *first.get_or_insert(usage.resident));
            report::row(&[title, &figure(usage.resident), &ratio, &figure(usage.peak)]);
            if rules == MATCHED {
                self.changes(&subject).await?;
            }
            subject.stop().await?;
        }
        self.wait(bench).await
    }

    /// It is in one zone, and each `move` takes it to the next.
    fn host(&self, n: usize, moves: usize) -> String {
        let name = format!("host-{n}.zone-{}", (n + moves) % self.targets);
        object("Host", n, json!({"name": name}))
    }

    async fn changes(&self, subject: &Subject) -> Result<()> {
        report::header(&["A change to", "Candidates", "CPU, µs", "For each candidate, µs"]);
        let measure = async |title: &str, candidates: usize, events: Vec<String>| {
            let start = subject.settle().await?.cpu;
            for event in &events {
                subject.commit(event.clone()).await?;
                subject.drain().await?;
            }
            let cpu = (subject.settle().await?.cpu - start) * 1e6 / events.len() as f64;
            report::row(&[
                title,
                &count(candidates),
                &figure(cpu),
                &figure(cpu / candidates as f64),
            ]);
            anyhow::Ok(())
        };

        // A zone that takes an unused name loses its hosts, and then gets them back.
        let (before, changes) = (subject.reconciles(), (self.events / 20).next_multiple_of(2));
        let renames = (1..=changes).map(|n| zone(0, n % 2 * self.targets));
        measure("A target", self.sources, renames.collect()).await?;
        let (woken, expected) =
            (subject.reconciles() - before, self.sources.div_ceil(self.targets));
        ensure!(woken == expected * changes, "{woken} wakes, not {expected} for each change");

        let moves = |first| (1..=self.events).map(|n| self.host(0, first + n)).collect();
        measure("A source", self.targets, moves(0)).await?;
        subject.client.apply_rules(ZONES.into()).await?;
        measure("A source, which the targets watch", self.targets, moves(self.events)).await?;
        let woken = subject.client.controller("zones").await?.queue.ready as usize;
        let expected = self.targets.min(self.events + 1);
        ensure!(woken == expected, "the moves woke {woken} targets, and not {expected}");
        Ok(())
    }

    async fn wait(&self, bench: &Bench) -> Result<()> {
        let subject = bench.start(TIMED, &["runs"]).await?;
        let due = SystemTime::now() + self.due_in;
        let left = || due.duration_since(SystemTime::now()).context("raise --due-in");
        let spec = json!({"deadline": humantime::format_rfc3339_millis(due).to_string()});
        subject.feed_text((0..self.times).map(|n| object("Run", n, spec.clone()))).await?;
        let (loaded, idle) = (subject.settle().await?, IDLE.min(left()? / 2));
        sleep(idle).await;
        let waited = subject.usage()?;
        ensure!(subject.reconciles() == self.times, "a time fired early");
        sleep(left()?).await;

        let (began, mut slowest) = (Instant::now(), Duration::ZERO);
        let (mut seen, mut since) = (self.times, began);
        while seen < 2 * self.times {
            let asked = Instant::now();
            subject.backlog().await?;
            slowest = slowest.max(asked.elapsed());
            sleep(Duration::from_millis(5)).await;
            if std::mem::replace(&mut seen, subject.reconciles()) < seen {
                since = Instant::now();
            }
            ensure!(since.elapsed() < PATIENCE, "{} times never fired", 2 * self.times - seen);
        }
        let (took, fired) = (began.elapsed(), subject.settle().await?);
        ensure!(subject.reconciles() == 2 * self.times, "a time fired twice");

        report::header(&[
            "Times",
            "Resident, MiB",
            "CPU while they wait, ms a second",
            "All reconciled, s",
            "CPU for each, µs",
            "Slowest question meanwhile, ms",
        ]);
        report::row(&[
            count(self.times),
            figure(loaded.resident),
            figure((waited.cpu - loaded.cpu) * 1e3 / idle.as_secs_f64()),
            figure(took.as_secs_f64()),
            figure((fired.cpu - waited.cpu) * 1e6 / self.times as f64),
            figure(slowest.as_secs_f64() * 1e3),
        ]);
        subject.stop().await
    }
}

fn zone(n: usize, name: usize) -> String {
    object("Zone", n, json!({"name": format!("zone-{name}")}))
}

fn object(kind: &str, n: usize, spec: Value) -> String {
    let metadata = json!({"name": format!("object-{n}"), "namespace": "shop"});
    json!({"apiVersion": "example.com/v1", "kind": kind, "metadata": metadata, "spec": spec})
        .to_string()
}
