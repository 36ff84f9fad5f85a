//! Reads a body of JSON values or YAML documents into one node for each rule.

mod lines;
mod syntax;

use serde::de::IgnoredAny;
use serde_json::Value as Scalar;

pub use self::lines::LineIndex;
use self::syntax::{INVALID_YAML, bad_json, json, yaml};
use super::MAX_RULES;
use super::error::{Remark, RuleError};
use super::node::{Form, Node};
use crate::document::input::{Piece, Splitter, resembles_json};

/// How deeply a rule's lists and maps may nest.
const MAX_DEPTH: usize = 32;
/// The longest document, in bytes. It may list many rules.
const MAX_DOCUMENT: usize = 4 << 20;
/// The largest rule in its stored form, in bytes. That is a document too, so it must be smaller.
const MAX_RULE: usize = 1 << 20;
/// How many nodes the aliases of one document may stand for.
const MAX_ALIASED_NODES: usize = 250_000;

/// What the service adds to a rule that it shows, always with `origin`.
const SHOWN: &[&str] =
    &["origin", "builtin", "evidence", "failures", "queue", "readySince", "subscribers", "blind"];

/// Each rule of the body, with the number of its document.
pub(super) fn documents(body: &[u8]) -> Result<Vec<(u64, Node)>, RuleError> {
    // The limits on aliases hold for each document, and this keeps many from multiplying them.
    let mut room = body.len().saturating_mul(2).saturating_add(MAX_DOCUMENT);
    let mut rules = Vec::new();
    for (number, piece) in (1..).zip(Splitter::new(body)) {
        let piece = piece.map_err(|error| RuleError::Invalid(error.into()))?;
        let refusal = |mistake: Remark| RuleError::from(mistake.in_document(number));
        for rule in read(&piece).map_err(refusal)? {
            let size = rule.canonical().len();
            if size > MAX_RULE {
                let limit = MAX_RULE >> 10;
                return Err(refusal(rule.remark(format!("the rule is larger than {limit} KiB"))));
            }
            room = room.checked_sub(size).ok_or_else(|| refusal(too_many_aliases(rule.line)))?;
            rules.push((number, rule));
            if rules.len() > MAX_RULES {
                // That is enough for the body to be refused.
                return Ok(rules);
            }
        }
    }
    Ok(rules)
}

/// The rules in one document, with the lines of the body.
fn read(piece: &Piece) -> Result<Vec<Node>, Remark> {
    let text = &*String::from_utf8_lossy(&piece.bytes);
    let document = Document { text, lines_before: piece.line - 1 };
    if text.len() > MAX_DOCUMENT {
        let limit = MAX_DOCUMENT >> 20;
        return Err(Remark::new(piece.line, format!("the document is larger than {limit} MiB")));
    }
    let nodes = if piece.yaml { yaml(text) } else { json(text).map(|it| vec![it]) };
    let nodes = nodes.map_err(|mistake| document.explain(mistake))?;
    let mut rules = Vec::new();
    for node in nodes {
        let node = unwrap_list(node);
        match node.form {
            Form::List(items) => rules.extend(items),
            _ if node.is_null() => {}
            _ => rules.push(node),
        }
    }
    rules.iter_mut().for_each(drop_shown_fields);
    rules.iter_mut().try_for_each(|rule| document.tidy(rule, Meaning::Setting, 0))?;
    Ok(rules)
}

/// The list in `{items: [...]}`, which is how the service shows several rules. Else `node` itself.
fn unwrap_list(mut node: Node) -> Node {
    if let Form::Map(entries) = &mut node.form
        && matches!(&entries[..], [(key, Node { form: Form::List(_), .. })] if key == "items")
    {
        return entries.remove(0).1;
    }
    node
}

/// Lets a rule be applied as the service showed it. In any other, these fields are mistakes.
fn drop_shown_fields(rule: &mut Node) {
    if rule.get("origin").is_some()
        && let Form::Map(entries) = &mut rule.form
    {
        entries.retain(|(key, _)| !SHOWN.contains(&key.as_str()));
    }
}

struct Document<'a> {
    text: &'a str,
    lines_before: u64,
}

/// What a number or a boolean means in some part of a rule.
#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    /// Its value.
    Setting,
    /// Its spelling: it is compared with, or written to, an object's text.
    Text,
    /// Its value, even in a literal.
    Optional,
}

impl Meaning {
    fn below(self, key: &str) -> Self {
        match (self, key) {
            (_, "optional") => Self::Optional,
            (Self::Setting, "labels" | "annotations" | "value") => Self::Text,
            _ => self,
        }
    }
}

impl Document<'_> {
    /// Places a parser's complaint in the body, unless there is a likelier cause.
    fn explain(&self, mut mistake: Remark) -> Remark {
        if mistake.text.starts_with(INVALID_YAML)
            && resembles_json(self.text.as_bytes())
            && let Err(error) = serde_json::from_str::<IgnoredAny>(self.text)
            // The reader that got further is the one that understood the text.
            && error.line() as u64 >= mistake.line
        {
            mistake = bad_json(error.line() as u64, &error);
        }
        Remark { line: self.lines_before + mistake.line.max(1), ..mistake }
    }

    /// Places each node in the body, sorts each map, and refuses a repeated key or too deep a tree.
    fn tidy(&self, node: &mut Node, place: Meaning, depth: usize) -> Result<(), Remark> {
        node.line += self.lines_before;
        if depth > MAX_DEPTH {
            return Err(too_deep(node.line));
        }
        match &mut node.form {
            Form::Scalar(scalar @ (Scalar::Bool(_) | Scalar::Number(_)))
                if place == Meaning::Text =>
            {
                let spelling = self.text.get(node.source.clone()).unwrap_or_default();
                // Only these are sure to be stored, and so read again, as they are spelt.
                let is_plain = scalar.is_boolean() || scalar.is_i64();
                let written = scalar.to_string();
                if !is_plain || written != spelling {
                    *scalar = spelling.into();
                }
            }
            Form::Scalar(_) => {}
            Form::List(items) => {
                items.iter_mut().try_for_each(|item| self.tidy(item, place, depth + 1))?;
            }
            Form::Map(entries) => {
                for (key, value) in entries.iter_mut() {
                    self.tidy(value, place.below(key), depth + 1)?;
                }
                entries.sort_by(|a, b| a.0.cmp(&b.0));
                if let Some([_, (key, again)]) = entries.array_windows().find(|[a, b]| a.0 == b.0) {
                    return Err(again.remark(format!("`{key}` is given twice")));
                }
            }
        }
        Ok(())
    }
}

fn too_deep(line: u64) -> Remark {
    Remark::new(line, format!("lists and maps are nested more than {MAX_DEPTH} deep"))
}

fn too_many_aliases(line: u64) -> Remark {
    let bytes = MAX_DOCUMENT >> 20;
    Remark::new(
        line,
        format!("YAML aliases expand to more than {MAX_ALIASED_NODES} nodes or {bytes} MiB"),
    )
}
