//! A source and a worker that know every replica's address, and what must come of their work.
//!
//! Each Pod waits for a ConfigMap of its own, which is created some rounds later and never changes.
//! So each wake is the only one that can finish its Pod, and no later event hides its loss.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::json;
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};
use wakegraph_client::protocol::ObjectRef;
use wakegraph_client::{Answer, Client, Error, ObjectFilter, Worker};

use crate::harness::{RUNTIME, Replica, wait};
use crate::support::{eventually, until_ok};

pub(crate) const RULES: &str = "
kind: Controller
name: pods
for: Pod
watches: [{via: k8s.pod-configmap}]
lease: 5s
retry: {max: 500ms}
";

/// The Pods in one request, and the rounds by which their ConfigMaps follow.
const WIDTH: usize = 5;
const LAG: usize = 5;
/// How long the source and the worker wait for a replica, which may be frozen.
const SILENCE: Duration = Duration::from_secs(3);

pub(crate) struct Load {
    client: Client,
    state: Arc<State>,
    source: JoinHandle<()>,
    worker: JoinHandle<Result<(), Error>>,
}

#[derive(Default)]
struct State {
    /// How many rounds have been acknowledged. None of those is sent again.
    rounds: AtomicUsize,
    /// The Pods that were reconciled with their ConfigMap there.
    finished: Mutex<BTreeSet<String>>,
    stopping: AtomicBool,
}

impl Load {
    /// Returns once it is under way.
    pub(crate) fn start(replicas: &[&Replica]) -> Self {
        let urls: Vec<_> = replicas.iter().map(|replica| replica.url.as_str()).collect();
        let client = Client::builder(&urls.join(",")).silence_timeout(SILENCE).build().unwrap();
        wait(client.apply_rules(RULES.into())).unwrap();
        let state = Arc::<State>::default();
        let (reader, shared) = (client.clone(), state.clone());
        let worker = Worker::new(client.clone(), "pods").concurrency(16);
        let worker = RUNTIME.spawn(
            worker.run(move |request| reconcile(reader.clone(), shared.clone(), request.object)),
        );
        let source = RUNTIME.spawn(send(client.clone(), state.clone()));
        let load = Self { client, state, source, worker };
        load.wait_for_progress();
        load
    }

    /// Waits until more events have been acknowledged, and more Pods finished.
    #[track_caller]
    pub(crate) fn wait_for_progress(&self) {
        let State { rounds, finished, .. } = &*self.state;
        let now = || (rounds.load(Relaxed), finished.lock().unwrap().len());
        let before = now();
        eventually("the work goes on", || {
            let (rounds, finished) = now();
            (rounds > before.0 + 2 * LAG && finished > before.1).then_some(())
        });
    }

    /// Stops, and checks that no acknowledged event and no wake has been lost.
    #[track_caller]
    pub(crate) fn finish(self) {
        self.state.stopping.store(true, Relaxed);
        wait(self.source).unwrap();
        let rounds = self.state.rounds.load(Relaxed);
        let pods: BTreeSet<_> = (0..rounds).flat_map(names).collect();
        let maps: BTreeSet<_> = (0..rounds - LAG).flat_map(names).collect();

        let listed = || wait(self.client.objects(&ObjectFilter::default()));
        let stored = until_ok(|| listed().map_err(|error| error.to_string())).items;
        for (kind, acknowledged) in [("Pod", &pods), ("ConfigMap", &maps)] {
            let stored = stored.iter().filter(|it| it.kind == kind).map(|it| it.name.clone());
            let lost = acknowledged - &stored.collect();
            assert!(lost.is_empty(), "these of kind {kind} were acknowledged and lost: {lost:?}");
        }
        until_ok(|| match &maps - &*self.state.finished.lock().unwrap() {
            waiting if waiting.is_empty() => Ok(()),
            waiting => Err(format!("these Pods were not woken: {waiting:?}")),
        });
        assert!(!self.worker.is_finished());
        self.worker.abort();
    }
}

fn names(round: usize) -> impl Iterator<Item = String> {
    (0..WIDTH).map(move |place| format!("app-{round}-{place}"))
}

pub(crate) fn pod(name: &str) -> String {
    let spec = json!({"volumes": [{"name": "settings", "configMap": {"name": name}}]});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec}).to_string()
}

pub(crate) fn config_map(name: &str) -> String {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}}).to_string()
}

async fn send(client: Client, state: Arc<State>) {
    while !state.stopping.load(Relaxed) {
        let round = state.rounds.load(Relaxed);
        let maps = round.checked_sub(LAG).into_iter().flat_map(names).map(|it| config_map(&it));
        let events: String = names(round).map(|name| pod(&name)).chain(maps).collect();
        loop {
            match timeout(SILENCE, client.ingest("default", events.clone().into())).await {
                Ok(Ok(_)) => break,
                Ok(Err(error)) => assert!(error.is_transient(), "{error}"),
                Err(_) => {}
            }
            sleep(Duration::from_millis(50)).await;
        }
        state.rounds.store(round + 1, Relaxed);
        // Bounds the load, and leaves the worker time to keep up.
        sleep(Duration::from_millis(20)).await;
    }
}

async fn reconcile(client: Client, state: Arc<State>, pod: ObjectRef) -> anyhow::Result<Answer> {
    let map = ObjectRef::new("default", "", "ConfigMap", "default", &pod.name);
    match timeout(SILENCE, client.object(&map)).await? {
        Ok(_) => drop(state.finished.lock().unwrap().insert(pod.name)),
        Err(error) if error.status() == Some(404) => {}
        Err(error) => return Err(error.into()),
    }
    Ok(Answer::done())
}
