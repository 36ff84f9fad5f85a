//! Prometheus metrics.
//!
//! The write path pays for a few counters per batch and per commit. All else is read from the
//! engine and the sources at a scrape, so a series goes when its controller or cluster does.
//!
//! A label's value is a constant, or the name of a rule or of a watched cluster. Nothing that comes
//! in an object or a URL is one.

mod readings;

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::metrics::info::Info;
use prometheus_client::registry::Registry;
use wakegraph_protocol::IngestReply;
use wakegraph_storage::{Batch, Error, Store, Table, Visitor};

pub(crate) use self::readings::{EngineReadings, Readings};

/// The bounds for a commit or an HTTP request.
pub const SECONDS: [f64; 13] =
    [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 5.0, 30.0];

/// Where events came from.
#[derive(Clone, Copy)]
pub(crate) enum Origin {
    Http,
    Watch,
}

/// What the write path counts.
pub(crate) struct Metrics {
    events: Family<[(&'static str, &'static str); 2], Counter>,
    /// The members of `events`, by origin and result.
    counters: [[Counter; 4]; 2],
    commit_seconds: Histogram,
    commit_bytes: Histogram,
    /// When the commit in progress began. One that hangs shows in no histogram.
    committing: Mutex<Option<Instant>>,
    started: Duration,
}

impl Metrics {
    pub(crate) fn new() -> Self {
        let events = Family::<_, Counter>::default();
        let counters = ["http", "watch"].map(|origin| {
            ["applied", "unchanged", "stale", "deleted"]
                .map(|result| events.get_or_create_owned(&[("origin", origin), ("result", result)]))
        });
        Self {
            events,
            counters,
            commit_seconds: Histogram::new(SECONDS),
            commit_bytes: Histogram::new(exponential_buckets(256.0, 4.0, 10)),
            committing: Mutex::default(),
            started: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(),
        }
    }

    pub(crate) fn count_events(&self, origin: Origin, batch: &IngestReply) {
        let counts = [batch.applied, batch.unchanged, batch.stale, batch.deleted.unwrap_or(0)];
        for (counter, count) in self.counters[origin as usize].iter().zip(counts) {
            counter.inc_by(count);
        }
    }

    /// The same store, with its commits measured.
    pub(crate) fn timed(self: &Arc<Self>, store: Arc<dyn Store>) -> Arc<dyn Store> {
        Arc::new(Timed { store, metrics: self.clone() })
    }

    pub(crate) fn register(&self, registry: &mut Registry) {
        let running = self.committing.lock().map(|began| began.elapsed()).unwrap_or_default();
        registry.register(
            "wakegraph_events",
            "Events and listed objects from `http` or a `watch`, which were `applied`, \
             `unchanged`, `stale`, or `deleted` because a list left them out. A list counts once \
             it is complete, and a dry run never does",
            self.events.clone(),
        );
        registry.register(
            "wakegraph_commit_duration_seconds",
            "How long commits took, with their sync",
            self.commit_seconds.clone(),
        );
        registry.register(
            "wakegraph_commit_size_bytes",
            "The size of the keys and values in each commit",
            self.commit_bytes.clone(),
        );
        registry.register(
            "wakegraph_commit_running_seconds",
            "How long the commit in progress has taken so far. A disk that hangs shows only here",
            ConstGauge::new(running.as_secs_f64()),
        );
        registry.register(
            "wakegraph_build",
            "The version that is running",
            Info::new([("version", env!("CARGO_PKG_VERSION"))]),
        );
        registry.register(
            "process_start_time_seconds",
            "When the service started, since the Unix epoch",
            ConstGauge::new(self.started.as_secs_f64()),
        );
        if let Some(bytes) = resident_bytes() {
            let help = "Resident memory, on Linux only";
            registry.register("process_resident_memory_bytes", help, ConstGauge::new(bytes));
        }
    }
}

/// Only Linux says.
fn resident_bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let size = status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?;
    Some(size.strip_suffix("kB")?.trim().parse::<u64>().ok()? << 10)
}

struct Timed {
    store: Arc<dyn Store>,
    metrics: Arc<Metrics>,
}

impl Store for Timed {
    fn commit(&self, batch: Batch) -> Result<(), Error> {
        let (bytes, began) = (batch.size(), Instant::now());
        *self.metrics.committing.lock() = Some(began);
        let outcome = self.store.commit(batch);
        *self.metrics.committing.lock() = None;
        // An empty commit only confirms that a shared store is still held.
        if bytes > 0 {
            self.metrics.commit_seconds.observe(began.elapsed().as_secs_f64());
            self.metrics.commit_bytes.observe(bytes as f64);
        }
        outcome
    }

    fn get(&self, table: Table, key: &[u8]) -> Result<Option<Vec<u8>>, Error> {
        self.store.get(table, key)
    }

    fn scan(&self, table: Table, visit: &mut Visitor<'_>) -> Result<(), Error> {
        self.store.scan(table, visit)
    }

    fn is_shared(&self) -> bool {
        self.store.is_shared()
    }

    fn lineage(&self) -> Option<&str> {
        self.store.lineage()
    }

    fn check(&self) -> Result<(), Error> {
        self.store.check()
    }
}
