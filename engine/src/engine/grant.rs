//! A leased request on its way out of the engine.

use std::fmt::{self, Display};

use serde::{Serialize, Serializer};
use wakegraph_protocol::{After, Reason, ReconcileRequest};

use crate::facts::Version;
use crate::graph::ObjectId;
use crate::identity::Identity;
use crate::queue::{Cause, Notes};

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

/// A leased request. It serializes as the frame of its [`ReconcileRequest`] does, without first
/// making the dozens of strings in one.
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

impl Serialize for Grant {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let after = self.notes.after.iter().map(|(collection, version)| AfterView {
            cluster: &collection.cluster,
            group: collection.kind.group(),
            kind: collection.kind.name(),
            resource_version: Text(*version),
        });
        let frame = FrameView {
            r#type: "reconcile",
            id: Text(self.lease),
            object: RefView::of(&self.object),
            attempt: self.attempt,
            deleted: self.deleted,
            after: Items(after),
            causes: Items(self.notes.causes.iter().map(|cause| CauseView::of(cause))),
        };
        frame.serialize(to)
    }
}

#[derive(Serialize)]
struct FrameView<'a, A, C> {
    r#type: &'static str,
    id: Text<LeaseId>,
    object: RefView<'a>,
    attempt: u32,
    deleted: bool,
    after: A,
    causes: C,
}

#[derive(Serialize)]
struct RefView<'a> {
    cluster: &'a str,
    group: &'a str,
    kind: &'a str,
    namespace: &'a str,
    name: &'a str,
}

impl<'a> RefView<'a> {
    fn of(Identity { cluster, kind, namespace, name }: &'a Identity) -> Self {
        Self { cluster, group: kind.group(), kind: kind.name(), namespace, name }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct AfterView<'a> {
    cluster: &'a str,
    group: &'a str,
    kind: &'a str,
    resource_version: Text<u64>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct CauseView<'a> {
    reason: Reason,
    #[serde(skip_serializing_if = "Option::is_none")]
    watch: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    object: Option<RefView<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    resource_version: Option<Text<&'a Version>>,
}

impl<'a> CauseView<'a> {
    fn of(Cause { reason, watch, change }: &'a Cause) -> Self {
        let version = change.as_ref().map(|it| &it.1).filter(|it| **it != Version::Absent);
        Self {
            reason: *reason,
            watch: watch.as_deref(),
            object: change.as_ref().map(|it| RefView::of(&it.0)),
            resource_version: version.map(Text),
        }
    }
}

struct Text<T>(T);

impl<T: Display> Serialize for Text<T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(&self.0)
    }
}

struct Items<I>(I);

impl<I: Clone + Iterator<Item: Serialize>> Serialize for Items<I> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(self.0.clone())
    }
}
