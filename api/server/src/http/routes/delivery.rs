//! The routes that workers use.

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use futures_util::{Stream, StreamExt, stream};
use serde_json::{Map, Value};
use wakegraph_protocol::{
    DEFAULT_CLUSTER, DependencyReport, Frame, List, ReconcileRequest, ReconcileResult,
    ResultsReply, WakeReply, WakeRequest,
};

use super::openapi::examples;
use super::openapi::parameters::{ControllerPath, WorkerCluster};
use crate::http::Api;
use crate::http::body::Parsed;
use crate::http::params::{Params, Segments};
use crate::http::problem::{Refusal, Reply};
use wakegraph_service::{Frames, Subscription};

/// The most requests in one reply, whatever `max` asks for.
const MOST_LEASED: usize = 10_000;

/// Subscribe to requests
///
/// The stream starts with `hello`, and has a `heartbeat` after ten idle seconds. It ends when the
/// controller is deleted or the service stops. Leases outlive it.
#[utoipa::path(
    get,
    path = "/v1/controllers/{name}/requests",
    operation_id = "subscribe",
    tag = "workers",
    params(
        ControllerPath,
        WorkerCluster,
        ("window" = Option<u32>, Query, minimum = 1,
            description = "How many leases it may hold at a time; 1 by default."),
    ),
    responses(
        (status = 200, body = Frame,
            description = "An endless stream, with one such frame on each line.",
            content_type = "application/x-ndjson"),
        (status = 404, description = "There is no such controller."),
    ),
)]
pub(super) async fn subscribe(
    State(api): State<Api>,
    Segments(name): Segments<String>,
    params: Params,
) -> Result<Response, Refusal> {
    let (cluster, window) = (params.clusters(DEFAULT_CLUSTER)?, params.count("window", 1)?);
    let (hello, subscription) = api.service.subscribe(&name, cluster, window).await?;
    tracing::info!(controller = name, cluster = cluster.unwrap_or("*"), window, "subscribed");
    let frames = batches(subscription).take_until(api.stop.cancelled_owned());
    let chunks = stream::iter([Frames::Other(hello)]).chain(frames).map(lines);
    let headers = [(CONTENT_TYPE, "application/x-ndjson"), (CACHE_CONTROL, "no-store")];
    // Without this, nginx holds frames back until its buffer is full.
    let unbuffered = [("x-accel-buffering", "no")];
    Ok((headers, unbuffered, Body::from_stream(chunks)).into_response())
}

/// Ends quietly on an error: the worker connects again, and is told the reason then.
fn batches(subscription: Subscription) -> impl Stream<Item = Frames> {
    stream::unfold(subscription, |mut subscription| async {
        Some((subscription.next().await.ok()?, subscription))
    })
}

fn lines(frames: Frames) -> serde_json::Result<Vec<u8>> {
    const USUAL_FRAME: usize = 1024;
    match frames {
        Frames::Requests(grants) => {
            let mut chunk = Vec::with_capacity(grants.len() * USUAL_FRAME);
            grants.iter().for_each(|grant| grant.write_frame(&mut chunk));
            Ok(chunk)
        }
        Frames::Other(frame) => Ok((serde_json::to_string(&frame)? + "\n").into()),
    }
}

/// Poll for requests
///
/// Each object is leased to the caller until a result comes or the lease runs out.
#[utoipa::path(
    post,
    path = "/v1/controllers/{name}/lease",
    operation_id = "lease",
    tag = "workers",
    params(
        ControllerPath,
        WorkerCluster,
        ("max" = Option<u32>, Query, minimum = 1,
            description = "How many to take; 1 by default, and never more than 10,000."),
        ("wait" = Option<String>, Query, example = "30s",
            description = "How long to wait for the first; `0s` by default."),
    ),
    responses(
        (status = 200, body = List<ReconcileRequest>, description = "The requests, if any."),
        (status = 404, description = "There is no such controller."),
    ),
)]
pub(super) async fn lease(
    State(api): State<Api>,
    Segments(name): Segments<String>,
    params: Params,
) -> Reply<List<Frame>> {
    let cluster = params.clusters(DEFAULT_CLUSTER)?;
    let max = params.count("max", 1)?.min(MOST_LEASED);
    let wait = params.duration("wait")?.unwrap_or_default();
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
    Segments(name): Segments<String>,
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
    Segments(name): Segments<String>,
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
    Segments(name): Segments<String>,
    Parsed(wake, _share): Parsed<WakeRequest>,
) -> Reply<WakeReply> {
    Ok(Json(WakeReply::new(api.service.wake(name, wake).await?)))
}
