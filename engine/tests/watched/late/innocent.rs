//! Writes that come long after a change, and are no missed wake. Each differs in one thing from a
//! case that is found.

use serde_json::json;

use super::cluster::{Cluster, KEEPER, OPERATOR, PERSON, owned_by};

/// The pool has room, and 20 seconds have passed.
fn freed() -> Cluster {
    let mut cluster = Cluster::new();
    cluster.free(1);
    cluster.wait(20.0);
    cluster
}

#[test]
fn a_prompt_reaction_is_none_even_if_it_arrives_before_its_cause() {
    for held in ["Claim", "Pool"] {
        let mut cluster = Cluster::new();
        cluster.write(PERSON, "Pool/p", json!({"spec": {"size": 2}}));
        cluster.wait(20.0);
        cluster.hold(held);
        cluster.free(1);
        cluster.bind("a");
        cluster.wait(1.5);
        cluster.release(held);
        cluster.wait(20.0);
        cluster.status("a", json!({"lease": "renewed"}));
        cluster.assert_silent();
    }
}

#[test]
fn a_dependencys_heartbeat_is_no_change() {
    let mut cluster = Cluster::new();
    for beat in 0..3 {
        let time = cluster.time();
        let conditions =
            [json!({"type": "Ready", "message": format!("probed at {time}"), "status": "True"})];
        let status = json!({"checked": time, "heartbeat": beat, "nodes": [{"seen": time}], "conditions": conditions});
        cluster.write(KEEPER, "Pool/p", json!({"status": status}));
        cluster.write(KEEPER, "Pool/p", json!({"metadata": {"annotations": {"renewed": time}}}));
        cluster.wait(if beat == 0 { 0.1 } else { 10.0 });
        cluster.bind("a");
        cluster.wait(10.0);
    }
    cluster.assert_silent();
}

#[test]
fn a_counter_that_ticks_is_a_heartbeat_whatever_its_name() {
    let mut cluster = Cluster::new();
    for serial in 0..4 {
        cluster.write(KEEPER, "Pool/p", json!({"status": {"serial": serial}}));
        cluster.wait(10.0);
    }
    cluster.bind("a");
    cluster.assert_silent();
}

#[test]
fn the_operators_own_heartbeat_is_no_reaction_and_shows_that_it_has_looked() {
    let mut cluster = freed();
    cluster.status("a", json!({"synced": cluster.time(), "lastSyncTime": 1, "attempts": 7}));
    cluster.wait(20.0);
    cluster.bind("a");
    cluster.assert_silent();
}

#[test]
fn a_write_that_the_operator_also_makes_for_no_reason_is_no_reaction() {
    let mut cluster = Cluster::new();
    cluster.status("a", json!({"latency": 12}));
    cluster.wait(10.0);
    cluster.free(1);
    cluster.wait(20.0);
    cluster.status("a", json!({"latency": 15}));
    cluster.assert_silent();
}

#[test]
fn an_operator_that_starts_for_the_first_time_is_not_late() {
    let mut cluster = Cluster::empty();
    cluster.write(PERSON, "Claim/a", json!({"spec": {"pool": "p"}}));
    cluster.wait(10.0);
    cluster.write(PERSON, "Pool/p", json!({"spec": {"size": 1}}));
    cluster.wait(20.0);
    cluster.write(OPERATOR, "Claim/a", json!({"metadata": {"finalizers": ["release"]}}));
    cluster.bind("a");
    cluster.assert_silent();
}

#[test]
fn an_operator_that_also_answers_an_edit_late_was_away() {
    let mut cluster = freed();
    cluster.write(PERSON, "Claim/b", json!({"spec": {"pool": "other"}}));
    cluster.wait(20.0);
    cluster.bind("a");
    cluster.wait(0.5);
    cluster.status("b", json!({"phase": "Waiting"}));
    cluster.assert_silent();
}

#[test]
fn an_operator_that_rewrites_everything_is_starting() {
    let mut cluster = Cluster::new();
    let others = ["b", "c", "d"];
    for name in others {
        cluster.write(PERSON, &format!("Claim/{name}"), json!({"spec": {"pool": "other"}}));
        cluster.status(name, json!({"phase": "Waiting"}));
    }
    cluster.free(1);
    cluster.wait(20.0);
    ["a"].iter().chain(&others).for_each(|name| cluster.status(name, json!({"by": "v2"})));
    cluster.assert_silent();
}

#[test]
fn the_starts_of_the_operators_containers_are_told_from_those_of_others() {
    let mut cluster = freed();
    cluster.bind("a");
    let pod = |name, time| {
        let containers = [json!({"state": {"running": {"startedAt": time}}})];
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "status": {"containerStatuses": containers}})
    };
    cluster.rig.send("default", pod("ipam-5d8f7", cluster.time()));
    cluster.rig.send("default", pod("web-5d8f7", cluster.time()));
    cluster.rig.send("other", pod("ipam-5d8f7", cluster.time()));
    cluster.rig.now = cluster.rig.now + std::time::Duration::from_secs(3);
    let reaction = cluster.rig.engine.late_turn(Vec::new(), cluster.rig.now).reactions.remove(0);
    let mut inquiry = cluster.rig.engine.operator_starts(&reaction).unwrap();
    while !inquiry.step(&cluster.rig.engine) {}
    let starts = inquiry.finish(cluster.bodies());
    assert!(matches!(starts[..], [start] if start > reaction.running_since), "{starts:?}");
}

