//! The service: what can be asked of wakegraph, with no HTTP in it.

mod audit;
mod backup;
mod binding;
mod bodies;
mod delivery;
mod diagnosis;
mod feed;
mod fetch;
mod flaws;
mod health;
mod ingest;
mod late;
mod metrics;
mod questions;
mod recovery;
mod redaction;
mod restarts;
mod rules;
mod watched;

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Instant;

use futures_util::TryFutureExt;
use tokio::sync::{Mutex, RwLock, Semaphore};
use tokio_util::task::TaskTracker;
use tracing::Instrument;
use wakegraph_engine::{Engine, Knowledge, Preparer, Rules, Schemas};
use wakegraph_storage::{Bodies, Store};

pub use self::audit::Auditor;
pub use self::binding::Binding;
pub use self::delivery::{Frames, Subscription};
pub(crate) use self::diagnosis::SILENCE;
pub use self::feed::{Feed, Progress, Relist};
pub use self::fetch::Fetcher;
pub use self::late::Connection;
pub use self::watched::{Nudge, Watched};
use crate::admission::Admission;
use crate::clock::RunningClock;
use crate::meta::Meta;
use crate::metrics::Metrics;
use crate::pipeline::{Lane, Pipeline};
use crate::sources::Sources;
use crate::subscribers::Roster;
use crate::{Clock, Error, Executor, ManualClock, records};

/// The bytes of events that may be on their way to the disk, besides one body that overdraws.
const INGEST_BUDGET: u32 = 32 << 20;

/// What a service may do, and what it runs on.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Controllers may have a `nudge`, which writes to clusters.
    pub allow_nudge: bool,
    /// Controllers may have a `restart`, which does too.
    pub allow_restart: bool,
    /// The rules of RuleSets and ClusterRuleSets are deleted at the start.
    pub no_rule_sets: bool,
    /// The clusters whose ClusterRuleSets may concern all clusters.
    pub trusted_clusters: Vec<String>,
    /// Where edge types come from, besides users.
    pub knowledge: Knowledge,
    /// How long an operator's reaction must take to be late, if not five seconds.
    pub late_after: Option<std::time::Duration>,
    /// Late reactions are not looked for.
    pub no_late: bool,
    /// What timers, leases and debounces are measured by.
    pub clock: Clock,
    /// What a controller's `at` goes by, if not the wall clock that belongs to `clock`.
    pub wall_clock: Option<ManualClock>,
    /// Where the engine and the committer run.
    pub executor: Executor,
    /// How many objects one turn of the engine may wake or look at, if not the engine's default.
    pub slice: Option<usize>,
}

/// A running wakegraph. Clones share it.
///
/// A write that has begun is finished even if its caller's future is dropped.
#[derive(Clone)]
pub struct Service(Arc<Inner>);

/// Locks are taken in the order of their fields.
struct Inner {
    /// The rules in force. A change holds the lock from reading them to replacing them, and a
    /// question that must see one set of rules holds it shared.
    rules: RwLock<Arc<Rules>>,
    /// Held while a snapshot is applied or a cluster forgotten. Two snapshots that interleaved
    /// would delete each other's items.
    sweep: Mutex<()>,
    /// Whatever changes objects holds this shared, for one call to the engine at a time. Holding it
    /// exclusively pauses them all.
    gate: RwLock<Preparer>,
    /// Bounds the blocking threads in use.
    processors: Arc<Semaphore>,
    admission: Admission,
    list_limits: feed::ListLimits,
    pipeline: Pipeline,
    store: Arc<dyn Store>,
    backups: backup::Backups,
    bodies: Arc<Bodies>,
    digest_key: [u8; 32],
    /// The writes that take more than one call to the engine.
    writes: TaskTracker,
    rule_errors: rules::SourceErrors,
    /// Only for whoever holds `rules` exclusively.
    schemas: parking_lot::Mutex<Schemas>,
    late: late::Late,
    fetcher: std::sync::OnceLock<std::sync::Weak<dyn Fetcher>>,
    sources: Arc<Sources>,
    roster: Arc<Roster>,
    metrics: Arc<Metrics>,
    options: Options,
    /// Numbers workers and watches.
    next_id: AtomicU64,
}

impl Service {
    /// Loads the graph and the queues from `store`, and starts the write path.
    pub async fn start(store: Arc<dyn Store>, options: Options) -> Result<Self, Error> {
        let started = Instant::now();
        let service = options.executor.blocking(|| Self::load(store, options)).await?;
        if let Err(error) = service.refresh_rules().and_then(|()| service.recover()).await {
            service.shutdown().await;
            return Err(error);
        }
        let objects = service.query(|engine| Ok(engine.object_count())).await?;
        tracing::info!(objects, elapsed = ?started.elapsed(), "loaded the store");
        service.start_late();
        Ok(service)
    }

