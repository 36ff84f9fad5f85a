//! The bounds on what is remembered of deliveries and wakes, and the figures for metrics.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use wakegraph_engine::{Engine, Preparer, Take, Time, Waits};
use wakegraph_protocol::{DeliveryOutcome, Outcome, ReconcileResult};

fn at(millis: u64) -> Time {
    Time::from_unix(Duration::from_millis(millis))
}

/// With the controllers `busy`, for Pods and their Secrets, and `quiet`, for Secrets.
fn engine() -> Engine {
    let mut engine = Engine::new(1);
    let rules = "[{kind: Controller, name: busy, for: Pod, watches: [{via: k8s.pod-secret}]}, \
                 {kind: Controller, name: quiet, for: Secret}]";
    let rules = engine.rules().apply(rules.as_bytes()).unwrap().rules;
    engine.set_rules(Arc::new(rules), Vec::new(), at(0)).unwrap();
    engine
}

fn send(engine: &mut Engine, objects: impl IntoIterator<Item = Value>, now: Time) {
    let body = Value::from_iter(objects).to_string();
    let events = Preparer::new(engine.rules().clone(), [0; 32]).events("default", body.as_bytes());
    engine.ingest(events.unwrap(), now).unwrap();
}

fn pod(number: usize) -> Value {
    let (metadata, spec) =
        (json!({"name": number.to_string()}), json!({"imagePullSecrets": ["s"]}));
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
}

fn secret(number: usize) -> Value {
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "n": number})
}

#[test]
fn a_busy_controller_keeps_only_its_share_of_deliveries_and_bytes() {
    let mut engine = engine();
    send(&mut engine, [secret(0)].into_iter().chain((0..6000).map(pod)), at(0));
    engine.lease("quiet", &Take::new(None, 1), at(0)).unwrap();
    let requests = engine.lease("busy", &Take::new(None, 6000), at(0)).unwrap();
    let kept = |engine: &Engine, name| engine.deliveries(name, None, usize::MAX).unwrap();
    let busy = kept(&engine, "busy");
    assert_eq!((busy.items.len(), busy.truncated), (5000, true));
    assert_eq!(busy.items[0].id, requests[5999].id);

    let failures = requests.into_iter().map(|request| {
        let mut result = ReconcileResult::new(request.id, Outcome::Retry);
        result.error = Some("x".repeat(2000));
        result
    });
    engine.results("busy", &failures.collect::<Vec<_>>(), at(0)).unwrap();
    assert!((1000..2048).contains(&kept(&engine, "busy").items.len()));
    assert_eq!(kept(&engine, "quiet").items.len(), 1);
}

#[test]
fn hot_covers_a_bounded_number_of_changes_and_of_wakes() {
    let mut engine = engine();
    send(&mut engine, (0..9000).map(secret), at(0));
    assert_eq!(engine.hot(None, at(0), 1).unwrap().answer(&engine).woken[0].wakes, 8192);

    // No fan-out, in which these changes would merge.
    engine.set_slice(1 << 20);
    send(&mut engine, (0..5000).map(pod), at(1));
    send(&mut engine, (0..220).map(secret), at(2));
    let hot = engine.hot(Some("busy"), at(0), 1).unwrap().answer(&engine);
    assert!((1_000_000..=1 << 20).contains(&hot.wakes), "{}", hot.wakes);
    assert_eq!(hot.woken[0].wakes * 5000, hot.wakes);
}

#[test]
fn the_stats_give_the_oldest_ready_request_and_each_wait() {
    let mut engine = engine();
    send(&mut engine, [pod(0)], at(1000));
    send(&mut engine, [pod(1)], at(1015));
    let busy = |engine: &Engine, now| engine.queue_stats(at(now)).remove(0);
    assert_eq!(busy(&engine, 1020).oldest_ready, Some(Duration::from_millis(20)));
    engine.lease("busy", &Take::new(None, 1), at(1020)).unwrap();
    assert_eq!(busy(&engine, 1020).oldest_ready, Some(Duration::from_millis(5)));
    engine.lease("busy", &Take::new(None, 1), at(1020)).unwrap();

    let stats = busy(&engine, 1020);
    assert_eq!((stats.oldest_ready, stats.waits.sum), (None, Duration::from_millis(25)));
    let filled = Waits::BOUNDS.iter().zip(stats.waits.counts).filter(|(_, count)| *count == 1);
    assert_eq!(Vec::from_iter(filled.map(|(bound, _)| bound.as_millis())), [5, 25]);
    engine.advance(at(60_000));
    assert_eq!(busy(&engine, 60_000).outcomes, [(DeliveryOutcome::Expired, 2)].into());
}
