//! Keys: what a source says about its targets.
//!
//! The graph stores source → key → target and never pairs. An edge to an absent object therefore
//! costs nothing extra, and sources that say the same thing share one key.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Kind, Pairing, Projection, Qualifier, Selector, Str};

/// Names one definition of an edge type: a stable hash of its document. A controller's reported
/// dependencies have one too, which also names the controller in its alarms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct EdgeId(pub(crate) u64);

/// Describes a set of objects of one kind.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Key {
    pub(crate) edge: EdgeId,
    pub(crate) kind: Kind,
    /// `None` is any cluster.
    pub(crate) cluster: Option<Str>,
    pub(crate) namespaces: Namespaces,
    pub(crate) pick: Pick,
    /// Without one, a key of an edge type with a `match` stands for all keys that select alike.
    pub(crate) qualifier: Option<Arc<Qualifier>>,
}

impl Key {
    /// What the edge type's `match` reads of this key's sources.
    pub(crate) fn source(&self) -> Option<&Projection> {
        match self.qualifier.as_deref()? {
            Qualifier::Source(projection) => Some(projection),
            Qualifier::Unfiltered | Qualifier::Untested(_) => None,
        }
    }

    pub(crate) fn pairing(&self) -> Option<&Pairing> {
        match self.qualifier.as_deref()? {
            Qualifier::Untested(pairing) => Some(pairing),
            Qualifier::Source(_) | Qualifier::Unfiltered => None,
        }
    }

    pub(crate) fn unqualified(&self) -> Self {
        Self { qualifier: None, ..self.clone() }
    }

    pub(crate) fn qualified(&self, qualifier: impl Into<Qualifier>) -> Self {
        Self { qualifier: Some(Arc::new(qualifier.into())), ..self.clone() }
    }

    /// Whether the two are equal but for their qualifiers.
    pub(crate) fn selects_like(&self, other: &Self) -> bool {
        let Self { edge, kind, cluster, namespaces, pick, qualifier: _ } = self;
        (edge, kind, cluster, namespaces, pick)
            == (&other.edge, &other.kind, &other.cluster, &other.namespaces, &other.pick)
    }
}

/// Where a key looks. An object with no namespace is in all of these.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Namespaces {
    Any,
    /// Never empty.
    One(Str),
    /// Those whose Namespace object matches any of these, of which none is empty.
    Selected(Box<[Selector]>),
}

impl Namespaces {
    /// `namespace`, unless it is empty or `*`, or objects of `kind` are known to have none.
    pub(crate) fn of(kind: &Kind, namespace: &str) -> Self {
        if matches!(namespace, "" | "*") || kind.is_global() {
            Self::Any
        } else {
            Self::One(namespace.into())
        }
    }
}

/// Which objects a key picks among those where it looks.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Pick {
    Name(Str),
    Labels(Selector),
    /// Those that offer this join value: a stable hash of the edge id and the value's text.
    Value(u64),
    All,
}

/// A source's use of a key.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Link {
    pub(crate) key: Key,
    pub(crate) optional: bool,
}
