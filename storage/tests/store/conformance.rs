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

    /// How many random histories it has time for.
    const HISTORIES: u32 = 16;

    fn new() -> Self;

    /// Opens the store, whose previous handle has been dropped.
    fn open(&self) -> Self::Store;
}

/// Attributes before the fixture go on each test.
macro_rules! tests {
    (@each $attributes:tt $fixture:ty: $($name:ident)+) => {
        $($crate::conformance::tests!(@one $attributes $fixture: $name);)+
    };
    (@one [$($attribute:tt)*] $fixture:ty: $name:ident) => {
        #[test]
        $($attribute)*
        fn $name() {
            $crate::conformance::$name::<$fixture>();
        }
    };
    ($(#[$attribute:meta])* $fixture:ty) => {
        $crate::conformance::tests!(
            @each [$(#[$attribute])*] $fixture:
            any_history_with_reopenings_matches_a_map
            a_record_of_megabytes_with_a_long_key_reads_back
            long_keys_that_differ_only_at_the_end_stay_apart
            a_commit_of_many_records_reads_back
            a_reader_sees_only_whole_commits
            a_scan_stops_at_the_visitors_error
            a_failed_commit_stores_nothing_and_fails_every_later_one
        );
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
    batch.put_bytes(table, key, value);
    batch
}

#[derive(Clone, Debug)]
enum Step {
    Write { table: Table, id: u32, value: Option<(usize, u8)> },
    Commit,
    Reopen,
}

fn step() -> impl Strategy<Value = Step> {
    // Most writes go to a few records of three tables, so that space has to be reclaimed.
    let table = prop_oneof![
        4 => Just(Table::Bodies),
        2 => Just(Table::Queues),
        2 => Just(Table::Reports),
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
        Table::Shapes | Table::States | Table::Bodies | Table::Statuses => {
            id.to_be_bytes().to_vec()
        }
        // Each is a prefix of the next, and the first is empty.
        _ => vec![0; id.min(200) as usize],
    }
}

pub(crate) fn any_history_with_reopenings_matches_a_map<F: Fixture>() {
    let config = Config {
        cases: F::HISTORIES,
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

pub(crate) fn long_keys_that_differ_only_at_the_end_stay_apart<F: Fixture>() {
    let fixture = F::new();
    let store = fixture.open();
    // Scrambled, so that no compression makes them short.
    let long: Vec<u8> =
        (0..2500u32).flat_map(|n| n.wrapping_mul(0x9e37_79b9).to_le_bytes()).collect();
    let keys = [511, 512, 513, 528, 9998, 9999, 10_000].map(|length| &long[..length]);
    let mut expected = Records::new();
    for (key, value) in keys.into_iter().zip(0..) {
        store.commit(put(Table::Positions, key, &[value])).unwrap();
        expected.insert(key.to_vec(), vec![value]);
    }
    let mut batch = Batch::default();
    batch.delete(Table::Positions, keys[5]);
    store.commit(batch).unwrap();
    expected.remove(keys[5]);

    assert!(records(&store, Table::Positions) == expected);
    for key in keys {
        assert_eq!(store.get(Table::Positions, key).unwrap().as_ref(), expected.get(key));
    }
}

pub(crate) fn a_commit_of_many_records_reads_back<F: Fixture>() {
    let fixture = F::new();
    let record = |id: u32| (id.to_be_bytes().to_vec(), id.to_le_bytes().to_vec());
    let expected: Records = (0..45_000).map(record).collect();
    let mut batch = Batch::default();
    expected.iter().for_each(|(key, value)| batch.put_bytes(Table::States, key, value.clone()));
    fixture.open().commit(batch).unwrap();
    assert!(records(&fixture.open(), Table::States) == expected);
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
    assert_eq!(records(&store, Table::Rules).len(), 2);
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

    let mut batch = put(Table::Meta, b"during", b"2");
    batch.put(Table::Queues, b"key", &Unstorable);
    assert!(matches!(store.commit(batch), Err(Error::Unstorable(_))));
    for later in [put(Table::Meta, b"after", b"3"), Batch::default()] {
        let error = store.commit(later).unwrap_err();
        assert!(matches!(&error, Error::Stopped(cause) if cause.contains("not today")), "{error}");
    }

    drop(store);
    assert_eq!(records(&fixture.open(), Table::Meta).into_keys().collect::<Vec<_>>(), [b"before"]);
}
