//! What a schema says about the kind that a field names.

use serde::{Deserialize, Serialize};

use super::vocabulary::{LITERAL, OUTSIDE};
use super::words::{is, is_store};
use crate::model::Str;

/// A clue's weight and the fit of the kind that it names add up to a score. From this score on, the
/// field is more likely a reference than not.
pub(super) const LIKELY: i8 = 4;
/// From this score on, it is sure.
pub(super) const SURE: i8 = 5;

/// Words further from the noun than this are in no kind's name.
const MAX_WORDS: usize = 7;

/// A noun phrase that may end in a kind.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Clue {
    /// In lower case, with a space between words.
    pub(super) phrase: Str,
    pub(super) source: Source,
    pub(super) weight: i8,
    /// The kind's group or its first label, if the description gives it.
    pub(super) group: Option<Box<str>>,
}

/// Where a clue comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Source {
    /// The field is part of one of Kubernetes' own types.
    Embedded,
    Key,
    Description,
    /// A description mentions the kind in passing.
    Mention,
    /// The field has the parts of a reference to a Secret's key, or is named after credentials.
    Shape,
    /// The field lists what the object comes after, which is of its own kind.
    Order,
}

impl Clue {
    pub(super) fn new(words: &[Str], source: Source, weight: i8) -> Self {
        let words = &words[words.len().saturating_sub(MAX_WORDS)..];
        Self { phrase: words.join(" ").into(), source, weight, group: None }
    }

    pub(super) fn of(phrase: &str, source: Source, weight: i8) -> Self {
        Self { phrase: phrase.into(), source, weight, group: None }
    }

    pub(super) fn words(&self) -> Vec<&str> {
        self.phrase.split(' ').collect()
    }

    pub(super) fn head(&self) -> &str {
        self.phrase.rsplit(' ').next().unwrap_or("")
    }

    pub(super) fn ends_in(&self, noun: &str) -> bool {
        is(self.head(), noun)
    }

    /// Whether it ends in one of the two kinds that have keys.
    pub(super) fn is_store(&self) -> bool {
        is_store(self.head())
    }

    /// Whether it is a phrase such as `client secret`, which is as often a value as an object.
    pub(super) fn is_literal_secret(&self) -> bool {
        self.ends_in("secret") && self.phrase.rsplit(' ').nth(1).is_some_and(|it| LITERAL.has(it))
    }

    /// Whether a word in it names a system outside Kubernetes.
    pub(super) fn is_outside(&self) -> bool {
        self.phrase.split(' ').any(|word| OUTSIDE.has(word))
    }
}
