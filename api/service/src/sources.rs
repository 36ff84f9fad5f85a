//! How the watched clusters and their watches fare. None of it is stored.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::{Arc, Weak};
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use tokio::sync::watch;
use wakegraph_engine::{Coverage, Engine, Scope, Served, Watches};
use wakegraph_protocol::{
    BlindReason, ClusterKind, ClusterStatus, GroupKind, SourceState, SourceStatus, Status,
};

use crate::Error;

/// Held while a watch reads its position or writes, so that a write that outlives a cancelled
/// watch is done before its successor starts.
pub(crate) type Turn = tokio::sync::Mutex<()>;

#[derive(Default)]
pub(crate) struct Sources {
    clusters: Mutex<BTreeMap<String, Cluster>>,
    turns: Mutex<Vec<(Scope, Weak<Turn>)>>,
    changes: watch::Sender<()>,
}

#[derive(Default)]
struct Cluster {
    /// `None` until the first try has ended.
    connection: Option<Result<(), String>>,
    /// The watches of each kind: one for each namespace, and for a moment one that is ending.
    watches: BTreeMap<GroupKind, BTreeMap<u64, Health>>,
    served: Option<Arc<Served>>,
    /// The rest, as questions read it. Made when one is asked, and dropped by [`changing`].
    coverage: OnceCell<Arc<Coverage>>,
}

struct Health {
    scope: Scope,
    state: SourceState,
    error: Option<String>,
    since: SystemTime,
    /// The fault that the log has been told of, and not of its end.
    logged: Option<SourceState>,
}

/// How one cluster's watches fare.
#[derive(Debug)]
pub(crate) struct Summary {
    pub(crate) cluster: String,
    pub(crate) connected: bool,
    pub(crate) states: Vec<SourceState>,
    /// The longest that one of them has been out of sync. An absent kind has nothing to miss.
    pub(crate) stale: Duration,
}

impl Sources {
    /// Changes whenever what a controller is blind to may have.
    pub(crate) fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    pub(crate) fn is_watched(&self, cluster: &str) -> bool {
        self.clusters.lock().contains_key(cluster)
    }

    pub(crate) fn add_cluster(&self, name: &str) -> Result<(), Error> {
        self.edit(|clusters| match clusters.contains_key(name) {
            true => Err(Error::Conflict(format!("cluster {name:?} is watched already"))),
            false => {
                clusters.insert(name.to_owned(), Cluster::default());
                Ok(())
            }
        })
    }

    pub(crate) fn remove_cluster(&self, name: &str) {
        self.edit(|clusters| clusters.remove(name));
    }

    pub(crate) fn set_connection(&self, name: &str, connection: Result<(), String>) {
        self.edit(|clusters| {
            let old = changing(clusters, name)?.connection.replace(connection.clone());
            match connection {
                _ if old.is_some_and(|old| old.is_ok() == connection.is_ok()) => {}
                Ok(()) => tracing::info!(cluster = name, "connected to a cluster"),
                Err(error) => tracing::warn!(cluster = name, error, "cannot reach a cluster"),
            }
            Some(())
        });
    }

    /// No controller's `blind` depends on this, so it is not one of the `changes`.
    pub(crate) fn set_served(&self, name: &str, served: Served) {
        if let Some(cluster) = changing(&mut self.clusters.lock(), name) {
            cluster.served = Some(Arc::new(served));
        }
    }

    pub(crate) fn add_watch(&self, scope: &Scope, id: u64) -> Arc<Turn> {
        let (state, since) = (SourceState::Syncing, SystemTime::now());
        let health = Health { scope: scope.clone(), state, error: None, since, logged: None };
        self.edit(|clusters| {
            let watches = &mut changing(clusters, &scope.cluster)?.watches;
            watches.entry(scope.kind.clone()).or_default().insert(id, health)
        });
        let mut turns = self.turns.lock();
        turns.retain(|(_, turn)| turn.strong_count() > 0);
        let held = turns.iter().filter(|it| it.0 == *scope).find_map(|it| it.1.upgrade());
        held.unwrap_or_else(|| {
            let turn = Arc::default();
            turns.push((scope.clone(), Arc::downgrade(&turn)));
            turn
        })
    }

    pub(crate) fn remove_watch(&self, scope: &Scope, id: u64) {
        self.edit(|clusters| {
            let watches = &mut changing(clusters, &scope.cluster)?.watches;
            watches.get_mut(&scope.kind)?.remove(&id);
            watches.retain(|_, of_kind| !of_kind.is_empty());
            Some(())
        });
    }

    pub(crate) fn set_state(
        &self,
        scope: &Scope,
        id: u64,
        state: SourceState,
        error: Option<String>,
    ) {
        self.edit(|clusters| {
            let cluster = changing(clusters, &scope.cluster)?;
            let is_known = state == SourceState::Failing && cluster.has_logged(&error);
            let health = cluster.watches.get_mut(&scope.kind)?.get_mut(&id)?;
            if (health.state == SourceState::Synced) != (state == SourceState::Synced) {
                health.since = SystemTime::now();
            }
            (health.state, health.error) = (state, error);
            (!is_known).then(|| health.log())
        });
    }

