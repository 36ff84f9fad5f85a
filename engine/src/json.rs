//! A JSON tree that borrows its strings from the input.

use std::borrow::Cow;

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
    Map(Vec<(Cow<'a, str>, Json<'a>)>),
}

impl<'a> Json<'a> {
    /// The value under `key`, if this is a map that has it.
    pub(crate) fn get(&self, key: &str) -> Option<&Json<'a>> {
        let Self::Map(entries) = self else { return None };
        entries.iter().find(|(name, _)| name == key).map(|(_, value)| value)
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
