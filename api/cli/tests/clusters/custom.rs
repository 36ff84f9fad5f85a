//! Custom resources on a real API server, with no edge type written.

use std::fs;

use serde_json::{Value, json};

use crate::shared::{Turn, namespace, secret, serve};
use crate::status::{await_blind, await_state, complaints, watched_kinds};
use crate::support::cluster::Cluster;
use crate::support::{Service, eventually, output_of, sample, until_ok};
use crate::worker::Worker;

/// Installs the CRD of Mailers in a group of the test's own.
fn define_mailers(cluster: &Cluster, group: &str, more_fields: &str) {
    let crd = fs::read_to_string(sample("mailers.yaml")).unwrap() + more_fields;
    cluster.apply(&crd.replace("post.example.com", &format!("{group}.example.com")));
    cluster.kubectl(&format!("wait --for=condition=Established crd/mailers.{group}.example.com"));
}

fn mailer(group: &str, spec: Value) -> String {
    let (version, metadata) =
        (format!("{group}.example.com/v1"), json!({"namespace": group, "name": "outbound"}));
    json!({"apiVersion": version, "kind": "Mailer", "metadata": metadata, "spec": spec}).to_string()
}

#[track_caller]
fn await_dependents(service: &Service, namespace: &str, secret: &str, expected: &[&str]) {
    until_ok(|| {
        let edges =
            service.get(&format!("/v1/objects/default/Secret/{namespace}/{secret}/dependents"));
        let kinds = edges["items"].as_array().unwrap().iter().map(|it| it["from"]["kind"].as_str());
        let mut kinds = Vec::from_iter(kinds.flatten());
        kinds.sort_unstable();
        if kinds == expected { Ok(()) } else { Err(format!("its dependents are {kinds:?}")) }
    });
}

#[test]
#[ignore = "needs a Kubernetes API server; .ci/run runs it"]
fn edges_follow_a_crd_through_its_life_and_cause_no_nudge() {
    const TOKEN: &str =
        "              tokenSecretRef: {type: object, properties: {name: {type: string}}}\n";
    let rules = r#"
- {kind: Controller, name: mail, for: Mailer.life.example.com, watches: [{via: "*"}]}
- kind: Controller
  name: nudges
  for: Mailer.life.example.com
  watches: [{via: "*"}]
  nudge: {annotations: {example.com/at: "{token}"}}"#;
    let turn = Turn::take();
    let cluster = turn.first();
    cluster
        .apply(&(namespace("life") + &secret("life", "smtp", "1") + &secret("life", "api", "1")));
    let service =
        serve(rules, &format!("--kubeconfig {} -n life --allow-nudge", cluster.kubeconfig()));
    let patches = || {
        let is_patch =
            |it: &&Value| it["verb"] == "patch" && it["objectRef"]["namespace"] == "life";
        cluster.audit().iter().filter(is_patch).count()
    };
    await_state(&service, "default", "Secret", "synced");

    define_mailers(cluster, "life", "");
    cluster.apply(&mailer("life", json!({"passwordSecretRef": {"name": "smtp"}})));
    await_dependents(&service, "life", "smtp", &["Mailer"]);
    let mut mail = Worker::when_synced(&service, "mail");
    assert_eq!(mail.woken(), ["life/outbound"]);

    define_mailers(cluster, "life", TOKEN);
    assert_eq!(eventually("the upgrade wakes", || mail.woken().pop()), "life/outbound");
    await_blind(&service, "nudges", &[]);
    assert_eq!(patches(), 0);
    cluster.apply(&secret("life", "smtp", "2"));
    eventually("a real change is nudged", || (patches() == 1).then_some(()));

    cluster.kubectl("delete crd mailers.life.example.com");
    await_dependents(&service, "life", "smtp", &[]);
    until_ok(|| {
        let left = service.get("/v1/objects?kind=Mailer.life.example.com")["items"].take();
        if left == json!([]) { Ok(()) } else { Err(left.to_string()) }
    });
    assert_eq!(patches(), 1);
}

