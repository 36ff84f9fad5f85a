//! Limits on rules and reports, and on what rules may make of stored objects.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::Service;

#[track_caller]
fn assert_refused(service: &Service, path: &str, body: impl Into<Vec<u8>>, limit: &str) {
    let reply = service.send(Method::POST, path, body).unwrap();
    assert!(
        (400..500).contains(&reply.status) && reply.text.contains(limit),
        "{} {}",
        reply.status,
        reply.text
    );
}

#[test]
fn a_rule_past_a_limit_is_told_which() {
    let service = Service::start();
    let edge = |field: &str, value: Value| {
        let mut rule = json!({"kind": "EdgeType", "name": "e", "ref": "a"});
        rule[field] = value;
        rule.to_string()
    };
    let aliased = format!(
        "{{kind: EdgeType, name: e, ref: {{value: [&a {}, {}]}}}}\n---\n",
        "x".repeat(1000),
        "*a,".repeat(200)
    );
    for (body, limit) in [
        (edge("to", vec!["Pod"; 257].into()), "from 1 to 256"),
        (edge("ref", vec!["a"; 4097].into()), "at most 4096 items"),
        (edge("ref", ".a".repeat(65).into()), "more than 64 parts"),
        (edge("ref", json!({"cel": format!("1{}", "+1".repeat(200))})), "operations deep"),
        (edge("ref", json!({"value": "x".repeat(1 << 20)})), "rule is larger than 1024 KiB"),
        (edge("ref", json!({"value": "x".repeat(4 << 20)})), "document is larger than 4 MiB"),
        (aliased.repeat(30), "aliases expand to more than 250000 nodes or 4 MiB"),
    ] {
        assert_refused(&service, "/v1/rules", body, limit);
    }
}

#[test]
fn a_report_has_at_most_10000_entries() {
    let service = Service::start();
    service.post("/v1/rules", "{kind: Controller, name: c, for: Pod}");
    service.post("/v1/events", "{apiVersion: v1, kind: Pod, metadata: {name: a}}");
    let object = service.list("/v1/objects").remove(0);
    let entries = vec![json!({"kind": "Secret", "name": "s"}); 10_001];
    let body = json!({"object": object, "dependsOn": entries}).to_string();
    assert_refused(&service, "/v1/controllers/c/dependencies", body, "the limit is 10000");
}

#[test]
fn a_rule_that_gives_a_stored_object_too_many_edges_is_refused_and_the_old_one_still_wakes() {
    let mut service = Service::start();
    let edge = |path| format!("{{kind: EdgeType, name: e, from: Pod, to: Secret, ref: {path}}}");
    service.post("/v1/rules", edge("one"));
    service.post("/v1/rules", "{kind: Controller, name: c, for: Pod, watches: [{via: e}]}");
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "hub"},
                     "one": "s", "many": vec!["n"; 100_001]});
    service.post("/v1/events", pod.to_string());
    service.drain("c");

    let limit = "Pod/default/hub over the limit of 100000 edges";
    assert_refused(&service, "/v1/rules", edge("many"), limit);
    service.restart();
    service.post("/v1/events", "{apiVersion: v1, kind: Secret, metadata: {name: s}}");
    assert_eq!(service.drain("c")[0]["object"]["name"], "hub");
}