#[test]
fn a_backlog_is_not_lateness() {
    for each in [0.3, 2.0, 4.0] {
        let mut cluster = Cluster::new();
        let names = Vec::from_iter((0..30).map(|it| format!("c{it}")));
        names.iter().for_each(|name| cluster.claim(name));
        cluster.wait(30.0);
        cluster.free(100);
        for name in &names {
            cluster.wait(each);
            cluster.bind(name);
        }
        cluster.assert_silent();
    }
}

#[test]
fn a_prompt_reaction_for_another_object_shows_that_the_watch_is_there() {
    let mut cluster = Cluster::new();
    cluster.claim("b");
    cluster.wait(10.0);
    cluster.free(2);
    cluster.wait(0.1);
    cluster.bind("b");
    cluster.wait(20.0);
    cluster.bind("a");
    cluster.assert_silent();
}

#[test]
fn slow_work_that_began_promptly_is_not_late() {
    let by_status = |it: &mut Cluster| it.status("a", json!({"phase": "Step1"}));
    let by_child =
        |it: &mut Cluster| it.write(OPERATOR, "ConfigMap/job", json!({"metadata": owned_by("a")}));
    for begin in [by_status, by_child] {
        let mut cluster = Cluster::new();
        cluster.free(1);
        cluster.wait(0.2);
        begin(&mut cluster);
        cluster.wait(40.0);
        cluster.bind("a");
        cluster.assert_silent();
    }
}

#[test]
fn a_change_during_slow_work_is_not_what_its_end_answers() {
    for (phase, writer, after) in [("Provisioning", KEEPER, 10.0), ("Step1", OPERATOR, 0.1)] {
        let mut cluster = Cluster::new();
        cluster.status("a", json!({"phase": phase, "step": 1}));
        cluster.wait(after);
        cluster.write(writer, "Pool/p", json!({"status": {"used": 1}}));
        cluster.wait(20.0);
        cluster.bind("a");
        cluster.assert_silent();
    }
}

#[test]
fn an_operator_that_takes_as_long_over_a_new_object_is_only_slow() {
    let mut cluster = Cluster::new();
    cluster.write(PERSON, "Claim/b", json!({"spec": {"pool": "other"}}));
    cluster.wait(15.0);
    cluster.bind("b");
    cluster.wait(10.0);
    cluster.free(1);
    cluster.wait(15.0);
    cluster.bind("a");
    cluster.assert_silent();
}

#[test]
fn an_edit_by_a_person_or_a_deployer_is_no_reaction_and_explains_the_next() {
    let owned = |data| json!({"metadata": owned_by("a"), "data": {"n": data}});
    for (manager, object, patch) in [
        (PERSON, "Claim/a", json!({"spec": {"size": 2}})),
        (PERSON, "Claim/a", json!({"status": {"phase": "Forced"}})),
        (PERSON, "Claim/a", json!({"status": {"phase": null}})),
        ("kustomize-controller", "Claim/a", json!({"spec": {"size": 2}})),
        ("argocd-controller", "Claim/a", json!({"metadata": {"labels": {"app": "x"}}})),
        ("some-portal", "Claim/a", json!({"metadata": {"annotations": {"by": "me"}}})),
        (OPERATOR, "Claim/a", json!({"spec": {"size": 2}})),
        ("helm", "ConfigMap/made", owned("1")),
        (PERSON, "ConfigMap/made", owned("1")),
    ] {
        let mut cluster = freed();
        cluster.write(manager, object, patch);
        cluster.wait(0.1);
        cluster.bind("a");
        assert_eq!(cluster.found(), [""; 0], "{manager} {object}");
    }
}

#[test]
fn a_fresh_change_nearby_explains_a_write() {
    for (object, patch) in [
        ("Address/x", json!({"spec": {"claim": "a"}})),
        ("Secret/s", json!({"data": {"key": "eA=="}})),
        ("Secret/of-pool", json!({"data": {"key": "eA=="}})),
    ] {
        let mut cluster = Cluster::new();
        cluster.write(PERSON, "Pool/p", json!({"spec": {"secret": "of-pool"}}));
        cluster.wait(20.0);
        cluster.write(PERSON, object, patch);
        cluster.wait(1.0);
        cluster.bind("a");
        assert_eq!(cluster.found(), [""; 0], "{object}");
    }
}

#[test]
fn our_own_nudges_are_neither_reactions_nor_changes() {
    for object in ["Claim/a", "Pool/p"] {
        let mut cluster = if object == "Claim/a" { freed() } else { Cluster::new() };
        cluster.write(
            "wakegraph",
            object,
            json!({"metadata": {"annotations": {"refresh": "now"}}}),
        );
        cluster.wait(10.0);
        cluster.bind("a");
        cluster.assert_silent();
    }
}

#[test]
fn nothing_is_concluded_across_a_gap() {
    let reconnect =
        |it: &mut Cluster| [false, true].into_iter().for_each(|to| it.set_in_sync("Secret", to));
    let gaps: [fn(&mut Cluster); 5] = [
        |it| it.relist("Pool"),
        |it| it.relist("Claim"),
        |it| it.set_in_sync("Secret", false),
        reconnect,
        Cluster::restart,
    ];
    for gap in gaps {
        let mut cluster = freed();
        gap(&mut cluster);
        cluster.wait(10.0);
        cluster.bind("a");
        cluster.assert_silent();
    }
}

#[test]
fn a_prompt_write_that_our_watch_brings_late_is_not_late() {
    for catch_up in [Cluster::release, Cluster::relist] {
        let mut cluster = Cluster::new();
        cluster.hold("Claim");
        cluster.free(1);
        cluster.wait(0.5);
        cluster.bind("a");
        cluster.wait(30.0);
        catch_up(&mut cluster, "Claim");
        cluster.assert_silent();
    }
}
