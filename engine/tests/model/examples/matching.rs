use serde_json::{Value, json};
use wakegraph_protocol::ObstacleType;

use super::{named, object};
use crate::subject::Subject;

/// More than one walk tests at once.
const MANY: i64 = 600;

/// A Job fits each Pool that has at least its size.
fn rules(kind: &str, via: &str) -> [Value; 2] {
    [
        json!({"kind": "EdgeType", "name": "fits", "from": "Job.x.io", "to": "Pool.x.io",
            "all": true, "match": "source.spec.size <= target.spec.size"}),
        json!({"kind": "Controller", "name": "c", "for": format!("{kind}.x.io"),
            "watches": {"via": via, "fields": "spec.state"}}),
    ]
}

fn sized(kind: &str, name: impl ToString, size: i64) -> Value {
    object(kind, name, json!({"size": size}))
}

fn crowd(kind: &str, via: &str) -> Subject {
    let mut subject = Subject::with(&rules(kind, via));
    subject.send((0..MANY).map(|size| sized(kind, size, size)));
    subject.woken();
    subject
}

#[test]
fn a_target_with_many_sources_wakes_just_those_that_flip_in_several_turns() {
    let mut subject = crowd("Job", "fits");
    subject.send([sized("Pool", "p", 1)]);
    assert!(subject.settle() > 1);
    assert_eq!(subject.woken(), ["0 enter", "1 enter"]);
    subject.send([sized("Pool", "p", 3)]);
    assert_eq!(subject.woken(), ["2 enter", "3 enter"]);
    subject.send([object("Pool", "p", json!({"size": 1, "state": "full"}))]);
    assert_eq!(subject.woken(), ["0 update", "1 update", "2 leave", "3 leave"]);

    subject.send([object("Pool", "p", json!({"size": 2, "state": "full"}))]);
    subject.restart();
    assert_eq!(subject.woken(), ["2"]);
}

#[test]
fn a_source_with_many_targets_wakes_just_those_that_flip() {
    let mut subject = crowd("Pool", "^fits");
    subject.send([sized("Job", "j", MANY - 2)]);
    assert_eq!(subject.woken(), ["598 enter", "599 enter"]);
    subject.send([sized("Job", "j", MANY - 1)]);
    assert_eq!(subject.woken(), ["598 leave"]);
    subject.send([sized("Job", "j", MANY - 3)]);
    assert_eq!(subject.woken(), ["597 enter", "598 enter"]);
}

#[test]
fn changes_that_outrun_the_tests_merge_and_wake_every_candidate() {
    let mut subject = crowd("Job", "fits");
    subject.send((0..200).map(|name| sized("Pool", name, -name)));
    assert!(subject.engine.residue().contains(&("fan-outs", 65)));
    assert_eq!(subject.woken().len(), MANY as usize);
}

#[test]
fn dependents_are_tested_a_step_at_a_time() {
    let mut subject = crowd("Job", "fits");
    subject.send([sized("Pool", "p", 9)]);
    let (pool, walk) = (named("Pool", "p"), wakegraph_engine::Walk::dependents());
    let edges = subject.edges(|engine, page| engine.edges(&pool, &walk, page));
    assert!(edges.iter().map(|it| it.from.name.clone()).eq((0..=9).map(|it| it.to_string())));
}

#[test]
fn a_failure_is_true_and_is_counted() {
    let mut subject = Subject::with(&rules("Job", "fits"));
    subject.send([sized("Pool", "p", 1), sized("Job", "large", 2)]);
    assert_eq!(subject.failures("fits"), None);
    subject.send([object("Job", "vague", json!({}))]);
    let failures = subject.failures("fits").unwrap();
    assert!(failures.last_message.starts_with("match: no such key"), "{failures:?}");
    subject.woken();
    subject.send([object("Pool", "p", json!({"size": 1, "state": "full"}))]);
    assert_eq!(subject.woken(), ["vague update"]);
}

#[test]
fn why_names_the_pair_and_quotes_the_expression() {
    let mut subject = Subject::with(&rules("Job", "fits"));
    subject.send([sized("Pool", "p", 1), sized("Job", "j", 2)]);
    let why = subject.why(&named("Job", "j"), Some(&named("Pool", "p")));
    assert_eq!(why.obstacles[0].obstacle_type, ObstacleType::Match);
    assert_eq!(
        why.obstacles[0].message,
        "the `match` of edge type `fits` is false for the source Job.x.io/a/j and the target \
         Pool.x.io/a/p: source.spec.size <= target.spec.size"
    );
}

#[test]
fn only_digests_of_a_secret_are_kept_and_tested() {
    let mut subject = Subject::with(&[
        json!({"kind": "EdgeType", "name": "e", "from": "Secret", "to": "Secret", "all": true,
            "match": "source.data.k.startsWith('aHVu') || target.data.k.startsWith('aHVu')"}),
        json!({"kind": "Controller", "name": "c", "for": "Secret", "watches": {"via": "e"}}),
    ]);
    for name in ["one", "two"] {
        let (metadata, data) = (json!({"name": name}), json!({"k": "aHVudGVyMg=="}));
        subject.send([
            json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": data}),
        ]);
        assert_eq!(subject.woken(), [format!("{name} self")]);
    }
    subject.flush();
    let stored = format!("{:?}", subject.store);
    assert!(stored.contains("projections") && !stored.contains("aHVudGVyMg"));
}
