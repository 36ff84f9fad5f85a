//! What holds for every pack. Their scenarios are played by the program's tests.

use std::fs;
use std::slice::from_ref;

use serde_json::Value;
use wakegraph_protocol::GroupKind;
use wakegraph_protocol::kinds::{ADD_ONS, KUBERNETES};

use crate::graph::Graph;
use crate::thinned;

fn documents(folder: &str) -> Vec<Value> {
    let entries = fs::read_dir(format!("{}/{folder}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let files = entries.map(|entry| entry.unwrap().path());
    let documents: Vec<_> = (files.filter(|file| file.extension().is_some_and(|it| it == "yaml")))
        .map(|file| serde_saphyr::from_str(&fs::read_to_string(file).unwrap()).unwrap())
        .collect();
    assert!(!documents.is_empty());
    documents
}

#[test]
fn each_name_says_which_kinds_it_joins() {
    let word = |end: &Value| {
        let kind = end.get("kind").unwrap_or(end).as_str().unwrap_or("object");
        kind.split('.').next().unwrap().to_lowercase()
    };
    for rule in documents("packs").iter().flat_map(|pack| pack.as_array().unwrap()) {
        let name = rule["name"].as_str().unwrap();
        let verb = if rule["makes"] == true { "-makes-" } else { "-" };
        let start = format!("{}{verb}{}.", word(&rule["from"]), word(&rule["to"]));
        assert!(name.replace("-selects-", "-").starts_with(&start), "{name} is not {start}…");
    }
}

#[test]
fn each_kind_is_in_the_table_of_kinds() {
    for rule in documents("packs").iter().flat_map(|pack| pack.as_array().unwrap()) {
        let ends = [&rule["from"], &rule["to"]].map(|end| end.get("kind").unwrap_or(end));
        let kinds =
            ends.iter().flat_map(|end| end.as_array().map_or(from_ref(*end), Vec::as_slice));
        for kind in kinds.filter_map(Value::as_str) {
            let GroupKind { group, kind, .. } = kind.parse().unwrap();
            let mut table = KUBERNETES.iter().chain(ADD_ONS);
            assert!(table.any(|it| it.group == group && it.kind == kind), "{kind}.{group}");
        }
    }
}

#[test]
fn no_pack_fails_on_an_object_with_fields_left_out() {
    let mut graph = Graph::with_packs();
    for scenario in documents("packs/scenarios") {
        let steps = scenario["steps"].as_array().unwrap().iter();
        for object in steps.flat_map(|step| step["apply"].as_array().unwrap()) {
            let is_named =
                |it: &Value| it["apiVersion"].is_string() && it["metadata"]["name"].is_string();
            for thinner in thinned(object).into_iter().chain([object.clone()]).filter(is_named) {
                graph.ingest(&thinner.to_string());
            }
        }
    }
    graph.assert_no_failures();
}
