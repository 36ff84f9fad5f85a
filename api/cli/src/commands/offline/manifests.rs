//! The Kubernetes objects among whatever else a renderer's output or a directory holds.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::Value;
use wakegraph_protocol::GroupKind;
use wakegraph_protocol::kinds::{ADD_ONS, KUBERNETES, KnownKind};

use super::source::{self, SourceLine};
use super::warn;
use crate::bundle::file_name;

/// Stands for the end of a name that an API server will generate.
pub(super) const GENERATED: char = '*';

/// One object as it is written. It may hold a Secret's values, so it has no `Debug`.
pub(super) struct Manifest {
    pub(super) body: Value,
    pub(super) place: SourceLine,
}

impl Manifest {
    /// The text at a JSON pointer, or else empty text.
    pub(super) fn text(&self, pointer: &str) -> &str {
        text(&self.body, pointer)
    }

    /// The items at a JSON pointer.
    pub(super) fn items(&self, pointer: &str) -> &[Value] {
        self.body.pointer(pointer).and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    pub(super) fn kind(&self) -> GroupKind {
        kind(&self.body)
    }

    /// The kind that it defines, if it is a CRD.
    pub(super) fn defined_kind(&self) -> Option<GroupKind> {
        let is_crd =
            self.kind() == GroupKind::new("apiextensions.k8s.io", "CustomResourceDefinition");
        is_crd.then(|| GroupKind::new(self.text("/spec/group"), self.text("/spec/names/kind")))
    }
}

pub(super) fn text<'a>(value: &'a Value, pointer: &str) -> &'a str {
    value.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}

fn kind(value: &Value) -> GroupKind {
    let group = text(value, "/apiVersion").split_once('/').map_or("", |(group, _)| group);
    GroupKind::new(group, text(value, "/kind"))
}

pub(super) fn known(kind: &GroupKind) -> Option<&'static KnownKind> {
    KUBERNETES.iter().chain(ADD_ONS).find(|it| it.kind == kind.kind && it.group == kind.group)
}

/// Reads every object, and says what it passes over. There must be at least one.
pub(super) fn read(paths: &[PathBuf]) -> Result<Vec<Manifest>> {
    let mut manifests = Vec::new();
    for file in source::files(paths)? {
        let mut found = Found::default();
        for (value, place) in source::read(&file)? {
            found.add(value, place)?;
        }
        match &found.skipped[..] {
            [] if found.manifests.is_empty() => warn(format!("{} is empty", file_name(&file))),
            [] => {}
            [(place, what)] => warn(format!("{place}: skipped {what}")),
            [(place, what), more @ ..] => {
                warn(format!("{place}: skipped {what}, and {} more in this file", more.len()));
            }
        }
        // A renderer that fails leaves the pipe empty, and the other inputs must not cover for it.
        let is_pipe = file == Path::new("-") || !file.is_file();
        ensure!(!is_pipe || !found.manifests.is_empty(), "{} holds no objects", file_name(&file));
        manifests.append(&mut found.manifests);
    }
    ensure!(!manifests.is_empty(), "the input holds no objects");
    Ok(manifests)
}

/// What one file holds.
#[derive(Default)]
struct Found {
    manifests: Vec<Manifest>,
    skipped: Vec<(SourceLine, &'static str)>,
}

impl Found {
    fn add(&mut self, mut value: Value, place: SourceLine) -> Result<()> {
        if let Value::Array(items) = value {
            return self.add_items(items, &place);
        }
        if is_list(&value) {
            let items = take_items(&mut value).map_err(|cause| place.error(cause))?;
            return self.add_items(items, &place.field("items"));
        }
        if let Some(what) = other_than_manifest(&value) {
            self.skipped.push((place, what));
            return Ok(());
        }
        let prefix = text(&value, "/metadata/generateName");
        let generated = (!prefix.is_empty()).then(|| format!("{prefix}{GENERATED}"));
        if let Some(Value::Object(metadata)) = value.get_mut("metadata") {
            // Or the engine would take an older copy of an object for stale.
            metadata.remove("resourceVersion");
            if let Some(name) = generated
                && metadata.get("name").is_none_or(|name| name == "")
            {
                metadata.insert("name".into(), name.into());
            }
        }
        self.manifests.push(Manifest { body: value, place });
        Ok(())
    }

    fn add_items(&mut self, items: Vec<Value>, list: &SourceLine) -> Result<()> {
        let items = items.into_iter().enumerate().filter(|(_, item)| !item.is_null());
        items.into_iter().try_for_each(|(index, item)| self.add(item, list.item(index)))
    }
}

/// A custom kind may end in `List` too, but then its objects have a name.
fn is_list(value: &Value) -> bool {
    let GroupKind { group, kind, .. } = kind(value);
    let Some(item) = kind.strip_suffix("List") else { return false };
    let is_named = ["/metadata/name", "/metadata/generateName"].map(|it| value.pointer(it));
    item.is_empty() || known(&GroupKind::new(&group, item)).is_some() || is_named == [None, None]
}

/// The items of a typed List, such as `PodList`, take their kind from it.
fn take_items(list: &mut Value) -> Result<Vec<Value>, &'static str> {
    let is_header = |key: &String| matches!(&**key, "apiVersion" | "kind" | "metadata");
    let mut items = match list.get_mut("items").map(Value::take) {
        Some(Value::Array(items)) => items,
        None if list.as_object().is_some_and(|it| it.keys().all(is_header)) => Vec::new(),
        _ => return Err("a List has its objects as a list in `items`"),
    };
    if let Some(kind) = text(list, "/kind").strip_suffix("List").filter(|it| !it.is_empty()) {
        for item in items.iter_mut().filter_map(Value::as_object_mut) {
            item.entry("kind").or_insert(kind.into());
            item.entry("apiVersion").or_insert(list["apiVersion"].clone());
        }
    }
    Ok(items)
}

/// What a document is, if it is not for a cluster. A faulty manifest is still a manifest, so that
/// it is refused.
fn other_than_manifest(value: &Value) -> Option<&'static str> {
    let kind = kind(value);
    let is_local = value.pointer("/metadata/annotations/config.kubernetes.io~1local-config");
    let header = ["apiVersion", "kind", "metadata"].map(|field| value.get(field).is_some());
    match header {
        _ if kind.group == "kustomize.config.k8s.io" => {
            Some("a kustomization (to apply it, check the output of `kustomize build`)")
        }
        _ if is_local.is_some_and(|it| it == "true") => Some("local configuration"),
        [true, _, true] | [_, true, true] => None,
        [true, true, false] if known(&kind).is_some() || value.get("spec").is_some() => None,
        _ => Some("a document that is no Kubernetes object"),
    }
}
