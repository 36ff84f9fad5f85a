//! Reads a CRD into the fields that may be references.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::clue::Source;
use super::field::{Field, child};
use super::property::Property;
use super::site::Site;
use super::vocabulary::CLOUD;
use super::words::split;
use super::{embedded, names, objects, selectors};
use crate::document::json::Json;
use crate::model::Kind;

/// Bounds on the effort for one CRD, and on the rules that it can give.
const MAX_NODES: usize = 100_000;
const MAX_TERMS: usize = 16_384;
const MAX_WIDTH: usize = 1024;
const MAX_DEPTH: usize = 48;
const MAX_PATH_BYTES: usize = 1024;

/// What one CRD says about the references in its objects, whichever other CRDs there are.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Schema {
    kind: Kind,
    namespaced: bool,
    complete: bool,
    /// Each candidate, with the paths of its holders.
    fields: Vec<(Field, Vec<Box<str>>)>,
}

impl Schema {
    /// Merges the served versions of `crd`. It is `None` unless that names a valid kind and group.
    pub(crate) fn read(crd: &Json) -> Option<Self> {
        let spec = crd.get("spec")?;
        let (group, name) =
            (spec.get("group")?.as_str()?, spec.get("names")?.get("kind")?.as_str()?);
        if !is_label(name) || group.len() > 253 || !group.split('.').all(is_label) {
            return None;
        }
        let mut reader = Reader { complete: true, ..Reader::default() };
        let outside = CLOUD.has_any(&split(group));
        for root in roots(spec) {
            reader.complete &= root.is_some_and(is_typed);
            if let Some(root) = root {
                reader.visit("", &Site::root(root, outside));
            }
        }
        let fields = reader.fields.into_iter();
        Some(Self {
            kind: Kind::new(group, name),
            namespaced: spec.get("scope").and_then(Json::as_str) != Some("Cluster"),
            complete: reader.complete,
            fields: fields.map(|(field, paths)| (field, paths.into_iter().collect())).collect(),
        })
    }

    pub(crate) fn kind(&self) -> &Kind {
        &self.kind
    }

    pub(crate) fn namespaced(&self) -> bool {
        self.namespaced
    }

    /// Whether the schema describes the objects well enough to say what they refer to.
    pub(crate) fn is_complete(&self) -> bool {
        self.complete
    }

    pub(super) fn fields(&self) -> &[(Field, Vec<Box<str>>)] {
        &self.fields
    }
}

fn is_label(text: &str) -> bool {
    text.len() <= 63
        && text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
}

/// The schema of each served version. In `v1beta1`, versions may share one.
fn roots<'a>(spec: &'a Json<'a>) -> Vec<Option<Property<'a>>> {
    let under = |it: &'a Json<'a>, key| it.get(key)?.get("openAPIV3Schema").map(Property);
    let shared = under(spec, "validation");
    match spec.get("versions") {
        Some(Json::List(versions)) if !versions.is_empty() => {
            let served = versions.iter().filter(|it| it.get("served") != Some(&Json::Bool(false)));
            served.map(|version| under(version, "schema").or(shared)).collect()
        }
        _ => vec![shared],
    }
}

/// Whether an object can hold nothing at its top, or at the top of its spec, that `root` omits.
fn is_typed(root: Property) -> bool {
    match root.field("spec") {
        Some(spec) => {
            let spec = spec.element().map_or(spec, |(_, element)| element);
            !spec.keeps_unknown_fields() && (spec.fields().len() > 0 || spec.has_type())
        }
        None => root.fields().len() > 0 && !root.keeps_unknown_fields(),
    }
}

#[derive(Default)]
struct Reader {
    fields: BTreeMap<Field, BTreeSet<Box<str>>>,
    complete: bool,
    nodes: usize,
    terms: usize,
}

impl Reader {
    fn visit(&mut self, path: &str, site: &Site) {
        if !self.may_enter(path, site) {
            return;
        }
        if let Some((step, element)) = site.schema.element() {
            let (path, site) = (format!("{path}{step}"), site.element(step, element));
            if element.may_be_name() && self.may_enter(&path, &site) {
                self.add(&path, &site, names::read(&site));
            } else {
                self.visit(&path, &site);
            }
        } else if site.schema.fields().len() > 0 {
            self.visit_fields(path, site);
        } else if site.schema.keeps_unknown_fields()
            && let Some(schema) = embedded::conventional(site.key, site.step == "[]")
        {
            self.visit_fields(path, &Site { schema, ..*site });
        }
    }

    fn visit_fields(&mut self, path: &str, holder: &Site) {
        // Each field looks at its siblings.
        self.nodes += holder.schema.fields().len().pow(2) / 256;
        for (key, schema) in holder.schema.fields() {
            let is_header =
                path.is_empty() && matches!(key, "apiVersion" | "kind" | "metadata" | "status");
            if is_header || embedded::is_inert(holder.schema, key, schema) {
                continue;
            }
            let (site, inner) = (holder.field(key, schema), child(path, key));
            if !self.may_enter(&inner, &site) {
                continue;
            }
            if schema.may_be_name() {
                let known = embedded::reference(holder.key, holder.schema, key);
                let read =
                    || if key == "name" { objects::read(holder) } else { names::read(&site) };
                self.add(path, &site, known.or_else(read));
            } else if let Some(field) = objects::read_wrapped(&site) {
                self.add(path, &site, Some(field));
            } else {
                self.add(path, &site, selectors::read(&site));
                self.visit(&inner, &site);
            }
        }
    }

    fn may_enter(&mut self, path: &str, site: &Site) -> bool {
        self.nodes += 1;
        let within = self.nodes <= MAX_NODES
            && self.terms < MAX_TERMS
            && site.schema.fields().len() <= MAX_WIDTH
            && site.depth <= MAX_DEPTH
            && path.len() <= MAX_PATH_BYTES;
        self.complete &= within;
        within
    }

    fn add(&mut self, holder: &str, site: &Site, field: Option<Field>) {
        let Some(mut field) = field else { return };
        if site.closed {
            field.clues.retain(|clue| {
                clue.source == Source::Embedded || embedded::is_reference(site, clue)
            });
        }
        if field.is_plausible() {
            field.clues.sort();
            field.clues.dedup();
            let cost = field.cost();
            if self.fields.entry(field).or_default().insert(holder.into()) {
                self.terms += cost;
            }
        }
    }
}
