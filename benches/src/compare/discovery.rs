//! The stand-in's discovery documents. It serves all of Kubernetes' own kinds, each as `v1`.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use wakegraph_protocol::kinds::{KUBERNETES, KnownKind};

pub(super) const AGGREGATED: &str =
    "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";
const VERBS: [&str; 3] = ["get", "list", "watch"];

pub(super) fn api_version(group: &str) -> String {
    if group.is_empty() { "v1".to_owned() } else { format!("{group}/v1") }
}

pub(super) fn kinds(group: &str) -> impl Iterator<Item = &'static KnownKind> {
    KUBERNETES.iter().filter(move |kind| kind.group == group)
}

/// The groups under `/api` if `core`, and else under `/apis`.
fn groups(core: bool) -> impl Iterator<Item = &'static str> {
    let all: BTreeSet<_> = KUBERNETES.iter().map(|kind| kind.group).collect();
    all.into_iter().filter(move |group| group.is_empty() == core)
}

pub(super) fn aggregated(core: bool) -> Value {
    let resource = |kind: &KnownKind| {
        json!({
            "resource": kind.plural,
            "singularResource": kind.kind.to_lowercase(),
            "responseKind": {"group": "", "version": "", "kind": kind.kind},
            "scope": if kind.namespaced { "Namespaced" } else { "Cluster" },
            "verbs": VERBS,
        })
    };
    let group = |name| {
        let resources: Value = kinds(name).map(resource).collect();
        let version = json!({"version": "v1", "resources": resources, "freshness": "Current"});
        json!({"metadata": {"name": name}, "versions": [version]})
    };
    let items: Value = groups(core).map(group).collect();
    json!({"kind": "APIGroupDiscoveryList", "apiVersion": "apidiscovery.k8s.io/v2", "items": items})
}

pub(super) fn legacy(core: bool) -> Value {
    if core {
        return json!({"kind": "APIVersions", "versions": ["v1"]});
    }
    let groups: Value = groups(core).filter_map(group).collect();
    json!({"kind": "APIGroupList", "apiVersion": "v1", "groups": groups})
}

pub(super) fn group(name: &str) -> Option<Value> {
    kinds(name).next()?;
    let version = json!({"groupVersion": api_version(name), "version": "v1"});
    Some(json!({
        "kind": "APIGroup", "apiVersion": "v1", "name": name,
        "versions": [version], "preferredVersion": version,
    }))
}

pub(super) fn resources(group: &str) -> Option<Value> {
    kinds(group).next()?;
    let resource = |kind: &KnownKind| {
        json!({
            "name": kind.plural, "singularName": kind.kind.to_lowercase(), "kind": kind.kind,
            "namespaced": kind.namespaced, "verbs": VERBS,
        })
    };
    let resources: Value = kinds(group).map(resource).collect();
    let version = api_version(group);
    Some(json!({"kind": "APIResourceList", "groupVersion": version, "resources": resources}))
}
