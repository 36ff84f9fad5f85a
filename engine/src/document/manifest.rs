//! What an API server would make of a manifest, given the object that it holds.
//!
//! Nothing says which stored fields came from the last manifest. So a field that this one leaves out
//! is taken to be removed, unless the server is known to set it: in doubt, wake.

use crate::document::json::Json;
use crate::model::Kind;

/// The fields of Kubernetes' own kinds that may get any value when a manifest gives none.
#[rustfmt::skip]
const FILLED_IN: &[&str] = &[
    "apiGroup", "apiVersion", "claimRef", "clusterIP", "clusterIPs", "completions", "divisor",
    "expirationSeconds", "finalizers", "healthCheckNodePort", "imagePullPolicy", "ipFamilies",
    "ipFamilyPolicy", "kind", "manualSelector", "matchPolicy", "nodeName", "nodePort",
    "parallelism", "persistentVolumeReclaimPolicy", "podReplacementPolicy", "policyTypes",
    "preemptionPolicy", "priority", "reclaimPolicy", "reinvocationPolicy", "replicas",
    "schedulerName", "scope", "status", "storageClassName", "targetPort", "terminationMessagePath",
    "terminationMessagePolicy", "volumeBindingMode", "volumeMode", "volumeName",
];

/// Those that get a fixed one, with each that some kind gives. Another value came from a manifest.
#[rustfmt::skip]
const DEFAULTS: &[(&str, &[&str])] = &[
    ("allocateLoadBalancerNodePorts", &["true"]), ("backoffLimit", &["6", "2147483647"]),
    ("completionMode", &["NonIndexed"]), ("concurrencyPolicy", &["Allow"]),
    ("defaultMode", &["420"]), ("dnsPolicy", &["ClusterFirst"]), ("enableServiceLinks", &["true"]),
    ("externalTrafficPolicy", &["Cluster"]), ("failedJobsHistoryLimit", &["1"]),
    ("failurePolicy", &["Fail"]), ("failureThreshold", &["3"]),
    ("internalTrafficPolicy", &["Cluster"]), ("maxSurge", &["25%", "0"]),
    ("maxUnavailable", &["25%", "1"]), ("minReplicas", &["1"]), ("partition", &["0"]),
    ("periodSeconds", &["10"]), ("podManagementPolicy", &["OrderedReady"]),
    ("progressDeadlineSeconds", &["600"]), ("protocol", &["TCP"]), ("restartPolicy", &["Always"]),
    ("revisionHistoryLimit", &["10"]), ("scheme", &["HTTP"]), ("sessionAffinity", &["None"]),
    ("successThreshold", &["1"]), ("successfulJobsHistoryLimit", &["3"]), ("suspend", &["false"]),
    ("terminationGracePeriodSeconds", &["30"]), ("timeoutSeconds", &["1", "10", "10800"]),
    ("type", &["ClusterIP", "RollingUpdate", ""]), ("whenDeleted", &["Retain"]),
    ("whenScaled", &["Retain"]),
];

/// The maps of [`DEFAULTS`] that an API server adds whole.
const GROUPS: &[&str] =
    &["persistentVolumeClaimRetentionPolicy", "rollingUpdate", "strategy", "updateStrategy"];

/// The fields that an API server writes out even when they are empty.
const WRITTEN_EMPTY: &[&str] = &["metadata", "podSelector", "resources", "securityContext"];

const ADDED_LABELS: &[&str] = &[
    "batch.kubernetes.io/controller-uid",
    "batch.kubernetes.io/job-name",
    "controller-uid",
    "job-name",
    "kubernetes.io/metadata.name",
];

/// Which of a map's stored fields stay when the manifest leaves them out.
#[derive(Clone, Copy, PartialEq)]
enum Keep {
    Top { is_builtin: bool },
    Metadata,
    Labels,
    Defaults,
    All,
    Nothing,
}

