//! The routes that change objects.

use axum::Json;
use axum::extract::State;
use wakegraph_engine::Scope;
use wakegraph_protocol::{ForgetReply, IngestReply};

use crate::http::Api;
use crate::http::body::Objects;
use crate::http::params::{Params, Segments};
use crate::http::problem::{Refusal, Reply};

pub(super) async fn events(
    State(api): State<Api>,
    params: Params,
    Objects(body): Objects,
) -> Reply<IngestReply> {
    params.only(&["cluster", "dryRun"])?;
    let cluster = params.cluster()?;
    if params.flag("dryRun")? {
        return Ok(Json(api.service.dry_run(cluster, body).await?));
    }
    Ok(Json(api.service.submit_events(cluster, body).await?.durable().await?))
}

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

pub(super) async fn forget_cluster(
    State(api): State<Api>,
    Segments(name): Segments<String>,
    params: Params,
) -> Reply<ForgetReply> {
    params.only(&[])?;
    Ok(Json(ForgetReply::new(api.service.forget_cluster(name).await?)))
}
