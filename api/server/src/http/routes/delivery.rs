//! The routes that workers use.

use std::time::Duration;

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use futures_util::{Stream, StreamExt, stream};
use serde::Deserialize;
use serde_json::{Map, Value};
use utoipa::IntoParams;
use wakegraph_protocol::{
    DEFAULT_CLUSTER, DependencyReport, Frame, List, ReconcileRequest, ReconcileResult,
    ResultsReply, WakeReply, WakeRequest,
};

use super::openapi::examples;
use super::parameters::{ControllerPath, one_or_all};
use crate::http::Api;
use crate::http::body::Parsed;
use crate::http::params::{self, Query, Segments};
use crate::http::problem::{Refusal, Reply};
use crate::http::streams::StreamSlot;
use wakegraph_service::{Frames, Subscription};

/// The most requests in one reply, whatever `max` asks for.
const MOST_LEASED: usize = 10_000;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct SubscribeQuery {
    /// The cluster whose objects the worker takes, or `*` for all.
    #[serde(default, deserialize_with = "params::parsed")]
    #[param(default = "default", max_length = 253)]
    cluster: Option<String>,
    /// How many leases it may hold at a time.
    #[serde(default, deserialize_with = "params::count")]
    #[param(value_type = Option<u32>, minimum = 1, default = 1)]
    window: Option<usize>,
}

/// Subscribe to requests
///
/// The stream starts with `hello`, and has a `heartbeat` after ten idle seconds. It ends when the
/// controller is deleted or the service stops. Leases outlive it.
#[utoipa::path(
    get,
    path = "/v1/controllers/{name}/requests",
    operation_id = "subscribe",
    tag = "workers",
    params(ControllerPath, SubscribeQuery),
    responses(
        (status = 200, body = Frame,
            description = "An endless stream, with one such frame on each line.",
            content_type = "application/x-ndjson"),
        (status = 404, description = "There is no such controller."),
    ),
)]
pub(super) async fn subscribe(
    State(api): State<Api>,
    Segments(ControllerPath { name }): Segments<ControllerPath>,
    Query(query): Query<SubscribeQuery>,
) -> Result<Response, Refusal> {
    let cluster = one_or_all(query.cluster.as_deref().unwrap_or(DEFAULT_CLUSTER))?;
    let (window, slot) = (query.window.unwrap_or(1), api.streams.enter(name.clone())?);
    let (hello, subscription) = api.service.subscribe(&name, cluster, window).await?;
    tracing::info!(controller = name, cluster = cluster.unwrap_or("*"), window, "subscribed");
    let frames = batches(subscription, slot).take_until(api.stop.cancelled_owned());
    let chunks = stream::iter([Frames::Other(hello)]).chain(frames).map(lines);
    let headers = [(CONTENT_TYPE, "application/x-ndjson"), (CACHE_CONTROL, "no-store")];
    // Without this, nginx holds frames back until its buffer is full.
    let unbuffered = [("x-accel-buffering", "no")];
    Ok((headers, unbuffered, Body::from_stream(chunks)).into_response())
}

/// Ends quietly on an error: the worker connects again, and is told the reason then.
fn batches(subscription: Subscription, slot: StreamSlot) -> impl Stream<Item = Frames> {
    stream::unfold((subscription, slot), |(mut subscription, slot)| async {
        Some((subscription.next().await.ok()?, (subscription, slot)))
    })
}

