//! Queues, deliveries, subscribers and hot objects, as an operator sees them.

use serde_json::{Value, json};

use crate::harness::{PODS, Server, deleted, each, eventually, pod, secret};

const DELIVERIES: &str = "/v1/controllers/pods/deliveries";

async fn answer(server: &Server, request: &Value, mut result: Value) {
    result["id"] = request["id"].clone();
    server.post("/v1/controllers/pods/results", json!([result])).await;
}

#[tokio::test]
async fn why_shows_the_request_and_the_deliveries_with_their_causes_and_errors() {
    let server = Server::with_pods(1).await;
    let why = async || {
        server.get("/v1/objects/default/Pod/shop/web-0/why").await["controllers"][0].take()
    };
    assert_eq!(why().await.get("queue"), None);
    server.post("/v1/events", secret("db", 1)).await;
    let ready = why().await["queue"].take();
    assert_eq!(ready["state"], "ready");
    assert_eq!(server.get("/v1/controllers/pods").await["readySince"], ready["since"]);

    let first = server.lease("").await.remove(0);
    server.post("/v1/events", secret("db", 2)).await;
    let leased = why().await["queue"].take();
    assert_eq!((&leased["state"], &leased["wokenAgain"]), (&json!("leased"), &json!(true)));
    server.done(&first).await;
    let second = server.lease("").await.remove(0);
    let error = "é".repeat(1000);
    answer(
        &server,
        &second,
        json!({"outcome": "retry", "error": error, "requeueAfter": "100000y"}),
    )
    .await;

    let why = why().await;
    let queue = &why["queue"];
    assert_eq!(
        (&queue["state"], &queue["delay"], &queue["attempt"]),
        (&json!("delayed"), &json!("retry"), &json!(2))
    );
    assert_eq!(queue["until"], "9999-12-31T23:59:59.000Z");
    assert_eq!(each(&why["deliveries"], "/outcome"), ["retry", "done"]);
    assert_eq!(each(&why["deliveries"], "/causes/0/reason"), ["update", "enter"]);
    assert_eq!(each(&why["deliveries"], "/error"), [&error[..1024], ""]);
    assert_eq!(why["deliveries"][1]["readyAt"], ready["since"]);
}

#[tokio::test]
async fn a_cursor_gives_the_deliveries_that_began_or_ended_since_and_leases_nothing() {
    let server = Server::with_pods(3).await;
    server.post("/v1/events", secret("db", 1)).await;
    let after = |reply: &Value| format!("{DELIVERIES}?after={}", reply["cursor"].as_str().unwrap());
    let none = server.get(DELIVERIES).await;
    assert_eq!((&none["items"], &server.queue().await["ready"]), (&json!([]), &json!(3)));

    let leased = server.lease("max=2").await;
    let begun = server.get(&after(&none)).await;
    assert_eq!(each(&begun["items"], "/outcome"), ["leased", "leased"]);
    assert_eq!(server.get(&format!("{DELIVERIES}?limit=1")).await["truncated"], true);
    server.done(&leased[0]).await;
    let ended = server.get(&after(&begun)).await;
    assert_eq!(each(&ended["items"], "/id"), [leased[0]["id"].as_str().unwrap()]);
    assert_eq!((&ended["items"][0]["outcome"], ended.get("truncated")), (&json!("done"), None));
    assert_eq!(server.get(&after(&ended)).await["items"], json!([]));
    server.refuses(400, &format!("GET {DELIVERIES}?after=x"), "").await;

    let server = server.restart().await;
    server.lease("").await;
    let restarted = server.get(&after(&ended)).await;
    assert_eq!(
        (each(&restarted["items"], "/outcome"), &restarted["truncated"]),
        (vec!["leased"], &json!(true))
    );
    server.delete("/v1/clusters/default").await;
    assert_eq!(each(&server.get(DELIVERIES).await["items"], "/outcome"), ["dropped"]);
}

#[tokio::test]
async fn a_lease_that_runs_out_is_shown_as_expired() {
    let server = Server::with_pods(1).await;
    server.post("/v1/rules", PODS.replace("10m", "10ms")).await;
    server.post("/v1/events", secret("db", 1)).await;
    server.lease("").await;
    eventually(async || server.get(DELIVERIES).await["items"][0]["outcome"] == "expired").await;
}

#[tokio::test]
async fn a_queue_is_listed_by_state_and_paged() {
    let server = Server::with_pods(3).await;
    server.post("/v1/events", secret("db", 1)).await;
    server.lease("").await;
    let list = async |query: &str| server.get(&format!("/v1/controllers/pods/queue?{query}")).await;
    assert_eq!(each(&list("").await["items"], "/state"), ["leased", "ready", "ready"]);
    assert_eq!(list("cluster=east").await["items"], json!([]));
    let first = list("state=ready&limit=1").await;
    let rest = list(&format!("state=ready&continue={}", first["continue"].as_str().unwrap())).await;
    assert_eq!(each(&rest["items"], "/object/name"), ["web-2"]);
    assert!(
        server.refuses(400, "GET /v1/controllers/pods/queue?state=x", "").await.contains("ready")
    );
}

#[tokio::test]
async fn streams_count_while_they_are_open_and_polls_for_a_while() {
    let server = Server::with_pods(1).await;
    let subscribers = async || server.get("/v1/controllers/pods").await["subscribers"].take();
    assert_eq!(subscribers().await, json!([]));
    let streams = (server.subscribe("cluster=*").await, server.subscribe("cluster=*").await);
    assert_eq!(subscribers().await, json!([{"cluster": "*", "streams": 2, "polls": 0}]));
    server.lease("cluster=east").await;
    drop(streams);
    eventually(async || each(&subscribers().await, "/cluster") == ["east"]).await;
    assert!(
        server.get("/v1/controllers").await["items"][0]["subscribers"][0]["lastPoll"].is_string()
    );
}

#[tokio::test]
async fn hot_counts_the_wakes_of_each_object_and_who_made_them() {
    let server = Server::with_pods(2).await;
    server.post("/v1/events", pod("busy", "token")).await;
    server.post("/v1/events", (1..=5).map(|n| secret("token", n)).collect::<Value>()).await;
    server.post("/v1/events", secret("db", 1)).await;
    let hot = server.get("/v1/hot?limit=2").await;
    assert_eq!(hot["wakes"], 8);
    assert_eq!(each(&hot["woken"], "/object/name"), ["busy", "web-0"]);
    assert_eq!(each(&hot["woken"][0]["by"], "/object/name"), ["token", "busy"]);
    assert_eq!(
        (&hot["woken"][0]["wakes"], &hot["woken"][0]["by"][0]["wakes"]),
        (&json!(6), &json!(5))
    );
    assert_eq!(each(&hot["sources"], "/object/name"), ["token", "db"]);
    assert_eq!(server.get("/v1/hot?window=0s").await["wakes"], 0);
    server.refuses(404, "GET /v1/hot?controller=nobody", "").await;

    // The next object takes over the id, and must not inherit the wakes.
    server.post("/v1/events", deleted(pod("busy", "token"))).await;
    for request in server.lease("max=9").await {
        server.done(&request).await;
    }
    server.post("/v1/events", pod("next", "none")).await;
    let woken = server.get("/v1/hot").await["woken"].take();
    assert!(woken.as_array().unwrap().iter().all(|it| it["wakes"] == 1), "{woken:#}");
    assert_eq!(woken.as_array().unwrap().len(), 3);
}
