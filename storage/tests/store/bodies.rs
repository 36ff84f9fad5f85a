//! Bodies, their compression and its dictionaries.

use wakegraph_storage::{Batch, Bodies, Error, SledStore, Store, Table};

use crate::conformance::records;

/// Parts that have much in common with each other, and little repetition within.
fn part(number: u32) -> Vec<u8> {
    let field = |n: u64| format!(r#""{:x}":{n},"#, n.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    format!(r#"{{{}"name":"web-{number}"}}"#, (0..60).map(field).collect::<String>()).into_bytes()
}

struct Rig {
    bodies: Bodies,
    store: SledStore,
    _dir: tempfile::TempDir,
}

impl Rig {
    fn new() -> Self {
        let dir = tempfile::tempdir().unwrap();
        let store = SledStore::open(dir.path()).unwrap();
        Self { bodies: Bodies::load(&store).unwrap(), store, _dir: dir }
    }

    /// Commits, and says which tables that wrote to.
    fn commit(&self, fill: impl FnOnce(&mut Batch)) -> Vec<Table> {
        let mut batch = Batch::default();
        fill(&mut batch);
        let tables = Table::ALL.into_iter().filter(|&it| batch.writes(it).any(|it| it.1.is_some()));
        let tables = tables.collect();
        self.store.commit(batch).unwrap();
        tables
    }

    fn put(&self, head: Option<&[u8]>, tail: &[u8]) -> Vec<Table> {
        self.commit(|batch| self.bodies.put(batch, 0, ("", "Pod"), head, tail))
    }

    /// Stores bodies 0 to 100, which is enough for the kind to earn a dictionary.
    fn train(&self, kind: &str) {
        self.commit(|batch| {
            (0..=100).for_each(|id| self.bodies.put(batch, id, ("", kind), Some(&part(id)), b""));
        });
    }

    /// Reads as the next start would.
    fn get(&self, id: u32) -> Result<Option<Vec<u8>>, Error> {
        Bodies::load(&self.store)?.get(&self.store, id)
    }

    fn stored(&self, id: u32) -> Vec<u8> {
        self.store.get(Table::Bodies, &id.to_be_bytes()).unwrap().unwrap()
    }
}

#[test]
fn a_head_is_written_only_when_it_changes() {
    let (rig, both) = (Rig::new(), [Table::Bodies, Table::Statuses]);
    let body = || rig.get(0).unwrap().map(|it| String::from_utf8(it).unwrap());
    assert_eq!((rig.put(Some(b"a"), b"1"), body()), (both.into(), Some("a1".into())));
    assert_eq!((rig.put(Some(b"a"), b"2"), body()), (vec![Table::Statuses], Some("a2".into())));
    assert_eq!((rig.put(None, b"3"), body()), (vec![Table::Statuses], Some("a3".into())));
    assert_eq!((rig.put(Some(b"b"), b""), body()), (vec![Table::Bodies], Some("b".into())));
    rig.put(Some(b"b"), b"4");
    rig.commit(|batch| rig.bodies.delete(batch, 0));
    assert_eq!((records(&rig.store, Table::Statuses).len(), body()), (0, None));
    assert_eq!((rig.put(Some(b"b"), b"4"), body()), (both.into(), Some("b4".into())));
}

#[test]
fn a_dictionary_shrinks_later_bodies_and_is_saved_once() {
    let mut rig = Rig::new();
    rig.train("Pod");
    let (first, last) = (rig.stored(0), rig.stored(100));
    assert!(last.len() * 10 < first.len(), "{} against {}", last.len(), first.len());

    rig.bodies = Bodies::load(&rig.store).unwrap();
    assert_eq!(rig.put(Some(&part(100)), b""), [Table::Bodies]);
    assert_eq!(rig.stored(0), last);
}

#[test]
fn a_dictionary_shrinks_later_tails_too() {
    let rig = Rig::new();
    let sizes = Vec::from_iter((0..100).map(|number| {
        rig.put(Some(b"{"), &part(number));
        rig.store.get(Table::Statuses, &[0; 4]).unwrap().unwrap().len()
    }));
    assert!(sizes[99] * 10 < sizes[0], "{sizes:?}");
    assert_eq!(rig.get(0).unwrap().unwrap()[1..], part(99));
}

#[test]
fn a_body_is_readable_from_the_commit_that_holds_it() {
    let rig = Rig::new();
    for id in 0..200 {
        let kind = ["Pod", "Node", "Job"][id as usize % 3];
        rig.commit(|batch| rig.bodies.put(batch, id, ("", kind), Some(&part(id)), &part(!id)));
        assert_eq!(rig.get(id).unwrap(), Some([part(id), part(!id)].concat()));
    }
    assert_eq!(records(&rig.store, Table::Dictionaries).len(), 6);
}

#[test]
fn dictionaries_are_bounded_in_number_and_size() {
    let (rig, large) = (Rig::new(), part(0).repeat(20));
    let mut batch = Batch::default();
    for kind in (0..255).map(|number| format!("Kind{number}")) {
        rig.bodies.put(&mut batch, 0, ("", &kind), Some(&large), b"");
        for end in (200..270).rev() {
            rig.bodies.put(&mut batch, 0, ("", &kind), Some(&large[..end]), b"");
        }
    }
    rig.store.commit(batch).unwrap();
    assert_eq!(rig.get(0).unwrap().unwrap(), large[..200]);
    let dictionaries = records(&rig.store, Table::Dictionaries);
    assert_eq!(dictionaries.len(), 250);
    assert!(dictionaries.values().all(|record| record.len() < 16 * 1024 + 32));
}

#[test]
fn any_bytes_come_back_even_those_that_look_like_a_trained_dictionary() {
    let (rig, magic) = (Rig::new(), [0x37, 0xa4, 0x30, 0xec].repeat(50));
    for (kind, part) in [("Empty", &[][..]), ("Tiny", b"{}"), ("Magic", &magic)] {
        rig.commit(|batch| {
            (0..100).for_each(|id| rig.bodies.put(batch, id, ("", kind), Some(part), part));
        });
        assert_eq!(
            [0, 99].map(|id| rig.get(id).unwrap().unwrap()),
            [part.repeat(2), part.repeat(2)]
        );
    }
}

#[test]
fn a_cut_body_or_one_without_its_dictionary_is_damaged() {
    let rig = Rig::new();
    rig.train("Pod");
    for (table, stored) in [(Table::Statuses, None), (Table::Bodies, Some(rig.stored(100)))] {
        rig.put(None, &part(0).repeat(2));
        let stored = stored.or(rig.store.get(table, &[0; 4]).unwrap()).unwrap();
        assert!(stored[0] > 0, "it is compressed");
        for length in (0..stored.len()).filter(|it| *it < 20 || stored.len() - it < 40) {
            rig.commit(|batch| batch.put_bytes(table, &[0; 4], &stored[..length]));
            assert!(matches!(rig.get(0), Err(Error::Damaged(_))), "{table:?} {length}");
        }
    }
    rig.commit(|batch| batch.delete(Table::Dictionaries, &[2]));
    let error = rig.get(100).unwrap_err();
    assert_eq!(error.to_string(), "the store is damaged: compression dictionary 2 is missing");
}

#[test]
fn a_gap_in_the_stored_dictionaries_is_damage() {
    let rig = Rig::new();
    rig.train("Pod");
    rig.commit(|batch| (0..=100).for_each(|id| rig.bodies.delete(batch, id)));
    rig.train("Node");
    rig.commit(|batch| batch.delete(Table::Dictionaries, &[2]));
    assert!(matches!(Bodies::load(&rig.store), Err(Error::Damaged(_))));
}
