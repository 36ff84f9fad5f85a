//! A list of metadata tells whether a position is from the cluster's history.

use serde_json::{Value, json};
use wakegraph_engine::{Audit, Discrepancies, Position};

use crate::rig::{Rig, event, object, scope};

fn secret(name: &str, uid: &str, version: u64) -> Value {
    object("Secret", name, version, json!({"metadata": {"namespace": "n", "uid": uid}}))
}

fn held() -> Rig {
    let mut rig = Rig::new("{kind: Controller, name: c, for: Secret}");
    rig.list("Secret", &[secret("a", "1", 5), secret("b", "2", 6)]);
    rig
}

fn audit(rig: &Rig, listed: &[Value]) -> Discrepancies {
    let items = listed.iter().map(|it| serde_json::from_value(it["metadata"].clone()).unwrap());
    let mut audit = Audit::new(scope("Secret"), 10);
    rig.engine.continue_audit(&mut audit, &items.collect::<Vec<_>>());
    rig.engine.finish_audit(audit)
}

#[test]
fn what_a_watch_from_the_position_would_never_tell_is_a_discrepancy() {
    let (rig, a, b) = (held(), secret("a", "1", 5), secret("b", "2", 6));
    for other_history in [
        vec![a.clone()],
        vec![a.clone(), secret("b", "2", 4)],
        vec![a.clone(), secret("b", "2", 9)],
        vec![a.clone(), secret("b", "3", 6)],
        vec![a.clone(), b.clone(), secret("c", "3", 7)],
    ] {
        let found = audit(&rig, &other_history);
        assert!(found.persist_in(&audit(&rig, &other_history)), "{other_history:?}");
    }
    assert!(audit(&rig, &[a, b]).is_empty());
}

#[test]
fn changes_after_the_position_are_none_whichever_side_has_them_first() {
    let mut rig = held();
    assert!(
        audit(&rig, &[secret("a", "1", 11), secret("b", "2", 6), secret("c", "3", 12)]).is_empty()
    );
    rig.watch(
        "Secret",
        &(event("MODIFIED", secret("a", "1", 11)) + &event("ADDED", secret("c", "3", 12))),
    );
    assert!(audit(&rig, &[secret("a", "1", 5), secret("b", "2", 6)]).is_empty());
}

#[test]
fn a_distrusted_cluster_has_no_position_until_each_kind_is_listed() {
    let mut rig = held();
    rig.list("Pod", &[]);
    rig.engine.distrust_cluster("other");
    assert!(rig.engine.position(&scope("Pod")).is_some());
    rig.engine.distrust_cluster("default");
    rig.list("Secret", &[]);
    assert_eq!(rig.engine.position(&scope("Pod")), None);
    assert_eq!(rig.engine.position(&scope("Secret")), Some(&Position::new("10", "one")));
}
