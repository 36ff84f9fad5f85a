//! The rules that are written, and the edges that they give.

use std::sync::Arc;

use super::*;
use crate::document::object::Object;
use crate::model::{Identity, Link, Namespaces, Pick, Version};
use crate::rules::Rules;

const LABELS: &str = "matchLabels: {$values: ~}, matchExpressions: [{key: ~}]";

pub(super) fn applied(all: &[Inferred]) -> Arc<Rules> {
    all.iter().fold(Rules::builtin(), |rules, it| {
        let body = it.document.to_string();
        let change = rules.apply(body.as_bytes());
        change.unwrap_or_else(|error| panic!("{error}\n{body}")).rules.into()
    })
}

/// The edges of an object of `schema` with this `spec`, which is in `home` if it has a namespace.
fn edges(schema: &Schema, others: &str, spec: &str) -> String {
    let value = yaml(&format!("{{spec: {{{spec}}}}}"));
    let namespace = if schema.namespaced() { "home" } else { "" };
    let facts = applied(&inferred(schema, others)).derive(Object {
        identity: Identity::new("default", schema.kind().clone(), namespace, "it"),
        document: Json::from_value(&value),
        version: Version::Absent,
        uid: None,
        content: 0,
        deleting: false,
        labels: std::iter::empty().collect(),
    });
    assert!(facts.failures.is_empty(), "{:?}", facts.failures);
    let mut edges = Vec::from_iter(facts.shape.links.iter().map(describe));
    edges.sort();
    edges.join(", ").replace(".db.example.com", "")
}

fn describe(Link { key, optional }: &Link) -> String {
    let namespace = match &key.namespaces {
        Namespaces::Any => "*",
        Namespaces::One(name) => name,
        Namespaces::Selected(_) => "selected",
    };
    let name = if let Pick::Name(name) = &key.pick { name } else { "selected" };
    format!("{} {namespace}/{name}{}", key.kind, if *optional { "?" } else { "" })
}

#[test]
fn a_name_keeps_its_namespace_and_its_optional() {
    let schema = schema("Backup", "secretRefs: [{name: ~, namespace: ~, optional: true}]");
    let spec = "secretRefs: [{name: a}, {name: b, namespace: far}, {name: c, optional: true}]";
    assert_eq!(edges(&schema, "", spec), "Secret far/b, Secret home/a, Secret home/c?");
}

#[test]
fn a_namespace_may_be_beside_the_name_in_it_or_the_operators() {
    let fields = "aSecretName: ~, aSecretNamespace: ~, bSecret: 'The Secret, as namespace/name.',
        cSecret: The name of a Secret in the operator's namespace.";
    let spec = "aSecretName: a, aSecretNamespace: far, bSecret: near/b, cSecret: c";
    let found = edges(&schema("Backup", fields), "", spec);
    assert_eq!(found, "Secret */c?, Secret far/a, Secret near/b");
}

#[test]
fn a_source_without_a_namespace_must_give_one_for_the_edge_to_be_required() {
    let schema = schema("GlobalBackup", "secretRefs: [{name: ~, namespace: ~}], storageClass: ~");
    let spec = "secretRefs: [{name: a}, {name: b, namespace: far}], storageClass: c";
    assert_eq!(edges(&schema, "", spec), "Secret */a?, Secret far/b, StorageClass */c");
}

#[test]
fn a_kind_field_gives_exactly_one_edge_whatever_it_holds() {
    let schema = schema("Backup", "issuerRef: {name: ~, kind: ~, group: ~}");
    for (rest, expected) in [
        ("", "Issuer home/a"),
        ("kind: ''", "Issuer home/a"),
        ("kind: ClusterIssuer", "ClusterIssuer home/a"),
        ("kind: Issuer, group: db.example.com", "Issuer home/a"),
        ("kind: Issuer, group: other.org", "Issuer.other.org home/a"),
        ("kind: Signer, group: other.org", "Signer.other.org home/a"),
        ("kind: Secret", "Secret home/a?"),
    ] {
        let spec = format!("issuerRef: {{name: a, {rest}}}");
        assert_eq!(edges(&schema, "Issuer ClusterIssuer", &spec), expected, "{rest}");
    }
}

#[test]
fn a_default_kind_and_group_hold_without_their_crd() {
    let fields = "to: {name: ~, kind: {$default: Mesh}, group: {$default: other.org}}";
    assert_eq!(edges(&schema("Backup", fields), "", "to: {name: a}"), "Mesh.other.org home/a");
}

