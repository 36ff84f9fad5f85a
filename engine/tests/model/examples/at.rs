use serde_json::{Value, json};

use super::{named, object};
use crate::objects::timestamp;
use crate::subject::Subject;

fn rule() -> Value {
    json!({"kind": "Controller", "name": "c", "for": "Run.x.io", "at": "spec.due"})
}

fn action() -> Value {
    let mut rule = rule();
    rule["nudge"] = json!({"annotations": {"x.io/nudged": "{token}"}});
    rule
}

fn run(name: impl ToString, hours: &[u8]) -> Value {
    object("Run", name, json!({"due": Value::from_iter(hours.iter().copied().map(timestamp))}))
}

#[test]
fn many_times_fire_in_several_turns_and_each_once_across_a_restart() {
    let mut subject = Subject::with(&[rule()]);
    subject.send((0..100).map(|name| run(name, &[1])));
    subject.woken();
    subject.flush();
    subject.engine.set_slice(60);
    subject.set_clock(1);
    subject.set_clock(1);
    assert_eq!(subject.engine.next_alarm(), None, "the commit is full");
    let mut woken = subject.woken();
    assert_eq!(woken.len(), 10);
    subject.restart();
    woken.extend(subject.woken());
    woken.sort();
    woken.dedup();
    assert_eq!((woken.len(), subject.engine.next_alarm()), (100, None));
    assert!(woken.iter().all(|it| it.ends_with(" time")));
}

#[test]
fn why_shows_the_times_that_have_yet_to_fire() {
    let mut subject = Subject::with(&[rule()]);
    subject.send([run("r", &[3, 1, 2])]);
    subject.set_clock(1);
    let times = subject.why(&named("Run", "r"), None).times;
    assert_eq!(times, ["2030-01-01T02:00:00.000Z", "2030-01-01T03:00:00.000Z"]);
}

#[test]
fn a_timestamp_may_have_any_offset_and_anything_else_is_a_failure() {
    let mut subject = Subject::with(&[rule()]);
    let due = json!(["2030-01-01T05:30:00.5+02:00", "0001-01-01T00:00:00Z", ""]);
    subject.send([object("Run", "r", json!({"due": due}))]);
    assert_eq!((subject.woken(), subject.failures("c")), (vec!["r self time".into()], None));
    assert_eq!(subject.why(&named("Run", "r"), None).times, ["2030-01-01T03:30:00.500Z"]);
    for (count, due) in (1..).zip([json!("tomorrow"), json!(1_900_000_000), json!({})]) {
        subject.send([object("Run", "r", json!({"due": [due, timestamp(4)]}))]);
        assert_eq!(subject.failures("c").unwrap().count, count);
        assert_eq!(subject.why(&named("Run", "r"), None).times.len(), 1);
    }
}

#[test]
fn an_action_does_not_act_on_times_that_passed_before_its_rule_or_its_cluster_came() {
    let mut subject = Subject::new();
    subject.set_clock(1);
    subject.send([run("stored", &[1, 2])]);
    subject.apply(&[action()]);
    assert_eq!(subject.woken(), [""; 0]);
    subject.list("Run", &[run("stored", &[1, 2]), run("listed", &[1, 2])]);
    subject.set_clock(1);
    assert!(subject.woken().iter().all(|it| !it.contains("time")));
    subject.set_clock(2);
    assert_eq!(subject.woken(), ["listed time", "stored time"]);
}

#[test]
fn a_backup_keeps_its_times_but_an_action_skips_those_that_may_have_fired_since() {
    for (rule, fired) in [(rule(), 1), (action(), 0)] {
        let mut subject = Subject::with(&[rule]);
        subject.send([run("r", &[1, 3])]);
        subject.woken();
        subject.flush();
        subject.now = wakegraph_engine::Time::parse(&timestamp(2)).unwrap();
        subject.engine = wakegraph_engine::Engine::restore(&subject.store, 2, subject.now).unwrap();
        subject.engine.recover(subject.now);
        subject.set_clock(2);
        assert_eq!(subject.woken().iter().filter(|it| it.ends_with("time")).count(), fired);
        subject.set_clock(3);
        assert_eq!(subject.woken(), ["r time"]);
    }
}
