//! A JSON tree that borrows its strings from the input.

mod places;
mod read;
mod rewrite;
mod skim;
#[cfg(test)]
mod tests;
mod write;

use std::borrow::Cow;
use std::cmp::Ordering;

use serde_json::Value;

pub(crate) use read::{Lean, MAX_DEPTH, Sent, Whole, too_deep, too_many_values};
pub(crate) use rewrite::Rewriter;
pub(crate) use skim::Skimmer;
pub use skim::nested_length;

/// A map's key and its value.
pub(crate) type Entry<'a> = (Cow<'a, str>, Json<'a>);

/// A JSON value.
///
/// A map's entries are sorted by key, each key once, and none of its values is `Null`. Equal
/// content therefore has equal trees.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Json<'a> {
    Null,
    Bool(bool),
    Int(i64),
    /// A number that `Int` cannot hold.
    Float(f64),
    Text(Cow<'a, str>),
    List(Vec<Json<'a>>),
    Map(Vec<Entry<'a>>),
}

impl<'a> Json<'a> {
    /// A map of entries in any order. Of those with one key the last counts, unless it is null.
    pub(crate) fn map(mut entries: Vec<Entry<'a>>) -> Self {
        if !entries.is_sorted_by(|a, b| by_key(a, b).is_lt()) {
            entries.sort_by(by_key);
            entries.dedup_by(|later, kept| {
                let repeated = later.0 == kept.0;
                if repeated {
                    std::mem::swap(later, kept);
                }
                repeated
            });
        }
        entries.retain(|(_, value)| !matches!(value, Self::Null));
        Self::Map(entries)
    }

    /// A number in its one form: `1.0` is `1`. JSON has no infinity or NaN, so those are text.
    pub(crate) fn number(number: f64) -> Self {
        const INT_RANGE: std::ops::Range<f64> = i64::MIN as f64..i64::MAX as f64;
        if !number.is_finite() {
            Self::Text(number.to_string().into())
        } else if INT_RANGE.contains(&number) && number.fract() == 0.0 {
            Self::Int(number as i64)
        } else {
            Self::Float(number)
        }
    }

    pub(crate) fn unsigned(number: u64) -> Self {
        i64::try_from(number).map_or(Self::Float(number as f64), Self::Int)
    }

    pub(crate) fn from_value(value: &'a Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(it) => Self::Bool(*it),
            Value::Number(it) => match it.as_i64() {
                Some(int) => Self::Int(int),
                None => it.as_f64().map_or(Self::Null, Self::number),
            },
            Value::String(it) => Self::Text(it.into()),
            Value::Array(items) => Self::List(items.iter().map(Self::from_value).collect()),
            Value::Object(map) => {
                Self::map(map.iter().map(|(key, it)| (key.into(), Self::from_value(it))).collect())
            }
        }
    }

    pub(crate) fn into_owned(self) -> Json<'static> {
        let own = |text: Cow<str>| Cow::Owned(text.into_owned());
        match self {
            Self::Null => Json::Null,
            Self::Bool(it) => Json::Bool(it),
            Self::Int(it) => Json::Int(it),
            Self::Float(it) => Json::Float(it),
            Self::Text(text) => Json::Text(own(text)),
            Self::List(items) => Json::List(items.into_iter().map(Self::into_owned).collect()),
            Self::Map(entries) => {
                Json::Map(entries.into_iter().map(|(k, it)| (own(k), it.into_owned())).collect())
            }
        }
    }

    /// The value under `key`, if this is a map that has it.
    pub(crate) fn get(&self, key: &str) -> Option<&Json<'a>> {
        let Self::Map(entries) = self else { return None };
        entries.iter().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    pub(crate) fn get_mut(&mut self, key: &str) -> Option<&mut Json<'a>> {
        let Self::Map(entries) = self else { return None };
        entries.iter_mut().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    /// Removes and returns the value under `key`, if this is a map that has it.
    pub(crate) fn remove(&mut self, key: &str) -> Option<Json<'a>> {
        let Self::Map(entries) = self else { return None };
        let at = entries.iter().position(|(name, _)| name == key)?;
        Some(entries.remove(at).1)
    }

    /// Puts `text` under `key`, if this is a map.
    pub(crate) fn set_text(&mut self, key: &'a str, text: impl Into<Cow<'a, str>>) {
        let Self::Map(entries) = self else { return };
        let value = Self::Text(text.into());
        match entries.binary_search_by(|(name, _)| name.as_ref().cmp(key)) {
            Ok(at) => entries[at].1 = value,
            Err(at) => entries.insert(at, (key.into(), value)),
        }
    }

    pub(crate) fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// A string, number or boolean, as text.
    pub(crate) fn scalar_text(&self) -> Option<Cow<'_, str>> {
        match self {
            Self::Text(text) => Some(Cow::Borrowed(text)),
            Self::Bool(it) => Some(it.to_string().into()),
            Self::Int(it) => Some(it.to_string().into()),
            Self::Float(it) => Some(it.to_string().into()),
            Self::Null | Self::List(_) | Self::Map(_) => None,
        }
    }
}

/// The order of text. Most keys differ within a byte or two, which a call to `memcmp` would outlast.
fn by_key(a: &Entry, b: &Entry) -> Ordering {
    a.0.bytes().cmp(b.0.bytes())
}
