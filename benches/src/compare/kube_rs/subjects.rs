//! The kinds that the kube-rs peer reconciles, and what their objects use.

use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::core::v1::{LocalObjectReference, Pod};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, ObjectMeta};
use serde::Deserialize;

#[derive(Clone, Copy)]
pub(super) enum Dependency {
    Secret,
    ConfigMap,
}

impl Dependency {
    pub(super) const ALL: [Self; 2] = [Self::Secret, Self::ConfigMap];
}

pub(super) trait Subject {
    /// The names of its dependencies of one kind.
    fn uses(&self, kind: Dependency) -> Vec<&str>;
}

impl Subject for Pod {
    fn uses(&self, kind: Dependency) -> Vec<&str> {
        let Some(spec) = &self.spec else { return Vec::new() };
        let containers = spec.containers.iter().chain(spec.init_containers.iter().flatten());
        let all = containers.clone().flat_map(|container| container.env_from.iter().flatten());
        let variables = containers.flat_map(|container| container.env.iter().flatten());
        let one = variables.filter_map(|variable| variable.value_from.as_ref());
        let volumes = spec.volumes.iter().flatten();
        let projected = volumes.clone().filter_map(|it| it.projected.as_ref()?.sources.as_ref());
        match kind {
            Dependency::Secret => (all.filter_map(|it| Some(&it.secret_ref.as_ref()?.name)))
                .chain(one.filter_map(|it| Some(&it.secret_key_ref.as_ref()?.name)))
                .chain(volumes.filter_map(|it| it.secret.as_ref()?.secret_name.as_ref()))
                .chain(projected.flatten().filter_map(|it| Some(&it.secret.as_ref()?.name)))
                .chain(spec.image_pull_secrets.iter().flatten().map(|it| &it.name))
                .map(String::as_str)
                .collect(),
            Dependency::ConfigMap => (all.filter_map(|it| Some(&it.config_map_ref.as_ref()?.name)))
                .chain(one.filter_map(|it| Some(&it.config_map_key_ref.as_ref()?.name)))
                .chain(volumes.filter_map(|it| Some(&it.config_map.as_ref()?.name)))
                .chain(projected.flatten().filter_map(|it| Some(&it.config_map.as_ref()?.name)))
                .map(String::as_str)
                .collect(),
        }
    }
}

/// The first operator's custom resource.
#[derive(Clone, Debug, Deserialize)]
#[expect(dead_code, reason = "a real controller would read it all")]
pub(super) struct Backup {
    metadata: ObjectMeta,
    spec: Spec,
    status: Status,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
#[expect(dead_code, reason = "a real controller would read it all")]
struct Spec {
    config_map_ref: LocalObjectReference,
    credentials_secret_ref: LocalObjectReference,
    destination: String,
    schedule: String,
}

#[derive(Clone, Debug, Deserialize)]
#[expect(dead_code, reason = "a real controller would read it all")]
struct Status {
    conditions: Vec<Condition>,
    snapshot: String,
}

impl Subject for Backup {
    fn uses(&self, kind: Dependency) -> Vec<&str> {
        match kind {
            Dependency::Secret => vec![self.spec.credentials_secret_ref.name.as_str()],
            Dependency::ConfigMap => vec![self.spec.config_map_ref.name.as_str()],
        }
    }
}

impl k8s_openapi::Resource for Backup {
    const API_VERSION: &str = "team0.example.com/v1";
    const GROUP: &str = "team0.example.com";
    const KIND: &str = "Backup";
    const VERSION: &str = "v1";
    const URL_PATH_SEGMENT: &str = "backups";
    type Scope = NamespaceResourceScope;
}

impl k8s_openapi::Metadata for Backup {
    type Ty = ObjectMeta;

    fn metadata(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn metadata_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}
