//! What an answer says that it cannot see.

use serde_json::{Value, json};
use wakegraph_engine::Served;
use wakegraph_protocol::{Frame, GroupKind, SourceState};
use wakegraph_service::{Feed, Frames, Watched};

use crate::harness::{PODS, Server, each, pod, secret};

const DB: &str = "/v1/objects/default/Secret/shop/db";
const GATEWAY: &str = "Gateway.gateway.networking.k8s.io";
const NONE: [&str; 0] = [];

fn kind(name: &str) -> GroupKind {
    name.parse().unwrap()
}

/// The cluster `default`, which serves Pods, Secrets and some `more` kinds.
async fn connect(server: &Server, more: &[&str]) -> Watched {
    let cluster = server.service.watch_cluster("default").unwrap();
    cluster
        .set_served(Served::new(["Pod", "Secret"].iter().chain(more).map(|it| kind(it)), []))
        .await
        .unwrap();
    cluster.set_connection(Ok(()));
    cluster
}

fn synced(cluster: &Watched, name: &str, namespace: Option<&str>) -> Feed {
    let feed = cluster.feed(kind(name), namespace.map(str::to_owned));
    feed.set_state(SourceState::Synced, None);
    feed
}

/// Each entry as `KIND REASON`.
async fn blind(server: &Server, path: &str) -> Vec<String> {
    let text = |it: &Value| it.as_str().unwrap().to_owned();
    let reply = server.get(path).await;
    let entries = reply["blind"].as_array().into_iter().flatten();
    entries.map(|it| format!("{} {}", text(&it["kind"]), text(&it["reason"]))).collect()
}

async fn holding_a_secret() -> Server {
    let server = Server::start().await;
    server.post("/v1/events", json!([secret("db", 1), pod("web", "db")])).await;
    server
}

#[tokio::test]
async fn every_question_makes_the_same_judgement() {
    let server = holding_a_secret().await;
    let all_say = async |expected: &[&str]| {
        for path in [
            &format!("{DB}/dependents"),
            &format!("{DB}/dependents/groups"),
            &format!("{DB}/impact"),
            "/v1/objects/default/Pod/shop/web/dependencies",
            "/v1/objects/default/Pod/shop/web/why",
            "/v1/objects?kind=Pod",
            "/v1/missing",
            "/v1/cycles",
            "/v1/lint",
            "/v1/graph",
            "/v1/graph?around=Secret/shop/db",
            "/v1/path?from=Pod/shop/web&to=Secret/db",
        ] {
            assert_eq!(blind(&server, path).await, expected, "{path}");
        }
    };
    all_say(&[]).await;
    let cluster = connect(&server, &["Event", "Lease"]).await;
    let _secrets = synced(&cluster, "Secret", None);
    all_say(&["Pod not-watched"]).await;
    let pods = cluster.feed(kind("Pod"), None);
    all_say(&["Pod not-in-sync"]).await;
    cluster.set_connection(Err("refused".into()));
    all_say(&["Pod disconnected"]).await;
    cluster.set_connection(Ok(()));
    pods.set_state(SourceState::Synced, None);
    all_say(&[]).await;
}

#[tokio::test]
async fn an_unwatched_namespace_counts_only_where_a_reference_can_come_from_it() {
    let server = holding_a_secret().await;
    let cluster = connect(&server, &[GATEWAY]).await;
    let _feeds = ["Pod", "Secret", GATEWAY].map(|it| synced(&cluster, it, Some("shop")));
    assert_eq!(blind(&server, &format!("{DB}/dependents")).await, ["Gateway namespace"]);
    assert_eq!(blind(&server, &format!("{DB}/dependents?type=k8s.pod-secret")).await, NONE);
    let elsewhere = "/v1/objects/default/Secret/lab/db/dependents?type=k8s.pod-secret";
    assert_eq!(blind(&server, elsewhere).await, ["Pod namespace", "Secret namespace"]);

    let mut pods = json!([pod("near", "absent"), pod("far", "absent")]);
    pods[1]["metadata"]["namespace"] = "lab".into();
    server.post("/v1/events", pods).await;
    assert_eq!(each(&server.get("/v1/missing").await["items"], "/from/name"), ["near"]);
    let unseen = server.get("/v1/objects/default/Pod/lab/far/dependencies").await;
    assert_eq!(each(&unseen["items"], "/target"), ["unknown"]);
}

