//! What a workload's body says of its template and of its rollout.

use serde_json::Value;

use crate::model::{Time, mix};

/// The one annotation that a restart patches onto the Pod template.
pub(crate) const ANNOTATION: &str = "wakegraph.dev/restart";

/// The annotations in which a workload's own controller counts its templates.
const COUNTERS: [&str; 4] = [
    "deployment.kubernetes.io/revision",
    "deprecated.daemonset.template.generation",
    "rollout.argoproj.io/revision",
    "rollout.argoproj.io/workload-generation",
];

pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Argo Rollouts writes generations as text.
fn number(value: &Value) -> u64 {
    value.as_u64().or_else(|| text(value).parse().ok()).unwrap_or(0)
}

/// Why a new template would not roll out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Hold {
    Paused,
    OnDelete,
}

/// How far the Pods are from the present template.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rollout {
    Finished,
    /// Its controller is at it, and will say if the progress deadline passes.
    Progressing,
    PastDeadline,
    /// Nothing will say if it never finishes.
    Unfinished,
}

#[derive(Debug)]
pub(super) struct Workload {
    /// Of the workload, and of the object that has its template.
    pub(super) uids: String,
    pub(super) created: Time,
    /// Of the object that has the template.
    pub(super) generation: u64,
    /// A hash of what a write to that object can change without raising its generation.
    pub(super) metadata: u64,
    /// A hash of the template less [`ANNOTATION`], and the value of that.
    pub(super) template: (u64, String),
    pub(super) hold: Option<Hold>,
    pub(super) rollout: Rollout,
}

impl Workload {
    /// `holder` has the template: it is `own`, or the Deployment that a Rollout refers to.
    pub(super) fn new(own: &Value, holder: &Value) -> Self {
        let (template, spec) = (&holder["spec"]["template"], &own["spec"]);
        let annotations = &template["metadata"]["annotations"];
        let hash =
            mix(mix(0, &template["spec"].to_string()), &template["metadata"]["labels"].to_string());
        let hash = mix_annotations(hash, annotations, &[ANNOTATION]);
        let metadata = ["labels", "finalizers", "ownerReferences"]
            .iter()
            .fold(0, |hash, field| mix(hash, &holder["metadata"][*field].to_string()));
        let is_on_delete = spec["updateStrategy"]["type"] == "OnDelete";
        let hold = (spec["paused"] == true).then_some(Hold::Paused);
        Self {
            uids: [own, holder].map(|it| text(&it["metadata"]["uid"])).join("/"),
            created: Time::parse(text(&own["metadata"]["creationTimestamp"])).unwrap_or_default(),
            generation: number(&holder["metadata"]["generation"]),
            metadata: mix_annotations(metadata, &holder["metadata"]["annotations"], &COUNTERS),
            template: (hash, text(&annotations[ANNOTATION]).to_owned()),
            hold: hold.or(is_on_delete.then_some(Hold::OnDelete)),
            rollout: rollout(own, holder),
        }
    }
}

fn mix_annotations(hash: u64, annotations: &Value, except: &[&str]) -> u64 {
    let all = annotations.as_object().into_iter().flatten();
    all.filter(|(key, _)| !except.contains(&key.as_str()))
        .fold(hash, |hash, (key, value)| mix(mix(hash, key), text(value)))
}

/// As `kubectl rollout status` judges it.
fn rollout(own: &Value, holder: &Value) -> Rollout {
    let (spec, status) = (&own["spec"], &own["status"]);
    let count = |field: &str| number(&status[field]);
    let lags = |field, of: &Value| count(field) < number(&of["metadata"]["generation"]);
    if lags("observedGeneration", own)
        || (spec["workloadRef"].is_object() && lags("workloadObservedGeneration", holder))
    {
        return Rollout::Unfinished;
    }
    let (wanted, updated) = (spec["replicas"].as_u64().unwrap_or(1), count("updatedReplicas"));
    let is_finished = match text(&own["kind"]) {
        "Deployment" => {
            updated >= wanted
                && count("replicas") <= updated
                && count("availableReplicas") >= updated
        }
        "StatefulSet" => {
            let partition = number(&spec["updateStrategy"]["rollingUpdate"]["partition"]);
            updated + partition >= wanted && count("readyReplicas") >= wanted
        }
        "DaemonSet" => {
            count("updatedNumberScheduled").min(count("numberAvailable"))
                >= count("desiredNumberScheduled")
        }
        _ => status["phase"] == "Healthy",
    };
    let progressing = items(&status["conditions"]).iter().find(|it| it["type"] == "Progressing");
    let has_deadline = number(&spec["progressDeadlineSeconds"]) < i32::MAX as u64;
    match progressing.map_or("", |it| text(&it["reason"])) {
        _ if is_finished => Rollout::Finished,
        "ProgressDeadlineExceeded" | "RolloutAborted" => Rollout::PastDeadline,
        "NewReplicaSetCreated" | "FoundNewReplicaSet" | "ReplicaSetUpdated" if has_deadline => {
            Rollout::Progressing
        }
        _ => Rollout::Unfinished,
    }
}
