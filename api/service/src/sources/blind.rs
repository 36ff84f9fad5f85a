//! What each controller is blind to. It is updated a cluster at a time, and subscribers hear only
//! of changes to their own controller's list.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use tokio::sync::watch;
use wakegraph_protocol::ClusterKind;

/// One controller's list, by cluster. No entry is empty.
#[derive(Clone, Default)]
pub(crate) struct Blind(BTreeMap<Arc<str>, Gaps>);

/// What a controller is blind to in one cluster. The two lists have no entry in common.
#[derive(Clone, PartialEq)]
pub(super) struct Gaps {
    pub(super) own: Arc<[ClusterKind]>,
    /// Shared by the controllers that need every kind, which may be hundreds.
    pub(super) common: Arc<[ClusterKind]>,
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
    pub(super) fn get(&self, controller: &str) -> Blind {
        self.0.get(controller).map(|list| list.borrow().clone()).unwrap_or_default()
    }

    pub(super) fn subscribe(&mut self, controller: &str) -> watch::Receiver<Blind> {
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
