//! A rule document as a tree that remembers its lines.

use std::ops::Range;

use serde::{Serialize, Serializer};
use serde_json::Value as Scalar;

use super::error::{Remark, not_among};
use crate::document::json::Json;

#[derive(Debug)]
pub(super) struct Node {
    /// Where it starts, or for a map's value where its key does.
    pub(super) line: u64,
    pub(super) form: Form,
    /// Which bytes of its document spell it, if it is a scalar.
    pub(super) source: Range<usize>,
}

#[derive(Debug)]
pub(super) enum Form {
    Scalar(Scalar),
    List(Vec<Node>),
    /// Sorted by key, each key once.
    Map(Vec<(String, Node)>),
}

impl Node {
    pub(super) fn remark(&self, text: impl Into<String>) -> Remark {
        Remark::new(self.line, text)
    }

    /// The mistake of giving this where `wanted` belongs.
    pub(super) fn is_not(&self, wanted: &str) -> Remark {
        let found = match &self.form {
            Form::Scalar(Scalar::Null) => "nothing".to_owned(),
            Form::Scalar(Scalar::String(_)) => "text".to_owned(),
            Form::Scalar(other) => format!("`{other}`"),
            Form::List(_) => "a list".to_owned(),
            Form::Map(_) => "a map".to_owned(),
        };
        self.remark(format!("expected {wanted}, found {found}"))
    }

    pub(super) fn is_null(&self) -> bool {
        matches!(self.form, Form::Scalar(Scalar::Null))
    }

    pub(super) fn is_map(&self) -> bool {
        matches!(self.form, Form::Map(_))
    }

    pub(super) fn scalar(&self) -> Option<&Scalar> {
        match &self.form {
            Form::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }

    /// Its text, which must not be empty. `wanted` says what the text is for.
    pub(super) fn text(&self, wanted: &str) -> Result<&str, Remark> {
        match self.scalar() {
            Some(Scalar::String(text)) if text.is_empty() => {
                Err(self.remark(format!("expected {wanted}, found empty text")))
            }
            Some(Scalar::String(text)) => Ok(text),
            Some(Scalar::Bool(_) | Scalar::Number(_)) => {
                Err(self.is_not(&format!("{wanted} as text")))
            }
            _ => Err(self.is_not(wanted)),
        }
    }

    /// Its text, which must be one of `choices`.
    pub(super) fn choice(&self, what: &str, choices: &[&str]) -> Result<&str, Remark> {
        match self.text(&format!("`{}`", choices.join("` or `")))? {
            word if choices.contains(&word) => Ok(word),
            word => Err(self.remark(not_among(what, word, choices))),
        }
    }

    pub(super) fn flag(&self) -> Result<bool, Remark> {
        self.scalar().and_then(Scalar::as_bool).ok_or_else(|| self.is_not("`true` or `false`"))
    }

    /// The items of a list; anything else stands for a list of one.
    pub(super) fn items(&self) -> &[Node] {
        match &self.form {
            Form::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    /// The entries of a map, null ones too; anything else has none.
    pub(super) fn entries(&self) -> &[(String, Node)] {
        match &self.form {
            Form::Map(entries) => entries,
            _ => &[],
        }
    }

    /// Checks that this is a map with no fields but `known`.
    pub(super) fn allow(&self, known: &[&str]) -> Result<(), Remark> {
        if !self.is_map() {
            return Err(self.is_not(&format!("a map with fields among `{}`", known.join("`, `"))));
        }
        let strays = self.entries().iter().filter(|(key, _)| !known.contains(&key.as_str()));
        match strays.min_by_key(|(_, value)| value.line) {
            Some((key, value)) => Err(value.remark(not_among("field", key, known))),
            None => Ok(()),
        }
    }

    /// The field `key`, even if it is null.
    pub(super) fn entry(&self, key: &str) -> Option<&Node> {
        self.entries().iter().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    /// The field `key`. A null field is absent.
    pub(super) fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).filter(|value| !value.is_null())
    }

    pub(super) fn require(&self, key: &str) -> Result<&Node, Remark> {
        let at = self.entry(key).unwrap_or(self);
        self.get(key).ok_or_else(|| at.remark(format!("`{key}` is required")))
    }

    /// Reads the field `key`, if it is there.
    pub(super) fn read<'a, T>(
        &'a self,
        key: &str,
        read: impl FnOnce(&'a Node) -> Result<T, Remark>,
    ) -> Result<Option<T>, Remark> {
        self.get(key).map(read).transpose()
    }

    /// JSON that is equal for equal documents, and that reads back as the same rule.
    pub(super) fn canonical(&self) -> String {
        serde_json::to_string(self).expect("a node has only text keys")
    }

    pub(super) fn to_json(&self) -> Json<'static> {
        match &self.form {
            Form::Scalar(scalar) => Json::from_value(scalar).into_owned(),
            Form::List(items) => Json::List(items.iter().map(Node::to_json).collect()),
            Form::Map(entries) => {
                let present = entries.iter().filter(|(_, value)| !value.is_null());
                Json::Map(present.map(|(key, it)| (key.clone().into(), it.to_json())).collect())
            }
        }
    }
}

impl Serialize for Node {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match &self.form {
            Form::Scalar(scalar) => scalar.serialize(to),
            Form::List(items) => to.collect_seq(items),
            Form::Map(entries) => {
                // `{value: null}` is the one null field that does not mean the same as none.
                let kept = entries.iter().filter(|(key, value)| key == "value" || !value.is_null());
                to.collect_map(kept.map(|(key, value)| (key, value)))
            }
        }
    }
}
