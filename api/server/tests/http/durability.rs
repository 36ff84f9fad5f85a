//! Nothing is acknowledged, delivered or shown before it is stored.

use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use futures_util::FutureExt;
use serde_json::{Value, json};
use tokio::time::timeout;
use wakegraph_protocol::IngestReply;
use wakegraph_service::{Error, Pending};

use crate::harness::{Server, config_map, names, secret, soon};

/// Long enough for a wrong answer to arrive. A slow machine cannot make a right one fail.
const A_WHILE: Duration = Duration::from_millis(300);

async fn submit(server: &Server, events: impl ToString) -> Pending<IngestReply> {
    let body = soon(server.service.admit(events.to_string().into())).await;
    soon(server.service.submit_events("default", body)).await.unwrap()
}

#[tokio::test]
async fn replies_requests_and_reads_wait_for_the_commit() {
    let server = Server::with_pods(1).await;
    let mut frames = server.subscribe("").await;
    let shut = server.store.commits.shut();
    let mut reply = Box::pin(server.post("/v1/events", secret("db", 1)));
    tokio::select! {
        _ = &mut reply => panic!("the event was acknowledged before its commit"),
        () = server.store.commits.reached() => {}
    }
    let early = async {
        tokio::select! {
            _ = &mut reply => "the reply",
            _ = frames.request() => "the request",
            _ = server.objects() => "a read",
        }
    };
    assert_eq!(timeout(A_WHILE, early).await.ok(), None);
    drop(shut);
    assert_eq!(reply.await["applied"], 1);
    assert_eq!(frames.request().await.unwrap()["object"]["name"], "web-0");
}

#[tokio::test]
async fn all_that_gathers_during_one_commit_is_the_next() {
    let server = Server::start().await;
    let before = server.store.commits.passed();
    let shut = server.store.commits.shut();
    let mut pending = vec![submit(&server, config_map("flags", 0)).await];
    server.store.commits.reached().await;
    for version in 1..=20 {
        pending.push(submit(&server, config_map("flags", version)).await);
    }
    drop(shut);
    for pending in pending {
        assert_eq!(soon(pending.durable()).await.unwrap().applied, 1);
    }
    assert_eq!(server.store.commits.passed() - before, 2);
}

#[tokio::test]
async fn reads_and_resent_events_commit_nothing() {
    let server = Server::with_pods(1).await;
    server.post("/v1/events", config_map("flags", 1)).await;
    let before = server.store.commits.passed();
    server.post("/v1/events", config_map("flags", 1)).await;
    server.get("/v1/objects").await;
    server.lease("").await;
    assert_eq!(server.store.commits.passed(), before);
}

#[tokio::test]
async fn a_slow_disk_keeps_further_bodies_out() {
    let server = Server::start().await;
    let large = format!("{}{}", secret("db", 1), " ".repeat(33 << 20));
    let shut = server.store.commits.shut();
    drop(submit(&server, &large).await);
    let mut next = Box::pin(server.service.admit(large.into()));
    assert!(timeout(A_WHILE, &mut next).await.is_err());
    drop(shut);
    soon(next).await;
}

#[tokio::test]
async fn after_a_failed_commit_nothing_is_acknowledged_and_nothing_earlier_is_lost() {
    let server = Server::with_pods(1).await;
    let mut frames = server.subscribe("").await;
    server.store.failing.store(true, SeqCst);
    server.refuses(503, "POST /v1/events", secret("db", 1)).await;
    assert!(soon(server.service.failed()).await.to_string().contains("the disk is full"));
    assert_eq!(frames.request().await, None);

    // The engine holds the Secret and would call it unchanged, though it is not stored.
    server.store.failing.store(false, SeqCst);
    server.refuses(503, "POST /v1/events", secret("db", 1)).await;
    server.refuses(503, "POST /v1/rules", crate::harness::PODS).await;
    server.refuses(503, "GET /v1/objects", "").await;
    assert!(server.refuses(503, "GET /healthz", "").await.contains("the disk is full"));

    let server = server.restart().await;
    assert_eq!(names(server.get("/v1/objects").await, ""), ["web-0"]);
    assert_eq!(server.post("/v1/events", secret("db", 1)).await["applied"], 1);
    assert_eq!(server.lease("").await.len(), 1);
}

#[tokio::test]
async fn a_panic_in_the_committer_fails_the_service() {
    let server = Server::start().await;
    server.store.panicking.store(true, SeqCst);
    server.refuses(503, "POST /v1/events", secret("db", 1)).await;
    let panicked = Error::Internal("the committer thread panicked".into());
    assert_eq!(soon(server.service.failed()).await, panicked);
}

#[tokio::test]
async fn a_restart_ends_leases_and_delivers_again_under_new_ids() {
    let server = Server::with_pods(1).await;
    server.post("/v1/events", secret("db", 1)).await;
    let before = server.lease("").await.remove(0);

    let server = server.restart().await;
    let after = server.lease("").await.remove(0);
    assert_eq!((&after["object"], &after["after"]), (&before["object"], &before["after"]));
    assert_eq!(server.done(&before).await["stale"], json!([before["id"]]));
    assert_eq!(server.done(&after).await["accepted"], 1);
    assert_eq!(server.restart().await.lease("").await.len(), 0);
}

#[tokio::test]
async fn secret_digests_are_keyed_by_store_and_last_across_restarts() {
    let served = async |server: &Server| {
        server.post("/v1/events", secret("db", 1)).await;
        server.get("/v1/objects/default/Secret/shop/db").await.to_string()
    };
    let server = Server::start().await;
    let first = served(&server).await;
    assert!(!first.contains("hunter"), "{first}");
    assert_ne!(served(&Server::start().await).await, first);
    let server = server.restart().await;
    assert_eq!(server.post("/v1/events", secret("db", 1)).await["unchanged"], 1);
}

#[tokio::test]
async fn shutdown_finishes_a_write_whose_caller_has_gone() {
    let server = Server::start().await;
    let events: Value = (0..2000).map(|n| config_map(&format!("c{n}"), 1)).collect();
    let body = server.service.admit(events.to_string().into()).await;
    assert!(server.service.submit_events("default", body).now_or_never().is_none());
    assert_eq!(server.restart().await.objects().await, 2000);
}
