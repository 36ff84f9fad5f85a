//! No value of a Secret is kept or quoted.

use serde_json::{Value, json};

use super::{Preparer, Rules, content, only, preparer, refusal, served};
use crate::prepare::StatusCache;
use crate::prepare::event::{Scope, Sent};

const SECRET: &str = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: a\n";

const WRAPPER: &str = "apiVersion: test.example/v1\nkind: Work\nmetadata:\n  name: a\n";

#[test]
fn values_of_any_shape_become_digests_that_show_changes() {
    for template in [
        "$Sdata: {a: $V}",
        "$SstringData: {a: {b: [$V]}}",
        "$Sdata: $V",
        "$SstringData: [$V]",
        "{apiVersion: v1, kind: SecretList, items: [{metadata: {name: a}, data: {a: $V}}]}",
        "$S  annotations: {kapp.k14s.io/original: $V}",
        "$S  annotations: {openshift.io/token-secret.value: $V}",
        "$S  annotations: {reconcile.external-secrets.io/data-hash: $V}",
        r#"$S  annotations: {copy: '{"data" : {"a":"$V"}}'}"#,
        r#"$S  annotations: {copy: '"{\"stringData\":{\"a\":\"$V\"}}"'}"#,
        r#"$S  annotations: {copy: "kind: Secret\ndata:\n  a: $V"}"#,
        "$S  annotations: {packed: H4sI$V}",
        "$S  annotations: {checksum/password: $V}",
        "$S  stringData: {a: $V}",
        "$S  password: $V",
        "$S  finalizers: [a, {password: $V}]",
        "$S  ownerReferences: [{kind: A, name: a, password: $V}]",
        "$SstringData:\npassword: $V",
        "$Sstringdata: {a: $V}",
        "$SbinaryData: {a: $V}",
        "$Sspec: {data: {a: $V}}",
        "$Sstatus: {a: $V}",
        "$Sname: $V",
        "$Stype: {a: $V}",
        "$Simmutable: $V",
        "{apiVersion: core/v1, kind: Secret, metadata: {name: a}, password: $V}",
        "{apiVersion: core.k8s.io/v1, kind: Secret, metadata: {name: a}, data: {a: $V}}",
        "{apiVersion: v1, kind: Secert, metadata: {name: a}, data: {a: $V}}",
        "$Wspec: {manifests: [{apiVersion: v1, kind: Secret, metadata: {name: a}, a: $V}]}",
        "$Wspec: {generate: {kind: Secret, name: a, data: {data: {a: $V}}}}",
        "$Wspec: {kind: SecretList, items: [{data: {a: $V}}]}",
        "$Wspec: {template: {stringData: {a: $V}}}",
        "$Wstatus: {manifest: {kind: secret, data: {a: $V}}}",
        "$W  annotations: {copy: H4sI$V}\nspec: {kind: Secret, data: {a: b}}",
        r#"$Wdata: {a.yaml: "apiVersion: v1\nkind: 'Secret'\ndata:\n  a: $V"}"#,
        r#"$Wdata: {a.json: '{"data": {"a": "$V"}, "kind": "Secret"}'}"#,
    ] {
        let template = template.replace("$S", SECRET).replace("$W", WRAPPER);
        let with = |value| template.replace("$V", value);
        let body = String::from_utf8(only(&with("hunter2")).1.body.text().to_vec()).unwrap();
        assert!(!body.contains("hunter2") && body.contains("blake3:"), "{body}");
        assert_eq!(content(&with("hunter2")), content(&with("hunter2")));
        assert_ne!(content(&with("hunter2")), content(&with("hunter3")));
    }
}

#[test]
fn digests_depend_on_the_key() {
    let secret = format!("{SECRET}data: {{a: b}}");
    let other = Preparer::new(Rules::builtin(), [8; 32]).events("c", secret.as_bytes()).unwrap();
    assert_ne!(other[0].body(), only(&secret).0.body());
}

#[test]
fn other_annotations_and_other_kinds_are_left_alone() {
    let secret = served(&format!("{SECRET}  annotations: {{a: 'metadata: x', b: data}}"));
    assert_eq!(secret["metadata"]["annotations"], json!({"a": "metadata: x", "b": "data"}));
    assert_eq!(served(&(SECRET.replace("Secret", "ConfigMap") + "data: {a: b}"))["data"]["a"], "b");
}

