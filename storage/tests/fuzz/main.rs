//! Feeds damaged records, bodies and pages to the code that reads them.
//!
//! None may panic or allocate out of proportion. `PROPTEST_CASES` sets the number of cases for each
//! test, and `PROPTEST_RNG_SEED` picks others.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use wakegraph_storage::{Batch, Bodies, Error, SledStore, Store, Table, decode};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

const CASES: u32 = 500;
/// The most that reading a few hundred bytes may hold at once.
const MAX_ALLOCATED: u64 = 16 << 20;

type Record = (u64, String, Vec<Option<Vec<u16>>>, BTreeMap<String, bool>);
type Damage = Vec<(Index, u8)>;

/// Runs one in `rarity` of the cases.
fn check<S: Strategy>(rarity: u32, strategy: S, property: impl Fn(S::Value)) {
    let mut config =
        Config { failure_persistence: None, max_shrink_iters: 50, ..Config::default() };
    let cases = if std::env::var_os("PROPTEST_CASES").is_some() { config.cases } else { CASES };
    config.cases = cases.div_ceil(rarity);
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
    let outcome = TestRunner::new(config).run(&strategy, |case| {
        property(case);
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

/// Small bytes are lengths and tags, and large ones announce a wider integer.
fn damage() -> impl Strategy<Value = Damage> {
    let byte = prop_oneof![0..4u8, 250..=255u8, any::<u8>()];
    prop::collection::vec((any::<Index>(), byte), 1..4)
}

fn inflict(damage: &Damage, bytes: &mut [u8]) {
    damage.iter().for_each(|(at, byte)| *at.get_mut(bytes) = *byte);
}

#[track_caller]
fn assert_read_or_damaged<T>(read: impl FnOnce() -> Result<T, Error>) {
    let allocated = allocation_counter::measure(|| match read() {
        Ok(_) | Err(Error::Damaged(_)) => {}
        Err(other) => panic!("{other}"),
    });
    assert!(allocated.bytes_max <= MAX_ALLOCATED, "it held {} bytes", allocated.bytes_max);
}

#[test]
fn a_record_reads_back_and_a_damaged_one_is_read_or_refused() {
    let lists =
        prop::collection::vec(prop::option::of(prop::collection::vec(any::<u16>(), 0..4)), 0..4);
    let map = prop::collection::btree_map("[a-z]{0,6}", any::<bool>(), 0..3);
    check(1, ((any::<u64>(), ".{0,8}", lists, map), damage()), |(record, damage)| {
        let mut batch = Batch::default();
        batch.put(Table::Meta, b"", &record);
        let mut bytes = batch.writes(Table::Meta).next().unwrap().1.unwrap().to_vec();
        assert_eq!(decode::<Record>(&bytes).unwrap(), record);
        inflict(&damage, &mut bytes);
        assert_read_or_damaged(|| decode::<Record>(&bytes));
    });
}

#[test]
fn a_body_reads_back_and_a_damaged_one_is_read_or_refused() {
    let dir = tempfile::tempdir().unwrap();
    let store = SledStore::open(dir.path()).unwrap();
    let bodies = Bodies::load(&store).unwrap();
    // The first kind soon earns a dictionary.
    let kind = prop_oneof![Just("Pod".to_owned()), "[A-Z]{3}"];
    let part = r#"(\{"name":"[a-c]{0,9}"\},){1,30}"#;
    let table = prop_oneof![Just(Table::Bodies), Just(Table::Statuses)];
    check(1, (kind, part, table, damage()), |(kind, part, table, damage)| {
        let [mut sound, mut damaged] = [(); 2].map(|()| Batch::default());
        bodies.delete(&mut sound, 0);
        bodies.put(&mut sound, 0, ("", &kind), Some(part.as_bytes()), part.as_bytes());
        store.commit(sound).unwrap();
        assert_eq!(bodies.get(&store, 0).unwrap().unwrap(), part.repeat(2).as_bytes());
        let mut stored = store.get(table, &[0; 4]).unwrap().unwrap();
        inflict(&damage, &mut stored);
        damaged.put_bytes(table, &[0; 4], stored);
        store.commit(damaged).unwrap();
        assert_read_or_damaged(|| bodies.get(&store, 0));
    });
}

/// A store with a few small records.
fn small_store() -> tempfile::TempDir {
    let dir = tempfile::tempdir().unwrap();
    let mut batch = Batch::default();
    for (table, id) in [(Table::Rules, 0), (Table::States, 1), (Table::States, 2u32)] {
        batch.put_bytes(table, &id.to_be_bytes(), vec![1; 5]);
    }
    SledStore::open(dir.path()).unwrap().commit(batch).unwrap();
    dir
}

/// Changes one page, the root being the first, and gives it a checksum that holds.
fn forge(dir: &Path, page: usize, change: impl FnOnce(&mut [u8])) {
    // sled's threads may hold its lock for a moment after it is dropped.
    let file = File::open(dir.join("sled/db")).unwrap();
    file.lock().and_then(|()| file.unlock()).unwrap();
    let db = sled::open(dir.join("sled")).unwrap();
    let (key, value) = db.iter().nth(page).unwrap().unwrap();
    let mut content = value[8..].to_vec();
    change(&mut content);
    let checksum = xxh3_64_with_seed(&content, xxh3_64(&key)).to_le_bytes();
    db.insert(key, [&checksum[..], &content].concat()).unwrap();
    db.flush().unwrap();
}

#[test]
fn a_store_with_a_damaged_root_or_entry_is_refused_or_takes_writes_as_usual() {
    check(25, (0..3usize, damage()), |(page, damage)| {
        let dir = small_store();
        forge(dir.path(), page, |content| inflict(&damage, content));
        let store = match SledStore::open(dir.path()) {
            Ok(store) => store,
            // The last is how a panic is reported.
            Err(Error::Damaged(cause)) => return assert!(!cause.contains("cannot recover")),
            Err(other) => panic!("{other}"),
        };
        let mut batch = Batch::default();
        Table::ALL.iter().for_each(|&table| batch.put_bytes(table, b"last", vec![7]));
        store.commit(batch).unwrap();
        drop(store);
        let store = SledStore::open(dir.path()).unwrap();
        for table in Table::ALL {
            store.scan(table, &mut |_, _| Ok(())).unwrap();
            assert_eq!(store.get(table, b"last").unwrap(), Some(vec![7]));
        }
    });
}

#[test]
fn a_short_record_that_claims_a_long_string_allocates_little() {
    assert_read_or_damaged(|| decode::<String>(&[252, 0, 0, 0, 0x30, b'a']));
}

#[test]
fn a_short_body_that_claims_to_be_long_allocates_little() {
    let dir = tempfile::tempdir().unwrap();
    let store = SledStore::open(dir.path()).unwrap();
    let bodies = Bodies::load(&store).unwrap();
    let zstd: &[u8] = &[1, 0x28, 0xb5, 0x2f, 0xfd, 0xa0, 0, 0, 0, 0x30, 1, 0, 0];
    let (lz4, sound): (&[u8], &[u8]) = (&[1, 0, 0, 0, 0x30, 0x10, b'a'], &[0]);
    for (head, tail) in [(zstd, sound), (sound, lz4)] {
        let mut batch = Batch::default();
        batch.put_bytes(Table::Bodies, &[0; 4], head);
        batch.put_bytes(Table::Statuses, &[0; 4], tail);
        store.commit(batch).unwrap();
        assert_read_or_damaged(|| bodies.get(&store, 0));
    }
}

#[test]
fn a_root_whose_bounds_do_not_fit_the_pages_is_refused() {
    // After the two counts, each table has its first page, its head and its tail.
    let rules = 2 + 3 * Table::Rules as usize;
    let bodies = 2 + 3 * Table::Bodies as usize;
    for (at, byte) in [(2, 9), (3, 9), (bodies, 9), (rules, 1), (rules + 1, 99), (rules + 2, 5)] {
        let dir = small_store();
        forge(dir.path(), 0, |root| root[at] = byte);
        let error = SledStore::open(dir.path()).unwrap_err().to_string();
        assert!(error.starts_with("the store is damaged: the bounds of table"), "{at}: {error}");
    }
}
