//! The route that Prometheus scrapes, and the counting of requests.

use std::sync::Arc;
use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::http::Method;
use axum::http::header::CONTENT_TYPE;
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Router};
use prometheus_client::encoding::prometheus_text;
use prometheus_client::registry::Registry;

use crate::http::Api;
use crate::http::problem::Refusal;
use crate::request_metrics::Requests;
use wakegraph_service::Error;

/// Show Prometheus metrics
///
/// It does not wait for the disk, and waits only briefly for the engine.
#[utoipa::path(
    get,
    path = "/metrics",
    operation_id = "metrics",
    tag = "service",
    responses((status = 200, body = String, description = "In Prometheus' text format.")),
)]
pub(super) async fn scrape(
    State(api): State<Api>,
    Extension(requests): Extension<Arc<Requests>>,
) -> Result<Response, Refusal> {
    let mut registry = Registry::default();
    api.service.register_metrics(&mut registry).await;
    requests.register(&mut registry);
    let mut text = String::new();
    prometheus_text::encode(&mut text, &registry)
        .map_err(|error| Error::Internal(format!("cannot write the metrics: {error}")))?;
    Ok(([(CONTENT_TYPE, prometheus_text::CONTENT_TYPE)], text).into_response())
}

/// Counts what `router` answers, for the `/metrics` in it. Wrap a router only once.
pub(crate) fn counted(router: Router<Api>) -> Router<Api> {
    let paths = super::described().into_openapi().paths.paths;
    let routes = paths.into_iter().flat_map(|(route, item)| {
        let methods = [
            item.get.map(|_| Method::GET),
            item.post.map(|_| Method::POST),
            item.put.map(|_| Method::PUT),
            item.patch.map(|_| Method::PATCH),
            item.delete.map(|_| Method::DELETE),
        ];
        methods.into_iter().flatten().map(move |method| (method, route.clone()))
    });
    router.layer(middleware::from_fn_with_state(Arc::new(Requests::new(routes)), count))
}

async fn count(
    State(requests): State<Arc<Requests>>,
    mut request: Request,
    next: Next,
) -> Response {
    let (started, method) = (Instant::now(), request.method().clone());
    let route = request.extensions().get::<MatchedPath>().cloned();
    request.extensions_mut().insert(requests.clone());
    let response = next.run(request).await;
    requests.count(&method, route.as_ref(), response.status(), started.elapsed());
    response
}
