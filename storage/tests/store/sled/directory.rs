//! Which directories are accepted, and that the others are left alone.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use wakegraph_storage::{Batch, Error, SledStore, Store, Table, backup};

use super::Dir;
use crate::conformance::{Fixture, put, records};

fn files(path: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    if !path.is_dir() {
        return [(path.to_owned(), fs::read(path).unwrap())].into();
    }
    let inside = fs::read_dir(path).unwrap().flat_map(|entry| files(&entry.unwrap().path()));
    inside.chain([(path.to_owned(), Vec::new())]).collect()
}

#[track_caller]
fn assert_refused_untouched(dir: &Dir, message: &str) {
    let before = files(dir.path());
    let refusal = dir.refusal();
    assert!(refusal.contains(message), "{refusal}");
    assert!(files(dir.path()) == before, "the directory was changed");
}

fn used_dir() -> Dir {
    let dir = Dir::new();
    dir.open().commit(put(Table::Meta, b"key", b"value")).unwrap();
    dir
}

#[test]
fn a_new_directory_is_private_to_its_owner() {
    let parent = Dir::new();
    let path = parent.path().join("lib/wakegraph");
    SledStore::open(&path).unwrap();
    for path in [path.join("sled"), path] {
        assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o777, 0o700);
    }
}

#[test]
fn an_empty_directory_and_every_file_become_private() {
    let dir = Dir::new();
    fs::set_permissions(dir.path(), fs::Permissions::from_mode(0o755)).unwrap();
    for _ in 0..2 {
        dir.open().commit(put(Table::Meta, b"key", b"value")).unwrap();
    }
    for path in files(dir.path()).keys() {
        assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
}

#[test]
fn a_fresh_volume_counts_as_empty() {
    let dir = Dir::new();
    fs::create_dir(dir.path().join("lost+found")).unwrap();
    fs::write(dir.path().join(".keep"), "").unwrap();
    assert!(records(&dir.open(), Table::Meta).is_empty());
}

#[test]
fn a_creation_that_was_cut_short_starts_again() {
    let dir = Dir::new();
    fs::write(dir.path().join("format.unfinished"), "wakeg").unwrap();
    fs::create_dir(dir.path().join("sled")).unwrap();
    fs::write(dir.path().join("sled/conf"), "half of a configuration").unwrap();
    dir.open().commit(put(Table::Meta, b"key", b"value")).unwrap();
    assert_eq!(dir.open().get(Table::Meta, b"key").unwrap().unwrap(), b"value");
}

#[test]
fn a_start_that_was_cut_short_while_sled_wrote_its_snapshot_does_not_stop_the_next() {
    let dir = used_dir();
    for written in ["", "the first half of a snapshot"] {
        fs::write(dir.path().join("sled/snap.0000000FFFFFFFFF.generating"), written).unwrap();
        assert_eq!(dir.open().get(Table::Meta, b"key").unwrap().unwrap(), b"value");
    }
}

#[test]
fn a_start_that_was_cut_short_while_it_copied_sleds_files_leaves_nothing_behind() {
    let dir = used_dir();
    for name in ["sled.partial", "sled.as-found"] {
        fs::create_dir(dir.path().join(name)).unwrap();
        fs::write(dir.path().join(name).join("db"), "some of it").unwrap();
        assert_eq!(dir.open().get(Table::Meta, b"key").unwrap().unwrap(), b"value");
        assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 4);
    }
}

#[test]
fn a_directory_in_use_is_refused_and_its_user_goes_on() {
    let dir = used_dir();
    let first = dir.open();
    assert_refused_untouched(&dir, "is in use by another wakegraph process");
    first.commit(put(Table::Meta, b"key", b"later")).unwrap();
}

#[test]
fn a_directory_that_holds_something_else_is_refused() {
    for name in ["notes.txt", "format", "sled"] {
        let dir = Dir::new();
        fs::write(dir.path().join(name), "mine").unwrap();
        assert_refused_untouched(&dir, &format!("data directory (it holds {name:?})"));
    }
}

#[test]
fn a_newer_format_is_refused() {
    let dir = used_dir();
    fs::write(dir.path().join("format"), "wakegraph store, format 3\nand more\n").unwrap();
    assert_refused_untouched(&dir, "the store has format 3");
}

#[test]
fn a_store_that_lost_a_file_is_not_replaced_by_an_empty_one() {
    for name in ["format", "sled/db"] {
        let dir = used_dir();
        fs::remove_file(dir.path().join(name)).unwrap();
        assert_refused_untouched(&dir, &format!("{name} is missing"));
    }
}

#[test]
fn a_path_that_cannot_be_a_directory_is_named_in_the_error() {
    let dir = Dir::new();
    let file = dir.path().join("file");
    fs::write(&file, "mine").unwrap();
    for path in [file.clone(), file.join("data")] {
        let error = SledStore::open(&path).unwrap_err();
        assert!(matches!(&error, Error::Io { path: named, .. } if *named == path), "{error}");
        assert!(error.to_string().to_lowercase().contains("not a directory"), "{error}");
    }
    assert_eq!(fs::read(&file).unwrap(), b"mine");
}

#[test]
fn damage_that_sled_takes_for_a_torn_write_is_not_passed_over() {
    let dir = used_dir();
    dir.open().commit(put(Table::Meta, b"key", b"acknowledged")).unwrap();
    let path = dir.path().join("sled/db");
    let mut bytes = fs::read(&path).unwrap();
    let position = bytes.windows(12).rposition(|window| window == b"acknowledged").unwrap();
    bytes[position] ^= 1;
    fs::write(&path, &bytes).unwrap();

    for _ in 0..2 {
        let refusal = dir.refusal();
        assert!(fs::read(dir.path().join("sled.as-found/db")).unwrap() == bytes);
        assert!(refusal.contains("2 commits were made, but only 1 can be read"), "{refusal}");
    }
    fs::remove_file(dir.path().join("commits")).unwrap();
    assert_eq!(dir.open().get(Table::Meta, b"key").unwrap().unwrap(), b"value");
    assert!(!dir.path().join("sled.as-found").exists());
    // The service must make up for the lost commit, once.
    assert!(backup::is_restored(&dir.open()).unwrap());
    backup::mark_caught_up(&dir.open()).unwrap();
    assert!(!backup::is_restored(&dir.open()).unwrap());
}

#[test]
fn a_flipped_bit_anywhere_is_harmless_or_reported_as_damage() {
    let original = Dir::new();
    let store = original.open();
    for round in 0..40u32 {
        let mut batch = Batch::default();
        for id in round * 10..round * 10 + 20 {
            batch.put_bytes(Table::Shapes, &id.to_be_bytes(), vec![round as u8; 1000]);
        }
        store.commit(batch).unwrap();
    }
    let expected = records(&store, Table::Shapes);
    drop(store);

    let mut refusals = 0;
    for position in 0..24 {
        let copy = Dir::new();
        fs::create_dir(copy.path().join("sled")).unwrap();
        for name in ["format", "commits", "sled/conf", "sled/db"] {
            let mut bytes = fs::read(original.path().join(name)).unwrap();
            if name == "sled/db" {
                let at = bytes.len() * position / 24;
                bytes[at] ^= 4;
            }
            fs::write(copy.path().join(name), bytes).unwrap();
        }
        match SledStore::open(copy.path()) {
            Ok(store) => assert!(records(&store, Table::Shapes) == expected),
            Err(Error::Damaged(_)) => refusals += 1,
            Err(error) => panic!("{error}"),
        }
    }
    assert!(refusals > 0);
}
