//! Time-outs, and the limits on connections and streams.

use reqwest::Method;
use serde_json::json;
use wakegraph_server::Access;

use crate::harness::{PODS, Server, config_map, eventually, refused, soon};
use crate::raw::{Raw, hurry, skip};

#[tokio::test]
async fn a_connection_that_brings_no_whole_request_is_closed() {
    let server = Server::start().await;
    let http2 = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0";
    for sent in ["", "PRI", "GET /healthz HTTP/1.1\r\nhost: loc", http2] {
        let mut silent = Raw::connect(server.address).await;
        silent.send(sent).await;
        assert!(hurry(silent.closed()).await.1 >= 29, "{sent:?}");
    }
}

#[tokio::test]
async fn headers_beyond_the_limit_are_refused() {
    let server = Server::start().await;
    let mut wordy = Raw::connect(server.address).await;
    let head = "GET /healthz HTTP/1.1\r\nx: ";
    wordy.send(head.to_owned() + &"x".repeat((128 << 10) - head.len())).await;
    assert_eq!(soon(wordy.reply()).await.0, 431);
}

#[tokio::test]
async fn an_idle_connection_is_closed_but_not_one_with_a_poll_or_a_stream() {
    let server = Server::with_pods(0).await;
    let mut stream = Raw::ask(server.address, "GET /v1/controllers/pods/requests", &[]).await;
    let mut poll = Raw::ask(server.address, "POST /v1/controllers/pods/lease?wait=1h", &[]).await;
    let mut idle = Raw::ask(server.address, "GET /healthz", &[]).await;
    assert_eq!((soon(stream.reply()).await.0, soon(idle.reply()).await.0), (200, 200));

    idle.send("GET /healthz HT").await;
    assert!(hurry(idle.closed()).await.1 > 90, "clients keep connections for 90 seconds");
    let mut asked = Raw::ask(server.address, "GET /v1/controllers/pods", &[]).await;
    assert!(soon(asked.reply()).await.1.contains(r#""streams":1,"polls":1"#));
    skip(3600).await;
    assert_eq!(soon(poll.reply()).await.0, 200);
}

#[tokio::test]
async fn a_body_that_stalls_or_trickles_is_refused_and_a_slow_one_is_not() {
    let server = Server::start().await;
    let mut stalled = Raw::upload(server.address, 1000).await;
    let ((status, problem), seconds) = hurry(stalled.reply()).await;
    assert!(status == 408 && seconds >= 59 && problem.contains("60s"), "{seconds}: {problem}");

    for (pause, wanted) in [(8, 408), (5, 200)] {
        let mut upload = Raw::upload(server.address, 8).await;
        // The query lets the server read what was sent.
        for _ in 0..8 {
            skip(pause).await;
            upload.send(" ").await;
            server.objects().await;
        }
        assert_eq!(soon(upload.reply()).await.0, wanted);
    }
}

#[tokio::test]
async fn a_slow_upload_holds_up_no_small_body_and_its_room_is_free_after_the_time_out() {
    let server = Server::start().await;
    let mut slow = Raw::upload(server.address, 200 << 20).await;
    soon(slow.send(vec![b' '; 40 << 20])).await;
    server.post("/v1/events", config_map("small", 1)).await;
    soon(slow.send(vec![b' '; 8 << 20])).await;

    assert_eq!(hurry(slow.reply()).await.0.0, 408);
    server.post("/v1/events", config_map("large", 1).to_string() + &" ".repeat(17 << 20)).await;
    assert_eq!(server.objects().await, 2);
}

#[tokio::test]
async fn a_reply_that_is_not_read_is_dropped() {
    let server = Server::start().await;
    let (mut large, size) = (config_map("large", 1), 12 << 20);
    large["data"] = json!({"it": "x".repeat(size)});
    server.post("/v1/events", large).await;
    let path = "/v1/objects/default/ConfigMap/shop/large";
    let unread = server.request(Method::GET, path).send().await.unwrap();
    for _ in 0..8 {
        server.objects().await;
        skip(10).await;
    }
    assert!(!unread.bytes().await.unwrap_err().is_timeout());
    assert_eq!(server.get(path).await["object"]["data"]["it"].as_str().unwrap().len(), size);
}

async fn limited(connections: usize) -> Server {
    let mut access = Access::default();
    access.max_connections = connections;
    Server::with_access(&access).await
}

#[tokio::test]
async fn a_connection_beyond_the_limit_is_told_so_and_probes_still_pass() {
    let server = limited(4).await;
    let ask = async |request| {
        let mut raw = Raw::ask(server.address, request, &[]).await;
        (soon(raw.reply()).await, raw)
    };
    let mut held = Vec::new();
    for _ in 0..4 {
        held.push(ask("GET /v1/status").await);
    }
    assert!(held.iter().all(|((status, _), _)| *status == 200));
    let ((status, problem), mut beyond) = ask("GET /v1/status").await;
    assert!(status == 429 && problem.contains("limit of 4 connections"), "{problem}");
    soon(beyond.closed()).await;
    assert_eq!(ask("GET /healthz").await.0.0, 200);

    held.pop();
    eventually(async || ask("GET /v1/status").await.0.0 == 200).await;
}

#[tokio::test]
async fn one_controller_cannot_take_every_stream_nor_streams_every_connection() {
    let mut server = limited(8).await;
    server.use_http2();
    for name in ["pods", "second", "third"] {
        server.post("/v1/rules", PODS.replace("name: pods", &format!("name: {name}"))).await;
    }
    let subscribe = |name| server.request(Method::GET, &format!("/v1/controllers/{name}/requests"));
    let mut open = Vec::new();
    for name in ["pods", "pods", "second"] {
        open.push(subscribe(name).send().await.unwrap().error_for_status().unwrap());
    }
    let own = server.refuses(429, "POST /v1/controllers/pods/lease", "").await;
    assert!(own.starts_with("this controller is at its limit of 2 "), "{own}");

    open.push(subscribe("second").send().await.unwrap().error_for_status().unwrap());
    assert!(
        refused(429, subscribe("third")).await.starts_with("the service is at its limit of 4 ")
    );
    server.post("/v1/controllers/pods/results", "[]").await;

    open.swap_remove(0);
    eventually(async || subscribe("pods").send().await.unwrap().status() == 200).await;
}
