//! The questions about the graph's shape.

use serde_json::{Value, json};

use crate::program::object;
use crate::queries::{ask, holding, shop};
use crate::support::Service;

pub(crate) const NEEDS: &str =
    "{kind: EdgeType, name: needs, from: Task.x.io, to: Task.x.io, ref: 'spec.needs[]'}";

/// A Task in `shop`.
pub(crate) fn task(name: &str, needs: &[&str]) -> Value {
    let mut task = object("x.io/v1", "Task", "shop", name);
    task["spec"] = json!({"needs": needs});
    task
}

/// `a` needs `b` and `c`, which need `d`, which needs `a` and one that is absent. `e` stands apart.
fn tasks() -> Service {
    let service = holding([
        task("a", &["b", "c"]),
        task("b", &["d"]),
        task("c", &["d"]),
        task("d", &["a", "gone"]),
        task("e", &[]),
    ]);
    service.post("/v1/rules", NEEDS);
    service
}

#[test]
fn a_tree_gives_each_edge_once_and_marks_cycles_repeats_and_missing_targets() {
    let expected = "\
OBJECT                                      TYPE    FIELD
Task.x.io/shop/a                            -       -
├── Task.x.io/shop/b                        needs   spec.needs[0]
│   └── Task.x.io/shop/d                    needs   spec.needs[0]
│       ├── Task.x.io/shop/a (cycle)        needs   spec.needs[0]
│       └── Task.x.io/shop/gone (missing)   needs   spec.needs[1]
└── Task.x.io/shop/c                        needs   spec.needs[1]
    └── Task.x.io/shop/d (repeat)           needs   spec.needs[0]
";
    let service = tasks();
    assert_eq!(ask(&service, "dependencies task/a -n shop --depth 0").ok(), expected);
    let expected = [
        "Task.x.io/shop/gone (missing) - -",
        "└── Task.x.io/shop/d needs spec.needs[1]",
        "├── Task.x.io/shop/b needs spec.needs[0]",
        "└── Task.x.io/shop/c needs spec.needs[0]",
    ];
    assert_eq!(ask(&service, "dependents tasks gone -n shop --depth 2").rows()[1..], expected);
}

#[test]
fn a_tree_keeps_to_one_hop_and_to_an_edge_type_and_says_when_there_is_no_such_object() {
    let service = shop();
    let typed =
        ask(&service, "dependents secret/db-credentials -n shop --type k8s.deployment-secret");
    let edge = "└── Deployment/shop/web k8s.deployment-secret \
        spec.template.spec.containers[0].env[0].valueFrom.secretKeyRef.name";
    assert_eq!(typed.rows()[2..], [edge]);
    let near = ask(&service, "dependencies deploy web -n shop").ok();
    assert!(near.contains("ConfigMap/shop/experiments (missing, optional)"), "{near}");
    assert!(near.contains("ServiceAccount/shop/web") && !near.contains("registry"), "{near}");
    for words in ["dependents secret/db-credentials", "dependencies deploy/web"] {
        assert!(ask(&service, words).stderr.contains("no such object"), "{words}");
    }
    ask(&service, "dependents secrets").fails_with(&["name one object"]);
}

#[test]
fn missing_and_get_missing_say_the_same() {
    let service = tasks();
    let edge = "Task.x.io/shop/d Task.x.io/shop/gone needs missing spec.needs[1]";
    assert_eq!(ask(&service, "missing").rows(), ["FROM TO TYPE TARGET FIELD", edge]);
    for words in ["missing tasks -n shop", "missing -A --all -o json", "missing -n other"] {
        assert_eq!(ask(&service, words).ok(), ask(&service, &format!("get {words}")).ok());
    }
    assert_eq!(ask(&service, "missing -n other").ok(), "");
    assert!(ask(&shop(), "missing pvc --all").ok().contains("StorageClass/standard"));
}

#[test]
fn a_cycle_is_shown_as_one_of_its_loops() {
    let service = tasks();
    let rows = ask(&service, "cycles").rows();
    assert_eq!(rows[0], "4 objects depend on one another; one loop among them:");
    assert_eq!(rows[2], "Task.x.io/shop/a - -");
    assert!(rows.len() == 6 && rows[5].starts_with("-> Task.x.io/shop/a needs"), "{rows:#?}");
    for words in ["-n other", "pods", "-l app=web", "--type owner"] {
        assert_eq!(ask(&service, &format!("cycles {words}")).stderr, "No cycles found.\n");
    }
}

#[test]
fn a_path_says_who_depends_on_whom() {
    let service = shop();
    let forward = ask(&service, "path deploy/web secret/registry -n shop").rows();
    assert_eq!(forward[0], "Deployment/shop/web depends on Secret/shop/registry.");
    assert!(forward[4].starts_with("-> ServiceAccount/shop/web "), "{forward:#?}");
    assert!(forward[5].ends_with(" imagePullSecrets[0].name"), "{forward:#?}");
    let backward = ask(&service, "path Secret/shop/registry deploy/web").rows();
    assert_eq!(backward[0], forward[0]);
    assert!(backward[5].starts_with("<- Deployment/shop/web "), "{backward:#?}");
    let mixed = ask(&service, "path cj/backup sts/db -n shop").rows();
    assert!(mixed[0].ends_with("neither depends on the other."), "{mixed:#?}");
    let global = ask(&service, "path sc/standard pvc/uploads -n shop").rows();
    assert_eq!(global[3], "StorageClass/standard (unknown) - -");
    for flag in ["--directed", "--type owner"] {
        let none = ask(&service, &format!("path secret/registry deploy/web -n shop {flag}"));
        assert!(none.stderr.starts_with("No path found"), "{}", none.stderr);
    }
    ask(&service, "path deploy/web secret/nope -n shop").fails_with(&["Secret/shop/nope"]);
}

#[test]
fn a_graph_is_of_a_filter_or_around_an_object_in_each_language() {
    let service = shop();
    let names = |words: &str| {
        let graph = ask(&service, &format!("graph {words} -o json")).json();
        let nodes = graph["nodes"].as_array().unwrap().iter();
        let mut names: Vec<_> = nodes.map(|it| it["object"]["name"].as_str().unwrap()).collect();
        names.sort_unstable();
        names.join(" ")
    };
    assert_eq!(names("pvc/uploads -n shop"), "standard uploads web");
    assert_eq!(names("secret registry -n shop"), "registry web");
    assert_eq!(names("secret/registry -n shop --depth 2"), "registry web web web-read-flags");
    assert_eq!(names("ingresses"), "public shop shop-tls web");
    assert_eq!(names("-l app=db --type k8s.statefulset-secret"), "db db-credentials");
    assert_eq!(names("-n other"), "");
    assert!(ask(&service, "graph").ok().starts_with("digraph wakegraph {"));
    assert!(ask(&service, "graph -o mermaid").ok().starts_with("flowchart LR"));
    assert!(ask(&service, "graph --limit 2").ok().contains("truncated"));
    assert!(ask(&service, "graph --limit 2 -o json").stderr.contains("raise --limit"));
    ask(&service, "graph --depth 2").fails_with(&["needs an object"]);
}
