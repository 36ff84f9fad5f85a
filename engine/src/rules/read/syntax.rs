//! Parses one document, in JSON or YAML, into nodes that remember where they were.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value as Scalar;
use serde_json::value::RawValue;
use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::{DuplicateKeyPolicy, Error, Options, Spanned};

use super::{MAX_ALIASED_NODES, MAX_DEPTH, MAX_DOCUMENT, too_deep, too_many_aliases};
use crate::document::input;
use crate::rules::error::Remark;
use crate::rules::node::{Form, Node};

pub(super) const INVALID_YAML: &str = "invalid YAML";

/// Drops the position that a parser appends to its message.
fn cause(message: &str) -> &str {
    message.split_once(" at line ").map_or(message, |(cause, _)| cause)
}

pub(super) fn bad_json(line: u64, error: &serde_json::Error) -> Remark {
    Remark::new(line, format!("invalid JSON: {}", cause(&error.to_string())))
}

pub(super) fn json(text: &str) -> Result<Node, Remark> {
    let raw = serde_json::from_str(text).map_err(|error| bad_json(error.line() as u64, &error))?;
    JsonSource::new(text).node(raw, 0)
}

/// JSON text. A raw value is a slice of it, so its address gives its line.
struct JsonSource<'a> {
    text: &'a str,
    newlines: Vec<usize>,
}

impl<'a> JsonSource<'a> {
    fn new(text: &'a str) -> Self {
        Self { text, newlines: memchr::memchr_iter(b'\n', text.as_bytes()).collect() }
    }

    fn offset(&self, raw: &RawValue) -> usize {
        raw.get().as_ptr().addr() - self.text.as_ptr().addr()
    }

    fn line(&self, raw: &RawValue) -> u64 {
        let offset = self.offset(raw);
        1 + self.newlines.partition_point(|&newline| newline < offset) as u64
    }

    fn parse<T: Deserialize<'a>>(&self, raw: &'a RawValue) -> Result<T, Remark> {
        serde_json::from_str(raw.get()).map_err(|error| bad_json(self.line(raw), &error))
    }

    fn node(&self, raw: &'a RawValue, depth: usize) -> Result<Node, Remark> {
        let line = self.line(raw);
        // One more than a rule may have, for an array of rules.
        if depth > MAX_DEPTH + 1 {
            return Err(too_deep(line));
        }
        let child = |raw| self.node(raw, depth + 1);
        let entry =
            |(key, raw)| Ok((self.parse(key)?, Node { line: self.line(key), ..child(raw)? }));
        let form = match self.parse::<Layer<&RawValue, &RawValue>>(raw)? {
            // serde_json may be off by a bit, and a stored rule must read back exactly.
            Layer::Scalar(it) if it.is_f64() => {
                Form::Scalar(raw.get().parse::<f64>().map_or(it, Scalar::from))
            }
            Layer::Scalar(it) => Form::Scalar(it),
            Layer::List(it) => Form::List(it.into_iter().map(child).collect::<Result<_, _>>()?),
            Layer::Map(it) => Form::Map(it.into_iter().map(entry).collect::<Result<_, Remark>>()?),
        };
        Ok(Node { line, form, source: self.offset(raw)..self.offset(raw) + raw.get().len() })
    }
}

pub(super) fn yaml(text: &str) -> Result<Vec<Node>, Remark> {
    let mut options = input::yaml::options();
    options.duplicate_keys = DuplicateKeyPolicy::Error;
    // Otherwise `where: !self.paused` would be a tagged null, and silently no `where` at all.
    options.reject_unsupported_tags = true;
    options.alias_limits.max_total_replayed_events = MAX_ALIASED_NODES;
    let budget = options.budget.get_or_insert_default();
    budget.max_depth = MAX_DEPTH + 2;
    budget.max_total_scalar_bytes = text.len() + MAX_DOCUMENT;
    nodes(text, options).map_err(|error| {
        let line = error.location().map_or(1, |at| at.line());
        match error.original_error() {
            Error::Budget { breach: BudgetBreach::Depth { .. }, .. } => too_deep(line),
            Error::Budget { .. }
            | Error::AliasReplayLimitExceeded { .. }
            | Error::AliasReplayStackDepthExceeded { .. } => too_many_aliases(line),
            // The scanner looks ahead, and may meet its own limit on brackets first.
            other if other.to_string().contains("recursion limit") => too_deep(line),
            Error::DuplicateMappingKey { key: Some(key), .. } if key == "kind" => {
                Remark::new(line, "a second `kind`; is a `---` missing between two rules?")
            }
            _ => loss(&error).unwrap_or_else(|| {
                let message = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
                Remark::new(line, format!("{INVALID_YAML}: {}", cause(&message)))
            }),
        }
    })
}

