//! One prepared event through the engine, into an empty queue.

use std::time::{Duration, Instant};

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion, SamplingMode};
use serde_json::{Value, json};
use wakegraph_protocol::Outcome;

use crate::graph::{Graph, object};
use crate::size;

/// An object goes to and fro between two `states`, and each change must wake `woken` objects.
fn measure(
    group: &mut BenchmarkGroup<WallTime>,
    name: &str,
    graph: impl Fn() -> Graph,
    states: [Value; 2],
    woken: usize,
) {
    // Built only if the benchmark is chosen, and then once.
    let mut state = None;
    group.bench_function(name, |bencher| {
        let (graph, turn) = state.get_or_insert_with(|| (graph(), 0));
        let events = states.each_ref().map(|state| graph.prepare(state));
        let mut once = || {
            *turn = 1 - *turn;
            let (event, began) = (events[*turn].clone(), Instant::now());
            graph.engine.ingest(event, graph.now).unwrap();
            let took = began.elapsed();
            assert_eq!(graph.drain(1000, Outcome::Done), woken);
            took
        };
        bencher.iter_custom(|count| (0..count).map(|_| once()).sum::<Duration>());
    });
}

fn secret(revision: u32) -> Value {
    object("Secret", "key", json!({}), json!({"revision": revision}))
}

fn user(n: usize, labels: Value) -> Value {
    object("Pod", &format!("pod-{n}"), labels, json!({"imagePullSecrets": [{"name": "key"}]}))
}

pub(crate) fn fan_out(criterion: &mut Criterion) {
    let rules = "{kind: Controller, name: measured, for: Pod, watches: [{via: k8s.pod-secret}]}";
    let mut group = criterion.benchmark_group("fan-out");
    group.sampling_mode(SamplingMode::Flat).sample_size(20);
    for pods in [1, 100, size(100_000)] {
        let objects = || (0..pods).map(|n| user(n, json!({}))).chain([secret(0)]);
        let graph = || Graph::new(rules, objects());
        measure(&mut group, &pods.to_string(), graph, [0, 1].map(secret), pods);
    }
}

/// A Secret, its 100 Pods, their 10 Services, and the Endpoints of those.
pub(crate) fn three_hops(criterion: &mut Criterion) {
    let rules = "{kind: Controller, name: measured, for: Endpoints, \
                 watches: [{via: [k8s.endpoints-service, k8s.service-pod, k8s.pod-secret]}]}";
    let labels = |n: usize| json!({"app": (n % 10).to_string()});
    let fronts = |n| {
        let spec = json!({"selector": labels(n)});
        ["Service", "Endpoints"]
            .map(|kind| object(kind, &format!("app-{n}"), json!({}), spec.clone()))
    };
    let pods = || (0..100).map(|n| user(n, labels(n)));
    let graph = || Graph::new(rules, pods().chain((0..10).flat_map(fronts)).chain([secret(0)]));
    let mut group = criterion.benchmark_group("hops");
    measure(&mut group, "3", graph, [0, 1].map(secret), 10);
}

/// A Pod that changes under one of many Services, or moves from one to another.
pub(crate) fn selectors(criterion: &mut Criterion) {
    let rules =
        "{kind: Controller, name: measured, for: Service, watches: [{via: k8s.service-pod}]}";
    let labels = |n: usize| json!({"app": "shop", "shard": n.to_string()});
    let service =
        |n| object("Service", &format!("shard-{n}"), json!({}), json!({"selector": labels(n)}));
    let pod =
        |shard, revision: u32| object("Pod", "pod", labels(shard), json!({"priority": revision}));
    let mut group = criterion.benchmark_group("selectors");
    for count in [10, size(10_000)] {
        let graph = || Graph::new(rules, (0..count).map(service).chain([pod(0, 0)]));
        measure(&mut group, &format!("update/{count}"), graph, [pod(0, 0), pod(0, 1)], 1);
        measure(&mut group, &format!("relabel/{count}"), graph, [pod(0, 0), pod(1, 0)], 2);
    }
}
