//! Stores side by side, and moving one between sled and PostgreSQL.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use wakegraph_client::ObjectFilter;
use wakegraph_client::protocol::ObjectRef;

use crate::harness::{Postgres, Replica, output, refusal, wait};
use crate::load::{RULES, config_map, pod};
use crate::support::program;

const SECRET: &str = "{apiVersion: v1, kind: Secret, metadata: {name: db}, data: {key: YQ==}}";

fn ingest(replica: &Replica, events: impl Into<String>) -> u64 {
    wait(replica.client.ingest("default", events.into().into())).unwrap().applied
}

fn objects(replica: &Replica) -> Vec<ObjectRef> {
    wait(replica.client.objects(&ObjectFilter::default())).unwrap().items
}

/// Leases what is ready, and leaves it unanswered.
fn requests(replica: &Replica) -> BTreeSet<String> {
    let leased = wait(replica.client.lease("pods", "*", 500, Duration::ZERO)).unwrap();
    leased.into_iter().map(|request| request.object.name).collect()
}

#[test]
#[ignore = "needs PostgreSQL; .ci/run runs it"]
fn named_stores_have_their_own_leaders_objects_and_rules() {
    let postgres = Postgres::start();
    let (east, west) = (postgres.leader("eu-east"), postgres.leader("eu-west"));
    wait(east.client.apply_rules(RULES.into())).unwrap();
    ingest(&east, pod("app"));
    ingest(&west, config_map("app"));

    // A new leader evicts its own store's sessions, and no other's.
    drop(east);
    let east = postgres.leader("eu-east");
    let kinds = |replica| objects(replica).into_iter().map(|it| it.kind).collect::<Vec<_>>();
    assert_eq!([kinds(&east), kinds(&west)], [["Pod"], ["ConfigMap"]]);
    assert_eq!(requests(&east), ["app".to_owned()].into());
    assert!(wait(west.client.controllers()).unwrap().items.is_empty());
    assert_eq!(west.process.log().matches("loaded the store").count(), 1);
}

#[test]
#[ignore = "needs PostgreSQL; .ci/run runs it"]
fn backup_and_restore_move_a_store_to_postgresql_and_back() {
    let (postgres, home) = (Postgres::start(), tempfile::tempdir().unwrap());
    let file = home.path().join("backup");
    let on_disk =
        |name| Replica::start(program().arg("serve").arg("--data-dir").arg(home.path().join(name)));
    let save =
        |from: &Replica| output(program().args(["backup", "--server", &from.url]).arg(&file));

    let first = on_disk("first");
    wait(first.client.apply_rules(RULES.into())).unwrap();
    // Enough for their bodies to need a dictionary.
    let names: BTreeSet<_> = (0..100).map(|number| format!("app-{number}")).collect();
    ingest(&first, names.iter().map(|name| pod(name)).collect::<String>());
    ingest(&first, SECRET);
    let contents = |replica: &Replica| {
        let body = |object| wait(replica.client.object(&object)).unwrap().object;
        objects(replica).into_iter().map(body).collect::<Vec<_>>()
    };
    let check = |moved: &Replica, source: &Replica| {
        assert_eq!(contents(moved), contents(source));
        assert_eq!(requests(moved), names);
        assert_eq!(ingest(moved, SECRET), 0, "the key of the digests has changed");
    };

    save(&first);
    output(restore(&file).args(["--store", &postgres.url]));
    let second = postgres.leader("default");
    check(&second, &first);
    let refused = refusal(restore(&file).args(["--store", &postgres.url]));
    assert!(refused.contains("a running wakegraph leads the store"), "{refused}");

    ingest(&second, config_map("app-1"));
    save(&second);
    output(restore(&file).arg("--data-dir").arg(home.path().join("third")));
    check(&on_disk("third"), &second);
}

fn restore(file: &Path) -> Command {
    let mut command = program();
    command.arg("restore").arg(file);
    command
}
