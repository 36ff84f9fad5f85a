//! What lint finds.

use serde_json::{Value, json};

use crate::harness::{Server, each, items, pod, secret};

async fn findings(server: &Server, finding_type: &str) -> Value {
    let all = items(server.get("/v1/lint").await);
    all.into_iter().filter(|it| it["type"] == finding_type).collect()
}

/// The `via` of each watch that `controller` is missing.
async fn missing(server: &Server, controller: &str) -> Vec<String> {
    let findings = findings(server, "missing-watch").await;
    let own = findings.as_array().unwrap().iter().filter(|it| it["controller"] == controller);
    own.map(|it| it["via"].as_str().unwrap().to_owned()).collect()
}

/// A server with a recipe's rules and the objects of its first `steps`, and those rules.
async fn story(name: &str, steps: usize) -> (Server, Value) {
    let file = format!("{}/../../docs/cookbook/{name}.yaml", env!("CARGO_MANIFEST_DIR"));
    let mut recipe: Value =
        serde_saphyr::from_str(&std::fs::read_to_string(file).unwrap()).unwrap();
    let server = Server::start().await;
    server.post("/v1/rules", &recipe["rules"]).await;
    for step in &recipe["steps"].as_array().unwrap()[..steps] {
        let cluster = step["cluster"].as_str().unwrap_or("default");
        server.post(&format!("/v1/events?cluster={cluster}"), &step["apply"]).await;
    }
    (server, recipe["rules"].take())
}

#[tokio::test]
async fn the_missing_watch_of_each_founding_story_is_found_once_it_is_removed() {
    for (name, steps, controller, via) in [
        // Before the target exists, which is when the watch is needed, and after.
        ("endpoints-before-service", 1, "syncer", "k8s.endpoints-service"),
        ("endpoints-before-service", 4, "syncer", "k8s.endpoints-service"),
        ("new-cluster-gets-services", 1, "federate", "every-member"),
        ("new-cluster-gets-services", 3, "federate", "every-member"),
        ("pool-capacity-freed", 1, "ipam", "waits-for-pool"),
        ("replica-deleted-on-other-cluster", 2, "to-spoke", "^copied-from-hub"),
        ("cluster-unpaused", 2, "deployments", "member-of"),
        ("cluster-unpaused", 1, "set-cleanup", "member-of"),
        ("cluster-unpaused", 2, "set-cleanup", "member-of"),
    ] {
        let (server, mut rules) = story(name, steps).await;
        assert_eq!(missing(&server, controller).await, [""; 0], "{name}");
        assert_eq!(findings(&server, "unused-edge-type").await, json!([]), "{name}");
        let rule =
            rules.as_array_mut().unwrap().iter_mut().find(|it| it["name"] == controller).unwrap();
        rule.as_object_mut().unwrap().remove("watches").unwrap();
        server.post("/v1/rules", &rule).await;
        assert!(missing(&server, controller).await.contains(&via.to_owned()), "{name}");
    }
}

#[tokio::test]
async fn an_edge_type_that_nobody_follows_is_found_before_it_has_edges() {
    let (server, _) = story("replica-deleted-on-other-cluster", 1).await;
    server.post("/v1/rules", "{kind: Controller, name: to-spoke, for: Secret}").await;
    assert_eq!(
        each(&findings(&server, "unused-edge-type").await, "/edgeType"),
        ["copied-from-hub"]
    );
}

#[tokio::test]
async fn a_longer_watch_covers_only_the_targets_that_it_arrives_at() {
    let (server, _) = story("cluster-unpaused", 2).await;
    let orphan = "{apiVersion: cluster.x-k8s.io/v1beta1, kind: MachineSet, metadata: \
                  {namespace: fleet, name: orphan, labels: {cluster.x-k8s.io/cluster-name: alpha}}}";
    server.post("/v1/events", orphan).await;
    let found = findings(&server, "missing-watch").await;
    let found =
        found.as_array().unwrap().iter().find(|it| it["controller"] == "set-cleanup").unwrap();
    assert_eq!((&found["count"], &found["example"]["name"]), (&json!(1), &json!("orphan")));
}

