//! The way in for a watch of a cluster.

use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::timeout;
use wakegraph_service::Feed;
use wakegraph_storage::{Store, Table};

use crate::harness::{Server, eventually, soon};

const RULES: &str = "{kind: Controller, name: pods, for: Pod, lease: 10m}";
const PATH: &str = "/v1/objects/default/Pod/shop/web";

fn pod(version: u64, image: &str) -> Value {
    let metadata =
        json!({"namespace": "shop", "name": "web", "resourceVersion": version.to_string()});
    let (spec, status) = (json!({"image": image}), json!({"message": format!("{version:>2000}")}));
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec, "status": status})
}

fn line(object: Value) -> String {
    format!("{{\"type\":\"MODIFIED\",\"object\":{object}}}\n")
}

async fn send(feed: &Feed, lines: String) -> Option<String> {
    let lines = lines.lines().map(|line| line.to_owned().into());
    soon(feed.events(lines.collect(), "one")).await.unwrap().version
}

fn feed(server: &Server) -> Feed {
    server.service.watch_cluster("default").unwrap().feed("Pod".parse().unwrap(), None)
}

/// A server that has listed `pod(1, "a")` and reconciled it.
async fn listed() -> (Server, Feed) {
    let server = Server::start().await;
    server.post("/v1/rules", RULES).await;
    let feed = feed(&server);
    let metadata = json!({"resourceVersion": "1"});
    let list = json!({"apiVersion": "v1", "kind": "PodList", "metadata": metadata, "items": [pod(1, "a")]});
    let mut relist = feed.relist();
    relist.page(list.to_string().into()).await.unwrap();
    relist.finish("one").await.unwrap();
    server.done(&server.lease("").await[0]).await;
    (server, feed)
}

#[tokio::test]
async fn a_request_waits_for_the_commit_of_a_new_shape_but_not_of_an_update() {
    let (server, feed) = listed().await;
    let shut = server.store.commits.shut();
    send(&feed, line(pod(2, "b"))).await;
    assert_eq!(soon(server.lease("")).await[0]["after"][0]["resourceVersion"], "2");

    let mut other = pod(3, "a");
    other["metadata"]["name"] = "other".into();
    send(&feed, line(other)).await;
    let mut request = Box::pin(server.lease(""));
    assert!(timeout(Duration::from_millis(300), &mut request).await.is_err());
    drop(shut);
    assert_eq!(request.await[0]["object"]["name"], "other");
}

#[tokio::test]
async fn an_update_that_was_delivered_and_never_stored_wakes_again_from_the_stored_position() {
    let (server, watch) = listed().await;
    let shut = server.store.commits.shut();
    send(&watch, line(pod(2, "a"))).await;
    assert_eq!(server.lease("").await.len(), 1);
    server.store.failing.store(true, SeqCst);
    drop((shut, watch));
    soon(server.service.failed()).await;
    server.store.failing.store(false, SeqCst);

    let server = server.restart().await;
    let watch = feed(&server);
    assert_eq!(watch.position().await.unwrap().unwrap().version, "1");
    send(&watch, line(pod(2, "a"))).await;
    assert_eq!(server.lease("").await.len(), 1);
}

#[tokio::test]
async fn a_change_of_status_is_stored_whole_after_someone_else_has_sent_the_object() {
    let (server, feed) = listed().await;
    server.post("/v1/events", pod(2, "other")).await;
    send(&feed, line(pod(3, "a"))).await;
    assert_eq!(server.get(PATH).await["object"], pod(3, "a"));
    send(&feed, line(pod(4, "a"))).await;
    drop(feed);
    assert_eq!(server.restart().await.get(PATH).await["object"], pod(4, "a"));
}

#[tokio::test]
async fn an_update_that_nobody_waits_for_is_stored_all_the_same() {
    let (server, feed) = listed().await;
    let stored = || server.store.get(Table::Statuses, &[0; 4]).unwrap().unwrap();
    let before = stored();
    send(&feed, line(pod(2, "a"))).await;
    assert_eq!(server.lease("").await.len(), 1);
    eventually(async || stored() != before).await;
}

#[tokio::test]
async fn a_long_excerpt_is_stored_whole_when_someone_else_has_sent_an_object_in_its_middle() {
    let (server, feed) = listed().await;
    server.post("/v1/events", pod(2, "other")).await;
    let bystander = |version| {
        let mut pod = pod(version, "a");
        pod["metadata"]["name"] = "bystander".into();
        pod
    };
    let objects = (3..900).map(|it| if it == 450 { pod(it, "a") } else { bystander(it) });
    assert_eq!(send(&feed, objects.map(line).collect()).await.unwrap(), "899");
    assert_eq!(server.get(PATH).await["object"], pod(450, "a"));
    assert_eq!(
        server.get("/v1/objects/default/Pod/shop/bystander").await["object"],
        bystander(899)
    );
}

#[tokio::test]
async fn a_long_excerpt_is_applied_in_order_up_to_its_error() {
    let (server, feed) = listed().await;
    let mut lines = Vec::from_iter((2..900).map(|it| line(pod(it, "a")).into()));
    lines.insert(498, "{\"type\":\"ERROR\",\"object\":{\"code\":410}}\n".into());
    let progress = feed.events(lines, "one").await;
    let progress = progress.unwrap();
    assert_eq!((progress.version.unwrap(), progress.failure.unwrap().code), ("499".into(), 410));
    assert_eq!(feed.position().await.unwrap().unwrap().version, "499");
    assert_eq!(server.get(PATH).await["object"], pod(499, "a"));
}
