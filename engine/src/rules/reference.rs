//! What the results of a `ref` name.

use std::cell::LazyCell;

use wakegraph_protocol::kinds;

use super::link::Derivation;
use crate::document::json::Json;
use crate::model::{Kind, Link, Namespaces, Pick, Str};
use crate::rules::value::{Found, Input, Value};

/// A `ref`, with the fields that say how to read it.
#[derive(Debug)]
pub(super) struct Reference {
    pub(super) names: Value,
    /// `format: namespace/name`
    pub(super) split: bool,
    pub(super) namespace: Option<Value>,
}

impl Reference {
    pub(super) fn link(&self, to: &mut Derivation) {
        self.link_each(to, |_, _| ());
    }

    /// Also shows each link to `made`, with the result that makes it.
    pub(super) fn link_each(&self, to: &mut Derivation, mut made: impl FnMut(Found, &Link)) {
        let (input, kinds) = (to.input, &to.linker.edge.to.kinds);
        // Evaluated only if some result needs it, so that it cannot fail where it has no part.
        let mut namespace_outcome = Ok(());
        let fallback = LazyCell::new(|| self.fallback_namespace(input, &mut namespace_outcome));
        let outcome = self.names.each(input, |found| {
            let Some((namespace, name)) = self.place(found) else { return };
            let kind = to.check("ref", kind(found, kinds)).flatten();
            let Some(kind) = kind else { return };
            let namespace = if namespace.is_empty() { &*fallback } else { &namespace };
            let namespaces = Namespaces::of(&kind, namespace);
            let link = to.link(kind, namespaces, Pick::Name(name));
            if let Some(cluster) = found.text_at("cluster") {
                link.key.cluster = (cluster != "*").then(|| cluster.into());
            }
            link.optional |= matches!(found.get("optional"), Some(Json::Bool(true)));
            made(found, link);
        });
        to.check("ref", outcome);
        to.check("namespace", namespace_outcome);
    }

    /// The namespace that a result gives, which may be empty, and its name.
    fn place(&self, found: Found) -> Option<(Str, Str)> {
        let (text, split) = match found.text() {
            Some(text) => (text, self.split),
            None => {
                let format = || found.text_at("format").is_some_and(|it| it == "namespace/name");
                let name = found.text_at("name")?;
                let split = name.contains('/') && format();
                (name, split)
            }
        };
        let given = found.text_at("namespace").unwrap_or_default();
        let (namespace, name) = text.split_once('/').filter(|_| split).unwrap_or((&given, &text));
        (!name.is_empty()).then(|| (namespace.into(), name.into()))
    }

    /// The namespace of the results that give none.
    fn fallback_namespace(&self, input: Input, outcome: &mut Result<(), String>) -> Str {
        let mut first = None;
        if let Some(value) = &self.namespace {
            *outcome = value.each(input, |it| first = first.take().or(it.text().map(Str::from)));
        }
        first.unwrap_or_else(|| input.object.identity.namespace.clone())
    }
}

/// The kind that a result names, unless it is outside `to`, or is left to another edge type.
fn kind(found: Found, to: &[Kind]) -> Result<Option<Kind>, String> {
    let given = found.text_at("kind");
    if given.is_none() && to.is_empty() && found.get("except").is_some() {
        return Ok(None);
    }
    let Some(name) = given.as_deref().or(to.first().map(Kind::name)) else {
        return Err("a result has no kind, and `to` names none".into());
    };
    let group = found.text_at("apiGroup").or_else(|| found.text_at("group"));
    let api_version = found.text_at("apiVersion");
    // `v1` is not an absent group: it names the core one.
    let versioned = api_version.as_deref().map(|it| it.split_once('/').map_or("", |it| it.0));
    let group = group.as_deref().or(versioned);
    if to.is_empty() {
        let is_it = |listed: &str| {
            let (kind, its_group) = listed.trim().split_once('.').unwrap_or((listed.trim(), ""));
            let builtin = || kinds::by_name(kind).filter(|_| its_group.is_empty());
            kind == name && group.is_none_or(|it| it == builtin().map_or(its_group, |it| it.group))
        };
        if found.text_at("except").is_some_and(|kinds| kinds.split(',').any(is_it)) {
            return Ok(None);
        }
        let group = group.or_else(|| kinds::by_name(name).map(|known| known.group));
        return Ok(Some(Kind::new(group.unwrap_or(""), name)));
    }
    let named = |kind: &&Kind| kind.name() == name && group.is_none_or(|it| it == kind.group());
    Ok(to.iter().find(named).cloned())
}
