//! The shapes and encodings that input comes in.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::{events, preparer, refusal, served, summary};
use crate::document::json::MAX_DEPTH;
use crate::document::object::MAX_BODY;

const JSON: &str = r#"{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a"}}"#;
const FLOW: &str = "{apiVersion: v1, kind: Pod, metadata: {name: a}}";
const BLOCK: &str = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\n";

fn expand(template: &str) -> String {
    template.replace("$J", JSON).replace("$F", FLOW).replace("$B", BLOCK)
}

#[test]
fn any_sequence_of_documents_is_read() {
    for template in [
        "$J$J",
        "null\n$J null $J",
        "$J\r\n\r\n$J\r\n",
        "# a comment\n$J\n$J # another",
        "[$J, [$J]]",
        "$J\n---\n$J",
        "$F\n---\n$F",
        "--- $F\n--- $J\n...\n",
        "[$J, $F]",
        "- $F\n- $F",
        "$J\n$B",
        "%YAML 1.2\n---\n$B...\n$B",
        "---\n# Source: chart/empty.yaml\n---\n---\n$B\n---\nnull\n--- # next\n$B---",
        "\u{feff}$B\u{feff}---\n$B",
        "  apiVersion: v1\n  kind: Pod\n  metadata: {name: a}\n---\n$F",
        r#"{"items":[$J,{"type":"ADDED","object":$J}],"kind":"List","apiVersion":"v1"}"#,
        r#"{"items":[{"metadata":{"name":"a"}},$J],"kind":"PodList","apiVersion":"v1"}"#,
        "{apiVersion: v1, kind: List, metadata: {name: all}, items: [$F, $F]}",
        r#"{"object":$J,"type":"MODIFIED"} {"type":"BOOKMARK","object":{"kind":"Pod"}} $J"#,
    ] {
        assert_eq!(summary(&events(expand(template))), "Pod/default/a Pod/default/a", "{template}");
    }
}

#[test]
fn input_with_no_objects_gives_no_events() {
    for body in ["", "\n", "# nothing", "---", "[]", r#"{"kind":"PodList","items":null}"#] {
        assert!(events(body).is_empty(), "{body}");
    }
}

#[test]
fn files_read_the_same_however_they_were_saved() {
    for text in [&format!("# é\n{BLOCK}spec:\n  script: |\n    a\n    b\n"), JSON] {
        let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let little = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
        let bodies = |bytes: &[u8]| events(bytes).remove(0).upsert.unwrap().body;
        for saved in [little, big, marked.into_bytes(), text.replace('\n', "\r").into_bytes()] {
            assert_eq!(bodies(&saved), bodies(text.as_bytes()));
        }
    }
}

#[test]
fn objects_are_not_mistaken_for_events_or_lists() {
    for (body, expected) in [
        ("{type: DELETED, object: $F}", "-Pod/default/a"),
        ("{apiVersion: v1, kind: Secret, type: Opaque, metadata: {name: a}}", "Secret/default/a"),
        (
            "{apiVersion: v1, kind: SecretList, items: [{type: x, metadata: {name: a}}]}",
            "Secret/default/a",
        ),
        (
            "{apiVersion: x.io/v1, kind: Log, metadata: {name: b}, type: DELETED, object: $F}",
            "Log.x.io/b",
        ),
        (
            "{apiVersion: x.io/v1, kind: AllowList, metadata: {name: b}, items: [$F]}",
            "AllowList.x.io/b",
        ),
        (
            "{apiVersion: x.io/v1, kind: AllowListList, items: [{metadata: {name: b}}]}",
            "AllowList.x.io/b",
        ),
        ("{apiVersion: x.io/v1, kind: Status, metadata: {name: b}}", "Status.x.io/b"),
    ] {
        assert_eq!(summary(&events(expand(body))), expected);
    }
}

#[test]
fn yaml_means_what_it_does_in_a_manifest() {
    let pod = served(&format!(
        "{BLOCK}  labels: &labels {{tier: 1, canary: true, country: no, app: old, app: new}}\n\
         spec:\n  defaultMode: 0644\n  at: 2026-01-02T03:04:05Z\n  day: 2026-01-02\n  80: http\n  \
         null: 1\n  ip: 10.0.0.1\n  port: 80:80\n  merged: {{<<: *labels, tier: 2}}\n"
    ));
    let labels = json!({"tier": "1", "canary": "true", "country": "no", "app": "new"});
    assert_eq!(pod["metadata"]["labels"], labels);
    let spec = json!({
        "defaultMode": 420, "at": "2026-01-02T03:04:05Z", "day": "2026-01-02", "80": "http",
        "null": 1, "ip": "10.0.0.1", "port": "80:80",
        "merged": {"tier": 2, "canary": true, "country": "no", "app": "new"},
    });
    assert_eq!(pod["spec"], spec);
}

