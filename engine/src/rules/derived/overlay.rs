//! Lays what is inferred for one kind beneath the edge types that ship for it.
//!
//! Those override inference only for the fields that they name. What is left joins the pack's edge
//! type of the same name, so that a controller which follows that name misses nothing.

use std::sync::Arc;

use serde_json::Value as Document;

use super::Derived;
use crate::model::{End, Kind};
use crate::rules::embedded::BUILTIN;
use crate::rules::infer::{Installed, Schema, infer};
use crate::rules::link::{Linker, Picks, Targets};
use crate::rules::parse::{Provenance, Rule};
use crate::rules::path::{Path, Segment};
use crate::rules::value::{Entry, Term};
use crate::rules::{Author, is_reserved, parse_rules};

/// The edge types that `schemas` add to the packs, or replace in them. `None` if one is too large.
pub(super) fn edge_types(
    kind: &Kind,
    schemas: &[Arc<Schema>],
    installed: &Installed,
    old: &Derived,
) -> Option<Vec<Arc<Linker>>> {
    let packs = &old.packs;
    let compile = |document: &Document, author| {
        let (text, same) = (document.to_string(), old.linkers.get(document["name"].as_str()?));
        let same = same.filter(|it| it.edge.document == text && it.edge.author == author);
        same.cloned().or_else(|| parse(&text, author))
    };
    let shipped = BUILTIN.values().chain(packs.values());
    let named = shipped.filter(|it| it.edge.from.kinds.contains(kind)).flat_map(|it| fields(it));
    let named = Vec::from_iter(named);
    let is_taken = |field: &str| {
        let field = (!named.is_empty()).then(|| Path::parse(field).ok()).flatten();
        field.is_some_and(|field| named.iter().any(|it| it.covers(field.segments())))
    };
    let schemas = Vec::from_iter(schemas.iter().map(|it| &**it));
    let inferred = infer(&schemas, installed, &is_taken).into_iter();
    let overlaid = inferred.filter(|it| !is_reserved(&it.name)).map(|mut inferred| {
        let own = compile(&inferred.document, Author::Inference)?;
        let Some(pack) = packs.get(&*inferred.name) else { return Some(own) };
        if let Some(both) = merge(pack, &own) {
            return compile(&both, Author::Pack);
        }
        let infix = if own.edge.is_unsure { "-maybe-" } else { "-other-" };
        inferred.document["name"] = inferred.name.replacen('-', infix, 1).into();
        compile(&inferred.document, Author::Inference)
    });
    overlaid.collect()
}

fn parse(document: &str, author: Author) -> Option<Arc<Linker>> {
    match parse_rules(document.as_bytes(), Provenance::By(author)).ok()?.pop()?.rule {
        Rule::EdgeType(linker) => Some(linker),
        Rule::Controller(_) => None,
    }
}

/// One rule with the `ref`s of both, if they differ in nothing else.
fn merge(pack: &Linker, inferred: &Linker) -> Option<Document> {
    let parts = |linker: &Linker| {
        let mut rest: Document = serde_json::from_str(&linker.edge.document).ok()?;
        let fields = rest.as_object_mut()?;
        let ends = [fields.remove("from"), fields.remove("to")];
        Some((fields.remove("ref")?, ends, rest))
    };
    let ((first, ends, mut both), (second, _, rest)) = (parts(pack)?, parts(inferred)?);
    let is_plain = |end: &End| end.condition.is_none() && end.labels.requirements().is_empty();
    let agree = |a: &End, b: &End| is_plain(a) && a.kinds == b.kinds;
    let (a, b) = (&pack.edge, &inferred.edge);
    if both != rest || !agree(&a.from, &b.from) || !agree(&a.to, &b.to) {
        return None;
    }
    let terms = [first, second].into_iter().flat_map(|value| match value {
        Document::Array(terms) => terms,
        term => vec![term],
    });
    both["ref"] = terms.collect();
    let ends = ["from", "to"].into_iter().zip(ends);
    both.as_object_mut()?.extend(ends.filter_map(|(key, end)| Some((key.to_owned(), end?))));
    Some(both)
}

/// Where an edge type takes names or selectors from.
struct Field {
    path: Vec<Segment>,
    /// An expression reads it, so all that is below counts too.
    is_deep: bool,
}

impl Field {
    /// Whether `other` is this field or its `name`, whichever items of lists each picks.
    fn covers(&self, other: &[Segment]) -> bool {
        let is_key = |it: &&Segment| matches!(it, Segment::Key(_) | Segment::Values);
        let mut keys = other.iter().filter(is_key);
        let agrees =
            |own: &Segment| keys.next().is_some_and(|it| *own == Segment::Values || own == it);
        self.path.iter().filter(is_key).all(agrees)
            && match Vec::from_iter(keys)[..] {
                [] => true,
                [Segment::Key(last)] if last == "name" => true,
                // `if: spec` names no field in particular.
                _ => self.is_deep && self.path.len() > 1,
            }
    }
}

fn fields(linker: &Linker) -> Vec<Field> {
    let value = match &linker.targets {
        Targets::Named(reference) => &reference.names,
        Targets::Searched(search) => match &search.picks {
            Picks::Selector(value) | Picks::Join { from: value, .. } => value,
            Picks::All => return Vec::new(),
        },
    };
    let mut fields = Vec::new();
    let mut add = |parts: &[&Path], is_deep| {
        for item in linker.each.as_deref().unwrap_or(&[Path::of_keys(&[])]) {
            let path = [item].iter().chain(parts).flat_map(|it| it.segments()).cloned().collect();
            fields.push(Field { path, is_deep });
        }
    };
    for term in &value.0 {
        match term {
            Term::Path(path) => add(&[path], false),
            Term::Expression(_, Some(guard)) => add(&[guard], true),
            Term::Mapped(path, entries) => {
                for (key, entry) in entries {
                    match (key.as_str(), entry) {
                        ("name", Entry::Path(rest)) => add(&[path, rest], false),
                        ("matchLabels", _) => add(&[path], true),
                        _ => {}
                    }
                }
            }
            Term::Expression(_, None) | Term::Literal(_) => {}
        }
    }
    fields
}
