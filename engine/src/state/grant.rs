//! A leased request on its way out of the engine.

use std::fmt::{self, Display};

use wakegraph_protocol::{After, ReconcileRequest};

use crate::graph::ObjectId;
use crate::model::Identity;
use crate::queue::Notes;

/// Names a lease, and is never reused.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LeaseId {
    /// The start of the service that granted it.
    pub(crate) boot: u64,
    pub(crate) serial: u64,
    pub(crate) object: ObjectId,
}

impl LeaseId {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let mut parts = text.split('-').map(|part| u64::from_str_radix(part, 16).ok());
        let (boot, serial, object) = (parts.next()??, parts.next()??, parts.next()??);
        let object = ObjectId(object.try_into().ok()?);
        parts.next().is_none().then_some(Self { boot, serial, object })
    }
}

impl Display for LeaseId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:x}-{:x}-{:x}", self.boot, self.serial, self.object.0)
    }
}

/// A leased request. It becomes a [`ReconcileRequest`] off the engine's thread.
#[derive(Debug)]
pub struct Grant {
    pub(super) lease: LeaseId,
    pub(super) object: Identity,
    pub(super) attempt: u32,
    pub(super) deleted: bool,
    pub(super) notes: Notes,
}

impl From<Grant> for ReconcileRequest {
    fn from(Grant { lease, object, attempt, deleted, notes }: Grant) -> Self {
        let mut request = Self::new(lease.to_string(), object.to_ref());
        (request.attempt, request.deleted) = (attempt, deleted);
        request.causes = notes.causes.iter().map(|cause| cause.to_wire()).collect();
        request.after.extend(notes.after.iter().map(|(collection, version)| {
            let (cluster, kind) = (collection.cluster.as_str().into(), &collection.kind);
            After::new(cluster, kind.group().into(), kind.name().into(), version.to_string())
        }));
        request
    }
}
