//! The templates of the mixed stream, beyond the workload's running Pods and its Secrets.

use serde_json::{Value, json};

use super::object::Resource;

/// Where a Pod is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Phase {
    Pending,
    Scheduled,
    Creating,
    /// The network plugin has annotated it.
    Networked,
    Unready,
    Ready,
    Terminating,
    Stopped,
}

impl Phase {
    pub(super) const ALL: [Self; 8] = [
        Self::Pending,
        Self::Scheduled,
        Self::Creating,
        Self::Networked,
        Self::Unready,
        Self::Ready,
        Self::Terminating,
        Self::Stopped,
    ];
}

/// One of the workload's Pods as it is in `phase`. It takes variables from its app's ConfigMap.
pub(super) fn pod(running: &str, phase: Phase) -> String {
    const ENV_FROM: &str = r#""envFrom":[{"configMapRef":{"name":"~app~-env"}}],"#;
    const ANNOTATIONS: &str = r#""annotations":{"#;
    const NETWORK: &str = r#""cni.projectcalico.org/containerID":"~container#sandbox~","cni.projectcalico.org/podIP":"~podIP~/32""#;
    const DELETION: &str = r#""deletionTimestamp":"~edited~","deletionGracePeriodSeconds":30,"#;

    let (head, status) = running.split_once(r#","status":{"phase""#).expect("it has a status");
    let (mut head, status) = (head.to_owned(), format!(r#"{{"phase"{status}"#));
    if !head.contains(ENV_FROM) {
        head.insert_str(find(&head, r#""env":["#), ENV_FROM);
    }
    if phase < Phase::Scheduled {
        head = head.replace(r#""nodeName":"~node~","#, "");
    }
    if phase < Phase::Creating {
        head.drain(find(&head, r#",{"manager":"kubelet""#)..find(&head, r#"]},"spec":"#));
    }
    if phase >= Phase::Networked {
        match head.find(ANNOTATIONS) {
            Some(at) => head.insert_str(at + ANNOTATIONS.len(), &format!("{NETWORK},")),
            None => {
                let annotations = format!("{ANNOTATIONS}{NETWORK}}},");
                head.insert_str(find(&head, r#""ownerReferences":"#), &annotations);
            }
        }
    }
    if phase >= Phase::Terminating {
        head.insert_str(find(&head, r#""labels":"#), DELETION);
    }
    format!(r#"{head},"status":{}"#, pod_status(status, phase))
}

/// Like `running`, the result ends in the brace that closes the Pod.
fn pod_status(mut running: String, phase: Phase) -> String {
    const SCHEDULED: &str = r#""conditions":[{"type":"PodScheduled","status":"True","lastProbeTime":null,"lastTransitionTime":"~created~"}],"#;
    if phase < Phase::Creating {
        let conditions = if phase == Phase::Scheduled { SCHEDULED } else { "" };
        return format!(r#"{{"phase":"Pending",{conditions}"qosClass":"Burstable"}}}}"#);
    }
    if phase < Phase::Unready {
        running.drain(find(&running, r#""podIP":"#)..find(&running, r#""startTime":"#));
        running = running.replace("Running", "Pending").replace("true}", "false}");
        for container in 0..2 {
            let state = format!(r#""running":{{"startedAt":"~started#{container}~"}}"#);
            running = running.replace(&state, r#""waiting":{"reason":"ContainerCreating"}"#);
        }
    }
    let ready = matches!(phase, Phase::Ready | Phase::Terminating);
    let condition = if ready { r#""True""# } else { r#""False","reason":"ContainersNotReady""# };
    let status = running.replace("~ready~", &ready.to_string()).replace("~restarts~", "0");
    status.replace("~condition~", condition)
}

fn find(template: &str, text: &str) -> usize {
    template.find(text).unwrap_or_else(|| unreachable!("a Pod's template lacks {text}"))
}

pub(super) const CONFIG_MAP: &str = concat!(
    r#"{"metadata":{"name":"~app~-env","namespace":"~namespace~","uid":"~uid~","resourceVersion":"~version~","creationTimestamp":"~created~","labels":{"app":"~app~"},"#,
    r#""managedFields":[{"manager":"helm","operation":"Update","apiVersion":"v1","time":"~changed~","fieldsType":"FieldsV1","fieldsV1":{"f:data":{".":{},"f:DATABASE_URL":{},"f:FEATURES":{},"f:LOG_LEVEL":{},"f:RELEASE":{},"f:SETTINGS":{}},"f:metadata":{"f:labels":{".":{},"f:app":{}}}}}]},"#,
    r#""data":{"DATABASE_URL":"postgres://~app~-db.~namespace~.svc:5432/~word~?sslmode=verify-full","FEATURES":"~word#1~,~word#2~,~word#3~","LOG_LEVEL":"info","RELEASE":"~value~","#,
    r#""SETTINGS":"server:\n  port: 8080\n  readTimeout: 30s\n  writeTimeout: 30s\ncache:\n  address: ~app~-cache.~namespace~.svc:6379\n  ttl: 10m\ntracing:\n  endpoint: http://collector.monitoring.svc:4317\n  ratio: 0.05\nclient:\n  id: ~owner~\n  fingerprint: ~digest~\n"}}"#,
);

/// An operator's custom resource. Its keys are sorted, as an API server sorts them.
pub(super) fn backup(operator: usize) -> String {
    let group = Resource::Backup(operator).group();
    let entry = |manager, time, fields, rest| {
        format!(
            r#"{{"apiVersion":"{group}/v1","fieldsType":"FieldsV1","fieldsV1":{fields},"manager":"{manager}","operation":"Update",{rest}"time":"{time}"}}"#
        )
    };
    let spec = r#"{"f:metadata":{"f:labels":{".":{},"f:app":{}}},"f:spec":{".":{},"f:configMapRef":{".":{},"f:name":{}},"f:credentialsSecretRef":{".":{},"f:name":{}},"f:destination":{},"f:schedule":{}}}"#;
    let status = r#"{"f:status":{".":{},"f:conditions":{},"f:snapshot":{}}}"#;
    let deployer = entry("helm", "~edited~", spec, "");
    let reporter = entry("backup-operator", "~changed~", status, r#""subresource":"status","#);
    format!(
        concat!(
            r#"{{"metadata":{{"creationTimestamp":"~created~","generation":~generation~,"labels":{{"app":"~app~"}},"managedFields":[{},{}],"name":"~app~-backup-{}","namespace":"~namespace~","resourceVersion":"~version~","uid":"~uid~"}},"#,
            r#""spec":{{"configMapRef":{{"name":"~app~-env"}},"credentialsSecretRef":{{"name":"~app~-keys"}},"destination":"s3://backups/~namespace~/~setting~","schedule":"0 * * * *"}},"#,
            r#""status":{{"conditions":[{{"lastTransitionTime":"~changed~","message":"The last snapshot was uploaded","reason":"Succeeded","status":"True","type":"Ready"}}],"snapshot":"~value~"}}}}"#,
        ),
        deployer, reporter, operator,
    )
}

/// The CRD of an operator's Backups, from which wakegraph infers their edges.
pub(super) fn definition(resource: Resource) -> Value {
    let (group, text) = (resource.group(), json!({"type": "string"}));
    let object = |properties: Value| json!({"type": "object", "properties": properties});
    let reference = object(json!({"name": text}));
    let condition = object(json!({
        "lastTransitionTime": text, "message": text, "reason": text, "status": text, "type": text,
    }));
    let schema = object(json!({
        "spec": object(json!({
            "configMapRef": reference, "credentialsSecretRef": reference,
            "destination": text, "schedule": text,
        })),
        "status": object(json!({
            "conditions": {"type": "array", "items": condition}, "snapshot": text,
        })),
    }));
    let names = json!({"kind": "Backup", "listKind": "BackupList", "plural": "backups"});
    let uid = format!("0c6e1d52-3b7a-4f19-9a40-{:012x}", resource.position());
    json!({
        "kind": "CustomResourceDefinition", "apiVersion": "apiextensions.k8s.io/v1",
        "metadata": {"name": format!("backups.{group}"), "uid": uid, "resourceVersion": "1"},
        "spec": {
            "group": group, "names": names, "scope": "Namespaced",
            "versions": [{
                "name": "v1", "served": true, "storage": true,
                "schema": {"openAPIV3Schema": schema}, "subresources": {"status": {}},
            }],
        },
        "status": {
            "acceptedNames": names, "storedVersions": ["v1"],
            "conditions": [{"type": "Established", "status": "True"}],
        },
    })
}
