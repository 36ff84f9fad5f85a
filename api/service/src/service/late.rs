//! Late reactions: the engine's search is kept going, and what it finds is checked and stored.

mod probe;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Weak};
use std::time::{Duration, SystemTime};

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use wakegraph_engine::{Baseline, Findings, LateTurn, Reaction, Time, Wanted};
use wakegraph_protocol::{LateFinding, ObjectRef};
use wakegraph_storage::Store;

use super::{Inner, Options, Service, Watched};
use crate::clock::RunningClock;
use crate::pipeline::{Lane, Moment};
use crate::{Error, meta};

/// Between turns while events flow or suspects are held.
const PAUSE: Duration = Duration::from_millis(250);
/// How long an answer waits for the writes that are being judged.
const PATIENCE: Duration = Duration::from_secs(3);
/// More than an event takes from being prepared to reaching the engine, once a flood has ebbed.
const IN_TRANSIT: Duration = Duration::from_millis(250);

/// What the service can have done in a cluster while it is connected.
pub trait Connection: Send + Sync {
    /// Patches annotations onto an object.
    fn annotate<'a>(
        &'a self,
        object: &'a ObjectRef,
        annotations: &'a BTreeMap<String, String>,
    ) -> BoxFuture<'a, Result<(), String>>;

    /// When the API server last answered a request.
    fn last_heard(&self) -> Option<SystemTime>;

    /// Sends it a cheap one.
    fn ping(&self) -> BoxFuture<'_, ()>;

    /// When each leader's Lease was acquired, under each name that it or its holder has.
    fn elections(&self) -> BoxFuture<'_, Result<Vec<(String, SystemTime)>, String>>;
}

pub(super) struct Late {
    /// Only what is durable.
    findings: Mutex<Findings>,
    /// Held from taking reactions until they are in `findings`.
    turn: tokio::sync::Mutex<()>,
    probing: tokio::sync::Mutex<()>,
    /// Changes when the engine may have work for a turn.
    news: watch::Sender<()>,
    connections: Mutex<HashMap<String, Weak<dyn Connection>>>,
    clock: RunningClock,
}

impl Options {
    /// How long a reaction must take to be late, unless none are looked for.
    pub(super) fn lateness(&self) -> Option<Duration> {
        (!self.no_late).then(|| self.late_after.unwrap_or(Duration::from_secs(5)))
    }
}

impl Late {
    pub(super) fn load(store: &dyn Store, options: &Options) -> Result<Self, Error> {
        Ok(Self {
            findings: meta::findings(store)?.into(),
            turn: Default::default(),
            probing: Default::default(),
            news: watch::Sender::default(),
            connections: Mutex::default(),
            clock: RunningClock::start(&options.clock),
        })
    }

    pub(super) fn poke(&self) {
        self.news.send_replace(());
    }

    /// The kind, manager, edge type and count of each finding.
    pub(super) fn counts(&self) -> Vec<([String; 3], u64)> {
        self.findings.lock().counts(self.clock.now())
    }

    pub(super) fn connection(&self, cluster: &str) -> Option<Arc<dyn Connection>> {
        self.connections.lock().get(cluster)?.upgrade()
    }
}

impl Watched {
    /// Lets the service use `connection` until it is dropped.
    pub fn connect(&self, connection: &Arc<dyn Connection>) {
        let mut connections = self.service().0.late.connections.lock();
        connections.retain(|_, it| it.strong_count() > 0);
        connections.insert(self.name().to_owned(), Arc::downgrade(connection));
    }
}

/// Takes turns for as long as the service lasts. An idle service takes none.
async fn search(service: Weak<Inner>, mut news: watch::Receiver<()>) {
    while news.changed().await.is_ok() {
        let Some(service) = service.upgrade().map(Service) else { return };
        match service.take_late_turns().await {
            Ok(Some(_)) => news.mark_changed(),
            Ok(None) => {}
            Err(Error::Stopped) => return,
            Err(error) => tracing::warn!(%error, "the search for late reactions has a gap"),
        }
        drop(service);
        sleep(PAUSE).await;
    }
}

impl Service {
    pub(super) fn start_late(&self) {
        if !self.0.options.no_late {
            tokio::spawn(search(Arc::downgrade(&self.0), self.0.late.news.subscribe()));
        }
    }

    /// Whether the search will ask who wrote the events that a watch is about to prepare.
    pub(super) fn needs_writers(&self, flooded_until: Option<Time>) -> bool {
        !self.0.options.no_late
            && flooded_until.is_none_or(|end| end <= self.0.late.clock.now() + IN_TRANSIT)
    }

    /// The late reactions of operators, in one cluster or in all. It includes the writes that have
    /// arrived so far, and waits a moment for those that are still being judged.
    pub async fn late(&self, cluster: Option<&str>) -> Result<Vec<LateFinding>, Error> {
        self.late_after()?;
        let judged = self.detach(|service| async move {
            let Some(until) = service.take_late_turns().await? else { return Ok(()) };
            sleep(service.0.late.clock.until(until)).await;
            service.take_late_turns().await.map(drop)
        });
        timeout(PATIENCE, judged).await.unwrap_or(Ok(()))?;
        let findings = self.0.late.findings.lock().clone();
        let (cluster, now) = (cluster.map(str::to_owned), self.0.late.clock.now());
        self.compute(move || Ok(findings.list(cluster.as_deref(), now))).await
    }

