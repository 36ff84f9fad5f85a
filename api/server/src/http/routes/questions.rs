//! The routes that say why something ran, what a change would do, and what looks wrong.

use axum::Json;
use axum::extract::State;
use axum::http::header::{CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use axum::response::{IntoResponse, Response};
use wakegraph_engine::{Extent, ObjectFilter, Time, Walk};
use wakegraph_protocol::{
    Cycle, Deliveries, Finding, Graph, Hot, Impact, List, ObjectRef, Path, QueueState, Queued, Why,
};

use super::graph::{Named, filter};
use super::openapi::bodies::Documents;
use super::openapi::examples;
use super::openapi::parameters::{
    ControllerPath, Filters, GraphFormat, ObjectPath, OneCluster, OneEdgeType, Paging,
};
use crate::http::Api;
use crate::http::body::Objects;
use crate::http::drawing::{Dot, Mermaid};
use crate::http::guard::IsAdmin;
use crate::http::params::{DEFAULT_LIMIT, Params, Segments};
use crate::http::problem::{Refusal, Reply};
use wakegraph_service::Error;

/// Say why an object was reconciled, or was not
///
/// With `changed`: the paths by which a change to that object wakes this one, or what stands in the
/// way.
#[utoipa::path(
    get,
    path = "/v1/objects/{cluster}/{kind}/{namespace}/{name}/why",
    operation_id = "why",
    tag = "questions",
    params(
        ObjectPath,
        ("controller" = Option<String>, Query, example = "deployments",
            description = "Keeps to this controller."),
        ("changed" = Option<String>, Query, example = "Secret/db-credentials",
            description = "An object, as `KIND/[NAMESPACE/]NAME[@CLUSTER]`."),
    ),
    responses(
        (status = 200, body = Why, description = "How it stands with each controller."),
        (status = 404, description = "There is no such controller."),
    ),
)]
pub(super) async fn why(
    State(api): State<Api>,
    Named(object): Named,
    params: Params,
) -> Reply<Why> {
    let (controller, changed) = (params.string("controller")?, params.string("changed")?);
    let changed = match changed {
        Some(text) => Some(resolve(&api, text, Some(object.clone())).await?),
        None => None,
    };
    let subjects = changed.iter().chain([&object]).map(ObjectFilter::like).collect();
    let blind = api.service.blind_spots(subjects, Vec::new()).await?;
    let why = api.service.inquire_around(move |engine, surroundings| {
        engine.why(&object, controller.as_deref(), changed.as_ref(), &surroundings)
    });
    let mut why = why.await?;
    why.blind = blind;
    if let Some(changed) = &why.changed {
        // A kind in the middle of a watch may hide the path.
        let clusters = [&why.object.cluster, &changed.cluster];
        for controller in &why.controllers {
            let blind = api.service.blind(&controller.name).await?;
            why.blind.extend(blind.into_iter().filter(|it| clusters.contains(&&it.cluster)));
        }
        why.blind.sort_unstable();
        why.blind.dedup();
    }
    Ok(Json(why))
}

/// The object that a parameter names.
async fn resolve(api: &Api, text: String, near: Option<ObjectRef>) -> Result<ObjectRef, Error> {
    api.service.query(move |engine| engine.resolve(&text, near.as_ref())).await
}

/// List the requests in a queue
#[utoipa::path(
    get,
    path = "/v1/controllers/{name}/queue",
    operation_id = "listQueue",
    tag = "questions",
    params(
        ControllerPath,
        ("cluster" = Option<String>, Query, description = "Keeps to the objects of this cluster."),
        ("state" = inline(Option<QueueState>), Query, description = "Keeps to this state."),
        Paging,
    ),
    responses(
        (status = 200, body = List<Queued>, description = "A page of requests."),
        (status = 404, description = "There is no such controller."),
    ),
)]
pub(super) async fn queue(
    State(api): State<Api>,
    Segments(name): Segments<String>,
    params: Params,
) -> Reply<List<Queued>> {
    use QueueState::{Delayed, Leased, Ready};
    let state =
        params.choice("state", &[("ready", Ready), ("delayed", Delayed), ("leased", Leased)])?;
    let (cluster, page) = (params.clusters("*")?.map(str::to_owned), params.page()?);
    let list = api.service.queued(name, cluster, state, page);
    Ok(Json(list.await?))
}

/// List recent deliveries
///
/// The history is bounded, and in memory only.
#[utoipa::path(
    get,
    path = "/v1/controllers/{name}/deliveries",
    operation_id = "listDeliveries",
    tag = "questions",
    params(
        ControllerPath,
        ("after" = Option<String>, Query,
            description = "A `cursor`: gives only those that began or ended since."),
        ("limit" = Option<u32>, Query, minimum = 1,
            description = "The most deliveries; 100 by default."),
    ),
    responses(
        (status = 200, body = Deliveries, description = "Newest first."),
        (status = 404, description = "There is no such controller."),
    ),
)]
pub(super) async fn deliveries(
    State(api): State<Api>,
    Segments(name): Segments<String>,
    params: Params,
) -> Reply<Deliveries> {
    let (after, limit) = (params.string("after")?, params.count("limit", 100)?);
    let reply = api.service.query(move |engine| engine.deliveries(&name, after.as_deref(), limit));
    Ok(Json(reply.await?))
}

