//! Stored records, in the store's own encoding.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::sample::Index;
use serde::Serialize;
use serde::de::DeserializeOwned;
use wakegraph_engine::{Body, Engine, Rules, Sink, Source, Table, Take, Time};
use wakegraph_storage::{self as storage, Batch};

use crate::mutation::Edit;
use crate::{check, preparer};

const RULES: &str = "
- {kind: EdgeType, name: e, from: Pod, to: Pod, selector: spec.picks, namespaceSelector: spec.picks}
- {kind: Controller, name: c, for: Pod, debounce: 1s, watches: [{via: e}, {via: k8s.pod-node}]}";

const OBJECTS: &str = "
- {apiVersion: v1, kind: Node, metadata: {name: n, resourceVersion: '3'}}
- {apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {v: a}}}
- {apiVersion: v1, kind: Pod, metadata: {name: a, uid: u, labels: {v: a}}, spec: {nodeName: n}}
- {apiVersion: v1, kind: Pod, metadata: {name: b, resourceVersion: x}, spec: {picks: 'v in (a),!w'}}
- {apiVersion: v1, kind: Pod, metadata: {name: c}}
- {type: DELETED, object: {apiVersion: v1, kind: Pod, metadata: {name: c, resourceVersion: '9'}}}";

#[derive(Clone, Default)]
pub(crate) struct Records(Vec<(Table, Vec<u8>)>);

impl Records {
    pub(crate) fn of(mut engine: Engine) -> Self {
        let mut records = Self::default();
        engine.flush(&mut records);
        records.0.sort();
        records
    }
}

impl Sink for Records {
    fn put<T: Serialize>(&mut self, table: Table, key: &[u8], record: &T) {
        let mut batch = Batch::default();
        batch.put(storage::Table::Meta, key, record);
        let (_, bytes) = batch.writes(storage::Table::Meta).next().unwrap();
        self.0.push((table, bytes.unwrap().to_vec()));
    }

    // There is one flush, so nothing to delete, and a restart reads no body.
    fn delete(&mut self, _: Table, _: &[u8]) {}
    fn put_body(&mut self, _: u32, _: Body) {}
    fn delete_body(&mut self, _: u32) {}
}

impl Source for Records {
    type Error = storage::Error;

    fn scan<T: DeserializeOwned + Send>(
        &self,
        table: Table,
        mut visit: impl FnMut(T),
    ) -> Result<(), Self::Error> {
        let mut records = self.0.iter().filter(|(of, _)| *of == table);
        records.try_for_each(|(_, bytes)| storage::decode(bytes).map(&mut visit))
    }
}

fn sound() -> Records {
    let rules = Arc::new(Rules::builtin().apply(RULES.as_bytes()).unwrap().rules);
    let events = preparer(&rules).events("default", OBJECTS.as_bytes()).unwrap();
    let mut engine = Engine::new(1);
    engine.set_rules(rules, Vec::new(), Time::default()).unwrap();
    engine.ingest(events, Time::default()).unwrap();
    Records::of(engine)
}

#[test]
fn damaged_records_are_refused_as_such_or_give_an_engine_that_runs() {
    let sound = sound();
    assert_eq!(Engine::restore(&sound, 2, Time::default()).unwrap().object_count(), 4);
    // Small bytes are lengths, tags and ids, and the largest announce a wider integer.
    let byte = prop_oneof![0..6u8, 250..=255u8, any::<u8>()];
    let edits = prop::collection::vec(
        any::<(Index, Index)>().prop_flat_map(move |it| (Just(it), byte.clone())),
        1..3,
    );
    check(edits, |edits| {
        let mut records = sound.clone();
        for ((record, at), byte) in edits {
            Edit::Overwrite(*at, *byte).apply(&mut record.get_mut(&mut records.0).1);
        }
        match Engine::restore(&records, 2, Time::default()) {
            Err(error) => assert!(error.to_string().starts_with("the store is damaged"), "{error}"),
            Ok(mut engine) => {
                let later = Time::default() + std::time::Duration::from_secs(5);
                let leased = engine.lease("c", &Take::new(None, 10), later).unwrap_or_default();
                assert!(leased.len() <= 5);
                engine.flush(&mut Records::default());
            }
        }
    });
}

#[test]
fn a_queue_page_that_claims_a_long_list_allocates_little() {
    let sound = sound();
    let page = sound.0.iter().position(|(table, _)| *table == Table::Queues).unwrap();
    for at in 0..sound.0[page].1.len() {
        let mut records = sound.clone();
        records.0[page].1.splice(at..=at, [252, 0, 0, 0, 2]);
        let restore = || drop(Engine::restore(&records, 2, Time::default()));
        assert!(allocation_counter::measure(restore).bytes_max <= crate::MAX_ALLOCATED, "{at}");
    }
}
