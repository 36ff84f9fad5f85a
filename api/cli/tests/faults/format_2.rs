//! A store and a backup of format 2, which every later release must open.

use wakegraph_storage::{SledStore, Store, Table};

use crate::samples::{Running, copy_of_the_store, restored_backup};
use crate::stored::{check_format_2, check_queues_2, queue};

/// The id of the cluster that the name `default` is bound to.
fn bound_cluster(running: &Running) -> String {
    let binding = running.runtime.block_on(running.service.binding("default"));
    binding.unwrap().unwrap().cluster_id.unwrap()
}

#[test]
fn a_store_of_format_2_opens_with_all_that_it_held() {
    let home = copy_of_the_store(2);
    let running = Running::start(home.path());
    check_format_2(&running.api);
    check_queues_2(&running.api);
    assert_eq!(running.position().unwrap().cluster_id, bound_cluster(&running) + "/v1");
}

#[test]
fn a_backup_of_format_2_restores_with_all_that_it_held_and_then_relists_and_backfills() {
    let home = restored_backup(2);
    let running = Running::start(home.path());
    check_format_2(&running.api);
    assert_eq!(
        queue(&running.api, "apps"),
        [
            "backing-off ready - 2",
            "due ready - 1",
            "failing ready - 2",
            "reporting ready - 1",
            "timed ready - 1",
            "waiting ready - 1"
        ]
    );
    assert_eq!(running.position(), None);
    assert_ne!(bound_cluster(&running), "");
}

/// A fan-out lasts for a moment, so `make.py` may have missed it.
#[test]
fn the_samples_of_format_2_were_caught_with_a_fan_out() {
    for home in [copy_of_the_store(2), restored_backup(2)] {
        let mut fan_outs = 0;
        let mut count = |key: &[u8], _: &[u8]| {
            fan_outs += usize::from(key[0] == 0);
            Ok(())
        };
        SledStore::open(home.path()).unwrap().scan(Table::Queues, &mut count).unwrap();
        assert_ne!(fan_outs, 0);
    }
}
