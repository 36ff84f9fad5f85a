//! Applying, reading and deleting rules.

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{PODS, Server, config_map, deleted, eventually, items, names};

/// An edge from each ConfigMap to the Secret that is named like its version.
const BY_VERSION: &str = "
kind: EdgeType
name: by-version
from: ConfigMap
to: Secret
ref: data.version
";

async fn targets(server: &Server, name: &str) -> Vec<String> {
    let path = format!("/v1/objects/default/ConfigMap/shop/{name}/dependencies");
    names(server.get(&path).await, "/to")
}

#[tokio::test]
async fn rules_apply_to_stored_objects_and_a_second_time_do_nothing() {
    let server = Server::start().await;
    let stored: Value = (0..700).map(|n| config_map(&format!("c{n}"), n)).collect();
    server.post("/v1/events", stored).await;
    let reply = server.post("/v1/rules", BY_VERSION).await;
    assert_eq!(reply, json!({"changed": ["by-version"], "warnings": []}));
    assert_eq!(items(server.get("/v1/missing?all=true&limit=1000").await).len(), 700);
    assert_eq!(server.post("/v1/rules", BY_VERSION).await["changed"], json!([]));

    let server = server.restart().await;
    assert_eq!(server.get("/v1/edge-types/by-version").await["ref"], "data.version");
    assert_eq!(targets(&server, "c699").await, ["699"]);
}

#[tokio::test]
async fn a_dry_run_warns_of_failures_on_stored_objects_and_changes_nothing() {
    let server = Server::start().await;
    server.post("/v1/events", config_map("flags", 1)).await;
    let rule = "{kind: Controller, name: c, for: {kind: ConfigMap, where: self.spec.size > 1}}";
    let reply = server.post("/v1/rules?dryRun=true", rule).await;
    assert_eq!(reply["changed"], json!(["c"]));
    assert!(reply["warnings"].to_string().contains("flags"), "{reply}");
    assert_eq!(items(server.get("/v1/controllers").await).len(), 0);
    assert_eq!(server.post("/v1/rules", rule).await, reply);
}

#[tokio::test]
async fn one_wrong_rule_keeps_the_others_out() {
    let server = Server::start().await;
    let body = format!("{BY_VERSION}---{PODS}wathces: []\n");
    let detail = server.refuses(400, "POST /v1/rules", body).await;
    assert!(detail.contains("wathces"), "{detail}");
    server.refuses(404, "GET /v1/edge-types/by-version", "").await;
}

#[tokio::test]
async fn an_edge_type_is_deleted_only_once_it_is_unused() {
    let server = Server::start().await;
    let user = "{kind: Controller, name: user, for: ConfigMap, watches: [{via: by-version}]}";
    server.post("/v1/rules", format!("{BY_VERSION}---\n{user}")).await;
    server.post("/v1/events", config_map("flags", 1)).await;
    assert!(names(server.get("/v1/edge-types").await, "").contains(&"by-version".to_owned()));
    assert!(server.refuses(409, "DELETE /v1/edge-types/by-version", "").await.contains("user"));
    server.refuses(409, "DELETE /v1/edge-types/owner", "").await;

    assert_eq!(server.delete("/v1/controllers/user").await["changed"], json!(["user"]));
    server.delete("/v1/edge-types/by-version").await;
    assert_eq!(targets(&server, "flags").await, [""; 0]);
    server.refuses(404, "DELETE /v1/controllers/user", "").await;
}

#[tokio::test]
async fn events_flow_during_a_rule_change_which_then_catches_up() {
    let server = Server::start().await;
    server.post("/v1/events", json!([config_map("updated", 1), config_map("gone", 2)])).await;
    let shut = server.store.body_reads.shut();
    tokio::join!(server.post("/v1/rules", BY_VERSION), async {
        server.store.body_reads.reached().await;
        server.post("/v1/events", deleted(config_map("gone", 3))).await;
        server.post("/v1/events", json!([config_map("updated", 4), config_map("new", 5)])).await;
        drop(shut);
    });
    assert_eq!(targets(&server, "updated").await, ["4"]);
    assert_eq!(targets(&server, "new").await, ["5"]);
    assert_eq!(items(server.get("/v1/missing?all=true").await).len(), 2);
}

#[tokio::test]
async fn a_rule_change_is_finished_when_its_client_has_gone() {
    let server = Server::start().await;
    server.post("/v1/events", config_map("flags", 1)).await;
    let shut = server.store.body_reads.shut();
    tokio::select! {
        _ = server.service.apply_rules(BY_VERSION.into(), false) => panic!("it read no body"),
        () = server.store.body_reads.reached() => drop(shut),
    }
    let found = async || server.request(Method::GET, "/v1/edge-types/by-version").send().await;
    eventually(async || found().await.unwrap().status() == 200).await;
    server.post("/v1/events", config_map("later", 2)).await;
    assert_eq!(targets(&server, "flags").await, ["1"]);
    assert_eq!(targets(&server, "later").await, ["2"]);
}

#[tokio::test]
async fn rule_changes_at_once_all_take_effect() {
    let server = Server::start().await;
    let rule = |n| format!("{{kind: Controller, name: c{n}, for: Pod}}");
    futures_util::future::join_all((0..8).map(|n| server.post("/v1/rules", rule(n)))).await;
    assert_eq!(items(server.get("/v1/controllers").await).len(), 8);
}
