//! Probes.

use serde_json::json;
use wakegraph_engine::ObjectFilter;
use wakegraph_protocol::{ObjectRef, Probed};

use super::cluster::Cluster;

/// Nudges the claim `a`, and has its operator `react`.
pub(super) fn probe(cluster: &mut Cluster, react: impl FnOnce(&mut Cluster)) -> Option<Probed> {
    let claim = ObjectRef::new("default", "example.com", "Claim", "n", "a");
    assert!(cluster.rig.engine.begin_probe(&claim, cluster.rig.now));
    cluster.write(
        "wakegraph",
        "Claim/a",
        json!({"metadata": {"annotations": {"at": cluster.time()}}}),
    );
    react(cluster);
    cluster.wait(5.0);
    let (probed, reaction) = cluster.rig.engine.end_probe(&claim, cluster.rig.now)?;
    reaction.map(|it| cluster.findings.add(it));
    Some(probed)
}

#[test]
fn an_object_that_changes_when_it_is_nudged_had_missed_a_wake() {
    let mut cluster = Cluster::new();
    cluster.free(1);
    cluster.wait(1000.0);
    assert_eq!(
        probe(&mut cluster, |it| it.bind("a")).unwrap().fields,
        ["status.address", "status.phase"]
    );
    assert_eq!(cluster.found(), ["claim-pool status.free 1 1000s"]);
}

#[test]
fn a_change_from_before_our_start_is_told_by_its_version() {
    let mut cluster = Cluster::new();
    cluster.free(1);
    cluster.restart();
    cluster.wait(1.0);
    assert!(probe(&mut cluster, |it| it.bind("a")).is_some());
    assert_eq!(cluster.found(), ["claim-pool spec.size,status.free 1 5s"]);
}

#[test]
fn an_object_that_ends_as_it_was_is_up_to_date() {
    let mut cluster = Cluster::new();
    cluster.free(1);
    cluster.wait(10.0);
    let react = |it: &mut Cluster| {
        it.status("a", json!({"phase": "Reconciling"}));
        it.status("a", json!({"phase": "Waiting", "handled": it.time()}));
    };
    assert_eq!(probe(&mut cluster, react), None);
    cluster.assert_silent();
}

#[test]
fn only_quiet_objects_are_probed() {
    let mut cluster = Cluster::new();
    ["b", "c", "busy"].into_iter().for_each(|name| cluster.claim(name));
    cluster.status("busy", json!({"phase": "Provisioning"}));
    cluster.wait(10.0);
    cluster.claim("new");
    cluster.wait(0.0);
    let mut filter = ObjectFilter::default();
    filter.kind = "Claim.example.com".parse().ok();
    let plan = |cluster: &Cluster, limit| {
        let engine = &cluster.rig.engine;
        let (quiet, others) =
            engine.quiet_objects(&filter, limit, cluster.rig.now).unwrap().answer(engine);
        (Vec::from_iter(quiet.into_iter().map(|it| it.name)).join(" "), others)
    };
    assert_eq!(plan(&cluster, 10), ("a b c".to_owned(), 2));
    assert_eq!(plan(&cluster, 2), ("a b".to_owned(), 3));
    cluster.free(1);
    cluster.wait(0.0);
    assert_eq!(plan(&cluster, 10), (String::new(), 5));
}