/// Say what a change would do
///
/// Nothing changes. A manifest without a `uid` is completed from the stored object.
#[utoipa::path(
    post,
    path = "/v1/impact",
    operation_id = "impact",
    tag = "questions",
    params(
        OneCluster,
        ("namespace" = Option<String>, Query, example = "shop",
            description = "For the objects that need one and give none."),
        ("limit" = Option<u32>, Query, minimum = 1,
            description = "The length of each list; 500 by default."),
    ),
    request_body(
        description = "Up to 10,000 manifests or events.",
        content(
            (Documents = "application/json", example = json!(examples::event())),
            (Documents = "application/yaml"),
        ),
    ),
    responses(
        (status = 200, body = Impact, description = "Who would be woken, and what would break."),
    ),
)]
pub(super) async fn impact(
    State(api): State<Api>,
    IsAdmin(is_admin): IsAdmin,
    params: Params,
    Objects(body): Objects,
) -> Reply<Impact> {
    // A misspelt `namespace` would make a harmful change look harmless.
    params.only(&["cluster", "namespace", "limit"])?;
    let (namespace, limit) = (params.string("namespace")?, params.count("limit", DEFAULT_LIMIT)?);
    let namespace = namespace.filter(|it| it != "-");
    Ok(Json(api.service.impact(params.cluster()?, namespace, body, limit, is_admin).await?))
}

/// Say what deleting an object would do
#[utoipa::path(
    get,
    path = "/v1/objects/{cluster}/{kind}/{namespace}/{name}/impact",
    operation_id = "impactOfDeleting",
    tag = "questions",
    params(
        ObjectPath,
        ("limit" = Option<u32>, Query, minimum = 1,
            description = "The length of each list; 500 by default."),
    ),
    responses(
        (status = 200, body = Impact, description = "Who would be woken, and what would break."),
        (status = 404, description = "The graph holds no such object."),
    ),
)]
pub(super) async fn impact_of_deleting(
    State(api): State<Api>,
    Named(object): Named,
    params: Params,
) -> Reply<Impact> {
    Ok(Json(api.service.impact_of_deleting(object, params.count("limit", DEFAULT_LIMIT)?).await?))
}

/// Find a shortest path between two objects
#[utoipa::path(
    get,
    path = "/v1/path",
    operation_id = "findPath",
    tag = "questions",
    params(
        ("from" = String, Query, example = "Deployment/shop/web",
            description = "An object, as `KIND/[NAMESPACE/]NAME[@CLUSTER]`."),
        ("to" = String, Query, example = "Secret/db-credentials",
            description = "Another. What it leaves out is taken from `from`."),
        OneEdgeType,
        ("directed" = Option<bool>, Query,
            description = "Looks only for a path on which `from` depends on `to`."),
    ),
    responses(
        (status = 200, body = Path, description = "The path. With no `direction`, there is none."),
        (status = 404, description = "An object neither exists nor is named by an edge."),
    ),
)]
pub(super) async fn path(State(api): State<Api>, params: Params) -> Reply<Path> {
    let (from, to) = (params.required("from")?, params.required("to")?);
    let (edge_type, directed) = (params.string("type")?, params.flag("directed")?);
    let from = resolve(&api, from, None).await?;
    let to = resolve(&api, to, Some(from.clone())).await?;
    let ends = vec![from.clone(), to.clone()];
    let ways = [Walk::dependencies()].into_iter().chain((!directed).then(Walk::dependents));
    let walks = ways.map(|walk| walk.along(edge_type.clone(), 0)).collect();
    let blind =
        api.service.blind_spots(ends.iter().map(ObjectFilter::like).collect(), walks).await?;
    let path =
        api.service.inquire(move |engine| engine.path(&from, &to, edge_type.as_deref(), directed));
    let mut path = api.service.qualify(ends, path.await).await?;
    path.blind = blind;
    Ok(Json(path))
}

/// List the sets of objects that all depend on one another
#[utoipa::path(
    get,
    path = "/v1/cycles",
    operation_id = "listCycles",
    tag = "questions",
    params(Filters, OneEdgeType, Paging),
    responses((status = 200, body = List<Cycle>, description = "A page of cycles.")),
)]
pub(super) async fn cycles(State(api): State<Api>, params: Params) -> Reply<List<Cycle>> {
    let (filter, edge_type, page) = (filter(&params)?, params.string("type")?, params.page()?);
    let walk = Walk::dependencies().along(edge_type.clone(), 1);
    let blind = api.service.blind_spots(vec![filter.clone()], vec![walk]).await?;
    let list =
        api.service.inquire(move |engine| engine.cycles(&filter, edge_type.as_deref(), &page));
    let mut list = list.await?;
    list.blind = blind;
    Ok(Json(list))
}

/// Makes a reply of a graph.
type Format = fn(Graph) -> Response;

