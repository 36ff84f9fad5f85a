//! The engine under test, driven as the server drives it, over a store in memory.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use wakegraph_engine::{
    Body, Engine, Event, Page, Preparer, Rules, Scope, Sink, Snapshot, Source, Table, Time,
};
use wakegraph_protocol::{Edge, GroupKind, IngestReply, List};

use crate::{model, objects};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Memory {
    records: BTreeMap<(String, Vec<u8>), String>,
    bodies: BTreeMap<u32, Vec<u8>>,
}

impl Sink for Memory {
    fn put<T: Serialize>(&mut self, table: Table, key: &[u8], record: &T) {
        let record = serde_json::to_string(record).unwrap();
        self.records.insert((format!("{table:?}"), key.to_vec()), record);
    }

    fn delete(&mut self, table: Table, key: &[u8]) {
        self.records.remove(&(format!("{table:?}"), key.to_vec()));
    }

    fn put_body(&mut self, id: u32, body: Body) {
        self.bodies.insert(id, [body.head().unwrap(), body.tail()].concat());
    }

    fn delete_body(&mut self, id: u32) {
        self.bodies.remove(&id);
    }
}

impl Source for Memory {
    type Error = serde_json::Error;

    fn scan<T: DeserializeOwned + Send>(
        &self,
        table: Table,
        mut visit: impl FnMut(T),
    ) -> Result<(), Self::Error> {
        let table = format!("{table:?}");
        // Backwards, because a store promises no order.
        for (_, record) in self.records.iter().rev().filter(|((name, _), _)| *name == table) {
            visit(serde_json::from_str(record)?);
        }
        Ok(())
    }
}

pub(crate) struct Subject {
    pub(crate) engine: Engine,
    pub(crate) store: Memory,
    pub(crate) now: Time,
    /// On the wall clock.
    hour: u8,
    boot: u64,
}

impl Subject {
    pub(crate) fn new() -> Self {
        let now = Time::from_unix(Duration::from_secs(1_900_000_000));
        let mut this =
            Self { engine: Engine::new(1), store: Memory::default(), now, hour: 0, boot: 1 };
        this.set_clock(0);
        this
    }

    pub(crate) fn set_clock(&mut self, hour: u8) {
        self.hour = hour;
        self.engine.fire_alarms(Time::parse(&objects::timestamp(hour)).unwrap(), self.now);
    }

    /// Lets every debounce and retry delay run out, but no lease.
    pub(crate) fn pass_time(&mut self) {
        self.now = self.now + Duration::from_secs(10);
        self.engine.advance(self.now);
    }

    pub(crate) fn flush(&mut self) {
        self.engine.flush(&mut self.store);
        assert!(!self.engine.is_dirty());
    }

    pub(crate) fn restart(&mut self) {
        self.flush();
        self.boot += 1;
        self.engine = Engine::restore(&self.store, self.boot, self.now).unwrap();
        self.set_clock(self.hour);
        let outdated = self
            .engine
            .outdated(self.engine.rules(), &self.engine.affected_by(self.engine.rules()));
        assert_eq!(outdated.len(), 0, "a restart outdates no facts");
    }

    pub(crate) fn prepare(&self, events: &[objects::Event]) -> Vec<Event> {
        let preparer = preparer(self.engine.rules());
        let prepare = |event: &objects::Event| {
            preparer.events(event.id.cluster, event.json().to_string().as_bytes()).unwrap()
        };
        events.iter().flat_map(prepare).collect()
    }

    /// Sends a snapshot in pages of two.
    pub(crate) fn snapshot(
        &mut self,
        scope: model::Scope,
        items: &[objects::Event],
        version: u64,
    ) -> IngestReply {
        let kind = GroupKind::new(scope.kind.group, scope.kind.name);
        let scope = Scope::new(scope.cluster, kind, scope.namespace.map(str::to_owned));
        let mut snapshot = Snapshot::new(scope.clone());
        for page in items.chunks(2) {
            let items: Value = page.iter().map(objects::Event::object_json).collect();
            let list = json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string();
            let listing = preparer(self.engine.rules()).list(&scope, list.as_bytes()).unwrap();
            self.engine.ingest_listed(&mut snapshot, listing.events, self.now).unwrap();
        }
        self.engine.finish_snapshot(snapshot, &wakegraph_engine::Version::Number(version), self.now)
    }

    /// Gives the names of the rules that changed.
    pub(crate) fn apply(&mut self, documents: &[Value]) -> Vec<String> {
        let body: Vec<_> = documents.iter().map(Value::to_string).collect();
        let body = body.join("\n");
        let change = self.engine.rules().apply(body.as_bytes());
        let change = change.unwrap_or_else(|error| panic!("{error}:\n{body}"));
        self.set_rules(change.rules);
        change.changed
    }

    /// Says whether the rule was deleted.
    pub(crate) fn delete_rule(&mut self, name: &str) -> bool {
        let rules = self.engine.rules();
        let without = rules.without_controller(name).or_else(|_| rules.without_edge_type(name));
        without.map(|rules| self.set_rules(rules)).is_ok()
    }

    fn set_rules(&mut self, rules: Rules) {
        self.flush();
        let rules = Arc::new(rules);
        let preparer = preparer(&rules);
        let outdated = self.engine.outdated(&rules, &self.engine.affected_by(&rules));
        let done = outdated.iter().map(|o| preparer.rederive(o, &self.store.bodies[&o.id()]));
        self.engine.set_rules(rules, done.collect::<Result<_, _>>().unwrap(), self.now).unwrap();
        self.set_clock(self.hour);
    }

    /// Reads a list of edges in small pages, and sorts it.
    pub(crate) fn edges(
        &self,
        query: impl Fn(
            &Engine,
            &Page,
        )
            -> Result<wakegraph_engine::Inquiry<List<Edge>>, wakegraph_engine::Error>,
    ) -> Vec<Edge> {
        let (mut edges, mut token) = (Vec::new(), None);
        loop {
            let page = query(&self.engine, &Page::new(7, token)).unwrap().answer(&self.engine);
            edges.extend(page.items);
            token = page.next;
            if token.is_none() {
                edges.sort();
                return edges;
            }
        }
    }
}

fn preparer(rules: &Arc<Rules>) -> Preparer {
    Preparer::new(rules.clone(), [7; 32])
}
