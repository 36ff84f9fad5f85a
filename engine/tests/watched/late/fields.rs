//! Which change is named.

use serde_json::{Value, json};
use wakegraph_protocol::{ChangeType, LateFinding};

use super::cluster::{Cluster, KEEPER, PERSON};

/// The finding for a claim that is bound late after `changes`.
fn finding(prepare: impl FnOnce(&mut Cluster), changes: impl FnOnce(&mut Cluster)) -> LateFinding {
    let mut cluster = Cluster::new();
    prepare(&mut cluster);
    cluster.status("a", json!({"phase": "Pending"}));
    cluster.wait(10.0);
    changes(&mut cluster);
    cluster.wait(20.0);
    cluster.bind("a");
    let [finding] = <[_; 1]>::try_from(cluster.findings()).unwrap();
    cluster.rig.engine.rules().apply(finding.rule.as_bytes()).expect(&finding.rule);
    finding
}

fn pool(patch: Value) -> impl FnOnce(&mut Cluster) {
    move |cluster| cluster.write(KEEPER, "Pool/p", patch)
}

#[test]
fn a_field_is_named_as_a_rule_would_write_it() {
    let ready = |status, time| {
        let other = json!({"type": "Other", "status": "True"});
        json!({"status": {"conditions": [other, {"type": "Ready", "status": status, "lastTransitionTime": time}]}})
    };
    let paused = |value: Value| json!({"metadata": {"annotations": {"example.com/paused": value}}});
    let nodes = |up, time| json!({"status": {"nodes": [{"up": up, "seen": time}]}});
    let (early, later) = ("2027-01-01T00:00:00Z", "2027-01-02T00:00:00Z");
    for (before, after, field) in [
        (ready("False", early), ready("True", later), "status.conditions[type=Ready].status"),
        (
            paused("yes".into()),
            paused(Value::Null),
            r#"metadata.annotations["example.com/paused"]"#,
        ),
        (json!({"spec": {"hold": true}}), json!({"spec": {"hold": null}}), "spec.hold"),
        (json!({"spec": {"ranges": []}}), json!({"spec": {"ranges": ["a"]}}), "spec.ranges"),
        (json!({"spec": {"a": {"b": 1}}}), json!({"spec": {"a": "text"}}), "spec.a"),
        (json!({"spec": {"é ,]": 1}}), json!({"spec": {"é ,]": 2}}), "spec[\"é ,]\"]"),
        (nodes(false, early), nodes(true, later), "status.nodes"),
    ] {
        assert_eq!(finding(pool(before), pool(after)).fields, [field]);
    }
}

#[test]
fn a_secrets_key_is_named_and_its_value_is_nowhere() {
    let secret = |value| {
        move |it: &mut Cluster| {
            it.write(PERSON, "Secret/s", json!({"data": {"user": "cm9vdA==", "password": value}}));
        }
    };
    let finding = finding(secret("b2xkLXZhbHVl"), secret("bmV3LXZhbHVl"));
    assert_eq!(
        (&*finding.edge_type, &finding.fields[..]),
        ("claim-secret", &["data.password".to_owned()][..])
    );
    let text = serde_json::to_string(&finding).unwrap();
    assert!(["LXZhbHVl", "-value", "blake3"].iter().all(|it| !text.contains(it)), "{text}");
}

#[test]
fn a_dependency_that_comes_or_goes_has_its_fields_named() {
    let create =
        |it: &mut Cluster| it.write(PERSON, "Secret/s", json!({"data": {"token": "eA=="}}));
    let (created, deleted) = (finding(|_| (), create), finding(create, |it| it.delete("Secret/s")));
    for (finding, change) in [(created, ChangeType::Created), (deleted, ChangeType::Deleted)] {
        assert_eq!(
            (&finding.fields[..], finding.examples[0].change),
            (&["data.token".to_owned()][..], change)
        );
    }
}

#[test]
fn an_object_that_enters_a_selector_is_named_by_its_label() {
    let prepare = |it: &mut Cluster| {
        it.write(PERSON, "ConfigMap/m", json!({"data": {"a": "b"}}));
        it.write(PERSON, "Claim/a", json!({"spec": {"maps": {"use": "yes"}}}));
    };
    let label = json!({"metadata": {"labels": {"use": "yes"}}});
    let finding = finding(prepare, |it| it.write(PERSON, "ConfigMap/m", label));
    assert_eq!(
        (&*finding.edge_type, finding.examples[0].change),
        ("claim-maps", ChangeType::Created)
    );
}

#[test]
fn a_dependency_that_was_there_before_its_dependent_has_its_first_change_named() {
    let prepare = |it: &mut Cluster| {
        it.write(PERSON, "Secret/old", json!({"data": {"a": "YQ==", "b": "Yg=="}}));
        it.wait(2000.0);
        it.write(PERSON, "Claim/a", json!({"spec": {"secret": "old"}}));
    };
    let change = |it: &mut Cluster| it.write(PERSON, "Secret/old", json!({"data": {"b": "Yw=="}}));
    assert_eq!(finding(prepare, change).fields, ["data.b"]);
}

#[test]
fn of_several_changes_the_likely_one_is_named() {
    let asides = [
        json!({"metadata": {"labels": {"team": "a"}}}),
        json!({"spec": {"description": "for the shop"}}),
        json!({"status": {"flag": true}}),
        json!({"status": {"flag": null}}),
    ];
    let changes = |it: &mut Cluster| {
        it.free(1);
        for aside in asides {
            it.wait(1.5);
            it.write(KEEPER, "Pool/p", aside);
        }
    };
    assert_eq!(finding(|_| (), changes).fields, ["status.free"]);
}

#[test]
fn a_value_that_the_operator_copies_marks_its_field() {
    let mut cluster = Cluster::new();
    cluster.write(PERSON, "Pool/p", json!({"spec": {"gateway": "192.0.2.254"}}));
    cluster.wait(10.0);
    cluster.free(3);
    cluster.wait(10.0);
    cluster.status("a", json!({"gateway": "192.0.2.254"}));
    assert_eq!(cluster.found(), ["claim-pool spec.gateway 1 20s"]);
}

#[test]
fn a_field_that_only_happened_to_change_drops_out_with_the_next_case() {
    let mut cluster = Cluster::new();
    for (status, fields) in [
        (json!({"free": 1, "zone": "b"}), "status.free,status.zone 1"),
        (json!({"free": 2}), "status.free 2"),
    ] {
        cluster.write(KEEPER, "Pool/p", json!({"status": status}));
        cluster.wait(20.0);
        cluster.bind("a");
        assert_eq!(cluster.found(), [format!("claim-pool {fields} 20s")]);
    }
}

#[test]
fn many_fields_are_named_by_their_parent() {
    for count in [12, 500] {
        let holders = Value::from_iter((0..count).map(|it| (format!("k{it}"), it)));
        let finding = finding(|_| (), pool(json!({"status": {"holders": holders}})));
        assert_eq!(finding.fields, ["status.holders"]);
    }
}
