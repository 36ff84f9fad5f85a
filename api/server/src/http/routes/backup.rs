//! A copy of the store.

use axum::body::Body;
use axum::extract::State;
use axum::http::header::{CACHE_CONTROL, CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};

use crate::http::Api;
use crate::http::problem::Refusal;
use wakegraph_service::Error;

/// Download a consistent copy of the store
///
/// It has all that was acknowledged before the request. `wakegraph restore` reads it.
#[utoipa::path(
    get,
    path = "/v1/backup",
    operation_id = "backup",
    tag = "service",
    responses(
        (status = 200, content_type = "application/octet-stream", description = "The backup."),
    ),
)]
pub(super) async fn download(State(api): State<Api>) -> Result<Response, Refusal> {
    let made = api.stop.run_until_cancelled(api.service.backup()).await;
    let (size, bytes) = made.ok_or(Error::Stopped)??;
    let headers = [
        (CONTENT_TYPE, "application/octet-stream"),
        (CONTENT_DISPOSITION, "attachment; filename=\"wakegraph.backup\""),
        (CACHE_CONTROL, "no-store"),
    ];
    Ok((headers, [(CONTENT_LENGTH, size)], Body::from_stream(bytes)).into_response())
}
