//! One run of one side: first start, stream, paced stream, restart. Nothing here knows the side.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use futures_util::future::select_all;
use parking_lot::Mutex;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::ChildStdout;
use tokio::task::JoinSet;
use tokio::time::{Instant, interval, sleep};

use super::api;
use super::cluster::Cluster;
use super::journal::now;
use super::ledger::Ledger;
use super::script::Script;
use super::side::{Programs, Side};
use crate::process::{Process, Usage};
use crate::report::{figure, percentile};
use crate::service::{disk, scratch};
use crate::workload::{Kind, Object, Workload};

/// 200 events a second.
const PACE: Duration = Duration::from_millis(5);
/// Events are let out this many at a time, once both watches have taken the last lot. Otherwise the
/// Secrets, which are few and small, would all arrive first and their wakes would merge.
const STEP: usize = 200;

/// Times are in seconds unless they are named otherwise, and sizes in MiB.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Figures {
    pub(super) first_start: f64,
    pub(super) first_start_cpu: f64,
    pub(super) events_a_second: f64,
    pub(super) reconciles: f64,
    pub(super) stream_cpu: f64,
    pub(super) subscriber_cpu: f64,
    pub(super) harness_cpu: f64,
    pub(super) resident: f64,
    pub(super) subscriber_resident: f64,
    pub(super) peak: f64,
    pub(super) disk: f64,
    pub(super) p50_ms: f64,
    pub(super) p99_ms: f64,
    pub(super) restart: f64,
}

pub(super) struct Run<'a> {
    side: Side,
    programs: &'a Programs,
    script: &'a Script,
    stage: Stage,
    patience: Duration,
    processes: Vec<Process>,
    /// The stand-in, and the reader of the journal.
    tasks: JoinSet<Result<()>>,
    kubeconfig: PathBuf,
    dir: TempDir,
}

/// What a side is given, and what it has done about it.
#[derive(Clone)]
struct Stage {
    cluster: Arc<Cluster>,
    ledger: Arc<Mutex<Ledger>>,
}

impl<'a> Run<'a> {
    /// `events` is the length of the longest stream.
    pub(super) async fn new(
        side: Side,
        programs: &'a Programs,
        script: &'a Script,
        parent: &Path,
        events: usize,
    ) -> Result<Self> {
        let (dir, mut tasks, cluster) = (scratch(parent)?, JoinSet::new(), Cluster::new(script));
        let kubeconfig = dir.path().join("kubeconfig");
        api::serve(cluster.clone(), &kubeconfig, &mut tasks).await?;
        let stage = Stage { cluster, ledger: Arc::new(Ledger::new(script.pods.clone()).into()) };
        let work = script.objects.len() + events + script.paced.len();
        let patience = Duration::from_secs(120) + PACE * work as u32;
        let processes = Vec::new();
        Ok(Self { side, programs, script, stage, patience, processes, tasks, kubeconfig, dir })
    }

    pub(super) async fn measure(mut self) -> Result<Figures> {
        let (stage, script, harness) = (self.stage.clone(), self.script, [std::process::id()]);
        let mut figures = Figures { first_start: self.first_start().await?, ..Figures::default() };

        // Any process after the first is wakegraph's subscriber.
        let ids = self.ids();
        let before = Usage::at_rest(&ids).await?;
        let (subscriber_before, harness_before) = (Usage::of(&ids[1..])?, Usage::of(&harness)?);
        stage.ledger.lock().reconciles = 0;
        let took = self.guard("the stream", stage.stream(&script.burst)).await?;
        let after = Usage::at_rest(&ids).await?;
        let subscriber = Usage::of(&ids[1..])?;
        figures.first_start_cpu = before.cpu;
        figures.events_a_second = script.burst.len() as f64 / took;
        figures.reconciles = stage.ledger.lock().reconciles as f64;
        figures.stream_cpu = after.cpu - before.cpu;
        figures.subscriber_cpu = subscriber.cpu - subscriber_before.cpu;
        figures.harness_cpu = Usage::of(&harness)?.cpu - harness_before.cpu;
        figures.resident = after.resident;
        figures.subscriber_resident = subscriber.resident;
        figures.disk = disk(&self.dir.path().join("data"));

        let latencies = self.guard("the paced stream", stage.paced(&script.paced)).await??;
        figures.p50_ms = percentile(&latencies, 0.5) * 1000.0;
        figures.p99_ms = percentile(&latencies, 0.99) * 1000.0;
        figures.peak = Usage::of(&ids)?.peak;

        figures.restart = self.restart().await?;
        self.kill().await?;
        Ok(figures)
    }

