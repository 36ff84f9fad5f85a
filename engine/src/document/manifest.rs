//! What an API server would make of a manifest, given the object that it holds.
//!
//! Nothing says which stored fields came from the last manifest. So a field that this one leaves out
//! is taken to be removed, unless the server is known to set it: in doubt, wake.

use crate::document::json::Json;
use crate::model::Kind;

/// The fields of Kubernetes' own kinds that get a value when a manifest gives none.
#[rustfmt::skip]
const DEFAULTED: &[&str] = &[
    "allocateLoadBalancerNodePorts", "apiGroup", "apiVersion", "backoffLimit", "claimRef",
    "clusterIP", "clusterIPs", "completionMode", "completions", "concurrencyPolicy", "defaultMode",
    "divisor", "dnsPolicy", "enableServiceLinks", "expirationSeconds", "externalTrafficPolicy",
    "failedJobsHistoryLimit", "failurePolicy", "failureThreshold", "finalizers",
    "healthCheckNodePort", "imagePullPolicy", "internalTrafficPolicy", "ipFamilies",
    "ipFamilyPolicy", "kind", "manualSelector", "matchPolicy", "maxSurge", "maxUnavailable",
    "minReplicas", "nodeName", "nodePort", "parallelism", "partition", "periodSeconds",
    "persistentVolumeClaimRetentionPolicy", "persistentVolumeReclaimPolicy", "podManagementPolicy",
    "podReplacementPolicy", "policyTypes", "preemptionPolicy", "priority",
    "progressDeadlineSeconds", "protocol", "reclaimPolicy", "reinvocationPolicy", "replicas",
    "restartPolicy", "revisionHistoryLimit", "rollingUpdate", "schedulerName", "scheme", "scope",
    "sessionAffinity", "status", "storageClassName", "strategy", "successThreshold",
    "successfulJobsHistoryLimit", "suspend", "targetPort", "terminationGracePeriodSeconds",
    "terminationMessagePath", "terminationMessagePolicy", "timeoutSeconds", "type",
    "updateStrategy", "volumeBindingMode", "volumeMode", "volumeName", "whenDeleted", "whenScaled",
];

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
            Self::Defaults => DEFAULTED.contains(&key),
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
