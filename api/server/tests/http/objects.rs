//! Events and snapshots in; objects and edges out.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Server, accepted, config_map, deleted, items, names, pod, secret};

fn list(items: impl IntoIterator<Item = Value>) -> Value {
    json!({"apiVersion": "v1", "kind": "List", "items": Value::from_iter(items)})
}

pub(crate) fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[tokio::test]
async fn events_are_counted_across_slices_and_applied_in_order() {
    let server = Server::start().await;
    let versions = (1..=1000).chain([1000, 7]);
    let events: Value = versions.map(|version| config_map("flags", version)).collect();
    let counts = server.post("/v1/events", events).await;
    assert_eq!(counts, json!({"applied": 1000, "unchanged": 1, "stale": 1}));
    let stored = server.get("/v1/objects/default/ConfigMap/shop/flags").await;
    assert_eq!(stored["object"], config_map("flags", 1000));
}

#[tokio::test]
async fn a_body_is_read_whatever_its_content_type() {
    let server = Server::start().await;
    let yaml = "apiVersion: v1\nkind: Namespace\nmetadata: {name: shop}\n";
    let request = server.request(Method::POST, "/v1/events").body(yaml);
    accepted(request.header("content-type", "application/x-www-form-urlencoded")).await;
    assert_eq!(server.get("/v1/objects/default/Namespace/-/shop").await["ref"]["namespace"], "");
}

#[tokio::test]
async fn gzip_is_inflated_with_or_without_its_header() {
    let server = Server::start().await;
    let padded = format!("{}{}", " ".repeat(3 << 20), secret("db", 1));
    let request = server.request(Method::POST, "/v1/events").body(gzip(padded.as_bytes()));
    assert_eq!(accepted(request.header("content-encoding", "gzip")).await["applied"], 1);
    let bare = gzip(secret("db", 2).to_string().as_bytes());
    assert_eq!(accepted(server.request(Method::POST, "/v1/events").body(bare)).await["applied"], 1);
}

#[tokio::test]
async fn names_in_urls_are_percent_encoded() {
    let server = Server::start().await;
    let name = "shop/main#100%";
    let branch = json!({"apiVersion": "git.io/v1", "kind": "Branch", "metadata": {"name": name}});
    server.post("/v1/events?cluster=arn:aws/prod", &branch).await;
    let path = "/v1/objects/arn:aws%2Fprod/Branch.git.io/-/shop%2Fmain%23100%25";
    let stored = server.get(path).await;
    assert_eq!((&stored["ref"]["name"], &stored["object"]), (&json!(name), &branch));
}

#[tokio::test]
async fn a_dry_run_names_the_wakes_and_changes_nothing() {
    let server = Server::with_pods(1).await;
    let reply = server.post("/v1/events?dryRun=true", secret("db", 1)).await;
    assert_eq!(reply["applied"], 1);
    assert_eq!(reply["wakes"][0]["object"]["name"], "web-0");
    assert_eq!(server.objects().await, 1);
    assert_eq!(server.queue().await["ready"], 0);
}

#[tokio::test]
async fn a_snapshot_deletes_what_it_does_not_list_in_its_scope() {
    let server = Server::start().await;
    server.post("/v1/events", json!([config_map("old", 1), secret("db", 1)])).await;
    let path = "/v1/snapshot?kind=ConfigMap&namespace=shop";
    let reply = server.put(path, list((0..600).map(|n| config_map(&format!("c{n}"), 2)))).await;
    assert_eq!((&reply["applied"], &reply["deleted"]), (&json!(600), &json!(1)));
    assert_eq!(server.put(path, list([])).await["deleted"], 600);
    assert_eq!(names(server.get("/v1/objects").await, ""), ["db"]);
}

#[tokio::test]
async fn of_two_snapshots_at_once_one_wins_whole() {
    let server = Server::start().await;
    let send = async |prefix: &str| {
        let items = (0..1500).map(|n| config_map(&format!("{prefix}{n}"), 1));
        server.put("/v1/snapshot?kind=ConfigMap", list(items)).await
    };
    tokio::join!(send("a"), send("b"));
    let left = names(server.get("/v1/objects?limit=5000").await, "");
    assert_eq!(left.len(), 1500);
    assert!(left.iter().all(|name| name[..1] == left[0][..1]));
}

