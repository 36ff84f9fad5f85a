//! The routes that say why something ran, what a change would do, and what looks wrong.

use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::http::header::{CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use wakegraph_engine::{Extent, ObjectFilter, Time, Walk};
use wakegraph_protocol::{
    Cycle, DEFAULT_CLUSTER, Deliveries, Finding, Graph, Hot, Impact, List, ObjectRef, Path,
    QueueState, Queued, Why,
};

use super::graph::Named;
use super::openapi::bodies::Documents;
use super::openapi::examples;
use super::parameters::{
    ControllerPath, DEFAULT_LIMIT, Filters, ObjectPath, OneEdgeType, Paging, one_or_all,
};
use crate::http::Api;
use crate::http::body::Objects;
use crate::http::drawing::{Dot, Mermaid};
use crate::http::guard::IsAdmin;
use crate::http::params::{self, Deferred, Query, Segments};
use crate::http::problem::{Refusal, Reply};
use wakegraph_service::Error;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct WhyQuery {
    /// Keeps to this controller.
    #[serde(default, deserialize_with = "params::parsed")]
    #[param(example = "deployments")]
    controller: Option<String>,
    /// An object, as `KIND/[NAMESPACE/]NAME[@CLUSTER]`.
    #[serde(default, deserialize_with = "params::parsed")]
    #[param(example = "Secret/db-credentials")]
    changed: Option<String>,
}

/// Say why an object was reconciled, or was not
///
/// With `changed`: the paths by which a change to that object wakes this one, or what stands in the
/// way.
#[utoipa::path(
    get,
    path = "/v1/objects/{cluster}/{kind}/{namespace}/{name}/why",
    operation_id = "why",
    tag = "questions",
    params(ObjectPath, WhyQuery),
    responses(
        (status = 200, body = Why, description = "How it stands with each controller."),
        (status = 404, description = "There is no such controller."),
    ),
)]
pub(super) async fn why(
    State(api): State<Api>,
    Named(object): Named,
    Query(WhyQuery { controller, changed }): Query<WhyQuery>,
) -> Reply<Why> {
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

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct QueueQuery {
    /// Keeps to the objects of this cluster.
    #[serde(default, deserialize_with = "params::parsed")]
    cluster: Option<String>,
    /// Keeps to this state.
    #[serde(default, deserialize_with = "params::variant")]
    #[param(inline)]
    state: Option<QueueState>,
}

/// List the requests in a queue
#[utoipa::path(
    get,
    path = "/v1/controllers/{name}/queue",
    operation_id = "listQueue",
    tag = "questions",
    params(ControllerPath, QueueQuery, Paging),
    responses(
        (status = 200, body = List<Queued>, description = "A page of requests."),
        (status = 404, description = "There is no such controller."),
    ),
)]
pub(super) async fn queue(
    State(api): State<Api>,
    Segments(ControllerPath { name }): Segments<ControllerPath>,
    Query(QueueQuery { cluster, state }): Query<QueueQuery>,
    Query(paging): Query<Paging>,
) -> Reply<List<Queued>> {
    let cluster = one_or_all(cluster.as_deref().unwrap_or("*"))?.map(str::to_owned);
    let page = paging.page();
    let list = api.service.queued(name, cluster, state, page);
    Ok(Json(list.await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct DeliveriesQuery {
    /// A `cursor`: gives only those that began or ended since.
    #[serde(default, deserialize_with = "params::parsed")]
    after: Option<String>,
    /// The most deliveries.
    #[serde(default, deserialize_with = "params::count")]
    #[param(value_type = Option<u32>, minimum = 1, default = 100)]
    limit: Option<usize>,
}

/// List recent deliveries
///
/// The history is bounded, and in memory only.
#[utoipa::path(
    get,
    path = "/v1/controllers/{name}/deliveries",
    operation_id = "listDeliveries",
    tag = "questions",
    params(ControllerPath, DeliveriesQuery),
    responses(
        (status = 200, body = Deliveries, description = "Newest first."),
        (status = 404, description = "There is no such controller."),
    ),
)]
pub(super) async fn deliveries(
    State(api): State<Api>,
    Segments(ControllerPath { name }): Segments<ControllerPath>,
    Query(query): Query<DeliveriesQuery>,
) -> Reply<Deliveries> {
    let (after, limit) = (query.after, query.limit.unwrap_or(100));
    let reply = api.service.query(move |engine| engine.deliveries(&name, after.as_deref(), limit));
    Ok(Json(reply.await?))
}

/// Ignoring a misspelt `namespace` would make a harmful change look harmless.
#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct ImpactQuery {
    /// The cluster that the objects are in. A name has no `*`, spaces or control characters.
    #[serde(default, deserialize_with = "params::parsed")]
    #[param(default = "default", max_length = 253)]
    cluster: Option<String>,
    /// For the objects that need one and give none.
    #[serde(default, deserialize_with = "params::parsed")]
    #[param(example = "shop")]
    namespace: Option<String>,
    /// The length of each list.
    #[serde(default, deserialize_with = "params::count")]
    #[param(value_type = Option<u32>, minimum = 1, default = 500)]
    limit: Option<usize>,
}