    pub(crate) fn blind(
        &self,
        engine: &Engine,
        controller: &str,
    ) -> Result<Vec<ClusterKind>, wakegraph_engine::Error> {
        let clusters = self.clusters.lock();
        let names: Vec<_> = clusters.keys().map(String::as_str).collect();
        let mut blind =
            engine.blind(controller, &names, |name, kind| clusters[name].state(kind))?;
        for it in &mut blind {
            let gap =
                clusters[&it.cluster].coverage().gap(&GroupKind::new(&it.group, &it.kind), None);
            // A controller is also blind to a kind that its rule names and no cluster serves.
            it.reason = gap.unwrap_or(BlindReason::NotWatched);
        }
        Ok(blind)
    }

    pub(crate) fn watches(&self) -> Watches {
        self.clusters
            .lock()
            .iter()
            .map(|(name, it)| (name.clone(), it.coverage().clone()))
            .collect()
    }

    pub(crate) fn status(&self, engine: &Engine) -> Status {
        let mut status = Status::new(engine.object_count());
        status.known_clusters = engine.known_clusters(&self.watches());
        for (name, cluster) in &*self.clusters.lock() {
            let mut summary = ClusterStatus::new(name.clone(), cluster.connection == Some(Ok(())));
            summary.error = cluster.connection.clone().and_then(Result::err);
            status.clusters.push(summary);
            status.sources.extend(cluster.healths().map(|health| health.describe(engine)));
        }
        status
    }

    pub(crate) fn summaries(&self) -> Vec<Summary> {
        let is_stale =
            |it: &&Health| !matches!(it.state, SourceState::Synced | SourceState::NotServed);
        let summarize = |(name, cluster): (&String, &Cluster)| {
            let since = cluster.healths().filter(is_stale).map(|it| it.since).min();
            Summary {
                cluster: name.clone(),
                connected: cluster.connection == Some(Ok(())),
                states: cluster.healths().map(|it| it.state).collect(),
                stale: since.and_then(|since| since.elapsed().ok()).unwrap_or_default(),
            }
        };
        self.clusters.lock().iter().map(summarize).collect()
    }

    fn edit<T>(&self, edit: impl FnOnce(&mut BTreeMap<String, Cluster>) -> T) -> T {
        let outcome = edit(&mut self.clusters.lock());
        self.changes.send_replace(());
        outcome
    }
}

fn changing<'c>(
    clusters: &'c mut BTreeMap<String, Cluster>,
    name: &str,
) -> Option<&'c mut Cluster> {
    let cluster = clusters.get_mut(name)?;
    cluster.coverage.take();
    Some(cluster)
}

impl Cluster {
    fn coverage(&self) -> &Arc<Coverage> {
        self.coverage.get_or_init(|| {
            let watches = self.watches.iter().map(|(kind, watches)| {
                (kind.clone(), watches.values().map(Health::status).collect())
            });
            let (connection, served) = (self.connection.clone(), self.served.clone());
            Arc::new(Coverage { connection, served, watches: watches.collect() })
        })
    }

    fn healths(&self) -> impl Iterator<Item = &Health> {
        self.watches.values().flat_map(BTreeMap::values)
    }

    /// The state of a kind's worst watch.
    fn state(&self, kind: &GroupKind) -> SourceState {
        let states = self.watches.get(kind).into_iter().flat_map(BTreeMap::values);
        let worst = states.map(|health| health.state).max_by_key(|state| match state {
            SourceState::Synced => 0,
            SourceState::NotServed => 1,
            _ => 2,
        });
        worst.unwrap_or(SourceState::Syncing)
    }

    /// Whether the log has this failure already: an outage is one line, not one for each kind.
    fn has_logged(&self, error: &Option<String>) -> bool {
        matches!(self.connection, Some(Err(_)))
            || self.healths().any(|it| it.logged.is_some() && it.error == *error)
    }
}

impl Health {
    fn log(&mut self) {
        let Scope { cluster, kind, namespace, .. } = &self.scope;
        let (state, error) = (self.state, self.error.as_deref());
        match state {
            // Whether an absent kind is a fault is for whoever watches to say.
            SourceState::Syncing | SourceState::NotServed => {}
            SourceState::Synced if self.logged.take().is_some() => {
                tracing::info!(cluster, %kind, namespace, "a watch is in sync again");
            }
            SourceState::Synced => {}
            _ if self.logged.replace(state) == Some(state) => {}
            _ => tracing::warn!(cluster, %kind, namespace, %state, error, "a watch is not in sync"),
        }
    }

    fn status(&self) -> SourceStatus {
        let Scope { cluster, kind, namespace, .. } = self.scope.clone();
        let since = humantime::format_rfc3339_seconds(self.since).to_string();
        let mut status = SourceStatus::new(cluster, kind.group, kind.kind, self.state, since);
        (status.namespace, status.error) = (namespace, self.error.clone());
        status
    }

    fn describe(&self, engine: &Engine) -> SourceStatus {
        let mut status = self.status();
        status.resource_version = engine.position(&self.scope).map(|it| it.version.clone());
        status.unreadable = engine.unreadable(&self.scope);
        status
    }
}
