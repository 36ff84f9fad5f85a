//! Prepared input: what a `Preparer` hands to the engine.

use wakegraph_protocol::{GroupKind, ObjectRef};

use crate::document::body::Body;
use crate::document::writers::Writers;
use crate::model::{Facts, Identity, Version};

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
    /// Only the search for late reactions reads it.
    pub(crate) body: Body,
    pub(crate) writers: Option<Box<Writers>>,
    /// Why this is only the outline of the object.
    pub(crate) unreadable: Option<Box<str>>,
}

impl Event {
    /// The object that it concerns.
    pub fn object(&self) -> ObjectRef {
        self.identity.to_ref()
    }

    /// Whether that is a CustomResourceDefinition.
    pub fn is_of_crd(&self) -> bool {
        self.identity.kind == *crate::model::Kind::crd()
    }

    /// The whole of the body that would be stored. A deletion has none.
    pub fn body(&self) -> Option<Vec<u8>> {
        self.upsert.as_ref().map(|upsert| upsert.body.text().to_vec())
    }
}

/// An event from a watch, which may be no more than what differs from the one before it.
#[derive(Clone, Debug)]
pub struct WatchEvent(pub(crate) Sent);

#[derive(Clone, Debug)]
pub(crate) enum Sent {
    Whole(Event),
    Amendment(Amendment),
}

impl Sent {
    pub(crate) fn version(&self) -> &Version {
        match self {
            Self::Whole(event) => &event.version,
            Self::Amendment(amendment) => &amendment.version,
        }
    }
}

/// A change to an object's `status` that leaves all of its facts alone but `version` and `content`.
#[derive(Clone, Debug)]
pub(crate) struct Amendment {
    pub(crate) identity: Identity,
    pub(crate) version: Version,
    /// The plan and the content that the stored object must have.
    pub(crate) basis: (u64, u64),
    pub(crate) content: u64,
    pub(crate) body: Body,
    pub(crate) writers: Option<Box<Writers>>,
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
