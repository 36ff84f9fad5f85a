//! Templates of objects, modelled on `api/cli/tests/samples/raw-list-pods.json`.
//!
//! They are text because keys must be in the API server's order. Sorted keys would spare wakegraph
//! the sorting that it does for real objects.

use fastrand::Rng;

use super::managed;

const WORDS: &str = "account admin alert analytics api archive audit auth backup batch billing \
    broker cache cart catalog chat checkout client cluster compute content cron customer dashboard \
    delivery device dispatch edge email engine export feature feed fleet fraud gateway graph health \
    identity image import index ingest inventory invoice ledger listing loader login market media \
    member message metrics mobile model monitor notify offer order partner payment planner policy \
    portal pricing profile proxy query queue quota ranking render replica report review risk router \
    schema search session shipping signal socket storage store stream support sync tenant ticket \
    token trace upload vault video wallet webhook worker";

pub(super) fn word(rng: &mut Rng) -> &'static str {
    static LIST: std::sync::LazyLock<Vec<&str>> =
        std::sync::LazyLock::new(|| WORDS.split(' ').collect());
    LIST[rng.usize(..LIST.len())]
}

macro_rules! secret {
    ($type:literal, $first:literal: $one:literal, $second:literal: $other:literal) => {
        concat!(
            r#"{"metadata":{"name":"~app~-keys","namespace":"~namespace~","uid":"~uid~","resourceVersion":"~version~","creationTimestamp":"~created~","labels":{"app":"~app~"},"#,
            r#""managedFields":[{"manager":"rotator","operation":"Update","apiVersion":"v1","time":"~changed~","fieldsType":"FieldsV1","fieldsV1":{"f:data":{".":{},"f:"#,
            $first, r#"":{},"f:"#, $second,
            r#"":{}},"f:metadata":{"f:labels":{".":{},"f:app":{}}},"f:type":{}}}]},"data":{""#,
            $first, r#"":""#, $one, r#"",""#, $second, r#"":""#, $other, r#""},"type":""#, $type, r#""}"#,
        )
    };
}

pub(crate) const SECRETS: [&str; 3] = [
    secret!("Opaque", "password": "~password~", "username": "~password#user~"),
    secret!("Opaque", "client-id": "~password#id~", "client-secret": "~password~"),
    secret!("kubernetes.io/tls", "tls.crt": "~pem#crt~", "tls.key": "~pem#key~"),
];

/// What admission and the scheduler add to every Pod, with no manager.
const TOKEN_VOLUME: &str = r#"{"name":"kube-api-access-~suffix~","projected":{"sources":[{"serviceAccountToken":{"expirationSeconds":3607,"path":"token"}},{"configMap":{"name":"kube-root-ca.crt","items":[{"key":"ca.crt","path":"ca.crt"}]}},{"downwardAPI":{"items":[{"path":"namespace","fieldRef":{"apiVersion":"v1","fieldPath":"metadata.namespace"}}]}}],"defaultMode":420}}"#;
const TOKEN_MOUNT: &str = r#"{"name":"kube-api-access-~suffix~","readOnly":true,"mountPath":"/var/run/secrets/kubernetes.io/serviceaccount"}"#;
const ADMITTED: &str = r#""nodeName":"~node~","tolerations":[{"key":"node.kubernetes.io/not-ready","operator":"Exists","effect":"NoExecute","tolerationSeconds":300},{"key":"node.kubernetes.io/unreachable","operator":"Exists","effect":"NoExecute","tolerationSeconds":300}],"priority":0,"preemptionPolicy":"PreemptLowerPriority""#;

const OWNER: &str = r#""ownerReferences":[{"apiVersion":"apps/v1","kind":"ReplicaSet","name":"~app~-~hash~","uid":"~owner~","controller":true,"blockOwnerDeletion":true}]"#;
const STATUS: &str = r#""phase":"Running","conditions":[{"type":"PodReadyToStartContainers","status":"True","lastProbeTime":null,"lastTransitionTime":"~created#sandbox~"},{"type":"Initialized","status":"True","lastProbeTime":null,"lastTransitionTime":"~created#init~"},{"type":"Ready","status":~condition~,"lastProbeTime":null,"lastTransitionTime":"~changed~"},{"type":"ContainersReady","status":~condition~,"lastProbeTime":null,"lastTransitionTime":"~changed~"},{"type":"PodScheduled","status":"True","lastProbeTime":null,"lastTransitionTime":"~created~"}],"hostIP":"~hostIP~","hostIPs":[{"ip":"~hostIP~"}],"podIP":"~podIP~","podIPs":[{"ip":"~podIP~"}],"startTime":"~created#init~""#;

