//! Each way out of the namespace `shop`, or out of the cluster `default`.

use std::time::Duration;

use serde_json::{Value, from_value, json};
use wakegraph_engine::{Position, Scope, Take};
use wakegraph_protocol::{ReconcileRequest, SourceState};

use super::{locate, set, yaml};
use crate::rig::Rig;

/// Plays lines of [`Rig::put`], and `report ENTRIES` for the Pod `shop/p`. Gives each line's requests.
fn play(
    mut rig: Rig,
    name: &str,
    lines: &[&str],
    has: impl Fn(&str) -> bool,
) -> Vec<Vec<ReconcileRequest>> {
    let step = |(version, line): (usize, &&str)| {
        match line.strip_prefix("report ") {
            Some(entries) => {
                let report = json!({"object": pod("shop/p"), "dependsOn": yaml(entries)});
                rig.engine.report(name, &from_value(report).unwrap(), rig.now).unwrap();
            }
            None if has(line.split(' ').nth(1).unwrap()) => rig.put(version, line),
            None => {}
        }
        rig.requests(name)
    };
    (1..).zip(lines).map(step).collect()
}

fn pod(place: &str) -> Value {
    let (cluster, namespace, name) = locate(place);
    json!({"cluster": cluster, "group": "", "kind": "Pod", "namespace": namespace, "name": name})
}

fn in_shop(place: &str) -> bool {
    matches!(locate(place), ("default", Some("shop"), _))
}

/// The controller `c` of a RuleSet gets the very same requests, with the same causes and `after`,
/// whether or not anything exists outside. That the way is a real one shows when the API has the
/// same rules: then the outside does change who is woken inside. `shared` are always the API's.
#[track_caller]
fn is_closed(shared: &str, rules: &str, lines: &[&str]) {
    let tenant = || Rig::with_sets(shared, &[set("shop/s", rules)]);
    let alone = play(tenant(), "shop.c", lines, in_shop);
    assert_eq!(play(tenant(), "shop.c", lines, |_| true), alone);

    let all = [shared, rules].join(", ");
    let open = |has: fn(&str) -> bool| {
        let steps = play(Rig::with_sets(all.trim_start_matches(", "), &[]), "c", lines, has);
        let inside = |it: &&ReconcileRequest| {
            it.object.namespace == "shop" && it.object.cluster == "default"
        };
        Vec::from_iter(steps.iter().map(|requests| requests.iter().filter(inside).count()))
    };
    assert_ne!(open(|_| true), open(in_shop), "these lines try no way out");
}

const VIA_E: &str = "{kind: Controller, name: c, for: Pod, watches: [{via: e}]}";

fn own_edge(fields: &str) -> String {
    format!("{{kind: EdgeType, name: e, from: Pod, {fields}}}, {VIA_E}")
}

#[test]
fn by_a_reference_of_its_own() {
    let targets = ["Secret bank/s", "Secret shop/s@east", "Node s", "Region.example.com s"];
    for reference in [
        "{kind: Secret, name: s, namespace: bank}",
        "{kind: Secret, name: s, namespace: '*'}",
        "{kind: Secret, name: bank/s, format: namespace/name}",
        "{kind: Secret, name: s, cluster: east}",
        "{kind: Secret, name: s, cluster: '*'}",
        "{kind: Node, name: s}",
        "{kind: Region, group: example.com, name: s}",
    ] {
        let source = format!("Pod shop/p {{to: {reference}}}");
        let lines = [&[&*source], &targets[..], &["Secret shop/s"]].concat();
        is_closed("", &own_edge("ref: to"), &lines);
        is_closed("", &own_edge("ref: {cel: self.to}"), &lines);
    }
}

#[test]
fn by_a_search_of_its_own() {
    let lines = [
        "Namespace bank {metadata: {labels: {a: b}}}",
        "Pod shop/p {key: k, pick: {a: b}}",
        "ConfigMap bank/m {key: k, metadata: {labels: {a: b}}}",
        "ConfigMap shop/m@east {key: k, metadata: {labels: {a: b}}}",
        "Region.example.com r",
        "ConfigMap shop/m {key: k, metadata: {labels: {a: b}}}",
        "ConfigMap bank/m gone",
    ];
    for fields in [
        "to: ConfigMap, all: true, namespaces: all",
        "to: ConfigMap, selector: pick, namespaces: all",
        "to: ConfigMap, selector: pick, namespaceSelector: pick",
        "to: ConfigMap, join: {from: key, to: key}, namespaces: all",
        "to: ConfigMap, all: true, namespaces: all, match: target.key == source.key",
        "to: {kind: ConfigMap, cluster: '*'}, all: true",
        "to: Region.example.com, all: true",
    ] {
        is_closed("", &own_edge(fields), &lines);
    }
}

