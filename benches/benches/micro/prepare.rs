//! Bytes to events. Rules are evaluated in the same call, so each case of `rules` includes
//! `parsing/pods`, and its own cost is the difference.

use criterion::{Criterion, Throughput};
use wakegraph_benches::POD_RULES;
use wakegraph_benches::workload::{self, Kind, Workload};
use wakegraph_engine::{Scope, StatusCache};
use wakegraph_protocol::DEFAULT_CLUSTER;

use crate::graph::preparer;
use crate::{SEED, size};

const WHERE: &str = r#"
kind: Controller
name: unready
for:
  kind: Pod
  where: self.status.conditions.exists(c, c.type == "Ready" && c.status != "True")
"#;
const FIELDS: &str = r#"
{kind: Controller, name: ready, for: Pod, self: {fields: "status.conditions[type=Ready].status"}}
"#;
const IGNORE: &str = "{kind: Controller, name: spec, for: Pod, self: {ignore: [status]}}";

/// As many as fill a batch from a watch.
fn count() -> usize {
    size(150)
}

fn stream(kind: Kind) -> String {
    let mut workload = Workload::new(SEED, 10_000);
    let events = workload::events((0..count()).map(|_| workload.change(kind)));
    String::from_utf8(events.into()).unwrap()
}

/// Each case is a name, rules and a body.
fn measure(criterion: &mut Criterion, name: &str, cases: &[(&str, &str, &str)]) {
    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::Elements(count() as u64));
    for &(name, rules, body) in cases {
        let (_, preparer) = preparer(rules);
        let prepare = || preparer.events(DEFAULT_CLUSTER, body.as_bytes()).unwrap();
        assert_eq!(prepare().len(), count());
        group.bench_function(name, |bencher| bencher.iter(prepare));
    }
}

pub(crate) fn parsing(criterion: &mut Criterion) {
    // Under another kind, no rule but `owner` applies to a Pod.
    let pods = stream(Kind::Pod).replace(r#""kind":"Pod""#, r#""kind":"Pea""#);
    let document = |line| {
        let event: serde_json::Value = serde_json::from_str(line).unwrap();
        format!("---\n{}", serde_saphyr::to_string(&event).unwrap())
    };
    let yaml: String = pods.lines().map(document).collect();
    let cases = [
        ("pods", POD_RULES, &*pods),
        ("pods as YAML", POD_RULES, &yaml),
        ("secrets", POD_RULES, &stream(Kind::Secret)),
    ];
    measure(criterion, "parsing", &cases);
}

pub(crate) fn rules(criterion: &mut Criterion) {
    let pods = stream(Kind::Pod);
    let cases = [
        ("built-in", POD_RULES, &*pods),
        ("built-in and where", WHERE, &pods),
        ("built-in and fields", FIELDS, &pods),
        ("built-in and ignore", IGNORE, &pods),
    ];
    measure(criterion, "rules", &cases);
}

/// The same Pods from a watch, which has sent each of them before or has not.
pub(crate) fn watching(criterion: &mut Criterion) {
    let ((_, preparer), pods) = (preparer(POD_RULES), stream(Kind::Pod));
    let scope = Scope::new(DEFAULT_CLUSTER, "Pod".parse().unwrap(), None);
    let lines = Vec::from_iter(pods.lines());
    let prepare =
        |cache: &mut StatusCache| preparer.watched_events(&scope, &lines, Some(cache)).unwrap();
    let mut cache = StatusCache::default();
    assert_eq!(prepare(&mut cache).events.len(), count());
    let mut group = criterion.benchmark_group("watching");
    group.throughput(Throughput::Elements(count() as u64));
    group.bench_function("new pods", |bencher| {
        bencher.iter(|| prepare(&mut StatusCache::default()))
    });
    group.bench_function("changes of status", |bencher| bencher.iter(|| prepare(&mut cache)));
}
