//! CPU time an event, and memory, as the objects multiply.

use anyhow::Result;
use clap::Args;

use super::subject::Bench;
use crate::POD_RULES;
use crate::report::{self, count, figure, times};
use crate::service::at_least;
use crate::workload::{Kind, REPLICAS, Workload};

#[derive(Args)]
pub(super) struct Growth {
    /// Numbers of objects, of which one in eleven is a Secret
    #[arg(default_values_t = [10_000, 100_000, 1_000_000], value_parser = at_least(11))]
    sizes: Vec<usize>,
    /// How many events are measured at each size
    #[arg(long, default_value_t = 100_000, value_parser = at_least(10))]
    events: usize,
}

impl Growth {
    pub(super) async fn run(&self, bench: &Bench) -> Result<()> {
        report::header(&[
            "Objects",
            "CPU an event, µs",
            "Against the first",
            "Reconciles an event",
            "Resident, MiB",
            "Against the first",
            "Peak, MiB",
            "Disk, MiB",
        ]);
        let mut first = None;
        for &size in &self.sizes {
            let mut workload = Workload::new(bench.seed, size * REPLICAS / (REPLICAS + 1));
            let subject = bench.start(POD_RULES, &["pods"]).await?;
            subject.feed(workload.objects()).await?;
            let (before, reconciles) = (subject.settle().await?, subject.reconciles());
            subject.feed(workload.changes(self.events)).await?;
            let after = subject.settle().await?;

            let cost = (after.cpu - before.cpu) * 1e6 / self.events as f64;
            let (first_cost, first_resident) = *first.get_or_insert((cost, after.resident));
            report::row(&[
                count(workload.count(Kind::Pod) + workload.count(Kind::Secret)),
                figure(cost),
                times(cost / first_cost),
                figure((subject.reconciles() - reconciles) as f64 / self.events as f64),
                figure(after.resident),
                times(after.resident / first_resident),
                figure(after.peak),
                figure(subject.disk()),
            ]);
            subject.stop().await?;
        }
        Ok(())
    }
}
