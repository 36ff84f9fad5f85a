//! What a key says beyond which objects it selects: above all, its part in an edge type's `match`.
//!
//! A source's keys hold what the expression reads of the source, and a target's shape what it reads
//! of the target. All sources of one key therefore still have the same targets.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// The fields that a `match` reads of one object, as canonical JSON.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Projection(pub(crate) Arc<str>);

/// The `match` of one edge type.
pub(crate) trait Matcher: fmt::Debug + Send + Sync {
    fn matches(&self, source: &Projection, target: &Projection) -> Result<bool, String>;
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Qualifier {
    /// In a link: it leads only to the targets that match this source.
    Source(Projection),
    /// In a report: the graph did not hold what the worker had read, so `reported` cannot tell which
    /// changes are news to the worker.
    Unfiltered,
    /// In a fan-out: the objects at the far end have yet to be tested.
    Untested(Box<Pairing>),
}

/// An end of an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Role {
    Source,
    Target,
}

/// The objects that match one changed object.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Pairing {
    /// That of the changed object.
    pub(crate) role: Role,
    pub(crate) projection: Projection,
    /// What it is on the other side of its change. These tell those that stay from those that
    /// enter or leave.
    pub(crate) others: Box<[Projection]>,
    /// Whether an object must match one of `others`, or none.
    pub(crate) stays: bool,
}

impl Pairing {
    pub(crate) fn new(role: Role, projection: Projection) -> Self {
        Self { role, projection, others: Box::default(), stays: false }
    }

    /// Whether it takes an object, given which projections of the changed one that matches.
    pub(crate) fn takes(&self, matches: impl Fn(&Projection) -> bool) -> bool {
        matches(&self.projection) && self.others.iter().any(matches) == self.stays
    }
}

impl From<Pairing> for Qualifier {
    fn from(pairing: Pairing) -> Self {
        Self::Untested(pairing.into())
    }
}
