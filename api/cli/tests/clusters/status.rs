//! What the service says of its watches.

use serde_json::Value;

use crate::support::{Service, output_of, until_ok};

/// The entries of `/v1/status` for one cluster's watches.
pub(crate) fn sources(service: &Service, cluster: &str) -> Vec<Value> {
    let status = service.get("/v1/status");
    let sources = status["sources"].as_array().unwrap().iter();
    sources.filter(|source| source["cluster"] == cluster).cloned().collect()
}

/// The watched kinds of a cluster, without their groups, sorted.
pub(crate) fn watched_kinds(service: &Service, cluster: &str) -> Vec<String> {
    let mut kinds: Vec<_> = sources(service, cluster).iter().map(|it| text(&it["kind"])).collect();
    kinds.sort();
    kinds
}

/// Waits until the watch of a kind is in a state, and gives its entry.
#[track_caller]
pub(crate) fn await_state(service: &Service, cluster: &str, kind: &str, state: &str) -> Value {
    until_ok(|| match sources(service, cluster).into_iter().find(|it| it["kind"] == kind) {
        Some(source) if source["state"] == state => Ok(source),
        other => Err(format!("{kind}@{cluster} is not {state}: {other:?}")),
    })
}

/// Waits until a controller is blind to exactly these, each `KIND@CLUSTER`, in sorted order.
#[track_caller]
pub(crate) fn await_blind(service: &Service, controller: &str, expected: &[&str]) {
    until_ok(|| {
        let blind = blind(&service.get(&format!("/v1/controllers/{controller}")));
        if blind == expected { Ok(()) } else { Err(format!("{controller} is blind to {blind:?}")) }
    });
}

/// The `blind` of a controller or a frame, each as `KIND@CLUSTER`, sorted.
pub(crate) fn blind(holder: &Value) -> Vec<String> {
    let kinds = holder["blind"].as_array().unwrap().iter();
    let mut kinds: Vec<_> =
        kinds.map(|it| format!("{}@{}", text(&it["kind"]), text(&it["cluster"]))).collect();
    kinds.sort();
    kinds
}

/// Checks that `wakegraph status` prints a row that starts so, give or take spaces, and gives it.
#[track_caller]
pub(crate) fn printed_row(service: &Service, start: &str) -> String {
    let printed = output_of(&["status", "--server", service.url()]);
    let mut rows = printed.lines().map(|row| row.split_whitespace().collect::<Vec<_>>().join(" "));
    rows.find(|row| row.starts_with(start)).unwrap_or_else(|| panic!("no {start:?} in:\n{printed}"))
}

/// The log's warnings and errors that hold `word`.
pub(crate) fn complaints(service: &Service, word: &str) -> Vec<String> {
    let is_complaint = |line: &&str| line.contains(" WARN ") || line.contains(" ERROR ");
    let log = service.log();
    log.lines().filter(is_complaint).filter(|line| line.contains(word)).map(Into::into).collect()
}

/// A string, or nothing for an absent one.
pub(crate) fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
