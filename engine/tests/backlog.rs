//! Queues while a worker is away, and among many controllers and clusters.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use wakegraph_engine::{Body, Engine, Preparer, Rules, Sink, Source, Table, Take, Time};
use wakegraph_protocol::{Outcome, ReconcileRequest, ReconcileResult};

/// The limit on requests for deleted objects in `docs/reference/limits.md`.
const LIMIT: u64 = 25_000;

#[derive(Default)]
struct Records(BTreeMap<(Table, Vec<u8>), String>);

impl Sink for Records {
    fn put<T: Serialize>(&mut self, table: Table, key: &[u8], record: &T) {
        self.0.insert((table, key.to_vec()), serde_json::to_string(record).unwrap());
    }

    fn delete(&mut self, table: Table, key: &[u8]) {
        self.0.remove(&(table, key.to_vec()));
    }

    // A restart reads no body.
    fn put_body(&mut self, _: u32, _: Body) {}
    fn delete_body(&mut self, _: u32) {}
}

impl Source for Records {
    type Error = serde_json::Error;

    fn scan<T: DeserializeOwned + Send>(
        &self,
        table: Table,
        mut visit: impl FnMut(T),
    ) -> Result<(), Self::Error> {
        let mut records = self.0.iter().filter(|((of, _), _)| *of == table);
        records.try_for_each(|(_, record)| serde_json::from_str(record).map(&mut visit))
    }
}

struct Rig {
    engine: Engine,
    records: Records,
    now: Time,
}

fn pod(name: impl ToString) -> Value {
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name.to_string()}})
}

fn deleted(name: impl ToString) -> Value {
    json!({"type": "DELETED", "object": pod(name)})
}

impl Rig {
    fn new(rules: &str) -> Self {
        let (engine, now) = (Engine::new(1), Time::default());
        let mut rig = Self { engine, records: Records::default(), now };
        rig.apply(rules);
        rig
    }

    fn apply(&mut self, rules: &str) {
        self.set_rules(self.engine.rules().apply(rules.as_bytes()).unwrap().rules);
    }

    fn set_rules(&mut self, rules: Rules) {
        self.engine.set_rules(Arc::new(rules), Vec::new(), self.now).unwrap();
    }

    fn send(&mut self, cluster: &str, events: impl IntoIterator<Item = Value>) {
        let body = Value::from_iter(events).to_string();
        let preparer = Preparer::new(self.engine.rules().clone(), [0; 32]);
        self.engine.ingest(preparer.events(cluster, body.as_bytes()).unwrap(), self.now).unwrap();
    }

    /// Creates and deletes a Pod of each name.
    fn churn(&mut self, cluster: &str, names: Range<u64>) {
        self.send(cluster, names.flat_map(|name| [pod(name), deleted(name)]));
    }

    fn lease(&mut self, controller: &str, cluster: Option<&str>) -> Vec<ReconcileRequest> {
        self.engine.lease(controller, &Take::new(cluster, usize::MAX), self.now).unwrap()
    }

    /// Answers all that is ready with `done`, and gives the objects' names.
    fn drain(&mut self, controller: &str, cluster: Option<&str>) -> Vec<String> {
        let requests = self.lease(controller, cluster);
        let done = requests.iter().map(|it| ReconcileResult::new(it.id.clone(), Outcome::Done));
        self.engine.results(controller, &Vec::from_iter(done), self.now).unwrap();
        requests.into_iter().map(|it| it.object.name).collect()
    }

    /// For each controller, how many requests are ready and how many were forgotten.
    fn counts(&self) -> Vec<(u64, u64)> {
        self.engine.queue_stats(self.now).iter().map(|it| (it.depth.ready, it.forgotten)).collect()
    }

    fn nodes(&self) -> u64 {
        self.engine.residue().iter().find(|it| it.0 == "nodes").map_or(0, |it| it.1 as u64)
    }

    fn changes(&mut self) -> Vec<String> {
        let changes = self.engine.take_changed_queues().into_iter();
        changes
            .map(|it| format!("{} {}", it.controller, it.cluster.unwrap_or("*".into())))
            .collect()
    }
}

const PODS: &str = "{kind: Controller, name: c, for: Pod}";

