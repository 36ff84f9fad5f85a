use serde_json::{Value, json};
use wakegraph_engine::Position;

use crate::rig::{Rig, event, object, scope};

const RULES: &str = "
{kind: EdgeType, name: uses, from: Pod, to: ConfigMap, ref: uses}
---
{kind: Controller, name: c, for: Pod, watches: [{via: uses, fields: data}]}
";

fn map(name: &str, version: u64) -> Value {
    object("ConfigMap", name, version, json!({"data": {"v": version.to_string()}}))
}

fn position(rig: &Rig) -> Option<&str> {
    rig.engine.position(&scope("ConfigMap")).map(|it| it.version.as_str())
}

#[test]
fn a_position_follows_events_and_bookmarks_up_to_an_error() {
    let mut rig = Rig::new(RULES);
    assert_eq!(position(&rig), None);
    rig.list("ConfigMap", &[map("a", 1)]);
    assert_eq!(position(&rig), Some("10"));
    let lines = [
        event("ADDED", map("b", 11)),
        event("BOOKMARK", json!({"metadata": {"resourceVersion": "15"}})),
        event("ERROR", json!({"kind": "Status", "code": 410, "message": "too old"})),
        event("ADDED", map("c", 16)),
    ];
    let failure = rig.watch("ConfigMap", &lines.concat()).failure.unwrap();
    assert_eq!((failure.code, failure.message.as_str()), (410, "too old"));
    assert_eq!((position(&rig), rig.engine.object_count()), (Some("15"), 2));
}

#[test]
fn an_unfinished_list_deletes_nothing_and_leaves_no_position() {
    let mut rig = Rig::new(RULES);
    rig.list("ConfigMap", &[map("a", 1), map("b", 2)]);
    drop(rig.begin("ConfigMap", &[map("a", 1)]));
    assert_eq!((position(&rig), rig.engine.object_count()), (None, 2));
}

#[test]
fn a_forgotten_cluster_must_be_listed_again() {
    let mut rig = Rig::new(RULES);
    let begun = rig.begin("Pod", &[object("Pod", "p", 1, json!({}))]);
    rig.list("ConfigMap", &[map("a", 1)]);
    rig.engine.forget_cluster(&mut wakegraph_engine::Forgetting::new("default"), rig.now);
    let at = || Position::new("11", "one");
    assert!(rig.engine.ingest_watched(&scope("ConfigMap"), vec![], Some(at()), rig.now).is_err());
    assert!(rig.engine.finish_list(begun, at(), rig.now).is_err());
    assert_eq!(rig.engine.residue(), []);
}

#[test]
fn a_kind_that_is_not_served_loses_its_objects_only_if_they_came_from_a_list() {
    let mut rig = Rig::new(RULES);
    rig.list("ConfigMap", &[map("a", 1)]);
    rig.send("default", object("Branch", "main", 1, json!({})));
    for kind in ["ConfigMap", "Branch.", "Branch."] {
        rig.engine.mark_not_served(scope(kind), rig.now);
    }
    assert_eq!((position(&rig), rig.engine.object_count()), (None, 1));
}

#[test]
fn an_object_past_a_limit_is_shown_and_wakes_its_dependents_at_each_change() {
    let deep = |version| {
        let nested = "[".repeat(200) + &"]".repeat(200);
        event("MODIFIED", map("a", version))
            .replace(r#""data":"#, &format!(r#""x":{nested},"data":"#))
    };
    let mut rig = Rig::new(RULES);
    rig.send("default", object("Pod", "p", 1, json!({"uses": "a"})));
    rig.list("ConfigMap", &[map("a", 1)]);
    rig.woken("c");
    for version in [11, 13] {
        rig.watch("ConfigMap", &(deep(version) + &event("ADDED", map("b", version + 1))));
        assert_eq!(rig.woken("c"), ["p"]);
    }
    let [shown] = &rig.engine.unreadable(&scope("ConfigMap"))[..] else { panic!() };
    assert_eq!((&*shown.object.name, &*shown.error), ("a", "nested more than 120 levels deep"));
    assert_eq!((position(&rig), rig.engine.object_count()), (Some("14"), 3));

    rig.watch("ConfigMap", &event("MODIFIED", map("a", 15)));
    assert_eq!(rig.woken("c"), ["p"]);
    assert_eq!(rig.engine.unreadable(&scope("ConfigMap")), []);
}

#[test]
fn nothing_but_a_list_is_taken_for_one() {
    let preparer = Rig::new(RULES).preparer();
    let read = |body: &str| {
        preparer.watched_page(&scope("Secret"), body.as_bytes(), &mut Default::default())
    };
    assert!(read(r#"{"apiVersion":"v1","kind":"SecretList","metadata":{},"items":null}"#).is_ok());
    for body in [
        "",
        "<html>",
        r#"{"apiVersion":"v1","kind":"Status","metadata":{},"code":500}"#,
        r#"{"apiVersion":"v1","kind":"SecretList","metadata":{},"items":[{"metadata":{"name":"a"}}"#,
        r#"{"apiVersion":"apps/v1","kind":"DeploymentList","metadata":{},"items":[]}"#,
    ] {
        assert!(read(body).is_err(), "{body}");
    }
}
