//! An API server's part, as a real one was seen to play it, in front of an engine.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use serde::Serialize;
use serde_json::{Value, json};
use wakegraph_engine::{Baseline, Body, Findings, Sink, StatusCache, Table, Time};
use wakegraph_protocol::LateFinding;

use crate::rig::{Rig, scope};

pub(super) const OPERATOR: &str = "ipam";
pub(super) const PERSON: &str = "kubectl-edit";
/// Whoever keeps the pools' status.
pub(super) const KEEPER: &str = "pool-keeper";

pub(super) const KINDS: [&str; 5] =
    ["Claim.example.com", "Pool.example.com", "Address.example.com", "Secret", "ConfigMap"];
const RULES: &str = "
- {kind: EdgeType, name: claim-pool, from: Claim.example.com, to: Pool.example.com, ref: spec.pool}
- {kind: EdgeType, name: claim-spare, to: Pool.example.com, ref: spec.spare,
   from: {kind: Claim.example.com, where: '!self.?status.?address.hasValue()'}}
- {kind: EdgeType, name: claim-secret, from: Claim.example.com, to: Secret, ref: spec.secret}
- {kind: EdgeType, name: claim-maps, from: Claim.example.com, to: ConfigMap, selector: spec.maps}
- {kind: EdgeType, name: pool-secret, from: Pool.example.com, to: Secret, ref: spec.secret}
- {kind: EdgeType, name: address-claim, from: Address.example.com, to: Claim.example.com, ref: spec.claim}
";

pub(super) struct Cluster {
    pub(super) rig: Rig,
    /// By `Kind/name`.
    objects: BTreeMap<String, Value>,
    version: u64,
    caches: HashMap<&'static str, StatusCache>,
    /// The events of the watches that are held up.
    held: HashMap<&'static str, Vec<String>>,
    bodies: Bodies,
    pub(super) findings: Findings,
}

#[derive(Default)]
struct Bodies(HashMap<u32, (Vec<u8>, Vec<u8>)>);

impl Sink for Bodies {
    fn put<T: Serialize>(&mut self, _: Table, _: &[u8], _: &T) {}

    fn delete(&mut self, _: Table, _: &[u8]) {}

    fn put_body(&mut self, id: u32, body: Body) {
        let head = body.head().map_or_else(|| self.0[&id].0.clone(), <[u8]>::to_vec);
        self.0.insert(id, (head, body.tail().to_vec()));
    }

    fn delete_body(&mut self, id: u32) {
        self.0.remove(&id);
    }
}

fn kind_of(object: &str) -> &'static str {
    let kind = object.split('/').next();
    KINDS.into_iter().find(|it| it.split('.').next() == kind).unwrap()
}

/// Merges as a merge patch does, and says whether a field was added or changed.
fn merge(target: &mut Value, patch: &Value) -> bool {
    let Value::Object(patch) = patch else {
        return std::mem::replace(target, patch.clone()) != *patch;
    };
    if !target.is_object() {
        *target = json!({});
    }
    patch.iter().fold(false, |is_set, (key, value)| match value {
        Value::Null => (target.as_object_mut().unwrap().remove(key), is_set).1,
        _ => merge(&mut target[key], value) || is_set,
    })
}

fn field_set(patch: &Value) -> Value {
    let fields = patch.as_object().into_iter().flatten().filter(|it| !it.1.is_null());
    fields.map(|(key, value)| (format!("f:{key}"), field_set(value))).collect()
}

impl Cluster {
    pub(super) fn empty() -> Self {
        let mut rig = Rig::new(RULES);
        rig.now = Time::from_unix(Duration::from_millis(1_800_000_000_300));
        rig.engine.find_late(Duration::from_secs(5));
        let (objects, caches, held, bodies, findings) = Default::default();
        let mut cluster = Self { rig, objects, version: 10, caches, held, bodies, findings };
        KINDS.into_iter().for_each(|kind| cluster.relist(kind));
        cluster.wait(1.0);
        cluster
    }

