use serde_json::json;
use wakegraph_engine::{ChangedClusters, Need, Position, Scope, StatusCache, Take};
use wakegraph_protocol::{GroupKind, SourceState};

use crate::rig::{Rig, event, object};

fn show(need: &Need) -> String {
    let cluster = need.cluster.as_ref().map(|it| format!("@{it}")).unwrap_or_default();
    format!("{}{cluster}", need.kind.kind)
}

fn needed(rig: &Rig) -> Vec<String> {
    let mut kinds: Vec<_> = rig.engine.needs().controllers["c"].iter().map(show).collect();
    kinds.sort();
    kinds
}

fn needed_in(rig: &mut Rig, cluster: &str) -> Vec<String> {
    rig.engine.needs_in(cluster).controllers.into_iter().map(|it| it.kind).collect()
}

/// The clusters that are told to look again.
fn told(rig: &mut Rig) -> String {
    match rig.engine.take_needs_changed() {
        ChangedClusters::All => "all".to_owned(),
        ChangedClusters::Only(clusters) => Vec::from_iter(clusters).join(" "),
    }
}

/// What `c` is blind to in cluster `a`, which serves only Pods and forbidden Secrets.
fn blind(rig: &mut Rig) -> Vec<String> {
    let state = |kind: &GroupKind| match kind.kind.as_str() {
        "Pod" => SourceState::Synced,
        "Secret" => SourceState::Forbidden,
        _ => SourceState::NotServed,
    };
    rig.engine.blind_in("a", state).remove(0).kinds.into_iter().map(|it| it.kind).collect()
}

fn apply(rig: &mut Rig, rules: &str) {
    let rules = rig.engine.rules().apply(rules.as_bytes()).unwrap().rules;
    rig.engine.set_rules(rules.into(), Vec::new(), rig.now).unwrap();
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
        let mut rig = Rig::new(&format!("{edges}\n{{kind: Controller, name: c, {fields}}}"));
        assert_eq!(needed(&rig), kinds, "{fields}");
        for cluster in ["a", "b", "hub"] {
            let here = kinds.iter().map(|it| it.trim_end_matches(&format!("@{cluster}")));
            let here = Vec::from_iter(here.filter(|it| !it.contains('@')));
            let mut found = needed_in(&mut rig, cluster);
            found.sort();
            assert_eq!(found, here, "{fields} in {cluster}");
        }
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
    assert_eq!((told(&mut rig), needed_in(&mut rig, "a")), ("all".into(), vec!["Pod".into()]));
    rig.send("a", owned_by("Pod", "Parent"));
    rig.send("a", owned_by("Parent", "Grandparent"));
    rig.send("a", owned_by("Secret", "Stranger"));
    assert_eq!(told(&mut rig), "a");
    assert_eq!(needed(&rig), ["Grandparent@a", "Parent@a", "Pod"]);
    assert_eq!(needed_in(&mut rig, "a"), ["Grandparent", "Parent", "Pod"]);
    assert_eq!(needed_in(&mut rig, "b"), ["Pod"]);
    assert!(rig.engine.needs().builtin.iter().any(|it| show(it) == "Stranger@a"));

    let mut relabelled = owned_by("Pod", "Parent");
    relabelled["metadata"]["labels"] = json!({"a": "b"});
    rig.send("a", relabelled);
    assert_eq!(told(&mut rig), "");
    rig.send("a", object("Pod", "o", 2, json!({})));
    assert_eq!(told(&mut rig), "a");
    assert_eq!(needed(&rig), ["Pod"]);
    assert_eq!(needed_in(&mut rig, "a"), ["Pod"]);
}

#[test]
fn a_reference_or_a_rule_is_news_only_to_the_clusters_that_it_concerns() {
    let mut rig =
        Rig::new("{kind: Controller, name: c, for: Pod, watches: [{via: k8s.pod-secret}]}");
    told(&mut rig);
    let volumes = json!([{"name": "v", "secret": {"secretName": "s"}}]);
    rig.send("a", object("Pod", "p", 1, json!({"spec": {"volumes": volumes}})));
    assert_eq!(told(&mut rig), "", "the rule names Secret already");

    apply(&mut rig, "{kind: Controller, name: d, for: {kind: Node, cluster: b}}");
    assert_eq!(told(&mut rig), "b");
    assert_eq!(needed_in(&mut rig, "a"), ["Pod", "Secret"]);
    assert_eq!(needed_in(&mut rig, "b"), ["Node", "Pod", "Secret"]);
    apply(&mut rig, "{kind: Controller, name: d, for: {kind: Node, cluster: c}}");
    assert_eq!(told(&mut rig), "b c");
    assert_eq!(needed_in(&mut rig, "b"), ["Pod", "Secret"]);
}

#[test]
fn a_path_is_followed_into_the_clusters_that_references_name() {
    let mut rig = Rig::new(
        "{kind: EdgeType, name: far, from: [Pod, Node], to: [Node, Secret], ref: far}\n---\n\
         {kind: Controller, name: c, for: {kind: Pod, cluster: a}, watches: [{via: [far+, owner]}]}",
    );
    assert_eq!(needed_in(&mut rig, "c"), [""; 0]);
    told(&mut rig);
    let to = |kind, cluster| json!({"far": {"kind": kind, "cluster": cluster, "name": "o"}});
    rig.send("a", object("Pod", "o", 1, to("Node", "b")));
    rig.send("b", object("Node", "o", 1, to("Secret", "c")));
    rig.send("c", owned_by("Secret", "Vault"));
    assert_eq!(told(&mut rig), "a b c");
    assert_eq!(needed_in(&mut rig, "c"), ["Secret", "Vault"]);
    assert_eq!(needed_in(&mut rig, "d"), [""; 0]);

    rig.send("b", object("Node", "o", 2, json!({})));
    assert_eq!(told(&mut rig), "b c");
    assert_eq!(needed_in(&mut rig, "c"), [""; 0]);
}

