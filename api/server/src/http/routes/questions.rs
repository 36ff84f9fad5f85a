//! The routes that say why something ran, what a change would do, and what looks wrong.

use axum::Json;
use axum::extract::State;
use axum::http::header::{CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use axum::response::{IntoResponse, Response};
use wakegraph_engine::{Extent, Time};
use wakegraph_protocol::{
    Cycle, Deliveries, Finding, Graph, Hot, Impact, List, Path, QueueState, Queued, Why,
};

use super::graph::{Named, filter};
use crate::Error;
use crate::http::Api;
use crate::http::body::Objects;
use crate::http::drawing::{Dot, Mermaid};
use crate::http::params::{DEFAULT_LIMIT, Params, Segments};
use crate::http::problem::{Refusal, Reply};

pub(super) async fn why(
    State(api): State<Api>,
    Named(object): Named,
    params: Params,
) -> Reply<Why> {
    let (controller, changed) = (params.string("controller")?, params.string("changed")?);
    let why = api.service.inquire_around(move |engine, surroundings| {
        let changed = changed.map(|text| engine.resolve(&text, Some(&object))).transpose()?;
        engine.why(&object, controller.as_deref(), changed.as_ref(), &surroundings)
    });
    Ok(Json(why.await?))
}

pub(super) async fn queue(
    State(api): State<Api>,
    Segments(name): Segments<String>,
    params: Params,
) -> Reply<List<Queued>> {
    use QueueState::{Delayed, Leased, Ready};
    let state =
        params.choice("state", &[("ready", Ready), ("delayed", Delayed), ("leased", Leased)])?;
    let (cluster, page) = (params.clusters("*")?.map(str::to_owned), params.page()?);
    let list =
        api.service.query(move |engine| engine.queued(&name, cluster.as_deref(), state, &page));
    Ok(Json(list.await?))
}

pub(super) async fn deliveries(
    State(api): State<Api>,
    Segments(name): Segments<String>,
    params: Params,
) -> Reply<Deliveries> {
    let (after, limit) = (params.string("after")?, params.count("limit", 100)?);
    let reply = api.service.query(move |engine| engine.deliveries(&name, after.as_deref(), limit));
    Ok(Json(reply.await?))
}

pub(super) async fn impact(
    State(api): State<Api>,
    params: Params,
    Objects(body): Objects,
) -> Reply<Impact> {
    // A misspelt `namespace` would make a harmful change look harmless.
    params.only(&["cluster", "namespace", "limit"])?;
    let (namespace, limit) = (params.string("namespace")?, params.count("limit", DEFAULT_LIMIT)?);
    let namespace = namespace.filter(|it| it != "-");
    Ok(Json(api.service.impact(params.cluster()?, namespace, body, limit).await?))
}

pub(super) async fn impact_of_deleting(
    State(api): State<Api>,
    Named(object): Named,
    params: Params,
) -> Reply<Impact> {
    Ok(Json(api.service.impact_of_deleting(object, params.count("limit", DEFAULT_LIMIT)?).await?))
}

pub(super) async fn path(State(api): State<Api>, params: Params) -> Reply<Path> {
    let (from, to) = (params.required("from")?, params.required("to")?);
    let (edge_type, directed) = (params.string("type")?, params.flag("directed")?);
    let path = api.service.inquire(move |engine| {
        let from = engine.resolve(&from, None)?;
        engine.path(&from, &engine.resolve(&to, Some(&from))?, edge_type.as_deref(), directed)
    });
    Ok(Json(path.await?))
}

pub(super) async fn cycles(State(api): State<Api>, params: Params) -> Reply<List<Cycle>> {
    let (filter, edge_type, page) = (filter(&params)?, params.string("type")?, params.page()?);
    let list =
        api.service.inquire(move |engine| engine.cycles(&filter, edge_type.as_deref(), &page));
    Ok(Json(list.await?))
}

/// Makes a reply of a graph.
type Format = fn(Graph) -> Response;

pub(super) async fn export(State(api): State<Api>, params: Params) -> Result<Response, Refusal> {
    let json: Format = |graph| Json(graph).into_response();
    let dot: Format = |graph| text("text/vnd.graphviz; charset=utf-8", Dot(&graph).to_string());
    let mermaid: Format = |graph| text("text/plain; charset=utf-8", Mermaid(&graph).to_string());
    let format = params.choice("format", &[("json", json), ("dot", dot), ("mermaid", mermaid)])?;
    let (around, mut extent) = (params.string("around")?, Extent::default());
    (extent.filter, extent.edge_type) = (filter(&params)?, params.string("type")?);
    extent.depth = params.number("depth", 0)?.unwrap_or(extent.depth);
    extent.limit = params.count("limit", extent.limit)?;
    let graph = api.service.inquire(move |engine| {
        extent.around = around.map(|text| engine.resolve(&text, None)).transpose()?;
        engine.export(&extent)
    });
    let graph = graph.await?;
    Ok(api.service.compute(move || Ok::<_, Error>(format.unwrap_or(json)(graph))).await?)
}

fn text(content_type: &'static str, text: String) -> Response {
    ([(CONTENT_TYPE, content_type), (X_CONTENT_TYPE_OPTIONS, "nosniff")], text).into_response()
}

pub(super) async fn hot(State(api): State<Api>, params: Params) -> Reply<Hot> {
    let (controller, window) = (params.string("controller")?, params.duration("window")?);
    let limit = params.count("limit", 20)?;
    let hot = api.service.query_at(move |engine, now| {
        let since = window.map_or(Time::default(), |window| now.before(window));
        engine.hot(controller.as_deref(), since, limit)
    });
    Ok(Json(hot.await?))
}

pub(super) async fn lint(State(api): State<Api>, params: Params) -> Reply<List<Finding>> {
    let page = params.page()?;
    let list =
        api.service.inquire_around(move |engine, surroundings| engine.lint(surroundings, &page));
    Ok(Json(list.await?))
}
