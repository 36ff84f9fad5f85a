//! A worker reads an object that is gone again before its kind is listed.

use serde_json::json;
use wakegraph_protocol::{Dependency, DependencyReport, ObjectRef};

use crate::rig::{Rig, event, object, scope};

const EDGES: &str = "
- {kind: EdgeType, name: uses, from: Pod, to: Secret, ref: uses}
- {kind: EdgeType, name: picks, from: Pod, to: Secret, selector: picks}
- {kind: EdgeType, name: through, from: Pod, to: ConfigMap, ref: through}
- {kind: EdgeType, name: onward, from: ConfigMap, to: Secret, ref: uses}
- {kind: EdgeType, name: serves, from: Secret, to: Pod, ref: serves}
";

/// Whom two lists of Secrets wake, when all Pods were reconciled before each.
fn woken_by_lists(watch: &str) -> [String; 2] {
    let mut rig =
        Rig::new(&format!("{EDGES}- {{kind: Controller, name: c, for: Pod, watches: [{watch}]}}"));
    rig.list("ConfigMap", &[object("ConfigMap", "middle", 1, json!({"uses": "gone"}))]);
    let pods = [
        ("dangling", json!({"uses": "gone"})),
        ("present", json!({"uses": "here"})),
        ("selecting", json!({"picks": {"app": "x"}})),
        ("far", json!({"through": "middle"})),
    ];
    rig.list("Pod", &pods.map(|(name, fields)| object("Pod", name, 2, fields)));
    rig.woken("c");
    [(); 2].map(|()| {
        rig.list("Secret", &[object("Secret", "here", 3, json!({"on": false}))]);
        rig.woken("c").join(" ")
    })
}

#[test]
fn a_list_wakes_whatever_could_have_reached_an_object_that_it_lacks() {
    assert_eq!(woken_by_lists("{via: uses}"), ["dangling present", "dangling"]);
    assert_eq!(woken_by_lists("{via: picks}"), ["selecting", "selecting"]);
    assert_eq!(woken_by_lists("{via: [through, onward]}"), ["far", "far"]);
    assert_eq!(woken_by_lists("{via: ^serves}"), ["dangling far present selecting"; 2]);
    assert_eq!(woken_by_lists("{via: through}"), ["", ""]);
}

#[test]
fn no_filter_hides_a_change_from_before_the_first_list() {
    assert_eq!(woken_by_lists("{via: uses, events: [update]}")[0], "dangling present");
    assert_eq!(woken_by_lists("{via: uses, where: self.on}")[0], "dangling present");
}

/// The watch of Secrets may be behind, so the worker may have read one that the graph lacks.
#[test]
fn a_change_in_the_middle_of_a_path_wakes_though_the_graph_has_nothing_beyond_it() {
    let rule = "{kind: Controller, name: c, for: Pod, watches: [{via: [through, onward]}]}";
    let mut rig = Rig::new(&format!("{EDGES}- {rule}"));
    rig.list("Pod", &[object("Pod", "far", 1, json!({"through": "middle"}))]);
    rig.list("ConfigMap", &[]);
    rig.woken("c");
    let changes = [
        ("ADDED", json!({"uses": "one"}), 1),
        ("MODIFIED", json!({"uses": "one", "metadata": {"labels": {"a": "b"}}}), 0),
        ("MODIFIED", json!({"uses": "another"}), 1),
        ("DELETED", json!({}), 1),
    ];
    for (version, (change, fields, wakes)) in (11..).zip(changes) {
        rig.watch("ConfigMap", &event(change, object("ConfigMap", "middle", version, fields)));
        assert_eq!(rig.woken("c").len(), wakes, "{change} at {version}");
    }
}

#[test]
fn every_list_wakes_whoever_reported_an_object_that_it_lacks() {
    let mut rig = Rig::new("{kind: Controller, name: c, for: Pod}");
    rig.list("Secret", &[object("Secret", "here", 1, json!({}))]);
    rig.list("Pod", &["gone", "here"].map(|name| object("Pod", name, 2, json!({}))));
    for name in ["gone", "here"] {
        let pod = ObjectRef::new("default", "", "Pod", "default", name);
        let mut secret = Dependency::new("Secret".into());
        secret.name = Some(name.into());
        rig.engine.report("c", &DependencyReport::new(pod, vec![secret]), rig.now).unwrap();
    }
    rig.woken("c");
    rig.list("Secret", &[object("Secret", "here", 1, json!({}))]);
    assert_eq!(rig.woken("c"), ["gone"]);
}

#[test]
fn whoever_read_an_object_of_a_kind_that_went_unlisted_is_woken_whenever_it_reports() {
    for (reports_first, list_began) in [(true, false), (false, false), (true, true)] {
        let mut rig = Rig::new("{kind: Controller, name: c, for: Pod}");
        rig.list("Pod", &[object("Pod", "reader", 1, json!({}))]);
        if list_began {
            drop(rig.begin("Secret", &[]));
        }
        rig.woken("c");
        let mut secret = Dependency::new("Secret".into());
        (secret.name, secret.resource_version) = (Some("gone".into()), Some("5".into()));
        let pod = ObjectRef::new("default", "", "Pod", "default", "reader");
        let report = DependencyReport::new(pod, vec![secret]);
        for reports in [reports_first, !reports_first] {
            assert!(rig.woken("c").is_empty());
            match reports {
                true => rig.engine.report("c", &report, rig.now).unwrap(),
                false => drop(rig.engine.mark_not_served(scope("Secret"), rig.now)),
            }
        }
        assert_eq!(rig.woken("c"), ["reader"], "first: {reports_first}, begun: {list_began}");
    }
}

#[test]
fn the_end_of_a_kind_wakes_once_whatever_could_have_reached_an_unseen_object_of_it() {
    for (via, was_listed) in
        [("uses", false), ("uses", true), ("^serves", true), ("^serves", false)]
    {
        let rule = format!("{{kind: Controller, name: c, for: Pod, watches: [{{via: {via}}}]}}");
        let mut rig = Rig::new(&format!("{EDGES}- {rule}"));
        rig.list("Pod", &[object("Pod", "dangling", 1, json!({"uses": "gone"}))]);
        if was_listed {
            rig.list("Secret", &[]);
        }
        rig.woken("c");
        for expected in [1, 0] {
            rig.engine.mark_not_served(scope("Secret"), rig.now);
            assert_eq!(rig.woken("c").len(), expected, "{via}, listed: {was_listed}");
        }
    }
}

#[test]
fn the_deletion_of_a_crd_wakes_whatever_may_have_owned_an_object_of_any_kind() {
    const CRD: &str = "CustomResourceDefinition.apiextensions.k8s.io";
    for (via, wakes) in [("^owner", 1), ("^serves", 0)] {
        let rule = format!("{{kind: Controller, name: c, for: Pod, watches: [{{via: {via}}}]}}");
        let mut rig = Rig::new(&format!("{EDGES}- {rule}"));
        rig.list("Pod", &[object("Pod", "parent", 1, json!({}))]);
        rig.list(CRD, &[]);
        rig.woken("c");
        for (version, change, expected) in [(11, "ADDED", 0), (12, "DELETED", wakes)] {
            let group = json!({"apiVersion": "apiextensions.k8s.io/v1"});
            let crd = object("CustomResourceDefinition", "parts.example.com", version, group);
            rig.watch(CRD, &event(change, crd));
            assert_eq!(rig.woken("c").len(), expected, "{via}, {change}");
        }
    }
}
