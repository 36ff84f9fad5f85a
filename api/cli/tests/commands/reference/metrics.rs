//! `metrics.md`, from a scrape.

use std::collections::{BTreeMap, BTreeSet};

use reqwest::Method;

use super::{assert_current, code_list};
use crate::program::RELOADER;
use crate::support::{Service, eventually};
use crate::watching::write_kubeconfig;

const INTRODUCTION: &str = "\
# Metrics

`GET /metrics` gives Prometheus' text format on the API's port, and needs the scope `read` if the service
asks for tokens. Counters begin at zero with each start, unless they are said to be stored.

A scrape does not wait for the disk, so it may count events that are not yet stored. Its cost grows with the
rules and the watches, and not with the objects or the queues. Apart from those of late reactions, a label
holds a fixed word, a route's template, or the name of a rule or a watched cluster, so objects and clients
cannot add series. The series of a controller or a cluster go when it does.

| Metric | Type | Labels | Meaning |
|---|---|---|---|
";

#[test]
fn the_page_of_metrics_is_current() {
    // Some metrics exist only for a controller, a watched cluster or an answered request.
    let clusters = tempfile::tempdir().unwrap();
    write_kubeconfig(clusters.path(), "busy");
    let kubeconfig = clusters.path().join("busy");
    let service =
        Service::start_with_rules(RELOADER, &["--kubeconfig", kubeconfig.to_str().unwrap()]);
    let scrape = eventually("every metric is there", || {
        let text = service.send(Method::GET, "/metrics", "").unwrap().text;
        let due = ["wakegraph_sources", "wakegraph_objects", "wakegraph_http_request_duration"];
        due.iter().all(|name| text.contains(name)).then_some(text)
    });

    let mut rows = BTreeMap::new();
    for family in scrape.split("# HELP ").skip(1) {
        let mut lines = family.lines();
        let (name, help) = lines.next().unwrap().split_once(' ').unwrap();
        let kind = lines.next().unwrap().rsplit(' ').next().unwrap();
        let labels = code_list(BTreeSet::from_iter(lines.flat_map(label_names)));
        rows.insert(name, format!("| `{name}` | {kind} | {labels} | {help} |\n"));
    }
    let page = INTRODUCTION.to_owned() + &String::from_iter(rows.into_values());
    assert_current("metrics.md", "the metrics' help text", &page);
}

/// The labels of a sample, other than a bucket's bound.
fn label_names(sample: &str) -> impl Iterator<Item = &str> {
    let names = sample.split('"').step_by(2).filter_map(|it| it.strip_suffix('='));
    names.filter_map(|it| it.rsplit(['{', ',']).next()).filter(|name| *name != "le")
}
