//! No value of a Secret is kept or quoted.

use super::{Preparer, Rules, content, only, refusal, served};

const SECRET: &str = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: a\n";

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
    ] {
        let with = |value| template.replace("$S", SECRET).replace("$V", value);
        let body = String::from_utf8(only(&with("hunter2")).1.body.to_vec()).unwrap();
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
    assert_eq!(
        secret["metadata"]["annotations"],
        serde_json::json!({"a": "metadata: x", "b": "data"})
    );
    assert_eq!(served(&(SECRET.replace("Secret", "ConfigMap") + "data: {a: b}"))["data"]["a"], "b");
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
