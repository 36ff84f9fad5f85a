//! The routes for edge types and controllers.

use axum::Json;
use axum::extract::State;
use wakegraph_engine::Rules;
use wakegraph_protocol::{ControllerInfo, EdgeTypeInfo, List, RulesReply};

use crate::http::Api;
use crate::http::body::Control;
use crate::http::params::{Params, Segments};
use crate::http::problem::Reply;

pub(super) async fn apply(
    State(api): State<Api>,
    params: Params,
    Control(body): Control,
) -> Reply<RulesReply> {
    params.only(&["dryRun"])?;
    Ok(Json(api.service.apply_rules(body.bytes, params.flag("dryRun")?).await?))
}

pub(super) async fn edge_types(
    State(api): State<Api>,
    params: Params,
) -> Reply<List<EdgeTypeInfo>> {
    let page = params.page()?;
    Ok(Json(api.service.query(move |engine| engine.edge_types(&page)).await?))
}

pub(super) async fn edge_type(
    State(api): State<Api>,
    Segments(name): Segments<String>,
) -> Reply<EdgeTypeInfo> {
    Ok(Json(api.service.query(move |engine| engine.edge_type(&name)).await?))
}

pub(super) async fn delete_edge_type(
    State(api): State<Api>,
    Segments(name): Segments<String>,
    params: Params,
) -> Reply<RulesReply> {
    params.only(&[])?;
    Ok(Json(api.service.delete_rule(name, Rules::without_edge_type).await?))
}

pub(super) async fn controllers(
    State(api): State<Api>,
    params: Params,
) -> Reply<List<ControllerInfo>> {
    let page = params.page()?;
    let mut list = api.service.query(move |engine| engine.controllers(&page)).await?;
    list.items = api.service.with_blind(list.items).await?;
    let mut subscribers = api.service.subscribers();
    for info in &mut list.items {
        info.subscribers = subscribers.remove(&info.name).unwrap_or_default();
    }
    Ok(Json(list))
}

pub(super) async fn controller(
    State(api): State<Api>,
    Segments(name): Segments<String>,
) -> Reply<ControllerInfo> {
    let mut info = api.service.query(move |engine| engine.controller(&name)).await?;
    info.blind = api.service.blind(&info.name).await?;
    info.subscribers = api.service.subscribers().remove(&info.name).unwrap_or_default();
    Ok(Json(info))
}

pub(super) async fn delete_controller(
    State(api): State<Api>,
    Segments(name): Segments<String>,
    params: Params,
) -> Reply<RulesReply> {
    params.only(&[])?;
    Ok(Json(api.service.delete_rule(name, Rules::without_controller).await?))
}
