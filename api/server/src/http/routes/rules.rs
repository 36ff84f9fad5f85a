//! The routes for edge types and controllers.

use axum::Json;
use axum::extract::State;
use serde::Deserialize;
use utoipa::IntoParams;
use wakegraph_engine::Rules;
use wakegraph_protocol::{ControllerInfo, EdgeTypeInfo, List, RulesReply};

use super::openapi::bodies::Rule;
use super::openapi::examples;
use super::parameters::{ControllerPath, EdgeTypePath, NoParameters, Paging};
use crate::http::Api;
use crate::http::body::Control;
use crate::http::params::{self, Deferred, Query, Segments};
use crate::http::problem::Reply;

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct DryRun {
    /// Says what would happen, and changes nothing.
    #[serde(default, deserialize_with = "params::flag")]
    dry_run: bool,
}

/// Create or replace rules
///
/// All of them are applied, or none. They apply to the objects already stored before the reply.
#[utoipa::path(
    post,
    path = "/v1/rules",
    operation_id = "applyRules",
    tag = "rules",
    params(DryRun),
    request_body(
        description = "One or more rules, as JSON values or YAML documents.",
        content(
            (Rule = "application/json", example = json!(examples::rule())),
            (Rule = "application/yaml"),
        ),
    ),
    responses((status = 200, body = RulesReply, description = "The rules are in force.")),
)]
pub(super) async fn apply(
    State(api): State<Api>,
    query: Deferred<DryRun>,
    Control(body): Control,
) -> Reply<RulesReply> {
    Ok(Json(api.service.apply_rules(body.bytes, query?.0.dry_run).await?))
}

/// List the edge types
#[utoipa::path(
    get,
    path = "/v1/edge-types",
    operation_id = "listEdgeTypes",
    tag = "rules",
    params(Paging),
    responses(
        (status = 200, body = List<EdgeTypeInfo>, description = "A page, built-in ones included."),
    ),
)]
pub(super) async fn edge_types(
    State(api): State<Api>,
    Query(paging): Query<Paging>,
) -> Reply<List<EdgeTypeInfo>> {
    let page = paging.page();
    Ok(Json(api.service.query(move |engine| engine.edge_types(&page)).await?))
}

/// Show an edge type
#[utoipa::path(
    get,
    path = "/v1/edge-types/{name}",
    operation_id = "getEdgeType",
    tag = "rules",
    params(EdgeTypePath),
    responses(
        (status = 200, body = EdgeTypeInfo, description = "Its rule, and how it fares."),
        (status = 404, description = "There is no such edge type."),
    ),
)]
pub(super) async fn edge_type(
    State(api): State<Api>,
    Segments(EdgeTypePath { name }): Segments<EdgeTypePath>,
) -> Reply<EdgeTypeInfo> {
    Ok(Json(api.service.query(move |engine| engine.edge_type(&name)).await?))
}

/// Delete an edge type
#[utoipa::path(
    delete,
    path = "/v1/edge-types/{name}",
    operation_id = "deleteEdgeType",
    tag = "rules",
    params(EdgeTypePath),
    responses(
        (status = 200, body = RulesReply, description = "It is deleted."),
        (status = 404, description = "There is no such edge type."),
        (status = 409, description = "It is built in, or a controller follows it."),
    ),
)]
pub(super) async fn delete_edge_type(
    State(api): State<Api>,
    Segments(EdgeTypePath { name }): Segments<EdgeTypePath>,
    _: Query<NoParameters>,
) -> Reply<RulesReply> {
    Ok(Json(api.service.delete_rule(name, Rules::without_edge_type).await?))
}

/// List the controllers
#[utoipa::path(
    get,
    path = "/v1/controllers",
    operation_id = "listControllers",
    tag = "rules",
    params(Paging),
    responses((status = 200, body = List<ControllerInfo>, description = "A page of them.")),
)]
pub(super) async fn controllers(
    State(api): State<Api>,
    Query(paging): Query<Paging>,
) -> Reply<List<ControllerInfo>> {
    let page = paging.page();
    let mut list = api.service.query(move |engine| engine.controllers(&page)).await?;
    list.items = api.service.with_blind(list.items).await?;
    let mut subscribers = api.service.subscribers();
    for info in &mut list.items {
        info.subscribers = subscribers.remove(&info.name).unwrap_or_default();
    }
    Ok(Json(list))
}

/// Show a controller
#[utoipa::path(
    get,
    path = "/v1/controllers/{name}",
    operation_id = "getController",
    tag = "rules",
    params(ControllerPath),
    responses(
        (status = 200, body = ControllerInfo, description = "Its rule, queue and workers."),
        (status = 404, description = "There is no such controller."),
    ),
)]
pub(super) async fn controller(
    State(api): State<Api>,
    Segments(ControllerPath { name }): Segments<ControllerPath>,
) -> Reply<ControllerInfo> {
    let mut info = api.service.query(move |engine| engine.controller(&name)).await?;
    info.blind = api.service.blind(&info.name).await?;
    info.subscribers = api.service.subscribers().remove(&info.name).unwrap_or_default();
    Ok(Json(info))
}

/// Delete a controller with its queue
#[utoipa::path(
    delete,
    path = "/v1/controllers/{name}",
    operation_id = "deleteController",
    tag = "rules",
    params(ControllerPath),
    responses(
        (status = 200, body = RulesReply, description = "It is deleted."),
        (status = 404, description = "There is no such controller."),
    ),
)]
pub(super) async fn delete_controller(
    State(api): State<Api>,
    Segments(ControllerPath { name }): Segments<ControllerPath>,
    _: Query<NoParameters>,
) -> Reply<RulesReply> {
    Ok(Json(api.service.delete_rule(name, Rules::without_controller).await?))
}
