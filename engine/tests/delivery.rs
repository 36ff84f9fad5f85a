//! What requests say, and what results and reports do.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use wakegraph_engine::{Engine, Error, Page, Preparer, Scope, Snapshot, Take, Time, Walk};
use wakegraph_protocol::{GroupKind, ObjectRef, Reason, ReconcileRequest, ResultsReply};

struct Rig {
    engine: Engine,
    now: Time,
}

fn object(kind: &str, name: &str, version: u64) -> Value {
    let metadata = json!({"name": name, "resourceVersion": version.to_string()});
    json!({"apiVersion": "v1", "kind": kind, "metadata": metadata, "n": version, "uses": "s"})
}

fn after(request: &ReconcileRequest) -> Vec<String> {
    request.after.iter().map(|it| format!("{}@{}", it.kind, it.resource_version)).collect()
}

impl Rig {
    /// A controller `c` for Pods with these `watches`, and a Pod `p` that is leased.
    fn new(watches: &str) -> (Self, ReconcileRequest) {
        let mut rig = Self { engine: Engine::new(1), now: Time::default() };
        let rules = format!(
            "{{kind: EdgeType, name: uses, from: Pod, to: Secret, ref: uses}}\n---\n\
             {{kind: Controller, name: c, for: Pod, watches: {watches}}}"
        );
        let rules = rig.engine.rules().apply(rules.as_bytes()).unwrap().rules;
        rig.engine.set_rules(Arc::new(rules), Vec::new(), rig.now).unwrap();
        rig.send(object("Pod", "p", 1));
        let request = rig.next().unwrap();
        (rig, request)
    }

    fn preparer(&self) -> Preparer {
        Preparer::new(self.engine.rules().clone(), [0; 32])
    }

    fn send(&mut self, event: Value) {
        let events = self.preparer().events("default", event.to_string().as_bytes()).unwrap();
        self.engine.ingest(events, self.now).unwrap();
    }

    /// Sends a whole List of Secrets.
    fn list_secrets(&mut self, items: &[Value], version: &str) {
        let mut snapshot = Snapshot::new(Scope::new("default", GroupKind::new("", "Secret"), None));
        for page in items.chunks(2) {
            let page = Value::from(page).to_string();
            let events = self.preparer().events("default", page.as_bytes()).unwrap();
            self.engine.ingest_listed(&mut snapshot, events, self.now).unwrap();
        }
        self.engine.finish_snapshot(snapshot, &wakegraph_engine::Version::parse(version), self.now);
    }

    /// Sends the Secret `s`.
    fn send_secret(&mut self, uid: &str, version: u64) {
        let mut secret = object("Secret", "s", version);
        secret["metadata"]["uid"] = json!(uid);
        self.send(secret);
    }

    /// The next request within a second.
    fn next(&mut self) -> Option<ReconcileRequest> {
        self.now = self.now + Duration::from_secs(1);
        self.engine.lease("c", &Take::new(None, 1), self.now).unwrap().pop()
    }

    fn answer(&mut self, results: Value) -> Result<ResultsReply, Error> {
        self.engine.results("c", &serde_json::from_value::<Vec<_>>(results).unwrap(), self.now)
    }

    /// Answers `done` with this `dependsOn`, and returns the next request.
    fn done(&mut self, request: &ReconcileRequest, read: Value) -> Option<ReconcileRequest> {
        let reply = self.answer(json!([{"id": request.id, "outcome": "done", "dependsOn": read}]));
        assert_eq!(reply.unwrap().accepted, 1);
        self.next()
    }
}

#[test]
fn a_request_names_the_versions_behind_it_and_its_eight_latest_causes() {
    let (mut rig, first) = Rig::new("[{via: uses}]");
    assert_eq!(after(&first), ["Pod@1"]);
    (2..=20).for_each(|version| rig.send(object("Secret", "s", version)));
    rig.send(object("Secret", "other", 21));
    let request = rig.done(&first, Value::Null).unwrap();
    assert_eq!(after(&request), ["Secret@20"]);
    let versions = request.causes.iter().map(|it| it.resource_version.clone().unwrap());
    assert!(versions.eq((13..=20).map(|it| it.to_string())));
    assert_eq!(request.causes[0].watch.as_deref(), Some("uses"));
}

#[test]
fn no_request_waits_for_a_version_of_a_cluster_that_was_since_rebuilt() {
    let (mut rig, first) = Rig::new("[{via: uses}]");
    rig.send_secret("old", 900);
    rig.send_secret("new", 3);
    assert_eq!(after(&rig.done(&first, Value::Null).unwrap()), ["Secret@3"]);
}