#[test]
fn past_the_limit_only_objects_that_no_worker_knows_of_are_forgotten() {
    let mut rig = Rig::new(PODS);
    rig.send("a", [pod("before-recreation")]);
    rig.drain("c", None);
    rig.set_rules(rig.engine.rules().without_controller("c").unwrap());
    rig.apply("{kind: Controller, name: c, for: Pod, backfill: false}");
    rig.send("a", [pod("done")]);
    rig.drain("c", None);
    rig.send("a", [pod("released"), pod("reported")]);
    let request = rig.engine.lease("c", &Take::new(None, 1), rig.now).unwrap().remove(0);
    let release = ReconcileResult::new(request.id, Outcome::Release);
    rig.engine.results("c", &[release], rig.now).unwrap();
    let named = |name| json!({"cluster": "a", "group": "", "kind": "Pod", "namespace": "default", "name": name});
    let report = json!({"object": named("reported"), "dependsOn": []});
    rig.engine.report("c", &serde_json::from_value(report).unwrap(), rig.now).unwrap();

    rig.churn("a", 0..LIMIT + 10);
    assert_eq!((rig.counts(), rig.nodes()), (vec![(LIMIT + 2, 10)], LIMIT + 4));
    let known = ["before-recreation", "done", "released", "reported"];
    rig.send("a", known.map(deleted));
    let wake = json!({"objects": [named("by-hand")]});
    rig.engine.wake("c", &serde_json::from_value(wake).unwrap(), rig.now).unwrap();
    assert_eq!(rig.counts(), [(LIMIT + 5, 10)]);

    // Another cluster has its share of the limit.
    rig.churn("b", 0..100);
    assert_eq!(rig.drain("c", Some("b")).len(), 100);

    let names = rig.drain("c", None);
    assert!(known.iter().chain(&["by-hand"]).all(|name| names.iter().any(|it| it == name)));
    assert_eq!(rig.engine.residue(), [("collections", 2)]);
    rig.churn("a", 0..1);
    assert_eq!(rig.counts(), [(1, 10)]);
}

#[test]
fn a_crash_neither_raises_the_limit_nor_forgets_what_a_worker_was_told() {
    let mut rig = Rig::new(PODS);
    rig.send("a", [pod("told")]);
    rig.churn("a", 0..LIMIT);
    rig.engine.flush(&mut rig.records);
    // The crash comes before any commit that follows the lease.
    assert_eq!(rig.engine.lease("c", &Take::new(None, 1), rig.now).unwrap()[0].object.name, "told");
    rig.engine = Engine::restore(&rig.records, 2, rig.now).unwrap();

    rig.churn("a", LIMIT..LIMIT + 10);
    rig.send("a", [deleted("told")]);
    assert_eq!((rig.counts(), rig.nodes()), (vec![(LIMIT + 1, 10)], LIMIT + 1));
    assert!(rig.lease("c", None).iter().any(|it| it.object.name == "told" && it.deleted));
}

#[test]
fn a_change_is_announced_only_to_the_workers_of_its_controller_and_cluster() {
    let mut rig = Rig::new(&format!("{PODS}\n---\n{{kind: Controller, name: d, for: Secret}}"));
    rig.send("a", [pod("p")]);
    assert_eq!(rig.changes(), ["c a"]);
    rig.send("b", [pod("p")]);
    assert_eq!(rig.changes(), ["c b"]);
    rig.drain("c", Some("a"));
    assert_eq!(rig.changes(), ["c a"]);
    rig.set_rules(rig.engine.rules().without_controller("c").unwrap());
    assert_eq!(rig.changes(), ["c *"]);
    assert_eq!(rig.changes(), [""; 0]);
}

#[test]
fn deadlines_that_fall_due_together_take_several_turns_and_hold_up_no_other_controller() {
    let mut rig = Rig::new(
        "{kind: Controller, name: c, for: Pod, debounce: 1s}\n---\n\
         {kind: Controller, name: d, for: Node, debounce: 2s}",
    );
    rig.send("a", (0..3000).map(pod));
    rig.send("a", [json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n"}})]);
    assert_eq!(rig.engine.next_deadline(), Some(rig.now + Duration::from_secs(1)));

    rig.now = rig.now + Duration::from_secs(2);
    rig.engine.advance(rig.now);
    assert!(matches!(rig.counts()[..], [(1..=1024, _), (1, _)]), "{:?}", rig.counts());
    while let Some(due) = rig.engine.next_deadline() {
        assert!(due <= rig.now);
        rig.engine.advance(rig.now);
    }
    assert_eq!(rig.counts(), [(3000, 0), (1, 0)]);
}
