//! The built-in edge types, seen through the engine's public API.

mod case;
mod graph;
mod packs;

use std::collections::BTreeSet;

use serde_json::{Value, json};
use wakegraph_engine::{Knowledge, Rules};
use wakegraph_protocol::TargetState;
use wakegraph_protocol::kinds::{ADD_ONS, KUBERNETES};

use crate::case::Case;
use crate::graph::Graph;

fn builtin_names() -> BTreeSet<String> {
    Graph::new().edge_types().into_iter().map(|edge_type| edge_type.name).collect()
}

fn assert_same(found: &BTreeSet<String>, expected: &BTreeSet<String>, subject: &str) {
    let lacking: Vec<_> = expected.difference(found).collect();
    let extra: Vec<_> = found.difference(expected).collect();
    assert!(found == expected, "{subject}: lacking {lacking:#?}, extra {extra:#?}");
}

#[test]
fn each_object_has_exactly_the_edges_of_its_case() {
    for case in case::all() {
        let mut graph = Graph::new();
        graph.ingest(include_str!("cases/neighbours.yaml"));
        graph.ingest(&case.document().to_string());
        let found = graph.dependencies(&case.source()).iter().map(case::describe).collect();
        graph.assert_no_failures();
        assert_same(&found, &case.expected(), &case.source().to_string());
    }
}

#[test]
fn every_built_in_has_a_case() {
    let covered = case::all().iter().flat_map(Case::edge_types).collect();
    assert_same(&covered, &builtin_names(), "the cases");
}

#[test]
fn no_built_in_fails_on_an_object_with_fields_left_out() {
    let mut graph = Graph::new();
    for known in KUBERNETES.iter().chain(ADD_ONS) {
        let bare = case::bare(known.group, known.kind, "", "bare");
        graph.ingest(&bare.to_string());
    }
    for case in case::all() {
        for fields in thinned(&case.with) {
            graph.ingest(&Case { with: fields, ..case.clone() }.document().to_string());
        }
    }
    graph.assert_no_failures();
}

/// Every copy of `value` that lacks one field, at any depth. A reference's kind and a selector's
/// expressions stay whole: without them an object is invalid, and a rule should say so.
fn thinned(value: &Value) -> Vec<Value> {
    let with = |change: &dyn Fn(&mut Value)| {
        let mut copy = value.clone();
        change(&mut copy);
        copy
    };
    let mut copies = Vec::new();
    let fields = value.as_object().into_iter().flatten();
    for (key, field) in fields.filter(|(key, _)| *key != "kind" && *key != "matchExpressions") {
        // The engine drops a null field on arrival.
        for thinner in thinned(field).into_iter().chain([json!(null)]) {
            copies.push(with(&|copy| copy[key] = thinner.clone()));
        }
    }
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        for thinner in thinned(item) {
            copies.push(with(&|copy| copy[index] = thinner.clone()));
        }
    }
    copies
}

#[test]
fn the_sample_app_lacks_only_its_storage_class_and_ingress_class() {
    let mut graph = Graph::new();
    graph.ingest(include_str!("../../../api/cli/tests/samples/app.yaml"));
    let absent = graph.missing(true);
    let required = absent.iter().filter(|edge| !edge.optional);
    let lacking: BTreeSet<_> = required.map(|edge| edge.to.to_string()).collect();
    assert_eq!(Vec::from_iter(lacking), ["IngressClass/public", "StorageClass/standard"]);
    assert!(absent.iter().any(|edge| edge.optional && edge.to.name == "experiments"));
}

#[test]
fn a_secret_is_missing_if_any_mention_of_it_is_required() {
    let mut graph = Graph::new();
    graph.ingest("apiVersion: v1\nkind: Secret\nmetadata: {name: present}");
    graph.ingest(
        "
        apiVersion: v1
        kind: Pod
        metadata: {name: web}
        spec:
          imagePullSecrets: [{name: present}, {name: both}]
          volumes:
          - secret: {secretName: both, optional: true}
          - secret: {secretName: spare, optional: true}
        ",
    );
    let missing = graph.missing(false);
    let found: Vec<_> = missing.iter().map(|edge| (edge.to.name.as_str(), edge.target)).collect();
    assert_eq!(found, [("both", TargetState::Missing)]);
}

#[test]
fn the_rules_in_the_docs_are_accepted() {
    let pages = [
        include_str!("../../../docs/reference/rules.md"),
        include_str!("../../../docs/reference/inference.md"),
    ];
    let rules = Rules::builtin().knowing(Knowledge::default());
    for page in pages {
        let blocks = page.split("```yaml\n").skip(1).filter_map(|rest| rest.split("```").next());
        let examples: Vec<_> = blocks.filter(|block| block.starts_with("kind:")).collect();
        assert!(!examples.is_empty());
        for example in examples {
            if let Err(error) = rules.apply(example.as_bytes()) {
                panic!("{error} in\n{example}");
            }
        }
    }
}
