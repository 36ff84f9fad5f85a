//! Subscriptions, polls and results.

use std::collections::HashSet;
use std::time::Duration;

use reqwest::Version;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpSocket;

use crate::harness::{Server, config_map, eventually, pod, secret, soon};

async fn deliver_one_change(server: &Server, version: Version) {
    let mut frames = server.subscribe("").await;
    assert_eq!(frames.response.version(), version);
    server.post("/v1/events", secret("db", 812)).await;
    let request = frames.request().await.unwrap();
    assert_eq!(request["type"], "reconcile");
    assert_eq!(request["object"]["name"], "web-0");
    assert_eq!(request["after"][0]["resourceVersion"], "812");
    assert_eq!(server.done(&request).await, json!({"accepted": 1, "stale": []}));
    assert_eq!(server.done(&request).await, json!({"accepted": 0, "stale": [request["id"]]}));
}

#[tokio::test]
async fn a_subscriber_is_woken_over_http1() {
    deliver_one_change(&Server::with_pods(1).await, Version::HTTP_11).await;
}

#[tokio::test]
async fn a_subscriber_is_woken_over_http2() {
    let mut server = Server::with_pods(1).await;
    server.use_http2();
    deliver_one_change(&server, Version::HTTP_2).await;
}

#[tokio::test]
async fn a_subscriber_holds_no_more_than_its_window() {
    let server = Server::with_pods(5).await;
    server.post("/v1/events", secret("db", 1)).await;
    let mut frames = server.subscribe("window=2").await;
    let first = frames.request().await.unwrap();
    frames.request().await.unwrap();
    assert_eq!(server.queue().await, json!({"ready": 3, "delayed": 0, "leased": 2}));
    server.done(&first).await;
    frames.request().await.unwrap();
    assert_eq!(server.queue().await, json!({"ready": 2, "delayed": 0, "leased": 2}));
}

#[tokio::test]
async fn a_wide_window_opens_fully_for_a_subscriber_that_reads() {
    let server = Server::with_pods(2500).await;
    server.post("/v1/events", secret("db", 1)).await;
    let mut frames = server.subscribe("window=100000").await;
    let mut seen = HashSet::new();
    while seen.len() < 2500 {
        assert!(seen.insert(frames.request().await.unwrap()["object"]["name"].to_string()));
    }
}

#[tokio::test]
async fn no_wake_is_missed_when_it_races_with_a_result() {
    let server = Server::with_pods(1).await;
    let unthrottled = format!("{}throttle: {{burst: 1, every: 0s}}", crate::harness::PODS);
    server.post("/v1/rules", unthrottled).await;
    let mut frames = server.subscribe("").await;
    server.post("/v1/events", secret("db", 1)).await;
    for version in 1..200 {
        // Not `request`: a heartbeat would mean that the wake lay unnoticed.
        let request = frames.next().await.unwrap();
        assert_eq!(request["after"][0]["resourceVersion"], version.to_string());
        tokio::join!(server.done(&request), server.post("/v1/events", secret("db", version + 1)));
    }
}

#[tokio::test]
async fn an_idle_subscription_gets_a_heartbeat() {
    let server = Server::with_pods(0).await;
    let heartbeat = server.subscribe("").await.next().await;
    assert_eq!(heartbeat, Some(json!({"type": "heartbeat", "blind": []})));
}

#[tokio::test]
async fn a_worker_takes_one_cluster_or_all() {
    let server = Server::with_pods(0).await;
    for cluster in ["east", "west"] {
        let events = json!([pod("web", "db"), secret("db", 1)]);
        server.post(&format!("/v1/events?cluster={cluster}"), events).await;
    }
    let clusters = async |query| -> Value {
        server.lease(query).await.iter().map(|it| it["object"]["cluster"].clone()).collect()
    };
    assert_eq!(clusters("max=9").await, json!([]));
    assert_eq!(clusters("max=9&cluster=west").await, json!(["west"]));
    assert_eq!(clusters("max=9&cluster=*").await, json!(["east"]));
}