fn lines(frames: Frames) -> serde_json::Result<Vec<u8>> {
    let mut chunk = Vec::new();
    let mut write = |frame| serde_json::to_writer(&mut chunk, &frame).map(|()| chunk.push(b'\n'));
    match frames {
        Frames::Requests(grants) => {
            grants.into_iter().try_for_each(|it| write(Frame::Reconcile(it.into())))?
        }
        Frames::Other(frame) => write(frame)?,
    }
    Ok(chunk)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct LeaseQuery {
    /// The cluster whose objects the worker takes, or `*` for all.
    #[serde(default, deserialize_with = "params::parsed")]
    #[param(default = "default", max_length = 253)]
    cluster: Option<String>,
    /// How many to take, and never more than 10,000.
    #[serde(default, deserialize_with = "params::count")]
    #[param(value_type = Option<u32>, minimum = 1, default = 1)]
    max: Option<usize>,
    /// How long to wait for the first; `0s` by default.
    #[serde(default, deserialize_with = "params::span")]
    #[param(value_type = Option<String>, example = "30s")]
    wait: Option<Duration>,
}

/// Poll for requests
///
/// Each object is leased to the caller until a result comes or the lease runs out.
#[utoipa::path(
    post,
    path = "/v1/controllers/{name}/lease",
    operation_id = "lease",
    tag = "workers",
    params(ControllerPath, LeaseQuery),
    responses(
        (status = 200, body = List<ReconcileRequest>, description = "The requests, if any."),
        (status = 404, description = "There is no such controller."),
    ),
)]
pub(super) async fn lease(
    State(api): State<Api>,
    Segments(ControllerPath { name }): Segments<ControllerPath>,
    Query(query): Query<LeaseQuery>,
) -> Reply<List<Frame>> {
    let cluster = one_or_all(query.cluster.as_deref().unwrap_or(DEFAULT_CLUSTER))?;
    let (max, wait) = (query.max.unwrap_or(1).min(MOST_LEASED), query.wait.unwrap_or_default());
    let _slot = api.streams.enter(name.clone())?;
    let requests = api.service.poll(&name, cluster, max, wait, &api.stop).await?;
    Ok(Json(List::new(requests.into_iter().map(Frame::Reconcile).collect())))
}

/// Answer requests
///
/// A result whose lease has ended does nothing, and is listed as `stale`.
#[utoipa::path(
    post,
    path = "/v1/controllers/{name}/results",
    operation_id = "sendResults",
    tag = "workers",
    params(ControllerPath),
    request_body(content = Vec<ReconcileResult>, example = json!(examples::results())),
    responses(
        (status = 200, body = ResultsReply, description = "The results are on disk."),
        (status = 404, description = "There is no such controller."),
    ),
)]
pub(super) async fn results(
    State(api): State<Api>,
    Segments(ControllerPath { name }): Segments<ControllerPath>,
    Parsed(results, _share): Parsed<Vec<ReconcileResult>>,
) -> Reply<ResultsReply> {
    Ok(Json(api.service.results(name, results).await?))
}

/// Report what a reconcile without a lease read
///
/// The list replaces the object's previous one. If the graph disagrees with what was read, the
/// object is woken.
#[utoipa::path(
    post,
    path = "/v1/controllers/{name}/dependencies",
    operation_id = "reportDependencies",
    tag = "workers",
    params(ControllerPath),
    request_body(content = DependencyReport, example = json!(examples::report())),
    responses(
        (status = 200, body = Object, description = "The report is on disk."),
        (status = 404, description = "There is no such controller."),
    ),
)]
pub(super) async fn report(
    State(api): State<Api>,
    Segments(ControllerPath { name }): Segments<ControllerPath>,
    Parsed(report, _share): Parsed<DependencyReport>,
) -> Reply<Map<String, Value>> {
    api.service.report(name, report).await?;
    Ok(Json(Map::new()))
}

/// Wake objects by hand
#[utoipa::path(
    post,
    path = "/v1/controllers/{name}/wake",
    operation_id = "wake",
    tag = "workers",
    params(ControllerPath),
    request_body(content = WakeRequest, example = json!({"all": true})),
    responses(
        (status = 200, body = WakeReply, description = "The wakes are on disk."),
        (status = 404, description = "There is no such controller."),
    ),
)]
pub(super) async fn wake(
    State(api): State<Api>,
    Segments(ControllerPath { name }): Segments<ControllerPath>,
    Parsed(wake, _share): Parsed<WakeRequest>,
) -> Reply<WakeReply> {
    Ok(Json(WakeReply::new(api.service.wake(name, wake).await?)))
}