const BINDING: &str = "{subjects: [{kind: ServiceAccount, name: a, namespace: NS}]}";

#[test]
fn by_a_built_in_edge_in_either_direction() {
    let out = format!("RoleBinding shop/b {}", BINDING.replace("NS", "bank"));
    let into = format!("RoleBinding bank/b {}", BINDING.replace("NS", "shop"));
    let lines =
        [&*out, "ServiceAccount bank/a", "ServiceAccount shop/a", &into, "RoleBinding bank/b gone"];
    for (kind, via) in [
        ("RoleBinding", "k8s.rolebinding-serviceaccount"),
        ("RoleBinding", "*"),
        ("RoleBinding", "*+"),
        ("ServiceAccount", "^k8s.rolebinding-serviceaccount"),
        ("ServiceAccount", "^*"),
    ] {
        let rules =
            format!("{{kind: Controller, name: c, for: {kind}, watches: [{{via: '{via}'}}]}}");
        is_closed("", &rules, &lines);
    }
}

#[test]
fn by_a_path_that_leaves_and_comes_back() {
    let shared = "{kind: EdgeType, name: e, ref: to}";
    let lines = [
        "Pod shop/p {to: {kind: ConfigMap, name: m, namespace: bank}}",
        "ConfigMap bank/m {to: {kind: Secret, name: s, namespace: shop}}",
        "Secret shop/s",
        "Secret shop/s {changed: true}",
    ];
    for via in ["[e, e]", "e+", "'*+'"] {
        let rules = format!(
            "{{kind: Controller, name: c, for: Pod, watches: [{{via: {via}, kind: Secret}}]}}"
        );
        is_closed(shared, &rules, &lines);
    }
}

#[test]
fn by_a_path_whose_dependents_are_too_many_for_one_turn() {
    let controller = "{kind: Controller, name: c, for: Pod, watches: [{via: [e, e]}]}";
    let mut rig =
        Rig::with_sets("{kind: EdgeType, name: e, ref: to}", &[set("shop/s", controller)]);
    for index in 0..300 {
        rig.put(
            1,
            &format!("ConfigMap bank/m{index} {{to: {{kind: Secret, name: s, namespace: shop}}}}"),
        );
    }
    rig.put(1, "ConfigMap shop/m {to: {kind: Secret, name: s}}");
    rig.put(2, "Pod shop/out {to: {kind: ConfigMap, name: m0, namespace: bank}}");
    rig.put(3, "Pod shop/in {to: {kind: ConfigMap, name: m}}");
    rig.woken("shop.c");
    let before = rig.engine.last_ticket();
    rig.put(4, "Secret shop/s");
    assert!(rig.engine.last_ticket() != before, "it is a fan-out");
    rig.engine.advance(rig.now);
    assert_eq!(rig.woken("shop.c"), ["in"]);
}

#[test]
fn by_whether_a_name_outside_dangles() {
    let rules =
        "{kind: Controller, name: c, for: Pod, self: false, watches: [{via: e, where: 'false'}]}";
    let lines = [
        "Secret bank/a",
        "Secret bank/b",
        "Pod shop/p {to: {name: a, namespace: bank}}",
        "Pod shop/p {to: {name: b, namespace: bank}}",
    ];
    is_closed("{kind: EdgeType, name: e, to: Secret, ref: to}", rules, &lines);
}

#[test]
fn by_a_report() {
    let targets = ["Secret bank/s", "Secret shop/s@east", "Node s", "Region.example.com s"];
    for entry in [
        "kind: Secret, name: s, namespace: bank",
        "kind: Secret, name: s, namespace: '*'",
        "kind: Secret, selector: {}, namespace: '*'",
        "kind: Secret, name: s, cluster: east",
        "kind: Secret, name: s, cluster: '*'",
        "kind: Node, name: s",
        "kind: Region.example.com, name: s",
    ] {
        let controller = "{kind: Controller, name: c, for: Pod}";
        let report = format!("report [{{{entry}}}]");
        is_closed(
            "",
            controller,
            &[&["Pod shop/p", &report], &targets[..], &["Secret shop/s"]].concat(),
        );
        if entry.contains("name:") {
            // A dispute would say that the object exists, and at which version.
            let report = format!("report [{{{entry}, absent: true}}]");
            is_closed("", controller, &[&targets[..], &["Pod shop/p", &report]].concat());
        }
    }
}

