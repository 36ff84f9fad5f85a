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
    "events.yaml",
    "gateway.yaml",
    "network.yaml",
    "owner.yaml",
    "pod.yaml",
    "podtemplate.yaml",
    "rbac.yaml",
    "scheduling.yaml",
    "storage.yaml",
    "workloads.yaml",
];
