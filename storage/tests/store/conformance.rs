//! What every [`Store`] must do. `conformance::tests!(MyFixture)` holds an implementation to it.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde::{Serialize, Serializer};
use wakegraph_storage::{Batch, Error, Store, Table};

/// A place for one store, empty at first.
pub(crate) trait Fixture {
    type Store: Store;

    fn new() -> Self;

    /// Opens the store, whose previous handle has been dropped.
    fn open(&self) -> Self::Store;
}

macro_rules! tests {
    ($fixture:ty) => {
        $crate::conformance::tests!(
            $fixture:
            any_history_with_reopenings_matches_a_map,
            a_record_of_megabytes_with_a_long_key_reads_back,
            a_reader_sees_only_whole_commits,
            a_scan_stops_at_the_visitors_error,
            a_failed_commit_stores_nothing_and_fails_every_later_one
        );
    };
    ($fixture:ty: $($name:ident),+) => {
        $(#[test]
        fn $name() {
            $crate::conformance::$name::<$fixture>();
        })+
    };
}
pub(crate) use tests;

type Records = BTreeMap<Vec<u8>, Vec<u8>>;

pub(crate) fn records(store: &dyn Store, table: Table) -> Records {
    let mut records = Records::new();
    let mut add = |key: &[u8], value: &[u8]| {
        assert!(records.insert(key.to_vec(), value.to_vec()).is_none(), "{key:?} came twice");
        Ok(())
    };
    store.scan(table, &mut add).unwrap();
    records
}

pub(crate) fn put(table: Table, key: &[u8], value: &[u8]) -> Batch {
    let mut batch = Batch::default();
    batch.put_bytes(table, key, value.to_vec());
    batch
}

#[derive(Clone, Debug)]
enum Step {
    Write { table: Table, id: u32, value: Option<(usize, u8)> },
    Commit,
    Reopen,
}

fn step() -> impl Strategy<Value = Step> {
    // Most writes go to a few records of two tables, so that space has to be reclaimed.
    let table = prop_oneof![
        4 => Just(Table::Bodies),
        4 => Just(Table::Queues),
        1 => prop::sample::select(&Table::ALL[..]),
    ];
    let id = prop_oneof![16 => 0..3u32, 3 => 0..24u32, 1 => Just(u32::MAX)];
    let size = prop_oneof![0..3usize, 0..300usize, 4070..4100usize, 0..20_000usize];
    let value = prop::option::weighted(0.8, (size, any::<u8>()));
    prop_oneof![
        48 => (table, id, value).prop_map(|(table, id, value)| Step::Write { table, id, value }),
        12 => Just(Step::Commit),
        1 => Just(Step::Reopen),
    ]
}

fn key(table: Table, id: u32) -> Vec<u8> {
    match table {
        Table::Shapes | Table::States | Table::Bodies => id.to_be_bytes().to_vec(),
        // Each is a prefix of the next, and the first is empty.
        _ => vec![0; id.min(200) as usize],
    }
}

pub(crate) fn any_history_with_reopenings_matches_a_map<F: Fixture>() {
    let config = Config {
        cases: 16,
        rng_seed: RngSeed::Fixed(1),
        max_shrink_iters: 200,
        failure_persistence: None,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&prop::collection::vec(step(), 0..500), |steps| {
        play::<F>(&steps);
        Ok(())
    });
    outcome.unwrap();
}

