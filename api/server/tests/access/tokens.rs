use std::fs;

use base64::prelude::*;
use reqwest::{Client, Method};
use serde_json::json;

use crate::harness::{PODS, accepted, config_map, eventually, pod, refused, secret, soon};
use crate::keys::{Keys, client, send, status, token};
use crate::raw::Raw;

#[tokio::test]
async fn a_refusal_says_what_is_missing_even_to_a_client_that_sends_before_it_reads() {
    let reader = token("read");
    let keys = Keys::new(&[&reader]);
    let server = keys.server().await;
    let bare = send(&server, &client(None), "GET /v1/status").await;
    assert_eq!(bare.headers()["www-authenticate"], "Bearer realm=\"wakegraph\"");

    let length = 16 << 20;
    let bearer = format!("authorization: bearer  {}", reader.secret);
    let headers = [&*bearer, &format!("content-length: {length}")];
    let mut upload = Raw::ask(server.address, "POST /v1/events?cluster=east", &headers).await;
    soon(upload.send(vec![b' '; length])).await;
    let (status, problem) = soon(upload.reply()).await;
    assert_eq!(status, 403);
    assert!(problem.contains("lacks the scope ingest:east"), "{problem}");

    let hash = reader.entry.rsplit(' ').next().unwrap();
    for wrong in
        [reader.secret.clone(), format!("Basic {}", reader.secret), format!("Bearer {hash}")]
    {
        let request = server.request(Method::GET, "/v1/status").header("authorization", wrong);
        assert!(!refused(401, request).await.contains(&reader.secret));
    }
}

#[tokio::test]
async fn a_worker_cannot_answer_for_another_controller() {
    let other = token("worker:other");
    let keys = Keys::new(&[&other]);
    let server = keys.server().await;
    server.post("/v1/rules", PODS.replace("name: pods", "name: other")).await;
    server.post("/v1/events", json!([pod("web", "db"), secret("db", 1)])).await;
    let results = json!([{"id": server.lease("").await[0]["id"], "outcome": "done"}]);
    let request = server.request(Method::POST, "/v1/controllers/other/results");
    let reply = accepted(request.bearer_auth(&other.secret).json(&results)).await;
    assert_eq!(reply["accepted"], 0);
    assert_eq!(server.queue().await["leased"], 1);
}

#[tokio::test]
async fn a_token_that_is_revoked_or_narrowed_loses_its_streams_and_polls() {
    let [revoked, mut narrowed] = ["worker:pods", "worker:*"].map(token);
    let keys = Keys::new(&[&revoked, &narrowed]);
    let server = keys.server().await;
    let mut kept = server.subscribe("").await;
    let mut ending = Vec::new();
    for token in [&revoked, &narrowed] {
        let client = client(Some(token));
        let stream = send(&server, &client, "GET /v1/controllers/pods/requests").await;
        let poll =
            client.post(format!("http://{}/v1/controllers/pods/lease?wait=1h", server.address));
        ending.push((stream, tokio::spawn(poll.send())));
    }
    eventually(async || server.get("/v1/controllers/pods").await["subscribers"][0]["polls"] == 2)
        .await;

    narrowed.entry = narrowed.entry.replace("worker:*", "worker:other");
    keys.write(&[&narrowed]);
    for ((stream, poll), wanted) in ending.into_iter().zip([401, 403]) {
        assert!(stream.text().await.unwrap().contains("hello"));
        assert_eq!(poll.await.unwrap().unwrap().status(), wanted);
    }
    server.post("/v1/events", json!([pod("web", "db"), secret("db", 1)])).await;
    assert_eq!(kept.request().await.unwrap()["object"]["name"], "web");
}

#[tokio::test]
async fn a_backup_breaks_off_when_its_token_is_revoked() {
    let revoked = token("admin");
    let keys = Keys::new(&[&revoked]);
    let server = keys.server().await;
    let mut noise = vec![0; 1 << 20];
    blake3::Hasher::new().finalize_xof().fill(&mut noise);
    let mut large = config_map("large", 1);
    large["data"] = json!({"it": BASE64_STANDARD.encode(noise)});
    server.post("/v1/events", large).await;

    let narrow = Client::builder().no_proxy().http2_prior_knowledge();
    let narrow = narrow.http2_initial_stream_window_size(4096).build().unwrap();
    let download = narrow.get(format!("http://{}/v1/backup", server.address));
    let download = download.bearer_auth(&revoked.secret).send().await.unwrap();
    assert_eq!(download.status(), 200);
    keys.write(&[]);
    eventually(async || status(&server, &revoked, "GET /v1/status").await == 401).await;
    assert!(soon(download.bytes()).await.is_err());
}

#[cfg(unix)]
#[tokio::test]
async fn a_swapped_symlink_is_followed_and_an_empty_file_lets_nobody_in() {
    let (keys, next) = (Keys::new(&[]), token("read"));
    let server = keys.server().await;
    let swap = |name: &str, content: &str| {
        let (target, link) = (keys.dir.path().join(name), keys.dir.path().join("link"));
        fs::write(&target, content).unwrap();
        std::os::unix::fs::symlink(target, &link).unwrap();
        fs::rename(link, &keys.file).unwrap();
    };
    swap("second", &next.entry);
    eventually(async || status(&server, &next, "GET /v1/status").await == 200).await;
    assert_eq!(status(&server, &keys.admin, "GET /v1/status").await, 401);

    swap("third", "");
    eventually(async || status(&server, &next, "GET /v1/status").await == 401).await;
    assert_eq!(send(&server, &client(None), "GET /v1/status").await.status(), 401);
}
