//! An object as rules see it.

use std::num::NonZeroU64;

use crate::Str;
use crate::facts::Version;
use crate::identity::Identity;
use crate::json::Json;

/// An object that has been cleaned and redacted.
#[derive(Clone, Debug)]
pub(crate) struct Object<'a> {
    pub(crate) identity: Identity,
    /// Has `apiVersion` and `kind`, the identity's namespace, and the `resourceVersion`.
    pub(crate) document: Json<'a>,
    pub(crate) version: Version,
    /// A stable hash of `metadata.uid`.
    pub(crate) uid: Option<NonZeroU64>,
    /// A stable hash of the document less `apiVersion` and `metadata.resourceVersion`.
    pub(crate) content: u64,
    /// `deletionTimestamp` is set.
    pub(crate) deleting: bool,
    /// Sorted by key, each key once.
    pub(crate) labels: Vec<(Str, Str)>,
}
