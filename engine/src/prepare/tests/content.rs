//! What counts as content.

use serde_json::json;

use super::{content, events, only, preparer, served};
use crate::document::input::Splitter;
use crate::model::Version;
use crate::prepare::event::{Event, Outdated};

fn pod(metadata: &str, rest: &str) -> String {
    format!(r#"{{"apiVersion":"v1","kind":"Pod","metadata":{{"name":"a"{metadata}}}{rest}}}"#)
}

#[test]
fn what_is_not_content_leaves_the_hash_alone() {
    let spec = r#","spec":{"a":1,"b":2}"#;
    for same in [
        pod("", r#","spec":{"b":2e0,"c":null,"a":1.0},"status":null"#),
        pod(r#","resourceVersion":"9","namespace":"default""#, spec),
        pod(r#","managedFields":[{"manager":"x"}],"labels":{},"namespace":"""#, spec),
        pod(r#","annotations":{"kubectl.kubernetes.io/last-applied-configuration":"{}"}"#, spec),
        pod("", spec).replace("v1", "v2beta1"),
        "{spec: {a: 1, b: 2}, metadata: {name: a, managedFields: [x]}, kind: Pod, apiVersion: v1}"
            .into(),
    ] {
        assert_eq!(content(&same), content(&pod("", spec)), "{same}");
    }
}

#[test]
fn any_other_change_shows_in_the_hash() {
    let changes = [
        pod("", ""),
        pod(r#","uid":"u""#, ""),
        pod(r#","labels":{"a":""}"#, ""),
        pod("", r#","a":1"#),
        pod("", r#","spec":{}"#),
        pod("", r#","spec":{"apiVersion":"v1"}"#),
        pod("", r#","spec":{"apiVersion":"v2"}"#),
        pod("", r#","spec":{"metadata":{"managedFields":[1]}}"#),
        pod("", r#","spec":{"metadata":{"managedFields":[2]}}"#),
        pod("", r#","object":{"metadata":{"managedFields":[1]}}"#),
        pod("", r#","object":{"metadata":{"managedFields":[2]}}"#),
    ];
    let hashes: std::collections::HashSet<_> = changes.iter().map(|it| content(it)).collect();
    assert_eq!(hashes.len(), changes.len());
}

#[test]
fn a_body_is_served_with_its_namespace_and_version() {
    let metadata = json!({"name": "a", "namespace": "default", "resourceVersion": "12"});
    assert_eq!(served(&pod(r#","resourceVersion":12"#, ""))["metadata"], metadata);
    let node = served("{apiVersion: v1, kind: Node, metadata: {name: 7, namespace: x}}");
    assert_eq!(node["metadata"], json!({"name": "7"}));
}

#[test]
fn a_stored_body_gives_the_facts_that_its_event_gave() {
    let (event, upsert) = only(
        "{apiVersion: v1, kind: Secret, data: {a: b}, metadata: {name: a, uid: u, labels: {n: 1}, \
         resourceVersion: '5', deletionTimestamp: now, ownerReferences: [{kind: Pod, name: p}]}}",
    );
    let state = &upsert.facts.state;
    assert!(state.deleting && state.uid.is_some() && state.version == Version::Number(5));
    assert_eq!(upsert.facts.shape.labels, [("n".into(), "1".into())]);

    let (identity, version) = (event.identity, event.version);
    let outdated = Outdated { id: 3, identity, version, content: state.content };
    assert_eq!(
        preparer().rederive(&outdated, &upsert.body.text().to_vec()).unwrap().facts,
        upsert.facts
    );
    assert!(preparer().rederive(&outdated, &upsert.body.text().to_vec()[1..]).is_err());
}

fn sample(name: &str) -> Vec<(String, u64)> {
    let path = format!("{}/../api/cli/tests/samples/{name}", env!("CARGO_MANIFEST_DIR"));
    let bytes = std::fs::read(path).unwrap();
    let contents = |events: Vec<Event>| {
        let content = |it: &Event| it.upsert.as_ref().map_or(0, |it| it.facts.state.content);
        events.iter().map(|it| (it.object().to_string(), content(it))).collect::<Vec<_>>()
    };
    let pieces = Vec::from_iter(Splitter::new(&bytes[..]).map(Result::unwrap));
    let whole = contents(events(&bytes));
    assert_eq!(contents(pieces.iter().flat_map(|it| events(&it.bytes)).collect()), whole);
    assert!(!whole.is_empty());
    whole
}

#[test]
fn real_input_reads_the_same_whole_or_split_and_in_json_or_yaml() {
    assert_eq!(sample("list.json"), sample("list.yaml"));
    for name in [
        "app.yaml",
        "kubectl-watch-events.ndjson",
        "kubectl-watch.json",
        "raw-list-pods.json",
        "watch.ndjson",
    ] {
        sample(name);
    }
}
