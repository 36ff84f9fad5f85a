//! Backups, between real stores.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Cursor, Write};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, OnceLock, Weak};

use tempfile::TempDir;
use wakegraph_storage::backup::{self, Error, Live};
use wakegraph_storage::{Batch, SledStore, Store, Table, Visitor};
use xxhash_rust::xxh3::xxh3_128;

/// A store that calls a test before each commit and after each scan.
struct Hooked {
    store: SledStore,
    before_commit: Box<dyn Fn() -> Result<(), wakegraph_storage::Error> + Send + Sync>,
    after_scan: Box<dyn Fn(Table) + Send + Sync>,
    _dir: TempDir,
}

impl Hooked {
    fn new() -> Self {
        let dir = tempfile::tempdir().unwrap();
        let store = SledStore::open(dir.path()).unwrap();
        Self { store, before_commit: Box::new(|| Ok(())), after_scan: Box::new(drop), _dir: dir }
    }

    /// Fails the commits from the one of this number on, counting from 0.
    fn fail_from(&mut self, number: usize) {
        let commits = AtomicUsize::new(0);
        self.before_commit = Box::new(move || match commits.fetch_add(1, SeqCst) < number {
            true => Ok(()),
            false => Err(wakegraph_storage::Error::Stopped("the disk is full".into())),
        });
    }

    /// Calls `meanwhile` after each table of a copy.
    fn live_with(mut self, meanwhile: fn(&Live, Table)) -> Arc<Live> {
        let slot = Arc::new(OnceLock::<Weak<Live>>::new());
        let own = slot.clone();
        self.after_scan = Box::new(move |it| meanwhile(&own.get().unwrap().upgrade().unwrap(), it));
        let live = Arc::new(Live::new(Arc::new(self)));
        slot.set(Arc::downgrade(&live)).unwrap();
        live
    }
}

impl Store for Hooked {
    fn commit(&self, batch: Batch) -> Result<(), wakegraph_storage::Error> {
        (self.before_commit)().and_then(|()| self.store.commit(batch))
    }

    fn get(&self, table: Table, key: &[u8]) -> Result<Option<Vec<u8>>, wakegraph_storage::Error> {
        self.store.get(table, key)
    }

    fn scan(&self, table: Table, visit: &mut Visitor<'_>) -> Result<(), wakegraph_storage::Error> {
        self.store.scan(table, visit).map(|()| (self.after_scan)(table))
    }

    fn is_shared(&self) -> bool {
        true
    }

    fn check(&self) -> Result<(), wakegraph_storage::Error> {
        (self.before_commit)()
    }
}

type Records = BTreeMap<(Table, Vec<u8>), Vec<u8>>;

fn records(store: &dyn Store) -> Records {
    let mut records = Records::new();
    for table in Table::ALL {
        let mut add = |key: &[u8], value: &[u8]| {
            records.insert((table, key.to_vec()), value.to_vec());
            Ok(())
        };
        store.scan(table, &mut add).unwrap();
    }
    records
}

/// In every table, puts the record `number` and deletes the one before it.
fn step(number: u8, size: usize) -> Batch {
    let mut batch = Batch::default();
    for table in Table::ALL {
        batch.put_bytes(table, &[number; 4], vec![number; size]);
        batch.delete(table, &[number.wrapping_sub(1); 4]);
    }
    batch
}

fn copy(live: &Live) -> Vec<u8> {
    let mut bytes = Vec::new();
    live.copy(&mut bytes, tempfile::tempfile().unwrap()).unwrap();
    bytes
}

fn backup_of(batch: Batch) -> Vec<u8> {
    let live = Live::new(Arc::new(Hooked::new()));
    live.commit(batch).unwrap();
    copy(&live)
}

fn records_of(batch: Batch) -> Records {
    let store = Hooked::new();
    store.commit(batch).unwrap();
    records(&store)
}

fn restored(bytes: &[u8], store: &dyn Store) -> Records {
    backup::restore(Cursor::new(bytes), store).unwrap();
    assert!(backup::is_restored(store).unwrap());
    backup::mark_caught_up(store).unwrap();
    assert!(!backup::is_restored(store).unwrap());
    records(store)
}

/// If this fails, backups in the field no longer restore: the change needs a new format version.
#[test]
fn format_2_is_these_bytes() {
    let mut batch = Batch::default();
    batch.put_bytes(Table::Rules, b"key", b"value");
    let content = b"wakegraph backup, format 2\n\x05\x03\0\0\0\x06\0\0\0keyvalue\xff";
    assert_eq!(backup_of(batch), [&content[..], &xxh3_128(content).to_le_bytes()].concat());
}

