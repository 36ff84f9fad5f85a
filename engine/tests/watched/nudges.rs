use serde_json::{Value, json};
use wakegraph_engine::Take;

use crate::rig::{Rig, event, object};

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
    rig.engine.mark_not_served(crate::rig::scope("Secret"), rig.now);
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