#[tokio::test]
async fn a_long_poll_returns_with_a_wake_or_empty_when_its_wait_is_over() {
    let server = Server::with_pods(1).await;
    assert_eq!(server.lease("wait=20ms").await.len(), 0);
    let (leased, _) =
        tokio::join!(server.lease("wait=1h"), server.post("/v1/events", secret("db", 1)));
    assert_eq!(leased[0]["type"], "reconcile");
}

#[tokio::test]
async fn timers_and_leases_run_out_with_no_other_traffic() {
    let server = Server::with_pods(1).await;
    let woken = server.post("/v1/controllers/pods/wake", json!({"all": true})).await;
    assert_eq!(woken, json!({"woken": 1}));
    let id = &server.lease("").await[0]["id"];
    let results = json!([{"id": id, "outcome": "done", "requeueAfter": "200ms"}]);
    server.post("/v1/controllers/pods/results", results).await;
    server.post("/v1/rules", crate::harness::PODS.replace("10m", "1s")).await;
    assert_eq!(server.lease("wait=1h").await[0]["attempt"], 1);
    assert_eq!(server.lease("wait=1h").await[0]["attempt"], 2);
}

#[tokio::test]
async fn a_reported_dependency_wakes_its_reader() {
    let server = Server::with_pods(1).await;
    let report = json!({
        "object": {"kind": "Pod", "namespace": "shop", "name": "web-0"},
        "dependsOn": [{"kind": "ConfigMap", "name": "flags", "absent": true}],
    });
    assert_eq!(server.post("/v1/controllers/pods/dependencies", report).await, json!({}));
    assert_eq!(server.lease("").await.len(), 0);
    server.post("/v1/events", config_map("flags", 1)).await;
    assert_eq!(server.lease("").await[0]["causes"][0]["reason"], "reported");
}

#[tokio::test]
async fn a_lease_outlives_its_connection() {
    let server = Server::with_pods(1).await;
    server.post("/v1/events", secret("db", 1)).await;
    let request = server.subscribe("").await.request().await.unwrap();
    assert_eq!(server.lease("wait=100ms").await.len(), 0);
    assert_eq!(server.done(&request).await["accepted"], 1);
}

#[tokio::test]
async fn deleting_a_controller_ends_its_subscriptions_and_polls() {
    let server = Server::with_pods(0).await;
    let mut frames = server.subscribe("").await;
    let poll = server.refuses(404, "POST /v1/controllers/pods/lease?wait=1h", "");
    tokio::join!(poll, server.delete("/v1/controllers/pods"));
    assert_eq!(frames.request().await, None);
}

#[tokio::test]
async fn shutdown_ends_subscriptions_and_polls_cleanly() {
    let mut server = Server::with_pods(0).await;
    // On one connection, the poll has arrived by the time that the later request is answered.
    server.use_http2();
    let mut frames = server.subscribe("").await;
    let (leased, ()) = tokio::join!(server.lease("wait=1h"), async {
        server.objects().await;
        server.objects().await;
        server.stop.cancel();
    });
    assert_eq!(leased.len(), 0);
    assert_eq!(frames.request().await, None);
}

#[tokio::test]
async fn a_subscriber_that_never_reads_does_not_hold_up_shutdown() {
    let server = Server::with_pods(0).await;
    // Long names make more frames than a socket's buffers hold.
    let name = |n| format!("{n:0>240}");
    let pods: Value = (0..12_000).map(|n| pod(&name(n), &name(0))).collect();
    server.post("/v1/events", pods).await;
    server.post("/v1/events", secret(&name(0), 1)).await;

    let socket = TcpSocket::new_v4().unwrap();
    socket.set_recv_buffer_size(4096).unwrap();
    let mut deaf = socket.connect(server.address).await.unwrap();
    let request =
        "GET /v1/controllers/pods/requests?window=99999 HTTP/1.1\r\nhost: localhost\r\n\r\n";
    soon(deaf.write_all(request.as_bytes())).await.unwrap();
    let stuck = async || {
        let before = server.queue().await;
        tokio::time::sleep(Duration::from_millis(300)).await;
        before["leased"] != 0 && server.queue().await == before
    };
    eventually(stuck).await;

    let server = server.restart().await;
    assert_eq!(server.queue().await, json!({"ready": 12_000, "delayed": 0, "leased": 0}));
}