#[tokio::test]
async fn a_cluster_that_is_no_longer_watched_is_disconnected_until_it_is_forgotten() {
    let server = holding_a_secret().await;
    connect(&server, &[]).await.feed(kind("Lease"), None).not_served().await.unwrap();
    let server = server.restart().await;
    let pods = format!("{DB}/dependents?type=k8s.pod-secret");
    assert_eq!(blind(&server, &pods).await, ["Pod disconnected", "Secret disconnected"]);
    server.delete("/v1/clusters/default").await;
    server.post("/v1/events", secret("db", 1)).await;
    assert_eq!(blind(&server, &pods).await, NONE);
    let mistyped = pods.replace("default", "defualt");
    assert_eq!(blind(&server, &mistyped).await, ["Secret not-watched"]);
}

#[tokio::test]
async fn a_custom_kind_has_unknown_references_until_it_is_empty_or_a_rule_describes_it() {
    let server = holding_a_secret().await;
    let cluster = connect(&server, &["Mailer.x.io"]).await;
    let _feeds = ["Pod", "Secret"].map(|it| synced(&cluster, it, None));
    let dependents = format!("{DB}/dependents");
    assert_eq!(blind(&server, &dependents).await, ["Mailer unknown-references"]);
    let _mailers = synced(&cluster, "Mailer.x.io", None);
    assert_eq!(blind(&server, &dependents).await, NONE);

    let metadata = json!({"namespace": "shop", "name": "out"});
    let mailer = json!({"apiVersion": "x.io/v1", "kind": "Mailer", "metadata": metadata});
    server.post("/v1/events", mailer).await;
    assert_eq!(blind(&server, &dependents).await, ["Mailer unknown-references"]);
    assert_eq!(blind(&server, &format!("{dependents}?type=k8s.pod-secret")).await, NONE);
    assert_eq!(blind(&server, &format!("{DB}/dependencies")).await, NONE);

    let rule = "{kind: EdgeType, name: smtp, from: Mailer.x.io, to: Secret, ref: spec.secret}";
    server.post("/v1/rules", rule).await;
    assert_eq!(blind(&server, &dependents).await, NONE);
}

#[tokio::test]
async fn an_object_of_an_unwatched_kind_is_not_said_not_to_exist() {
    let server = holding_a_secret().await;
    let cluster = connect(&server, &["Lease"]).await;
    let _feeds = ["Pod", "Secret"].map(|it| synced(&cluster, it, None));
    for (kind, verdict) in [("Lease", "Lease is not watched"), ("Secret", "there is no object")] {
        for path in [
            format!("objects/default/{kind}/shop/x"),
            format!("objects/default/{kind}/shop/x/impact"),
            format!("graph?around={kind}/shop/x"),
            format!("path?from=Pod/shop/web&to={kind}/x"),
        ] {
            let detail = server.refuses(404, &format!("GET /v1/{path}"), "").await;
            assert!(detail.contains(verdict), "{path}: {detail}");
        }
    }
    server.post("/v1/rules", PODS).await;
    let why = server.get("/v1/objects/default/Pod/shop/web/why?changed=Lease/x").await.to_string();
    assert!(why.contains("has not been seen") && !why.contains("does not exist"), "{why}");
}

#[tokio::test]
async fn a_subscriber_is_told_that_it_is_blind_to_a_reported_kind_that_is_not_served() {
    let server = holding_a_secret().await;
    server.post("/v1/rules", "{kind: Controller, name: c, for: Pod, backfill: false}").await;
    let cluster = connect(&server, &[]).await;
    let _pods = synced(&cluster, "Pod", None);
    let pools = cluster.feed(kind("Pool.ipam.io"), None);
    pools.not_served().await.unwrap();
    let (hello, mut subscription) = server.service.subscribe("c", None, 1).await.unwrap();
    assert!(matches!(hello, Frame::Hello { blind } if blind.is_empty()));
    let mut told = async || loop {
        if let Frames::Other(Frame::Heartbeat { blind }) = subscription.next().await.unwrap() {
            break Vec::from_iter(blind.into_iter().map(|it| it.kind));
        }
    };

    let object = json!({"cluster": "default", "group": "", "kind": "Pod", "namespace": "shop", "name": "web"});
    let report = json!({"object": object, "dependsOn": [{"kind": "Pool.ipam.io", "name": "x"}]});
    server.service.report("c".into(), serde_json::from_value(report).unwrap()).await.unwrap();
    assert_eq!(told().await, ["Pool"]);
    assert_eq!(blind(&server, "/v1/controllers/c").await, ["Pool not-watched"]);
    assert!(cluster.needs().await.unwrap().controllers.contains(&kind("Pool.ipam.io")));

    pools.set_state(SourceState::Synced, None);
    assert_eq!(told().await, NONE);
}
