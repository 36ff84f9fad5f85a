use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::*;

fn parse(object: &Object) -> Value {
    serde_json::from_slice(&object.body).unwrap()
}

#[test]
fn pods_are_about_7_kb_and_more_than_a_third_of_that_is_managed_fields() {
    let mut workload = Workload::new(1, 100_000);
    let pods: Vec<_> = (0..500).map(|_| workload.change(Kind::Pod)).collect();
    let mean = |size: fn(&Object) -> usize| pods.iter().map(size).sum::<usize>() / pods.len();
    let whole = mean(|pod| pod.body.len());
    let managed = mean(|pod| parse(pod)["metadata"]["managedFields"].to_string().len());
    assert!((6700..7400).contains(&whole), "{whole}");
    assert!((whole / 3..whole * 45 / 100).contains(&managed), "{managed} of {whole}");
}

#[test]
fn more_than_200_templates_differ_in_shape_and_not_only_in_words() {
    fn shape(value: &Value) -> String {
        match value {
            Value::Object(map) => map.iter().map(|(key, it)| key.clone() + &shape(it)).collect(),
            Value::Array(items) => items.iter().map(shape).collect(),
            _ => String::new(),
        }
    }
    let workload = Workload::new(1, 10);
    let filled = workload.templates.iter().map(|it| workload.filler(Kind::Pod, 0).fill(it));
    let shapes = filled.map(|pod| shape(&serde_json::from_str::<Value>(&pod).unwrap()["spec"]));
    assert!(shapes.collect::<BTreeSet<_>>().len() > 200);
}

#[test]
fn a_secret_is_named_by_its_ten_pods_and_a_namespace_has_a_hundred() {
    let objects: Vec<_> = Workload::new(1, 300).objects().collect();
    let (secrets, pods) = objects.split_at(30);
    let mut namespaces = BTreeMap::<_, BTreeSet<_>>::new();
    for secret in secrets {
        let metadata = &parse(secret)["metadata"];
        let name = metadata["name"].to_string();
        let users = pods.iter().filter(|pod| str::from_utf8(&pod.body).unwrap().contains(&name));
        assert!(users.map(|pod| pod.index).eq(secret.pods()));
        for pod in pods[secret.pods()].iter().map(parse) {
            assert_eq!(pod["metadata"]["namespace"], metadata["namespace"]);
            let names = namespaces.entry(metadata["namespace"].to_string()).or_default();
            names.insert(pod["metadata"]["name"].to_string());
        }
    }
    assert_eq!(namespaces.values().map(BTreeSet::len).collect::<Vec<_>>(), [100; 3]);
}

#[test]
fn a_seed_decides_every_byte() {
    let bytes = |seed| events(Workload::new(seed, 100).changes(50));
    assert_eq!(bytes(1), bytes(1));
    assert_ne!(bytes(1), bytes(2));
}
