//! The example rules in `docs/nudges`.

use crate::program::{against, run};
use crate::support::{Service, doc};

/// Applies an example to `objects`, and checks that `change`, in `cluster`, would wake exactly `expected`.
#[track_caller]
fn check(example: &str, objects: &str, cluster: &str, change: &str, expected: &[&str]) {
    let no_clusters = tempfile::tempdir().unwrap();
    let flags = ["--allow-nudge", "--kubeconfig-dir", no_clusters.path().to_str().unwrap()];
    let service = Service::start_with(&flags, &[]);
    service.post("/v1/events", objects);
    let applied = run(against(service.url(), "apply").arg("-f").arg(doc("nudges").join(example)));
    assert_eq!(applied.stderr, "");
    applied.ok();

    let reply = service.post(&format!("/v1/events?dryRun=true&cluster={cluster}"), change);
    let wakes = reply["wakes"].as_array().unwrap().iter().map(|wake| {
        let [controller, name] =
            [&wake["controller"], &wake["object"]["name"]].map(|it| it.as_str());
        format!("{} {}", controller.unwrap(), name.unwrap())
    });
    let mut wakes: Vec<String> = wakes.collect();
    wakes.sort();
    assert_eq!(wakes, expected);
}

#[test]
fn flux_is_nudged_by_the_values_that_it_reads_unless_it_is_suspended() {
    let objects = "
- {apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: common}, data: {size: small}}
- apiVersion: helm.toolkit.fluxcd.io/v2
  kind: HelmRelease
  metadata: {namespace: shop, name: web}
  spec: {valuesFrom: [{kind: ConfigMap, name: common}]}
- apiVersion: helm.toolkit.fluxcd.io/v2
  kind: HelmRelease
  metadata: {namespace: shop, name: suspended}
  spec: {suspend: true, valuesFrom: [{kind: ConfigMap, name: common}]}
- apiVersion: kustomize.toolkit.fluxcd.io/v1
  kind: Kustomization
  metadata: {namespace: shop, name: apps}
  spec: {postBuild: {substituteFrom: [{kind: ConfigMap, name: common}]}}";
    let change = "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: common}, data: {size: large}}";
    check(
        "flux.yaml",
        objects,
        "default",
        change,
        &["flux.helm-releases web", "flux.kustomizations apps"],
    );
}

#[test]
fn an_external_secret_is_nudged_when_its_store_turns_ready_or_its_template_changes() {
    let objects = "
- {apiVersion: external-secrets.io/v1, kind: SecretStore, metadata: {namespace: shop, name: vault}}
- apiVersion: external-secrets.io/v1
  kind: ExternalSecret
  metadata: {namespace: shop, name: db}
  spec: {secretStoreRef: {name: vault}}
- apiVersion: external-secrets.io/v1
  kind: ExternalSecret
  metadata: {namespace: shop, name: templated}
  spec:
    secretStoreRef: {kind: ClusterSecretStore, name: vault}
    target: {template: {templateFrom: [{configMap: {name: layout}}]}}";
    let ready = "
apiVersion: external-secrets.io/v1
kind: SecretStore
metadata: {namespace: shop, name: vault}
status: {conditions: [{type: Ready, status: 'True'}]}";
    check("external-secrets.yaml", objects, "default", ready, &["external-secrets.refresh db"]);
    let template = "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: layout}}";
    check(
        "external-secrets.yaml",
        objects,
        "default",
        template,
        &["external-secrets.refresh templated"],
    );
}

#[test]
fn an_application_is_nudged_by_a_push_to_any_of_its_sources() {
    let objects = "
- apiVersion: argoproj.io/v1alpha1
  kind: Application
  metadata: {namespace: argocd, name: one}
  spec: {source: {repoURL: site, targetRevision: refs/heads/main}}
- apiVersion: argoproj.io/v1alpha1
  kind: Application
  metadata: {namespace: argocd, name: several}
  spec: {sources: [{repoURL: charts}, {repoURL: site, targetRevision: main}]}
- apiVersion: argoproj.io/v1alpha1
  kind: Application
  metadata: {namespace: argocd, name: preview}
  spec: {source: {repoURL: site, targetRevision: next}}";
    let push =
        "{apiVersion: git.example.com/v1, kind: Branch, metadata: {name: 'site#main'}, commit: a1}";
    check(
        "argo-cd.yaml",
        objects,
        "git",
        push,
        &["argo-cd.refresh one", "argo-cd.refresh several"],
    );
}

#[test]
fn an_issuer_is_nudged_by_the_secret_of_its_solver() {
    let objects = "
- apiVersion: cert-manager.io/v1
  kind: Issuer
  metadata: {namespace: shop, name: local}
  spec: {acme: {solvers: [{dns01: {cloudflare: {apiTokenSecretRef: {name: dns}}}}]}}
- apiVersion: cert-manager.io/v1
  kind: ClusterIssuer
  metadata: {name: shared}
  spec: {acme: {solvers: [{dns01: {cloudflare: {apiTokenSecretRef: {name: dns}}}}]}}";
    for (namespace, wake) in [
        ("shop", "cert-manager.issuers local"),
        ("cert-manager", "cert-manager.cluster-issuers shared"),
    ] {
        let secret = format!(
            "{{apiVersion: v1, kind: Secret, metadata: {{namespace: {namespace}, name: dns}}}}"
        );
        check("cert-manager.yaml", objects, "default", &secret, &[wake]);
    }
    let elsewhere = "{apiVersion: v1, kind: Secret, metadata: {namespace: blog, name: dns}}";
    check("cert-manager.yaml", objects, "default", elsewhere, &[]);
}

#[test]
fn a_nudge_is_refused_unless_the_service_allows_it() {
    let service = Service::start();
    run(against(service.url(), "apply").arg("-f").arg(doc("nudges/flux.yaml")))
        .fails_with(&["--allow-nudge"]);
}
