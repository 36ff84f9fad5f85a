//! The routes that read objects and edges.

use axum::Json;
use axum::extract::{FromRequestParts, State};
use axum::http::request::Parts;
use wakegraph_engine::{ObjectFilter, Walk};
use wakegraph_protocol::{
    ClusterKind, Edge, EdgeGroup, GroupKind, List, ObjectRef, StoredObject, TargetState,
};

use super::openapi::parameters::{Fields, Filters, Hops, ObjectPath, OneEdgeType, Paging};
use crate::http::Api;
use crate::http::params::{Params, Segments};
use crate::http::problem::{Refusal, Reply};
use wakegraph_service::Error;
use wakegraph_service::check_cluster;

/// The object that a path names.
pub(super) struct Named(pub(super) ObjectRef);

impl FromRequestParts<Api> for Named {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, api: &Api) -> Result<Self, Refusal> {
        let Segments((cluster, kind, namespace, name)) =
            Segments::<(String, String, String, String)>::from_request_parts(parts, api).await?;
        check_cluster(&cluster)?;
        let kind = kind.parse::<GroupKind>().map_err(|it| Refusal::invalid(it.to_string()))?;
        Ok(Self(ObjectRef::new(&cluster, &kind.group, &kind.kind, undashed(&namespace), &name)))
    }
}

/// In a URL, `-` stands for no namespace.
fn undashed(namespace: &str) -> &str {
    if namespace == "-" { "" } else { namespace }
}

pub(super) fn filter(params: &Params) -> Result<ObjectFilter, Refusal> {
    let mut filter = ObjectFilter::default();
    filter.cluster = params.clusters("*")?.map(str::to_owned);
    filter.kind = params.kind()?;
    filter.namespace = params.text("namespace")?.map(|it| undashed(it).to_owned());
    filter.labels = params.string("labelSelector")?;
    filter.search = params.string("search")?;
    Ok(filter)
}

/// List objects
#[utoipa::path(
    get,
    path = "/v1/objects",
    operation_id = "listObjects",
    tag = "graph",
    params(Filters, Paging),
    responses((status = 200, body = List<ObjectRef>, description = "A page of refs.")),
)]
pub(super) async fn objects(State(api): State<Api>, params: Params) -> Reply<List<ObjectRef>> {
    let (filter, page) = (filter(&params)?, params.page()?);
    // Without a kind, the question is what the graph holds, and not what a cluster does.
    let blind = match filter.kind {
        Some(_) => api.service.blind_spots(vec![filter.clone()], Vec::new()).await?,
        None => Vec::new(),
    };
    let mut list = api.service.inquire(move |engine| engine.objects(&filter, &page)).await?;
    list.blind = blind;
    Ok(Json(list))
}

/// Show an object
#[utoipa::path(
    get,
    path = "/v1/objects/{cluster}/{kind}/{namespace}/{name}",
    operation_id = "getObject",
    tag = "graph",
    params(ObjectPath),
    responses(
        (status = 200, body = StoredObject, description = "The object as it is stored."),
        (status = 404, description = "The graph holds no such object."),
    ),
)]
pub(super) async fn object(State(api): State<Api>, Named(object): Named) -> Reply<StoredObject> {
    let stored = api.service.object(&object).await;
    Ok(Json(api.service.qualify(vec![object], stored).await?))
}

/// List the edges out of an object
#[utoipa::path(
    get,
    path = "/v1/objects/{cluster}/{kind}/{namespace}/{name}/dependencies",
    operation_id = "listDependencies",
    tag = "graph",
    params(ObjectPath, Hops, OneEdgeType, Fields, Paging),
    responses((status = 200, body = List<Edge>, description = "A page of edges.")),
)]
pub(super) async fn dependencies(
    State(api): State<Api>,
    Named(object): Named,
    params: Params,
) -> Reply<List<Edge>> {
    edges(api, object, Walk::dependencies(), params).await
}

