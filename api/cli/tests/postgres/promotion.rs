//! A database that is replaced by a copy of itself, which lacks the last commits.

use std::fs;
use std::process::Command;

use serde_json::json;

use crate::harness::{Postgres, Replica, output};
use crate::load::config_map;
use crate::support::Api;

const RULES: &str = "
{kind: Controller, name: pods, for: Pod, watches: [{via: k8s.pod-configmap}], backfill: false}";

/// A store with one Pod that has been reconciled.
fn settled() -> Postgres {
    let postgres = Postgres::start();
    let leader = postgres.leader("default");
    let (api, volumes) = (Api::new(leader.url.clone()), json!([{"configMap": {"name": "flags"}}]));
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web"}, "spec": {"volumes": volumes}});
    api.post("/v1/rules", RULES);
    api.post("/v1/events", pod.to_string());
    assert_eq!(woken(&leader), ["web"]);
    postgres
}

fn woken(leader: &Replica) -> Vec<String> {
    let requests = Api::new(leader.url.clone()).drain("pods");
    requests.iter().map(|it| it["object"]["name"].as_str().unwrap().to_owned()).collect()
}

/// Has a change acknowledged, whose wake nobody takes.
fn change(postgres: &Postgres) {
    let leader = postgres.leader("default");
    assert_eq!(woken(&leader), [""; 0], "a restart alone wakes nothing");
    let api = Api::new(leader.url.clone());
    api.post("/v1/events", config_map("flags"));
    assert_eq!(api.get("/v1/controllers/pods")["queue"]["ready"], 1);
}

#[track_caller]
fn assert_woken_once(postgres: &Postgres) {
    // The wake must outlast a crash of the first leader.
    drop(postgres.leader("default"));
    assert_eq!(woken(&postgres.leader("default")), ["web"]);
    assert_eq!(woken(&postgres.leader("default")), [""; 0]);
}

#[test]
#[ignore = "needs PostgreSQL; .ci/run runs it"]
fn a_wake_outlasts_the_promotion_of_a_replica_that_was_behind() {
    let postgres = settled();
    let [data, replica] = ["data", "replica"].map(|it| postgres.file(it));
    postgres.control("stop");
    output(Command::new("cp").args(["--archive", &data, &replica]));
    postgres.control("start");
    change(&postgres);

    postgres.control("stop");
    fs::remove_dir_all(&data).unwrap();
    fs::rename(replica, data).unwrap();
    fs::write(postgres.file("data/standby.signal"), "").unwrap();
    postgres.control("start");
    output(postgres.tool("psql", "postgres").args(["--command", "SELECT pg_promote()"]));
    assert_woken_once(&postgres);
}

#[test]
#[ignore = "needs PostgreSQL; .ci/run runs it"]
fn a_wake_outlasts_the_loading_of_an_older_dump() {
    let postgres = settled();
    let dump = postgres.file("dump.sql");
    output(postgres.tool("pg_dump", "wakegraph").args(["--clean", "--file", &dump]));
    change(&postgres);

    postgres.run(&format!("\\include '{dump}'"));
    assert_woken_once(&postgres);
}

#[test]
#[ignore = "needs PostgreSQL; .ci/run runs it"]
fn a_database_that_hides_its_timeline_is_led_with_a_warning() {
    let postgres = settled();
    let hide = "REVOKE EXECUTE ON FUNCTION pg_walfile_name FROM PUBLIC";
    output(postgres.tool("psql", "postgres").args(["--command", hide]));
    let leader = postgres.leader("default");
    assert!(leader.process.log().contains("a promoted replica will go unnoticed"));
    assert_eq!(woken(&leader), [""; 0]);
}
