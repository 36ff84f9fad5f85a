//! The objects that nothing uses.

use derive_new::new;
use serde::{Deserialize, Serialize};

use crate::{ClusterKind, ObjectRef};

/// The Secrets, ConfigMaps, claims and ServiceAccounts that nothing uses.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Unused {
    /// Those that nothing in the cluster names or manages, sorted by ref.
    pub items: Vec<UnusedObject>,
    /// Those that have no known user but may be in use, sorted by ref.
    #[serde(default)]
    pub unsure: Vec<UnsureObject>,
    /// A list is longer than the limit.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
    /// The kinds that could hide an object or a user. What they might use is in `unsure`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub blind: Vec<ClusterKind>,
    /// How many entries the reader may not see.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub hidden: u64,
}

pub(crate) fn is_zero(count: &u64) -> bool {
    *count == 0
}

/// An object that nothing uses.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, new)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct UnusedObject {
    /// Its identity.
    pub object: ObjectRef,
    /// Its `creationTimestamp`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub created: Option<String>,
}

/// An object that the service cannot vouch for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, new)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct UnsureObject {
    /// Its identity.
    pub object: ObjectRef,
    /// Why it may be in use.
    pub reason: UnsureReason,
    /// The same as a sentence. It names no other object.
    pub message: String,
    /// The object that may use it.
    #[new(default)]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by: Option<ObjectRef>,
}

/// Why an object with no known user may be in use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum UnsureReason {
    /// A kind in `blind` might use it.
    Blind,
    /// Another object has its name in a field that is not known to be a reference.
    Mentioned,
    /// It has a label, an annotation, a type or a finalizer by which a tool may find it.
    Marked,
    /// A workload's account may read it through the API, or it is an account with permissions.
    Access,
    /// It is a claim named after a custom resource, whose operator may take it up again, or an
    /// earlier version of the configuration of a StatefulSet or DaemonSet, which a rollback needs.
    Retained,
    /// A reason that this version does not know.
    #[serde(other)]
    Unknown,
}
