//! Kubernetes' own types, where a CRD embeds them.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::clue::{Clue, SURE, Source};
use super::field::Field;
use super::property::Property;
use super::site::Site;
use super::vocabulary::INERT;
use crate::document::json::Json;

/// Whether the field `key` of `holder` is known to hold no dependency.
pub(super) fn is_inert(holder: Property, key: &str, field: Property) -> bool {
    match key {
        "status" => !field.is("string"),
        "metadata" => field.has("labels") || field.has("annotations"),
        "resources" => field.has("limits") || field.has("requests"),
        "claims" => holder.has("limits"),
        "resourceClaims" if field.element().is_some_and(|(_, it)| it.fields().len() == 1) => true,
        "lifecycle" => field.has("preStop"),
        _ => INERT.has(key) || field.has("podAntiAffinity") && field.fields().len() <= 3,
    }
}

/// Whether `it` is a container or a volume. Their references are all in [`reference`], and their
/// other fields, such as a Ceph `pool`, only look like references.
pub(super) fn is_closed(it: Property) -> bool {
    it.has("terminationMessagePolicy") && it.has("stdinOnce")
        || it.has("awsElasticBlockStore") && it.has("rbd")
}

/// The reference that the string `key` is in one of Kubernetes' types. Its `holder` is the field
/// `holder_key`.
pub(super) fn reference(holder_key: &str, holder: Property, key: &str) -> Option<Field> {
    let kind = match (holder_key, key) {
        ("secretKeyRef" | "nodePublishSecretRef" | "imagePullSecrets", "name") => "secret",
        ("configMapKeyRef", "name") => "config map",
        ("secret" | "azureFile", "secretName") => "secret",
        ("persistentVolumeClaim", "claimName") => "persistent volume claim",
        ("clusterTrustBundle", "name") => "cluster trust bundle",
        (_, "nodeName") if holder.has("containers") => "node",
        (_, "volumeName") if holder.has("accessModes") => "persistent volume",
        _ => return None,
    };
    // With more than these, it is the operator's own type, which may give a namespace or a kind.
    let extended = holder
        .fields()
        .any(|(key, it)| it.is("string") && (key == "kind" || key.ends_with("amespace")));
    (!extended).then(|| Field {
        value: key.into(),
        optional: holder.has("optional").then(|| "optional".into()),
        clues: vec![Clue::of(kind, Source::Embedded, SURE + 1)],
        ..Field::default()
    })
}

/// The schema that a field named `key` has by convention. CRDs leave these out to save space.
pub(super) fn conventional(key: &str, is_item: bool) -> Option<Property<'static>> {
    static SCHEMAS: LazyLock<Json<'static>> =
        LazyLock::new(|| Json::from_value(&conventional_schemas()).into_owned());
    let name = match (key, is_item) {
        ("podTemplate" | "podTemplateSpec" | "template", false) => "template",
        ("podSpec", false) => "pod",
        ("containers" | "initContainers" | "sidecars" | "sidecarContainers", true) => "container",
        ("extraContainers" | "additionalContainers", true) => "container",
        ("volumes" | "extraVolumes" | "additionalVolumes", true) => "volume",
        ("env" | "extraEnv" | "extraEnvs", true) => "env",
        ("envFrom", true) => "envFrom",
        _ => return None,
    };
    SCHEMAS.get(name).map(Property)
}

fn conventional_schemas() -> Value {
    let text = json!({"type": "string"});
    let map = |fields: Value| json!({"properties": fields});
    let list = |item: &Value| json!({"items": item});
    let optional = json!({"type": "boolean"});
    let named = map(json!({"name": text, "optional": optional}));
    let env =
        map(json!({"valueFrom": map(json!({"secretKeyRef": named, "configMapKeyRef": named}))}));
    let env_from = map(json!({"secretRef": named, "configMapRef": named}));
    let container = map(json!({"env": list(&env), "envFrom": list(&env_from)}));
    let projection = map(json!({"secret": named, "configMap": named}));
    let volume = map(json!({
        "secret": map(json!({"secretName": text, "optional": optional})),
        "configMap": named,
        "persistentVolumeClaim": map(json!({"claimName": text})),
        "projected": map(json!({"sources": list(&projection)})),
    }));
    let pod = map(json!({
        "containers": list(&container),
        "initContainers": list(&container),
        "volumes": list(&volume),
        "imagePullSecrets": list(&map(json!({"name": text}))),
        "serviceAccountName": text,
        "priorityClassName": text,
        "runtimeClassName": text,
    }));
    json!({
        "template": map(json!({"spec": pod})),
        "pod": pod,
        "container": container,
        "volume": volume,
        "env": env,
        "envFrom": env_from,
    })
}

/// Whether the string `key` may be a name in a container or a volume.
pub(super) fn is_name_in_closed(key: &str) -> bool {
    key == "secretName" || key.ends_with("ClassName")
}

/// Whether `clue` is one that the fields of a container or a volume can rightly give.
pub(super) fn is_reference(site: &Site, clue: &Clue) -> bool {
    let is_named =
        site.key == "name" && site.parent_key != "volumes" || is_name_in_closed(site.key);
    is_named && clue.source == Source::Key && (clue.is_store() || clue.ends_in("class"))
}
