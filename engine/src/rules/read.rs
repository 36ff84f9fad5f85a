//! Reads a body of JSON values or YAML documents into one node for each rule.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value as Scalar;
use serde_json::value::RawValue;
use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::{DuplicateKeyPolicy, Error, Spanned};

use super::error::{Remark, RuleError};
use super::node::{Form, Node};
use crate::input;

/// How deeply a rule's lists and maps may nest.
const MAX_DEPTH: usize = 32;

pub(super) fn documents(body: &[u8]) -> Result<Vec<Node>, RuleError> {
    let text = input::text::decode(body).map_err(|error| RuleError::Invalid(error.to_string()))?;
    let mut documents = Vec::new();
    for node in values(&text)? {
        match node.form {
            Form::List(items) => documents.extend(items),
            _ if node.is_null() => {}
            _ => documents.push(node),
        }
    }
    documents.iter_mut().try_for_each(|document| tidy(document, 0))?;
    Ok(documents)
}

/// YAML in flow style starts as JSON does, so only trying tells them apart.
fn values(text: &str) -> Result<Vec<Node>, Remark> {
    if !text.trim_start().starts_with(['{', '[']) {
        return yaml(text);
    }
    let source = JsonSource::new(text);
    let mut stream = serde_json::Deserializer::from_str(text).into_iter();
    let mut nodes = Vec::new();
    let error = loop {
        match stream.next() {
            Some(Ok(raw)) => nodes.push(source.node(raw, 0)?),
            Some(Err(error)) => break error,
            None => return Ok(nodes),
        }
    };
    let (read, rest) = text.split_at(stream.byte_offset());
    if rest.trim_start().starts_with("---") {
        // Blank lines stand in for what was read, so that the rest keeps its line numbers.
        nodes.extend(yaml(&("\n".repeat(read.matches('\n').count()) + rest))?);
        return Ok(nodes);
    }
    yaml(text).map_err(|yaml_mistake| {
        // The reader that got further is the one that understood the text.
        let line = error.line() as u64;
        let first = text.trim_start_matches(|c: char| c.is_whitespace() || "[{".contains(c));
        if first.starts_with('"') && line >= yaml_mistake.line {
            bad_json(line, &error)
        } else {
            yaml_mistake
        }
    })
}

/// Sorts each map, and refuses a repeated key or too deep a tree.
fn tidy(node: &mut Node, depth: usize) -> Result<(), Remark> {
    if depth > MAX_DEPTH {
        return Err(too_deep(node.line));
    }
    match &mut node.form {
        Form::Scalar(_) => Ok(()),
        Form::List(items) => items.iter_mut().try_for_each(|item| tidy(item, depth + 1)),
        Form::Map(entries) => {
            entries.sort_by(|a, b| a.0.cmp(&b.0));
            if let Some([_, (key, again)]) = entries.array_windows().find(|[a, b]| a.0 == b.0) {
                return Err(again.remark(format!("`{key}` is given twice")));
            }
            entries.iter_mut().try_for_each(|(_, value)| tidy(value, depth + 1))
        }
    }
}

fn too_deep(line: u64) -> Remark {
    Remark::new(line, format!("lists and maps are nested more than {MAX_DEPTH} deep"))
}

/// Drops the position that a parser appends to its message.
fn cause(message: &str) -> &str {
    message.split_once(" at line ").map_or(message, |(cause, _)| cause)
}

fn bad_json(line: u64, error: &serde_json::Error) -> Remark {
    Remark::new(line, format!("invalid JSON: {}", cause(&error.to_string())))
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

    fn line(&self, raw: &RawValue) -> u64 {
        let offset = raw.get().as_ptr().addr() - self.text.as_ptr().addr();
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
        Ok(Node { line, form })
    }
}

fn yaml(text: &str) -> Result<Vec<Node>, Remark> {
    let mut options = input::yaml::options();
    options.duplicate_keys = DuplicateKeyPolicy::Error;
    // Otherwise `where: !self.paused` would be a tagged null, and silently no `where` at all.
    options.reject_unsupported_tags = true;
    options.budget.get_or_insert_default().max_depth = MAX_DEPTH + 2;
    match serde_saphyr::from_multiple_with_options::<Yaml>(text, options) {
        Ok(documents) => Ok(documents.into_iter().map(|it| it.0).collect()),
        Err(Error::Budget { breach: BudgetBreach::Depth { .. }, location }) => {
            Err(too_deep(location.line()))
        }
        Err(Error::UnsupportedTag { location, .. }) => {
            Err(Remark::new(location.line(), "YAML reads a leading `!` as a tag; quote the text"))
        }
        Err(error) => {
            let message = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
            let line = error.location().map_or(1, |at| at.line());
            Err(Remark::new(line, format!("invalid YAML: {}", cause(&message))))
        }
    }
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
        Ok(Self(Node { line: layer.referenced.line(), form }))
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

    fn visit_f64<E: de::Error>(self, it: f64) -> Result<Self::Value, E> {
        if !it.is_finite() {
            return Err(E::invalid_value(de::Unexpected::Float(it), &self));
        }
        Ok(Layer::Scalar(it.into()))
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