/// Export a part of the graph
///
/// It has the objects that pass the filters, with their edges and those edges' targets.
#[utoipa::path(
    get,
    path = "/v1/graph",
    operation_id = "exportGraph",
    tag = "questions",
    params(
        ("format" = inline(Option<GraphFormat>), Query, description = "`json` by default."),
        Filters,
        OneEdgeType,
        ("around" = Option<String>, Query, example = "Deployment/shop/web",
            description = "Draws only what is around this object, given as `KIND/[NAMESPACE/]NAME[@CLUSTER]`."),
        ("depth" = Option<u32>, Query,
            description = "The hops from `around`; 1 by default, and 0 for no limit."),
        ("limit" = Option<u32>, Query, minimum = 1,
            description = "The most nodes; 1,000 by default, and never more than 20,000."),
    ),
    responses(
        (status = 200, description = "As JSON, DOT or Mermaid.", content(
            (Graph = "application/json"),
            (String = "text/vnd.graphviz"),
            (String = "text/plain"),
        )),
        (status = 404, description = "`around` neither exists nor is named by an edge."),
    ),
)]
pub(super) async fn export(State(api): State<Api>, params: Params) -> Result<Response, Refusal> {
    let json: Format = |graph| Json(graph).into_response();
    let dot: Format = |graph| text("text/vnd.graphviz; charset=utf-8", Dot(&graph).to_string());
    let mermaid: Format = |graph| text("text/plain; charset=utf-8", Mermaid(&graph).to_string());
    let format = params.choice("format", &[("json", json), ("dot", dot), ("mermaid", mermaid)])?;
    let (around, mut extent) = (params.string("around")?, Extent::default());
    (extent.filter, extent.edge_type) = (filter(&params)?, params.string("type")?);
    extent.depth = params.number("depth", 0)?.unwrap_or(extent.depth);
    extent.limit = params.count("limit", extent.limit)?;
    let along = |walk: Walk, depth| walk.along(extent.edge_type.clone(), depth);
    let (subject, walks) = match around {
        Some(text) => {
            let around = extent.around.insert(resolve(&api, text, None).await?);
            let ways = [Walk::dependencies(), Walk::dependents()];
            (ObjectFilter::like(around), ways.map(|it| along(it, extent.depth)).into())
        }
        None => (extent.filter.clone(), vec![along(Walk::dependencies(), 1)]),
    };
    let blind = api.service.blind_spots(vec![subject], walks).await?;
    let named = Vec::from_iter(extent.around.clone());
    let graph = api.service.inquire(move |engine| engine.export(&extent)).await;
    let mut graph = api.service.qualify(named, graph).await?;
    let nodes = graph.nodes.iter_mut().map(|it| (&it.object, &mut it.state));
    let edges = graph.edges.iter_mut().map(|it| (&it.to, &mut it.target));
    api.service.qualify_targets(nodes.chain(edges));
    graph.blind = blind;
    Ok(api.service.compute(move || Ok::<_, Error>(format.unwrap_or(json)(graph))).await?)
}

fn text(content_type: &'static str, text: String) -> Response {
    ([(CONTENT_TYPE, content_type), (X_CONTENT_TYPE_OPTIONS, "nosniff")], text).into_response()
}

/// List the most-woken objects, and what wakes them
#[utoipa::path(
    get,
    path = "/v1/hot",
    operation_id = "hot",
    tag = "questions",
    params(
        ("controller" = Option<String>, Query, example = "deployments",
            description = "Keeps to this controller."),
        ("window" = Option<String>, Query, example = "5m",
            description = "Counts only changes this recent."),
        ("limit" = Option<u32>, Query, minimum = 1,
            description = "The length of each list; 20 by default, and at most 100."),
    ),
    responses(
        (status = 200, body = Hot, description = "The counts for the latest changes."),
        (status = 404, description = "There is no such controller."),
    ),
)]
pub(super) async fn hot(State(api): State<Api>, params: Params) -> Reply<Hot> {
    let (controller, window) = (params.string("controller")?, params.duration("window")?);
    let limit = params.count("limit", 20)?;
    let hot = api.service.inquire_at(move |engine, now| {
        let since = window.map_or(Time::default(), |window| now.before(window));
        engine.hot(controller.as_deref(), since, limit)
    });
    Ok(Json(hot.await?))
}

/// List what looks wrong with the rules
#[utoipa::path(
    get,
    path = "/v1/lint",
    operation_id = "lint",
    tag = "questions",
    params(Paging),
    responses((status = 200, body = List<Finding>, description = "A page of findings.")),
)]
pub(super) async fn lint(State(api): State<Api>, params: Params) -> Reply<List<Finding>> {
    let page = params.page()?;
    let everything = vec![ObjectFilter::default()];
    let blind = api.service.blind_spots(everything, vec![Walk::dependencies()]).await?;
    let list =
        api.service.inquire_around(move |engine, surroundings| engine.lint(surroundings, &page));
    let mut list = list.await?;
    list.blind = blind;
    Ok(Json(list))
}
