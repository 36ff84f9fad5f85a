//! The routes that change objects.

use axum::Json;
use axum::extract::State;
use serde::Deserialize;
use utoipa::IntoParams;
use wakegraph_engine::Scope;
use wakegraph_protocol::{DEFAULT_CLUSTER, ForgetReply, GroupKind, IngestReply};

use super::openapi::bodies::{Documents, ObjectList};
use super::openapi::examples;
use super::parameters::NoParameters;
use crate::http::Api;
use crate::http::body::Objects;
use crate::http::guard::IsAdmin;
use crate::http::params::{self, Deferred, Query, Segments};
use crate::http::problem::Reply;

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct EventsQuery {
    /// The cluster that the objects are in. A name has no `*`, spaces or control characters.
    #[serde(default, deserialize_with = "params::parsed")]
    #[param(default = "default", max_length = 253)]
    cluster: Option<String>,
    /// Says what would happen, and changes nothing.
    #[serde(default, deserialize_with = "params::flag")]
    dry_run: bool,
}

/// Apply events or objects
///
/// They are applied in order, or not at all if one is wrong. With `dryRun`, the reply says who
/// would be woken.
#[utoipa::path(
    post,
    path = "/v1/events",
    operation_id = "sendEvents",
    tag = "objects",
    params(EventsQuery),
    request_body(
        description = "Any sequence of JSON values or YAML documents.",
        content(
            (Documents = "application/json", example = json!(examples::event())),
            (Documents = "application/yaml"),
        ),
    ),
    responses(
        (status = 200, body = IngestReply, description = "The events and their wakes are on disk."),
    ),
)]
pub(super) async fn events(
    State(api): State<Api>,
    IsAdmin(is_admin): IsAdmin,
    query: Deferred<EventsQuery>,
    Objects(body): Objects,
) -> Reply<IngestReply> {
    let Query(query) = query?;
    let cluster = query.cluster.as_deref().unwrap_or(DEFAULT_CLUSTER);
    if query.dry_run {
        return Ok(Json(api.service.dry_run(cluster, body, is_admin).await?));
    }
    Ok(Json(api.service.submit_events(cluster, body).await?.durable().await?))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct SnapshotQuery {
    /// The cluster that the objects are in. A name has no `*`, spaces or control characters.
    #[serde(default, deserialize_with = "params::parsed")]
    #[param(default = "default", max_length = 253)]
    cluster: Option<String>,
    /// The kind that it lists, as `Kind.group`.
    #[serde(deserialize_with = "params::required")]
    #[param(value_type = String, example = "ConfigMap")]
    kind: GroupKind,
    /// The namespace that it lists. Without this, it lists all.
    #[serde(default, deserialize_with = "params::parsed")]
    #[param(example = "staging")]
    namespace: Option<String>,
}

/// Apply the complete list of one kind
///
/// It overrides what is stored whatever the versions, and deletes what it does not list.
#[utoipa::path(
    put,
    path = "/v1/snapshot",
    operation_id = "sendSnapshot",
    tag = "objects",
    params(SnapshotQuery),
    request_body(
        description = "One List with no `continue` token, and no item outside that scope.",
        content(
            (ObjectList = "application/json", example = json!(examples::list())),
            (ObjectList = "application/yaml"),
        ),
    ),
    responses(
        (status = 200, body = IngestReply, description = "The snapshot and its wakes are on disk."),
    ),
)]
pub(super) async fn snapshot(
    State(api): State<Api>,
    query: Deferred<SnapshotQuery>,
    Objects(body): Objects,
) -> Reply<IngestReply> {
    let Query(SnapshotQuery { cluster, kind, namespace }) = query?;
    let scope = Scope::new(cluster.as_deref().unwrap_or(DEFAULT_CLUSTER), kind, namespace);
    Ok(Json(api.service.submit_snapshot(scope, body).await?.durable().await?))
}

/// Forget a cluster
///
/// Its objects, requests and leases go. Only dependents in other clusters are woken.
#[utoipa::path(
    delete,
    path = "/v1/clusters/{name}",
    operation_id = "forgetCluster",
    tag = "objects",
    params(("name" = String, Path, example = "edge-7", description = "The cluster's name.")),
    responses(
        (status = 200, body = ForgetReply, description = "It is forgotten."),
        (status = 409, description = "The cluster is being watched."),
    ),
)]
pub(super) async fn forget_cluster(
    State(api): State<Api>,
    Segments(name): Segments<String>,
    _: Query<NoParameters>,
) -> Reply<ForgetReply> {
    Ok(Json(ForgetReply::new(api.service.forget_cluster(name).await?)))
}
