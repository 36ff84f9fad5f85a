use std::pin::pin;
use std::time::Duration;

use axum::Json;
use axum::response::IntoResponse;
use futures_util::StreamExt;
use k8s_openapi::api::core::v1::Pod;
use kube::runtime::{reflector, watcher};
use serde_json::json;
use tokio::time::timeout;
use wakegraph_client::Client;
use wakegraph_client::kube::Wakes;

use crate::mock::{Mock, refusal, requests};

#[tokio::test]
async fn every_object_is_queued_once_the_controller_is_blind() {
    const SIGHTED_CHECKS: usize = 3;
    let mock = Mock::start(|asked| {
        if asked.route == "requests" {
            return requests(&[]);
        }
        let secrets = json!({"cluster": "default", "group": "", "kind": "Secret"});
        let blind = Vec::from_iter((asked.number >= SIGHTED_CHECKS).then_some(secrets));
        let queue = json!({"ready": 0, "delayed": 0, "leased": 0});
        Json(json!({"name": "pods", "for": "Pod", "queue": queue, "blind": blind})).into_response()
    })
    .await;
    let (store, mut writer) = reflector::store::<Pod>();
    let wakes = Wakes::new(Client::new(&mock.url).unwrap(), "pods", store);
    let mut queued = pin!(wakes.fallback_every(Duration::from_millis(20)).into_stream());

    // The store stays empty until it has subscribed, because until then it falls back too.
    tokio::select! {
        _ = queued.next() => panic!("there is nothing to queue"),
        () = mock.wait_for("pods", 1) => {}
    }
    let pod = serde_json::from_value(json!({"metadata": {"name": "web"}})).unwrap();
    writer.apply_watcher_event(&watcher::Event::Apply(pod));

    let object = timeout(Duration::from_secs(60), queued.next()).await.unwrap().unwrap();
    assert_eq!(object.name, "web");
    assert!(mock.asked("pods").len() > SIGHTED_CHECKS);
}

#[tokio::test]
async fn the_fallback_keeps_within_the_rule_that_the_service_last_gave() {
    const ANSWERED: usize = 3;
    let mock = Mock::start(|asked| match asked.route.as_str() {
        "requests" => requests(&[]),
        _ if asked.number >= ANSWERED => refusal(503, "away"),
        _ => {
            let end = json!({"kind": "Pod", "labels": "tier=web"});
            let queue = json!({"ready": 0, "delayed": 0, "leased": 0});
            Json(json!({"name": "pods", "for": end, "queue": queue, "blind": []})).into_response()
        }
    })
    .await;
    let (store, mut writer) = reflector::store::<Pod>();
    let wakes = Wakes::new(Client::new(&mock.url).unwrap(), "pods", store);
    let mut queued = pin!(wakes.fallback_every(Duration::from_millis(20)).into_stream());
    tokio::select! {
        _ = queued.next() => panic!("there is nothing to queue"),
        () = mock.wait_for("pods", ANSWERED + 1) => {}
    }
    for tier in ["db", "web"] {
        let pod = json!({"metadata": {"name": tier, "labels": {"tier": tier}}});
        writer.apply_watcher_event(&watcher::Event::Apply(serde_json::from_value(pod).unwrap()));
    }

    let names = queued.take(3).map(|object| object.name).collect::<Vec<_>>();
    assert_eq!(timeout(Duration::from_secs(60), names).await.unwrap(), ["web"; 3]);
}
