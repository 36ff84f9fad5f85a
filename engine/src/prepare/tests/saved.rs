//! Files as people really save them.

use serde_json::json;

use super::{events, refusal, served, summary};

const POD: &str = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\n";

/// Text that YAML reads as a number or a boolean, or would in version 1.1.
const SPELLINGS: [&str; 20] = [
    "1.10",
    "1.0",
    "1.5",
    "0755",
    "08",
    "007",
    "1e3",
    "1234e56",
    "123e456",
    "0x1F",
    "0o17",
    "1_000",
    "+1",
    "-0",
    ".inf",
    "yes",
    "True",
    "12345678901234567890",
    "1234567890123456789012345678901234567890",
    "2026-01-02",
];

fn stored(body: &str) -> Vec<crate::model::Shape> {
    events(body).into_iter().map(|it| it.upsert.unwrap().facts.shape).collect()
}

#[test]
fn an_unquoted_name_label_or_selector_is_read_as_it_is_spelt() {
    let template = "\
        apiVersion: v1\nkind: Service\nmetadata:\n  name: $\n  namespace: $\n  labels: {v: $}\n\
        spec:\n  selector:\n    v: $ # a comment\n---\n\
        apiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata:\n  name: a\n  labels: &l {v: $}\n\
        spec:\n  selector:\n    matchLabels: {<<: *l, w: &w $, x: *w}\n    \
        matchExpressions: [{key: $, operator: In, values: [a, $]}]\n---\n\
        apiVersion: v1\nkind: Pod\nmetadata: {name: a}\n\
        spec: {nodeName: $, imagePullSecrets: [{name: $}], volumes: [{secret: {secretName: $}}]}";
    for spelling in SPELLINGS {
        let (bare, quoted) =
            (template.replace('$', spelling), template.replace('$', &format!("'{spelling}'")));
        assert_eq!(stored(&bare), stored(&quoted), "{spelling}");
        assert!(summary(&events(&bare)).starts_with(&format!("Service/{spelling}/{spelling} ")));
        assert!(stored(&bare).iter().all(|shape| !shape.links.is_empty()));
    }
}

#[test]
fn a_number_in_json_is_read_as_it_is_spelt_where_text_belongs() {
    for spelling in ["1.10", "1.0", "1e3", "-0", "12345678901234567890", "7", "true"] {
        let body = r#"{"type": "ADDED", "object": {"apiVersion": "v1", "kind": "Pod", "ratio": 0.50,
            "metadata": {"name": $, "managedFields": [{"name": 1.0}], "annotations": {"v": $}}}}"#;
        let pod = served(&body.replace('$', spelling));
        assert_eq!(pod["metadata"]["name"], spelling);
        assert_eq!(pod["metadata"]["annotations"]["v"], spelling);
        assert_eq!(pod["ratio"], 0.5);
    }
}

#[test]
fn elsewhere_a_number_is_a_number_unless_json_has_none_such() {
    let fields = "values: [1.10, 0755]\ndata: {a: 1e3, b: True}\ncommit: 123e456";
    let pod = served(&format!("{POD}{fields}"));
    assert_eq!(pod["values"], json!([1.1, 493]));
    assert_eq!(pod["data"], json!({"a": 1000, "b": true}));
    assert_eq!(pod["commit"], "123e456");
    let map = served(&format!("{}{fields}", POD.replace("Pod", "ConfigMap")));
    assert_eq!(map["data"], json!({"a": "1e3", "b": "True"}));
}

#[test]
fn the_last_of_a_repeated_key_gives_the_spelling() {
    let pod = served(&format!("{POD}  labels:\n  labels: x\n  labels: {{v: 1.10, v: 1.100}}"));
    assert_eq!(pod["metadata"]["labels"], json!({"v": "1.100"}));
}

#[test]
fn json_that_lost_a_quote_is_not_read_as_yaml() {
    let pod = r#"{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a", $}}"#;
    for lost in [r#"namespace": "shop""#, r#""namespace": shop""#, r#"namespace:"shop""#] {
        let error = refusal(pod.replace('$', lost)).to_string();
        assert!(error.starts_with("line 1: invalid JSON"), "{lost}: {error}");
    }
    for relaxed in [r#""namespace":"shop","#, r#"namespace: "shop""#, "namespace: 'shop' # \"\n"] {
        assert_eq!(summary(&events(pod.replace('$', relaxed))), "Pod/shop/a", "{relaxed}");
    }
}

#[test]
fn a_byte_order_mark_starts_the_next_of_joined_files() {
    for second in [POD.into(), format!("# Source: b.yaml\n{POD}"), format!("# b\n---\n{POD}")] {
        let body = format!("\u{feff}{POD}\u{feff}{second}");
        assert_eq!(summary(&events(body)), "Pod/default/a Pod/default/a");
    }
}

#[test]
fn a_slip_is_named_with_its_line_whatever_the_line_breaks() {
    let event = "type: ADDED\nobject: {apiVersion: v1, kind: Pod, metadata: {name: a}}\n";
    for (body, expected) in [
        (format!("```yaml\n{POD}```\n"), "line 1: invalid YAML"),
        (format!("{POD}---\n// a Pod\n{{}}"), "line 6: expected an object"),
        (POD.replace("kind: ", "kind:\u{a0}"), "line 2: invalid YAML"),
        (format!("{POD}<<<<<<< HEAD\na: 1\n=======\n"), "line 5: invalid YAML"),
        (POD.replace("kind", "\u{1b}[36mkind\u{1b}[0m"), "line 2: invalid YAML"),
        (POD.replace("  name", "\tname"), "line 4: invalid YAML: tabs"),
        (POD.repeat(2), "line 6: a second `kind`"),
        (POD.replace("kind", "\"kind\"").repeat(2), "line 6: a second `kind`"),
        (event.repeat(2), "line 4: a second `object`"),
        (POD.replace("Pod", "secret"), "line 1: `kind` must be spelt Secret"),
        (POD.replace("Pod", "Deployment.apps"), "line 1: `kind` must be one word"),
        (POD.replace("Pod", "'Secret '"), "line 1: `kind` must be one word"),
    ] {
        for line_break in ["\n", "\r\n", "\r"] {
            let error = refusal(body.replace('\n', line_break)).to_string();
            assert!(error.starts_with(expected), "{body}{line_break:?}: {error}");
        }
    }
}
