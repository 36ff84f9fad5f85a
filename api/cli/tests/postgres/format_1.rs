//! A store that the last release of format 1 wrote, which every later release must open.

use serde_json::{Value, json};

use crate::harness::{Postgres, refusal};
use crate::support::{Api, program};

const DUMP: &str = include_str!("../faults/format-1/postgres.sql");
const BACKUP: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/faults/format-1/backup");

fn secret(password: &str) -> String {
    let (metadata, data) =
        (json!({"namespace": "shop", "name": "db"}), json!({"password": password}));
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data})
        .to_string()
}

#[track_caller]
fn assert_format(postgres: &Postgres, format: u32) {
    let stored = "(SELECT format FROM wakegraph_default.head)";
    postgres.run(&format!("DO $$ BEGIN ASSERT {stored} = {format}; END $$"));
}

#[test]
#[ignore = "needs PostgreSQL; .ci/run runs it"]
fn a_store_of_format_1_opens_with_all_that_it_held_and_shuts_out_its_release() {
    let postgres = Postgres::start();
    postgres.run(DUMP);
    let refused = refusal(program().args(["restore", BACKUP, "--store", &postgres.url]));
    assert!(refused.contains("not empty"), "{refused}");
    assert_format(&postgres, 1);

    // The second leader finds it migrated.
    for _ in 0..2 {
        let leader = postgres.leader("default");
        let api = Api::new(leader.url.clone());
        assert_format(&postgres, 2);
        assert_eq!(api.get("/v1/status")["objects"], 7);
        assert_eq!(api.get("/v1/controllers/apps")["origin"], "api");
        assert_eq!(api.get("/v1/edge-types/config")["origin"], "api");
        assert_eq!(
            api.get("/v1/objects/default/ConfigMap/shop/c1")["object"]["data"]["size"],
            "small"
        );

        let row =
            |it: &Value| json!([it["object"]["name"], it["state"], it["delay"], it["attempt"]]);
        let mut queue = Vec::from_iter(api.list("/v1/controllers/apps/queue").iter().map(row));
        queue.sort_by_key(Value::to_string);
        let expected = [
            json!(["failing", "delayed", "retry", 2]),
            json!(["timed", "delayed", "timer", 1]),
            json!(["waiting", "ready", null, 1]),
        ];
        assert_eq!(queue, expected);

        // The first needs the key of the digests, and the second the report.
        assert_eq!(api.post("/v1/events?dryRun=true", secret("hunter2"))["unchanged"], 1);
        let wakes = &api.post("/v1/events?dryRun=true", secret("hunter3"))["wakes"];
        assert_eq!(wakes[0]["object"]["name"], "reporting");
    }
}
