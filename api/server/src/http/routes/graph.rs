//! The routes that read objects and edges.

use axum::Json;
use axum::extract::{FromRequestParts, State};
use axum::http::request::Parts;
use wakegraph_engine::{ObjectFilter, Walk};
use wakegraph_protocol::{Edge, GroupKind, List, ObjectRef, StoredObject};

use crate::http::Api;
use crate::http::params::{Params, Segments};
use crate::http::problem::{Refusal, Reply};
use crate::service::check_cluster;

/// The object that a path names.
pub(super) struct Named(ObjectRef);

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

fn filter(params: &Params) -> Result<ObjectFilter, Refusal> {
    let mut filter = ObjectFilter::default();
    filter.cluster = params.clusters("*")?.map(str::to_owned);
    filter.kind = params.kind()?;
    filter.namespace = params.text("namespace")?.map(|it| undashed(it).to_owned());
    filter.labels = params.string("labelSelector")?;
    Ok(filter)
}

pub(super) async fn objects(State(api): State<Api>, params: Params) -> Reply<List<ObjectRef>> {
    let (filter, page) = (filter(&params)?, params.page()?);
    Ok(Json(api.service.query(move |engine| engine.objects(&filter, &page)).await?))
}

pub(super) async fn object(State(api): State<Api>, Named(object): Named) -> Reply<StoredObject> {
    Ok(Json(api.service.object(&object).await?))
}

pub(super) async fn dependencies(
    State(api): State<Api>,
    Named(object): Named,
    params: Params,
) -> Reply<List<Edge>> {
    edges(api, object, Walk::dependencies(), params).await
}

pub(super) async fn dependents(
    State(api): State<Api>,
    Named(object): Named,
    params: Params,
) -> Reply<List<Edge>> {
    edges(api, object, Walk::dependents(), params).await
}

async fn edges(api: Api, object: ObjectRef, mut walk: Walk, params: Params) -> Reply<List<Edge>> {
    walk.depth = params.number("depth", 0)?.unwrap_or(1);
    walk.edge_type = params.string("type")?;
    let page = params.page()?;
    Ok(Json(api.service.query(move |engine| engine.edges(&object, &walk, &page)).await?))
}

pub(super) async fn missing(State(api): State<Api>, params: Params) -> Reply<List<Edge>> {
    let (filter, all, page) = (filter(&params)?, params.flag("all")?, params.page()?);
    Ok(Json(api.service.query(move |engine| engine.missing(&filter, all, &page)).await?))
}
