//! Memory and disk under a steady stream of changes to a fixed number of objects.

use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;
use tokio::time::{Instant, MissedTickBehavior, interval};

use super::subject::Bench;
use crate::POD_RULES;
use crate::report::{self, count, figure};
use crate::service::at_least;
use crate::workload::{self, Workload};

/// A request has this many changes, and a deletion and a creation for each of [`REPLACED`] Pods.
const CHANGED: usize = 90;
const REPLACED: usize = 5;
const EVENTS: usize = CHANGED + 2 * REPLACED;

#[derive(Args)]
pub(super) struct Churn {
    /// How many Pods there are; there is a Secret for every ten
    #[arg(default_value_t = 100_000, value_parser = at_least(10))]
    pods: usize,
    /// How long it lasts
    #[arg(long, default_value_t = 20.0)]
    minutes: f64,
    /// The most events a second
    #[arg(long, default_value_t = 2000, value_parser = at_least(1))]
    rate: usize,
    /// How many rows are printed
    #[arg(long, default_value_t = 20, value_parser = at_least(1))]
    rows: usize,
}

impl Churn {
    pub(super) async fn run(&self, bench: &Bench) -> Result<()> {
        let stretch = Duration::try_from_secs_f64(self.minutes * 60.0 / self.rows as f64);
        let stretch = stretch.context("--minutes must be a positive number")?;
        let mut workload = Workload::new(bench.seed, self.pods);
        let subject = bench.start(POD_RULES, &["pods"]).await?;
        subject.feed(workload.objects()).await?;
        subject.settle().await?;

        report::header(&["Minute", "Events", "Backlog", "Most resident, MiB", "Most disk, MiB"]);
        let mut pace = interval(Duration::from_secs_f64(EVENTS as f64 / self.rate as f64));
        pace.set_missed_tick_behavior(MissedTickBehavior::Skip);
        let (began, mut sent) = (Instant::now(), 0);
        for row in 0..=self.rows {
            // A single sample could fall in the trough of a sawtooth.
            let (mut resident, mut disk) = (subject.usage()?.resident, subject.disk());
            while began.elapsed() < stretch * row as u32 {
                pace.tick().await;
                let mut events = Vec::from(workload::events(workload.changes(CHANGED)));
                (0..REPLACED).for_each(|_| events.extend(workload.replace_pod()));
                subject.commit(events).await?;
                sent += EVENTS;
                resident = resident.max(subject.usage()?.resident);
                disk = disk.max(subject.disk());
            }
            report::row(&[
                format!("{:.1}", stretch.as_secs_f64() * row as f64 / 60.0),
                count(sent),
                count(subject.backlog().await? as usize),
                figure(resident),
                figure(disk),
            ]);
        }
        subject.stop().await
    }
}
