//! The stand-in's discovery documents. It serves Kubernetes' own kinds and the operators', as `v1`.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use wakegraph_protocol::kinds::KUBERNETES;

use super::object::Resource;

pub(super) const AGGREGATED: &str =
    "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";
const VERBS: [&str; 3] = ["get", "list", "watch"];

pub(super) fn api_version(group: &str) -> String {
    if group.is_empty() { "v1".to_owned() } else { format!("{group}/v1") }
}

pub(super) struct Discovery(Vec<Kind>);

pub(super) struct Kind {
    pub(super) group: String,
    pub(super) name: &'static str,
    plural: &'static str,
    namespaced: bool,
    /// It is `None` if the kind never changes.
    pub(super) resource: Option<Resource>,
}

impl Discovery {
    pub(super) fn new(resources: &[Resource]) -> Self {
        let own = KUBERNETES.iter().map(|known| Kind {
            group: known.group.to_owned(),
            name: known.kind,
            plural: known.plural,
            namespaced: known.namespaced,
            resource: (resources.iter().copied())
                .find(|it| it.kind() == known.kind && it.group() == known.group),
        });
        let custom = resources.iter().filter(|it| it.is_custom()).map(|&resource| Kind {
            group: resource.group(),
            name: resource.kind(),
            plural: "backups",
            namespaced: true,
            resource: Some(resource),
        });
        Self(own.chain(custom).collect())
    }

    pub(super) fn find(&self, group: &str, plural: &str) -> Option<&Kind> {
        self.0.iter().find(|kind| kind.group == group && kind.plural == plural)
    }

    fn kinds(&self, group: &str) -> impl Iterator<Item = &Kind> {
        self.0.iter().filter(move |kind| kind.group == group)
    }

    /// The groups under `/api` if `core`, and else under `/apis`.
    fn groups(&self, core: bool) -> impl Iterator<Item = &str> {
        let all: BTreeSet<_> = self.0.iter().map(|kind| kind.group.as_str()).collect();
        all.into_iter().filter(move |group| group.is_empty() == core)
    }

    pub(super) fn aggregated(&self, core: bool) -> Value {
        let resource = |kind: &Kind| {
            json!({
                "resource": kind.plural,
                "singularResource": kind.name.to_lowercase(),
                "responseKind": {"group": "", "version": "", "kind": kind.name},
                "scope": if kind.namespaced { "Namespaced" } else { "Cluster" },
                "verbs": VERBS,
            })
        };
        let group = |name| {
            let resources: Value = self.kinds(name).map(resource).collect();
            let version = json!({"version": "v1", "resources": resources, "freshness": "Current"});
            json!({"metadata": {"name": name}, "versions": [version]})
        };
        let items: Value = self.groups(core).map(group).collect();
        let version = "apidiscovery.k8s.io/v2";
        json!({"kind": "APIGroupDiscoveryList", "apiVersion": version, "items": items})
    }

    pub(super) fn legacy(&self, core: bool) -> Value {
        if core {
            return json!({"kind": "APIVersions", "versions": ["v1"]});
        }
        let groups: Value = self.groups(core).filter_map(|name| self.group(name)).collect();
        json!({"kind": "APIGroupList", "apiVersion": "v1", "groups": groups})
    }

    pub(super) fn group(&self, name: &str) -> Option<Value> {
        self.kinds(name).next()?;
        let version = json!({"groupVersion": api_version(name), "version": "v1"});
        Some(json!({
            "kind": "APIGroup", "apiVersion": "v1", "name": name,
            "versions": [version], "preferredVersion": version,
        }))
    }

    pub(super) fn resources(&self, group: &str) -> Option<Value> {
        self.kinds(group).next()?;
        let resource = |kind: &Kind| {
            json!({
                "name": kind.plural, "singularName": kind.name.to_lowercase(), "kind": kind.name,
                "namespaced": kind.namespaced, "verbs": VERBS,
            })
        };
        let resources: Value = self.kinds(group).map(resource).collect();
        let version = api_version(group);
        Some(json!({"kind": "APIResourceList", "groupVersion": version, "resources": resources}))
    }
}
