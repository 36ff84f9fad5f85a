//! How long no replica takes writes.

use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Args;

use super::subject::{self, Bench};
use crate::POD_RULES;
use crate::postgres::{Choice, Postgres};
use crate::report::{self, count, figure, median, percentile};
use crate::service::at_least;
use crate::workload::{Kind, REPLICAS, Workload};

/// How many changes the leader takes just before it goes.
const LAST_CHANGES: usize = 1000;

#[derive(Args)]
pub(super) struct Failover {
    /// How many objects there are, of which one in eleven is a Secret
    #[arg(default_value_t = 100_000, value_parser = at_least(11))]
    objects: usize,
    /// How often each fault is measured
    #[arg(long, default_value_t = 5, value_parser = at_least(1))]
    runs: usize,
    #[command(flatten)]
    postgres: Choice,
}

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    Signal(&'static str),
    Restart,
}

const FAULTS: [(&str, Fault); 4] = [
    ("The leader is stopped (SIGTERM)", Fault::Signal("TERM")),
    ("The leader is killed (SIGKILL)", Fault::Signal("KILL")),
    ("The leader is frozen (SIGSTOP)", Fault::Signal("STOP")),
    ("PostgreSQL crashed, and is back", Fault::Restart),
];

impl Failover {
    pub(super) async fn run(&self, bench: &Bench) -> Result<()> {
        let postgres = self.postgres.start(bench.dir.path()).await?;
        let measured = self.measure(bench, &postgres).await;
        measured.and(postgres.remove_store().await)
    }

    /// Each time lasts from the fault until another leader has acknowledged an event. No worker
    /// runs, so every Pod has a request that must be loaded too.
    async fn measure(&self, bench: &Bench, postgres: &Postgres) -> Result<()> {
        let mut workload = Workload::new(bench.seed, self.objects * REPLICAS / (REPLICAS + 1));
        let objects = workload.count(Kind::Pod) + workload.count(Kind::Secret);
        let replica = || bench.start_on(Some(postgres), POD_RULES, &[]);
        let mut leader = replica().await?;
        leader.ready().await?;
        leader.feed(workload.objects()).await?;

        report::header(&[&format!("{} objects", count(objects)), "Median, s", "Longest, s"]);
        for (title, fault) in FAULTS {
            if fault == Fault::Restart && !postgres.is_own() {
                continue;
            }
            let mut times = Vec::new();
            for _ in 0..self.runs {
                let standby = replica().await?;
                leader.feed(workload.changes(LAST_CHANGES.min(objects))).await?;
                let mut replicas = vec![standby];
                let (began, gone) = match fault {
                    Fault::Signal(name) => {
                        let began = Instant::now();
                        leader.signal(name)?;
                        (began, Some(leader))
                    }
                    Fault::Restart => {
                        postgres.control("stop").and_then(|_| postgres.control("start"))?;
                        replicas.push(leader);
                        (Instant::now(), None)
                    }
                };
                leader = replicas.swap_remove(subject::leader(&replicas).await?);
                leader.feed(workload.changes(1)).await?;
                times.push(began.elapsed().as_secs_f64());

                let loaded = leader.client.status().await?.objects;
                ensure!(loaded == objects as u64, "{loaded} of {objects} objects are left");
                for other in replicas.into_iter().chain(gone) {
                    other.stop().await?;
                }
            }
            report::row(&[title, &figure(median(&times)), &figure(percentile(&times, 1.0))]);
        }
        leader.stop().await
    }
}
