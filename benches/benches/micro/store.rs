//! What touches the disk: commits, and starting from a store.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use criterion::{BatchSize, Criterion, SamplingMode, Throughput};
use tempfile::TempDir;
use tokio::runtime::Runtime;
use wakegraph_benches::POD_RULES;
use wakegraph_benches::workload::{self, Object, Workload};
use wakegraph_protocol::DEFAULT_CLUSTER;
use wakegraph_service::Service;
use wakegraph_storage::{Batch, SledStore, Store, Table};

use crate::{SEED, size};

/// The system's own place for these may be in memory, where a sync costs nothing.
fn scratch() -> TempDir {
    TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap()
}

async fn start(dir: &Path) -> Service {
    Service::start(Arc::new(SledStore::open(dir).unwrap()), Default::default()).await.unwrap()
}

async fn commit(service: &Service, events: bytes::Bytes) {
    let pending = service.submit_events(DEFAULT_CLUSTER, service.admit(events).await).await;
    let reply = pending.unwrap().durable().await.unwrap();
    assert!(reply.applied > 0 && reply.unchanged + reply.stale == 0);
}

async fn filled(dir: &Path, objects: impl Iterator<Item = Object>) -> Service {
    let (service, mut objects) = (start(dir).await, objects.peekable());
    service.apply_rules(POD_RULES.into(), false).await.unwrap();
    while objects.peek().is_some() {
        commit(&service, workload::events(objects.by_ref().take(500))).await;
    }
    service
}

pub(crate) fn commits(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("commit");
    group.sampling_mode(SamplingMode::Flat).sample_size(20);
    let (runtime, mut rng) = (Runtime::new().unwrap(), fastrand::Rng::with_seed(SEED));
    for count in [1, 100, size(1000)] {
        group.throughput(Throughput::Elements(count as u64));

        // The store alone: scattered records of the size of a compressed Pod.
        let dir = scratch();
        let store = SledStore::open(dir.path()).unwrap();
        let mut batch = || {
            let mut batch = Batch::default();
            for _ in 0..count {
                let mut body = vec![0; 800];
                rng.fill(&mut body);
                batch.put_bytes(Table::Bodies, &rng.u32(..100_000).to_be_bytes(), body);
            }
            batch
        };
        group.bench_function(format!("records/{count}"), |bencher| {
            let commit = |batch| store.commit(batch).unwrap();
            bencher.iter_batched(&mut batch, commit, BatchSize::PerIteration);
        });

        // The whole write path, less HTTP.
        let (dir, mut workload, mut service) = (scratch(), Workload::new(SEED, size(10_000)), None);
        group.bench_function(format!("events/{count}"), |bencher| {
            let service = service
                .get_or_insert_with(|| runtime.block_on(filled(dir.path(), workload.objects())));
            let events = || workload::events(workload.changes(count));
            let commit = |events| runtime.block_on(commit(service, events));
            bencher.iter_batched(events, commit, BatchSize::PerIteration);
        });
        service.inspect(|service| runtime.block_on(service.shutdown()));
    }
}

pub(crate) fn start_up(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("start-up");
    group.sampling_mode(SamplingMode::Flat).sample_size(10);
    let runtime = Runtime::new().unwrap();
    for pods in [10, size(100_000)] {
        let mut dir = None;
        group.bench_function(format!("{pods} Pods"), |bencher| {
            let dir = dir.get_or_insert_with(|| {
                let (dir, mut workload) = (scratch(), Workload::new(SEED, pods));
                let service = runtime.block_on(filled(dir.path(), workload.objects()));
                runtime.block_on(service.shutdown());
                dir
            });
            let once = |_| {
                let began = Instant::now();
                let service = runtime.block_on(start(dir.path()));
                let took = began.elapsed();
                runtime.block_on(service.shutdown());
                took
            };
            bencher.iter_custom(|count| (0..count).map(once).sum::<Duration>());
        });
    }
}
