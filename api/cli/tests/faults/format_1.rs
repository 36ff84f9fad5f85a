//! A store and a backup of format 1, which every later release must open. They were
//! written by the last release of that format, and are never made again.

use std::fs;

use serde_json::{Value, json};
use wakegraph_engine::Position;
use wakegraph_storage::{Store, Table};

use crate::backups::restore;
use crate::process::{Process, serve};
use crate::samples::{Running, copy_of_the_store, restored_backup, sample};
use crate::stored::{check_format_1, queue, wakes};

const RULES: &str = "
{kind: EdgeType, name: config, from: App.test.example, to: ConfigMap, ref: spec.config}
---
kind: Controller
name: apps
for: {kind: App.test.example, labels: {team: shop}}
watches:
- {via: config, fields: data.size, where: self.data.size != 'none'}
";
/// Enough for their kind to get a dictionary.
const CONFIG_MAPS: usize = 70;

fn config_map(number: usize, size: &str) -> Value {
    let metadata =
        json!({"namespace": "shop", "name": format!("c{number}"), "resourceVersion": "70"});
    // Enough for their log to go on in a file.
    let word = |n| format!("{:016x}", (n as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let noise = String::from_iter((number * 80..(number + 1) * 80).map(word));
    let note = "Bodies of one kind are much alike. ".repeat(3);
    let data = json!({"size": size, "note": note, "noise": noise});
    let status = json!({"note": "A status is stored apart from the rest. ".repeat(3)});
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data, "status": status})
}

/// Checks all that a restore leaves as it was.
fn check_graph(Running { api, store, .. }: &Running) {
    assert_eq!(api.get("/v1/status")["objects"], CONFIG_MAPS + 5);
    assert_eq!(api.post("/v1/rules?dryRun=true", RULES)["changed"], json!([]));
    check_format_1(api);

    let mut tags = Vec::new();
    let mut note_tag = |_: &[u8], body: &[u8]| {
        tags.push(body[0]);
        Ok(())
    };
    store.scan(Table::Bodies, &mut note_tag).unwrap();
    store.scan(Table::Statuses, &mut note_tag).unwrap();
    assert!(tags.contains(&2) && tags.contains(&3), "both parts need a dictionary");
    for number in 0..CONFIG_MAPS {
        let stored = api.get(&format!("/v1/objects/default/ConfigMap/shop/c{number}"));
        assert_eq!(stored["object"], config_map(number, "small"));
    }

    let mut filtered = config_map(1, "small");
    filtered["data"]["note"] = "another".into();
    assert_eq!(wakes(api, &filtered), [""; 0]);
    assert_eq!(wakes(api, &config_map(1, "large")), ["waiting"]);
    assert_eq!(api.list("/v1/missing")[0]["to"]["name"], "absent");
}

#[test]
fn a_store_of_format_1_opens_with_all_that_it_held() {
    let home = copy_of_the_store(1);
    assert!(home.path().join("blocks/09-000000000000").exists());
    let running = Running::start(home.path());
    check_graph(&running);
    assert_eq!(running.position(), Some(Position::new("70", "the-cluster")));
    assert_eq!(
        queue(&running.api, "apps"),
        [
            "failing delayed retry 2",
            "gone delayed timer 1",
            "timed delayed timer 1",
            "waiting ready - 1"
        ]
    );
    let lease = running.api.post("/v1/controllers/apps/lease", "");
    assert_eq!(lease["items"][0]["after"][0]["resourceVersion"], "70");
}

#[test]
fn a_backup_of_format_1_restores_with_all_that_it_held_and_then_relists_and_backfills() {
    let home = restored_backup(1);
    let running = Running::start(home.path());
    check_graph(&running);
    assert_eq!(running.position(), None);
    assert_eq!(
        queue(&running.api, "apps"),
        [
            "failing ready - 2",
            "gone delayed timer 1",
            "reporting ready - 1",
            "timed ready - 1",
            "waiting ready - 1"
        ]
    );

    // It still knows that the kind was watched, so the objects of a removed CRD go.
    running.runtime.block_on(running.feed.not_served()).unwrap();
    assert_eq!(running.api.get("/v1/status")["objects"], 5);
}

#[test]
fn the_first_write_shuts_out_the_old_release_and_a_file_takes_over_a_rule_with_its_queue() {
    let (home, rules) = (copy_of_the_store(1), tempfile::NamedTempFile::new().unwrap());
    let format = || fs::read_to_string(home.path().join("format")).unwrap();
    Process::spawn(&mut restore(&sample(1, "backup"), home.path())).fails_with("not empty");
    assert_eq!(format(), "wakegraph store, format 1\n");

    fs::write(&rules, RULES).unwrap();
    // The second start finds it migrated.
    for _ in 0..2 {
        let (_process, api) = Process::start(serve(home.path()).arg("--rules").arg(rules.path()));
        assert_eq!(format(), "wakegraph store, format 2\n");
        let apps = api.get("/v1/controllers/apps");
        assert_eq!(apps["origin"], "file");
        assert_eq!(apps["queue"], json!({"ready": 1, "delayed": 3, "leased": 0}));
    }
}
