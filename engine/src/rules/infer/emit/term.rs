//! The `as` of one term of a `ref`.

use serde_json::{Map, Value, json};

use crate::rules::infer::field::{Field, Form, KindField, Scope};
use crate::rules::infer::judge::Verdict;

/// How to read `field` from its holder, in a source that may be `namespaced`.
pub(super) fn mapping(field: &Field, verdict: &Verdict, namespaced: bool) -> Value {
    let mut mapping = Map::new();
    let mut set = |key: &str, mut alternatives: Vec<Value>| match alternatives.len() {
        0 => None,
        1 => mapping.insert(key.into(), alternatives.remove(0)),
        _ => mapping.insert(key.into(), alternatives.into()),
    };
    set("name", vec![path(&field.value)]);
    let mut optional: Vec<Value> = field.optional.iter().map(|it| path(it)).collect();
    // Only `true` makes an edge optional, so a path before it means "unless that field is set".
    let mut optional_unless = |given: Option<&str>| {
        if optional.last() != Some(&literal(true)) {
            optional.extend(given.map(path).into_iter().chain([literal(true)]));
        }
    };
    if verdict.target.is_none_or(|it| it.namespaced) {
        match &field.scope {
            Scope::At(key) => set("namespace", vec![path(key)]),
            Scope::Prefixed => set("format", vec![literal("namespace/name")]),
            Scope::Anywhere => set("namespace", vec![literal("*")]),
            Scope::Local => None,
        };
        match &field.scope {
            Scope::Anywhere => optional_unless(None),
            _ if namespaced || verdict.target.is_none() => {}
            Scope::At(key) => optional_unless(Some(key)),
            Scope::Local | Scope::Prefixed => optional_unless(None),
        }
    }
    if let Form::Typed(kind) = &field.form {
        let default = verdict.default.as_deref().map(literal);
        set("kind", [path(&kind.key)].into_iter().chain(default).collect());
        for (key, alternatives) in groups(kind, verdict) {
            set(key, alternatives);
        }
        if verdict.target.is_none() {
            let except: Vec<String> = verdict.except.iter().map(|it| it.to_string()).collect();
            set("except", vec![literal(except.join(","))]);
            // An absent group may mean one that only the operator knows.
            if !kind.group_required && kind.default_group.is_none() {
                optional_unless(kind.group_keys.first().map(|it| it.as_str()));
            }
        } else if verdict.default.is_none() && !kind.required {
            // With no kind, each of the listed kinds gets an edge, and only one can be right.
            optional_unless(Some(&kind.key));
        }
    }
    set("optional", if verdict.sure { optional } else { vec![literal(true)] });
    mapping.into()
}

/// The entries that give the group. An edge type with a `to` supplies the default itself.
fn groups(kind: &KindField, verdict: &Verdict) -> Vec<(&'static str, Vec<Value>)> {
    let (versions, groups): (Vec<_>, Vec<_>) =
        kind.group_keys.iter().partition(|it| it.ends_with("ersion"));
    let mut versions: Vec<Value> = versions.into_iter().map(|it| path(it)).collect();
    // An `apiVersion` is read last, so a default there hides no field.
    let default = kind.default_group.as_ref().filter(|_| verdict.target.is_none());
    versions.extend(default.map(|group| literal(format!("{group}/"))));
    vec![("group", groups.into_iter().map(|it| path(it)).collect()), ("apiVersion", versions)]
}

fn path(text: &str) -> Value {
    text.into()
}

fn literal(value: impl Into<Value>) -> Value {
    json!({"value": value.into()})
}
