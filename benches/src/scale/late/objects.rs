//! Claims and pools as an API server writes them, and their changes.

use std::time::{Duration, SystemTime};

use bytes::Bytes;
use serde_json::{Value, json};

pub(super) const GROUP: &str = "bench.example.com";
pub(super) const KINDS: [&str; 2] = ["Claim", "Pool"];
const CHUNK: usize = 64 << 10;

pub(super) struct Script {
    /// By kind.
    pub(super) objects: [Vec<String>; 2],
    /// The version of the lists.
    pub(super) listed: u64,
    /// Events a second, if they are paced.
    rate: Option<usize>,
    /// By kind, each event with its version.
    events: [Vec<(u64, String)>; 2],
}

/// How often an object's `spec` and its `status` have been written, and the version of each write.
#[derive(Clone, Copy, Default)]
struct State {
    edits: (u64, u64),
    reports: (u64, u64),
}

impl Script {
    pub(super) fn new(seed: u64, claims: usize, events: usize, rate: Option<usize>) -> Self {
        let mut states = [claims, claims / 10].map(|count| vec![State::default(); count]);
        let objects = [0, 1].map(|kind: usize| {
            (0..states[kind].len()).map(|it| object(kind, it, State::default())).collect()
        });
        let (mut script, mut random) = (
            Self { objects, listed: 1, rate, events: Default::default() },
            fastrand::Rng::with_seed(seed),
        );
        for version in (2..).take(events) {
            let sort = random.usize(..10);
            let kind = usize::from(sort < 3);
            let index = random.usize(..states[kind].len());
            let state = &mut states[kind][index];
            let part = if sort == 9 { &mut state.edits } else { &mut state.reports };
            *part = (part.0 + 1, version);
            let line =
                format!("{{\"type\":\"MODIFIED\",\"object\":{}}}\n", object(kind, index, *state));
            script.events[kind].push((version, line));
        }
        script
    }

    /// The version at which so many of the equal `parts` of the events have been sent.
    pub(super) fn version_after(&self, sent: u64, parts: u64) -> u64 {
        self.listed + self.events.iter().map(Vec::len).sum::<usize>() as u64 * sent / parts
    }

    /// By kind, the version of its last event up to `until`.
    pub(super) fn last_versions(&self, until: u64) -> [u64; 2] {
        [0, 1].map(|kind| self.between(kind, 0, until).last().map_or(self.listed, |it| it.0))
    }

    /// The events of a kind after one version, and up to another.
    pub(super) fn between(&self, kind: usize, after: u64, until: u64) -> &[(u64, String)] {
        let events = &self.events[kind];
        let [start, end] = [after, until].map(|end| events.partition_point(|it| it.0 <= end));
        events.get(start..end).unwrap_or_default()
    }

    /// How long so many events take to be sent.
    pub(super) fn pace(&self, events: u64) -> Duration {
        self.rate.map_or(Duration::ZERO, |rate| Duration::from_secs(events).div_f64(rate as f64))
    }

    /// Some of the events after `version` and up to `until`, and the version of the last.
    pub(super) fn chunk(&self, kind: usize, mut version: u64, until: u64) -> (Bytes, u64) {
        let mut chunk = Vec::new();
        for (next, line) in self.between(kind, version, until) {
            chunk.extend_from_slice(line.as_bytes());
            version = *next;
            if chunk.len() >= CHUNK || self.rate.is_some() {
                break;
            }
        }
        (chunk.into(), version)
    }
}

/// Each write has a second of its own, so that every one is seen to be its manager's.
fn time(version: u64) -> String {
    let time = SystemTime::UNIX_EPOCH + Duration::from_secs(1_800_000_000 + version);
    humantime::format_rfc3339_seconds(time).to_string()
}

fn object(kind: usize, index: usize, State { edits, reports }: State) -> String {
    let condition = |name: &str, is_met: bool, version| {
        let (status, reason) = if is_met { ("True", "Succeeded") } else { ("False", "Degraded") };
        json!({
            "type": name, "status": status, "reason": reason, "lastTransitionTime": time(version),
            "message": format!("The check of {name} has ended as {reason}."), "observedGeneration": 1,
        })
    };
    let conditions = [
        condition("Accepted", true, 0),
        condition("Synced", true, 0),
        condition("Ready", kind == 1 || reports.0 % 2 == 0, if kind == 0 { reports.1 } else { 0 }),
    ];
    let (spec, mut status) = match kind {
        0 => (
            json!({"poolRef": {"name": format!("pool-{}", index / 10)}, "size": edits.0, "class": "standard"}),
            json!({"address": format!("10.{}.{}.{}", index >> 16, index >> 8 & 255, index & 255)}),
        ),
        _ => (
            json!({"addresses": ["10.0.0.0/16", "10.1.0.0/16"], "gateway": "10.0.0.1", "prefix": 16}),
            json!({"addresses": {"free": 1000 - reports.0 % 7, "used": reports.0 % 7, "total": 1000}}),
        ),
    };
    status["conditions"] = json!(conditions);
    let labels = json!({"app.kubernetes.io/name": "shop", "app.kubernetes.io/instance": format!("shop-{}", index % 50)});
    let entry = |manager, version, fields: Value| {
        json!({
            "apiVersion": format!("{GROUP}/v1"), "fieldsType": "FieldsV1", "fieldsV1": field_set(&fields),
            "manager": manager, "operation": "Update", "time": time(version),
        })
    };
    let mut entries = [
        entry("manager", 0, json!({"metadata": {"finalizers": {GROUP: 1}}})),
        entry(
            "kustomize-controller",
            edits.1,
            json!({"metadata": {"labels": labels}, "spec": spec}),
        ),
        entry("manager", reports.1, json!({"status": status})),
    ];
    entries[2]["subresource"] = "status".into();
    let metadata = json!({
        "name": format!("{}-{index}", KINDS[kind].to_lowercase()), "namespace": "shop",
        "uid": format!("{kind:08x}-7a43-4d0b-9c55-{index:012x}"), "creationTimestamp": time(0),
        "generation": edits.0 + 1, "resourceVersion": edits.1.max(reports.1).max(1).to_string(),
        "labels": labels, "finalizers": [GROUP], "managedFields": entries,
    });
    let api_version = format!("{GROUP}/v1");
    json!({"apiVersion": api_version, "kind": KINDS[kind], "metadata": metadata, "spec": spec, "status": status})
        .to_string()
}

fn field_set(value: &Value) -> Value {
    let fields = value.as_object().into_iter().flatten();
    fields.map(|(key, value)| (format!("f:{key}"), field_set(value))).collect()
}
