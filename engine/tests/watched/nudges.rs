use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use wakegraph_engine::Take;

use crate::rig::{Rig, event, object, scope};

const RULES: &str = "
{kind: EdgeType, name: uses, from: Pod, to: Secret, ref: uses}
---
kind: Controller
name: nudger
for: {kind: Pod, where: self.on}
watches: [{via: uses}]
nudge: {annotations: {example.com/at: 'at {token}'}}
---
{kind: Controller, name: all, for: Pod, watches: [{via: uses}]}
---
{kind: Controller, name: filtered, for: Pod, self: {ignore: [status]}}
";

fn pod(name: &str, version: u64, mut fields: Value) -> Value {
    (fields["uses"], fields["on"]) = (json!("s"), json!(true));
    object("Pod", name, version, fields)
}

fn secret(version: u64) -> Value {
    object("Secret", "s", version, json!({"data": {"k": version.to_string()}}))
}

fn connected(rules: &str) -> Rig {
    let mut rig = Rig::new(rules);
    rig.list("Pod", &[pod("p", 1, json!({"metadata": {"generation": 1}}))]);
    rig.list("Secret", &[secret(2)]);
    rig
}

#[test]
fn the_first_lists_of_a_cluster_nudge_nothing_unless_backfill_is_on() {
    let mut rig = connected(RULES);
    assert_eq!((rig.woken("nudger"), rig.woken("all")), (vec![], vec!["p".to_owned()]));
    rig.list("Secret", &[secret(3)]);
    assert_eq!(rig.woken("nudger"), ["p"]);
    assert_eq!(
        connected(&RULES.replace("nudge:", "backfill: true\nnudge:")).woken("nudger"),
        ["p"]
    );
}

#[test]
fn a_first_list_that_was_cut_short_is_still_the_first() {
    let mut rig = Rig::new(RULES);
    drop(rig.begin("Pod", &[pod("p", 1, json!({}))]));
    rig.list("Pod", &[pod("p", 1, json!({})), pod("q", 2, json!({}))]);
    assert!(rig.woken("nudger").is_empty());
}

#[test]
fn a_kind_that_is_installed_later_is_news() {
    let mut rig = Rig::new(RULES);
    rig.list("Pod", &[pod("p", 1, json!({}))]);
    rig.engine.mark_not_served(scope("Secret"), rig.now);
    rig.list("Secret", &[secret(2)]);
    assert_eq!(rig.woken("nudger"), ["p"]);
}

#[test]
fn a_nudge_annotation_is_no_update_for_any_controller_on_any_kind() {
    let mut rig = connected(RULES);
    let woken = |rig: &mut Rig| ["nudger", "all", "filtered"].map(|name| rig.woken(name).len());
    woken(&mut rig);
    let marked = |at: &str, generation: u64| json!({"metadata": {"annotations": {"example.com/at": at}, "generation": generation}});
    rig.send("default", pod("p", 11, marked("1", 2)));
    rig.send("default", pod("p", 12, marked("2", 3)));
    rig.send("default", pod("p", 13, json!({"metadata": {"generation": 3}})));
    let mut copied = secret(2);
    copied["metadata"]["annotations"] = json!({"example.com/at": "2"});
    rig.send("default", copied);
    assert_eq!(woken(&mut rig), [0, 0, 0]);

    let mut with_status = pod("p", 14, marked("3", 3));
    with_status["status"] = json!("seen");
    rig.send("default", &with_status);
    assert_eq!(woken(&mut rig), [0, 1, 0]);
    with_status["metadata"]["generation"] = json!(4);
    rig.send("default", &with_status);
    assert_eq!(woken(&mut rig), [0, 1, 1]);
}

