//! Requests out to workers, and results back from them.

use std::time::Duration;

use derive_new::new;
use serde::{Deserialize, Serialize};

use crate::{ClusterKind, ObjectRef};

/// One line of a subscription.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(tag = "type", rename_all = "camelCase")]
#[non_exhaustive]
pub enum Frame {
    /// The first frame.
    Hello {
        /// The kinds that the controller needs and that are not in sync.
        #[serde(default)]
        blind: Vec<ClusterKind>,
    },
    /// Sent after ten idle seconds.
    Heartbeat {
        /// As in the first frame.
        #[serde(default)]
        blind: Vec<ClusterKind>,
    },
    /// A leased request.
    Reconcile(ReconcileRequest),
    /// A frame from a newer service, to be ignored.
    #[serde(other)]
    Unknown,
}

/// Asks a worker to reconcile one object, and leases the object to it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, new)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct ReconcileRequest {
    /// Names the lease. Opaque, and never reused.
    pub id: String,
    /// The object to reconcile.
    pub object: ObjectRef,
    /// One plus the failures since the last `done`.
    #[new(value = "1")]
    pub attempt: u32,
    /// The object is absent at delivery.
    #[new(default)]
    pub deleted: bool,
    /// A worker that reads from a cache must wait until the cache is this new.
    #[new(default)]
    #[serde(default)]
    pub after: Vec<After>,
    /// Up to eight of the latest causes, for diagnosis only.
    #[new(default)]
    #[serde(default)]
    pub causes: Vec<Cause>,
}

/// A version of one kind that is at least as new as the changes behind a request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, new)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct After {
    /// The cluster's name.
    pub cluster: String,
    /// The kind's group.
    pub group: String,
    /// The kind.
    pub kind: String,
    /// An integer, as text.
    pub resource_version: String,
}

/// One reason for a request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, new)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Cause {
    /// What happened.
    pub reason: Reason,
    /// The watch that saw it.
    #[new(default)]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub watch: Option<String>,
    /// The object that changed.
    #[new(default)]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub object: Option<ObjectRef>,
    /// That object's version.
    #[new(default)]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resource_version: Option<String>,
}

/// Why an object was woken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Reason {
    /// The object itself changed.
    #[serde(rename = "self")]
    Itself,
    /// An object joined a watch's reach.
    Enter,
    /// An object in a reach changed.
    Update,
    /// An object dropped out of a reach.
    Leave,
    /// A reach changed because of an object in the middle of its path.
    Relink,
    /// A reported dependency changed.
    Reported,
    /// The controller is new or its rules changed.
    Backfill,
    /// A `requeueAfter` ran out.
    Timer,
    /// The last attempt failed.
    Retry,
    /// Someone asked.
    Manual,
    /// A time that the controller's `at` gives has come.
    Time,
    /// A reason from a newer service.
    #[serde(other)]
    Unknown,
}

impl Reason {
    /// The reason as it is written on the wire.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Itself => "self",
            Self::Enter => "enter",
            Self::Update => "update",
            Self::Leave => "leave",
            Self::Relink => "relink",
            Self::Reported => "reported",
            Self::Backfill => "backfill",
            Self::Timer => "timer",
            Self::Retry => "retry",
            Self::Manual => "manual",
            Self::Time => "time",
            Self::Unknown => "unknown",
        }
    }
}

/// A worker's answer to a request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, new)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct ReconcileResult {
    /// The request's id.
    pub id: String,
    /// How it went.
    pub outcome: Outcome,
    /// What went wrong, with `retry`.
    #[new(default)]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// A durable timer, in place of the retry delay.
    #[new(default)]
    #[serde(default, skip_serializing_if = "Option::is_none", with = "crate::duration::optional")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, example = "90s"))]
    pub requeue_after: Option<Duration>,
    /// What this reconcile read. It replaces the previous list; leaving it out keeps that.
    #[new(default)]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub depends_on: Option<Vec<Dependency>>,
}

/// How a reconcile went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Outcome {
    /// It succeeded.
    Done,
    /// It failed; deliver it again after a delay.
    Retry,
    /// It is still running; renew the lease.
    Progress,
    /// It was not tried; hand it back at once.
    Release,
}

/// Something that a reconcile read: one object by `name`, or a list by `selector`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, new)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct Dependency {
    /// The kind, such as `Secret`.
    pub kind: String,
    /// Kubernetes' own kinds need none.
    #[new(default)]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    /// Defaults to the reconciled object's.
    #[new(default)]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
    /// Defaults to the reconciled object's. With a selector, `*` is all.
    #[new(default)]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    /// The object that was read.
    #[new(default)]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// A label map, a LabelSelector or a selector string.
    #[new(default)]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(example = "tier=web"))]
    pub selector: Option<serde_json::Value>,
    /// The version of the named object that was read.
    #[new(default)]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resource_version: Option<String>,
    /// With `resourceVersion`: the uid of the object that was read.
    #[new(default)]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub uid: Option<String>,
    /// The named object was not found.
    #[new(default)]
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub absent: bool,
}

/// The dependencies of a reconcile that holds no lease.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, new)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct DependencyReport {
    /// The reconciled object.
    pub object: ObjectRef,
    /// What the reconcile read.
    pub depends_on: Vec<Dependency>,
}

/// What became of a batch of results.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct ResultsReply {
    /// How many were for a live lease.
    pub accepted: u64,
    /// The ids whose lease had ended.
    pub stale: Vec<String>,
}

/// Wakes objects by hand.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct WakeRequest {
    /// The objects to wake.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub objects: Vec<ObjectRef>,
    /// Wake all of the controller's objects.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub all: bool,
}
