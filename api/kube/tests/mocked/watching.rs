use std::time::Duration;

use serde_json::json;

use crate::harness::{Rig, skip, until};
use crate::mock::{NODES, PODS, Reply, SECRETS, WIDGETS, kind, object};

const FIVE: &[&str] = &["a", "b", "c", "d", "e"];

#[tokio::test]
async fn a_kind_is_listed_in_pages_and_watched_from_the_version_of_the_list() {
    let rig = Rig::synced(SECRETS, FIVE).await;
    assert_eq!(rig.names(SECRETS).await, FIVE);
    let lines = Vec::from_iter(rig.mock.requests("/secrets").into_iter().map(|it| it.line));
    assert_eq!(lines[0], "GET /api/v1/secrets?limit=500");
    assert_eq!(lines[2], "GET /api/v1/secrets?limit=500&continue=a%2Bb%3D4");
    assert!(lines[3].contains("allowWatchBookmarks=true") && lines[3].ends_with("Version=105"));
}

#[tokio::test]
async fn a_line_may_come_in_pieces_and_half_a_line_is_not_applied() {
    let rig = Rig::synced(SECRETS, &[]).await;
    let event = |name, version| json!({"type": "ADDED", "object": object(SECRETS, name, version, json!({}))});
    let stream = format!("{}\n{}\n{}", event("a", 101), event("b", 102), event("cut", 103));
    rig.mock.world().version = 103;
    for piece in stream.as_bytes()[..stream.len() - 5].chunks(7) {
        rig.mock.send(SECRETS, str::from_utf8(piece).unwrap());
    }
    rig.mock.end_watches();
    rig.until_requests("resourceVersion=102", 1).await;
    assert_eq!(rig.names(SECRETS).await, ["a", "b"]);
    assert_eq!(rig.mock.lists(SECRETS), 1);
}

#[tokio::test]
async fn a_restart_resumes_from_a_bookmark_with_one_check_for_all_kinds() {
    let mut rig = Rig::new(&[SECRETS, PODS]).await;
    rig.start().await;
    rig.until_state(SECRETS, "synced").await;
    rig.until_state(PODS, "synced").await;
    rig.mock.world().version = 200;
    let bookmark = json!({"type": "BOOKMARK", "object": {"metadata": {"resourceVersion": "200"}}});
    rig.mock.send(SECRETS, &format!("{bookmark}\n"));
    until(async || rig.source(SECRETS).await, |it| it["resourceVersion"] == "200").await;
    rig.stop().await;
    rig.mock.put(SECRETS, &["new"]);
    rig.mock.world().requests.clear();
    rig.start().await;
    rig.until_names(SECRETS, &["new"]).await;
    rig.until_state(PODS, "synced").await;
    assert!(rig.mock.requests("/secrets")[0].line.ends_with("resourceVersion=200"));
    assert!(rig.mock.requests("?limit=").is_empty());
}

#[tokio::test]
async fn credentials_that_may_not_read_namespaces_still_resume() {
    let mut rig = Rig::new(&[SECRETS]).await;
    rig.mock.always("/namespaces", Reply::Status(403));
    rig.start().await;
    rig.until_state(SECRETS, "synced").await;
    rig.stop().await;
    rig.mock.put(SECRETS, &["new"]);
    rig.start().await;
    rig.until_names(SECRETS, &["new"]).await;
    assert_eq!((rig.mock.lists(SECRETS), rig.mock.requests("/secrets?limit=1").len()), (1, 1));
}

#[tokio::test]
async fn a_cluster_rebuilt_under_a_watch_is_listed_though_it_has_counted_further() {
    let rig = Rig::synced(SECRETS, &["kept", "lost"]).await;
    rig.mock.lose(SECRETS, "lost");
    rig.mock.world().uid = "second".into();
    rig.mock.world().version = 9000;
    rig.mock.end_watches();
    rig.until_names(SECRETS, &["kept"]).await;
}

