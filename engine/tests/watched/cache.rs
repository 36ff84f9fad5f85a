//! A watch with a status cache does just what one without does.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde::Serialize;
use serde_json::{Value, json};
use wakegraph_engine::{Body, Error, Page, Position, Sink, StatusCache, Table, Take};
use wakegraph_protocol::{Outcome, ReconcileResult};

use crate::rig::{Rig, object, scope};

/// Each is a way for a rule to read a Pod, and whether a change of `status.noise` is then short.
const RULES: [(&str, bool); 31] = [
    ("watches: [{via: pod}]", true),
    ("watches: [{via: pod, where: \"self.status.phase == 'a'\"}]", true),
    ("watches: [{via: pod, where: has(self.status.extra), events: [enter]}]", true),
    ("watches: [{via: pod, where: \"self.spec.uses == 'a'\"}]", true),
    ("watches: [{via: pod, where: size(self.status) > 2}]", false),
    ("watches: [{via: pod, where: \"self.metadata.resourceVersion.endsWith('2')\"}]", false),
    ("watches: [{via: pod, where: self.status.absent}]", false),
    ("watches: [{via: pod, fields: status.phase}]", true),
    ("watches: [{via: pod, fields: status.noise}]", false),
    ("watches: [{via: pod, fields: status.*}]", false),
    ("watches: [{via: pod, fields: '*.phase'}]", false),
    ("watches: [{via: pod, fields: metadata}]", false),
    ("watches: [{via: pod, fields: {cel: \"self['sta' + 'tus']\"}}]", false),
    ("watches: [{via: pod, ignore: [status]}]", true),
    ("watches: [{via: pod, ignore: [status.phase]}]", false),
    ("watches: [{via: pod}], nudge: {annotations: {a: b}}", false),
    ("from: Pod, to: Secret, ref: status.phase", true),
    ("from: Pod, to: Secret, ref: {path: status, as: {name: phase}}", true),
    ("from: Pod, to: Secret, ref: {if: status.extra, cel: self.spec.uses}", true),
    ("from: Pod, to: Secret, ref: spec.uses, namespace: status.phase", true),
    ("from: {kind: Pod, where: has(self.status.extra)}, to: Secret, all: true", true),
    ("from: Secret, to: Pod, join: {from: metadata.name, to: status.phase}", true),
    ("from: Pod, to: Secret, each: status, ref: phase", true),
    ("from: Pod, to: Secret, each: status.extra, all: true", true),
    ("from: Pod, to: Secret, all: true, match: source.status.phase == target.type", true),
    ("from: Secret, to: Pod, all: true, match: source.type == target.status.phase", true),
    ("from: Secret, to: Pod, all: true, match: size(target.status) > 2", false),
    ("from: Pod, to: Secret, each: status, all: true, match: item.noise == target.type", false),
    (
        "watches: [], reported: {kind: Pod, where: has(self.status.extra), fields: status.phase}",
        true,
    ),
    ("at: {cel: \"self.status.phase == 'a' ? ['2030-01-01T00:00:00Z'] : []\"}", true),
    ("at: {cel: \"self.status.noise == 'a' ? ['2030-01-01T00:00:00Z'] : []\"}", false),
];

#[derive(Clone, Debug)]
enum Step {
    Set(usize, &'static str, u8),
    Delete(usize),
    /// The last event comes again, or one with an old version.
    Repeat(usize, bool),
    /// Someone else sends the Pod.
    Post(usize),
    Flush,
}

#[derive(Debug, Default, PartialEq)]
struct Records {
    records: BTreeMap<(Table, Vec<u8>), Value>,
    bodies: BTreeMap<u32, [Vec<u8>; 2]>,
}

struct Side {
    rig: Rig,
    cache: Option<StatusCache>,
    stored: Records,
    /// How many bodies were stored without their heads.
    short: usize,
}

impl Sink for Side {
    fn put<T: Serialize>(&mut self, table: Table, key: &[u8], record: &T) {
        self.stored.records.insert((table, key.into()), serde_json::to_value(record).unwrap());
    }

    fn delete(&mut self, table: Table, key: &[u8]) {
        self.stored.records.remove(&(table, key.into()));
    }

    fn put_body(&mut self, id: u32, body: Body) {
        self.short += usize::from(body.head().is_none());
        let head = body.head().unwrap_or_else(|| &self.stored.bodies[&id][0]);
        self.stored.bodies.insert(id, [head.into(), body.tail().into()]);
    }

    fn delete_body(&mut self, id: u32) {
        self.stored.bodies.remove(&id);
    }
}

impl Side {
    fn new(rule: &str, cache: Option<StatusCache>) -> Self {
        let rule = match rule.starts_with("watches") {
            true => format!("{{kind: Controller, name: c, for: ConfigMap, {rule}}}"),
            false if rule.starts_with("at") => {
                format!("{{kind: Controller, name: c, for: Pod, {rule}}}")
            }
            false => format!(
                "{{kind: EdgeType, name: e, {rule}}}\n---\n\
                 {{kind: Controller, name: c, for: Pod}}"
            ),
        };
        let edge = "{kind: EdgeType, name: pod, from: ConfigMap, to: Pod, all: true}";
        let mut rig = Rig::new(&format!("{edge}\n---\n{rule}"));
        rig.send("default", object("ConfigMap", "m", 1, json!({})));
        rig.list("Pod", &[]);
        Self { rig, cache, stored: Records::default(), short: 0 }
    }