pub(super) fn nodes(text: &str, options: Options) -> Result<Vec<Node>, Error> {
    let parse = || serde_saphyr::from_multiple_with_options::<Yaml>(text, options);
    let documents = stacker::maybe_grow(input::yaml::STACK / 2, input::yaml::STACK, parse)?;
    Ok(documents.into_iter().map(|it| it.0).collect())
}

/// The mistake, if it is one that a lenient parser would pass over by dropping something.
pub(super) fn loss(error: &Error) -> Option<Remark> {
    let text = match error.original_error() {
        Error::UnsupportedTag { .. } => "YAML reads a leading `!` as a tag; quote the text".into(),
        Error::DuplicateMappingKey { key: Some(key), .. } => format!("`{key}` is given twice"),
        _ => return None,
    };
    Some(Remark::new(error.location().map_or(1, |at| at.line()), text))
}

struct Yaml(Node);

impl<'de> Deserialize<'de> for Yaml {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let layer = Spanned::<Layer<Spanned<String>, Yaml>>::deserialize(from)?;
        let entry = |(key, Yaml(value)): (Spanned<String>, Yaml)| {
            (key.value, Node { line: key.referenced.line(), ..value })
        };
        let form = match layer.value {
            Layer::Scalar(scalar) => Form::Scalar(scalar),
            Layer::List(items) => Form::List(items.into_iter().map(|it| it.0).collect()),
            Layer::Map(entries) => Form::Map(entries.into_iter().map(entry).collect()),
        };
        let span = layer.defined.span();
        let start = span.byte_offset().unwrap_or(0) as usize;
        let source = start..start + span.byte_len().unwrap_or(0) as usize;
        Ok(Self(Node { line: layer.referenced.line(), form, source }))
    }
}

/// One level of a tree, with keys `K` and children `V`.
enum Layer<K, V> {
    Scalar(Scalar),
    List(Vec<V>),
    Map(Vec<(K, V)>),
}

impl<'de, K: Deserialize<'de>, V: Deserialize<'de>> Deserialize<'de> for Layer<K, V> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(LayerVisitor(PhantomData))
    }
}

struct LayerVisitor<K, V>(PhantomData<(K, V)>);

impl<'de, K: Deserialize<'de>, V: Deserialize<'de>> Visitor<'de> for LayerVisitor<K, V> {
    type Value = Layer<K, V>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value that JSON can hold")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Layer::Scalar(Scalar::Null))
    }

    fn visit_bool<E>(self, it: bool) -> Result<Self::Value, E> {
        Ok(Layer::Scalar(it.into()))
    }

    fn visit_i64<E>(self, it: i64) -> Result<Self::Value, E> {
        Ok(Layer::Scalar(it.into()))
    }

    fn visit_u64<E>(self, it: u64) -> Result<Self::Value, E> {
        Ok(Layer::Scalar(it.into()))
    }

    fn visit_i128<E: de::Error>(self, it: i128) -> Result<Self::Value, E> {
        self.visit_f64(it as f64)
    }

    fn visit_u128<E: de::Error>(self, it: u128) -> Result<Self::Value, E> {
        self.visit_f64(it as f64)
    }

    /// What is infinite is out of range for every setting, and as text it gets its spelling.
    fn visit_f64<E>(self, it: f64) -> Result<Self::Value, E> {
        Ok(Layer::Scalar(if it.is_finite() { it } else { f64::MAX }.into()))
    }

    fn visit_str<E>(self, it: &str) -> Result<Self::Value, E> {
        Ok(Layer::Scalar(it.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut from: A) -> Result<Self::Value, A::Error> {
        let items = std::iter::from_fn(|| from.next_element().transpose());
        items.collect::<Result<_, _>>().map(Layer::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut from: A) -> Result<Self::Value, A::Error> {
        let entries = std::iter::from_fn(|| from.next_entry().transpose());
        entries.collect::<Result<_, _>>().map(Layer::Map)
    }
}
