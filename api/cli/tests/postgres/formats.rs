//! Dumps of a store in each format, which every later release must open.

#[path = "../faults/stored.rs"]
mod stored;

use self::stored::{check_format_1, check_format_2, check_queues_2, queue};
use crate::harness::{Postgres, refusal};
use crate::support::{Api, program};

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/faults");

fn with_dump(format: u32) -> Postgres {
    let postgres = Postgres::start();
    postgres.run(&format!("\\include '{SAMPLES}/format-{format}/postgres.sql'"));
    assert_format(&postgres, format);
    postgres
}

#[track_caller]
fn assert_format(postgres: &Postgres, format: u32) {
    let stored = "(SELECT format FROM wakegraph_default.head)";
    postgres.run(&format!("DO $$ BEGIN ASSERT {stored} = {format}; END $$"));
}

#[test]
#[ignore = "needs PostgreSQL; .ci/run runs it"]
fn a_store_of_format_1_opens_with_all_that_it_held_and_shuts_out_its_release() {
    let (postgres, backup) = (with_dump(1), format!("{SAMPLES}/format-1/backup"));
    let refused = refusal(program().args(["restore", &backup, "--store", &postgres.url]));
    assert!(refused.contains("not empty"), "{refused}");
    assert_format(&postgres, 1);

    // The second leader finds it migrated.
    for _ in 0..2 {
        let leader = postgres.leader("default");
        let api = Api::new(leader.url.clone());
        assert_format(&postgres, 2);
        assert_eq!(api.get("/v1/status")["objects"], 7);
        check_format_1(&api);
        assert_eq!(
            queue(&api, "apps"),
            ["failing delayed retry 2", "timed delayed timer 1", "waiting ready - 1"]
        );
    }
}

#[test]
#[ignore = "needs PostgreSQL; .ci/run runs it"]
fn a_store_of_format_2_opens_with_all_that_it_held() {
    let postgres = with_dump(2);
    let leader = postgres.leader("default");
    let api = Api::new(leader.url.clone());
    check_format_2(&api);
    check_queues_2(&api);
}
