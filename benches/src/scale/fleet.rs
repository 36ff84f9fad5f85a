//! Many clusters and controllers: what an event costs among them, and how long large jobs hold up
//! a controller that they do not concern.

mod objects;
mod stalls;

use std::convert::Infallible;
use std::future::ready;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::{Args, value_parser};
use futures_util::stream::{self, StreamExt, TryStreamExt};
use tokio::task::JoinSet;
use tokio::time::sleep;
use wakegraph_client::{Answer, Worker};

use self::objects::{BLOCK_EVENTS, BLOCK_OBJECTS, BLOCK_WAKES, BLOCK_WORKLOADS, Batch, Objects};
use super::subject::{Bench, Subject};
use crate::report::{self, count, figure, times};
use crate::service::at_least;

/// How many requests are in flight while a service is loaded, which is not measured.
const LOADERS: usize = 8;
/// Work that makes no progress for this long is stuck.
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Args)]
pub(super) struct Fleet {
    /// How many clusters there are
    #[arg(long, default_value_t = 200, value_parser = at_least(2))]
    clusters: usize,
    /// How many objects they hold together, with the hub's dependents
    #[arg(long, default_value_t = 1_000_000, value_parser = at_least(1))]
    objects: usize,
    /// How many controllers there are, besides the hub's and the bystander
    #[arg(long, default_value_t = 100, value_parser = at_least(1))]
    controllers: usize,
    /// How many events are measured, rounded up to whole requests
    #[arg(long, default_value_t = 100_000, value_parser = at_least(1))]
    events: usize,
    /// How many Pods mount the hub
    #[arg(long, default_value_t = 100_000, value_parser = at_least(1))]
    dependents: usize,
    /// How often the hub changes
    #[arg(long, default_value_t = 100, value_parser = at_least(1))]
    changes: usize,
    /// How many events the bystander is sent a second
    #[arg(long, default_value_t = 200, value_parser = value_parser!(u32).range(1..=1000))]
    rate: u32,
    /// How long the idle service is sampled, and each question repeated
    #[arg(long, default_value = "3s", value_parser = humantime::parse_duration)]
    duration: Duration,
}

impl Fleet {
    pub(super) async fn run(&self, bench: &Bench) -> Result<()> {
        let blocks = self.objects.saturating_sub(self.dependents) / BLOCK_OBJECTS;
        let changed = self.events.div_ceil(BLOCK_EVENTS);
        let needed = changed.max(self.clusters) * BLOCK_OBJECTS + self.dependents;
        ensure!(
            self.objects >= needed,
            "these --clusters, --events and --dependents need --objects of at least {needed}"
        );
        report::header(&[
            "Clusters",
            "Controllers",
            "Objects",
            "CPU an event, µs",
            "Against the first",
            "Reconciles an event",
            "Resident, MiB",
        ]);
        let single = Loaded::new(bench, Objects::new(bench.seed, 1, 1, changed), "").await?;
        let first = single.report_cost(changed, None).await?;
        single.stop().await?;

        let objects = Objects::new(bench.seed, self.clusters, self.controllers, blocks);
        let mut fleet = Loaded::new(bench, objects, stalls::RULES).await?;
        stalls::add_hub(&mut fleet, self.dependents).await?;
        fleet.report_cost(changed, Some(first)).await?;
        stalls::report(&mut fleet, self).await?;
        fleet.stop().await
    }
}

/// A service that holds the objects, with a worker for each controller that serves all clusters.
struct Loaded {
    subject: Subject,
    objects: Objects,
    window: usize,
    workers: JoinSet<Result<(), wakegraph_client::Error>>,
    reconciles: Arc<AtomicUsize>,
}

impl Loaded {
    async fn new(bench: &Bench, objects: Objects, more_rules: &str) -> Result<Self> {
        let subject = bench.start(&(objects.rules() + more_rules), &[]).await?;
        let (workers, reconciles) = Default::default();
        let mut loaded = Self { subject, objects, window: bench.window, workers, reconciles };
        let (controllers, blocks) = (loaded.objects.controllers(), loaded.objects.blocks);
        controllers.iter().for_each(|controller| loaded.start_worker(controller));
        loaded.load((0..blocks).map(|block| loaded.objects.block(block))).await?;
        loaded.drain(&controllers, blocks * BLOCK_WORKLOADS).await?;
        Ok(loaded)
    }

    fn start_worker(&mut self, controller: &str) {
        let reconciles = self.reconciles.clone();
        let worker = Worker::new(self.subject.client.clone(), controller);
        self.workers.spawn(worker.cluster("*").concurrency(self.window).run(move |_| {
            reconciles.fetch_add(1, Relaxed);
            ready(Ok::<_, Infallible>(Answer::done()))
        }));
    }

    fn reconciles(&self) -> usize {
        self.reconciles.load(Relaxed)
    }

    /// Every event must change something.
    async fn commit(&self, batch: Batch) -> Result<()> {
        let reply = self.subject.client.ingest(&batch.cluster, batch.events.into()).await?;
        ensure!(reply.applied > 0 && reply.unchanged + reply.stale == 0, "no work: {reply:?}");
        Ok(())
    }

    async fn load(&self, batches: impl Iterator<Item = Batch>) -> Result<()> {
        let commits = stream::iter(batches).map(|batch| self.commit(batch));
        commits.buffer_unordered(LOADERS).try_collect().await
    }

    /// Waits until there have been `reconciles` since the start, and these queues are empty. The
    /// count comes first, because asking about queues costs the service CPU time.
    async fn drain(&self, controllers: &[impl AsRef<str>], reconciles: usize) -> Result<()> {
        let mut waiting = controllers.iter().map(AsRef::as_ref).peekable();
        let (mut seen, mut since) = (self.reconciles(), Instant::now());
        while let Some(&controller) = waiting.peek() {
            if seen >= reconciles {
                let queue = self.subject.client.controller(controller).await?.queue;
                if queue.ready + queue.delayed + queue.leased == 0 {
                    waiting.next();
                    continue;
                }
            }
            sleep(Duration::from_millis(50)).await;
            if self.reconciles() > seen {
                (seen, since) = (self.reconciles(), Instant::now());
            }
            ensure!(since.elapsed() < PATIENCE, "stuck after {seen} of {reconciles} reconciles");
        }
        Ok(())
    }

    /// Changes so many blocks, prints a row, and gives the CPU time of an event.
    async fn report_cost(&self, blocks: usize, first: Option<f64>) -> Result<f64> {
        let (controllers, objects) = (self.objects.controllers(), self.objects.created());
        let (before, earlier) = (self.subject.settle().await?, self.reconciles());
        for block in self.objects.pick_blocks(blocks) {
            self.commit(self.objects.change_block(block)).await?;
        }
        let (events, wakes) = ((blocks * BLOCK_EVENTS) as f64, blocks * BLOCK_WAKES);
        self.drain(&controllers, earlier + wakes).await?;
        let (after, woken) = (self.subject.settle().await?, self.reconciles() - earlier);
        ensure!(woken == wakes, "the events caused {woken} reconciles, and not {wakes}");

        let cost = (after.cpu - before.cpu) * 1e6 / events;
        report::row(&[
            count(self.objects.clusters),
            count(controllers.len()),
            count(objects),
            figure(cost),
            times(cost / first.unwrap_or(cost)),
            figure(woken as f64 / events),
            figure(after.resident),
        ]);
        Ok(cost)
    }

    async fn stop(mut self) -> Result<()> {
        self.workers.shutdown().await;
        self.subject.stop().await
    }
}
