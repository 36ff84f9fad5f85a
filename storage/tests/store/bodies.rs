//! Body compression and its dictionaries.

use std::sync::Mutex;
use std::thread;

use wakegraph_storage::{Batch, Bodies, Error, SledStore, Store, Table};

use crate::conformance::records;

/// Bodies that have much in common with each other, and little repetition within.
fn body(number: usize) -> Vec<u8> {
    let field = |n: u64| format!(r#""{:x}":{n},"#, n.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    format!(r#"{{{}"name":"web-{number}"}}"#, (0..60).map(field).collect::<String>()).into_bytes()
}

fn with_store(test: impl FnOnce(&SledStore, Bodies)) {
    let dir = tempfile::tempdir().unwrap();
    let store = SledStore::open(dir.path()).unwrap();
    test(&store, Bodies::load(&store).unwrap());
}

/// Compresses enough bodies for the kind to earn a dictionary, and returns the last.
fn train(bodies: &Bodies, kind: &str) -> Vec<u8> {
    for number in 0..100 {
        bodies.compress("", kind, &body(number));
    }
    bodies.compress("", kind, &body(100))
}

fn save(bodies: &Bodies, store: &SledStore) {
    let mut batch = Batch::default();
    bodies.save(&mut batch);
    store.commit(batch).unwrap();
}

#[test]
fn a_dictionary_shrinks_later_bodies_and_is_saved_once() {
    with_store(|store, bodies| {
        let first = bodies.compress("", "Pod", &body(0));
        let last = train(&bodies, "Pod");
        assert!(last.len() * 10 < first.len(), "{} against {}", last.len(), first.len());
        save(&bodies, store);

        let loaded = Bodies::load(store).unwrap();
        assert_eq!(loaded.decompress(&first).unwrap(), body(0));
        assert_eq!(loaded.decompress(&last).unwrap(), body(100));
        assert_eq!(loaded.compress("", "Pod", &body(100)), last);
        let mut batch = Batch::default();
        bodies.save(&mut batch);
        loaded.save(&mut batch);
        assert!(batch.is_empty());
    });
}

#[test]
fn a_body_is_readable_from_the_commit_that_saves_after_it_on_any_thread() {
    with_store(|store, bodies| {
        let committer = Mutex::new(());
        let work = || {
            for number in 0..200 {
                let stored = bodies.compress("", ["Pod", "Node", "Job"][number % 3], &body(number));
                let _turn = committer.lock().unwrap();
                save(&bodies, store);
                assert_eq!(Bodies::load(store).unwrap().decompress(&stored).unwrap(), body(number));
            }
        };
        thread::scope(|scope| {
            scope.spawn(work);
            scope.spawn(work);
        });
        assert_eq!(records(store, Table::Dictionaries).len(), 3);
    });
}

#[test]
fn dictionaries_are_bounded_in_number_and_size() {
    with_store(|store, bodies| {
        let large = body(0).repeat(20);
        for kind in (0..135).map(|number| format!("Kind{number}")) {
            bodies.compress("", &kind, &large);
            assert_eq!(bodies.decompress(&train(&bodies, &kind)).unwrap(), body(100));
        }
        save(&bodies, store);
        let dictionaries = records(store, Table::Dictionaries);
        assert_eq!(dictionaries.len(), 128);
        assert!(dictionaries.values().all(|record| record.len() < 16 * 1024 + 32));
    });
}

#[test]
fn any_bytes_come_back_even_those_that_look_like_a_trained_dictionary() {
    with_store(|_, bodies| {
        let magic = [0x37, 0xa4, 0x30, 0xec].repeat(50);
        for (kind, body) in [("Empty", &[][..]), ("Tiny", b"{}"), ("Magic", &magic)] {
            for _ in 0..100 {
                assert_eq!(bodies.decompress(&bodies.compress("", kind, body)).unwrap(), body);
            }
        }
    });
}

#[test]
fn a_cut_body_or_one_without_its_dictionary_is_damaged() {
    with_store(|store, bodies| {
        let stored = train(&bodies, "Pod");
        for length in 0..stored.len() {
            assert!(matches!(bodies.decompress(&stored[..length]), Err(Error::Damaged(_))));
        }
        let error = Bodies::load(store).unwrap().decompress(&stored).unwrap_err();
        assert_eq!(error.to_string(), "the store is damaged: compression dictionary 2 is missing");
    });
}

#[test]
fn a_gap_in_the_stored_dictionaries_is_damage() {
    with_store(|store, bodies| {
        train(&bodies, "Pod");
        train(&bodies, "Node");
        let mut batch = Batch::default();
        bodies.save(&mut batch);
        batch.delete(Table::Dictionaries, &[2]);
        store.commit(batch).unwrap();
        assert!(matches!(Bodies::load(store), Err(Error::Damaged(_))));
    });
}