#[test]
fn a_snapshots_deletions_carry_the_lists_version() {
    let (mut rig, first) = Rig::new("[]");
    let scope = Scope::new("default", GroupKind::new("", "Pod"), None);
    let version = wakegraph_engine::Version::parse("77");
    assert_eq!(
        rig.engine.finish_snapshot(Snapshot::new(scope), &version, rig.now).deleted,
        Some(1)
    );
    let request = rig.done(&first, Value::Null).unwrap();
    assert_eq!((after(&request), request.deleted), (vec!["Pod@77".to_owned()], true));
}

#[test]
fn a_result_for_an_ended_lease_is_stale_and_an_invalid_one_spoils_its_batch() {
    let (mut rig, request) = Rig::new("[]");
    let done = json!({"id": request.id, "outcome": "done"});
    let invalid = json!({"id": "x", "outcome": "done", "dependsOn": [{"kind": "Secret"}]});
    let refusal = rig.answer(json!([done, invalid])).unwrap_err().to_string();
    assert_eq!(refusal, "result 2: dependsOn[0]: give either a name or a selector");
    let reply = rig.answer(json!([done, done, {"id": "1-0-zz", "outcome": "retry"}])).unwrap();
    assert_eq!((reply.accepted, reply.stale), (1, vec![request.id, "1-0-zz".into()]));
}

#[test]
fn a_read_that_the_graph_disagrees_with_is_retried_once_with_the_graphs_version() {
    for read in [
        json!({"kind": "Secret", "name": "s", "resourceVersion": "4"}),
        json!({"kind": "Secret", "name": "s", "absent": true}),
        json!({"kind": "Secret", "name": "gone", "resourceVersion": "4"}),
    ] {
        let (mut rig, first) = Rig::new("[]");
        rig.send(object("Secret", "s", 5));
        let retry = rig.done(&first, json!([read])).unwrap();
        assert_eq!((retry.attempt, after(&retry)), (2, vec!["Pod@1".into(), "Secret@5".into()]));
        assert_eq!(rig.done(&retry, json!([read])), None);
    }
}

#[test]
fn a_read_that_is_current_or_ahead_or_of_an_unknown_kind_stands() {
    let (mut rig, first) = Rig::new("[]");
    rig.send(object("Secret", "s", 5));
    rig.send(object("Secret", "t", 6));
    let read = json!([
        {"kind": "Secret", "name": "s", "resourceVersion": "5"},
        {"kind": "Secret", "name": "t", "resourceVersion": "9"},
        {"kind": "Secret", "name": "u", "absent": true},
        {"kind": "ConfigMap", "name": "c", "resourceVersion": "2"},
    ]);
    assert_eq!(rig.done(&first, read), None);
    rig.send(object("Secret", "u", 10));
    assert_eq!(rig.next().unwrap().causes[0].reason, Reason::Reported);
}

#[test]
fn a_new_entry_that_does_not_say_what_was_read_wakes_the_object_once_more() {
    let (mut rig, first) = Rig::new("[]");
    let read = json!([{"kind": "Secret", "selector": "a=b"}]);
    let again = rig.done(&first, read.clone()).unwrap();
    assert_eq!(again.attempt, 1);
    assert_eq!(rig.done(&again, read), None);
}

#[test]
fn a_window_counts_only_its_own_workers_leases() {
    let (mut rig, _) = Rig::new("[]");
    (2..7).for_each(|version| rig.send(object("Pod", &format!("p{version}"), version)));
    let mut lease = |worker| rig.engine.lease("c", &Take::new(None, 2).held_by(worker), rig.now);
    assert_eq!([1, 1, 2].map(|worker| lease(worker).unwrap().len()), [2, 0, 2]);
}

#[test]
fn pages_list_each_lasting_item_once_while_others_come_and_go() {
    let (mut rig, _) = Rig::new("[]");
    (10..30).for_each(|n| rig.send(object("Pod", &format!("q{n}"), n)));
    let secret = ObjectRef::new("default", "", "Secret", "default", "s");
    let (mut names, mut token) = (Vec::new(), None);
    for round in 0.. {
        let page = rig.engine.edges(&secret, &Walk::dependents(), &Page::new(3, token));
        let page = page.unwrap().answer(&rig.engine);
        names.extend(page.items.into_iter().map(|edge| edge.from.name));
        rig.send(object("Pod", &format!("a{round}"), 50));
        token = page.next;
        if token.is_none() {
            break;
        }
    }
    let lasting = ["p".to_owned()].into_iter().chain((10..30).map(|n| format!("q{n}")));
    assert_eq!(names, lasting.collect::<Vec<_>>());
    let forged = rig.engine.edges(&secret, &Walk::dependents(), &Page::new(3, Some("x".into())));
    assert!(matches!(forged, Err(Error::Invalid(_))));
}