#[test]
#[ignore = "needs a Kubernetes API server; .ci/run runs it"]
fn the_packs_find_every_user_of_a_secret_with_no_rules() {
    let turn = Turn::take();
    let cluster = turn.second();
    let service = serve("", &format!("--kubeconfig {} -n packed", cluster.kubeconfig()));
    await_state(&service, "default", "Secret", "synced");
    assert!(!watched_kinds(&service, "default").contains(&"HelmRelease".to_owned()));

    let users = [
        ("postgresql.cnpg.io/v1", "Cluster", "clusters"),
        ("source.toolkit.fluxcd.io/v1", "GitRepository", "gitrepositories"),
        ("helm.toolkit.fluxcd.io/v2", "HelmRelease", "helmreleases"),
        ("cert-manager.io/v1", "Issuer", "issuers"),
        ("external-secrets.io/v1", "SecretStore", "secretstores"),
        ("monitoring.coreos.com/v1", "ServiceMonitor", "servicemonitors"),
    ];
    users.iter().for_each(|(version, kind, plural)| cluster.define(version, kind, plural, true));
    let shop = fs::read_to_string(sample("shop-with-operators.yaml")).unwrap();
    let shop = shop.replace("namespace: shop", "namespace: packed");
    let is_wanted = |it: &&str| it.contains("cloud-creds");
    cluster.apply(&namespace("packed"));
    cluster.apply(&Vec::from_iter(shop.split("---\n").filter(is_wanted)).join("---\n"));

    let kinds = users.map(|it| it.1);
    await_dependents(&service, "packed", "cloud-creds", &kinds);
    let words = "impact --delete secret/cloud-creds -n packed -o json --server";
    let impact = crate::support::program().args(words.split(' ')).arg(service.url()).output();
    let impact = String::from_utf8(impact.unwrap().stdout).unwrap();
    assert!(kinds.iter().all(|kind| impact.contains(&format!("\"{kind}\""))), "{impact}");
    for (version, _, plural) in users {
        cluster.kubectl(&format!("delete crd {plural}.{}", version.split_once('/').unwrap().0));
    }
}

#[test]
#[ignore = "needs a Kubernetes API server; .ci/run runs it"]
fn a_custom_kind_that_the_role_lacks_is_blind_until_rbac_is_told_of_it() {
    let turn = Turn::take();
    let cluster = turn.first();
    define_mailers(cluster, "rights", "");
    cluster.apply(&(namespace("rights") + &secret("rights", "smtp", "1")));
    cluster.apply(&mailer("rights", json!({"passwordSecretRef": {"name": "smtp"}})));
    let kubeconfig = cluster.kubeconfig_for("rights");
    cluster.apply(&output_of(&["rbac", "--name", "rights"]));
    cluster.kubectl(
        "create clusterrolebinding rights --clusterrole rights --serviceaccount default:rights",
    );

    let service = serve("", &format!("--kubeconfig {kubeconfig} -n rights"));
    await_state(&service, "default", "Mailer", "forbidden");
    await_state(&service, "default", "Secret", "synced");
    let answer = service.get("/v1/objects/default/Secret/rights/smtp/dependents");
    assert!(answer["blind"].to_string().contains("rights.example.com"), "{answer}");

    let crds = tempfile::NamedTempFile::new().unwrap();
    fs::write(&crds, cluster.kubectl("get crds -o json")).unwrap();
    cluster.apply(&output_of(&[
        "rbac",
        "--name",
        "rights",
        "--crds",
        crds.path().to_str().unwrap(),
    ]));
    await_dependents(&service, "rights", "smtp", &["Mailer"]);
    assert_eq!(complaints(&service, "Mailer.rights.example.com").len(), 1);
    cluster.kubectl("delete crd mailers.rights.example.com");
}
