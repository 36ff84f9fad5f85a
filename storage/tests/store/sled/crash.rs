//! kill -9 and a refused write, in a real process.

use std::env;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Command, Stdio};

use wakegraph_storage::{Batch, Error, SledStore, Store, Table, decode};

use super::Dir;
use crate::conformance::{Fixture, records};

/// Set when a test runs as its own child: the directory to write to.
const WRITE_TO: &str = "WAKEGRAPH_TEST_WRITE_TO";
const OBJECTS: u32 = 64;
const WRITES_PER_ROUND: u32 = 16;

#[test]
fn a_start_right_after_kill_9_finds_every_acknowledged_commit_and_no_partial_one() {
    if let Some(dir) = env::var_os(WRITE_TO) {
        panic!("{}", write_until_failure(&SledStore::open(Path::new(&dir)).unwrap()));
    }
    let dir = Dir::new();
    for acknowledgements in [4, 5, 7, 12, 20, 33, 54, 9] {
        let mut child = Command::new(env::current_exe().unwrap())
            .args(["a_start_right_after_kill_9", "--nocapture"])
            .env(WRITE_TO, dir.path())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut rounds = acknowledged_rounds(child.stdout.take().unwrap());
        let seen = rounds.nth(acknowledgements).expect("the writer stopped by itself");
        child.kill().unwrap();
        let store = dir.open();
        child.wait().unwrap();

        assert_whole_since(&store, rounds.last().unwrap_or(seen));
    }
}

#[test]
fn a_write_that_the_system_refuses_stops_the_store_and_loses_no_acknowledged_commit() {
    if let Some(dir) = env::var_os(WRITE_TO) {
        let store = SledStore::open(Path::new(&dir)).unwrap();
        let error = write_until_failure(&store);
        assert!(matches!(error, Error::Io { .. }), "{error}");
        assert!(matches!(store.commit(Batch::default()), Err(Error::Stopped(_))));
        return;
    }
    let dir = Dir::new();
    // A limit on the size of files stands in for a full disk.
    let child = Command::new("sh")
        .args(["-c", r#"trap '' XFSZ; ulimit -f 1500; exec "$@""#, "sh"])
        .arg(env::current_exe().unwrap())
        .args(["a_write_that_the_system_refuses", "--nocapture"])
        .env(WRITE_TO, dir.path())
        .output()
        .unwrap();
    assert!(child.status.success(), "{}", String::from_utf8_lossy(&child.stderr));
    let acknowledged = acknowledged_rounds(&child.stdout[..]).last().unwrap();
    assert_whole_since(&dir.open(), acknowledged);
}

fn write_until_failure(store: &SledStore) -> Error {
    let mut round = last_round(store);
    loop {
        round += 1;
        let mut batch = Batch::default();
        batch.put(Table::Meta, b"round", &round);
        writes(round).for_each(|(key, value)| batch.put_bytes(Table::Bodies, &key, value));
        if let Err(error) = store.commit(batch) {
            return error;
        }
        // Panics, and so ends the process, if the parent has gone.
        println!("\ncommitted {round}");
    }
}

fn acknowledged_rounds(output: impl Read) -> impl Iterator<Item = u32> {
    let lines = BufReader::new(output).lines();
    lines.filter_map(|line| line.unwrap().strip_prefix("committed ")?.parse().ok())
}

#[track_caller]
fn assert_whole_since(store: &SledStore, acknowledged: u32) {
    let round = last_round(store);
    assert!(round >= acknowledged, "round {acknowledged} was lost");
    let expected = (round.saturating_sub(3).max(1)..=round).flat_map(writes).collect();
    assert!(records(store, Table::Bodies) == expected, "round {round} is not whole");
}

fn last_round(store: &SledStore) -> u32 {
    store.get(Table::Meta, b"round").unwrap().map_or(0, |bytes| decode(&bytes).unwrap())
}

/// Four rounds in a row write every object once.
fn writes(round: u32) -> impl Iterator<Item = (Vec<u8>, Vec<u8>)> {
    (0..WRITES_PER_ROUND).map(move |n| {
        let id = (round * WRITES_PER_ROUND + n) % OBJECTS;
        (id.to_be_bytes().to_vec(), round.to_le_bytes().repeat(50 * id as usize))
    })
}