#[test]
fn a_refusal_names_the_line_and_the_cause() {
    for (template, expected) in [
        ("$J\n{\"a\" 1}\n$J", "line 2: invalid JSON: expected `:`"),
        ("$J\n{\"a\": \"cut\n$J", "line 2: invalid JSON: control character"),
        ("$J\n\n{\"a\":\n", "line 3: invalid JSON: the input ends"),
        ("$J\n$J,", "line 2: invalid YAML"),
        ("$F\n$F", "line 2: invalid YAML"),
        ("$B---\na: 1\n b: 2\n", "line 7: invalid YAML"),
        ("$B$B", "line 6: a second `kind`"),
        ("$B  labels: {{ .Values.labels }}", "line 5: invalid YAML: expected"),
        ("$B---\n\nkind: Pod", "line 7: the object has no `apiVersion`"),
        ("[$J, {}]", "line 1: item 2: the object has no `kind`"),
        ("{apiVersion: v1, kind: Pod}", "line 1: the object has no `metadata.name`"),
        (
            "{apiVersion: x/v1, kind: AllowList, spec: {}}",
            "line 1: the object has no `metadata.name`",
        ),
        ("$B  namespace: [a]", "line 1: `metadata.namespace` must be text"),
        ("$B  labels: [a]", "line 1: `metadata.labels` must map keys to text"),
        ("{kind: List, items: {}}", "line 1: a List's `items` must be a list"),
        ("{type: added, object: $F}", "line 1: an event's `type` is ADDED"),
        ("{type: ADDED}", "line 1: the event has no `object`"),
        ("hello", "line 1: expected an object"),
        (
            "$J\n{type: ERROR, object: {message: too old}}",
            "line 2: the source sent an ERROR event: too old",
        ),
        ("{kind: Status, message: forbidden}", "line 1: the source sent a Status: forbidden"),
    ] {
        let error = refusal(expand(template));
        assert!(error.to_string().starts_with(expected), "{template}: {error}");
        assert!(!error.too_large());
    }
    assert!(refusal(b"a: 1\nb: \xe9\n").to_string().starts_with("line 2: not valid UTF-8"));
    for unmarked_or_wider in [&b"a\0:\0 \0b\0"[..], b"\xff\xfe\0\0a\0\0\0"] {
        assert!(refusal(unmarked_or_wider).to_string().starts_with("line 1: not valid UTF-8"));
    }
}

#[test]
fn nesting_is_limited_alike_in_json_and_yaml() {
    for start in [JSON, FLOW] {
        let nested = |depth| {
            let (open, close) = ("{\"a\": ".repeat(depth), "}".repeat(depth));
            format!("{}, \"spec\": {open}1{close}}}", &start[..start.len() - 1])
        };
        assert!(served(&nested(MAX_DEPTH - 1))["spec"]["a"].is_object());
        for depth in [MAX_DEPTH, 10_000] {
            assert_eq!(
                refusal(nested(depth)).to_string(),
                "line 1: nested more than 120 levels deep"
            );
        }
    }
}

#[test]
fn a_huge_object_is_too_large() {
    let body = JSON.replace("\"a\"", &format!("\"{}\"", "a".repeat(MAX_BODY)));
    let error = refusal(body);
    assert!(error.too_large());
    assert_eq!(error.to_string(), "line 1: the object is larger than 16 MiB");
}

#[test]
fn aliases_cannot_expand_without_bound() {
    let mut body = format!("{BLOCK}a0: &a0 {}\n", "x".repeat(100_000));
    for level in 1..10 {
        body += &format!("a{level}: &a{level} [{}]\n", format!("*a{},", level - 1).repeat(9));
    }
    let error = refusal(body);
    assert!(error.too_large() && error.to_string().contains("aliases"), "{error}");
}

#[test]
fn long_yaml_is_within_the_limits() {
    assert_eq!(events(format!("{BLOCK}---\n").repeat(1100)).len(), 1100);
    assert_eq!(events(format!("- &pod {FLOW}\n{}", "- *pod\n".repeat(1100))).len(), 1101);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_body_is_read_or_refused_at_one_of_its_lines(
        template in r#"(\$J|\$F|\$B|---|&a |\*a|<<: |!!int |[-{}\[\]"'\\#:,|?é \n\r]){0,12}"#,
    ) {
        let body = expand(&template);
        if let Err(error) = preparer().events("default", body.as_bytes()) {
            let lines = 1..=body.split(['\n', '\r']).count() as u64 + 1;
            prop_assert!(error.line().is_some_and(|line| lines.contains(&line)), "{error}");
        }
    }
}
