//! Subscribers that misbehave, and more events than the disk takes.

use reqwest::{Client, Method};
use serde_json::{Value, json};
use tokio::task::JoinSet;
use wakegraph_storage::{Store, Table};

use crate::harness::{PODS, Server, config_map, eventually, items, secret, soon};
use crate::raw::{Raw, hurry, skip};

const MAPS: &str = "{kind: Controller, name: maps, for: ConfigMap}";

/// Another controller is woken by a new event, and its answer is taken.
async fn others_carry_on(server: &Server) {
    server.post("/v1/rules", MAPS).await;
    server.post("/v1/events?cluster=other", config_map("fresh", 1)).await;
    let leased = items(server.post("/v1/controllers/maps/lease?cluster=other&wait=1m", "").await);
    let results = json!([{"id": leased[0]["id"], "outcome": "done"}]);
    assert_eq!(server.post("/v1/controllers/maps/results", results).await["accepted"], 1);
}

async fn streams(server: &Server) -> u64 {
    let controller = server.get("/v1/controllers/pods").await;
    controller["subscribers"][0]["streams"].as_u64().unwrap_or(0)
}

#[tokio::test]
async fn a_subscriber_that_never_reads_is_given_little_and_then_dropped() {
    let server = Server::with_pods(4000).await;
    server.post("/v1/events", secret("db", 1)).await;
    let deaf = Client::builder().no_proxy().http2_prior_knowledge();
    let deaf = deaf.http2_initial_stream_window_size(4096).build().unwrap();
    let url = format!("http://{}/v1/controllers/pods/requests?window=9999", server.address);
    let _unread = deaf.get(url).send().await.unwrap();
    eventually(async || server.queue().await["leased"] != 0).await;
    others_carry_on(&server).await;
    assert_eq!(streams(&server).await, 1);

    eventually(async || {
        skip(5).await;
        streams(&server).await == 0
    })
    .await;
    assert_eq!(server.queue().await, json!({"ready": 4000 - 1024, "delayed": 0, "leased": 1024}));
}

#[tokio::test]
async fn a_subscriber_that_never_answers_holds_only_its_window() {
    let server = Server::with_pods(10).await;
    let mut mute = server.subscribe("window=3").await;
    for version in 1..=20 {
        server.post("/v1/events", secret("db", version)).await;
    }
    assert!(mute.request().await.is_some());
    assert_eq!(server.queue().await, json!({"ready": 7, "delayed": 0, "leased": 3}));
    assert_eq!(server.lease("max=10").await.len(), 7);
    others_carry_on(&server).await;
}

#[tokio::test]
async fn what_a_vanished_subscriber_held_goes_to_another() {
    let server = Server::with_pods(3).await;
    server.post("/v1/rules", PODS.replace("10m", "200ms")).await;
    server.post("/v1/events", secret("db", 1)).await;
    let mut vanishing = server.subscribe("window=3").await;
    vanishing.request().await.unwrap();
    drop(vanishing);
    eventually(async || streams(&server).await == 0).await;

    let mut names = std::collections::BTreeSet::new();
    eventually(async || {
        let leased = server.lease("max=3&wait=1s").await;
        names.extend(leased.iter().map(|request| request["object"]["name"].to_string()));
        names.len() == 3
    })
    .await;
}

#[tokio::test]
async fn a_million_wakes_with_no_subscriber_take_no_more_room_than_the_first() {
    let server = Server::with_pods(500).await;
    let wake = async |versions: std::ops::Range<u64>| {
        server.post("/v1/events", Value::from_iter(versions.map(|it| secret("db", it)))).await;
        let mut stored = 0;
        // Compression trains one dictionary for a kind, once it has seen enough of it.
        for table in Table::ALL.into_iter().filter(|table| *table != Table::Dictionaries) {
            let mut add = |key: &[u8], value: &[u8]| {
                stored += key.len() + value.len();
                Ok(())
            };
            server.store.scan(table, &mut add).unwrap();
        }
        stored
    };
    let (first, later) = (wake(1000..1010).await, wake(1010..3000).await);
    assert!(later < first + 1000, "{first} bytes grew to {later}");
    assert_eq!(server.queue().await, json!({"ready": 500, "delayed": 0, "leased": 0}));
    let request = &server.lease("").await[0];
    assert!(request["causes"].as_array().unwrap().len() <= 8);
    assert_eq!(request["after"][0]["resourceVersion"], "2999");
    others_carry_on(&server).await;
}

#[tokio::test]
async fn a_body_that_finds_no_room_gets_429_while_workers_go_on() {
    let server = Server::with_pods(1).await;
    server.post("/v1/events", secret("db", 1)).await;
    let mut held = Vec::new();
    for _ in 0..3 {
        held.push(server.service.admit(vec![0; 16 << 20].into()).await);
    }
    let event = config_map("late", 1).to_string();
    let mut upload = Raw::upload(server.address, event.len()).await;
    upload.send(&event).await;
    assert_eq!(server.done(&server.lease("").await[0]).await["accepted"], 1);

    let (status, problem) = hurry(upload.reply()).await.0;
    assert!(status == 429 && problem.contains("no room for the body within 30s"), "{problem}");
    drop(held);
    let mut again = Raw::upload(server.address, event.len()).await;
    again.send(&event).await;
    assert!(soon(again.reply()).await.1.contains(r#""applied":1"#));
}

#[tokio::test]
async fn a_flood_waits_for_the_disk_up_to_a_limit_and_what_is_refused_is_not_stored() {
    let server = Server::start().await;
    let stuck = server.store.commits.shut();
    let mut flood = JoinSet::new();
    // The budget holds 512 of these, and 512 more may wait.
    for number in 0..1100 {
        let body = config_map(&format!("map-{number}"), 1).to_string() + &" ".repeat(64 << 10);
        let sent = server.request(Method::POST, "/v1/events").body(body).send();
        flood.spawn(async { sent.await.unwrap() });
    }
    let first = soon(flood.join_next()).await.unwrap().unwrap();
    assert_eq!(first.status(), 429);
    assert_eq!(first.headers()["retry-after"], "1");

    drop(stuck);
    let statuses: Vec<_> = soon(flood.join_all()).await.iter().map(|it| it.status()).collect();
    assert!(statuses.iter().all(|status| *status == 200 || *status == 429), "{statuses:?}");
    let accepted = statuses.iter().filter(|status| **status == 200).count();
    assert!(accepted > 0);
    assert_eq!(server.objects().await, accepted);
}