    fn load(store: Arc<dyn Store>, options: Options) -> Result<Self, Error> {
        let clock = RunningClock::start(&options.clock).with_wall(options.wall_clock.clone());
        let (backups, store) = backup::Backups::of(store);
        records::migrate(&*store)?;
        let Meta { digest_key, boot } = Meta::boot(&*store)?;
        let mut engine = records::restore(&*store, boot, clock.now())?;
        if let Some(objects) = options.slice {
            engine.set_slice(objects);
        }
        let schemas = rules::crds::resume(&*store, &mut engine, options.knowledge)?;
        redaction::redact_store(&*store, &mut engine, digest_key)?;
        let late = late::Late::load(&*store, &options)?;
        if let Some(long) = options.lateness() {
            engine.find_late(long);
        }
        let bodies = Arc::new(Bodies::load(&*store)?);
        let rules = engine.rules().clone();
        for rule in rules.needs().actions {
            if let Some(flag) = rule.lacks(options.allowed()) {
                let controller = &rule.controller;
                tracing::warn!(controller, "its action waits until the service has {flag}");
            }
        }
        // More than the cores, so that a few huge bodies do not keep small ones waiting.
        let processors = 2 + std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let metrics = Arc::new(Metrics::new());
        let timed = metrics.timed(store.clone());
        Ok(Self(Arc::new(Inner {
            gate: RwLock::new(Preparer::new(rules.clone(), digest_key)),
            rules: RwLock::new(rules),
            sweep: Mutex::default(),
            processors: Arc::new(Semaphore::new(processors)),
            admission: Admission::new(INGEST_BUDGET),
            list_limits: feed::ListLimits::default(),
            pipeline: Pipeline::start(engine, clock, options.executor, timed, bodies.clone())?,
            store,
            backups,
            bodies,
            digest_key,
            writes: TaskTracker::new(),
            rule_errors: rules::SourceErrors::default(),
            schemas: schemas.into(),
            late,
            fetcher: Default::default(),
            sources: Arc::default(),
            roster: Arc::default(),
            metrics,
            options,
            next_id: AtomicU64::new(1),
        })))
    }

    /// Resolves when a commit fails or a thread dies. From then on every call fails, and the
    /// program should exit: a restart carries on from the last commit.
    pub async fn failed(&self) -> Error {
        self.0.pipeline.failed().await
    }

    /// Finishes the writes in progress, makes a last commit and ends the threads. Stop whatever
    /// feeds the service first; later calls fail with [`Error::Stopped`].
    pub async fn shutdown(&self) {
        self.0.writes.close();
        self.0.writes.wait().await;
        self.0.pipeline.stop().await;
    }

    /// Why the service has failed, if it has.
    pub fn failure(&self) -> Option<&Error> {
        self.0.pipeline.failure()
    }

    /// Reads from the engine. The answer holds only what is durable.
    pub async fn query<T: Send + 'static>(
        &self,
        query: impl FnOnce(&Engine) -> Result<T, wakegraph_engine::Error> + Send + 'static,
    ) -> Result<T, Error> {
        let reader = crate::current_reader();
        self.0.pipeline.call(Lane::Query, |engine, _| engine.as_reader(reader, query)).await
    }

    /// Runs work that would hold up an async thread.
    pub async fn compute<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let processor = self.0.processors.clone().acquire_owned().await;
        let work = move || {
            let _processor = processor;
            work()
        };
        self.0.options.executor.blocking(work).await
    }

    /// Runs a write of several steps as its own task, so that it is never left half done.
    async fn detach<T, F>(&self, write: impl FnOnce(Self) -> F) -> Result<T, Error>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, Error>> + Send + 'static,
    {
        self.0.writes.spawn(write(self.clone()).in_current_span()).await?
    }
}

/// Refuses what cannot be a cluster's name. Names such as `admin@prod` or an ARN are fine.
pub fn check_cluster(name: &str) -> Result<(), Error> {
    let fault = match name {
        "*" => "here a request concerns one cluster",
        _ if name.is_empty() || name.len() > 253 => "a name has 1 to 253 bytes",
        _ if name.contains(|c: char| c == '*' || c.is_whitespace() || c.is_control()) => {
            "a name has no `*`, spaces or control characters"
        }
        _ => return Ok(()),
    };
    Err(Error::Invalid(format!("{name:?} is not a cluster's name: {fault}")))
}
