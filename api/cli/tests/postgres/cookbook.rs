//! Plays `docs/cookbook` on PostgreSQL, where a `restart` is a failover to a new process.
//!
//! A real service's clock cannot be set, so the recipes with a `clock` step are left to
//! `wakegraph test`. A test of its own takes a time across a failover.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use serde_json::{Value, json};
use wakegraph_client::Client;
use wakegraph_client::protocol::ObjectRef;
use wakegraph_engine::Time;

use crate::harness::{Postgres, wait};
use crate::support::{doc, eventually};

/// A controller, and `[namespace/]name[@cluster]`.
type Wake = (String, String);

#[test]
#[ignore = "needs PostgreSQL; .ci/run runs it"]
fn every_recipe_wakes_what_it_says_and_nothing_else() {
    let postgres = Postgres::start();
    let files = fs::read_dir(doc("cookbook")).unwrap().map(|file| file.unwrap().path());
    let files: Vec<_> = files.filter(|file| file.extension() == Some("yaml".as_ref())).collect();
    assert!(!files.is_empty());
    let mut left_out = Vec::new();
    for file in files {
        let scenario: Value = serde_saphyr::from_str(&fs::read_to_string(&file).unwrap()).unwrap();
        let name = file.file_stem().unwrap().to_str().unwrap();
        match scenario["steps"].as_array().unwrap().iter().any(|step| !step["clock"].is_null()) {
            true => left_out.push(name.to_owned()),
            false => play(&postgres, name, &scenario),
        }
    }
    assert_eq!(left_out, ["run-times-out"]);
}

#[test]
#[ignore = "needs PostgreSQL; .ci/run runs it"]
fn a_time_fires_once_across_failovers() {
    let postgres = Postgres::start();
    let leader = postgres.leader("times");
    let rule = json!({"kind": "Controller", "name": "c", "for": "Pod", "at": "spec.due"});
    apply_rules(&leader.client, &json!([rule]));
    let due = SystemTime::now() + Duration::from_secs(5);
    let due = Time::from_unix(due.duration_since(SystemTime::UNIX_EPOCH).unwrap()).to_string();
    let spec = json!({"due": [due, "2999-01-01T00:00:00Z"]});
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}, "spec": spec});
    act(&leader.client, &json!({"apply": [pod]}));
    let (pod, none) = (ObjectRef::new("default", "", "Pod", "default", "p"), BTreeMap::new());
    assert_eq!(drain(&leader.client, &none).len(), 1);
    leader.process.signal("KILL");

    let leader = postgres.leader("times");
    eventually("the time has come", || drain(&leader.client, &none).pop_first());
    leader.process.signal("KILL");

    let leader = postgres.leader("times");
    let why = wait(leader.client.why(&pod, Some("c"), None)).unwrap().controllers.remove(0);
    assert_eq!((why.times, why.queue), (vec!["2999-01-01T00:00:00.000Z".into()], None));
}

fn play(postgres: &Postgres, name: &str, scenario: &Value) {
    let mut leader = postgres.leader(name);
    let mut reports = BTreeMap::new();
    apply_rules(&leader.client, &scenario["rules"]);
    for (number, step) in (1..).zip(scenario["steps"].as_array().unwrap()) {
        for (controller, by_key) in entries(&step["reports"]) {
            reports.extend(entries(by_key).map(|(key, report)| (wake(controller, key), report)));
        }
        act(&leader.client, step);
        if step["restart"] == true {
            leader.process.signal("KILL");
            leader = postgres.leader(name);
        }
        let held = step["hold"] == true;
        let delivered = if held { BTreeSet::new() } else { drain(&leader.client, &reports) };
        let wanted = wakes(&step["wakes"]);
        let allowed = if step["may"] == "any" { delivered.clone() } else { wakes(&step["may"]) };
        assert_eq!(&delivered - &(&allowed - &wanted), wanted, "{name}, step {number}");
    }
}

fn act(client: &Client, step: &Value) {
    let cluster = step["cluster"].as_str().unwrap_or("default");
    for (change, objects) in [("MODIFIED", &step["apply"]), ("DELETED", &step["delete"])] {
        if let Some(objects) = objects.as_array() {
            let events = objects.iter().map(|object| json!({"type": change, "object": object}));
            wait(client.ingest(cluster, lines(events))).unwrap();
        }
    }
    if let Some(kind) = step["snapshot"]["kind"].as_str() {
        let namespace = step["snapshot"]["namespace"].as_str();
        let list = json!({"apiVersion": "v1", "kind": "List", "items": step["snapshot"]["items"]});
        wait(client.snapshot(cluster, &kind.parse().unwrap(), namespace, lines([list]))).unwrap();
    }
    apply_rules(client, &step["rules"]);
}

fn apply_rules(client: &Client, rules: &Value) {
    if !rules.is_null() {
        wait(client.apply_rules(lines(rules.as_array().unwrap().clone()))).unwrap();
    }
}

/// Answers `done` until no controller has anything left.
fn drain(client: &Client, reports: &BTreeMap<Wake, &Value>) -> BTreeSet<Wake> {
    let mut delivered = BTreeSet::new();
    for name in wait(client.controllers()).unwrap().items.iter().map(|it| &it.name) {
        eventually("the queue is empty", || {
            for request in wait(client.lease(name, "*", 500, Duration::ZERO)).unwrap() {
                let wake = wake(name, &key(&request.object));
                let done =
                    json!({"id": request.id, "outcome": "done", "dependsOn": reports.get(&wake)});
                wait(client.results(name, &[serde_json::from_value(done).unwrap()])).unwrap();
                delivered.insert(wake);
            }
            let queue = wait(client.controller(name)).unwrap().queue;
            (queue.ready + queue.delayed == 0).then_some(())
        });
    }
    delivered
}

fn key(ObjectRef { cluster, namespace, name, .. }: &ObjectRef) -> String {
    format!("{namespace}{}{name}@{cluster}", if namespace.is_empty() { "" } else { "/" })
}

fn wake(controller: &str, key: &str) -> Wake {
    (controller.to_owned(), key.trim_end_matches("@default").to_owned())
}

fn wakes(by_controller: &Value) -> BTreeSet<Wake> {
    let each = entries(by_controller).flat_map(|(controller, keys)| {
        keys.as_array().unwrap().iter().map(|key| wake(controller, key.as_str().unwrap()))
    });
    each.collect()
}

fn entries(map: &Value) -> impl Iterator<Item = (&String, &Value)> {
    map.as_object().into_iter().flatten()
}

fn lines(documents: impl IntoIterator<Item = Value>) -> Bytes {
    documents.into_iter().map(|document| format!("{document}\n")).collect::<String>().into()
}
