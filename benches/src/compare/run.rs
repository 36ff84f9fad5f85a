//! One run of one side: its processes, its stand-in, and what they have used.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow};
use futures_util::future::select_all;
use parking_lot::Mutex;
use tempfile::TempDir;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::Bench;
use super::api::{self, Load};
use super::cluster::Cluster;
use super::journal::now;
use super::ledger::{Ledger, seconds};
use super::object::Change;
use super::side::{Job, Processes, Side};
use super::stage::Stage;
use crate::process::Usage;
use crate::service::{disk, scratch};

/// A side has lost a reconcile if it pays nothing for this long, and a little more for each object.
const PATIENCE: (Duration, Duration) = (Duration::from_secs(45), Duration::from_micros(200));
/// A side that is never idle is measured as it is after so many looks.
const LOOKS: u32 = 15;

pub(super) struct Run<'a> {
    bench: &'a Bench,
    side: Side,
    job: Job,
    objects: &'a [Change],
    stage: Stage,
    load: Arc<Mutex<Load>>,
    patience: Duration,
    processes: Processes,
    /// The stand-in, and the readers of the journals.
    tasks: JoinSet<Result<()>>,
    kubeconfig: PathBuf,
    dir: TempDir,
}

/// What has been used so far.
pub(super) struct Reading {
    /// By all of the side's processes.
    pub(super) side: Usage,
    pub(super) service: Usage,
    /// By the processes that the service wakes. It is nothing if there is no service.
    pub(super) subscribers: Usage,
    pub(super) stand_in: Usage,
    pub(super) load: Load,
    pub(super) reconciles: f64,
}

impl<'a> Run<'a> {
    /// `objects` is what the cluster has at first.
    pub(super) async fn new(
        bench: &'a Bench,
        side: Side,
        job: Job,
        objects: &'a [Change],
    ) -> Result<Self> {
        let (dir, mut tasks) = (scratch(bench.dir.path())?, JoinSet::new());
        let (cluster, kubeconfig) =
            (Cluster::new(job.resources(), objects), dir.path().join("kubeconfig"));
        let load = api::serve(cluster.clone(), &kubeconfig, &mut tasks).await?;
        let stage = Stage { cluster, ledger: Arc::new(Ledger::default().into()) };
        let (patience, processes) =
            (PATIENCE.0 + PATIENCE.1 * objects.len() as u32, Processes::default());
        Ok(Self {
            bench,
            side,
            job,
            objects,
            stage,
            load,
            patience,
            processes,
            tasks,
            kubeconfig,
            dir,
        })
    }

    /// Gives the time until every object has been reconciled.
    pub(super) async fn first_start(&mut self) -> Result<f64> {
        self.objects.iter().for_each(|object| self.stage.ledger.lock().charge(object, 0));
        let began = now();
        self.start().await?;
        Ok(seconds(began, self.during("the first start", Stage::paid).await?))
    }

    /// Waits until the side watches every kind.
    pub(super) async fn watching(&mut self) -> Result<()> {
        self.during("the wait for its watches", async |stage| stage.cluster.served().await).await
    }

    /// Sends a few changes, and gives the moment of their last reconcile.
    pub(super) async fn send(&mut self, changes: &[Change]) -> Result<u64> {
        changes.iter().for_each(|change| self.stage.apply(change.clone()));
        self.during("the wait for fresh events", Stage::paid).await
    }

    /// Kills the side, and gives the time from starting it again until it has reconciled `fresh`.
    /// Those are made only once the side watches, so a list cannot bring them.
    pub(super) async fn restart(&mut self, fresh: &[Change]) -> Result<f64> {
        self.kill().await?;
        self.stage.cluster.forget_watches();
        let began = now();
        self.start().await?;
        self.watching().await?;
        Ok(seconds(began, self.send(fresh).await?))
    }

    async fn start(&mut self) -> Result<()> {
        let Self { bench, side, job, .. } = *self;
        let started = side.start(job, &bench.programs, self.dir.path(), &self.kubeconfig);
        let journals;
        (self.processes, journals) = timeout(self.patience, started).await??;
        for journal in journals {
            self.tasks.spawn(self.stage.clone().read(journal));
        }
        Ok(())
    }

    pub(super) async fn kill(&mut self) -> Result<()> {
        let Processes { service, reconcilers } = std::mem::take(&mut self.processes);
        let journals = reconcilers.len();
        for process in reconcilers.into_iter().chain(service) {
            process.kill().await?;
        }
        // A journal ends with its process.
        for _ in 0..journals {
            self.tasks.join_next().await.expect("each journal has a reader")??;
        }
        Ok(())
    }

    /// The service's is the first.
    pub(super) fn ids(&self) -> Vec<u32> {
        let Processes { service, reconcilers } = &self.processes;
        service.iter().chain(reconcilers).map(|process| process.id).collect()
    }

    pub(super) fn read(&self) -> Result<Reading> {
        let ids = self.ids();
        let (service, subscribers) =
            if self.side.has_service() { ids.split_at(1) } else { Default::default() };
        Ok(Reading {
            side: Usage::of(&ids)?,
            service: Usage::of(service)?,
            subscribers: Usage::of(subscribers)?,
            stand_in: Usage::of(&[std::process::id()])?,
            load: *self.load.lock(),
            reconciles: self.stage.ledger.lock().reconciles as f64,
        })
    }

    /// Reads once the side is all but idle, so that work which it put off is counted.
    pub(super) async fn read_at_rest(&self) -> Result<Reading> {
        Usage::idle_for(&self.ids(), self.bench.arguments.rest, LOOKS).await?;
        self.read()
    }

    /// The size of the service's store, in MiB.
    pub(super) fn disk(&self) -> f64 {
        disk(&self.dir.path().join("data"))
    }

    /// Gives up on `work` if the side dies, or stops paying what it owes.
    pub(super) async fn during<T>(
        &mut self,
        phase: &str,
        work: impl AsyncFnOnce(&Stage) -> T,
    ) -> Result<T> {
        let Self { stage, patience, processes, tasks, .. } = self;
        let processes = processes.service.iter_mut().chain(&mut processes.reconcilers);
        let deaths = processes.map(|process| Box::pin(process.failure()));
        let failure = tokio::select! {
            outcome = work(stage) => return Ok(outcome),
            (error, ..) = select_all(deaths) => error,
            Some(ended) = tasks.join_next() => {
                ended?.err().unwrap_or_else(|| anyhow!("the side's journal ended"))
            }
            owed = stalled(&stage.ledger, *patience) => {
                anyhow!("nothing was paid for {patience:.0?}, with reconciles owed for {owed} events")
            }
        };
        Err(failure.context(format!("during {phase}")))
    }
}

/// Resolves with the backlog once no debt has been paid for `patience`.
async fn stalled(ledger: &Mutex<Ledger>, patience: Duration) -> usize {
    let began = now();
    loop {
        sleep(Duration::from_secs(1)).await;
        let ledger = ledger.lock();
        if seconds(ledger.paid_at.max(began), now()) > patience.as_secs_f64() {
            return ledger.backlog();
        }
    }
}
