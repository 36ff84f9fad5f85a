//! The files that the busy logs move on to.

use std::fs;
use std::ops::Range;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use wakegraph_storage::{Batch, SledStore, Store, Table};

use super::Dir;
use super::format::{checksummed, pages};
use crate::conformance::{Fixture, put, records};

const FIRST: &str = "09-000000000000";
const RECORD: usize = 10_000;

impl Dir {
    fn file(&self, name: &str) -> PathBuf {
        self.path().join("blocks").join(name)
    }

    fn files(&self) -> Vec<String> {
        let name = |entry: fs::DirEntry| entry.file_name().into_string().unwrap();
        let mut names = Vec::from_iter(fs::read_dir(self.file("")).unwrap().flatten().map(name));
        names.sort();
        names
    }
}

fn fill(store: &SledStore, table: Table, ids: Range<u32>, byte: u8) {
    let mut batch = Batch::default();
    ids.for_each(|id| batch.put_bytes(table, &id.to_be_bytes(), [byte; RECORD]));
    store.commit(batch).unwrap();
}

#[track_caller]
fn assert_holds(store: &SledStore, table: Table, ids: Range<u32>, byte: u8) {
    let expected = ids.clone().map(|id| (id.to_be_bytes().into(), vec![byte; RECORD]));
    assert!(records(store, table) == expected.collect());
    for id in ids {
        assert!(store.get(table, &id.to_be_bytes()).unwrap().unwrap() == [byte; RECORD]);
    }
}

/// If this fails, stores in the field no longer open: the change needs a new format version.
#[test]
fn format_1_is_these_bytes() {
    let dir = Dir::new();
    let store = dir.open();
    store.commit(put(Table::Bodies, &[0, 0, 0, 7], &[b'x'; 20_000])).unwrap();
    assert_eq!(dir.files(), [""; 0]);
    store.commit(put(Table::Bodies, &[0, 0, 0, 8], &[b'y'; 20_000])).unwrap();
    drop(store);

    let entry = |id, byte| [&[4, 0xa1, 0x9c, 1, 0, 0, 0, id][..], &[byte; 20_000]].concat();
    let log = [entry(7, b'x'), entry(8, b'y')].concat();
    let mut parts = (0u64..)
        .step_by(4088)
        .zip(log.chunks(4088))
        .map(|(start, content)| checksummed(&[&[9][..], &start.to_be_bytes()].concat(), content));
    let blocks = Vec::from_iter(parts.by_ref().take(9).flat_map(|(_, block)| block));
    assert!(fs::read(dir.file(FIRST)).unwrap() == blocks);
    assert!(pages(&dir)[1..] == Vec::from_iter(parts));
    let mode = |name| fs::metadata(dir.file(name)).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(""), mode(FIRST)), (0o700, 0o600));
}

#[test]
fn files_go_once_cleaning_has_passed_them() {
    for (table, number) in [(Table::Queues, "03"), (Table::Bodies, "09"), (Table::Statuses, "10")] {
        let dir = Dir::new();
        let store = dir.open();
        fill(&store, table, 0..500, 0);
        assert_eq!(dir.files(), [0, 1].map(|file| format!("{number}-{file:012}")));
        (0..40).for_each(|round| fill(&store, table, 0..50, round));
        let files = dir.files();
        assert!(files.len() <= 4 && files[0] > format!("{number}-{:012}", 3), "{files:?}");

        fill(&store, table, 0..50, 0);
        drop(store);
        assert_holds(&dir.open(), table, 0..500, 0);
    }
}

#[test]
fn a_scan_keeps_its_files_and_the_pages_that_move_into_them() {
    let dir = Dir::new();
    let store = dir.open();
    fill(&store, Table::Bodies, 0..500, 0);
    fill(&store, Table::Bodies, 500..502, 0);
    let mut seen = 0;
    let mut overwrite_all = |_: &[u8], value: &[u8]| {
        assert!(value == [0; RECORD]);
        seen += 1;
        if seen <= 3 {
            fill(&store, Table::Bodies, 0..502, 1);
        }
        Ok(())
    };
    store.scan(Table::Bodies, &mut overwrite_all).unwrap();
    assert_eq!((seen, &*dir.files()[0]), (502, FIRST));

    // Cleaning waited for the scan, and now catches up.
    (0..2).for_each(|_| fill(&store, Table::Bodies, 0..502, 2));
    assert!(dir.files().len() <= 3, "{:?}", dir.files());
    assert_holds(&store, Table::Bodies, 0..502, 2);
}

#[test]
fn a_changed_cut_or_missing_file_is_named_and_can_be_put_back() {
    let dir = Dir::new();
    fill(&dir.open(), Table::Bodies, 0..10, 1);
    let sound = fs::read(dir.file(FIRST)).unwrap();
    let (mut changed, mut swapped) = (sound.clone(), sound.clone());
    changed[9000] ^= 1;
    swapped.copy_within(0..4096, 4096);
    for (content, fault) in [
        (Some(&changed[..]), "fails its checksum at byte 8192"),
        (Some(&swapped), "fails its checksum at byte 4096"),
        (Some(&sound[..sound.len() - 1]), "is cut short"),
        (None, "is missing"),
    ] {
        match content {
            Some(content) => fs::write(dir.file(FIRST), content).unwrap(),
            None => fs::remove_file(dir.file(FIRST)).unwrap(),
        }
        let expected = format!("the store is damaged: {} {fault}", dir.file(FIRST).display());
        assert!(dir.refusal().starts_with(&expected), "{}", dir.refusal());
        assert!(fs::read(dir.file(FIRST)).ok().as_deref() == content);
    }
    fs::write(dir.file(FIRST), sound).unwrap();
    assert_holds(&dir.open(), Table::Bodies, 0..10, 1);
}

#[test]
fn what_a_commit_that_was_cut_short_wrote_is_passed_over_and_other_files_are_left_alone() {
    let dir = Dir::new();
    fill(&dir.open(), Table::Bodies, 0..10, 1);
    let torn = [fs::read(dir.file(FIRST)).unwrap(), vec![7; 50_000]].concat();
    fs::write(dir.file(FIRST), torn).unwrap();
    for name in ["09-000000000001", "10-000000000003", "09-1", "notes"] {
        fs::write(dir.file(name), "some of it").unwrap();
    }
    let store = dir.open();
    assert_eq!(dir.files(), [FIRST, "09-1", "notes"]);
    fill(&store, Table::Bodies, 10..20, 1);
    drop(store);
    assert_holds(&dir.open(), Table::Bodies, 0..20, 1);
}
