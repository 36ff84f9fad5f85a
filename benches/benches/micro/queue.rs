//! Requests from their wake to their result.

use criterion::{Criterion, Throughput};
use serde_json::json;
use wakegraph_protocol::{Outcome, WakeRequest};

use crate::graph::{CONTROLLER, Graph, object};
use crate::size;

pub(crate) fn queue(criterion: &mut Criterion) {
    let count = size(10_000);
    let pods = (0..count).map(|n| object("Pod", &format!("pod-{n}"), json!({}), json!({})));
    let mut graph = Graph::new("{kind: Controller, name: measured, for: Pod}", pods);
    let mut all = WakeRequest::default();
    all.all = true;

    let mut group = criterion.benchmark_group("queue");
    group.throughput(Throughput::Elements(count as u64)).sample_size(20);
    let cases = [
        ("done/one at a time", 1, &[Outcome::Done][..]),
        ("done/500 at a time", 500, &[Outcome::Done]),
        ("retry then done", 500, &[Outcome::Retry, Outcome::Done]),
    ];
    for (name, batch, outcomes) in cases {
        group.bench_function(name, |bencher| {
            bencher.iter(|| {
                graph.engine.wake(CONTROLLER, &all, graph.now).unwrap();
                outcomes.iter().for_each(|&it| assert_eq!(graph.drain(batch, it), count));
            });
        });
    }
}
