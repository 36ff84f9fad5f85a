//! `infer`, and what `check` and `rbac` know of custom resources.

use std::fs;

use crate::folder::{Folder, check, object};
use crate::support::sample;

const NONE: [&str; 0] = [];

fn crd() -> String {
    fs::read_to_string(sample("mailers.yaml")).unwrap()
}

fn mailer() -> String {
    let spec = "spec: {host: relay, passwordSecretRef: {name: smtp}}";
    object("post.example.com/v1", "Mailer", "name: outbound", spec)
}

#[test]
fn infer_prints_rules_with_their_evidence_in_a_form_that_can_be_applied() {
    let folder = Folder::with(&[("stdin", &(crd() + &mailer()))]);
    let (yaml, json) = (folder.run("infer -"), folder.run("infer - -o json"));
    assert!(yaml.out.starts_with("# spec.passwordSecretRef.name: "), "{yaml:?}");
    assert_eq!(yaml.err, "1 edge type from 1 kind\n");
    let rule = &json.json()["items"][0];
    assert_eq!(rule["name"], "mailer-secret.post.example.com");
    assert_eq!(rule["evidence"][0]["path"], "spec.passwordSecretRef.name");

    for rules in [yaml.out, json.out] {
        let folder = Folder::with(&[("stdin", &mailer()), ("rules", &rules)]);
        assert_eq!(
            folder.run("check - --rules rules").findings(),
            ["<stdin>:2 Secret/default/smtp"]
        );
    }
}

#[test]
fn infer_says_when_it_has_nothing_to_go_on() {
    let ended = Folder::with(&[("stdin", &mailer())]).run("infer -");
    assert!(ended.code != 0 && ended.err.contains("no CustomResourceDefinition"), "{ended:?}");
    let crd = crd();
    let ended = Folder::with(&[("stdin", crd.split_once("    schema:").unwrap().0)]).run("infer -");
    assert!(ended.err.contains("Mailer.post.example.com does not tell"), "{ended:?}");
}

#[test]
fn check_infers_from_the_crds_in_its_input_wherever_they_stand() {
    let manifests = format!("{}---\n{}", mailer(), crd());
    assert_eq!(check(&manifests, "").findings(), ["<stdin>:2 Secret/default/smtp"]);
    assert_eq!(check(&manifests, "--no-infer").findings(), NONE);
}

#[test]
fn check_counts_what_an_operator_makes_as_present() {
    let shop = fs::read_to_string(sample("shop-with-operators.yaml")).unwrap();
    assert_eq!(check(&shop, "").findings(), NONE);
    let findings = check(&shop, "--no-packs").findings();
    let targets = Vec::from_iter(findings.iter().filter_map(|it| it.split(' ').nth(1)));
    assert_eq!(targets, ["Secret/shop/api-key", "Secret/shop/web-tls"]);
}

#[test]
fn a_role_covers_the_kinds_of_packs_and_of_the_crds_given() {
    let folder = Folder::with(&[("stdin", &crd().replace("mailers", "mailerz"))]);
    let role = folder.run("rbac --crds -").out;
    assert!(role.contains(r#"- "mailerz""#) && role.contains(r#"- "certificates""#), "{role}");
    assert!(!role.contains("guess"), "{role}");
    let role = folder.run("rbac --no-packs").out;
    assert!(!role.contains("mailerz") && !role.contains("cert-manager"), "{role}");
}
