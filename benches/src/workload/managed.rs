//! managedFields, as an API server would record them for a Pod.

use serde_json::{Map, Value, json};

/// The kubelet's fields, which are the same for every Pod but for its address.
fn status() -> Value {
    let condition = json!({
        ".": {}, "f:lastProbeTime": {}, "f:lastTransitionTime": {}, "f:status": {}, "f:type": {},
    });
    let conditions: Map<_, _> =
        ["ContainersReady", "Initialized", "PodReadyToStartContainers", "Ready"]
            .map(|name| (format!("k:{}", json!({"type": name})), condition.clone()))
            .into_iter()
            .collect();
    json!({"f:status": {
        "f:conditions": conditions, "f:containerStatuses": {}, "f:hostIP": {}, "f:hostIPs": {},
        "f:phase": {}, "f:podIP": {}, "f:startTime": {},
        "f:podIPs": {".": {}, r#"k:{"ip":"~podIP~"}"#: {".": {}, "f:ip": {}}},
    }})
}

/// The entries for a Pod whose ReplicaSet wrote `written`.
pub(super) fn entries(written: &str) -> String {
    let written = serde_json::from_str(written).expect("a template is JSON");
    let entry = |manager, time, fields: Value, rest| {
        format!(
            r#"{{"manager":"{manager}","operation":"Update","apiVersion":"v1","time":"{time}","fieldsType":"FieldsV1","fieldsV1":{fields}{rest}}}"#
        )
    };
    let creator = entry("kube-controller-manager", "~created~", fields(&written), "");
    let kubelet = entry("kubelet", "~changed~", status(), r#","subresource":"status""#);
    format!("[{creator},{kubelet}]")
}

fn fields(value: &Value) -> Value {
    let children: Map<_, _> = match value {
        Value::Object(map) => {
            let child = |(key, value): (&String, _)| {
                let atomic = key.ends_with("Ref") || ATOMIC.contains(&&**key);
                (format!("f:{key}"), if atomic { json!({}) } else { fields(value) })
            };
            map.iter().map(child).collect()
        }
        Value::Array(items) => items.iter().filter_map(keyed).collect(),
        _ => Map::new(),
    };
    let own = (!children.is_empty()).then(|| (".".to_owned(), json!({})));
    own.into_iter().chain(children).collect::<Map<_, _>>().into()
}

const ATOMIC: [&str; 4] = ["affinity", "nodeSelector", "ownerReferences", "sources"];

fn keyed(item: &Value) -> Option<(String, Value)> {
    let key =
        ["mountPath", "containerPort", "name"].into_iter().find(|&key| !item[key].is_null())?;
    Some((format!("k:{}", json!({key: item[key]})), fields(item)))
}