#[test]
fn a_reported_dependency_outside_is_a_failure_of_the_rule_and_the_rest_of_the_report_stands() {
    let mut rig = Rig::with_sets("", &[set("shop/s", "{kind: Controller, name: c, for: Pod}")]);
    rig.put(1, "Pod shop/p");
    let mut failure_after = |more: &str| {
        let entries = yaml(&format!("[{{kind: Secret, name: s}}, {more}]"));
        let report = json!({"object": pod("shop/p"), "dependsOn": entries});
        rig.engine.report("shop.c", &from_value(report).unwrap(), rig.now).unwrap();
        rig.engine.controller("shop.c").unwrap().failures.map(|it| (it.count, it.last_message))
    };
    assert_eq!(failure_after("{kind: ConfigMap, name: m}"), None);
    let message = "dependsOn: no ConfigMap outside namespace shop of cluster default can wake it";
    assert_eq!(
        failure_after("{kind: ConfigMap, name: m, namespace: bank}"),
        Some((1, message.to_owned()))
    );
    rig.requests("shop.c");
    rig.put(2, "Secret shop/s");
    assert_eq!(rig.woken("shop.c"), ["p"]);
}

#[test]
fn by_a_creation_that_races_with_a_change_outside() {
    let rules =
        "{kind: Controller, name: c, for: Pod, watches: [{via: e}], nudge: {annotations: {a: b}}}";
    let shared = "{kind: EdgeType, name: e, to: Secret, ref: to}";
    is_closed(shared, rules, &["Secret bank/s", "Pod shop/p {to: s}"]);
}

#[test]
fn inside_it_wakes_as_any_controller_and_waits_only_for_what_changed_there() {
    let lines = ["Secret shop/s", "Secret bank/s", "Pod shop/p {to: s}", "Secret shop/s gone"];
    let rig = Rig::with_sets("", &[set("shop/s", &own_edge("to: Secret, ref: to"))]);
    let after = |requests: &Vec<ReconcileRequest>| {
        let all = requests.iter().flat_map(|it| &it.after);
        Vec::from_iter(all.map(|it| format!("{} {}", it.kind, it.resource_version))).join(", ")
    };
    let steps = play(rig, "shop.c", &lines, |_| true);
    assert_eq!(Vec::from_iter(steps.iter().map(after)), ["", "", "Pod 3, Secret 1", "Secret 4"]);
}

#[test]
fn the_labels_of_its_own_namespace_still_decide_a_namespace_selector() {
    let rules = own_edge("to: Secret, all: true, namespaceSelector: pick");
    let mut rig = Rig::with_sets("", &[set("shop/s", &rules)]);
    ["Pod shop/p {pick: {a: b}}", "Secret shop/s", "Secret bank/s"]
        .iter()
        .for_each(|it| rig.put(1, it));
    rig.woken("shop.c");
    rig.put(2, "Namespace bank {metadata: {labels: {a: b}}}");
    assert!(rig.woken("shop.c").is_empty());
    rig.put(3, "Namespace shop {metadata: {labels: {a: b}}}");
    assert_eq!(rig.woken("shop.c"), ["p"]);
}

#[test]
fn by_the_wake_route_a_time_or_an_action() {
    let rules =
        "{kind: Controller, name: c, for: Pod, at: due, self: true, nudge: {annotations: {a: b}}}";
    let mut rig = Rig::with_sets("", &[set("shop/s", rules)]);
    for place in ["shop/in", "bank/out", "shop/out@east"] {
        rig.put(1, &format!("Pod {place} {{due: '1970-01-01T00:00:00Z'}}"));
    }
    for place in ["bank/out", "bank/absent", "shop/out@east"] {
        let request = from_value(json!({"objects": [pod(place)]})).unwrap();
        let error = rig.engine.wake("shop.c", &request, rig.now).unwrap_err().to_string();
        assert!(error.ends_with("is confined to namespace shop of cluster default"), "{error}");
    }
    assert_eq!(
        rig.engine.wake("shop.c", &from_value(json!({"all": true})).unwrap(), rig.now),
        Ok(1)
    );
    let later = rig.now + Duration::from_secs(60);
    let patches =
        rig.engine.lease_nudges("shop.c", &Take::new(None, 9), String::new, later).unwrap();
    assert_eq!(Vec::from_iter(patches.iter().map(|it| &*it.0.object.name)), ["in"]);
}

#[test]
fn by_the_failure_of_an_expression() {
    let rules = "{kind: EdgeType, name: e, from: {where: 'int(self.text) > 0'}, to: {kind: \
        [Pod, Region.example.com], where: 'int(self.text) > 0'}, all: true, namespaces: all, match: \
        'int(target.text) > 0'}, {kind: Controller, name: c, for: {kind: Pod, where: 'int(self.text) \
        > 0'}, at: text, watches: [{via: '*', fields: {cel: 'int(self.text)'}}]}";
    let mut rig = Rig::with_sets("", &[set("shop/s", rules)]);
    let failures = |rig: &mut Rig| {
        rig.engine.advance(rig.now);
        [
            rig.engine.edge_type("shop.e").unwrap().failures,
            rig.engine.controller("shop.c").unwrap().failures,
        ]
    };
    rig.put(1, "ConfigMap shop/m {text: '1'}");
    for outside in ["Pod bank/p", "Pod shop/p@east", "Region.example.com r"] {
        rig.put(2, &format!("{outside} {{text: classified}}"));
    }
    assert_eq!(failures(&mut rig), [None, None]);
    rig.put(3, "Pod shop/p {text: ours}");
    assert!(failures(&mut rig).iter().all(Option::is_some));
}