#[test]
fn after_follows_a_path_that_a_new_reference_has_lengthened() {
    let mut rig = Rig::new("{kind: Controller, name: c, for: Pod, watches: [{via: owner}]}");
    rig.send("a", object("Parent", "o", 7, json!({})));
    rig.send("a", object("Pod", "orphan", 1, json!({})));
    rig.woken("c");
    rig.send("a", owned_by("Pod", "Parent"));
    assert_eq!(after(&mut rig), ["Parent 7", "Pod 1"]);
}

/// The versions that the next request of `c` waits for.
fn after(rig: &mut Rig) -> Vec<String> {
    let request = rig.engine.lease("c", &Take::new(None, 1), rig.now).unwrap().remove(0);
    let versions = request.after.iter().map(|it| format!("{} {}", it.kind, it.resource_version));
    let mut versions = Vec::from_iter(versions);
    versions.sort();
    versions
}

/// Lists the ConfigMaps of the namespace `default`: one, at `version`.
fn list_in_namespace(rig: &mut Rig, name: &str, version: u64, cluster_id: &str) {
    let scope = Scope::new("a", "ConfigMap".parse().unwrap(), Some("default".into()));
    let item = object("ConfigMap", name, version, json!({"metadata": {"namespace": "default"}}));
    let page =
        json!({"apiVersion": "v1", "kind": "L", "metadata": {}, "items": [item]}).to_string();
    let page = rig.preparer().watched_page(&scope, page.as_bytes(), &mut StatusCache::default());
    let mut snapshot = rig.engine.begin_list(scope);
    rig.engine.continue_list(&mut snapshot, page.unwrap().events, rig.now).unwrap();
    let position = Position::new(version.to_string(), cluster_id);
    rig.engine.finish_list(snapshot, position, rig.now).unwrap();
}

#[test]
fn a_list_of_one_namespace_lowers_after_once_its_cluster_is_restored_or_rebuilt() {
    for (is_restored, cluster_id, expected) in [
        (true, "one", "ConfigMap 20"),
        (false, "two", "ConfigMap 20"),
        (false, "one", "ConfigMap 900"),
    ] {
        let mut rig =
            Rig::new("{kind: Controller, name: c, for: Pod, watches: [{via: k8s.pod-configmap}]}");
        list_in_namespace(&mut rig, "kept", 20, "one");
        // It is gone before the next list, so no object of that list goes back in time.
        rig.send("a", object("ConfigMap", "brief", 899, json!({})));
        rig.send("a", event("DELETED", object("ConfigMap", "brief", 900, json!({}))));
        rig.engine.distrust_if_rebuilt("a", &["default".into()], |it| it.cluster_id == cluster_id);
        if is_restored {
            rig.engine.distrust_cluster("a");
        }
        list_in_namespace(&mut rig, "kept", 20, cluster_id);
        rig.send("a", object("Pod", "p", 21, json!({})));
        assert_eq!(after(&mut rig), [expected, "Pod 21"]);
    }
}

#[test]
fn a_reported_kind_is_needed_and_blinds_if_its_cluster_does_not_serve_it() {
    let mut rig = Rig::new("{kind: Controller, name: c, for: Pod}");
    rig.send("a", object("Pod", "p", 1, json!({})));
    let object =
        json!({"cluster": "a", "group": "", "kind": "Pod", "namespace": "default", "name": "p"});
    let report = json!({"object": object, "dependsOn": [{"kind": "Pool.ipam.io", "name": "x"}]});
    assert_eq!((blind(&mut rig).len(), told(&mut rig)), (0, "all".into()));
    rig.engine.report("c", &serde_json::from_value(report).unwrap(), rig.now).unwrap();
    assert_eq!(needed(&rig), ["Pod", "Pool@a"]);
    assert_eq!(told(&mut rig), "a");
    assert_eq!(blind(&mut rig), ["Pool"]);

    let pool = json!({"apiVersion": "ipam.io/v1", "kind": "Pool", "metadata": {"name": "x"}});
    rig.send("b", &pool);
    assert_eq!(blind(&mut rig), ["Pool"], "the report means the Pools of its own cluster");
    told(&mut rig);
    rig.send("a", &pool);
    assert_eq!((told(&mut rig), blind(&mut rig).len()), ("a".into(), 0));
}

#[test]
fn a_kind_that_is_not_served_blinds_only_if_it_is_named_and_has_come_from_nowhere() {
    let mut rig = Rig::new(
        "{kind: EdgeType, name: tracks, from: Pod, to: Branch., ref: branch}\n---\n\
         {kind: Controller, name: c, for: Pod, watches: [{via: tracks}, {via: owner}, {via: k8s.pod-secret}]}",
    );
    rig.send("a", owned_by("Pod", "Uninstalled"));
    assert_eq!(blind(&mut rig), ["Branch", "Secret"]);
    told(&mut rig);
    rig.send("b", object("Branch", "main", 1, json!({})));
    assert_eq!(told(&mut rig), "a");
    assert_eq!(blind(&mut rig), ["Secret"]);
    rig.engine.forget_cluster(&mut wakegraph_engine::Forgetting::new("b"), rig.now);
    assert_eq!(told(&mut rig), "a b");
    assert_eq!(blind(&mut rig), ["Branch", "Secret"]);
}
