//! Facts: all that rules need to know about an object, so that an event never reads an old body.
//!
//! These types are stored as they are. Changing one changes the store's format.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{EdgeId, Link, Projection, Str, Time};

/// Names one `where` or filter: a stable hash of its rule's name and its own text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct ProbeId(pub(crate) u64);

/// What a `where` gave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Verdict {
    False,
    True,
    /// It gave no boolean, which counts as true.
    Failed,
}

/// A hash of what a filter looks at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Digest(pub(crate) u64);

impl Digest {
    /// An expression failed. This differs from every digest, itself included.
    pub(crate) const FAILED: Self = Self(0);

    pub(crate) fn of(hash: u64) -> Self {
        Self(hash.max(Self::FAILED.0 + 1))
    }
}

/// A `resourceVersion`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Version {
    /// The object has none.
    #[default]
    Absent,
    /// An integer, which can be ordered.
    Number(u64),
    /// Anything else.
    Text(Box<str>),
}

impl Version {
    /// Reads a version; empty text is none.
    pub fn parse(text: &str) -> Self {
        let plain = text == "0" || !text.starts_with(['0', '+']);
        match text.parse() {
            Ok(number) if plain => Self::Number(number),
            _ if text.is_empty() => Self::Absent,
            _ => Self::Text(text.into()),
        }
    }

    /// The version, if it is an integer.
    pub fn number(&self) -> Option<u64> {
        match self {
            Self::Number(number) => Some(*number),
            _ => None,
        }
    }
}

/// Writes the version as it arrived; an absent one as nothing.
impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Absent => Ok(()),
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

/// The facts that change with most events.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct State {
    /// A stable hash of `metadata.uid`.
    pub(crate) uid: Option<std::num::NonZeroU64>,
    pub(crate) version: Version,
    /// A stable hash of the content.
    pub(crate) content: u64,
    /// `deletionTimestamp` is set.
    pub(crate) deleting: bool,
    /// The fingerprint of the plan that these facts were derived with.
    pub(crate) plan: u64,
    /// One for each filter that may look at this kind.
    pub(crate) digests: Box<[(ProbeId, Digest)]>,
}

impl State {
    /// Whether both have a uid and the two differ.
    pub(crate) fn is_reborn_as(&self, new: &Self) -> bool {
        self.uid.zip(new.uid).is_some_and(|(old, new)| old != new)
    }
}

/// The facts that decide edges, reaches and alarms. Most events leave them alone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Shape {
    /// Sorted by key, each key once.
    pub(crate) labels: Vec<(Str, Str)>,
    /// Sorted, each key once.
    pub(crate) links: Vec<Link>,
    /// The join values that it offers as a target, hashed as in `Pick::Value`. Sorted, each once.
    pub(crate) values: Vec<u64>,
    /// One for each `where` of a `to`, a `for` or a watch that may look at this kind.
    pub(crate) verdicts: Vec<(ProbeId, Verdict)>,
    /// Never empty.
    pub(crate) extras: Option<Box<Extras>>,
}

impl Shape {
    pub(crate) fn extras(&self) -> &Extras {
        Extras::of(self.extras.as_deref())
    }

    /// The caller must add to them.
    pub(crate) fn extras_mut(&mut self) -> &mut Extras {
        self.extras.get_or_insert_default()
    }
}

/// The parts of a shape that most objects lack.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Extras {
    /// One for each edge type with a `match` at whose `to` end it is.
    pub(crate) projections: Vec<(EdgeId, Projection)>,
    /// Sorted, each once.
    pub(crate) alarms: Vec<Alarm>,
}

impl Extras {
    pub(crate) fn of(extras: Option<&Self>) -> &Self {
        static NONE: Extras = Extras { projections: Vec::new(), alarms: Vec::new() };
        extras.unwrap_or(&NONE)
    }
}

/// A time on the wall clock that a controller's `at` gives for an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Alarm {
    pub(crate) time: Time,
    pub(crate) controller: EdgeId,
}

/// An evaluation that failed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Failure {
    pub(crate) rule: crate::model::RuleName,
    pub(crate) message: String,
}

/// What the rules make of one object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Facts {
    pub(crate) state: State,
    pub(crate) shape: Shape,
    pub(crate) failures: Vec<Failure>,
}
