//! The limits on one object.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{events, only, refusal};
use crate::prepare::Preparer;
use crate::prepare::event::Outdated;
use crate::rules::Rules;

fn pod(spec: Value) -> String {
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "spec": spec}).to_string()
}

fn with_edge_type(fields: &str) -> Preparer {
    let rule = format!("{{kind: EdgeType, name: uses, from: Pod, to: Pod, {fields}}}");
    Preparer::new(Arc::new(Rules::builtin().apply(rule.as_bytes()).unwrap().rules), [7; 32])
}

const TOO_MANY: &str =
    "edge type `uses` takes Pod/default/a over the limit of 100000 edges, or 16 MiB";

#[test]
fn an_object_has_at_most_2_million_values_however_long_its_list() {
    let with = |count| pod("$".into()).replace("\"$\"", &format!("[{}0]", "0,".repeat(count)));
    assert_eq!(events(format!("[{0},{0}]", with(1_000_001))).len(), 2);
    let error = refusal(with(2_000_000));
    assert_eq!(error.to_string(), "line 1: the object has more than 2000000 values");
    assert!(error.too_large());
}

#[test]
fn an_object_has_at_most_100000_edges_of_any_sort() {
    let names =
        |count| pod(json!({"names": (0..count).map(|n| format!("n{n}")).collect::<Value>()}));
    let (most, more) = (names(100_000), names(100_001));
    for fields in [
        "ref: spec.names",
        "selector: spec.names",
        "join: {from: spec.names, to: spec.absent}",
        "join: {from: spec.absent, to: spec.names}",
    ] {
        let preparer = with_edge_type(fields);
        let event = preparer.events("default", most.as_bytes()).unwrap().remove(0);
        let shape = event.upsert.unwrap().facts.shape;
        assert_eq!(shape.links.len() + shape.values.len(), 100_000);
        let error = preparer.events("default", more.as_bytes()).unwrap_err();
        assert!(error.too_large() && error.to_string().contains(TOO_MANY), "{fields}: {error}");
    }
}

#[test]
fn an_objects_edges_hold_at_most_16_mib() {
    let names: Value = (0..5000).map(|n| format!("n{n}")).collect();
    let body = pod(json!({"names": names, "long": "x".repeat(1 << 20)}));
    for fields in [
        "ref: spec.names, namespace: spec.long",
        "selector: spec.names, namespaceSelector: spec.names",
    ] {
        let error = with_edge_type(fields).events("default", body.as_bytes()).unwrap_err();
        assert!(error.to_string().contains(TOO_MANY), "{fields}: {error}");
    }
}

#[test]
fn rules_that_would_take_a_stored_object_over_the_limit_give_it_no_facts() {
    let (event, upsert) = only(&pod(json!({"names": vec!["n"; 100_001]})));
    let content = upsert.facts.state.content;
    let outdated = Outdated { id: 0, identity: event.identity, version: event.version, content };
    let error = with_edge_type("ref: spec.names")
        .rederive(&outdated, &upsert.body.text().to_vec())
        .unwrap_err();
    assert!(error.too_large() && error.to_string().starts_with(TOO_MANY), "{error}");
}

#[test]
fn aliases_in_many_documents_share_one_limit_of_64_mib() {
    let document = format!(
        "{{apiVersion: v1, kind: Pod, metadata: {{name: a}}, a: &a {}, b: [{}]}}\n---\n",
        "x".repeat(10_000),
        "*a,".repeat(1000)
    );
    let error = refusal(document.repeat(8)).to_string();
    assert!(error.ends_with("YAML aliases expand to more than 1000000 nodes or 64 MiB"), "{error}");
}