#[test]
fn records_of_any_size_come_back() {
    for size in [0, 1, 1 << 20] {
        assert!(restored(&backup_of(step(1, size)), &Hooked::new()) == records_of(step(1, size)));
    }
}

#[test]
fn commits_go_on_during_a_copy_and_it_holds_each_of_them_whole() {
    let live =
        Hooked::new().live_with(|live, table| live.commit(step(table as u8 + 1, 9)).unwrap());
    live.commit(step(0, 9)).unwrap();
    assert_eq!(restored(&copy(&live), &Hooked::new()), records_of(step(Table::ALL.len() as u8, 9)));
}

#[test]
fn a_live_store_still_says_that_it_is_shared_and_when_it_is_lost() {
    let mut store = Hooked::new();
    store.fail_from(0);
    let live = Live::new(Arc::new(store));
    assert!(live.is_shared() && live.check().is_err() && live.commit(Batch::default()).is_err());
}

#[test]
fn a_commit_that_fails_during_a_copy_fails_the_copy() {
    let mut store = Hooked::new();
    store.fail_from(3);
    let live = store.live_with(|live, table| drop(live.commit(step(table as u8, 9))));
    let mut bytes = Vec::new();
    let error = live.copy(&mut bytes, tempfile::tempfile().unwrap()).unwrap_err();
    assert!(error.to_string().contains("the disk is full"), "{error}");
    assert!(backup::verify(&bytes[..]).is_err());
}

#[test]
fn a_copy_that_cannot_be_written_fails_no_commit_and_no_later_copy() {
    struct Full;
    impl Write for Full {
        fn write(&mut self, _: &[u8]) -> io::Result<usize> {
            Err(io::ErrorKind::StorageFull.into())
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let live = Hooked::new().live_with(|live, _| live.commit(step(1, 30_000)).unwrap());
    let unwritable = File::open("/dev/null").unwrap();
    assert!(matches!(live.copy(Vec::new(), unwritable), Err(Error::Write(_))));
    assert!(matches!(live.copy(Full, tempfile::tempfile().unwrap()), Err(Error::Write(_))));
    assert!(restored(&copy(&live), &Hooked::new()) == records_of(step(1, 30_000)));
}

#[test]
fn a_backup_that_is_cut_changed_or_extended_anywhere_is_refused_before_any_commit() {
    let (whole, store) = (backup_of(step(1, 3)), Hooked::new());
    let refused = |bytes: &[u8]| backup::restore(Cursor::new(bytes), &store).is_err();
    for position in 0..whole.len() {
        assert!(refused(&whole[..position]), "cut at {position}");
        for bit in 0..8 {
            let mut changed = whole.clone();
            changed[position] ^= 1 << bit;
            assert!(refused(&changed), "bit {bit} of byte {position}");
        }
    }
    assert!(refused(&[&whole[..], b"\n"].concat()));
    assert_eq!(records(&store), Records::new());
}

#[test]
fn another_kind_of_file_and_a_newer_format_are_named() {
    let verify = |text: &str| backup::verify(text.as_bytes()).unwrap_err();
    assert!(matches!(verify(r#"{"status":403}"#), Error::Foreign));
    assert!(matches!(verify("wakegraph backup, format 3\n"), Error::NewerFormat(3)));
}

#[test]
fn a_store_with_any_record_is_refused_and_left_as_it_is() {
    let bytes = backup_of(step(1, 3));
    for table in [Table::Meta, Table::Bodies] {
        let (store, mut batch) = (Hooked::new(), Batch::default());
        batch.put_bytes(table, b"mine", Vec::new());
        store.commit(batch).unwrap();
        assert!(matches!(backup::restore(Cursor::new(&bytes), &store), Err(Error::NotEmpty)));
        assert_eq!(records(&store).len(), 1);
    }
}

#[test]
fn an_interrupted_restore_is_refused_until_another_replaces_all_of_it() {
    let (large, small) = (backup_of(step(1, 500_000)), backup_of(step(7, 3)));
    for commits in [1, 2] {
        let mut store = Hooked::new();
        store.fail_from(commits);
        backup::restore(Cursor::new(&large), &store).unwrap_err();
        assert!(matches!(backup::is_restored(&store), Err(Error::Unfinished)));
        store.fail_from(usize::MAX);
        assert_eq!(restored(&small, &store), records_of(step(7, 3)));
    }
}
