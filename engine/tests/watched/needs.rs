use serde_json::json;
use wakegraph_engine::Need;
use wakegraph_protocol::{GroupKind, SourceState};

use crate::rig::{Rig, object};

fn show(need: &Need) -> String {
    let cluster = need.cluster.as_ref().map(|it| format!("@{it}")).unwrap_or_default();
    format!("{}{cluster}", need.kind.kind)
}

fn needed(rig: &Rig) -> Vec<String> {
    let mut kinds: Vec<_> = rig.engine.needs().controllers["c"].iter().map(show).collect();
    kinds.sort();
    kinds
}

fn owned_by(kind: &str, owner: &str) -> serde_json::Value {
    let owners = json!([{"apiVersion": "v1", "kind": owner, "name": "o"}]);
    object(kind, "o", 1, json!({"metadata": {"ownerReferences": owners}}))
}

#[test]
fn a_controller_needs_the_kinds_along_its_watches_in_their_clusters() {
    let edges =
        "{kind: EdgeType, name: copy, from: Secret, to: {kind: ConfigMap, cluster: '*'}, ref: a}
---
{kind: EdgeType, name: central, from: Pod, to: {kind: [Secret, Node], cluster: hub}, ref: a}
---
{kind: EdgeType, name: scrapes, from: Pod, to: Service, selector: a, namespaceSelector: b}
---";
    let cases: [(&str, &[&str]); 8] = [
        ("for: Pod", &["Pod"]),
        ("for: Pod, watches: [{via: k8s.pod-secret}]", &["Pod", "Secret"]),
        (
            "for: {kind: Pod, cluster: a}, watches: [{via: [k8s.pod-secret, copy]}]",
            &["ConfigMap", "Pod@a", "Secret@a"],
        ),
        ("for: Pod, watches: [{via: central, kind: Node}]", &["Node@hub", "Pod"]),
        ("for: {kind: Node, cluster: hub}, watches: [{via: ^central}]", &["Node@hub", "Pod"]),
        ("for: Pod, watches: [{via: scrapes}]", &["Namespace", "Pod", "Service"]),
        ("for: Job, watches: [{via: [^owner, k8s.pod-secret]}]", &["Job", "Pod", "Secret"]),
        ("for: Job, watches: [{via: ^owner, kind: Pod}]", &["Job", "Pod"]),
    ];
    for (fields, kinds) in cases {
        let rig = Rig::new(&format!("{edges}\n{{kind: Controller, name: c, {fields}}}"));
        assert_eq!(needed(&rig), kinds, "{fields}");
    }
}

#[test]
fn children_of_any_kind_need_all_of_kubernetes_own_kinds() {
    let rig = Rig::new(
        "{kind: Controller, name: c, for: Deployment, watches: [{via: ^owner+, kind: Pod}]}",
    );
    assert!(needed(&rig).contains(&"ReplicaSet".to_owned()));
    assert!(!needed(&rig).contains(&"Event".to_owned()));
}

#[test]
fn an_owner_is_needed_while_an_object_on_the_path_names_it() {
    let mut rig = Rig::new("{kind: Controller, name: c, for: Pod, watches: [{via: owner+}]}");
    assert!(rig.engine.take_needs_changed());
    rig.send("a", owned_by("Pod", "Parent"));
    rig.send("a", owned_by("Parent", "Grandparent"));
    rig.send("a", owned_by("Secret", "Stranger"));
    assert!(rig.engine.take_needs_changed());
    assert_eq!(needed(&rig), ["Grandparent@a", "Parent@a", "Pod"]);
    assert!(rig.engine.needs().builtin.iter().any(|it| show(it) == "Stranger@a"));

    let mut relabelled = owned_by("Pod", "Parent");
    relabelled["metadata"]["labels"] = json!({"a": "b"});
    rig.send("a", relabelled);
    assert!(!rig.engine.take_needs_changed());
    rig.send("a", object("Pod", "o", 2, json!({})));
    assert!(rig.engine.take_needs_changed());
    assert_eq!(needed(&rig), ["Pod"]);
}

#[test]
fn a_reported_kind_is_needed() {
    let mut rig = Rig::new("{kind: Controller, name: c, for: Pod}");
    rig.send("a", object("Pod", "p", 1, json!({})));
    let object =
        json!({"cluster": "a", "group": "", "kind": "Pod", "namespace": "default", "name": "p"});
    let report = json!({"object": object, "dependsOn": [{"kind": "Pool.ipam.io", "name": "x"}]});
    rig.engine.report("c", &serde_json::from_value(report).unwrap(), rig.now).unwrap();
    assert_eq!(needed(&rig), ["Pod", "Pool@a"]);
}

#[test]
fn a_kind_that_is_not_served_blinds_only_if_it_is_named_and_has_come_from_nowhere() {
    let mut rig = Rig::new(
        "{kind: EdgeType, name: tracks, from: Pod, to: Branch., ref: branch}\n---\n\
         {kind: Controller, name: c, for: Pod, watches: [{via: tracks}, {via: owner}, {via: k8s.pod-secret}]}",
    );
    rig.send("a", owned_by("Pod", "Uninstalled"));
    let blind = |rig: &Rig| {
        let state = |_: &str, kind: &GroupKind| match kind.kind.as_str() {
            "Pod" => SourceState::Synced,
            "Secret" => SourceState::Forbidden,
            _ => SourceState::NotServed,
        };
        let blind = rig.engine.blind("c", &["a"], state).unwrap();
        blind.into_iter().map(|it| it.kind).collect::<Vec<_>>()
    };
    assert_eq!(blind(&rig), ["Branch", "Secret"]);
    rig.send("a", object("Branch", "main", 1, json!({})));
    assert_eq!(blind(&rig), ["Secret"]);
}
