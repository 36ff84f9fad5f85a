//! The routes that change objects.

use axum::Json;
use axum::extract::State;
use wakegraph_engine::Scope;
use wakegraph_protocol::{ForgetReply, IngestReply};

use super::openapi::bodies::{Documents, ObjectList};
use super::openapi::examples;
use super::openapi::parameters::{DryRun, OneCluster};
use crate::http::Api;
use crate::http::body::Objects;
use crate::http::guard::IsAdmin;
use crate::http::params::{Params, Segments};
use crate::http::problem::{Refusal, Reply};

/// Apply events or objects
///
/// They are applied in order, or not at all if one is wrong. With `dryRun`, the reply says who
/// would be woken.
#[utoipa::path(
    post,
    path = "/v1/events",
    operation_id = "sendEvents",
    tag = "objects",
    params(OneCluster, DryRun),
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
    params: Params,
    Objects(body): Objects,
) -> Reply<IngestReply> {
    params.only(&["cluster", "dryRun"])?;
    let cluster = params.cluster()?;
    if params.flag("dryRun")? {
        return Ok(Json(api.service.dry_run(cluster, body, is_admin).await?));
    }
    Ok(Json(api.service.submit_events(cluster, body).await?.durable().await?))
}

/// Apply the complete list of one kind
///
/// It overrides what is stored whatever the versions, and deletes what it does not list.
#[utoipa::path(
    put,
    path = "/v1/snapshot",
    operation_id = "sendSnapshot",
    tag = "objects",
    params(
        OneCluster,
        ("kind" = String, Query, example = "ConfigMap",
            description = "The kind that it lists, as `Kind.group`."),
        ("namespace" = Option<String>, Query, example = "staging",
            description = "The namespace that it lists. Without this, it lists all."),
    ),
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
    params: Params,
    Objects(body): Objects,
) -> Reply<IngestReply> {
    params.only(&["cluster", "kind", "namespace"])?;
    let kind = params.kind()?.ok_or_else(|| {
        Refusal::invalid("query parameter `kind` is required: a snapshot lists one kind")
    })?;
    let scope = Scope::new(params.cluster()?, kind, params.string("namespace")?);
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
    params: Params,
) -> Reply<ForgetReply> {
    params.only(&[])?;
    Ok(Json(ForgetReply::new(api.service.forget_cluster(name).await?)))
}