#[tokio::test]
async fn one_position_from_the_future_has_every_kind_listed() {
    let mut rig = Rig::new(&[SECRETS, PODS]).await;
    rig.mock.put(PODS, &["lost"]);
    rig.start().await;
    rig.until_state(PODS, "synced").await;
    rig.until_state(SECRETS, "synced").await;
    rig.mock.put(SECRETS, &["lost"]);
    rig.until_names(SECRETS, &["lost"]).await;
    // Restored to before both, the cluster has since counted up to the Pods' position.
    rig.mock.world().objects.clear();
    rig.mock.world().history.clear();
    rig.mock.world().version = 101;
    rig.mock.end_watches();
    rig.until_names(SECRETS, &[]).await;
    rig.until_names(PODS, &[]).await;
}

#[tokio::test]
async fn an_expired_continue_token_starts_the_list_over() {
    let rig = Rig::synced(SECRETS, FIVE).await;
    let offer = json!({"message": "expired", "metadata": {"continue": "inconsistent"}});
    rig.mock.script("continue=", 1, Reply::Json(410, offer));
    rig.mock.lose(SECRETS, "e");
    rig.mock.expire(SECRETS);
    rig.until_names(SECRETS, &FIVE[..4]).await;
    assert_eq!(rig.mock.lists(SECRETS), 3);
    assert!(rig.mock.requests("inconsistent").is_empty());
}

#[tokio::test]
async fn a_list_that_fails_halfway_deletes_nothing() {
    let rig = Rig::synced(SECRETS, FIVE).await;
    rig.mock.always("continue=", Reply::Status(500));
    rig.mock.lose(SECRETS, "a");
    rig.mock.expire(SECRETS);
    assert_eq!(rig.until_state(SECRETS, "failing").await["error"], "500: as scripted");
    assert_eq!(rig.names(SECRETS).await, FIVE);
    rig.mock.heal();
    rig.until_state(SECRETS, "synced").await;
    assert_eq!(rig.names(SECRETS).await, FIVE[1..]);
}

#[tokio::test]
async fn a_page_that_is_too_large_is_asked_for_with_fewer_items() {
    let mut rig = Rig::new(&[SECRETS]).await;
    rig.mock.put(SECRETS, FIVE);
    rig.mock.always("limit=500", Reply::Blank(65 << 20));
    rig.start().await;
    rig.until_state(SECRETS, "synced").await;
    assert_eq!(rig.names(SECRETS).await, FIVE);
    assert_eq!(rig.mock.requests("limit=63").len(), 3);
}

#[tokio::test]
async fn a_stream_that_is_not_events_leads_to_a_list() {
    let rig = Rig::synced(SECRETS, &["a", "b"]).await;
    rig.mock.lose(SECRETS, "a");
    rig.mock.send(SECRETS, "<html>\n");
    rig.until_names(SECRETS, &["b"]).await;
}

#[tokio::test]
async fn retry_after_is_honoured_and_a_throttled_page_does_not_restart_its_list() {
    let mut rig = Rig::new(&[SECRETS]).await;
    rig.mock.put(SECRETS, &FIVE[..3]);
    rig.mock.script("continue=", 1, Reply::Busy(1));
    rig.mock.script("watch=", 1, Reply::Busy(2));
    rig.start().await;
    rig.until_state(SECRETS, "synced").await;
    for (pattern, seconds) in [("continue=", 1), ("watch=", 2)] {
        let tries = rig.mock.requests(pattern);
        assert!(tries[1].at - tries[0].at >= Duration::from_secs(seconds), "{pattern}");
    }
    assert_eq!(rig.mock.lists(SECRETS), 1);
}

#[tokio::test]
async fn a_silent_watch_is_replaced_in_about_a_minute() {
    let rig = Rig::synced(SECRETS, &[]).await;
    let _silent = std::mem::take(&mut rig.mock.world().watches);
    rig.mock.put(SECRETS, &["unseen"]);
    let began = std::time::Instant::now();
    skip(61).await;
    rig.until_names(SECRETS, &["unseen"]).await;
    assert!(began.elapsed() < Duration::from_secs(45), "it was not the skipped minute that did it");
    assert_eq!(rig.mock.lists(SECRETS), 1);
}

