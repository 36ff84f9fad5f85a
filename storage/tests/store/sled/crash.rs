//! kill -9, of a real process.

use std::env;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use wakegraph_storage::{Batch, SledStore, Store, Table, decode};

use super::Dir;
use crate::conformance::{Fixture, records};

/// Set when this test runs as its own child: the directory to write to.
const WRITE_TO: &str = "WAKEGRAPH_TEST_WRITE_TO";
const OBJECTS: u32 = 64;
const WRITES_PER_ROUND: u32 = 16;

#[test]
fn a_start_right_after_kill_9_finds_every_acknowledged_commit_and_no_partial_one() {
    if let Some(dir) = env::var_os(WRITE_TO) {
        write_until_killed(Path::new(&dir));
    }
    let dir = Dir::new();
    for acknowledgements in [4, 5, 7, 12, 20, 33, 54, 9] {
        let mut child = Command::new(env::current_exe().unwrap())
            .args(["a_start_right_after_kill_9", "--nocapture"])
            .env(WRITE_TO, dir.path())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut rounds = BufReader::new(child.stdout.take().unwrap())
            .lines()
            .filter_map(|line| line.unwrap().strip_prefix("committed ")?.parse::<u32>().ok());
        let seen = rounds.nth(acknowledgements).expect("the writer stopped by itself");
        child.kill().unwrap();
        let store = dir.open();
        child.wait().unwrap();

        let round = last_round(&store);
        assert!(round >= rounds.last().unwrap_or(seen));
        let expected = (round - 3..=round).flat_map(writes).collect();
        assert!(records(&store, Table::Bodies) == expected, "round {round} is not whole");
    }
}

fn write_until_killed(dir: &Path) -> ! {
    let store = SledStore::open(dir).unwrap();
    loop {
        let round = last_round(&store) + 1;
        let mut batch = Batch::default();
        batch.put(Table::Meta, b"round", &round);
        writes(round).for_each(|(key, value)| batch.put_bytes(Table::Bodies, &key, value));
        store.commit(batch).unwrap();
        // Panics, and so ends the process, if the parent has gone.
        println!("\ncommitted {round}");
    }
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
