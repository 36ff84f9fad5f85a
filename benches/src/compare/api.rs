//! A stand-in for an API server, on loopback. It serves only reads, and counts what they cost it.

use std::convert::Infallible;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use axum::body::{Body, HttpBody};
use axum::extract::{Query, State};
use axum::http::header::{ACCEPT, CONTENT_TYPE};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use axum::{Json, Router};
use futures_util::stream::{self, Stream, StreamExt};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::task::JoinSet;

use super::cluster::Cluster;
use super::discovery::{self, Discovery, Kind};
use super::encoding::Encoder;
use super::object::{Id, Resource};
use super::templates;

/// What a side has asked of the API server so far.
#[derive(Clone, Copy, Default)]
pub(super) struct Load {
    pub(super) open_watches: usize,
    pub(super) requests: usize,
    /// Those of the answers' bodies.
    pub(super) bytes: usize,
}

struct Api {
    cluster: Arc<Cluster>,
    discovery: Discovery,
    load: Arc<Mutex<Load>>,
}

/// Serves `cluster` for as long as `tasks` lasts, and writes a kubeconfig that leads to it.
pub(super) async fn serve(
    cluster: Arc<Cluster>,
    kubeconfig: &Path,
    tasks: &mut JoinSet<Result<()>>,
) -> Result<Arc<Mutex<Load>>> {
    let listener = crate::stand_in::listen(kubeconfig).await?;
    let listener = listener.tap_io(|socket| drop(socket.set_nodelay(true)));
    let (discovery, load) = (Discovery::new(&cluster.resources), Arc::<Mutex<Load>>::default());
    let api = Arc::new(Api { cluster, discovery, load: load.clone() });
    let router = Router::new().fallback(axum::routing::get(answer)).with_state(api);
    tasks.spawn(async { Ok(axum::serve(listener, router).await?) });
    Ok(load)
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Options {
    watch: bool,
    send_initial_events: bool,
    resource_version: String,
    timeout_seconds: Option<u64>,
    limit: Option<usize>,
    #[serde(rename = "continue")]
    token: String,
}

async fn answer(
    State(api): State<Arc<Api>>,
    Query(options): Query<Options>,
    uri: Uri,
    headers: HeaderMap,
) -> Response {
    let accept = headers.get(ACCEPT).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let discovery = &api.discovery;
    let document = |document: Value| Json(document).into_response();
    let collection = |group, plural| {
        let kind = discovery.find(group, plural)?;
        Some(match kind.resource {
            Some(it) if options.watch => api.watch(it, Encoder::new(it, accept), &options),
            Some(it) => api.list(it, Encoder::new(it, accept), &options),
            None => api.quiet(kind, &options),
        })
    };
    let answer = match uri.path().split('/').skip(1).collect::<Vec<_>>()[..] {
        ["readyz"] => Some("ok".into_response()),
        [root @ ("api" | "apis")] if accept.contains(discovery::AGGREGATED) => {
            let body = discovery.aggregated(root == "api").to_string();
            Some(([(CONTENT_TYPE, discovery::AGGREGATED)], body).into_response())
        }
        [root @ ("api" | "apis")] => Some(document(discovery.legacy(root == "api"))),
        ["api", "v1"] => discovery.resources("").map(document),
        ["apis", group] => discovery.group(group).map(document),
        ["apis", group, "v1"] => discovery.resources(group).map(document),
        ["api", "v1", "namespaces", "kube-system"] => Some(document(kube_system())),
        ["api", "v1", "namespaces", namespace, plural, name] => {
            api.get(plural, Id::of(format!("{namespace}/{name}")), accept)
        }
        ["api", "v1", plural] => collection("", plural),
        ["apis", group, "v1", plural] => collection(group, plural),
        _ => None,
    };
    let answer = answer.unwrap_or_else(|| refuse(StatusCode::NOT_FOUND, "NotFound", "not found"));
    let mut load = api.load.lock();
    load.requests += 1;
    load.bytes += answer.body().size_hint().exact().unwrap_or(0) as usize;
    answer
}

impl Api {
    fn get(&self, plural: &str, id: Id, accept: &str) -> Option<Response> {
        let resource = self.discovery.find("", plural)?.resource?;
        let mut encoder = Encoder::new(resource, accept);
        let body = encoder.object(&self.cluster.get(resource, id)?);
        Some(([(CONTENT_TYPE, encoder.content_type(false))], body).into_response())
    }

    fn list(&self, resource: Resource, mut encoder: Encoder, options: &Options) -> Response {
        let limit = options.limit.filter(|&it| it > 0).unwrap_or(usize::MAX);
        let Some(page) = self.cluster.list(resource, &options.token, limit) else {
            return refuse(StatusCode::GONE, "Expired", "the continue token is too old");
        };
        let body = encoder.list(page.version, &page.next, &page.items);
        ([(CONTENT_TYPE, encoder.content_type(false))], body).into_response()
    }

    fn watch(&self, resource: Resource, encoder: Encoder, options: &Options) -> Response {
        let (cluster, content_type) = (self.cluster.clone(), encoder.content_type(true));
        let from = options.resource_version.parse().ok();
        let events = match from.filter(|&version| version > 0 && !options.send_initial_events) {
            Some(version) if !cluster.remembers(resource, version) => {
                return refuse(StatusCode::GONE, "Expired", "too old resource version");
            }
            Some(version) => cluster.watch(resource, encoder, version).boxed(),
            None => {
                let version = cluster.version();
                let all = cluster.current(resource, encoder.clone(), options.send_initial_events);
                all.chain(cluster.watch(resource, encoder, version)).boxed()
            }
        };
        self.streamed(content_type, events, options)
    }

    /// Answers for a kind that never changes.
    fn quiet(&self, kind: &Kind, options: &Options) -> Response {
        if options.send_initial_events {
            let message = "sendInitialEvents is not supported for this kind";
            return refuse(StatusCode::UNPROCESSABLE_ENTITY, "Invalid", message);
        }
        if options.watch {
            return self.streamed("application/json", stream::pending(), options);
        }
        let custom = self.cluster.resources.iter().copied().filter(|it| it.is_custom());
        let items = match kind.name {
            "Namespace" => vec![kube_system()],
            "CustomResourceDefinition" => custom.map(templates::definition).collect(),
            _ => Vec::new(),
        };
        let list = json!({
            "kind": format!("{}List", kind.name),
            "apiVersion": discovery::api_version(&kind.group),
            "metadata": {"resourceVersion": self.cluster.version().to_string()},
            "items": items,
        });
        Json(list).into_response()
    }

    fn streamed(
        &self,
        content_type: &'static str,
        events: impl Stream<Item = Vec<u8>> + Send + 'static,
        options: &Options,
    ) -> Response {
        let end = tokio::time::sleep(Duration::from_secs(options.timeout_seconds.unwrap_or(1800)));
        let watch = OpenWatch::new(self.load.clone());
        let events = events.take_until(end).inspect(move |chunk| watch.sent(chunk));
        let body = Body::from_stream(events.map(Ok::<_, Infallible>));
        ([(CONTENT_TYPE, content_type)], body).into_response()
    }
}

/// Counts as an open watch until it is dropped.
struct OpenWatch(Arc<Mutex<Load>>);

impl OpenWatch {
    fn new(load: Arc<Mutex<Load>>) -> Self {
        load.lock().open_watches += 1;
        Self(load)
    }

    fn sent(&self, chunk: &[u8]) {
        self.0.lock().bytes += chunk.len();
    }
}

impl Drop for OpenWatch {
    fn drop(&mut self) {
        self.0.lock().open_watches -= 1;
    }
}

fn kube_system() -> Value {
    let uid = "5b1f0c1e-7a43-4d0b-9c55-2e8f6a3d9b10";
    let metadata = json!({"name": "kube-system", "uid": uid, "resourceVersion": "1"});
    json!({"kind": "Namespace", "apiVersion": "v1", "metadata": metadata})
}

fn refuse(code: StatusCode, reason: &str, message: &str) -> Response {
    let status = json!({
        "kind": "Status", "apiVersion": "v1", "status": "Failure",
        "code": code.as_u16(), "reason": reason, "message": message,
    });
    (code, Json(status)).into_response()
}
