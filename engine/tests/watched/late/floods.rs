//! More events than the search looks at.

use std::time::Duration;

use serde_json::json;
use wakegraph_protocol::ObjectRef;

use super::cluster::{Cluster, KEEPER, OPERATOR, PERSON, owned_by};
use super::found::FREED;
use super::probes::probe;

fn flood(cluster: &mut Cluster) {
    for serial in 0..2100 {
        cluster.write(KEEPER, "Pool/p", json!({"status": {"load": serial % 2}}));
    }
}

/// Lets time pass in which the search has no turn.
fn idle(cluster: &mut Cluster, seconds: u64) {
    cluster.rig.now = cluster.rig.now + Duration::from_secs(seconds);
}

#[test]
fn a_flood_is_a_gap_and_the_first_change_after_it_is_named() {
    let mut cluster = Cluster::new();
    cluster.write(PERSON, "Pool/p", json!({"spec": {"size": 2}}));
    flood(&mut cluster);
    cluster.write(KEEPER, "Pool/p", json!({"status": {"zone": "b"}}));
    cluster.wait(20.0);
    cluster.bind("a");
    cluster.assert_silent();
    cluster.free(1);
    cluster.wait(20.0);
    cluster.bind("a");
    assert_eq!(cluster.found(), FREED);
}

#[test]
fn edits_in_a_flood_are_not_blamed_later_and_a_new_edge_is_followed() {
    let mut cluster = Cluster::new();
    cluster.write(PERSON, "Pool/q", json!({"spec": {"size": 1}, "status": {"free": 0}}));
    assert_eq!(cluster.rig.engine.flooded_until("default"), None);
    flood(&mut cluster);
    assert!(cluster.rig.engine.flooded_until("default") > Some(cluster.rig.now));
    cluster.write(PERSON, "Claim/a", json!({"spec": {"pool": "q"}}));
    cluster.write(PERSON, "Pool/q", json!({"spec": {"zone": "b"}}));
    cluster.write(KEEPER, "Pool/q", json!({"status": {"load": 1}}));
    cluster.wait(20.0);
    cluster.status("a", json!({"phase": "Pending"}));
    cluster.assert_silent();
    assert_eq!(cluster.rig.engine.flooded_until("default"), None);
    cluster.write(PERSON, "Pool/q", json!({"spec": {"size": 2}}));
    cluster.wait(20.0);
    cluster.bind("a");
    assert_eq!(cluster.found(), ["claim-pool spec.size 1 20s"]);
}

#[test]
fn the_end_of_a_flood_has_a_turn_that_wants_only_what_others_depend_on() {
    let mut cluster = Cluster::new();
    flood(&mut cluster);
    cluster.status("a", json!({"phase": "Pending"}));
    let (engine, now) = (&mut cluster.rig.engine, cluster.rig.now);
    let during = engine.late_turn(Vec::new(), now);
    assert_eq!((during.wanted.len(), during.has_more), (0, false));
    let end = during.held_until.unwrap();
    assert_eq!(Some(end), engine.flooded_until("default"));
    let after = engine.late_turn(Vec::new(), end);
    assert_eq!((after.wanted.len(), after.held_until), (1, None));
    assert_eq!(engine.late_turn(Vec::new(), end).wanted.len(), 0);
}

#[test]
fn a_late_write_is_found_though_its_object_last_changed_in_a_flood() {
    // The second time there are more sources than one turn asks for.
    for others in [0, 300] {
        let mut cluster = Cluster::new();
        for number in 0..others {
            cluster.write(PERSON, &format!("Claim/{number}"), json!({"spec": {"pool": "p"}}));
        }
        cluster.claim("z");
        for round in 1..=2 {
            flood(&mut cluster);
            cluster.status("z", json!({"phase": "Pending"}));
            cluster.wait(20.0);
            cluster.free(round);
            cluster.wait(20.0);
            cluster.bind("z");
            assert_eq!(cluster.found(), [format!("claim-pool status.free {round} 20s")]);
        }
    }
}

#[test]
fn so_is_one_to_an_owned_object() {
    let mut cluster = Cluster::new();
    let made = json!({"metadata": owned_by("a"), "data": {"n": "0"}});
    cluster.write(OPERATOR, "ConfigMap/made", made);
    flood(&mut cluster);
    cluster.write(OPERATOR, "ConfigMap/made", json!({"data": {"n": "1"}}));
    cluster.wait(20.0);
    cluster.free(1);
    cluster.wait(20.0);
    cluster.write(OPERATOR, "ConfigMap/made", json!({"data": {"n": "2"}}));
    assert_eq!(cluster.found(), FREED);
}

#[test]
fn a_change_that_comes_before_the_body_is_read_again_gets_no_blame_for_the_flood() {
    let mut cluster = Cluster::new();
    flood(&mut cluster);
    cluster.free(1);
    idle(&mut cluster, 3);
    cluster.write(KEEPER, "Pool/p", json!({"status": {"zone": "b"}}));
    cluster.wait(20.0);
    cluster.bind("a");
    cluster.assert_silent();
    cluster.write(PERSON, "Pool/p", json!({"spec": {"size": 2}}));
    cluster.wait(20.0);
    cluster.bind("a");
    assert_eq!(cluster.found(), ["claim-pool spec.size 1 20s"]);
}

#[test]
fn a_body_that_was_read_before_a_flood_is_not_taken_after_it() {
    let mut cluster = Cluster::new();
    flood(&mut cluster);
    idle(&mut cluster, 3);
    let wanted = cluster.rig.engine.late_turn(Vec::new(), cluster.rig.now).wanted;
    let read = |body: &dyn Fn(u32) -> Option<Vec<u8>>| {
        Vec::from_iter(wanted.iter().map(|it| it.read(body(it.id()).as_deref())))
    };
    let old = read(&cluster.bodies());
    assert_eq!(old.len(), 1);

    flood(&mut cluster);
    cluster.write(PERSON, "Pool/p", json!({"spec": {"zone": "b"}}));
    idle(&mut cluster, 3);
    cluster.free(2);
    cluster.take_turns(old);
    cluster.status("a", json!({"phase": "Pending"}));
    cluster.wait(20.0);
    cluster.write(PERSON, "Pool/p", json!({"spec": {"size": 2}}));
    cluster.wait(20.0);
    cluster.bind("a");
    assert_eq!(cluster.found(), ["claim-pool spec.size 1 20s"]);
}

#[test]
fn an_object_that_changed_in_a_flood_is_not_probed_until_it_has_settled() {
    let mut cluster = Cluster::new();
    let claim = ObjectRef::new("default", "example.com", "Claim", "n", "a");
    flood(&mut cluster);
    idle(&mut cluster, 20);
    flood(&mut cluster);
    cluster.status("a", json!({"phase": "Pending"}));
    for seconds in [0.0, 3.0] {
        cluster.wait(seconds);
        assert!(!cluster.rig.engine.begin_probe(&claim, cluster.rig.now));
    }
    cluster.rig.engine.prepare_probes();
    cluster.wait(3.0);
    let probed = probe(&mut cluster, |it| it.bind("a")).unwrap();
    assert_eq!(probed.fields, ["status.address", "status.phase"]);
}