    /// Does as the service does.
    fn watch(&mut self, line: &str) {
        let feed = |rig: &mut Rig, cache: Option<&mut StatusCache>| {
            let batch = rig.preparer().watched_events(&scope("Pod"), &[&line], cache);
            let batch = batch.unwrap();
            let reached = Some(Position::new(batch.version.to_string(), "one"));
            rig.engine.ingest_watched(&scope("Pod"), batch.events, reached, rig.now)
        };
        if let Err(error) = feed(&mut self.rig, self.cache.as_mut()) {
            assert!(matches!(error, Error::Outdated));
            self.cache = Some(StatusCache::default());
            feed(&mut self.rig, None).unwrap();
        }
    }

    /// Stores what has changed, and gives the requests and the failures.
    fn flush(&mut self) -> Value {
        let mut engine = std::mem::replace(&mut self.rig.engine, wakegraph_engine::Engine::new(0));
        let requests = engine.lease("c", &Take::new(None, 9), self.rig.now).unwrap();
        let done = requests.iter().map(|it| ReconcileResult::new(it.id.clone(), Outcome::Done));
        engine.results("c", &done.collect::<Vec<_>>(), self.rig.now).unwrap();
        engine.flush(self);
        let failures = engine.controllers(&Page::new(9, None)).unwrap().items.remove(0).failures;
        self.rig.engine = engine;
        json!([requests, failures])
    }
}

/// A Pod as an API server writes it, with its keys out of order.
fn pod(number: usize, version: u64, fields: &BTreeMap<&str, u8>) -> String {
    let [uid, label, uses, phase, noise, extra] =
        ["uid", "label", "uses", "phase", "noise", "extra"]
            .map(|field| ["a", "b", "c\\n"][usize::from(fields.get(field).copied().unwrap_or(0))]);
    let extra = if extra == "a" { "null" } else { "{\"y\":1,\"x\":[]}" };
    format!(
        r#"{{"kind":"Pod","apiVersion":"v1","metadata":{{"name":"p{number}","namespace":"default","uid":"{uid}","resourceVersion":"{version}","labels":{{"l":"{label}"}},"managedFields":[{{"k:{{\"at\":{version}}}":{{}}}}]}},"spec":{{"uses":"{uses}"}},"status":{{"phase":"{phase}","noise":"{noise}","extra":{extra}}}}}"#
    )
}

/// Plays the steps on both sides, and gives the number of short bodies.
fn compare(rule: &str, steps: &[Step]) -> usize {
    let mut sides = [Side::new(rule, Some(StatusCache::default())), Side::new(rule, None)];
    let mut pods = [(); 2].map(|()| (0, BTreeMap::new()));
    for (version, step) in (20..).zip(steps.iter().chain([&Step::Flush])) {
        let (kind, object) = match *step {
            Step::Set(number, field, value) => {
                pods[number].0 = version;
                pods[number].1.insert(field, value);
                ("MODIFIED", pod(number, version, &pods[number].1))
            }
            Step::Delete(number) => ("DELETED", pod(number, version, &pods[number].1)),
            Step::Repeat(number, false) => ("ADDED", pod(number, pods[number].0, &pods[number].1)),
            Step::Repeat(number, true) => ("MODIFIED", pod(number, 11, &[("noise", 2)].into())),
            Step::Post(number) => {
                let object = pod(number, version, &[("uses", 2), ("phase", 1)].into());
                sides.iter_mut().for_each(|side| side.rig.send("default", &object));
                continue;
            }
            Step::Flush => {
                let [short, long] = &mut sides;
                assert_eq!(short.flush(), long.flush(), "{rule}");
                assert_eq!(short.stored, long.stored, "{rule}");
                continue;
            }
        };
        let line = format!(r#"{{"type":"{kind}","object":{object}}}"#);
        sides.iter_mut().for_each(|side| side.watch(&line));
    }
    sides[0].short
}

#[test]
fn a_change_of_status_is_short_unless_a_rule_may_read_it() {
    for (rule, is_short) in RULES {
        let steps = [Step::Set(0, "noise", 0), Step::Flush, Step::Set(0, "noise", 1)];
        assert_eq!(compare(rule, &steps), usize::from(is_short), "{rule}");
    }
}

#[test]
fn a_list_lets_the_first_event_be_short() {
    let mut side = Side::new(RULES[0].0, Some(StatusCache::default()));
    let item = pod(0, 5, &BTreeMap::new()).replace(r#""kind":"Pod","apiVersion":"v1","#, "");
    let page =
        format!(r#"{{"kind":"PodList","apiVersion":"v1","metadata":{{}},"items":[{item}]}}"#);
    let (rig, cache) = (&mut side.rig, side.cache.as_mut().unwrap());
    let page = rig.preparer().watched_page(&scope("Pod"), page.as_bytes(), cache).unwrap();
    rig.engine.ingest(page.events, rig.now).unwrap();
    side.flush();
    side.watch(&format!(r#"{{"type":"MODIFIED","object":{}}}"#, pod(0, 6, &[("noise", 1)].into())));
    side.flush();
    assert_eq!(side.short, 1);
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let of = |fields: &'static [&'static str]| {
        let set = (0..2usize, prop::sample::select(fields), 0..3u8);
        set.prop_map(|(pod, field, value)| Step::Set(pod, field, value))
    };
    let step = prop_oneof![
        12 => of(&["noise", "phase", "extra"]),
        3 => of(&["uid", "label", "uses"]),
        1 => (0..2usize).prop_map(Step::Delete),
        2 => (0..2usize, any::<bool>()).prop_map(|(pod, is_old)| Step::Repeat(pod, is_old)),
        1 => (0..2usize).prop_map(Step::Post),
        8 => Just(Step::Flush),
    ];
    prop::collection::vec(step, 20..50)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 6,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_records_bodies_requests_and_failures_are_the_same(steps in steps()) {
        for (rule, _) in RULES {
            compare(rule, &steps);
        }
    }
}
