//! How the service is doing.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use wakegraph_protocol::Status;

use crate::Error;
use crate::http::Api;
use crate::http::problem::{Refusal, Reply};

pub(super) async fn status(State(api): State<Api>) -> Reply<Status> {
    Ok(Json(api.service.status().await?))
}

/// Does not ask the engine: a busy service must not be taken for a dead one.
pub(super) async fn health(State(api): State<Api>) -> Result<&'static str, Refusal> {
    match api.service.failure() {
        None => Ok("ok\n"),
        Some(error) => Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, error.to_string())),
    }
}

pub(super) async fn readiness(State(api): State<Api>) -> Result<&'static str, Refusal> {
    if api.stop.is_cancelled() {
        return Err(Error::Stopped.into());
    }
    health(State(api)).await
}