/// A new Pod template, with a shape and words of its own.
pub(crate) fn pod(rng: &mut Rng) -> String {
    let (volumes, mounts): (Vec<_>, Vec<_>) = (0..rng.usize(1..=3)).map(|n| volume(rng, n)).unzip();
    let (volumes, mounts) = (volumes.join(","), mounts.join(","));
    let count = if rng.u8(..5) == 0 { 2 } else { 1 };
    let (containers, statuses): (Vec<_>, Vec<_>) = (0..count).map(|n| container(rng, n)).unzip();
    let spec = |volumes: &str, mounts: &str, rest: &str| {
        let containers = containers.join(",").replace("MOUNTS", mounts);
        format!(r#""spec":{{"volumes":[{volumes}],"containers":[{containers}],{rest}}}"#)
    };
    let (metadata, settings) = (metadata(rng), settings(rng));
    let managed = managed::entries(&format!(
        r#"{{"metadata":{{{metadata}}},{}}}"#,
        spec(&volumes, &mounts, &settings)
    ));
    let spec = spec(
        &format!("{volumes},{TOKEN_VOLUME}"),
        &format!("{mounts},{TOKEN_MOUNT}"),
        &format!("{settings},{ADMITTED}"),
    );
    let statuses = statuses.join(",");
    format!(
        r#"{{"metadata":{{"name":"~name~","generateName":"~app~-~hash~-","namespace":"~namespace~","uid":"~uid~","resourceVersion":"~version~","generation":1,"creationTimestamp":"~created~",{metadata},"managedFields":{managed}}},{spec},"status":{{{STATUS},"containerStatuses":[{statuses}],"qosClass":"Burstable"}}}}"#
    )
}

fn some(rng: &mut Rng, one_in: u8, text: &str) -> String {
    if rng.u8(..one_in) == 0 { text.to_owned() } else { String::new() }
}

fn metadata(rng: &mut Rng) -> String {
    let labels: String = (["team", "tier", "track", "zone"].into_iter().take(rng.usize(1..=4)))
        .map(|key| format!(r#","{key}":"{}""#, word(rng)))
        .collect();
    let (key, value, port) = (word(rng), word(rng), rng.u16(9000..9999));
    let annotations = format!(
        r#""annotations":{{"checksum/config":"~digest#config~","example.com/{key}":"{value}","prometheus.io/port":"{port}"}},"#
    );
    let annotations = some(rng, 3, &annotations);
    format!(
        r#""labels":{{"app":"~app~","pod-template-hash":"~hash~"{labels}}},{annotations}{OWNER}"#
    )
}

fn settings(rng: &mut Rng) -> String {
    let (grace, pool, user) = (rng.u8(1..12) * 10, word(rng), rng.u16(1000..));
    let pool = some(rng, 3, &format!(r#""nodeSelector":{{"pool":"{pool}"}},"#));
    let security = some(rng, 3, &format!(r#""runAsUser":{user},"runAsNonRoot":true"#));
    let affinity = some(
        rng,
        6,
        r#""affinity":{"podAntiAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":[{"labelSelector":{"matchLabels":{"app":"~app~"}},"topologyKey":"kubernetes.io/hostname"}]}},"#,
    );
    format!(
        r#""restartPolicy":"Always","terminationGracePeriodSeconds":{grace},"dnsPolicy":"ClusterFirst",{pool}"serviceAccountName":"~app~","serviceAccount":"~app~","securityContext":{{{security}}},{affinity}"schedulerName":"default-scheduler","enableServiceLinks":true"#
    )
}

/// A volume and its mount. The first is the app's Secret.
fn volume(rng: &mut Rng, n: usize) -> (String, String) {
    let name = format!("{}-{n}", word(rng));
    let source = match (n, rng.u8(..4)) {
        (0, 0) => r#""projected":{"sources":[{"configMap":{"name":"feature-flags"}},{"secret":{"name":"~app~-keys"}}],"defaultMode":420}"#.to_owned(),
        (0, _) => r#""secret":{"secretName":"~app~-keys","defaultMode":420}"#.to_owned(),
        (_, 0) => format!(r#""persistentVolumeClaim":{{"claimName":"~app~-{name}"}}"#),
        (_, 1) => r#""emptyDir":{}"#.to_owned(),
        _ => format!(r#""configMap":{{"name":"~app~-{name}","defaultMode":420}}"#),
    };
    let mount = format!(r#"{{"name":"{name}","mountPath":"/etc/{}/{name}"}}"#, word(rng));
    (format!(r#"{{"name":"{name}",{source}}}"#), mount)
}

/// A container and its status. Any but the first is a small sidecar.
fn container(rng: &mut Rng, n: usize) -> (String, String) {
    let name = format!("{}-{}", word(rng), ["server", "agent"][n]);
    let repository = format!("registry.{}.example.com/{}/{name}", word(rng), word(rng));
    let image = format!("{repository}:~tag#{n}~");
    let args: Vec<_> =
        (0..rng.usize(1..4)).map(|_| format!(r#""--{}={}""#, word(rng), word(rng))).collect();
    let (cpu, memory, port) = (rng.u16(1..40) * 25, rng.u16(1..32) * 64, rng.u16(3000..9000));
    let own = match n {
        0 => {
            let env: Vec<_> = (0..rng.usize(1..=7)).map(|n| variable(rng, n)).collect();
            let from = some(rng, 2, r#""envFrom":[{"configMapRef":{"name":"~app~-env"}}],"#);
            let probes = probe(rng, "readiness") + &probe(rng, "liveness");
            format!(
                r#""ports":[{{"name":"http","containerPort":{port},"protocol":"TCP"}}],{from}"env":[{}],"volumeMounts":[MOUNTS],{probes}"#,
                env.join(",")
            )
        }
        _ => String::new(),
    };
    let spec = format!(
        r#"{{"name":"{name}","image":"{image}","args":[{}],{own}"resources":{{"limits":{{"memory":"{}Mi"}},"requests":{{"cpu":"{cpu}m","memory":"{memory}Mi"}}}},"terminationMessagePath":"/dev/termination-log","terminationMessagePolicy":"File","imagePullPolicy":"IfNotPresent"}}"#,
        args.join(","),
        memory * 2,
    );
    let status = format!(
        r#"{{"name":"{name}","state":{{"running":{{"startedAt":"~started#{n}~"}}}},"lastState":{{}},"ready":~ready~,"restartCount":~restarts~,"image":"{image}","imageID":"{repository}@sha256:~digest#{n}~","containerID":"containerd://~container#{n}~","started":true}}"#
    );
    (spec, status)
}

fn variable(rng: &mut Rng, n: usize) -> String {
    let name = format!("{}_{}_{n}", word(rng), word(rng)).to_uppercase();
    let (one, other) = (word(rng), word(rng));
    let value = match rng.u8(..8) {
        0 => format!(r#""valueFrom":{{"secretKeyRef":{{"name":"~app~-keys","key":"{one}"}}}}"#),
        1 => format!(r#""valueFrom":{{"configMapKeyRef":{{"name":"{one}","key":"{other}"}}}}"#),
        2 => format!(r#""value":"https://{one}.~namespace~.svc:{}/{other}""#, rng.u16(1024..)),
        3 => format!(r#""value":"~owner#{n}~""#),
        4 => format!(r#""value":"{}""#, rng.u16(..)),
        _ => format!(r#""value":"{one}-{other}""#),
    };
    format!(r#"{{"name":"{name}",{value}}}"#)
}

fn probe(rng: &mut Rng, sort: &str) -> String {
    let (path, timeout, period, failures) = (word(rng), rng.u8(1..6), rng.u8(5..31), rng.u8(2..7));
    let probe = format!(
        r#""{sort}Probe":{{"httpGet":{{"path":"/{path}/{sort}","port":"http","scheme":"HTTP"}},"timeoutSeconds":{timeout},"periodSeconds":{period},"successThreshold":1,"failureThreshold":{failures}}},"#
    );
    some(rng, 2, &probe)
}