fn play<F: Fixture>(steps: &[Step]) {
    let fixture = F::new();
    let mut store = fixture.open();
    let mut model = Table::ALL.map(|_| Records::new());
    let mut batch = Batch::default();
    for step in steps.iter().chain([&Step::Reopen]) {
        if let Step::Write { table, id, value } = *step {
            let (key, records) = (key(table, id), &mut model[table as usize]);
            if let Some((size, seed)) = value {
                let value: Vec<u8> = (0..size).map(|n| (n % 251) as u8 ^ seed).collect();
                batch.put_bytes(table, &key, value.clone());
                records.insert(key, value);
            } else {
                batch.delete(table, &key);
                records.remove(&key);
            }
            continue;
        }
        store.commit(std::mem::take(&mut batch)).unwrap();
        if matches!(step, Step::Reopen) {
            drop(store);
            store = fixture.open();
        }
        for (table, expected) in Table::ALL.into_iter().zip(&model) {
            assert!(records(&store, table) == *expected, "a scan of {table:?} differs");
            for key in (0..24).chain([u32::MAX]).map(|id| key(table, id)) {
                let found = store.get(table, &key).unwrap();
                assert!(found.as_ref() == expected.get(&key), "{key:?} in {table:?} differs");
            }
        }
    }
}

pub(crate) fn a_record_of_megabytes_with_a_long_key_reads_back<F: Fixture>() {
    let fixture = F::new();
    let key = vec![7; 2000];
    let value: Vec<u8> = (0..750_000u32).flat_map(u32::to_le_bytes).collect();
    fixture.open().commit(put(Table::Reports, &key, &value)).unwrap();
    assert!(fixture.open().get(Table::Reports, &key).unwrap() == Some(value));
}

pub(crate) fn a_reader_sees_only_whole_commits<F: Fixture>() {
    let fixture = F::new();
    let store = fixture.open();
    let commit = |round: u8| {
        let mut batch = Batch::default();
        for id in 0..8u32 {
            batch.put_bytes(Table::Bodies, &id.to_be_bytes(), vec![round; 3000]);
        }
        store.commit(batch).unwrap();
    };
    commit(0);
    let done = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            let mut round = 0;
            while round < 100 && !done.load(Ordering::Relaxed) {
                let values: Vec<_> = records(&store, Table::Bodies).into_values().collect();
                assert!(values[0][0] >= round, "a scan went back in time");
                round = values[0][0];
                assert!(values == vec![vec![round; 3000]; 8], "a scan mixed two commits");
                let value = store.get(Table::Bodies, &[0; 4]).unwrap().unwrap();
                assert!(value[0] >= round && value == vec![value[0]; 3000]);
            }
        });
        let written = scope.spawn(|| (1..=100).for_each(commit)).join();
        done.store(true, Ordering::Relaxed);
        written.unwrap();
    });
}

pub(crate) fn a_scan_stops_at_the_visitors_error<F: Fixture>() {
    let fixture = F::new();
    let store = fixture.open();
    store.commit(put(Table::Rules, b"a", b"1")).unwrap();
    store.commit(put(Table::Rules, b"b", b"2")).unwrap();
    let mut visits = 0;
    let outcome = store.scan(Table::Rules, &mut |_, _| {
        visits += 1;
        Err(Error::Damaged("enough".into()))
    });
    assert!(matches!(outcome, Err(Error::Damaged(cause)) if cause == "enough"));
    assert_eq!(visits, 1);
}

struct Unstorable;

impl Serialize for Unstorable {
    fn serialize<S: Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
        Err(serde::ser::Error::custom("not today"))
    }
}

pub(crate) fn a_failed_commit_stores_nothing_and_fails_every_later_one<F: Fixture>() {
    let fixture = F::new();
    let store = fixture.open();
    store.commit(put(Table::Meta, b"before", b"1")).unwrap();

    let mut unstorable = Batch::default();
    unstorable.put(Table::Queues, b"key", &Unstorable);
    let mut batch = put(Table::Meta, b"during", b"2");
    batch.merge(unstorable);
    assert!(matches!(store.commit(batch), Err(Error::Unstorable(_))));
    for later in [put(Table::Meta, b"after", b"3"), Batch::default()] {
        let error = store.commit(later).unwrap_err();
        assert!(matches!(&error, Error::Stopped(cause) if cause.contains("not today")), "{error}");
    }

    drop(store);
    assert_eq!(records(&fixture.open(), Table::Meta).into_keys().collect::<Vec<_>>(), [b"before"]);
}
