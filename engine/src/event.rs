//! Prepared input: what a `Preparer` hands to the engine.

use wakegraph_protocol::{GroupKind, ObjectRef};

use crate::facts::{Facts, Version};
use crate::identity::Identity;

/// An upsert or a deletion of one object, with the rules already applied to it.
#[derive(Clone, Debug)]
pub struct Event {
    pub(crate) identity: Identity,
    pub(crate) version: Version,
    /// `None` is a deletion.
    pub(crate) upsert: Option<Upsert>,
}

#[derive(Clone, Debug)]
pub(crate) struct Upsert {
    pub(crate) facts: Facts,
    /// Canonical JSON without `metadata.resourceVersion`. The engine never reads it.
    pub(crate) body: Vec<u8>,
    /// Why this is only the outline of the object.
    pub(crate) unreadable: Option<Box<str>>,
}

impl Event {
    /// The object that it concerns.
    pub fn object(&self) -> ObjectRef {
        self.identity.to_ref()
    }

    /// The object's group and kind.
    pub fn kind(&self) -> (&str, &str) {
        (self.identity.kind.group(), self.identity.kind.name())
    }

    /// The object's `resourceVersion`.
    pub fn version(&self) -> &Version {
        &self.version
    }

    /// The body to be stored, which the caller may compress in place. A deletion has none.
    pub fn body_mut(&mut self) -> Option<&mut Vec<u8>> {
        self.upsert.as_mut().map(|upsert| &mut upsert.body)
    }
}

/// A stored object whose facts must be derived again for other rules.
#[derive(Clone, Debug)]
pub struct Outdated {
    pub(crate) id: u32,
    pub(crate) identity: Identity,
    pub(crate) version: Version,
    pub(crate) content: u64,
}

impl Outdated {
    /// The id under which its body is stored.
    pub fn id(&self) -> u32 {
        self.id
    }
}

/// The new facts of an [`Outdated`] object.
#[derive(Clone, Debug)]
pub struct Rederived {
    pub(crate) id: u32,
    pub(crate) identity: Identity,
    pub(crate) facts: Facts,
}

/// What a snapshot is the complete list of.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Scope {
    /// The cluster's name.
    pub cluster: String,
    /// The kind of every item.
    pub kind: GroupKind,
    /// `None` is every namespace.
    pub namespace: Option<String>,
}

impl Scope {
    /// Makes a scope. An empty namespace is every namespace, as in Kubernetes.
    pub fn new(cluster: impl Into<String>, kind: GroupKind, namespace: Option<String>) -> Self {
        let namespace = namespace.filter(|it| !it.is_empty());
        Self { cluster: cluster.into(), kind, namespace }
    }
}

/// One List: a snapshot, or a page of one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Listing {
    /// An upsert for each item.
    pub events: Vec<Event>,
    /// The List's own `resourceVersion`.
    pub version: Version,
    /// Its `continue` token, if that is not empty: more pages follow.
    pub next: Option<String>,
}
