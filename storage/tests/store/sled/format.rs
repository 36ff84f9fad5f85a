//! What is in sled, as the modules of `sled_store` describe it.

use std::fs::{self, File};

use wakegraph_storage::{Batch, Store, Table};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::Dir;
use crate::conformance::{Fixture, put, records};

const FIRST_BODIES_PAGE: [u8; 9] = [9, 0, 0, 0, 0, 0, 0, 0, 0];

fn with_sled<T>(dir: &Dir, action: impl FnOnce(&sled::Db) -> T) -> T {
    // sled's threads may hold its lock for a moment after it is dropped.
    let file = File::open(dir.path().join("sled/db")).unwrap();
    file.lock().and_then(|()| file.unlock()).unwrap();
    let db = sled::open(dir.path().join("sled")).unwrap();
    let outcome = action(&db);
    db.flush().unwrap();
    outcome
}

pub(super) fn checksummed(key: &[u8], content: &[u8]) -> (Vec<u8>, Vec<u8>) {
    let checksum = xxh3_64_with_seed(content, xxh3_64(key)).to_le_bytes();
    (key.to_vec(), [&checksum, content].concat())
}

pub(super) fn pages(dir: &Dir) -> Vec<(Vec<u8>, Vec<u8>)> {
    with_sled(dir, |db| {
        db.iter().map(Result::unwrap).map(|(key, page)| (key.to_vec(), page.to_vec())).collect()
    })
}

/// If this fails, stores in the field no longer open: the change needs a new format version.
#[test]
fn format_2_is_these_bytes() {
    let dir = Dir::new();
    let store = dir.open();
    store.commit(put(Table::Bodies, &[0, 0, 0, 7], &[b'x'; 200])).unwrap();
    let mut deletion = Batch::default();
    deletion.delete(Table::Bodies, &[0, 0, 0, 7]);
    store.commit(deletion).unwrap();
    drop(store);

    let root = [&[2, 11][..], &[0; 27], &[0, 0, 213], &[0; 3]].concat();
    let log = [&[4, 0xc9, 1, 0, 0, 0, 7][..], &[b'x'; 200], &[4, 0, 0, 0, 0, 7]].concat();
    assert_eq!(pages(&dir), [checksummed(&[0], &root), checksummed(&FIRST_BODIES_PAGE, &log)]);
    let read = |name| fs::read_to_string(dir.path().join(name)).unwrap();
    assert_eq!(read("format"), "wakegraph store, format 2\n");
    assert_eq!(read("commits"), "00000000000000000002\n");
    assert_eq!(
        format!("{:?}", Table::ALL.map(|table| (table as u8, table))),
        "[(0, Meta), (1, Positions), (2, Collections), (3, Queues), (4, Reports), (5, Rules), \
         (6, Dictionaries), (7, Shapes), (8, States), (9, Bodies), (10, Statuses)]"
    );
}

#[test]
fn a_changed_or_missing_page_is_named_and_can_be_put_back() {
    let dir = Dir::new();
    dir.open().commit(put(Table::Bodies, &[0; 4], &[1; 10_000])).unwrap();
    let page = with_sled(&dir, |db| db.remove(FIRST_BODIES_PAGE).unwrap().unwrap());
    assert!(dir.refusal().starts_with("the store is damaged: page 0 of table Bodies is missing"));

    let mut changed = page.to_vec();
    changed[100] ^= 1;
    with_sled(&dir, |db| db.insert(FIRST_BODIES_PAGE, changed).unwrap());
    assert!(dir.refusal().contains("is damaged: page 0 of table Bodies fails its checksum"));

    with_sled(&dir, |db| db.insert(FIRST_BODIES_PAGE, page).unwrap());
    assert_eq!(dir.open().get(Table::Bodies, &[0; 4]).unwrap().unwrap(), [1; 10_000]);
}

#[test]
fn churn_leaves_pages_in_proportion_to_the_live_records_and_no_blob_files() {
    const LIVE_BYTES: usize = 500 * 1000;
    let dir = Dir::new();
    let store = dir.open();
    let commit = |ids: std::ops::Range<u32>| {
        let mut batch = Batch::default();
        ids.for_each(|id| batch.put_bytes(Table::States, &id.to_be_bytes(), vec![id as u8; 1000]));
        store.commit(batch).unwrap();
    };
    commit(0..500);
    (0..200).for_each(|_| commit(0..50));
    assert_eq!(records(&store, Table::States).len(), 500);
    drop(store);

    assert_eq!(fs::read_dir(dir.path().join("sled/blobs")).unwrap().count(), 0);
    let sizes: Vec<_> = pages(&dir).iter().map(|(_, page)| page.len()).collect();
    assert_eq!(sizes.iter().max(), Some(&4088));
    assert!(sizes.iter().sum::<usize>() < LIVE_BYTES * 5 / 2);
}

#[test]
fn a_scan_holds_up_no_commit_and_sees_none_of_them() {
    let dir = Dir::new();
    let store = dir.open();
    let fill = |byte: u8| {
        let mut batch = Batch::default();
        (0..100u32)
            .for_each(|id| batch.put_bytes(Table::States, &id.to_be_bytes(), vec![byte; 999]));
        store.commit(batch).unwrap();
    };
    fill(0);
    let mut seen = 0;
    let mut overwrite_all = |_: &[u8], value: &[u8]| {
        assert_eq!(value, [0; 999]);
        seen += 1;
        if seen % 20 == 1 {
            fill(seen);
        }
        Ok(())
    };
    store.scan(Table::States, &mut overwrite_all).unwrap();
    assert_eq!(seen, 100);

    // Cleaning waited for the scan, and now catches up.
    (0..5).for_each(fill);
    drop(store);
    assert!(pages(&dir).len() < 70);
}

#[test]
fn deleting_every_record_frees_their_pages() {
    let dir = Dir::new();
    let (mut puts, mut deletions) = (Batch::default(), Batch::default());
    for key in (0..500u32).map(u32::to_be_bytes) {
        puts.put_bytes(Table::Shapes, &key, vec![0; 1000]);
        deletions.delete(Table::Shapes, &key);
    }
    dir.open().commit(puts).unwrap();
    dir.open().commit(deletions).unwrap();
    assert!(pages(&dir).len() < 10);
}