#[tokio::test]
async fn lists_are_filtered_and_paged() {
    let server = Server::with_pods(3).await;
    let mut labelled = secret("db", 1);
    labelled["metadata"]["labels"] = json!({"tier": "data"});
    server.post("/v1/events?cluster=east", labelled).await;
    for query in ["cluster=east", "kind=Secret&namespace=shop", "labelSelector=tier%3Ddata"] {
        assert_eq!(names(server.get(&format!("/v1/objects?{query}")).await, ""), ["db"]);
    }
    let first = server.get("/v1/objects?limit=3").await;
    let next = server.request(Method::GET, "/v1/objects?limit=3");
    let last = accepted(next.query(&[("continue", first["continue"].as_str())])).await;
    assert_eq!(last.get("continue"), None);
    let mut all = [names(first, ""), names(last, "")].concat();
    all.sort();
    assert_eq!(all, ["db", "web-0", "web-1", "web-2"]);
}

#[tokio::test]
async fn edges_are_listed_both_ways_and_to_absent_objects() {
    let server = Server::start().await;
    server.post("/v1/events", pod("web", "db")).await;
    assert_eq!(items(server.get("/v1/missing").await).len(), 0);
    assert_eq!(names(server.get("/v1/missing?all=true").await, "/to"), ["db"]);
    server.post("/v1/events", secret("other", 1)).await;
    assert_eq!(names(server.get("/v1/missing").await, "/to"), ["db"]);

    let dependents = server.get("/v1/objects/default/Secret/shop/db/dependents?depth=0").await;
    assert_eq!(names(dependents, "/from"), ["web"]);
    let dependencies = "/v1/objects/default/Pod/shop/web/dependencies";
    assert_eq!(names(server.get(dependencies).await, "/to"), ["db"]);
    assert_eq!(items(server.get(&format!("{dependencies}?type=owner")).await).len(), 0);
}

#[tokio::test]
async fn forgetting_a_cluster_leaves_the_others() {
    let server = Server::with_pods(1).await;
    server.post("/v1/events?cluster=east", json!([secret("a", 1), secret("b", 1)])).await;
    assert_eq!(server.delete("/v1/clusters/east").await, json!({"deleted": 2}));
    assert_eq!(server.objects().await, 1);
}

#[tokio::test]
async fn a_read_that_races_with_an_update_gives_a_version_with_its_own_body() {
    let server = Server::start().await;
    server.post("/v1/events", config_map("flags", 1)).await;
    let shut = server.store.body_reads.shut();
    let (stored, ()) =
        tokio::join!(server.get("/v1/objects/default/ConfigMap/shop/flags"), async {
            server.store.body_reads.reached().await;
            server.post("/v1/events", config_map("flags", 2)).await;
            drop(shut);
        });
    assert_eq!(stored["object"], config_map("flags", 2));
}

#[tokio::test]
async fn a_read_never_gives_the_body_of_the_object_that_took_over_the_id() {
    let server = Server::start().await;
    server.post("/v1/events", config_map("first", 1)).await;
    let shut = server.store.body_reads.shut();
    tokio::join!(server.refuses(404, "GET /v1/objects/default/ConfigMap/shop/first", ""), async {
        server.store.body_reads.reached().await;
        server.post("/v1/events", deleted(config_map("first", 2))).await;
        server.post("/v1/events", config_map("second", 3)).await;
        drop(shut);
    });
}

#[tokio::test]
async fn an_object_that_never_stops_changing_can_be_read() {
    let server = Server::start().await;
    server.post("/v1/events", config_map("hot", 0)).await;
    let write = async {
        for round in 0.. {
            let events: Value = (1..600).map(|n| config_map("hot", round * 600 + n)).collect();
            server.post("/v1/events", events).await;
        }
    };
    let read = async {
        for _ in 0..100 {
            let stored = server.get("/v1/objects/default/ConfigMap/shop/hot").await;
            let object = &stored["object"];
            assert_eq!(object["metadata"]["resourceVersion"], object["data"]["version"]);
        }
    };
    tokio::select! { () = write => {}, () = read => {} }
}

#[tokio::test]
async fn a_walk_that_meets_500_000_edges_takes_no_further_object_and_says_so() {
    let server = Server::start().await;
    let mesh = "{kind: EdgeType, name: mesh, from: Peer., to: Peer., all: true}";
    server.post("/v1/rules", mesh).await;
    let peer =
        |n: u32| json!({"apiVersion": "v1", "kind": "Peer", "metadata": {"name": format!("p{n}")}});
    let walk = "/v1/objects/default/Peer./-/p0/dependencies?depth=0&limit=1";
    // Before its last object, the walk has met 499,849 edges among 708 peers and 501,264 among 709.
    server.post("/v1/events", (0..708).map(peer).collect::<Value>()).await;
    assert_eq!(server.get(walk).await.get("truncated"), None);
    server.post("/v1/events", peer(708)).await;
    assert_eq!(server.get(walk).await["truncated"], true);
}
