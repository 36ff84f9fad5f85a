use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use reqwest::{Client, Method};
use wakegraph_service::{Error, Service};

use crate::harness::{Server, eventually, pod, secret, soon};

#[tokio::test]
async fn without_a_service_it_is_healthy_but_neither_ready_nor_of_use() {
    let server = Server::with_pods(1).await;
    let mut frames = server.subscribe("").await;
    soon(server.listener.detach()).await;
    assert_eq!(frames.request().await, None);

    let get = async |path| server.request(Method::GET, path).send().await.unwrap();
    assert_eq!(get("/healthz").await.status(), 200);
    assert_eq!(get("/v1/status").await.headers()["retry-after"], "1");
    for request in ["GET /readyz", "GET /v1/controllers/pods/requests", "POST /v1/events"] {
        assert!(server.refuses(503, request, pod("lost", "db")).await.contains("standing by"));
    }

    server.listener.attach(server.service.clone());
    assert_eq!(get("/readyz").await.status(), 200);
    assert_eq!(server.objects().await, 1);
}

#[tokio::test]
async fn no_client_can_keep_a_failed_services_store_open() {
    let mut server = Server::with_pods(2000).await;
    server.post("/v1/events", secret("db", 1)).await;
    let deaf = Client::builder().no_proxy().http2_prior_knowledge();
    let deaf = deaf.http2_initial_stream_window_size(4096).build().unwrap();
    let url = format!("http://{}/v1/controllers/pods/requests?window=9999", server.address);
    let _unread = deaf.get(url).send().await.unwrap();
    eventually(async || server.queue().await["leased"] != 0).await;

    server.store.failing.store(true, SeqCst);
    server.refuses(503, "POST /v1/events", pod("unstored", "db")).await;
    assert!(matches!(soon(server.service.failed()).await, Error::Storage(_)));
    soon(server.listener.detach()).await;
    soon(server.service.shutdown()).await;

    server.store.failing.store(false, SeqCst);
    let next = Service::start(server.store.clone(), Default::default()).await.unwrap();
    let holders = Arc::strong_count(&server.store);
    server.service = next.clone();
    // Not by way of the time-out for unread replies, which a few turns of the runtime do not reach.
    for _ in 0..100 {
        tokio::task::yield_now().await;
    }
    assert!(Arc::strong_count(&server.store) < holders);
    server.listener.attach(next);
    assert_eq!(server.queue().await["ready"], 2000);
}