#[test]
fn a_new_object_waits_for_the_changes_that_its_dependencies_had_before_it() {
    let (mut rig, first) = Rig::new("[{via: uses}]");
    rig.send(object("Secret", "later", 10));
    rig.send(object("ConfigMap", "unwatched", 11));
    let mut claim = object("Pod", "q", 12);
    claim["uses"] = json!("later");
    rig.send(claim.clone());
    let request = rig.done(&first, Value::Null).unwrap();
    assert_eq!(after(&request), ["Pod@12", "Secret@10"]);

    (claim["n"], claim["metadata"]["resourceVersion"]) = (json!(0), json!("13"));
    rig.send(claim);
    assert_eq!(after(&rig.done(&request, Value::Null).unwrap()), ["Pod@13"]);
}

#[test]
fn an_object_that_enters_a_reach_brings_the_changes_in_the_middle_of_the_path() {
    let (mut rig, first) = Rig::new("[{via: [uses, owner]}]");
    let mut middle = object("Secret", "s", 2);
    middle["metadata"]["ownerReferences"] = json!([{"kind": "ConfigMap", "name": "end"}]);
    rig.send(middle);
    if let Some(relinked) = rig.done(&first, Value::Null) {
        rig.done(&relinked, Value::Null);
    }
    rig.send(object("ConfigMap", "end", 3));
    assert_eq!(after(&rig.next().unwrap()), ["ConfigMap@3", "Secret@2"]);
}

#[test]
fn the_extra_wake_for_a_new_selector_waits_for_the_last_change_of_its_kind() {
    let (mut rig, first) = Rig::new("[]");
    rig.send(object("Secret", "missed", 7));
    let again = rig.done(&first, json!([{"kind": "Secret", "selector": {}}])).unwrap();
    assert_eq!(after(&again), ["Secret@7"]);
}

#[test]
fn a_request_has_every_cause_and_only_the_versions_that_can_be_compared() {
    let (mut rig, first) = Rig::new("[{via: uses}]");
    rig.answer(json!([{"id": first.id, "outcome": "retry"}])).unwrap();
    rig.send(object("Secret", "s", 7));
    let mut odd = object("Secret", "s", 8);
    odd["metadata"]["resourceVersion"] = "a\"b\\é".into();
    rig.send(odd);
    rig.send(json!({"type": "DELETED", "object": {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}}}));
    let grant = rig.engine.grant("c", &Take::new(None, 1), rig.now).unwrap().remove(0);
    let request = ReconcileRequest::from(grant);
    assert_eq!((request.causes.len(), request.after.len(), request.deleted), (5, 2, true));
}

#[test]
fn a_miswritten_entry_is_refused_with_what_was_meant_and_its_lease_stays_live() {
    let (mut rig, request) = Rig::new("[]");
    rig.send(json!({"apiVersion": "x.example/v1", "kind": "Policy", "metadata": {"name": "a"}}));
    for (kind, group, hint) in [
        ("Certificate", "", "did you mean Certificate.cert-manager.io?"),
        ("certificates.cert-manager.io", "", "did you mean Certificate.cert-manager.io?"),
        ("configmap", "", "did you mean ConfigMap?"),
        ("ConfigMap", "core", "did you mean ConfigMap?"),
        ("ConfigMap", "v1", "did you mean ConfigMap?"),
        ("Secret", "apps", "did you mean Secret?"),
        ("Deployment", "apps/v1", "did you mean Deployment?"),
        ("Deployment.v1.apps", "", "did you mean Deployment?"),
        ("Ingress", "extensions", "did you mean Ingress?"),
        ("Role", "rbac", "did you mean Role?"),
        ("policies", "x.example", "did you mean Policy.x.example?"),
        ("Widget", "", "need their group"),
        ("Widget", "x.example/v1", "no version"),
        ("Widget ", "x.example", "is not a kind"),
        ("apps/v1/Deployment", "", "is not a kind"),
    ] {
        let read = json!([{"kind": kind, "group": group, "name": "a"}]);
        let refusal = rig.answer(json!([{"id": request.id, "outcome": "done", "dependsOn": read}]));
        let refusal = refusal.unwrap_err().to_string();
        assert!(refusal.contains(hint), "{kind} {group}: {refusal}");
    }
    for (read, hint) in [
        (json!({"kind": "Secret", "name": "shop/db", "resourceVersion": "1"}), "namespace apart"),
        (json!({"kind": "Secret", "name": "db", "cluster": "eu-*"}), "no cluster"),
    ] {
        let refusal =
            rig.answer(json!([{"id": request.id, "outcome": "done", "dependsOn": [read]}]));
        assert!(refusal.unwrap_err().to_string().contains(hint));
    }
    assert_eq!(rig.done(&request, Value::Null), None);
}

