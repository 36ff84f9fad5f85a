//! What ends a finding: a rule for today, and the watch that the operator lacks.

use std::fmt::Write;

use serde_json::Value;
use wakegraph_protocol::GroupKind;

use crate::model::mix;
use crate::rules::EdgeType;
use crate::rules::path::{Path, Segment};

/// The annotation that probes and printed rules write.
const NUDGED_AT: &str = "wakegraph.dev/nudged-at";
const GO: &str = include_str!("remedy/watch.go.txt");

pub(super) struct Remedy<'a> {
    pub(super) kind: GroupKind,
    pub(super) api_version: &'a str,
    pub(super) manager: &'a str,
    pub(super) edge_type: &'a str,
    pub(super) references: &'a [String],
    pub(super) is_open: bool,
    pub(super) watches: Vec<Watch>,
}

/// One kind that the edge type leads to.
pub(super) struct Watch {
    pub(super) kind: GroupKind,
    pub(super) api_version: String,
    pub(super) fields: Vec<String>,
    /// Each example was in its dependent's namespace.
    pub(super) is_local: bool,
}

/// The annotations that make the operator of `kind` look at an object. Any will do for most.
pub fn nudge_annotations(kind: &GroupKind) -> &'static [(&'static str, &'static str)] {
    match (&*kind.group, &*kind.kind) {
        (group, _) if group.ends_with(".fluxcd.io") => {
            &[("reconcile.fluxcd.io/requestedAt", "{token}")]
        }
        ("argoproj.io", "Application") => &[
            ("argocd.argoproj.io/refresh", "normal"),
            ("argocd.argoproj.io/refresh-timestamp", "{token}"),
        ],
        ("external-secrets.io", "ClusterExternalSecret") => {
            &[("external-secrets.io/force-sync", "{token}")]
        }
        _ => &[(NUDGED_AT, "{token}")],
    }
}

/// The paths under which an edge type's sources have the names of their targets. None if a name
/// may come from anywhere else.
pub(super) fn references(edge: &EdgeType) -> Vec<String> {
    let document: Value = serde_json::from_str(&edge.document).unwrap_or_default();
    let terms = match &document["ref"] {
        Value::Array(terms) => terms.as_slice(),
        term => std::slice::from_ref(term),
    };
    let paths = terms.iter().map(|term| {
        let path =
            term.as_str().or(term["path"].as_str()).filter(|_| !term["as"]["name"].is_object());
        path.filter(|_| document["each"].is_null()).map(str::to_owned)
    });
    paths.collect::<Option<_>>().unwrap_or_default()
}

impl Remedy<'_> {
    /// Tells this finding's names from those of another with the same kinds.
    fn suffix(&self) -> String {
        let parts = [&*self.kind.group, self.manager, self.edge_type];
        format!("{:04x}", parts.into_iter().fold(0, mix) as u16)
    }

    pub(super) fn rule(&self) -> String {
        let mut kind = word(&self.kind.kind).to_lowercase();
        kind.truncate(50);
        let mut rule = format!("kind: Controller\nname: late-{kind}-{}\n", self.suffix());
        let _ = writeln!(rule, "for: {}\nwatches:", scalar(&self.kind.to_string()));
        for Watch { kind, fields, .. } in &self.watches {
            let _ = writeln!(rule, "- via: {}", scalar(self.edge_type));
            if self.is_open {
                let _ = writeln!(rule, "  name: {}", scalar(&kind.to_string().to_lowercase()));
                let _ = writeln!(rule, "  kind: {}", scalar(&kind.to_string()));
            }
            if !fields.is_empty() {
                let _ = writeln!(rule, "  fields: [{}]", list(fields, |it| scalar(it)));
            }
        }
        let annotations = nudge_annotations(&self.kind).iter();
        let annotations = list(annotations, |(key, text)| format!("{key}: {}", scalar(text)));
        rule + &format!("nudge:\n  annotations: {{{annotations}}}\n")
    }

    pub(super) fn go(&self) -> String {
        let functions = self.watches.iter().map(|watch| {
            let (source, target) = (word(&self.kind.kind), word(&watch.kind.kind));
            let references = self.references.iter().map(|it| go_path(it));
            let references =
                list(references.collect::<Option<Vec<_>>>().unwrap_or_default(), |it| it);
            let values = [
                ("NAME", format!("Watch{target}For{source}{}", self.suffix())),
                ("SOURCE", source),
                ("TARGET", target),
                ("SOURCE_KIND", go_kind(&self.kind, self.api_version)),
                ("TARGET_KIND", go_kind(&watch.kind, &watch.api_version)),
                ("FIELDS", list(watch.fields.iter().filter_map(|it| go_path(it)), |it| it)),
                ("REFERENCES", references),
                ("IS_LOCAL", watch.is_local.to_string()),
            ];
            // In one pass, so that no value is taken for a placeholder.
            let parts = GO.split('@').enumerate().map(|(index, part)| match index % 2 {
                0 => part,
                _ => values.iter().find(|it| it.0 == part).map_or("", |it| &it.1),
            });
            parts.collect::<String>()
        });
        Vec::from_iter(functions).join("\n")
    }
}

fn list<T>(items: impl IntoIterator<Item = T>, write: impl Fn(T) -> String) -> String {
    Vec::from_iter(items.into_iter().map(write)).join(", ")
}

fn word(text: &str) -> String {
    text.chars().filter(char::is_ascii_alphanumeric).collect()
}

/// Text as YAML, also inside brackets.
fn scalar(text: &str) -> String {
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
        && !["true", "false", "null"].iter().any(|it| text.eq_ignore_ascii_case(it));
    if is_plain { text.to_owned() } else { quote(text) }
}

/// A string in ASCII that YAML and Go read alike.
fn quote(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        '"' | '\\' => format!("\\{c}"),
        ' '..='~' => c.to_string(),
        _ => format!("\\U{:08x}", u32::from(c)),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

fn go_kind(kind: &GroupKind, api_version: &str) -> String {
    let version = api_version.rsplit('/').next().filter(|it| !it.is_empty()).unwrap_or("v1");
    let [group, version, kind] = [&*kind.group, version, &kind.kind].map(quote);
    format!("schema.GroupVersionKind{{Group: {group}, Version: {version}, Kind: {kind}}}")
}

/// The steps of a path up to its first wildcard. In a list, a step is an item's `type`.
fn go_path(path: &str) -> Option<String> {
    let path = Path::parse(path).ok()?;
    let steps = path.segments().iter().map_while(|segment| match segment {
        Segment::Key(key) => Some(quote(key)),
        Segment::Matching { field, text } if field == "type" => Some(quote(text)),
        _ => None,
    });
    Some(format!("{{{}}}", list(steps, |it| it)))
}