/// Say what a change would do
///
/// Nothing changes. A manifest without a `uid` is completed from the stored object.
#[utoipa::path(
    post,
    path = "/v1/impact",
    operation_id = "impact",
    tag = "questions",
    params(ImpactQuery),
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
    query: Deferred<ImpactQuery>,
    Objects(body): Objects,
) -> Reply<Impact> {
    let Query(ImpactQuery { cluster, namespace, limit }) = query?;
    let (cluster, limit) =
        (cluster.as_deref().unwrap_or(DEFAULT_CLUSTER), limit.unwrap_or(DEFAULT_LIMIT));
    let namespace = namespace.filter(|it| it != "-");
    Ok(Json(api.service.impact(cluster, namespace, body, limit, is_admin).await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct DeletionQuery {
    /// The length of each list.
    #[serde(default, deserialize_with = "params::count")]
    #[param(value_type = Option<u32>, minimum = 1, default = 500)]
    limit: Option<usize>,
}

/// Say what deleting an object would do
#[utoipa::path(
    get,
    path = "/v1/objects/{cluster}/{kind}/{namespace}/{name}/impact",
    operation_id = "impactOfDeleting",
    tag = "questions",
    params(ObjectPath, DeletionQuery),
    responses(
        (status = 200, body = Impact, description = "Who would be woken, and what would break."),
        (status = 404, description = "The graph holds no such object."),
    ),
)]
pub(super) async fn impact_of_deleting(
    State(api): State<Api>,
    Named(object): Named,
    Query(query): Query<DeletionQuery>,
) -> Reply<Impact> {
    Ok(Json(api.service.impact_of_deleting(object, query.limit.unwrap_or(DEFAULT_LIMIT)).await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct PathQuery {
    /// An object, as `KIND/[NAMESPACE/]NAME[@CLUSTER]`.
    #[serde(deserialize_with = "params::required")]
    #[param(example = "Deployment/shop/web")]
    from: String,
    /// Another. What it leaves out is taken from `from`.
    #[serde(deserialize_with = "params::required")]
    #[param(example = "Secret/db-credentials")]
    to: String,
    /// Looks only for a path on which `from` depends on `to`.
    #[serde(default, deserialize_with = "params::flag")]
    directed: bool,
}

/// Find a shortest path between two objects
#[utoipa::path(
    get,
    path = "/v1/path",
    operation_id = "findPath",
    tag = "questions",
    params(PathQuery, OneEdgeType),
    responses(
        (status = 200, body = Path, description = "The path. With no `direction`, there is none."),
        (status = 404, description = "An object neither exists nor is named by an edge."),
    ),
)]
pub(super) async fn path(
    State(api): State<Api>,
    Query(PathQuery { from, to, directed }): Query<PathQuery>,
    Query(OneEdgeType { r#type: edge_type }): Query<OneEdgeType>,
) -> Reply<Path> {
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
pub(super) async fn cycles(
    State(api): State<Api>,
    Query(filters): Query<Filters>,
    Query(along): Query<OneEdgeType>,
    Query(paging): Query<Paging>,
) -> Reply<List<Cycle>> {
    let (filter, edge_type, page) = (filters.filter()?, along.r#type, paging.page());
    let walk = Walk::dependencies().along(edge_type.clone(), 1);
    let blind = api.service.blind_spots(vec![filter.clone()], vec![walk]).await?;
    let list =
        api.service.inquire(move |engine| engine.cycles(&filter, edge_type.as_deref(), &page));
    let mut list = list.await?;
    list.blind = blind;
    Ok(Json(list))
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum Format {
    Json,
    Dot,
    Mermaid,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct ExportQuery {
    /// `json` by default.
    #[serde(default, deserialize_with = "params::variant")]
    #[param(inline)]
    format: Option<Format>,
    /// Draws only what is around this object, given as `KIND/[NAMESPACE/]NAME[@CLUSTER]`.
    #[serde(default, deserialize_with = "params::parsed")]
    #[param(example = "Deployment/shop/web")]
    around: Option<String>,
    /// The hops from `around`; 0 is no limit.
    #[serde(default, deserialize_with = "params::parsed")]
    #[param(default = 1)]
    depth: Option<u32>,
    /// The most nodes, and never more than 20,000.
    #[serde(default, deserialize_with = "params::count")]
    #[param(value_type = Option<u32>, minimum = 1, default = 1000)]
    limit: Option<usize>,
}

/// Export a part of the graph
///
/// It has the objects that pass the filters, with their edges and those edges' targets.
#[utoipa::path(
    get,
    path = "/v1/graph",
    operation_id = "exportGraph",
    tag = "questions",
    params(ExportQuery, Filters, OneEdgeType),
    responses(
        (status = 200, description = "As JSON, DOT or Mermaid.", content(
            (Graph = "application/json"),
            (String = "text/vnd.graphviz"),
            (String = "text/plain"),
        )),
        (status = 404, description = "`around` neither exists nor is named by an edge."),
    ),
)]
pub(super) async fn export(
    State(api): State<Api>,
    Query(query): Query<ExportQuery>,
    Query(filters): Query<Filters>,
    Query(along): Query<OneEdgeType>,
) -> Result<Response, Refusal> {
    let mut extent = Extent::default();
    (extent.filter, extent.edge_type) = (filters.filter()?, along.r#type);
    extent.depth = query.depth.unwrap_or(extent.depth);
    extent.limit = query.limit.unwrap_or(extent.limit);
    let along = |walk: Walk, depth| walk.along(extent.edge_type.clone(), depth);
    let (subject, walks) = match query.around {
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
    let draw = move || match query.format {
        None | Some(Format::Json) => Json(graph).into_response(),
        Some(Format::Dot) => text("text/vnd.graphviz; charset=utf-8", Dot(&graph).to_string()),
        Some(Format::Mermaid) => text("text/plain; charset=utf-8", Mermaid(&graph).to_string()),
    };
    Ok(api.service.compute(move || Ok::<_, Error>(draw())).await?)
}

fn text(content_type: &'static str, text: String) -> Response {
    ([(CONTENT_TYPE, content_type), (X_CONTENT_TYPE_OPTIONS, "nosniff")], text).into_response()
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct HotQuery {
    /// Keeps to this controller.
    #[serde(default, deserialize_with = "params::parsed")]
    #[param(example = "deployments")]
    controller: Option<String>,
    /// Counts only changes this recent.
    #[serde(default, deserialize_with = "params::span")]
    #[param(value_type = Option<String>, example = "5m")]
    window: Option<Duration>,
    /// The length of each list, and at most 100.
    #[serde(default, deserialize_with = "params::count")]
    #[param(value_type = Option<u32>, minimum = 1, default = 20)]
    limit: Option<usize>,
}

/// List the most-woken objects, and what wakes them
#[utoipa::path(
    get,
    path = "/v1/hot",
    operation_id = "hot",
    tag = "questions",
    params(HotQuery),
    responses(
        (status = 200, body = Hot, description = "The counts for the latest changes."),
        (status = 404, description = "There is no such controller."),
    ),
)]
pub(super) async fn hot(
    State(api): State<Api>,
    Query(HotQuery { controller, window, limit }): Query<HotQuery>,
) -> Reply<Hot> {
    let hot = api.service.inquire_at(move |engine, now| {
        let since = window.map_or(Time::default(), |window| now.before(window));
        engine.hot(controller.as_deref(), since, limit.unwrap_or(20))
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
pub(super) async fn lint(
    State(api): State<Api>,
    Query(paging): Query<Paging>,
) -> Reply<List<Finding>> {
    let page = paging.page();
    let everything = vec![ObjectFilter::default()];
    let blind = api.service.blind_spots(everything, vec![Walk::dependencies()]).await?;
    let list =
        api.service.inquire_around(move |engine, surroundings| engine.lint(surroundings, &page));
    let mut list = list.await?;
    list.blind = blind;
    Ok(Json(list))
}