#[test]
fn an_unusual_kind_is_taken_and_wakes_its_reader() {
    for (kind, group, api_version, seen) in [
        ("Service", "serving.knative.dev", "serving.knative.dev/v1", false),
        ("Widget.x.example", "x.example", "x.example/v1", false),
        ("widget", "v1.x.example", "v1.x.example/v1", false),
        ("Widget.", "", "v1", false),
        ("Widget", "", "v1", true),
        ("Secret", "core", "core/v1", true),
    ] {
        let (mut rig, first) = Rig::new("[]");
        let named = |name| {
            let kind = kind.split('.').next();
            json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}})
        };
        if seen {
            rig.send(named("other"));
        }
        let read = json!([{"kind": kind, "group": group, "name": "a", "absent": true}]);
        assert_eq!(rig.done(&first, read), None);
        rig.send(named("a"));
        assert!(rig.next().is_some(), "{kind} {group}");
    }
}

#[test]
fn a_version_from_another_history_is_retried_once() {
    let histories: [fn(&mut Rig); 5] = [
        |rig| rig.send_secret("new", 5),
        |rig| rig.send_secret("new", 900),
        |rig| rig.list_secrets(&[object("Secret", "s", 5)], "6"),
        |rig| {
            rig.send(json!({"type": "DELETED", "object": object("Secret", "s", 901)}));
            rig.send_secret("new", 5);
        },
        |rig| {
            rig.engine.forget_cluster(&mut wakegraph_engine::Forgetting::new("another"), rig.now);
        },
    ];
    for (number, begin_anew) in histories.into_iter().enumerate() {
        let (mut rig, first) = Rig::new("[]");
        rig.send_secret("old", 900);
        begin_anew(&mut rig);
        let read = json!([{"kind": "Secret", "name": "s", "resourceVersion": "900"}]);
        let retry = rig.done(&first, read.clone()).unwrap_or_else(|| panic!("history {number}"));
        assert_eq!(rig.done(&retry, read), None, "history {number}");
    }
}

#[test]
fn a_report_without_a_lease_stands_only_with_the_graphs_own_version_and_uid() {
    for (uid, version, wakes) in [("new", "5", false), ("old", "5", true), ("", "900", true)] {
        let (mut rig, first) = Rig::new("[]");
        rig.send_secret("new", 5);
        rig.done(&first, Value::Null);
        let read = json!({"kind": "Secret", "name": "s", "resourceVersion": version, "uid": uid});
        let report = json!({"object": first.object, "dependsOn": [read]});
        rig.engine.report("c", &serde_json::from_value(report).unwrap(), rig.now).unwrap();
        assert_eq!(rig.next().is_some(), wakes, "{uid} {version}");
    }
}

#[test]
fn what_was_read_and_is_not_in_the_first_list_of_its_kind_wakes_its_reader() {
    for read in [
        json!([{"kind": "Secret", "name": "gone", "resourceVersion": "4"}]),
        json!([{"kind": "Secret", "selector": "tier=gone"}]),
    ] {
        let (mut rig, first) = Rig::new("[]");
        if let Some(again) = rig.done(&first, read.clone()) {
            assert_eq!(rig.done(&again, read), None);
        }
        let list = [object("Secret", "other", 2)];
        rig.list_secrets(&list, "7");
        let request = rig.next().unwrap();
        assert_eq!(after(&request), ["Secret@7"]);
        assert_eq!(rig.done(&request, Value::Null), None);
        rig.list_secrets(&list, "8");
        assert_eq!(rig.next(), None);
    }
}

#[test]
fn an_item_that_goes_back_does_not_lower_after_for_an_earlier_item_of_its_list() {
    let (mut rig, first) = Rig::new("[{via: uses}]");
    rig.send(object("Secret", "restored", 900));
    let mut snapshot = Snapshot::new(Scope::new("default", GroupKind::new("", "Secret"), None));
    let page = json!([object("Secret", "s", 50), object("Secret", "restored", 5)]).to_string();
    let events = rig.preparer().events("default", page.as_bytes()).unwrap();
    rig.engine.ingest_listed(&mut snapshot, events, rig.now).unwrap();
    assert_eq!(after(&rig.done(&first, Value::Null).unwrap()), ["Secret@50"]);
}
