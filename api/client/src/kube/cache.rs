//! How far a store has got. It keeps no version, but it is at least as new as its newest object.

use std::hash::Hash;
use std::time::Instant;

use kube::Resource;
use kube::runtime::reflector::Store;
use parking_lot::Mutex;
use wakegraph_protocol::{GroupKind, ReconcileRequest};

/// A scan's result is reused for this many times as long as the scan took.
const REST: u32 = 10;

pub(super) struct Cache {
    pub(super) kind: GroupKind,
    scan: Box<dyn Fn() -> Option<u64> + Send + Sync>,
    /// The newest version at the last scan, and when the next may be.
    scanned: Mutex<(Option<u64>, Instant)>,
}

impl Cache {
    pub(super) fn new<K>(store: Store<K>, dyntype: &K::DynamicType) -> Self
    where
        K: Resource + Clone + Send + Sync + 'static,
        K::DynamicType: Eq + Hash + Clone + Send + Sync,
    {
        Self {
            kind: GroupKind::new(&K::group(dyntype), &K::kind(dyntype)),
            scan: Box::new(move || store.state().iter().filter_map(|it| version(&**it)).max()),
            scanned: Mutex::new((None, Instant::now())),
        }
    }

    /// Says so if the store has not reached the request's `after`. `seen` is a version that is in it.
    pub(super) fn lag(&self, request: &ReconcileRequest, seen: Option<u64>) -> Option<String> {
        let after = request.after.iter().find(|after| {
            after.cluster == request.object.cluster
                && GroupKind::new(&after.group, &after.kind) == self.kind
        })?;
        let wanted: u64 = after.resource_version.parse().ok()?;
        (seen < Some(wanted) && self.newest() < Some(wanted))
            .then(|| format!("the worker's store of {} has not reached {wanted}", self.kind))
    }

    fn newest(&self) -> Option<u64> {
        let mut scanned = self.scanned.lock();
        let start = Instant::now();
        if start >= scanned.1 {
            *scanned = ((self.scan)(), Instant::now() + start.elapsed() * REST);
        }
        scanned.0
    }
}

pub(super) fn version(object: &impl Resource) -> Option<u64> {
    object.meta().resource_version.as_ref()?.parse().ok()
}