#[test]
fn an_absent_kind_with_no_default_is_no_failure() {
    let schema = schema(
        "Backup",
        "to: {name: ~, kind: ~, apiVersion: ~}, ca: {name: ~, kind: {$enum: [Secret, ConfigMap]}}",
    );
    let found = edges(&schema, "", "to: {name: a}, ca: {name: b}");
    assert_eq!(found, "ConfigMap home/b?, Secret home/b?");
}

#[test]
fn a_selector_keeps_its_namespace_selector() {
    let peer = format!("podSelector: {{{LABELS}}}, namespaceSelector: {{{LABELS}}}");
    let labels = "{matchLabels: {a: b}}";
    let both = format!("podSelector: {labels}, namespaceSelector: {labels}");
    let schema = schema("Backup", &format!("{peer}, peers: [{{{peer}}}]"));
    assert_eq!(edges(&schema, "", &both), "Pod selected/selected");
    let found = edges(&schema, "", &format!("peers: [{{podSelector: {labels}}}, {{{both}}}]"));
    assert_eq!(found, "Pod home/selected, Pod selected/selected");
}

#[test]
fn an_unusual_key_is_quoted() {
    let schema = schema("Backup", r#"'a.b/"c': {secretName: ~}"#);
    assert_eq!(edges(&schema, "", r#"'a.b/"c': {secretName: a}"#), "Secret home/a");
}

#[test]
fn names_tell_apart_the_ways_to_one_kind_and_do_not_depend_on_what_is_taken() {
    let fields = format!(
        "secretName: ~, tls: {{secret: ~}}, secretSelector: {{{LABELS}}},
         outputSecret: The name of the Secret to create., clusterName: ~,
         target: {{name: ~, kind: ~, apiVersion: ~}}"
    );
    let (schema, cluster) = (schema("Backup", &fields), schema("Cluster", ""));
    let installed = [&schema, &cluster].into_iter().collect();
    let all = "backup-cluster backup-makes-secret backup-maybe-secret backup-object backup-secret backup-selects-secret";
    assert_eq!(names(&infer(&[&schema], &installed, &|_| false)).join(" "), all);
    let rest = infer(&[&schema], &installed, &|path| path == "spec.secretName");
    assert_eq!(names(&rest).join(" "), all.replace(" backup-secret", ""));
}

#[test]
fn a_sure_selector_keeps_the_plain_name_from_an_unsure_field() {
    let schema = schema("Backup", &format!("clusterName: ~, clusterSelector: {{{LABELS}}}"));
    let all = inferred(&schema, "Cluster");
    assert_eq!(names(&all), ["backup-cluster", "backup-maybe-cluster"]);
    assert_eq!(all[0].document["selector"], json!(["spec.clusterSelector"]));
}

#[test]
fn kinds_of_one_name_get_rules_of_different_names() {
    let schema = schema("Backup", "secretName: ~, secretRef: {name: ~, external: ~}");
    let all = inferred(&schema, "Secret");
    assert_eq!(names(&all), ["backup-secret-db", "backup-secret"]);
    assert_eq!(all[1].document["to"], "Secret");
}

#[test]
fn long_names_and_many_fields_stay_within_the_limits_of_rules() {
    let group = ["x".repeat(60).as_str(); 4].join(".");
    let fields =
        Vec::from_iter((0..550).map(|it| format!("f{it}: {{aSecret: ~, bSecret: ~}}"))).join(", ");
    let all = inferred(&schema(&format!("Backup.{group}"), &fields), "");
    applied(&all);
    assert_eq!(all.iter().map(|it| it.evidence.len()).sum::<usize>(), 1100);
    assert_ne!(all[0].name, all[1].name);
}

#[test]
fn unrelated_kinds_change_nothing() {
    let schema = schema("Backup", "clusterRef: {name: ~}, userRef: {name: ~}, serviceName: ~");
    let others = "Cluster Cluster.other.org User.other.org Service.other.org Backup.other.org";
    assert_eq!(inferred(&schema, others), inferred(&schema, "Cluster"));
}

#[test]
fn the_evidence_names_the_field_and_the_reason() {
    let all = inferred(&schema("Backup", "ca: The name of a ConfigMap."), "");
    let reason = "its description says ConfigMap".into();
    assert_eq!(all[0].evidence, [Evidence { path: "spec.ca".into(), reason }]);
}
