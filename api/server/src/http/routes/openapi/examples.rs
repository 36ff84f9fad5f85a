//! Example bodies. A test sends each of them.

use serde_json::{Value, json};

pub(crate) fn event() -> Value {
    json!({"type": "MODIFIED", "object": {
        "apiVersion": "v1", "kind": "Secret",
        "metadata": {"name": "db-credentials", "namespace": "shop", "resourceVersion": "812"},
        "stringData": {"password": "rotated"},
    }})
}

pub(crate) fn list() -> Value {
    json!({
        "apiVersion": "v1", "kind": "ConfigMapList", "metadata": {"resourceVersion": "77"},
        "items": [{"metadata": {"name": "flags", "namespace": "staging"}, "data": {"cart": "v2"}}],
    })
}

pub(crate) fn rule() -> Value {
    json!({
        "kind": "Controller", "name": "deployments", "for": "Deployment",
        "watches": [{"via": "k8s.deployment-secret"}],
    })
}

pub(crate) fn results() -> Value {
    json!([
        {"id": "1-2a-7", "outcome": "done", "requeueAfter": "90s"},
        {"id": "1-2b-9", "outcome": "retry", "error": "the registry did not answer"},
    ])
}

pub(crate) fn report() -> Value {
    json!({
        "object": {"group": "apps", "kind": "Deployment", "namespace": "shop", "name": "web"},
        "dependsOn": [
            {"kind": "ConfigMap", "name": "flags", "resourceVersion": "77"},
            {"kind": "Secret", "name": "override", "absent": true},
            {"kind": "Service", "selector": "tier=web", "namespace": "*"},
        ],
    })
}
