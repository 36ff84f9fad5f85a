use serde_json::{Value, json};
use wakegraph_protocol::{Dependency, DependencyReport, ObstacleType};

use super::{named, object};
use crate::subject::Subject;

fn subject() -> Subject {
    let reported = json!({"kind": "Pool.x.io", "fields": "spec.size", "events": "update"});
    let rule = json!({"kind": "Controller", "name": "c", "for": "Job.x.io", "reported": reported});
    let mut subject = Subject::with(&[rule]);
    subject.send([object("Job", "j", json!({}))]);
    subject.woken();
    subject
}

fn pool(version: u64, size: u64) -> Value {
    let mut pool = object("Pool", "p", json!({"size": size, "noise": version}));
    pool["metadata"]["resourceVersion"] = version.to_string().into();
    pool
}

/// Reports a read of the pool, and answers the wake that the report itself causes, if any.
fn report(subject: &mut Subject, version: Option<u64>) -> usize {
    let mut read = Dependency::new("Pool.x.io".into());
    (read.name, read.resource_version) = (Some("p".into()), version.map(|it| it.to_string()));
    let report = DependencyReport::new(named("Job", "j"), vec![read]);
    subject.engine.report("c", &report, subject.now).unwrap();
    subject.woken().len()
}

#[test]
fn a_change_between_a_read_and_its_report_wakes() {
    let mut subject = subject();
    subject.send([pool(1, 1), pool(2, 2), pool(3, 2)]);
    assert_eq!(report(&mut subject, Some(1)), 1);
    assert_eq!(report(&mut subject, Some(3)), 0);
    subject.send([pool(4, 2)]);
    assert_eq!(subject.woken(), [""; 0]);
    subject.send([pool(5, 3)]);
    assert_eq!(subject.woken(), ["j reported"]);
}

#[test]
fn a_read_of_what_the_graph_has_not_seen_is_not_filtered() {
    let mut subject = subject();
    subject.send([pool(1, 1)]);
    // Version 2 has another size, and never arrives.
    report(&mut subject, Some(2));
    subject.restart();
    subject.send([pool(3, 1)]);
    assert_eq!(subject.woken(), ["j reported"]);
}

#[test]
fn a_list_wakes_those_that_read_before_it() {
    for version in [Some(1), None] {
        let mut subject = subject();
        report(&mut subject, version);
        subject.list("Pool", &[pool(2, 2)]);
        assert_eq!(subject.woken().len(), 1);
    }
}

#[test]
fn why_quotes_the_filter() {
    let mut subject = subject();
    subject.send([pool(1, 1)]);
    report(&mut subject, Some(1));
    let why = subject.why(&named("Job", "j"), Some(&named("Pool", "p")));
    let [filter, events, ..] = &why.obstacles[..] else { panic!("{why:?}") };
    assert!(filter.message.ends_with("counts only the updates that change spec.size"));
    assert_eq!(events.obstacle_type, ObstacleType::Events);
}
