//! An engine with no store, and a clock that is moved by hand.

use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use serde_json::{Value, json};
use wakegraph_engine::{Body, Engine, Event, Preparer, Rules, Sink, Table, Take, Time};
use wakegraph_protocol::{DEFAULT_CLUSTER, Outcome, ReconcileResult};

/// The one controller of every set of rules here.
pub(crate) const CONTROLLER: &str = "measured";

/// The built-in rules, and these.
pub(crate) fn preparer(rules: &str) -> (Arc<Rules>, Preparer) {
    let rules = Arc::new(Rules::builtin().apply(rules.as_bytes()).unwrap().rules);
    (rules.clone(), Preparer::new(rules, [7; 32]))
}

/// A core object in the one namespace.
pub(crate) fn object(kind: &str, name: &str, labels: Value, spec: Value) -> Value {
    let metadata = json!({"name": name, "namespace": "shop", "labels": labels});
    json!({"apiVersion": "v1", "kind": kind, "metadata": metadata, "spec": spec})
}

pub(crate) struct Graph {
    pub(crate) engine: Engine,
    pub(crate) now: Time,
    preparer: Preparer,
}

impl Graph {
    /// It starts with an empty queue.
    pub(crate) fn new(rules: &str, objects: impl Iterator<Item = Value>) -> Self {
        let ((rules, preparer), now) = (preparer(rules), Time::default());
        let mut graph = Self { engine: Engine::new(1), now, preparer };
        graph.engine.set_rules(rules, Vec::new(), now).unwrap();
        for object in objects {
            graph.engine.ingest(graph.prepare(&object), now).unwrap();
        }
        graph.drain(1000, Outcome::Done);
        graph
    }

    pub(crate) fn prepare(&self, object: &Value) -> Vec<Event> {
        self.preparer.events(DEFAULT_CLUSTER, object.to_string().as_bytes()).unwrap()
    }

    /// Answers all ready requests, `batch` at a time, and gives their number. Then enough time
    /// passes to fill every throttle and end every retry delay.
    pub(crate) fn drain(&mut self, batch: usize, outcome: Outcome) -> usize {
        let (take, mut count) = (Take::new(None, batch), 0);
        loop {
            let requests = self.engine.lease(CONTROLLER, &take, self.now).unwrap();
            if requests.is_empty() {
                self.engine.flush(&mut Nowhere);
                self.now = self.now + Duration::from_secs(60);
                return count;
            }
            count += requests.len();
            let results = requests.into_iter().map(|it| ReconcileResult::new(it.id, outcome));
            self.engine.results(CONTROLLER, &results.collect::<Vec<_>>(), self.now).unwrap();
        }
    }
}

struct Nowhere;

impl Sink for Nowhere {
    fn put<T: Serialize>(&mut self, _: Table, _: &[u8], _: &T) {}
    fn delete(&mut self, _: Table, _: &[u8]) {}
    fn put_body(&mut self, _: u32, _: Body) {}
    fn delete_body(&mut self, _: u32) {}
}
