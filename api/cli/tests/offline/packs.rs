//! The packs: whom their scenarios wake, and what `check` makes of their references.

use std::fs;

use crate::folder::{check, object, pod};
use crate::support::{doc, program};

const NONE: [&str; 0] = [];

#[test]
fn every_pack_has_a_link_in_the_docs_and_a_scenario_that_passes() {
    let (folder, page) =
        (doc("../engine/packs"), fs::read_to_string(doc("reference/inference.md")).unwrap());
    let names = fs::read_dir(&folder).unwrap().map(|it| it.unwrap().file_name().into_string());
    let packs: Vec<_> = names.map(Result::unwrap).filter(|it| it.ends_with(".yaml")).collect();
    assert!(!packs.is_empty());
    for pack in &packs {
        assert!(folder.join("scenarios").join(pack).is_file(), "{pack} has no scenario");
        assert!(page.contains(&format!("/packs/{pack})")), "{pack} is not in the docs");
    }
    let ended = program().arg("test").arg(folder.join("scenarios")).output().unwrap();
    let printed = String::from_utf8(ended.stdout).unwrap();
    assert!(ended.status.success() && printed.ends_with(" passed, 0 failed\n"), "{printed}");
}

/// What `check` finds missing from these objects, each an API version, a kind, a name and a spec.
fn missing(objects: &[[&str; 4]], more: &str) -> Vec<String> {
    let documents = objects.iter().map(|[api_version, kind, name, spec]| {
        object(api_version, kind, &format!("name: {name}"), &format!("spec: {{{spec}}}"))
    });
    let findings = check(&(documents.collect::<String>() + more), "").findings();
    findings.iter().map(|it| it.split_once(' ').unwrap().1.to_owned()).collect()
}

#[test]
fn a_secret_that_an_operator_makes_is_not_missing() {
    let merge = "target: {creationPolicy: Merge}";
    let makers = [
        ["cert-manager.io/v1", "Certificate", "web", "secretName: tls"],
        ["external-secrets.io/v1", "ExternalSecret", "fetched", ""],
        ["external-secrets.io/v1", "ExternalSecret", "merged", merge],
        ["external-secrets.io/v1", "ClusterExternalSecret", "copied", ""],
        ["bitnami.com/v1alpha1", "SealedSecret", "sealed", ""],
        ["postgresql.cnpg.io/v1", "Cluster", "pg", ""],
    ];
    let user = pod("name: web", &["tls", "fetched", "merged", "copied", "sealed", "pg-app"]);
    assert_eq!(missing(&makers, &user), ["Secret/default/merged"]);

    let annotated = "name: web, annotations: {kubernetes.io/tls-acme: 'true'}";
    let ingress =
        object("networking.k8s.io/v1", "Ingress", annotated, "spec: {tls: [{secretName: tls}]}");
    assert_eq!(missing(&[], &ingress), NONE);
}

#[test]
fn a_reference_is_missing_only_where_its_namespace_is_known() {
    let ca = "ca: {secretName: ca}";
    let vault = |secret| format!("provider: {{vault: {{auth: {{tokenSecretRef: {{{secret}}}}}}}}}");
    let (given, open) = (vault("name: token, namespace: ops"), vault("name: tenant"));
    let objects = [
        ["cert-manager.io/v1", "Issuer", "local", ca],
        ["cert-manager.io/v1", "ClusterIssuer", "shared", ca],
        ["external-secrets.io/v1", "ClusterSecretStore", "given", &given],
        ["external-secrets.io/v1", "ClusterSecretStore", "open", &open],
        ["keda.sh/v1alpha1", "ClusterTriggerAuthentication", "q", "secretTargetRef: [{name: q}]"],
        ["pkg.crossplane.io/v1", "Provider", "cloud", "packagePullSecrets: [{name: registry}]"],
        ["argoproj.io/v1alpha1", "Application", "web", "project: retail"],
    ];
    assert_eq!(missing(&objects, ""), ["Secret/default/ca", "Secret/ops/token"]);
}

#[test]
fn what_an_operator_does_without_is_not_missing() {
    let objects = [
        ["cert-manager.io/v1", "Issuer", "acme", "acme: {privateKeySecretRef: {name: account}}"],
        ["monitoring.coreos.com/v1", "Alertmanager", "main", "configSecret: routes"],
        ["pkg.crossplane.io/v1", "Function", "render", "runtimeConfigRef: {name: default}"],
        ["networking.istio.io/v1", "VirtualService", "web", "gateways: [mesh]"],
        ["helm.toolkit.fluxcd.io/v2", "HelmRelease", "web", "serviceAccountName: tenant"],
    ];
    assert_eq!(missing(&objects, ""), NONE);
}