#[test]
fn standard_metadata_references_and_operators_kinds_are_left_alone() {
    let metadata = json!({
        "name": "a", "namespace": "b", "uid": "c", "generation": 1, "finalizers": ["d"],
        "labels": {"e": "f"}, "annotations": {"vault.hashicorp.com/role": "g"},
        "ownerReferences": [{"apiVersion": "v1", "kind": "Secret", "name": "h", "controller": true}],
    });
    let reference = json!({"apiVersion": "v1", "kind": "Secret", "name": "a", "key": "b"});
    for (api_version, kind, field, value) in [
        ("v1", "Secret", "type", json!("Opaque")),
        ("v1", "Secret", "immutable", json!(true)),
        ("vault.example/v1", "Secret", "spec", json!({"keyRef": "a"})),
        ("test.example/v1", "Work", "spec", reference),
        ("v1", "ConfigMap", "data", json!({"a": "kind: SecretStore\ndata: b"})),
    ] {
        let object =
            json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, field: value});
        assert_eq!(served(&object.to_string()), object);
    }
}

#[test]
fn equal_values_are_stored_alike_and_served_differently() {
    let secret = |name| format!("{}data: {{x: same, z: same}}", SECRET.replace(": a", name));
    let stored =
        |name| serde_json::from_slice::<Value>(&only(&secret(name)).1.body.text().to_vec());
    assert_eq!(stored(": a").unwrap()["data"], stored(": b").unwrap()["data"]);
    let [a, again, b] = [": a", ": a", ": b"].map(|name| served(&secret(name))["data"].take());
    assert_eq!(a, again);
    assert_ne!(a["x"], b["x"]);
    assert_ne!(a["x"], a["z"]);
}

#[test]
fn a_watched_change_of_status_alone_is_redacted_too() {
    let wrapped = |value| json!({"manifest": {"kind": "Secret", "data": {"a": value}}});
    for (api_version, kind, name, statuses) in [
        ("test.example/v1", "Work", "Work.test.example", ["a", "hunter2"].map(wrapped)),
        ("v1", "Secret", "Secret", ["a", "hunter2"].map(|value| json!({"a": value}))),
    ] {
        let lines = statuses.map(|status| {
            let metadata = json!({"name": "a", "resourceVersion": "1"});
            let object =
                json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "status": status});
            format!(r#"{{"type":"MODIFIED","object":{object}}}"#)
        });
        let scope = Scope::new("default", name.parse().unwrap(), None);
        let read =
            preparer().watched_events(&scope, &lines, Some(&mut StatusCache::default())).unwrap();
        let Sent::Whole(event) = &read.events[1].0 else { panic!("it took the short way") };
        assert!(!String::from_utf8(event.body().unwrap()).unwrap().contains("hunter2"));
    }
}

#[test]
fn a_rule_that_fails_does_not_quote_a_digest() {
    let rule = "{kind: Controller, name: a, for: {kind: Secret, where: 'self.data[self.data.a]'}}";
    let rules = Rules::builtin().apply(rule.as_bytes()).unwrap().rules;
    let secret = format!("{SECRET}data: {{a: b}}");
    let mut events = Preparer::new(rules.into(), [7; 32]).events("c", secret.as_bytes()).unwrap();
    let failure = events.remove(0).upsert.unwrap().facts.failures.remove(0);
    assert!(failure.message.ends_with("no such key: blake3:…"), "{}", failure.message);
}

#[test]
fn no_refusal_quotes_a_value() {
    for value in [
        "*hunter2",
        "@hunter2",
        "\"hunter2",
        "\"\\hunter2\"",
        "!!int hunter2",
        "!!float hunter2",
        "!!binary hunter2",
        "!hunter2!x y",
        "|hunter2",
        "hunter2: x",
        "{[hunter2]: x}",
        "{<<: hunter2}",
        "&hunter2 [*hunter2]",
    ] {
        let error = refusal(format!("{SECRET}stringData:\n  a: {value}\n"));
        assert!(!format!("{error} {error:?}").contains("unter2"), "{error}");
    }
    for body in ["hunter2", r#"["hunter2"]"#, r#"{"a": "hunter2" 1}"#, r#"{"type": "hunter2"}"#] {
        assert!(!format!("{:?}", refusal(body)).contains("unter2"));
    }
}