impl Keep {
    fn keeps(self, key: &str, stored: &Json, manifest: &Json) -> bool {
        match self {
            Self::Top { is_builtin } => key == "status" || (is_builtin && key == "type"),
            Self::Metadata => key != "labels",
            Self::Labels => ADDED_LABELS.contains(&key),
            // The old name of the field, which the server keeps equal to the new one.
            Self::Defaults if key == "serviceAccount" => {
                manifest.get("serviceAccountName") == Some(stored)
            }
            Self::Defaults if *stored == Json::Map(Vec::new()) => WRITTEN_EMPTY.contains(&key),
            Self::Defaults => FILLED_IN.contains(&key) || is_default(key, stored),
            Self::All => true,
            Self::Nothing => false,
        }
    }

    fn below(self, key: &str) -> Self {
        match (self, key) {
            (Self::Top { .. }, "metadata") => Self::Metadata,
            (Self::Top { .. }, "status") | (Self::Metadata, "annotations") => Self::All,
            (Self::Metadata | Self::Defaults, "labels")
            | (Self::Defaults, "selector" | "matchLabels" | "nodeSelector") => Self::Labels,
            (Self::Top { .. }, "data" | "binaryData" | "parameters")
            | (Self::Top { is_builtin: false } | Self::Metadata, _) => Self::Nothing,
            (Self::Top { .. }, _) => Self::Defaults,
            _ => self,
        }
    }
}

fn is_default(key: &str, value: &Json) -> bool {
    if let Json::Map(fields) = value {
        return GROUPS.contains(&key) && fields.iter().all(|(key, value)| is_default(key, value));
    }
    let defaults = DEFAULTS.iter().find(|it| it.0 == key);
    defaults.zip(value.scalar_text()).is_some_and(|(it, text)| it.1.contains(&&*text))
}

/// Makes `new`, which is about to take the place of `stored`, what would be stored next.
pub(crate) fn apply<'a>(kind: &Kind, new: &mut Json<'a>, stored: &Json<'a>) {
    let field = |json: &Json<'a>, name| json.get("metadata").and_then(|it| it.get(name)).cloned();
    if field(new, "uid").is_none() {
        complete(new, stored, Keep::Top { is_builtin: kind.namespaced().is_some() });
    }
    if field(new, "generation") == field(stored, "generation")
        && !is_same(new, stored, &["metadata", "status"])
        && let Some(Json::Int(generation)) =
            new.get_mut("metadata").and_then(|it| it.get_mut("generation"))
    {
        *generation = generation.saturating_add(1);
    }
}

/// Whether two objects are equal but for `apiVersion` and the top-level fields in `ignored`.
pub(crate) fn is_same(a: &Json, b: &Json, ignored: &[&str]) -> bool {
    let (Json::Map(a), Json::Map(b)) = (a, b) else { return a == b };
    let counts = |key: &str| key != "apiVersion" && !ignored.contains(&key);
    a.iter().filter(|it| counts(&it.0)).eq(b.iter().filter(|it| counts(&it.0)))
}

fn complete<'a>(new: &mut Json<'a>, stored: &Json<'a>, keep: Keep) {
    match (new, stored) {
        _ if keep == Keep::Nothing => {}
        (Json::List(items), Json::List(stored)) => {
            for (index, item) in items.iter_mut().enumerate() {
                let counterpart = match item.get("name") {
                    Some(name) => stored.iter().find(|it| it.get("name") == Some(name)),
                    None => stored.get(index),
                };
                counterpart.into_iter().for_each(|it| complete(item, it, keep));
            }
        }
        (new @ Json::Map(_), Json::Map(stored)) => {
            let mut kept = Vec::new();
            for (key, value) in stored {
                if let Some(given) = new.get_mut(key) {
                    complete(given, value, keep.below(key));
                } else if keep.keeps(key, value, new) {
                    kept.push((key.clone(), value.clone()));
                } else if keep.below(key) == Keep::Labels {
                    let mut added = Json::Map(Vec::new());
                    complete(&mut added, value, Keep::Labels);
                    kept.extend((added != Json::Map(Vec::new())).then(|| (key.clone(), added)));
                }
            }
            if let Json::Map(given) = new {
                kept.append(given);
                *new = Json::map(kept);
            }
        }
        _ => {}
    }
}