#[test]
fn by_blindness_or_a_list_outside() {
    let shared =
        "{kind: EdgeType, name: e, from: Pod, to: {kind: [Secret, Node], cluster: '*'}, ref: to}";
    let mut rig = Rig::with_sets(shared, &[set("shop/s", VIA_E)]);
    rig.put(1, "Pod shop/p {to: [s, {kind: Node, name: n}, {name: s, namespace: bank}]}");
    rig.woken("shop.c");
    let mut blind = |cluster| {
        let kinds = rig.engine.blind_in(cluster, |_| SourceState::Syncing).remove(0).kinds;
        Vec::from_iter(kinds.into_iter().map(|it| it.kind))
    };
    assert_eq!((blind("default"), blind("east").len()), (vec!["Pod".into(), "Secret".into()], 0));
    for (cluster, kind, namespace, woken) in [
        ("east", "Secret", None, 0),
        ("default", "Node", None, 0),
        ("default", "Secret", Some("bank".into()), 0),
        ("default", "Secret", None, 1),
    ] {
        let list = rig.engine.begin_list(Scope::new(cluster, kind.parse().unwrap(), namespace));
        rig.engine.finish_list(list, Position::new("10", "one"), rig.now).unwrap();
        assert_eq!(rig.woken("shop.c").len(), woken, "{cluster} {kind}");
    }
}

#[test]
fn by_giving_others_edges_or_hiding_their_annotations() {
    let platform = "{kind: Controller, name: c, for: Pod, watches: [{via: '*'}]}";
    let meddler = "{kind: EdgeType, name: e, to: Secret, ref: to}, \
        {kind: Controller, name: n, for: Pod, nudge: {annotations: {vital: x}}}";
    let sets = [set("shop/s", meddler), set("bank/s", platform)];
    let mut rig = Rig::with_sets(platform, &sets);
    ["Pod shop/p {to: s}", "Pod bank/p {to: s}"].iter().for_each(|it| rig.put(1, it));
    let woken = |rig: &mut Rig| [rig.woken("c").len(), rig.woken("bank.c").len()];
    assert_eq!(woken(&mut rig), [2, 1]);
    ["Secret shop/s", "Secret bank/s"].iter().for_each(|it| rig.put(2, it));
    assert_eq!(woken(&mut rig), [0, 0]);
    rig.put(3, "Pod bank/p {to: s, metadata: {annotations: {vital: y}}}");
    assert_eq!(woken(&mut rig), [1, 1]);
}

#[test]
fn a_cluster_rule_set_stays_in_its_cluster_unless_that_is_trusted() {
    let rules = own_edge("to: {kind: [Secret, Node], cluster: '*'}, all: true, namespaces: all");
    for (cluster, abroad) in [("east", 0), ("hub", 1)] {
        let mut rig = Rig::with_sets("", &[set(&format!("s@{cluster}"), &rules)]);
        for (line, woken) in [
            (format!("Pod shop/p@{cluster}"), 1),
            (format!("Secret bank/s@{cluster}"), 1),
            (format!("Node n@{cluster}"), 1),
            ("Secret shop/s@west".to_owned(), abroad),
            ("Pod shop/p@west".to_owned(), abroad),
        ] {
            rig.put(1, &line);
            assert_eq!(rig.woken("c").len(), woken, "{line}");
        }
    }
}

#[test]
fn by_blindness_to_a_kind_that_only_others_point_at() {
    let rules = "{kind: Controller, name: c, for: Pod, watches: [{via: owner}]}";
    let mut rig = Rig::with_sets("", &[set("shop/s", rules)]);
    let owned =
        "{metadata: {ownerReferences: [{apiVersion: example.com/v1, kind: Vault, name: v}]}}";
    for (place, expected) in [("bank/p", &["Pod"][..]), ("shop/p", &["Pod", "Vault"])] {
        rig.engine.take_needs_changed();
        rig.put(1, &format!("Pod {place} {owned}"));
        assert_ne!(rig.engine.take_needs_changed(), Default::default());
        let kinds = rig.engine.blind_in("default", |_| SourceState::Forbidden).remove(0).kinds;
        assert_eq!(Vec::from_iter(kinds.iter().map(|it| &it.kind)), expected);
    }
}