/// List the edges into an object
///
/// The object need not exist. An empty list is a safe answer only without `blind`.
#[utoipa::path(
    get,
    path = "/v1/objects/{cluster}/{kind}/{namespace}/{name}/dependents",
    operation_id = "listDependents",
    tag = "graph",
    params(ObjectPath, Hops, OneEdgeType, Fields, Paging),
    responses((status = 200, body = List<Edge>, description = "A page of edges.")),
)]
pub(super) async fn dependents(
    State(api): State<Api>,
    Named(object): Named,
    params: Params,
) -> Reply<List<Edge>> {
    edges(api, object, Walk::dependents(), params).await
}

async fn edges(api: Api, object: ObjectRef, mut walk: Walk, params: Params) -> Reply<List<Edge>> {
    walk.depth = params.number("depth", 0)?.unwrap_or(1);
    (walk.edge_type, walk.kind) = (params.string("type")?, params.kind()?);
    let (page, fields) = (params.page()?, params.flag("fields")?);
    let blind = blind_spots(&api, &object, &walk).await?;
    let mut list = api.service.inquire(move |engine| engine.edges(&object, &walk, &page)).await?;
    api.service.qualify_targets(list.items.iter_mut().map(|it| (&it.to, &mut it.target)));
    if fields {
        list.items = api.service.with_fields(list.items).await?;
    }
    list.blind = blind;
    Ok(Json(list))
}

/// Count the edges out of an object
#[utoipa::path(
    get,
    path = "/v1/objects/{cluster}/{kind}/{namespace}/{name}/dependencies/groups",
    operation_id = "countDependencies",
    tag = "graph",
    params(ObjectPath, Paging),
    responses((status = 200, body = List<EdgeGroup>, description = "By edge type and kind.")),
)]
pub(super) async fn dependency_groups(
    State(api): State<Api>,
    Named(object): Named,
    params: Params,
) -> Reply<List<EdgeGroup>> {
    groups(api, object, Walk::dependencies(), params).await
}

/// Count the edges into an object
#[utoipa::path(
    get,
    path = "/v1/objects/{cluster}/{kind}/{namespace}/{name}/dependents/groups",
    operation_id = "countDependents",
    tag = "graph",
    params(ObjectPath, Paging),
    responses((status = 200, body = List<EdgeGroup>, description = "By edge type and kind.")),
)]
pub(super) async fn dependent_groups(
    State(api): State<Api>,
    Named(object): Named,
    params: Params,
) -> Reply<List<EdgeGroup>> {
    groups(api, object, Walk::dependents(), params).await
}

async fn groups(api: Api, object: ObjectRef, walk: Walk, params: Params) -> Reply<List<EdgeGroup>> {
    let (page, blind) = (params.page()?, blind_spots(&api, &object, &walk).await?);
    let mut list = api.service.edge_groups(object, walk, page).await?;
    list.blind = blind;
    Ok(Json(list))
}

async fn blind_spots(
    api: &Api,
    object: &ObjectRef,
    walk: &Walk,
) -> Result<Vec<ClusterKind>, Error> {
    api.service.blind_spots(vec![ObjectFilter::like(object)], vec![walk.clone()]).await
}

/// List the edges to missing targets
///
/// The filters apply to each edge's source.
#[utoipa::path(
    get,
    path = "/v1/missing",
    operation_id = "listMissing",
    tag = "graph",
    params(
        Filters,
        ("all" = Option<bool>, Query,
            description = "Adds optional edges, and those to `unknown` targets."),
        Fields,
        Paging,
    ),
    responses((status = 200, body = List<Edge>, description = "A page of edges.")),
)]
pub(super) async fn missing(State(api): State<Api>, params: Params) -> Reply<List<Edge>> {
    let (filter, all, page) = (filter(&params)?, params.flag("all")?, params.page()?);
    let fields = params.flag("fields")?;
    let blind = api.service.blind_spots(vec![filter.clone()], vec![Walk::dependencies()]).await?;
    let mut list = api.service.inquire(move |engine| engine.missing(&filter, all, &page)).await?;
    api.service.qualify_targets(list.items.iter_mut().map(|it| (&it.to, &mut it.target)));
    list.items.retain(|it| all || it.target == TargetState::Missing);
    if fields {
        list.items = api.service.with_fields(list.items).await?;
    }
    list.blind = blind;
    Ok(Json(list))
}