#[tokio::test]
async fn a_server_that_stops_answering_is_shown_as_down_and_then_resumed() {
    let rig = Rig::synced(SECRETS, &["a"]).await;
    rig.mock.always("GET", Reply::Never);
    let look = async || {
        skip(2).await;
        rig.source(SECRETS).await
    };
    let source = until(look, |source| source["state"] == "failing").await;
    assert!(source["error"].as_str().unwrap().contains("silent"), "{source}");
    assert_eq!(rig.cluster("default").await["connected"], false);
    rig.mock.heal();
    skip(16).await;
    rig.until_state(SECRETS, "synced").await;
    assert_eq!(rig.mock.lists(SECRETS), 1);
}

#[tokio::test]
async fn a_watch_that_ends_on_time_is_renewed_without_leaving_sync() {
    let rig = Rig::synced(SECRETS, &[]).await;
    let line = rig.mock.requests("watch=").remove(0).line;
    rig.mock.script("watch=", 1, Reply::Never);
    skip(line.split_once("timeoutSeconds=").unwrap().1[..2].parse().unwrap()).await;
    rig.mock.end_watches();
    rig.until_requests("watch=", 2).await;
    assert_eq!(rig.source(SECRETS).await["state"], "synced");
}

#[tokio::test]
async fn forbidden_kinds_and_stuck_lists_hold_up_no_other() {
    let stuck = ["A", "B", "C", "D", "E"].map(|name| kind("a.example.com/v1", name, "stuck"));
    let mut rig = Rig::new(&[&stuck[..], &[SECRETS, WIDGETS]].concat()).await;
    rig.mock.world().kinds.extend(stuck);
    rig.mock.always("/stuck", Reply::Never);
    rig.mock.always("/secrets", Reply::Status(403));
    rig.start().await;
    rig.until_state(WIDGETS, "synced").await;
    assert_eq!(rig.source(stuck[0]).await["error"], json!(null), "its list has not timed out");
    rig.until_state(SECRETS, "forbidden").await;
    rig.mock.heal();
    rig.until_state(SECRETS, "synced").await;
}

#[tokio::test]
async fn namespaces_narrow_only_the_kinds_that_have_one() {
    let mut rig = Rig::new(&[SECRETS, NODES]).await;
    rig.options.namespaces = ["other", "default", "other"].map(String::from).into();
    rig.mock.put(SECRETS, &["a"]);
    rig.start().await;
    let in_sync = |all: &Vec<serde_json::Value>| all.iter().all(|it| it["state"] == "synced");
    let sources = until(async || rig.sources().await, |all| !all.is_empty() && in_sync(all)).await;
    let scopes: serde_json::Value =
        sources.iter().map(|it| json!([it["kind"], it["namespace"]])).collect();
    assert_eq!(scopes, json!([["Node", null], ["Secret", "default"], ["Secret", "other"]]));
    assert_eq!(rig.names(SECRETS).await, ["a"]);
    assert!(rig.mock.requests("/v1/secrets").is_empty());
}

#[tokio::test]
async fn watches_start_and_stop_with_the_rules() {
    let rig = Rig::synced(SECRETS, &[]).await;
    rig.mock.put(PODS, &["a"]);
    rig.send("POST", "/v1/rules", "{kind: Controller, name: pods, for: Pod}").await;
    rig.until_state(PODS, "synced").await;
    rig.send("DELETE", "/v1/controllers/pods", "").await;
    until(async || rig.source(PODS).await, |source| source.is_null()).await;
    let open = async || rig.mock.world().watches.iter().filter(|it| !it.1.is_closed()).count();
    until(open, |open| *open == 1).await;
    assert_eq!(rig.names(PODS).await, ["a"]);
}
