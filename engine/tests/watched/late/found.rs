//! One late reaction is enough, whatever else is going on.

use serde_json::json;
use wakegraph_protocol::ChangeType;

use super::cluster::{Cluster, KEEPER, OPERATOR, PERSON, owned_by};

pub(super) const FREED: [&str; 1] = ["claim-pool status.free 1 20s"];

#[test]
fn a_single_late_write_is_found_with_its_edge_field_and_delay() {
    for seconds in [6, 7, 15, 63] {
        let mut cluster = Cluster::new();
        cluster.free(1);
        cluster.wait(seconds.into());
        cluster.bind("a");
        cluster.free(0);
        assert_eq!(cluster.found(), [format!("claim-pool status.free 1 {seconds}s")]);
        let finding = cluster.findings().remove(0);
        let example = &finding.examples[0];
        assert_eq!(
            [&*finding.kind, &finding.group, &finding.manager],
            ["Claim", "example.com", OPERATOR]
        );
        assert_eq!([&*example.object.name, &example.changed.name], ["a", "p"]);
        assert_eq!(example.change, ChangeType::Updated);
    }
}

#[test]
fn the_rule_applies_as_it_is_and_wakes_for_that_field_alone() {
    let mut cluster = Cluster::new();
    cluster.free(1);
    cluster.wait(20.0);
    cluster.bind("a");
    let rule = cluster.findings().remove(0).rule;
    let change = cluster.rig.engine.rules().apply(rule.as_bytes()).unwrap();
    assert!(change.warnings.is_empty(), "{:?}", change.warnings);
    let mut rig = crate::rig::Rig::new(&format!(
        "{rule}---\n{{kind: EdgeType, name: claim-pool, from: Claim.example.com, to: Pool.example.com, ref: spec.pool}}"
    ));
    let object = |kind, name, spec, status| json!({"apiVersion": "example.com/v2", "kind": kind, "metadata": {"name": name}, "spec": spec, "status": status});
    rig.send("default", object("Pool", "p", json!({}), json!({"free": 0})));
    rig.send("default", object("Claim", "a", json!({"pool": "p"}), json!({})));
    rig.woken(&change.changed[0]);
    rig.send("default", object("Pool", "p", json!({}), json!({"free": 0, "used": 1})));
    assert!(rig.woken(&change.changed[0]).is_empty());
    rig.send("default", object("Pool", "p", json!({}), json!({"free": 1, "used": 1})));
    assert_eq!(rig.woken(&change.changed[0]), ["a"]);
}

#[test]
fn the_making_of_an_owned_object_is_the_reaction_in_whichever_order_the_watches_bring_it() {
    for held in ["Address", "Claim", "Pool"] {
        let mut cluster = Cluster::empty();
        cluster.write(PERSON, "Pool/p", json!({"spec": {"size": 1}}));
        cluster.write(PERSON, "Claim/a", json!({"spec": {"pool": "p"}}));
        cluster.wait(1.0);
        cluster.write(OPERATOR, "Claim/a", json!({"metadata": {"finalizers": ["release"]}}));
        cluster.write(OPERATOR, "Pool/p", json!({"status": {"free": 1}}));
        cluster.wait(20.0);
        cluster.hold(held);
        cluster.write(
            OPERATOR,
            "Address/a",
            json!({"metadata": owned_by("a"), "spec": {"claim": "a"}}),
        );
        cluster.bind("a");
        cluster.write(OPERATOR, "Pool/p", json!({"status": {"free": 0}}));
        cluster.wait(0.2);
        cluster.release(held);
        assert_eq!(cluster.found(), FREED, "{held}");
    }
}

#[test]
fn a_change_that_overtakes_the_write_before_it_is_still_unanswered() {
    let mut cluster = Cluster::new();
    cluster.hold("Claim");
    cluster.status("a", json!({"phase": "Pending"}));
    cluster.free(1);
    cluster.wait(0.1);
    cluster.release("Claim");
    cluster.wait(19.9);
    cluster.bind("a");
    assert_eq!(cluster.found(), FREED);
}

#[test]
fn effects_that_overtake_a_write_do_not_explain_it() {
    let mut cluster = Cluster::new();
    cluster.free(1);
    cluster.wait(19.9);
    cluster.hold("Claim");
    cluster.bind("a");
    cluster.write(KEEPER, "Address/a", json!({"spec": {"claim": "a"}}));
    cluster.free(0);
    cluster.wait(0.1);
    cluster.release("Claim");
    assert_eq!(cluster.found(), FREED);
}

#[test]
fn a_field_that_changed_before_a_gap_in_a_watch_is_not_named() {
    let mut cluster = Cluster::new();
    cluster.write(PERSON, "Pool/p", json!({"spec": {"size": 2}}));
    cluster.wait(1.0);
    cluster.relist("Secret");
    cluster.wait(20.0);
    cluster.free(1);
    cluster.wait(20.0);
    cluster.bind("a");
    assert_eq!(cluster.found(), FREED);
}

