//! The same work on sled and on PostgreSQL, and what an object takes in each.

use std::time::Instant;

use anyhow::Result;
use clap::Args;

use super::subject::Bench;
use crate::POD_RULES;
use crate::postgres::{Choice, Postgres};
use crate::report::{self, count, figure, median, percentile};
use crate::service::at_least;
use crate::workload::{self, Kind, REPLICAS, Workload};

const ROWS: [&str; 8] = [
    "New objects a second",
    "Changes a second",
    "One event until it is acknowledged, median, ms",
    "The same, 99th percentile, ms",
    "Resident memory an object, bytes",
    "Peak memory an object, bytes",
    "Stored an object when new, bytes",
    "Stored an object after the changes, bytes",
];

#[derive(Args)]
pub(super) struct Stores {
    /// How many objects there are, of which one in eleven is a Secret
    #[arg(default_value_t = 100_000, value_parser = at_least(11))]
    objects: usize,
    /// How many changes are sent in batches; a hundredth as many are sent singly
    #[arg(long, default_value_t = 100_000, value_parser = at_least(100))]
    events: usize,
    #[command(flatten)]
    postgres: Choice,
}

impl Stores {
    pub(super) async fn run(&self, bench: &Bench) -> Result<()> {
        // First, so that nothing of PostgreSQL's runs beside it.
        let on_sled = self.measure(bench, None).await?;
        let postgres = self.postgres.start(bench.dir.path()).await?;
        let on_postgres = self.measure(bench, Some(&postgres)).await;
        let removed = postgres.remove_store().await;
        let on_postgres = on_postgres?;
        report::header(&[&format!("{} objects", count(self.objects)), "sled", "PostgreSQL"]);
        for (index, title) in ROWS.into_iter().enumerate() {
            report::row(&[title, &figure(on_sled[index]), &figure(on_postgres[index])]);
        }
        removed
    }

    async fn measure(
        &self,
        bench: &Bench,
        postgres: Option<&Postgres>,
    ) -> Result<[f64; ROWS.len()]> {
        let mut workload = Workload::new(bench.seed, self.objects * REPLICAS / (REPLICAS + 1));
        let objects = (workload.count(Kind::Pod) + workload.count(Kind::Secret)) as f64;
        let subject = bench.start_on(postgres, POD_RULES, &["pods"]).await?;
        subject.ready().await?;
        let empty = subject.settle().await?;
        let stored = async || match postgres {
            Some(postgres) => postgres.size().await,
            None => Ok(subject.disk()),
        };

        // Each rate lasts until the worker has answered every request.
        let began = Instant::now();
        subject.feed(workload.objects()).await?;
        subject.drain().await?;
        let creating = began.elapsed().as_secs_f64();
        subject.settle().await?;
        let new = stored().await?;

        let began = Instant::now();
        subject.feed(workload.changes(self.events)).await?;
        subject.drain().await?;
        let changing = began.elapsed().as_secs_f64();
        let (full, changed) = (subject.settle().await?, stored().await?);

        let mut waits = Vec::new();
        for object in workload.changes(self.events / 100) {
            waits.push(subject.commit(workload::events([object])).await? * 1000.0);
        }
        subject.stop().await?;

        let each = |mib: f64| mib * f64::from(1 << 20) / objects;
        Ok([
            objects / creating,
            self.events as f64 / changing,
            median(&waits),
            percentile(&waits, 0.99),
            each(full.resident - empty.resident),
            each(full.peak - empty.resident),
            each(new),
            each(changed),
        ])
    }
}