#[test]
fn only_an_object_that_exists_and_surely_passes_is_patched() {
    let mut rig = Rig::new(RULES);
    let failing = object("Pod", "failing", 1, json!({"uses": "s"}));
    rig.list("Pod", &[failing, pod("gone", 2, json!({})), pod("p", 3, json!({}))]);
    rig.list("Secret", &[secret(4)]);
    rig.watch("Secret", &event("MODIFIED", secret(11)));
    rig.watch("Pod", &event("DELETED", pod("gone", 12, json!({}))));

    let mut patches = Vec::new();
    for _ in 0..3 {
        let leased = rig.engine.lease_nudges("nudger", &Take::new(None, 1), || "T".into(), rig.now);
        patches
            .extend(leased.unwrap().into_iter().map(|(it, patch)| json!([it.object.name, patch])));
    }
    assert_eq!(patches, [json!(["p", {"example.com/at": "at T"}])]);
    let queue = rig.engine.controller("nudger").unwrap().queue;
    assert_eq!((queue.ready, queue.delayed, queue.leased), (0, 0, 1));
}

fn apply(rig: &mut Rig, rules: &str) {
    let rules = rig.engine.rules().apply(rules.as_bytes()).unwrap().rules;
    rig.engine.set_rules(Arc::new(rules), Vec::new(), rig.now).unwrap();
}

const SECOND: &str = "
kind: Controller
name: second
for: Pod
watches: [{via: uses}]
nudge: {annotations: {example.com/at: '{token}'}}";

#[test]
fn a_new_action_gets_nothing_that_a_watch_had_yet_to_catch_up_with() {
    let mut rig = connected(RULES);
    rig.engine.set_in_sync(&scope("Secret"), false);
    apply(&mut rig, SECOND);
    assert!(
        rig.engine.position(&scope("Secret")).is_none()
            && rig.engine.position(&scope("Pod")).is_some()
    );

    rig.list("Secret", &[secret(3)]);
    assert_eq!((rig.woken("nudger").len(), rig.woken("second").len()), (1, 0));
    rig.list("Secret", &[secret(4)]);
    assert_eq!((rig.woken("nudger").len(), rig.woken("second").len()), (1, 1));
}

#[test]
fn a_controller_that_gains_a_nudge_patches_none_of_its_waiting_requests() {
    let mut rig = connected(RULES);
    apply(&mut rig, &SECOND.replace("second", "all"));
    assert!(rig.woken("all").is_empty());
}

#[test]
fn reading_the_same_version_differently_nudges_nothing() {
    let mut rig = connected(RULES);
    rig.woken("all");
    rig.list("Secret", &[object("Secret", "s", 2, json!({"other": "schema"}))]);
    assert_eq!((rig.woken("nudger").len(), rig.woken("all").len()), (0, 1));
}

#[test]
fn an_object_is_patched_for_its_creation_only_if_that_raced_with_its_reach() {
    let mut rig = connected(RULES);
    let created = |rig: &mut Rig, name: &str, version| {
        rig.watch("Pod", &event("ADDED", pod(name, version, json!({}))));
        rig.woken("nudger").contains(&name.to_owned())
    };
    let wait = |rig: &mut Rig| rig.now = rig.now + Duration::from_secs(60);
    assert!(!created(&mut rig, "after-a-first-list", 11));
    rig.watch("Pod", &event("DELETED", pod("after-a-first-list", 12, json!({}))));
    assert!(rig.woken("nudger").is_empty());

    for (change, version) in [("MODIFIED", 20), ("DELETED", 30)] {
        rig.watch("Secret", &event(change, secret(version)));
        assert!(created(&mut rig, &format!("close-{version}"), version + 1), "{change}");
        wait(&mut rig);
        assert!(created(&mut rig, &format!("late-{version}"), version - 1), "{change}");
        assert!(!created(&mut rig, &format!("long-after-{version}"), version + 2), "{change}");
    }
}

#[test]
fn a_new_action_gets_nothing_from_a_kind_that_may_have_been_installed_unwatched() {
    let mut rig = connected(RULES);
    rig.engine.mark_not_served(scope("Secret"), rig.now);
    rig.woken("nudger");
    apply(&mut rig, SECOND);
    rig.list("Secret", &[secret(3)]);
    assert_eq!((rig.woken("nudger").len(), rig.woken("second").len()), (1, 0));
}