#[test]
fn an_edge_that_the_reaction_ends_is_followed() {
    let mut cluster = Cluster::new();
    cluster.write(PERSON, "Claim/a", json!({"spec": {"pool": null, "spare": "p"}}));
    cluster.free(1);
    cluster.wait(20.0);
    cluster.bind("a");
    assert_eq!(cluster.found(), ["claim-spare status.free 1 20s"]);
}

#[test]
fn a_write_to_an_owned_object_alone_is_a_reaction() {
    let mut cluster = Cluster::new();
    cluster.write(
        OPERATOR,
        "ConfigMap/made",
        json!({"metadata": owned_by("a"), "data": {"n": "0"}}),
    );
    cluster.wait(10.0);
    cluster.free(1);
    cluster.wait(20.0);
    cluster.write(OPERATOR, "ConfigMap/made", json!({"data": {"n": "1"}}));
    assert_eq!(cluster.found(), FREED);
}

#[test]
fn an_operator_that_writes_the_dependency_first_is_found() {
    for taken in [json!({"free": 0}), json!({"holders": {"192.0.2.1": "a"}})] {
        let mut cluster = Cluster::new();
        cluster.free(1);
        cluster.wait(20.0);
        cluster.write(OPERATOR, "Pool/p", json!({"status": taken}));
        cluster.bind("a");
        assert_eq!(cluster.found(), FREED, "{taken}");
    }
}

#[test]
fn the_dependencys_heartbeats_hide_nothing() {
    let mut cluster = Cluster::new();
    cluster.free(1);
    for beat in 0..20 {
        cluster.wait(1.0);
        let status = json!({"checked": cluster.time(), "serial": beat});
        cluster.write(KEEPER, "Pool/p", json!({"status": status}));
    }
    cluster.bind("a");
    assert_eq!(cluster.found(), FREED);
}

#[test]
fn an_operator_that_is_never_idle_is_found_once_it_has_shown_that_its_queue_is_short() {
    let by_heartbeats =
        |cluster: &mut Cluster, _| cluster.status("b", json!({"seen": cluster.time()}));
    let by_new_claims = |cluster: &mut Cluster, number| cluster.claim(&format!("new-{number}"));
    for keep_busy in [by_heartbeats, by_new_claims] {
        let mut cluster = Cluster::new();
        cluster.claim("b");
        cluster.wait(2.0);
        cluster.free(1);
        for number in 0..10 {
            cluster.wait(1.95);
            keep_busy(&mut cluster, number);
        }
        cluster.bind("a");
        assert_eq!(cluster.findings().len(), 1);
    }
}

#[test]
fn the_first_change_after_a_restart_or_a_relist_is_found() {
    for resume in [Cluster::restart, |it: &mut Cluster| it.relist("Pool")] {
        let mut cluster = Cluster::new();
        resume(&mut cluster);
        cluster.wait(1.0);
        cluster.free(1);
        cluster.wait(20.0);
        cluster.bind("a");
        assert_eq!(cluster.found(), FREED);
    }
}

#[test]
fn a_delay_of_many_minutes_must_happen_twice() {
    let mut cluster = Cluster::new();
    for expected in [0, 1] {
        cluster.free(1);
        cluster.wait(3600.0);
        cluster.bind("a");
        assert_eq!(cluster.findings().len(), expected);
        cluster.free(0);
        cluster.status("a", json!({"phase": "Waiting"}));
    }
    assert_eq!(cluster.found(), ["claim-pool status.free 2 3600s"]);
}

#[test]
fn a_finding_goes_after_a_week_or_with_its_cluster() {
    let mut cluster = Cluster::new();
    cluster.free(1);
    cluster.wait(20.0);
    cluster.bind("a");
    cluster.wait(6.0 * 86400.0);
    assert_eq!(cluster.found(), FREED);
    assert!(cluster.findings.list(Some("other"), cluster.rig.now).is_empty());
    let mut forgotten = cluster.findings.clone();
    forgotten.forget_cluster("default");
    assert!(forgotten.is_empty());
    cluster.wait(86400.0);
    cluster.assert_silent();
}

#[test]
fn nothing_is_remembered_of_objects_that_are_gone() {
    let mut cluster = Cluster::new();
    for number in 0..50 {
        let [claim, secret] = ["Claim", "Secret"].map(|kind| format!("{kind}/{number}"));
        cluster.write(PERSON, &claim, json!({"spec": {"secret": number.to_string()}}));
        cluster.write(PERSON, &secret, json!({"data": {"key": "b25l"}}));
        cluster.delete(&claim);
        cluster.delete(&secret);
    }
    cluster.delete("Claim/a");
    cluster.delete("Pool/p");
    cluster.wait(700.0);
    let own = ["traces", "histories", "suspects", "wanted bodies"];
    let residue = cluster.rig.engine.residue();
    assert!(residue.iter().all(|it| !own.contains(&it.0)), "{residue:?}");
}