#[tokio::test]
async fn a_reported_dependency_needs_no_watch() {
    let server = Server::start().await;
    server.post("/v1/rules", "{kind: Controller, name: pods, for: Pod}").await;
    server.post("/v1/events", pod("web", "db")).await;
    assert_eq!(missing(&server, "pods").await, ["k8s.pod-secret"]);
    let object = json!({"kind": "Pod", "namespace": "shop", "name": "web"});
    let report = json!({"object": object, "dependsOn": [{"kind": "Secret", "name": "db"}]});
    server.post("/v1/controllers/pods/dependencies", report).await;
    assert_eq!(missing(&server, "pods").await, [""; 0]);
}

#[tokio::test]
async fn a_dependency_that_many_objects_report_is_found_unless_it_is_their_configuration() {
    let server = Server::start().await;
    server.post("/v1/rules", "{kind: Controller, name: pods, for: Pod}").await;
    let pool = "{apiVersion: a.example/v1, kind: Pool, metadata: {namespace: shop, name: nodes}}";
    server.post("/v1/events", pool).await;
    let reads = json!([
        {"kind": "Pool.a.example", "name": "nodes"},
        {"kind": "Service", "name": "absent"},
        {"kind": "Secret", "name": "s0"},
        {"kind": "Secret", "selector": ""},
    ]);
    let kinds = async || each(&findings(&server, "shared-dependency").await, "/kind").join(" ");
    for n in 0..20 {
        assert_eq!(kinds().await, "");
        let name = format!("web-{n}");
        server
            .post("/v1/events", json!([pod(&name, "s0"), secret(&format!("s{}", n / 2), 1)]))
            .await;
        let object = json!({"kind": "Pod", "namespace": "shop", "name": name});
        let report = json!({"object": object, "dependsOn": reads});
        server.post("/v1/controllers/pods/dependencies", report).await;
    }
    assert_eq!(kinds().await, "Pool.a.example");

    let more: Vec<_> = (10..20).map(|n| secret(&format!("s{n}"), 1)).collect();
    server.post("/v1/events", json!(more)).await;
    assert_eq!(kinds().await, "Pool.a.example Secret");
    let found = &findings(&server, "shared-dependency").await[1];
    assert_eq!((&found["count"], &found["controller"]), (&json!(20), &json!("pods")));
    let message = found["message"].as_str().unwrap();
    assert!(message.contains("one list of Secret in namespace `shop`"), "{message}");

    let rule =
        "{kind: Controller, name: pods, for: Pod, reported: [{kind: Secret, events: [leave]}]}";
    server.post("/v1/rules", rule).await;
    assert_eq!(kinds().await, "Pool.a.example");
}

#[tokio::test]
async fn idle_controllers_and_rules_that_fail_or_match_nothing_are_found_until_that_is_mended() {
    let server = Server::start().await;
    let rules = "[{kind: EdgeType, name: uses, from: Pod, to: Secret, ref: metadata.labels.uses}, \
                 {kind: Controller, name: pods, for: Pod, watches: [{via: uses}, {via: k8s.pod-secret}]}]";
    server.post("/v1/rules", rules).await;
    let types = async || each(&server.get("/v1/lint").await["items"], "/type").join(" ");
    assert_eq!(types().await, "matches-nothing no-objects no-subscriber");

    server.lease("").await;
    server.post("/v1/events?cluster=east", json!([pod("web", "db"), secret("db", 1)])).await;
    assert_eq!(each(&findings(&server, "matches-nothing").await, "/watch"), ["", "uses"]);
    assert!(
        each(&findings(&server, "no-subscriber").await, "/message")[0].ends_with("cluster east")
    );

    let mut labelled = pod("web", "db");
    labelled["metadata"]["labels"] = json!({"uses": "db"});
    server.post("/v1/events?cluster=east", labelled).await;
    server.lease("cluster=east").await;
    assert_eq!(types().await, "");

    server.post("/v1/rules", rules.replace("{via: uses}", "{via: uses, where: self.nope}")).await;
    assert_eq!(types().await, "rule-fails");
    assert_eq!(findings(&server, "rule-fails").await[0]["example"]["name"], "db");
}
