use reqwest::Client;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use wakegraph_server::Access;

use crate::harness::{Server, pod, refused, secret, soon};
use crate::keys::Keys;
use crate::raw::Raw;

async fn status(server: &Server, request: &str, headers: &[&str]) -> u16 {
    soon(Raw::ask(server.address, request, headers).await.reply()).await.0
}

#[tokio::test]
async fn on_loopback_only_a_loopback_host_is_answered_whatever_its_port() {
    let server = Server::start().await;
    let own =
        ["localhost", "LocalHost.:9", "127.0.0.1:8080", "127.9.9.9", "[::1]:1", "a.localhost"];
    let foreign = [
        "evil.test",
        "localhost.evil.test:7420",
        "127.0.0.1.evil.test",
        "evillocalhost",
        "evil.test@localhost",
        "0.0.0.0:7420",
        "[::ffff:127.0.0.1]",
        "",
    ];
    for (hosts, wanted) in [(&own[..], 200), (&foreign[..], 403)] {
        for host in hosts {
            let header = format!("host: {host}");
            assert_eq!(status(&server, "GET /v1/status", &[&header]).await, wanted, "{host}");
        }
    }
    let twice = ["host: localhost", "host: evil.test"];
    assert_eq!(status(&server, "GET /v1/status", &twice).await, 403);
    assert_eq!(status(&server, "GET http://evil.test/v1/status", &[]).await, 403);
}

#[tokio::test]
async fn a_name_that_was_pointed_at_loopback_is_refused_over_http2_too() {
    let server = Server::start().await;
    let client = Client::builder().no_proxy().resolve("evil.test", server.address);
    let client = client.http2_prior_knowledge().build().unwrap();
    let url = format!("http://evil.test:{}/v1/status", server.address.port());
    assert!(refused(403, client.get(url)).await.contains("Host \"evil.test:"));
}

#[tokio::test]
async fn only_the_services_own_origin_may_write() {
    let server = Server::start().await;
    let post = |origin: &str| {
        let request = server.request(reqwest::Method::POST, "/v1/events");
        request.header("origin", origin).body(pod("web", "db").to_string())
    };
    for origin in ["https://evil.test", "null", "http://127.0.0.1:1", "http://127.0.0.1", ""] {
        assert!(refused(403, post(origin)).await.contains("Origin"));
        refused(403, post(origin).header("sec-fetch-site", "same-origin")).await;
    }
    assert_eq!(server.objects().await, 0);
    assert_eq!(post(&format!("http://{}", server.address)).send().await.unwrap().status(), 200);

    let forwarded = ["host: localhost:9000", "origin: http://localhost:9000"];
    assert_eq!(status(&server, "GET /v1/status", &forwarded).await, 200);
}

#[tokio::test]
async fn another_site_may_link_to_the_page_but_cannot_take_requests() {
    let server = Server::with_pods(1).await;
    server.post("/v1/events", secret("db", 1)).await;
    for site in ["sec-fetch-site: cross-site", "sec-fetch-site: same-site"] {
        for kind in ["sec-fetch-dest: image", "sec-fetch-dest: document"] {
            let subscribe = "GET /v1/controllers/pods/requests";
            assert_eq!(status(&server, subscribe, &[site, kind]).await, 403);
        }
        assert_eq!(status(&server, "GET /", &[site, "sec-fetch-dest: document"]).await, 200);
        assert_eq!(status(&server, "GET /", &[site, "sec-fetch-dest: iframe"]).await, 403);
    }
    assert_eq!(server.queue().await["ready"], 1);
    for site in ["sec-fetch-site: same-origin", "sec-fetch-site: none"] {
        assert_eq!(status(&server, "GET /v1/status", &[site]).await, 200);
    }
}

#[tokio::test]
async fn with_tokens_any_host_will_do_but_no_foreign_origin() {
    let keys = Keys::new(&[]);
    let server = keys.server().await;
    let bearer = format!("authorization: Bearer {}", keys.admin.secret);
    for (more, wanted) in [
        (&[][..], 200),
        (&["origin: https://graph.test"], 200),
        (&["origin: https://evil.test"], 403),
        (&["origin: https://evil.test", "sec-fetch-site: cross-site"], 403),
        (&["origin: https://in-front.test", "sec-fetch-site: same-origin"], 200),
    ] {
        let headers = [&["host: graph.test:443", &bearer], more].concat();
        assert_eq!(status(&server, "GET /v1/status", &headers).await, wanted, "{more:?}");
    }
}

#[tokio::test]
async fn beyond_loopback_it_starts_only_with_tokens_or_when_told_to_go_without() {
    let start = async |access: &Access| {
        let listener = TcpListener::bind("0.0.0.0:0").await.unwrap();
        let address = ([127, 0, 0, 1], listener.local_addr().unwrap().port()).into();
        let server = wakegraph_server::Server::start(listener, access, CancellationToken::new());
        server.map(|server| (server, address))
    };
    let refusal = start(&Access::default()).await.err().unwrap().to_string();
    assert!(refusal.contains("--token-file") && refusal.contains("--insecure"), "{refusal}");

    let (keys, mut insecure) = (Keys::new(&[]), Access::default());
    insecure.insecure = true;
    for access in [keys.access(), insecure] {
        let (_server, address) = start(&access).await.unwrap();
        for (header, wanted) in [("host: graph.test", 200), ("origin: http://evil.test", 403)] {
            let mut probe = Raw::ask(address, "GET /healthz", &[header]).await;
            assert_eq!(soon(probe.reply()).await.0, wanted);
        }
    }
}
