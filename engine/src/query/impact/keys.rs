//! The references that a change breaks although their target stays: those to a key that a Secret
//! or a ConfigMap would lack.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashMap;
use wakegraph_protocol::Edge;

use crate::document::json::Json;
use crate::document::object::Object;
use crate::graph::{Budget, Cursor, ObjectId};
use crate::model::Kind;
use crate::query::fields;
use crate::query::finder::{Finder, Found};
use crate::query::inquiry::{Bodies, Stored};
use crate::rules::{Rules, Target};
use crate::state::Engine;

pub(super) fn has_keys(kind: &Kind) -> bool {
    kind.is_core("Secret") || kind.is_core("ConfigMap")
}

pub(super) fn keys_of(document: &Json) -> BTreeSet<String> {
    let maps = ["data", "binaryData", "stringData"].into_iter().filter_map(|it| document.get(it));
    let entries = maps.flat_map(|it| if let Json::Map(entries) = it { &entries[..] } else { &[] });
    entries.map(|(key, _)| key.to_string()).collect()
}

/// The edges that may name a key which is gone. Only their ends' bodies can tell.
pub(super) struct Suspects {
    rules: Arc<Rules>,
    edges: BTreeMap<Edge, (Stored, Stored, Target)>,
}

impl Suspects {
    /// Takes the graph with the change in it. `shrunk` are the objects that lose a key.
    pub(super) fn new(engine: &Engine, changed: &[ObjectId], shrunk: &[ObjectId]) -> Self {
        let (finder, mut edges) = (Finder::all(engine), BTreeMap::new());
        let mut note = |found: Found| {
            if let Some(to) = found.target.filter(|it| has_keys(it.kind())) {
                let edge = found.to_wire();
                let target = fields::target(engine, &edge.to);
                edges.insert(
                    Edge::new(edge.from, edge.to, edge.edge_type, edge.target, false),
                    (Stored::of(found.from), Stored::of(to), target),
                );
            }
        };
        let (view, budget) = (|id: &ObjectId| engine.graph.view(*id), Budget::unlimited());
        for from in changed.iter().map(view).filter(|it| it.exists()) {
            for link in finder.links(from).filter(|(key, _)| has_keys(&key.kind)) {
                finder.cross(Ok(from), link, false, &mut Cursor::default(), &budget, &mut note);
            }
        }
        for to in shrunk.iter().map(view) {
            finder.hop(Ok(to), true, &budget, &mut note);
        }
        Self { rules: engine.rules.clone(), edges }
    }

    /// Those that would newly lack a key, with their `keys` and `fields`.
    pub(super) fn broken(self, proposed: &HashMap<u32, Vec<u8>>, stored: Bodies) -> Vec<Edge> {
        let Self { rules, edges } = self;
        let mut before_and_after = |object: &Stored| {
            let before = object.read(stored);
            let after = object.read(&mut |id| proposed.get(&id).cloned());
            let after = after.or_else(|| before.clone());
            [before, after]
        };
        let (mut broken, mut held) = (Vec::new(), HashMap::default());
        for (mut edge, (from, to, target)) in edges {
            let [read_before, read] = before_and_after(&from)
                .map(|it| it.map(|it| reads(&rules, &edge, &it, &target)).unwrap_or_default());
            if read.is_empty() {
                continue;
            }
            let [had, has] = &*held.entry(to.id).or_insert_with(|| {
                before_and_after(&to).map(|it| it.map(|it| keys_of(&it.document)))
            });
            let Some(has) = has else { continue };
            let was_broken = |key: &String, optional: bool| {
                had.as_ref().is_some_and(|had| !had.contains(key))
                    && read_before
                        .iter()
                        .any(|it| it.key.as_ref() == Some(key) && (optional || !it.optional))
            };
            edge.optional = true;
            for Read { field, key, optional } in read {
                let lost: Vec<_> = match key {
                    Some(key) if has.contains(&key) || was_broken(&key, optional) => continue,
                    Some(key) => vec![key],
                    None => had.iter().flat_map(|had| had.difference(has)).cloned().collect(),
                };
                if !lost.is_empty() {
                    edge.keys.extend(lost);
                    edge.fields.push(field);
                    edge.optional &= optional;
                }
            }
            edge.keys.sort_unstable();
            edge.keys.dedup();
            broken.extend((!edge.keys.is_empty()).then_some(edge));
        }
        broken
    }
}

/// A field by which an object reads from a Secret or a ConfigMap.
struct Read {
    field: String,
    /// `None` is every key that there is.
    key: Option<String>,
    /// A Pod starts without the key.
    optional: bool,
}

fn reads(rules: &Rules, edge: &Edge, source: &Object, target: &Target) -> Vec<Read> {
    let mut reads = Vec::new();
    rules.each_reference(&edge.edge_type, source, target, |path, reference| {
        let optional = matches!(reference.get("optional"), Some(Json::Bool(true)));
        let mut named = |field, holder: &Json| {
            let key = holder.get("key").and_then(Json::scalar_text);
            reads.extend(key.map(|key| Read { field, key: Some(key.into_owned()), optional }));
        };
        match (reference.get("key"), reference.get("items")) {
            (Some(_), _) => named(format!("{path}.key"), reference),
            (_, Some(Json::List(items))) if !items.is_empty() => {
                for (index, item) in items.iter().enumerate() {
                    named(format!("{path}.items[{index}].key"), item);
                }
            }
            _ if path.contains("envFrom[") || path.contains("volumes[") => {
                reads.push(Read { field: path.to_owned(), key: None, optional: true });
            }
            _ => {}
        }
    });
    reads
}
