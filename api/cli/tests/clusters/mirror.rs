//! Compares the service's objects with `kubectl get`.

use std::collections::{BTreeMap, BTreeSet};

use reqwest::Method;
use serde_json::{Value, json};

use crate::status::{sources, text};
use crate::support::cluster::Cluster;
use crate::support::{Service, until_ok};

/// Waits until every watch of cluster `name` is in sync, forbidden or not served, and the service
/// holds exactly the objects that kubectl lists for those in sync, with equal bodies and versions.
/// By then it has judged every change made so far. Gives the number of objects.
#[track_caller]
pub(crate) fn await_mirror(service: &Service, name: &str, cluster: &Cluster) -> usize {
    until_ok(|| {
        let mut sources = sources(service, name);
        sources.retain(|it| it["state"] != "forbidden" && it["state"] != "not-served");
        if sources.is_empty() || sources.iter().any(|source| source["state"] != "synced") {
            return Err(format!("{name} is not in sync: {}", json!(sources)));
        }
        let real = listed(cluster, &sources);
        let held = service.list(&format!("/v1/objects?cluster={name}"));
        let held: BTreeSet<String> =
            held.iter().map(|it| path(&it["group"], &it["kind"], it)).collect();
        let expected: BTreeSet<String> = real.keys().cloned().collect();
        if held != expected {
            return Err(format!(
                "{name} lacks {:?}, adds {:?}",
                &expected - &held,
                &held - &expected
            ));
        }
        for (path, real) in &real {
            let reply =
                service.send(Method::GET, &format!("/v1/objects/{name}/{path}"), "").unwrap();
            let held =
                comparable(serde_json::from_str::<Value>(&reply.text).unwrap()["object"].take());
            if held != *real {
                return Err(format!("{path}@{name} is\n{held}\nand should be\n{real}"));
            }
        }
        Ok(real.len())
    })
}

/// The objects within the scope of these watches, by path.
fn listed(cluster: &Cluster, sources: &[Value]) -> BTreeMap<String, Value> {
    let resource = |source: &Value| {
        let name = format!("{}.{}", text(&source["kind"]), text(&source["group"]));
        name.trim_end_matches('.').to_lowercase()
    };
    let resources = Vec::from_iter(sources.iter().map(resource).collect::<BTreeSet<_>>());
    let list = cluster.get_json(&format!("get {} -A", resources.join(",")));

    let mut objects = BTreeMap::new();
    for object in list["items"].as_array().unwrap() {
        let group = json!(text(&object["apiVersion"]).split_once('/').unwrap_or_default().0);
        let covers = |source: &Value| {
            (&source["group"], &source["kind"]) == (&group, &object["kind"])
                && source.get("namespace").is_none_or(|it| *it == object["metadata"]["namespace"])
        };
        if sources.iter().any(covers) {
            objects.insert(
                path(&group, &object["kind"], &object["metadata"]),
                comparable(object.clone()),
            );
        }
    }
    objects
}

fn path(group: &Value, kind: &Value, names: &Value) -> String {
    let namespace = names["namespace"].as_str().filter(|it| !it.is_empty()).unwrap_or("-");
    format!("{}.{}/{namespace}/{}", text(kind), text(group), text(&names["name"]))
}

/// Takes out what the service drops or digests on arrival.
fn comparable(mut object: Value) -> Value {
    if let Some(metadata) = object["metadata"].as_object_mut() {
        metadata.remove("managedFields");
    }
    if object["kind"] == "Secret"
        && let Some(data) = object["data"].as_object_mut()
    {
        data.values_mut().for_each(|value| *value = json!("hidden"));
    }
    drop_nulls(&mut object);
    object
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}
