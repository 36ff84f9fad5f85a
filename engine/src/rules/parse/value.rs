//! Reads values and paths.

use super::Parser;
use crate::model::Str;
use crate::rules::error::Remark;
use crate::rules::node::{Form, Node};
use crate::rules::path::{Path, Segment};
use crate::rules::value::{Entry, Input, Term, Value};

/// How many paths and expressions one value or `ignore` may list.
const MAX_TERMS: usize = 4096;

const FORMS: &str = "a path, {cel: EXPRESSION} or {value: LITERAL}";

impl Parser {
    pub(super) fn value(&mut self, node: &Node) -> Result<Value, Remark> {
        self.value_where(node, |_| Ok(()))
    }

    /// Reads a value, each of whose terms must pass `check`.
    pub(super) fn value_where(
        &mut self,
        node: &Node,
        check: impl Fn(&Term) -> Result<(), String>,
    ) -> Result<Value, Remark> {
        let terms = leaves(node)?.into_iter().map(|leaf| {
            let term = self.term(leaf)?;
            check(&term).map_err(|cause| leaf.remark(cause))?;
            Ok(term)
        });
        terms.collect::<Result<_, _>>().map(Value)
    }

    pub(super) fn paths(&mut self, node: &Node) -> Result<Vec<Path>, Remark> {
        leaves(node)?.into_iter().map(|leaf| self.path(leaf)).collect()
    }

    fn term(&mut self, node: &Node) -> Result<Term, Remark> {
        if !node.is_map() {
            node.text(FORMS)?;
            return self.path(node).map(Term::Path);
        }
        node.allow(&["cel", "value", "path", "as", "if"]).map_err(|mistake| {
            Remark::new(mistake.line, format!("a value is {FORMS}: {}", mistake.text))
        })?;
        if let (Some(guard), None) = (node.get("if"), node.get("cel")) {
            return Err(guard.remark("`if` needs a `cel` beside it"));
        }
        match (node.get("cel"), node.entry("value"), node.get("path"), node.get("as")) {
            (Some(cel), None, None, None) => {
                let expression = self.expression(cel, Input::VARIABLES)?;
                Ok(Term::Expression(expression, node.read("if", |it| self.path(it))?))
            }
            (None, Some(literal), None, None) => Ok(Term::Literal(literal.to_json())),
            (None, None, Some(path), None) => self.path(path).map(Term::Path),
            (None, None, Some(path), Some(map)) => {
                Ok(Term::Mapped(self.path(path)?, entries(map)?))
            }
            (_, _, None, Some(map)) => Err(map.remark("`as` needs a `path` beside it")),
            _ => Err(node.remark("a value takes exactly one of `cel`, `value` and `path`")),
        }
    }

    /// Reads a path from the top of an object, or of an item.
    fn path(&mut self, node: &Node) -> Result<Path, Remark> {
        let path = relative_path(node)?;
        if let [Segment::Key(key), _, ..] = path.segments()
            && (key == "self" || (self.has_item && key == "item"))
        {
            self.warnings.push(node.remark(format!(
                "this path looks for a field named `{key}`; only a CEL expression starts with `{key}.`"
            )));
        }
        Ok(path)
    }
}

/// What a list holds at any depth, or else the node itself.
fn leaves(node: &Node) -> Result<Vec<&Node>, Remark> {
    let mut leaves = Vec::new();
    let mut pending = vec![node];
    while let Some(next) = pending.pop() {
        match &next.form {
            Form::List(items) => pending.extend(items.iter().rev()),
            _ => leaves.push(next),
        }
    }
    match leaves.get(MAX_TERMS) {
        Some(extra) => Err(extra.remark(format!("a list may have at most {MAX_TERMS} items"))),
        None => Ok(leaves),
    }
}

fn relative_path(node: &Node) -> Result<Path, Remark> {
    Path::parse(node.text("a path")?).map_err(|cause| node.remark(cause))
}

/// Reads an `as`.
fn entries(node: &Node) -> Result<Vec<(Str, Entry)>, Remark> {
    if !node.is_map() {
        return Err(node.is_not("a map from keys to paths or {value: LITERAL}"));
    }
    let present = node.entries().iter().filter(|(_, value)| !value.is_null());
    let mut entries = Vec::new();
    for (key, alternatives) in present {
        for alternative in alternatives.items() {
            entries.push((key.into(), entry(alternative)?));
        }
    }
    entries.shrink_to_fit();
    Ok(entries)
}

fn entry(node: &Node) -> Result<Entry, Remark> {
    if !node.is_map() {
        return relative_path(node).map(Entry::Path);
    }
    node.allow(&["value"])?;
    let literal = node.entry("value").ok_or_else(|| node.remark("`value` is required"))?;
    Ok(Entry::Literal(literal.to_json()))
}
