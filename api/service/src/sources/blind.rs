//! What each controller is blind to. It is updated a cluster at a time, and subscribers hear only
//! of changes to their own controller's list.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use tokio::sync::watch;
use wakegraph_engine::{Blindness, Engine};
use wakegraph_protocol::{BlindReason, ClusterKind, GroupKind, SourceState};

use super::{Cluster, Sources};

/// One controller's list, by cluster. No entry is empty.
#[derive(Clone, Default)]
pub(crate) struct Blind(BTreeMap<Arc<str>, Gaps>);

/// What a controller is blind to in one cluster. The two lists have no entry in common.
#[derive(Clone, PartialEq)]
pub(super) struct Gaps {
    own: Arc<[ClusterKind]>,
    /// Shared by the controllers that need every kind, which may be hundreds.
    common: Arc<[ClusterKind]>,
}

impl Gaps {
    fn len(&self) -> usize {
        self.own.len() + self.common.len()
    }
}

impl Blind {
    pub(crate) fn len(&self) -> usize {
        self.0.values().map(Gaps::len).sum()
    }

    pub(crate) fn to_vec(&self) -> Vec<ClusterKind> {
        let all = self.0.values().flat_map(|gaps| gaps.own.iter().chain(&*gaps.common));
        let mut all = Vec::from_iter(all.cloned());
        all.sort();
        all
    }
}

/// The lists of the controllers that are blind or have subscribers.
#[derive(Default)]
pub(super) struct BlindLists(HashMap<Arc<str>, watch::Sender<Blind>>);

impl BlindLists {
    fn get(&self, controller: &str) -> Blind {
        self.0.get(controller).map(|list| list.borrow().clone()).unwrap_or_default()
    }

    fn subscribe(&mut self, controller: &str) -> watch::Receiver<Blind> {
        if !self.0.contains_key(controller) {
            self.sweep();
        }
        self.0.entry(controller.into()).or_default().subscribe()
    }

    /// Replaces one cluster's part of every list. A controller that is left out sees all of it.
    pub(super) fn replace(&mut self, cluster: &str, mut gaps: HashMap<Arc<str>, Gaps>) {
        gaps.retain(|_, gaps| gaps.len() > 0);
        for controller in gaps.keys() {
            self.0.entry(controller.clone()).or_default();
        }
        let cluster = Arc::<str>::from(cluster);
        for (controller, list) in &self.0 {
            list.send_if_modified(|Blind(list)| match gaps.get(controller) {
                Some(new) => list.insert(cluster.clone(), new.clone()).as_ref() != Some(new),
                None => list.remove(&cluster).is_some(),
            });
        }
        self.sweep();
    }

    fn sweep(&mut self) {
        self.0.retain(|_, list| !list.is_closed() || !list.borrow().0.is_empty());
    }
}

impl Sources {
    /// What a controller is blind to, as of each cluster's last [`refresh_blind`](Self::refresh_blind).
    pub(crate) fn blind(
        &self,
        engine: &Engine,
        controller: &str,
    ) -> Result<Blind, wakegraph_engine::Error> {
        engine.check_controller(controller)?;
        Ok(self.last_blind(controller))
    }

    /// The same, and nothing for a controller that does not exist.
    pub(crate) fn last_blind(&self, controller: &str) -> Blind {
        self.blind.lock().get(controller)
    }

    /// Says which kinds' CRDs the controllers wait for, whether or not any cluster is watched.
    pub(crate) fn set_awaited(&self, awaited: impl Iterator<Item = (Arc<str>, Vec<ClusterKind>)>) {
        let gaps = |kinds: Vec<_>| Gaps { own: kinds.into(), common: Arc::default() };
        let awaited = awaited.map(|(controller, kinds)| (controller, gaps(kinds)));
        // No cluster has this name.
        self.blind.lock().replace("*", awaited.collect());
    }

    pub(crate) fn follow_blind(&self, controller: &str) -> watch::Receiver<Blind> {
        self.blind.lock().subscribe(controller)
    }

    /// The clusters whose part of `blind` may be out of date.
    pub(crate) fn awaiting_refresh(&self) -> Vec<String> {
        let clusters = self.clusters.lock();
        clusters
            .iter()
            .filter(|(_, it)| it.awaits_refresh())
            .map(|(name, _)| name.clone())
            .collect()
    }

    /// Brings one cluster's part of every controller's `blind` up to date.
    pub(crate) fn refresh_blind(&self, engine: &mut Engine, name: &str) {
        let mut clusters = self.clusters.lock();
        let Some(cluster) = clusters.get_mut(name).filter(|it| it.awaits_refresh()) else { return };
        cluster.blind_inputs.iter_mut().for_each(watch::Receiver::mark_unchanged);
        let blindness = engine.blind_in(name, |kind| cluster.state(kind));
        self.blind.lock().replace(name, cluster.gaps(name, &blindness));
    }
}

impl Cluster {
    fn awaits_refresh(&self) -> bool {
        self.blind_inputs.iter().any(|input| input.has_changed().unwrap_or(false))
    }

    /// Each controller's entries for this cluster, with their reasons.
    fn gaps(&self, name: &str, blindness: &[Blindness]) -> HashMap<Arc<str>, Gaps> {
        let mut reasons = HashMap::new();
        let mut describe = |kind: &GroupKind| {
            let mut entry =
                ClusterKind::new(name.to_owned(), kind.group.clone(), kind.kind.clone());
            entry.reason = *reasons.entry(kind.clone()).or_insert_with(|| {
                let gap = self.coverage_of(self.watches.get_key_value(kind)).gap(kind, None);
                // A controller is also blind to a kind that its rule names and no cluster serves.
                gap.unwrap_or(BlindReason::NotWatched)
            });
            entry
        };
        let is_behind = |kind: &&GroupKind| {
            !matches!(self.state(kind), SourceState::Synced | SourceState::NotServed)
        };
        let every_kind = blindness.iter().any(|it| it.needs_every_kind).then(|| self.every_kind());
        let behind = BTreeSet::from_iter(every_kind.into_iter().flatten().filter(is_behind));
        let common: Arc<[_]> = behind.iter().map(|kind| describe(kind)).collect();
        let gaps = blindness.iter().map(|it| {
            let own =
                it.kinds.iter().filter(|kind| !(it.needs_every_kind && behind.contains(kind)));
            let common = if it.needs_every_kind { common.clone() } else { Arc::default() };
            (it.controller.clone(), Gaps { own: own.map(&mut describe).collect(), common })
        });
        gaps.collect()
    }
}
