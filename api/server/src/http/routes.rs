//! Every route.

mod delivery;
mod graph;
mod ingest;
mod probes;
mod questions;
mod rules;

use axum::Router;
use axum::http::{Method, StatusCode, Uri};
use axum::routing::{delete, get, post, put};

use super::Api;
use super::problem::Refusal;

const OBJECT: &str = "/v1/objects/{cluster}/{kind}/{namespace}/{name}";

pub(super) fn all() -> Router<Api> {
    Router::new()
        .route("/v1/events", post(ingest::events))
        .route("/v1/snapshot", put(ingest::snapshot))
        .route("/v1/clusters/{name}", delete(ingest::forget_cluster))
        .route("/v1/rules", post(rules::apply))
        .route("/v1/edge-types", get(rules::edge_types))
        .route("/v1/edge-types/{name}", get(rules::edge_type).delete(rules::delete_edge_type))
        .route("/v1/controllers", get(rules::controllers))
        .route("/v1/controllers/{name}", get(rules::controller).delete(rules::delete_controller))
        .route("/v1/controllers/{name}/requests", get(delivery::subscribe))
        .route("/v1/controllers/{name}/lease", post(delivery::lease))
        .route("/v1/controllers/{name}/results", post(delivery::results))
        .route("/v1/controllers/{name}/dependencies", post(delivery::report))
        .route("/v1/controllers/{name}/wake", post(delivery::wake))
        .route("/v1/controllers/{name}/queue", get(questions::queue))
        .route("/v1/controllers/{name}/deliveries", get(questions::deliveries))
        .route("/v1/objects", get(graph::objects))
        .route(OBJECT, get(graph::object))
        .route(&format!("{OBJECT}/dependencies"), get(graph::dependencies))
        .route(&format!("{OBJECT}/dependents"), get(graph::dependents))
        .route(&format!("{OBJECT}/dependencies/groups"), get(graph::dependency_groups))
        .route(&format!("{OBJECT}/dependents/groups"), get(graph::dependent_groups))
        .route(&format!("{OBJECT}/why"), get(questions::why))
        .route(&format!("{OBJECT}/impact"), get(questions::impact_of_deleting))
        .route("/v1/missing", get(graph::missing))
        .route("/v1/impact", post(questions::impact))
        .route("/v1/path", get(questions::path))
        .route("/v1/cycles", get(questions::cycles))
        .route("/v1/graph", get(questions::export))
        .route("/v1/hot", get(questions::hot))
        .route("/v1/lint", get(questions::lint))
        .route("/v1/status", get(probes::status))
        .route("/healthz", get(probes::health))
        .route("/readyz", get(probes::readiness))
        .method_not_allowed_fallback(wrong_method)
        .fallback(unknown_route)
}

async fn wrong_method(method: Method, uri: Uri) -> Refusal {
    let detail = format!("{} does not take {method}; see the Allow header", uri.path());
    Refusal::new(StatusCode::METHOD_NOT_ALLOWED, detail)
}

async fn unknown_route(uri: Uri) -> Refusal {
    let mut detail = format!("there is no route {}", uri.path());
    if uri.path().starts_with("/v1/objects/") {
        detail += &format!(
            "; an object is at {OBJECT}, with `-` for no namespace and the name percent-encoded"
        );
    }
    Refusal::new(StatusCode::NOT_FOUND, detail)
}
