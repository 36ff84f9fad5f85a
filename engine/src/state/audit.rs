//! Compares what a watch has brought with a list of its cluster's metadata.
//!
//! A restored etcd counts its versions again, so a position that it accepts may be from another
//! history. The watch goes on during an audit, which therefore judges only the versions up to the
//! position at which it began: the watch will never say more about those.

use std::num::NonZeroU64;

use foldhash::HashSet;

use super::Engine;
use crate::model::{Identity, Kind, Version, name_hash, uid_hash};
use crate::prepare::event::Scope;

/// An audit that is under way, a page at a time.
#[derive(Debug)]
pub struct Audit {
    scope: Scope,
    position: u64,
    listed: HashSet<u64>,
    differing: HashSet<u64>,
}

/// The metadata of one listed object.
#[derive(Debug, Default, serde::Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ObjectMeta {
    namespace: String,
    name: String,
    uid: String,
    resource_version: String,
}

/// The objects on which a list and the graph disagreed.
///
/// So does one that was deleted about the time of the list, but only in one audit.
#[derive(Debug)]
pub struct Discrepancies(HashSet<u64>);

impl Discrepancies {
    /// Whether the two agreed.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether a later audit found some of the same.
    pub fn persist_in(&self, later: &Self) -> bool {
        !self.0.is_disjoint(&later.0)
    }
}

impl Audit {
    /// Starts an audit of a watch whose events up to `position` have been applied.
    pub fn new(scope: Scope, position: u64) -> Self {
        Self { scope, position, listed: HashSet::default(), differing: HashSet::default() }
    }

    fn judges(&self, version: &Version) -> bool {
        version.number().is_some_and(|version| version <= self.position)
    }
}

impl Engine {
    /// Compares some items of the list with the graph.
    pub fn continue_audit(&self, audit: &mut Audit, items: &[ObjectMeta]) {
        let kind = Kind::from(&audit.scope.kind);
        for ObjectMeta { namespace, name, uid, resource_version } in items {
            let (hash, version) = (name_hash(namespace, name), Version::parse(resource_version));
            let uid: Option<NonZeroU64> = (!uid.is_empty()).then(|| uid_hash(uid));
            let identity = Identity::new(&audit.scope.cluster, kind.clone(), namespace, name);
            let agrees = self.graph.find(&identity).and_then(|it| it.state()).is_some_and(|held| {
                !audit.judges(&held.version) || (held.uid, &held.version) == (uid, &version)
            });
            audit.listed.insert(hash);
            if audit.judges(&version) && !agrees {
                audit.differing.insert(hash);
            }
        }
    }

    /// Adds the objects that the complete list left out.
    pub fn finish_audit(&self, mut audit: Audit) -> Discrepancies {
        let Scope { cluster, kind, namespace } = &audit.scope;
        for object in self.graph.of_kind(&Kind::from(kind), Some(cluster), namespace.as_deref()) {
            let hash = name_hash(object.namespace(), object.name());
            let is_judged = object.state().is_some_and(|held| audit.judges(&held.version));
            if is_judged && !audit.listed.contains(&hash) {
                audit.differing.insert(hash);
            }
        }
        Discrepancies(audit.differing)
    }
}