    /// Streams one lot of `events` after another, for a profiler to watch.
    pub(super) async fn keep_busy(
        mut self,
        workload: &mut Workload,
        events: usize,
        duration: Duration,
    ) -> Result<()> {
        ensure!(self.side != Side::ControllerRuntimeProtobuf, "--keep-busy streams only JSON");
        println!("first start: {} s", figure(self.first_start().await?));
        println!("process ids: {:?}", self.ids());
        let (stage, end) = (self.stage.clone(), Instant::now() + duration);
        while Instant::now() < end {
            let changes: Vec<_> = workload.changes(events).collect();
            let before = Usage::of(&self.ids())?;
            let took = self.guard("the stream", stage.stream(&changes)).await?;
            let after = Usage::of(&self.ids())?;
            println!(
                "{} events a second, {} µs of CPU an event, {} MiB resident",
                figure(events as f64 / took),
                figure((after.cpu - before.cpu) * 1e6 / events as f64),
                figure(after.resident),
            );
        }
        self.kill().await
    }

    async fn first_start(&mut self) -> Result<f64> {
        let stage = self.stage.clone();
        let pods = self.script.objects.iter().filter(|object| object.kind == Kind::Pod);
        pods.for_each(|pod| stage.ledger.lock().charge(pod));
        let began = now();
        self.start().await?;
        let paid = self.guard("the first start", stage.paid()).await?;
        self.guard("the first start", stage.cluster.served()).await?;
        Ok(seconds(began, paid))
    }

    /// The fresh events are made only once the side watches, so a list cannot bring them.
    async fn restart(&mut self) -> Result<f64> {
        self.kill().await?;
        let (stage, script) = (self.stage.clone(), self.script);
        stage.cluster.forget_watches();
        let began = now();
        self.start().await?;
        self.guard("the restart", stage.cluster.served()).await?;
        script.fresh.iter().for_each(|change| stage.apply(change));
        Ok(seconds(began, self.guard("the restart", stage.paid()).await?))
    }

    async fn start(&mut self) -> Result<()> {
        let started = self.programs.start(self.side, self.dir.path(), &self.kubeconfig);
        let (processes, journal) = tokio::time::timeout(self.patience, started).await??;
        self.processes = processes;
        self.tasks.spawn(self.stage.clone().read(journal));
        Ok(())
    }

    async fn kill(&mut self) -> Result<()> {
        while let Some(process) = self.processes.pop() {
            process.kill().await?;
        }
        // The journal ends with its process.
        self.tasks.join_next().await.context("no journal was being read")??
    }

    fn ids(&self) -> Vec<u32> {
        self.processes.iter().map(|process| process.id).collect()
    }

    /// Gives up on `work` if the side dies or takes absurdly long.
    async fn guard<T>(&mut self, phase: &str, work: impl Future<Output = T>) -> Result<T> {
        let deaths = self.processes.iter_mut().map(|process| Box::pin(process.failure()));
        let failure = tokio::select! {
            outcome = work => return Ok(outcome),
            (error, ..) = select_all(deaths) => error,
            Some(ended) = self.tasks.join_next() => {
                ended?.err().unwrap_or_else(|| anyhow!("the side's journal ended"))
            }
            () = sleep(self.patience) => {
                let owed = self.stage.ledger.lock().owed;
                anyhow!("gave up after {:?}, with {owed} reconciles owed", self.patience)
            }
        };
        Err(failure.context(format!("during {phase}")))
    }
}

impl Stage {
    fn apply(&self, change: &Object) {
        self.ledger.lock().charge(change);
        self.cluster.apply(change);
    }

    /// Waits until no reconcile is owed, and gives the time of the last that was.
    async fn paid(&self) -> u64 {
        while self.ledger.lock().owed > 0 {
            sleep(Duration::from_millis(20)).await;
        }
        self.ledger.lock().paid_at
    }

    /// Gives the time from the first event to the last reconcile.
    async fn stream(&self, changes: &[Object]) -> f64 {
        let began = now();
        for step in changes.chunks(STEP) {
            step.iter().for_each(|change| self.apply(change));
            self.cluster.served().await;
        }
        seconds(began, self.paid().await)
    }

    /// Gives the time from each change of a Secret to the reconcile of the last of its Pods.
    async fn paced(&self, changes: &[Object]) -> Result<Vec<f64>> {
        self.ledger.lock().keep_history();
        let (mut pace, mut secrets) = (interval(PACE), Vec::new());
        for change in changes {
            pace.tick().await;
            secrets.extend((change.kind == Kind::Secret).then(|| (change, now())));
            self.apply(change);
        }
        self.paid().await;
        let ledger = self.ledger.lock();
        let latency = |(secret, sent)| Some(seconds(sent, ledger.reached_all(secret)?));
        secrets.into_iter().map(latency).collect::<Option<_>>().context("a reconcile is missing")
    }

    async fn read(self, journal: ChildStdout) -> Result<()> {
        let (mut journal, mut line) = (BufReader::with_capacity(64 << 10, journal), String::new());
        // A kill may cut the last line short.
        while journal.read_line(&mut line).await? > 0 && line.ends_with('\n') {
            self.ledger.lock().credit(&line)?;
            line.clear();
        }
        Ok(())
    }
}

fn seconds(from: u64, to: u64) -> f64 {
    (to as f64 - from as f64) / 1e6
}
