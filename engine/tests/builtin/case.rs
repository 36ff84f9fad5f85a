//! The cases in `cases/`: an object, and every edge that leaves it.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::{Value, json};
use wakegraph_protocol::{DEFAULT_CLUSTER, Edge, GroupKind, ObjectRef};

/// Each kind that holds a Pod spec, and where.
const WORKLOADS: [(&str, &str); 9] = [
    ("Pod", "spec"),
    ("PodTemplate", "template.spec"),
    ("CronJob", "spec.jobTemplate.spec.template.spec"),
    ("DaemonSet", "spec.template.spec"),
    ("Deployment", "spec.template.spec"),
    ("Job", "spec.template.spec"),
    ("ReplicaSet", "spec.template.spec"),
    ("ReplicationController", "spec.template.spec"),
    ("StatefulSet", "spec.template.spec"),
];

const FILES: [&str; 6] = [
    include_str!("cases/cluster.yaml"),
    include_str!("cases/gateway.yaml"),
    include_str!("cases/network.yaml"),
    include_str!("cases/rbac.yaml"),
    include_str!("cases/storage.yaml"),
    include_str!("cases/workloads.yaml"),
];

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Case {
    /// `KIND/[NAMESPACE/]NAME`. The kind `<workload>` stands for each of [`WORKLOADS`].
    pub(crate) object: String,
    /// The object's fields; for `<workload>`, those of its Pod spec.
    pub(crate) with: Value,
    /// From `EDGE-TYPE KIND[/NAMESPACE]` to the targets' names. `?` marks an optional one.
    pub(crate) edges: BTreeMap<String, String>,
}

pub(crate) fn all() -> Vec<Case> {
    let written = FILES.iter().flat_map(|text| serde_saphyr::from_str::<Vec<Case>>(text).unwrap());
    let expand = |case: Case| {
        if case.object.starts_with("<workload>") {
            WORKLOADS.map(|(kind, path)| case.as_workload(kind, path)).into()
        } else {
            vec![case]
        }
    };
    written.flat_map(expand).collect()
}

impl Case {
    fn as_workload(&self, kind: &str, path: &str) -> Self {
        let rename = |key: &str| key.replace("<workload>", &kind.to_lowercase());
        Self {
            object: self.object.replace("<workload>", kind),
            with: path.rsplit('.').fold(self.with.clone(), |inner, key| json!({ key: inner })),
            edges: self.edges.iter().map(|(key, names)| (rename(key), names.clone())).collect(),
        }
    }

    pub(crate) fn source(&self) -> ObjectRef {
        let (kind, rest) = self.object.split_once('/').unwrap();
        let (namespace, name) = rest.split_once('/').unwrap_or(("", rest));
        let kind: GroupKind = kind.parse().unwrap();
        ObjectRef::new(DEFAULT_CLUSTER, &kind.group, &kind.kind, namespace, name)
    }

    pub(crate) fn document(&self) -> Value {
        let source = self.source();
        let mut document = bare(&source.group, &source.kind, &source.namespace, &source.name);
        for (key, field) in self.with.as_object().unwrap() {
            if key != "metadata" {
                document[key] = field.clone();
            } else if let Some(metadata) = field.as_object() {
                document[key].as_object_mut().unwrap().extend(metadata.clone());
            }
        }
        document
    }

    /// Its edges, as [`describe`] writes them.
    pub(crate) fn expected(&self) -> BTreeSet<String> {
        (self.edges.iter())
            .flat_map(|(key, names)| {
                names.split_whitespace().map(move |name| format!("{key}/{name}"))
            })
            .collect()
    }

    pub(crate) fn edge_types(&self) -> Vec<String> {
        self.expected().iter().map(|edge| edge.split_once(' ').unwrap().0.to_owned()).collect()
    }
}

pub(crate) fn describe(edge: &Edge) -> String {
    format!("{} {}{}", edge.edge_type, edge.to, if edge.optional { "?" } else { "" })
}

/// An object with nothing but its identity.
pub(crate) fn bare(group: &str, kind: &str, namespace: &str, name: &str) -> Value {
    let api_version = if group.is_empty() { "v1".to_owned() } else { format!("{group}/v1") };
    let namespace = Some(namespace).filter(|namespace| !namespace.is_empty());
    json!({
        "apiVersion": api_version,
        "kind": kind,
        "metadata": {"namespace": namespace, "name": name},
    })
}
