//! Every error is a problem that names its cause, and a 4xx changes nothing.

use reqwest::Method;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::harness::{Server, config_map, refused, secret, soon};
use crate::objects::gzip;

#[tokio::test]
async fn each_wrong_request_is_told_what_is_wrong() {
    let server = Server::with_pods(1).await;
    let object = &secret("db", 1).to_string();
    let page = r#"{"apiVersion":"v1","kind":"PodList","metadata":{"continue":"x"},"items":[]}"#;
    let empty = r#"{"apiVersion":"v1","kind":"PodList","items":[]}"#;
    for (status, request, body, cause) in [
        (404, "GET /v1/nothing", "", "/v1/nothing"),
        (404, "GET /v1/objects/default/Branch.git.io/-/shop/main", "", "percent-encoded"),
        (404, "GET /v1/objects/default/Pod/shop/absent", "", "absent"),
        (404, "GET /v1/controllers/nobody/requests", "", "nobody"),
        (404, "POST /v1/controllers/nobody/results", "[]", "nobody"),
        (405, "GET /v1/events", "", "GET"),
        (400, "GET /v1/objects/default/Pod/shop/%FF", "", "UTF-8"),
        (400, "GET /v1/objects/default/Secrte/shop/db", "", "did you mean Secret"),
        (400, "GET /v1/objects?limit=0", "", "limit: "),
        (400, "GET /v1/objects?kind=Pod&kind=Node", "", "duplicate field `kind`"),
        (400, "GET /v1/objects/default/Pod/shop/web-0/dependents?depth=-1", "", "depth: "),
        (400, "GET /v1/controllers/pods/requests?window=many", "", "window: "),
        (400, "POST /v1/controllers/pods/lease?wait=5", "", "wait: "),
        (400, "POST /v1/controllers/pods/results", r#"[{"id":"1","outcome":"ok"}]"#, "line 1"),
        (400, "POST /v1/events?cluster=*", object, "one cluster"),
        (400, "POST /v1/events?cluster=a+b", object, "spaces"),
        (400, "POST /v1/events?dryrun=true", object, "`dryrun`"),
        (400, "POST /v1/events?dryRun", object, "dryRun: "),
        (400, "POST /v1/events?dry_run", object, "`dry_run`"),
        (400, "GET /v1/graph?format=png", "", "`mermaid`"),
        (400, "GET /v1/path?from=&to=Pod/shop/web-0", "", "from: it is required"),
        (400, "DELETE /v1/clusters/*", "", "one cluster"),
        (400, "DELETE /v1/clusters/default?dryRun=true", "", "`dryRun`"),
        (400, "PUT /v1/snapshot", empty, "`kind`"),
        (400, "PUT /v1/snapshot?kind=Pod&namspace=other", empty, "`namspace`"),
        (400, "PUT /v1/snapshot?kind=Pod", page, "`continue`"),
    ] {
        let detail = server.refuses(status, request, body).await;
        assert!(detail.contains(cause), "{request}: {detail}");
    }
    assert_eq!(server.objects().await, 1);
}

#[tokio::test]
async fn an_empty_parameter_is_absent_and_a_read_ignores_an_unknown_one() {
    let server = Server::with_pods(1).await;
    for (path, query) in [
        ("/v1/objects", "cluster=&kind=&namespace=&limit=&continue=&other=1"),
        ("/v1/graph", "format=&around=&depth=&type="),
    ] {
        assert_eq!(server.get(&format!("{path}?{query}")).await, server.get(path).await);
    }
}

#[tokio::test]
async fn a_json_body_may_start_with_a_byte_order_mark() {
    let server = Server::with_pods(1).await;
    let reply = server.post("/v1/controllers/pods/wake", "\u{feff}{\"all\": true}").await;
    assert_eq!(reply["woken"], 1);
}

#[tokio::test]
async fn a_wrong_method_is_told_the_right_ones() {
    let server = Server::start().await;
    let response = server.request(Method::GET, "/v1/snapshot").send().await.unwrap();
    assert_eq!(response.headers()["allow"], "PUT");
}

#[tokio::test]
async fn a_fault_at_the_end_of_a_long_body_keeps_all_of_it_out() {
    let server = Server::start().await;
    let mut lines: Vec<_> = (0..999).map(|n| config_map(&format!("c{n}"), 1).to_string()).collect();
    lines.push(json!({"apiVersion": "v1", "kind": "ConfigMap"}).to_string());
    let detail = server.refuses(400, "POST /v1/events", lines.join("\n")).await;
    assert!(detail.contains("1000"), "{detail}");
    assert_eq!(server.objects().await, 0);
}

async fn raw(server: &Server, length: usize, body: &str) -> String {
    let mut socket = TcpStream::connect(server.address).await.unwrap();
    let head = format!("POST /v1/events HTTP/1.1\r\nhost: localhost\r\ncontent-length: {length}");
    socket.write_all(format!("{head}\r\n\r\n{body}").as_bytes()).await.unwrap();
    if !body.is_empty() {
        socket.shutdown().await.unwrap();
    }
    let mut reply = String::new();
    soon(socket.read_to_string(&mut reply)).await.unwrap();
    reply
}

#[tokio::test]
async fn an_oversize_body_is_refused_before_it_is_sent() {
    let reply = raw(&Server::start().await, (256 << 20) + 1, "").await;
    assert!(reply.starts_with("HTTP/1.1 413") && reply.contains("256 MiB"), "{reply}");
}

#[tokio::test]
async fn a_body_that_breaks_off_changes_nothing() {
    let server = Server::start().await;
    raw(&server, 5000, &secret("db", 1).to_string()).await;
    assert_eq!(server.restart().await.objects().await, 0);
}

#[tokio::test]
async fn gzip_is_bounded_after_inflation() {
    let server = Server::start().await;
    let body = gzip(&vec![b' '; 1 << 20]).repeat(257);
    let detail = refused(413, server.request(Method::POST, "/v1/events").body(body)).await;
    assert!(detail.contains("inflated") && detail.contains("256 MiB"), "{detail}");
}

#[tokio::test]
async fn cut_off_gzip_and_other_encodings_are_refused() {
    let server = Server::start().await;
    let mut packed = gzip(secret("db", 1).to_string().as_bytes());
    packed.pop();
    let post = || server.request(Method::POST, "/v1/events").body(packed.clone());
    assert!(refused(400, post()).await.contains("gzip"));
    assert!(refused(415, post().header("content-encoding", "br")).await.contains("br"));
}

#[tokio::test]
async fn a_running_service_passes_its_probes() {
    let server = Server::start().await;
    for path in ["/healthz", "/readyz"] {
        assert_eq!(server.request(Method::GET, path).send().await.unwrap().status(), 200);
    }
}
