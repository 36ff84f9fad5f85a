//! The built-in edge types: the rule files in `engine/rules`, embedded.

macro_rules! embed {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../rules/", $name)))),*]
    };
}

/// Each file's name and text.
pub(super) const FILES: &[(&str, &str)] = embed![
    "apiserver.yaml",
    "cronjob.yaml",
    "daemonset.yaml",
    "deployment.yaml",
    "events.yaml",
    "gateway.yaml",
    "job.yaml",
    "network.yaml",
    "owner.yaml",
    "pod.yaml",
    "podtemplate.yaml",
    "rbac.yaml",
    "replicaset.yaml",
    "replicationcontroller.yaml",
    "scheduling.yaml",
    "statefulset.yaml",
    "storage.yaml",
];