    /// Drops all findings.
    pub async fn clear_late(&self) -> Result<(), Error> {
        self.detach(|service| async move {
            let _turn = service.0.late.turn.lock().await;
            service.store_findings(|findings| *findings = Findings::default()).await
        })
        .await
    }

    pub(super) async fn forget_late(&self, cluster: &str) -> Result<(), Error> {
        let _turn = self.0.late.turn.lock().await;
        self.store_findings(|findings| findings.forget_cluster(cluster)).await
    }

    fn late_after(&self) -> Result<Duration, Error> {
        let off = "the service does not look for late reactions; start it without --no-late";
        self.0.options.lateness().ok_or_else(|| Error::Conflict(off.into()))
    }

    /// Takes turns until the engine has no more work, and says until when it holds suspects.
    async fn take_late_turns(&self) -> Result<Option<Time>, Error> {
        let mut baselines = Vec::new();
        loop {
            let turn = self.0.late.turn.lock().await;
            // The edges of new rules are all there only once their change has ended.
            let rules = self.0.rules.read().await;
            let taken = (self.0.pipeline)
                .submit(Lane::Query, move |engine, now| engine.late_turn(baselines, now));
            let (LateTurn { reactions, wanted, has_more, held_until, .. }, seen) =
                taken.await?.split();
            drop(rules);
            self.record_late(self.without_starts(reactions).await?).await?;
            drop(turn);
            if !has_more {
                return Ok(held_until);
            }
            baselines = Vec::new();
            if !wanted.is_empty() {
                let (service, moment) = (self.clone(), seen.moment());
                seen.durable().await?;
                baselines = self.compute(move || service.baselines(wanted, moment)).await?;
            }
        }
    }

    fn baselines(&self, wanted: Vec<Wanted>, moment: Moment) -> Result<Vec<Baseline>, Error> {
        wanted
            .into_iter()
            .map(|it| Ok(it.read(self.body_at(moment, it.id())?.as_deref())))
            .collect()
    }

    /// Leaves out the reactions of an operator that was starting: its Pod or its Lease is new.
    async fn without_starts(&self, reactions: Vec<Reaction>) -> Result<Vec<Reaction>, Error> {
        let (mut elections, mut starts, mut late) = (HashMap::new(), HashMap::new(), Vec::new());
        for reaction in reactions {
            let ObjectRef { cluster, group, .. } = reaction.object.clone();
            if !elections.contains_key(&cluster) {
                elections.insert(cluster.clone(), self.elections(&cluster).await);
            }
            let operator = (cluster.clone(), group, reaction.manager.clone());
            if !starts.contains_key(&operator) {
                let own = reaction.clone();
                let mut times = self.inquire(move |engine| engine.operator_starts(&own)).await?;
                let own = elections[&cluster].iter().filter(|it| reaction.may_be_by(&it.0));
                times.extend(own.map(|it| it.1));
                starts.insert(operator.clone(), times);
            }
            let since = reaction.running_since;
            late.extend(starts[&operator].iter().all(|it| *it <= since).then_some(reaction));
        }
        Ok(late)
    }

    async fn elections(&self, cluster: &str) -> Vec<(String, Time)> {
        let Some(connection) = self.0.late.connection(cluster) else { return Vec::new() };
        let elections = connection.elections().await.unwrap_or_else(|error| {
            tracing::warn!(
                cluster,
                error,
                "cannot list Leases, so an operator's start may look late"
            );
            Vec::new()
        });
        let time = |it: SystemTime| it.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        elections.into_iter().map(|(name, at)| (name, Time::from_unix(time(at)))).collect()
    }

    /// Gives the findings that the reactions are a part of. Hold `turn`.
    async fn record_late(&self, reactions: Vec<Reaction>) -> Result<Vec<LateFinding>, Error> {
        let mut touched = BTreeMap::new();
        if !reactions.is_empty() {
            let add = |findings: &mut Findings| {
                for it in reactions.into_iter().filter_map(|it| findings.add(it)) {
                    touched.insert(
                        [&it.group, &it.kind, &it.manager, &it.edge_type].map(String::clone),
                        it,
                    );
                }
            };
            self.store_findings(add).await?;
        }
        for LateFinding { kind, manager, edge_type, count, .. } in touched.values() {
            tracing::info!(kind, manager, edge_type, count, "an operator reacted late");
        }
        Ok(touched.into_values().collect())
    }

    async fn store_findings(&self, change: impl FnOnce(&mut Findings)) -> Result<(), Error> {
        let mut findings = self.0.late.findings.lock().clone();
        let was_empty = findings.is_empty();
        change(&mut findings);
        if !(was_empty && findings.is_empty()) {
            self.0.pipeline.commit(meta::findings_batch(&findings)).await?;
        }
        *self.0.late.findings.lock() = findings;
        Ok(())
    }
}
