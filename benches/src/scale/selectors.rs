//! The cost of a Pod's event among many selectors, and the memory of `all`.
//!
//! The objects are as small as they can be, so that parsing hides nothing.

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::{Value, json};

use super::subject::Bench;
use crate::report::{self, count, figure, times};
use crate::service::at_least;

const SERVICES: &str =
    "{kind: Controller, name: services, for: Service, watches: [{via: k8s.service-pod}]}\n";
const UNLINKED: &str = "{kind: Controller, name: sources, for: Source.example.com}\n";
const LINKED: &str = "\
{kind: EdgeType, name: every, from: Source.example.com, to: Target.example.com, all: true}
---
{kind: Controller, name: sources, for: Source.example.com, watches: [{via: every}]}
";

#[derive(Args)]
pub(super) struct Selectors {
    /// Numbers of selectors in the one namespace
    #[arg(default_values_t = [10, 10_000], value_parser = at_least(2))]
    sizes: Vec<usize>,
    /// How many Pods they choose from
    #[arg(long, default_value_t = 10_000, value_parser = at_least(1))]
    pods: usize,
    /// How many events of each sort are measured
    #[arg(long, default_value_t = 200_000, value_parser = at_least(1))]
    events: usize,
    /// How many objects are at the start of `all`
    #[arg(long, default_value_t = 1000, value_parser = at_least(1))]
    sources: usize,
    /// How many are at its end
    #[arg(long, default_value_t = 100_000, value_parser = at_least(1))]
    targets: usize,
}

impl Selectors {
    pub(super) async fn run(&self, bench: &Bench) -> Result<()> {
        report::header(&[
            "Selectors",
            "CPU for a change of status, µs",
            "Against the first",
            "CPU for a change of labels, µs",
            "Against the first",
        ]);
        let mut first = None;
        for &size in &self.sizes {
            let costs = self.costs(bench, size).await?;
            let first = *first.get_or_insert(costs);
            let cells = [0, 1].map(|n| [figure(costs[n]), times(costs[n] / first[n])]);
            report::row(&[&[count(size)], cells.as_flattened()].concat());
        }

        let objects = format!("{} and {} objects", count(self.sources), count(self.targets));
        report::header(&[&objects, "Resident, MiB", "Against the first", "Peak, MiB"]);
        let mut first = None;
        for (title, rules) in [("With no edges", UNLINKED), ("With `all` between them", LINKED)] {
            let subject = bench.start(rules, &["sources"]).await?;
            for (kind, count) in [("Target", self.targets), ("Source", self.sources)] {
                let objects = (0..count).map(|n| object("example.com/v1", kind, n).to_string());
                subject.feed_text(objects).await?;
            }
            let (usage, before) = (subject.settle().await?, subject.reconciles());
            subject.commit(object("example.com/v1", "Target", self.targets).to_string()).await?;
            subject.drain().await?;
            let woken = subject.reconciles() - before;
            let expected = if rules == LINKED { self.sources } else { 0 };
            ensure!(woken == expected, "a new target woke {woken} sources, and not {expected}");
            let ratio = times(usage.resident / *first.get_or_insert(usage.resident));
            report::row(&[title, &figure(usage.resident), &ratio, &figure(usage.peak)]);
            subject.stop().await?;
        }
        Ok(())
    }

    /// Each Pod matches one selector. All selectors also ask for a label that all Pods have, which
    /// is no help in telling them apart. There is no worker, because with ten Services nearly every
    /// wake would merge, and the difference would be the cost of delivery.
    async fn costs(&self, bench: &Bench, size: usize) -> Result<[f64; 2]> {
        let labels = |n: usize| json!({"app": "shop", "shard": (n % size).to_string()});
        let pod = |n: usize, moves: usize, revision: usize| {
            let mut pod = object("v1", "Pod", n);
            pod["metadata"]["labels"] = labels(n + moves);
            pod["status"] = json!({"message": revision.to_string()});
            pod.to_string()
        };
        let subject = bench.start(SERVICES, &[]).await?;
        let services = (0..size).map(|n| {
            let mut service = object("v1", "Service", n);
            service["spec"] = json!({"selector": labels(n)});
            service.to_string()
        });
        subject.feed_text(services.chain((0..self.pods).map(|n| pod(n, 0, 0)))).await?;

        let rounds = || (0..self.events).map(|n| (n % self.pods, n / self.pods + 1));
        let start = subject.settle().await?.cpu;
        subject.feed_text(rounds().map(|(n, round)| pod(n, 0, round))).await?;
        let middle = subject.settle().await?.cpu;
        subject.feed_text(rounds().map(|(n, round)| pod(n, round, 0))).await?;
        let end = subject.settle().await?.cpu;

        let newcomer = pod(self.pods, 0, 0).into();
        let wakes = subject.client.dry_run("default", newcomer).await?.wakes.unwrap_or_default();
        ensure!(wakes.len() == 1, "a Pod woke {} Services, and not one", wakes.len());
        subject.stop().await?;
        Ok([middle - start, end - middle].map(|cpu| cpu * 1e6 / self.events as f64))
    }
}

fn object(api_version: &str, kind: &str, n: usize) -> Value {
    let metadata = json!({"name": format!("object-{n}"), "namespace": "shop"});
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata})
}
