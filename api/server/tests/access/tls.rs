use std::fs;

use reqwest::{Certificate, Client, ClientBuilder, Version};
use tempfile::TempDir;
use wakegraph_server::Access;

use crate::harness::{PATIENCE, Server, eventually};
use crate::raw::{Raw, hurry};

struct Pair {
    certificate: String,
    key: String,
}

impl Pair {
    fn new() -> Self {
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        Self { certificate: made.cert.pem(), key: made.signing_key.serialize_pem() }
    }

    fn install(&self, dir: &TempDir) -> Access {
        let files = (dir.path().join("tls.crt"), dir.path().join("tls.key"));
        fs::write(&files.0, &self.certificate).unwrap();
        fs::write(&files.1, &self.key).unwrap();
        let mut access = Access::default();
        access.tls = Some(files);
        access
    }

    fn trusted(&self) -> ClientBuilder {
        let certificate = Certificate::from_pem(self.certificate.as_bytes()).unwrap();
        Client::builder().no_proxy().timeout(PATIENCE).tls_certs_only([certificate])
    }
}

async fn version(server: &Server, client: &Client) -> Option<Version> {
    let response = client.get(format!("https://{}/v1/status", server.address)).send().await.ok()?;
    Some(response.error_for_status().unwrap().version())
}

#[tokio::test]
async fn it_offers_both_versions_of_http_and_tells_plain_clients_of_their_mistake() {
    let (pair, dir) = (Pair::new(), TempDir::new().unwrap());
    let server = Server::with_access(&pair.install(&dir)).await;
    for (client, wanted) in
        [(pair.trusted(), Version::HTTP_2), (pair.trusted().http1_only(), Version::HTTP_11)]
    {
        assert_eq!(version(&server, &client.build().unwrap()).await, Some(wanted));
    }
    assert!(server.refuses(400, "GET /v1/status", "").await.contains("https://"));
}

#[tokio::test]
async fn a_rotated_pair_serves_new_connections_and_breaks_no_old_one() {
    let (old, new, dir) = (Pair::new(), Pair::new(), TempDir::new().unwrap());
    let server = Server::with_access(&old.install(&dir)).await;
    let [connected, late, renewed] = [&old, &old, &new].map(|it| it.trusted().build().unwrap());
    assert!(version(&server, &connected).await.is_some());
    assert!(version(&server, &renewed).await.is_none());

    new.install(&dir);
    eventually(async || version(&server, &renewed).await.is_some()).await;
    assert!(version(&server, &connected).await.is_some());
    assert!(version(&server, &late).await.is_none());
}

#[tokio::test]
async fn a_handshake_that_stalls_is_ended() {
    let (pair, dir) = (Pair::new(), TempDir::new().unwrap());
    let server = Server::with_access(&pair.install(&dir)).await;
    for sent in [&b""[..], b"\x16\x03\x01"] {
        let mut stalled = Raw::connect(server.address).await;
        stalled.send(sent).await;
        assert!(hurry(stalled.closed()).await.1 >= 9);
    }
}
