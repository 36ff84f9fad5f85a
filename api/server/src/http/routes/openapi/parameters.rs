//! The parameters that several routes take.

#![expect(dead_code, reason = "these only describe; `Params` and `Segments` do the reading")]

use utoipa::{IntoParams, ToSchema};

#[derive(IntoParams)]
#[into_params(parameter_in = Path)]
pub(crate) struct ObjectPath {
    /// The object's cluster.
    #[param(example = "default")]
    cluster: String,
    /// Its kind, as `Kind.group`. Kubernetes' own kinds need no group.
    #[param(example = "Deployment")]
    kind: String,
    /// Its namespace, or `-` for none.
    #[param(example = "shop")]
    namespace: String,
    /// Its name.
    #[param(example = "web")]
    name: String,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Path)]
pub(crate) struct ControllerPath {
    /// The controller's name.
    #[param(example = "deployments")]
    name: String,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Path)]
pub(crate) struct EdgeTypePath {
    /// The edge type's name.
    #[param(example = "k8s.pod-secret")]
    name: String,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct OneCluster {
    /// The cluster that the objects are in. A name has no `*`, spaces or control characters.
    #[param(default = "default", max_length = 253)]
    cluster: Option<String>,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct WorkerCluster {
    /// The cluster whose objects the worker takes, or `*` for all.
    #[param(default = "default", max_length = 253)]
    cluster: Option<String>,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Query, rename_all = "camelCase")]
pub(crate) struct DryRun {
    /// Says what would happen, and changes nothing.
    dry_run: Option<bool>,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct Paging {
    /// The most items on the page.
    #[param(default = 500, minimum = 1)]
    limit: Option<u32>,
    /// The `continue` of the page before.
    r#continue: Option<String>,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Query, rename_all = "camelCase")]
pub(crate) struct Filters {
    /// Keeps to the objects of this cluster.
    #[param(max_length = 253)]
    cluster: Option<String>,
    /// Keeps to the objects of this kind, as `Kind.group`.
    #[param(example = "Deployment")]
    kind: Option<String>,
    /// Keeps to the objects in this namespace, or with `-` to those in none.
    #[param(example = "shop")]
    namespace: Option<String>,
    /// Keeps to the objects whose labels match.
    #[param(example = "tier notin (cache)")]
    label_selector: Option<String>,
    /// Keeps to the objects with this in their name, in either ASCII case.
    search: Option<String>,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct Hops {
    /// How many hops to follow; 0 is no limit.
    #[param(default = 1)]
    depth: Option<u32>,
    /// Lists only the edges with this kind at their far end.
    #[param(example = "Secret")]
    kind: Option<String>,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct OneEdgeType {
    /// Follows only the edges of this type.
    #[param(example = "k8s.deployment-secret")]
    r#type: Option<String>,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct Fields {
    /// Gives each edge the `fields` of its source that make the reference.
    fields: Option<bool>,
}

#[derive(ToSchema)]
#[schema(rename_all = "lowercase")]
pub(crate) enum GraphFormat {
    Json,
    Dot,
    Mermaid,
}
