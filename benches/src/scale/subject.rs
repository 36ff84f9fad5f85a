//! A service under measurement, with a new store.

use std::convert::Infallible;
use std::future::ready;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use bytes::Bytes;
use tempfile::TempDir;
use tokio::task::JoinSet;
use wakegraph_client::{Answer, Client, Worker};
use wakegraph_protocol::DEFAULT_CLUSTER;

use crate::postgres::Postgres;
use crate::process::{Process, Usage};
use crate::service::{self, scratch};
use crate::workload::{self, Object};

/// How many events go in one request.
pub(super) const BATCH: usize = 200;
/// A queue that does not shrink for this long is stuck.
const PATIENCE: Duration = Duration::from_secs(120);

pub(super) struct Bench {
    pub(super) binary: PathBuf,
    pub(super) dir: TempDir,
    pub(super) seed: u64,
    pub(super) window: usize,
}

pub(super) struct Subject {
    pub(super) client: Client,
    workers: JoinSet<Result<(), wakegraph_client::Error>>,
    controllers: Vec<&'static str>,
    reconciles: Arc<AtomicUsize>,
    process: Process,
    dir: TempDir,
}

impl Bench {
    /// Starts a service, and for each of `controllers` a worker that answers `done`.
    pub(super) async fn start(&self, rules: &str, controllers: &[&'static str]) -> Result<Subject> {
        self.start_on(None, rules, controllers).await
    }

    /// The same on PostgreSQL, if it is given. The service may then be a standby.
    pub(super) async fn start_on(
        &self,
        postgres: Option<&Postgres>,
        rules: &str,
        controllers: &[&'static str],
    ) -> Result<Subject> {
        self.start_in(scratch(self.dir.path())?, postgres, rules, controllers).await
    }

    /// Kills a service that keeps its store in a directory, and starts another on that store.
    pub(super) async fn restart(&self, mut subject: Subject, rules: &str) -> Result<Subject> {
        subject.workers.shutdown().await;
        subject.process.kill().await?;
        let subject = self.start_in(subject.dir, None, rules, &subject.controllers).await?;
        subject.ready().await?;
        Ok(subject)
    }

    async fn start_in(
        &self,
        dir: TempDir,
        postgres: Option<&Postgres>,
        rules: &str,
        controllers: &[&'static str],
    ) -> Result<Subject> {
        let (process, url) =
            service::start(&self.binary, dir.path(), postgres, rules, None).await?;
        let (client, mut workers) = (Client::new(&url)?, JoinSet::new());
        let reconciles = Arc::new(AtomicUsize::new(0));
        for &controller in controllers {
            let reconciles = reconciles.clone();
            let worker = Worker::new(client.clone(), controller).concurrency(self.window);
            workers.spawn(worker.run(move |_| {
                reconciles.fetch_add(1, Relaxed);
                ready(Ok::<_, Infallible>(Answer::done()))
            }));
        }
        let controllers = controllers.to_vec();
        Ok(Subject { client, workers, controllers, reconciles, process, dir })
    }
}

/// Waits until one of the replicas leads, and gives its index.
pub(super) async fn leader(replicas: &[Subject]) -> Result<usize> {
    let began = Instant::now();
    while began.elapsed() < PATIENCE {
        for (index, replica) in replicas.iter().enumerate() {
            if replica.client.check_ready().await.is_ok() {
                return Ok(index);
            }
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    bail!("no replica leads after {PATIENCE:?}")
}

impl Subject {
    pub(super) async fn ready(&self) -> Result<()> {
        leader(std::slice::from_ref(self)).await.map(drop)
    }

    pub(super) fn signal(&self, name: &str) -> Result<()> {
        self.process.signal(name)
    }

    /// Gives the seconds until the events were on disk. All of them must change something.
    pub(super) async fn commit(&self, events: impl Into<Bytes>) -> Result<f64> {
        let (events, began) = (events.into(), Instant::now());
        let reply = self.client.ingest(DEFAULT_CLUSTER, events).await?;
        ensure!(reply.applied > 0 && reply.unchanged + reply.stale == 0, "no work: {reply:?}");
        Ok(began.elapsed().as_secs_f64())
    }

    /// Commits objects a batch at a time, so that there may be any number of them.
    pub(super) async fn feed(&self, objects: impl Iterator<Item = Object>) -> Result<()> {
        let mut objects = objects.peekable();
        while objects.peek().is_some() {
            self.commit(workload::events(objects.by_ref().take(BATCH))).await?;
        }
        Ok(())
    }

    /// The same for JSON values. Gives the seconds that the commits took.
    pub(super) async fn feed_text(&self, values: impl Iterator<Item = String>) -> Result<f64> {
        let (mut values, mut took) = (values.peekable(), 0.0);
        while values.peek().is_some() {
            took += self.commit(values.by_ref().take(BATCH).collect::<String>()).await?;
        }
        Ok(took)
    }

    /// How many requests wait for the workers, or are with them.
    pub(super) async fn backlog(&self) -> Result<u64> {
        let mut backlog = 0;
        for controller in &self.controllers {
            let queue = self.client.controller(controller).await?.queue;
            backlog += queue.ready + queue.delayed + queue.leased;
        }
        Ok(backlog)
    }

    /// Waits until the workers have answered every request.
    pub(super) async fn drain(&self) -> Result<()> {
        let (mut least, mut since) = (u64::MAX, Instant::now());
        loop {
            match self.backlog().await? {
                0 => return Ok(()),
                backlog if backlog < least => (least, since) = (backlog, Instant::now()),
                backlog if since.elapsed() > PATIENCE => bail!("{backlog} requests are stuck"),
                _ => tokio::time::sleep(Duration::from_millis(50)).await,
            }
        }
    }

    /// What it has used once it has nothing left to do.
    pub(super) async fn settle(&self) -> Result<Usage> {
        self.drain().await?;
        Usage::at_rest(&[self.process.id]).await
    }

    pub(super) fn usage(&self) -> Result<Usage> {
        Usage::of(&[self.process.id])
    }

    pub(super) fn disk(&self) -> f64 {
        service::disk(&self.dir.path().join("data"))
    }

    pub(super) fn reconciles(&self) -> usize {
        self.reconciles.load(Relaxed)
    }

    pub(super) async fn stop(mut self) -> Result<()> {
        self.workers.shutdown().await;
        self.process.kill().await
    }
}