    /// A full pool, and the claim `a`, of which its operator has said that it waits.
    pub(super) fn new() -> Self {
        let mut cluster = Self::empty();
        cluster.write(PERSON, "Pool/p", json!({"spec": {"size": 1}}));
        cluster.free(0);
        cluster.claim("a");
        cluster.wait(30.0);
        cluster
    }

    pub(super) fn claim(&mut self, name: &str) {
        self.write(PERSON, &format!("Claim/{name}"), json!({"spec": {"pool": "p", "secret": "s"}}));
        self.wait(0.1);
        self.status(name, json!({"phase": "Waiting"}));
    }

    pub(super) fn free(&mut self, free: u32) {
        self.write(KEEPER, "Pool/p", json!({"status": {"free": free}}));
    }

    pub(super) fn status(&mut self, claim: &str, status: Value) {
        self.write(OPERATOR, &format!("Claim/{claim}"), json!({"status": status}));
    }

    pub(super) fn bind(&mut self, claim: &str) {
        self.status(
            claim,
            json!({"phase": "Bound", "address": format!("192.0.2.{}", self.version)}),
        );
    }

    pub(super) fn time(&self) -> String {
        format!("{}Z", &self.rig.now.to_string()[..19])
    }

    /// Creates or patches an object. A patch of `status` alone goes to that subresource.
    pub(super) fn write(&mut self, manager: &str, name: &str, patch: Value) {
        let (kind, time) = (kind_of(name), self.time());
        let event = if self.objects.contains_key(name) { "MODIFIED" } else { "ADDED" };
        self.version += 1;
        let object = self.objects.entry(name.to_owned()).or_insert_with(|| {
            let (short, name) = name.split_once('/').unwrap();
            let api_version = if kind == short { "v1" } else { "example.com/v2" };
            let uid = format!("uid-{}", self.version);
            let metadata = json!({"namespace": "n", "name": name, "uid": uid, "managedFields": []});
            json!({"apiVersion": api_version, "kind": short, "metadata": metadata})
        });
        if merge(object, &patch) {
            let mut own = json!({"manager": manager, "operation": "Update", "fieldsV1": {}});
            if patch.as_object().unwrap().keys().eq(["status"]) {
                own["subresource"] = "status".into();
            }
            let entries = object["metadata"]["managedFields"].as_array_mut().unwrap();
            let is_own =
                |it: &Value| ["manager", "subresource"].iter().all(|key| it[key] == own[key]);
            let mut entry = entries.iter().position(is_own).map_or(own, |at| entries.remove(at));
            merge(&mut entry, &json!({"time": time, "fieldsV1": field_set(&patch)}));
            entries.push(entry);
        }
        object["metadata"]["resourceVersion"] = self.version.to_string().into();
        let line = format!(r#"{{"type":"{event}","object":{object}}}"#);
        self.send(kind, line);
    }

    pub(super) fn delete(&mut self, name: &str) {
        let mut object = self.objects.remove(name).unwrap();
        self.version += 1;
        object["metadata"]["resourceVersion"] = self.version.to_string().into();
        self.send(kind_of(name), format!(r#"{{"type":"DELETED","object":{object}}}"#));
    }

    fn send(&mut self, kind: &'static str, line: String) {
        if let Some(held) = self.held.get_mut(kind) {
            return held.push(line);
        }
        let preparer = self.rig.preparer().reading_writers(true);
        let batch = preparer.watched_events(&scope(kind), &[line], self.caches.get_mut(kind));
        self.rig
            .engine
            .ingest_watched(&scope(kind), batch.unwrap().events, None, self.rig.now)
            .unwrap();
    }

    /// Keeps a watch's events from arriving, with no sign of trouble.
    pub(super) fn hold(&mut self, kind: &str) {
        self.held.insert(kind_of(kind), Vec::new());
    }

    pub(super) fn release(&mut self, kind: &str) {
        let kind = kind_of(kind);
        self.held.remove(kind).unwrap().into_iter().for_each(|line| self.send(kind, line));
    }

    pub(super) fn set_in_sync(&mut self, kind: &str, in_sync: bool) {
        let scope = scope(kind_of(kind.split('.').next().unwrap()));
        self.rig.engine.note_sync(&scope, in_sync, self.rig.now);
    }

    pub(super) fn relist(&mut self, kind: &str) {
        let kind = kind_of(kind.split('.').next().unwrap());
        self.set_in_sync(kind, false);
        self.held.remove(kind);
        self.caches.insert(kind, StatusCache::default());
        let items = self.objects.iter().filter(|it| kind_of(it.0) == kind).map(|it| it.1.clone());
        let api_version = if kind.contains('.') { "example.com/v2" } else { "v1" };
        let items = Vec::from_iter(items);
        let page = json!({"apiVersion": api_version, "kind": "L", "metadata": {}, "items": items});
        let (preparer, cache) = (self.rig.preparer(), self.caches.get_mut(kind).unwrap());
        let page = preparer.watched_page(&scope(kind), page.to_string().as_bytes(), cache).unwrap();
        let Rig { engine, now } = &mut self.rig;
        let mut list = engine.begin_list(scope(kind));
        engine.continue_list(&mut list, page.events, *now).unwrap();
        let position = wakegraph_engine::Position::new(self.version.to_string(), "one");
        engine.finish_list(list, position, *now).unwrap();
        self.set_in_sync(kind, true);
    }

    /// The search forgets all, and each watch resumes without a list.
    pub(super) fn restart(&mut self) {
        self.rig.engine.find_late(Duration::from_secs(5));
        self.caches.values_mut().for_each(|it| *it = StatusCache::default());
        KINDS.into_iter().for_each(|kind| self.set_in_sync(kind, true));
    }

    /// Does the service's part before and after.
    pub(super) fn wait(&mut self, seconds: f64) {
        self.take_turns(Vec::new());
        self.rig.now = self.rig.now + Duration::from_secs_f64(seconds);
        self.take_turns(Vec::new());
    }

    pub(super) fn take_turns(&mut self, mut baselines: Vec<Baseline>) {
        loop {
            let turn = self.rig.engine.late_turn(baselines, self.rig.now);
            turn.reactions.into_iter().for_each(|it| drop(self.findings.add(it)));
            if !turn.has_more {
                return;
            }
            let body = self.bodies();
            baselines = turn.wanted.iter().map(|it| it.read(body(it.id()).as_deref())).collect();
        }
    }

    pub(super) fn bodies(&mut self) -> impl Fn(u32) -> Option<Vec<u8>> {
        self.rig.engine.flush(&mut self.bodies);
        |id| self.bodies.0.get(&id).map(|it| [&*it.0, &it.1].concat())
    }

    /// The findings, once the last write has been judged.
    pub(super) fn findings(&mut self) -> Vec<LateFinding> {
        self.wait(3.0);
        self.findings.list(None, self.rig.now)
    }

    /// Each as `EDGE FIELDS COUNT LONGEST`.
    pub(super) fn found(&mut self) -> Vec<String> {
        let line = |it: LateFinding| {
            format!("{} {} {} {:?}", it.edge_type, it.fields.join(","), it.count, it.longest)
        };
        self.findings().into_iter().map(line).collect()
    }

    #[track_caller]
    pub(super) fn assert_silent(&mut self) {
        assert_eq!(self.found(), [""; 0]);
    }
}

pub(super) fn owned_by(claim: &str) -> Value {
    let owner = |kind, name, controller| json!({"apiVersion": "example.com/v2", "kind": kind, "name": name, "controller": controller});
    json!({"ownerReferences": [owner("Pool", "p", false), owner("Claim", claim, true)]})
}
