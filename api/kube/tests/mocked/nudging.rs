use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::{Rig, until};
use crate::mock::{Reply, WIDGETS};

async fn nudged(names: &[&str], rate: u32) -> Rig {
    let rig = Rig::synced(WIDGETS, names).await;
    let nudge = json!({"annotations": {"example.com/poke": "at {token}"}, "rate": rate});
    let rule =
        json!({"kind": "Controller", "name": "w", "for": "Widget.example.com", "nudge": nudge});
    rig.send("POST", "/v1/rules", rule).await;
    rig
}

async fn wake(rig: &Rig) {
    rig.send("POST", "/v1/controllers/w/wake", json!({"all": true})).await;
}

async fn queue(rig: &Rig) -> Value {
    rig.get("/v1/controllers/w").await["queue"].take()
}

async fn until_idle(rig: &Rig) {
    let idle = json!({"ready": 0, "delayed": 0, "leased": 0});
    until(async || queue(rig).await, |queue| *queue == idle).await;
}

#[tokio::test]
async fn a_wake_is_one_merge_patch_of_annotations() {
    let rig = nudged(&["a:b"], 5).await;
    wake(&rig).await;
    until_idle(&rig).await;
    let [patch] = &rig.mock.requests("PATCH")[..] else { panic!("not one patch") };
    assert_eq!(
        patch.line,
        "PATCH /apis/example.com/v1/namespaces/default/widgets/a%3Ab?fieldManager=wakegraph"
    );
    assert_eq!(patch.headers["content-type"], "application/merge-patch+json");
    let body: Value = serde_json::from_str(&patch.body).unwrap();
    let value = body["metadata"]["annotations"]["example.com/poke"].as_str().unwrap();
    assert!(value.starts_with("at ") && !value.contains("{token}"));
    assert_eq!(body, json!({"metadata": {"annotations": {"example.com/poke": value}}}));
}

#[tokio::test]
async fn a_failed_patch_is_tried_again_but_not_one_whose_object_is_gone() {
    let rig = nudged(&["a"], 100).await;
    rig.mock.script("PATCH", 1, Reply::Status(500));
    rig.mock.script("PATCH", 1, Reply::Busy(1));
    // This 404 is about the path, and the next about the object.
    rig.mock.script("PATCH", 1, Reply::Status(404));
    rig.mock.always("PATCH", Reply::Json(404, json!({"details": {"name": "a"}})));
    wake(&rig).await;
    until_idle(&rig).await;
    let patches = rig.mock.requests("PATCH");
    assert_eq!(patches.len(), 4);
    assert!(patches[2].at - patches[1].at >= Duration::from_secs(1));
}

#[tokio::test]
async fn patches_keep_to_the_rate_and_wait_for_it_without_a_lease() {
    let rig = nudged(&["a", "b", "c", "d"], 2).await;
    let began = tokio::time::Instant::now();
    wake(&rig).await;
    let waiting = |queue: &Value| queue["leased"] == 0 && queue["ready"].as_u64().unwrap() < 4;
    assert_ne!(until(async || queue(&rig).await, waiting).await["ready"], 0);
    until_idle(&rig).await;
    let patches = rig.mock.requests("PATCH");
    assert_eq!(patches.len(), 4);
    assert!(patches[3].at - began >= Duration::from_millis(1500));
}

#[tokio::test]
async fn a_patch_that_hangs_holds_up_no_other_and_is_handed_back_on_a_stop() {
    let mut rig = nudged(&["a", "b"], 5).await;
    rig.mock.script("PATCH", 1, Reply::Never);
    wake(&rig).await;
    rig.until_requests("PATCH", 2).await;
    assert_ne!(queue(&rig).await["leased"], 0);
    rig.stop().await;
    assert_eq!(queue(&rig).await["leased"], 0);
    rig.start().await;
    until_idle(&rig).await;
    let patches = rig.mock.requests("PATCH");
    assert!(patches[2..].iter().any(|patch| patch.line == patches[0].line));
}

#[tokio::test]
async fn nothing_is_leased_while_the_cluster_is_down() {
    let rig = nudged(&["a"], 5).await;
    rig.mock.always("GET", Reply::Status(503));
    rig.mock.end_watches();
    rig.until_state(WIDGETS, "failing").await;
    wake(&rig).await;
    rig.until_requests("GET", rig.mock.requests("GET").len() + 2).await;
    assert_eq!(queue(&rig).await["ready"], 1);
    assert!(rig.mock.requests("PATCH").is_empty());
    rig.mock.heal();
    until_idle(&rig).await;
    assert_eq!(rig.mock.requests("PATCH").len(), 1);
}
