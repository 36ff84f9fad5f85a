//! A stand-in for an API server that has the two custom kinds, on loopback.

use std::convert::Infallible;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use axum::body::Body;
use axum::extract::{Query, State};
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until};

use super::objects::{GROUP, KINDS, Script};

/// It serves until it is dropped.
pub(super) struct Api {
    released: watch::Sender<Released>,
    _server: JoinSet<std::io::Result<()>>,
}

/// The events after one version and up to another were let go at this time.
#[derive(Clone, Copy)]
struct Released {
    after: u64,
    until: u64,
    at: Instant,
}

type Shared = (Arc<Script>, watch::Receiver<Released>);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Options {
    watch: bool,
    resource_version: String,
    timeout_seconds: u64,
    limit: Option<usize>,
    #[serde(rename = "continue")]
    token: String,
}

impl Api {
    /// Writes a kubeconfig that leads to it. Its watches are silent until [`release`](Self::release).
    pub(super) async fn serve(script: Arc<Script>, kubeconfig: &Path) -> Result<Self> {
        let listener = crate::stand_in::listen(kubeconfig).await?;
        let none = Released { after: script.listed, until: script.listed, at: Instant::now() };
        let (released, gate) = watch::channel(none);
        let router = Router::new().fallback(axum::routing::get(answer)).with_state((script, gate));
        let mut server = JoinSet::new();
        server.spawn(axum::serve(listener, router).into_future());
        Ok(Self { released, _server: server })
    }

    /// Lets the watches go on up to this version.
    pub(super) fn release(&self, until: u64) {
        let at = Instant::now();
        self.released.send_modify(|it| *it = Released { after: it.until, until, at });
    }
}

async fn answer(
    State(shared): State<Shared>,
    Query(options): Query<Options>,
    uri: Uri,
) -> Response {
    let plural = |kind: &str| format!("{}s", kind.to_lowercase());
    let version = json!({"groupVersion": format!("{GROUP}/v1"), "version": "v1"});
    let identity = json!({"name": "kube-system", "uid": "stand-in", "resourceVersion": "1"});
    let document = match uri.path().split('/').skip(1).collect::<Vec<_>>()[..] {
        ["readyz"] => return "ok".into_response(),
        ["api"] => json!({"kind": "APIVersions", "versions": ["v1"]}),
        ["api", "v1"] => json!({"kind": "APIResourceList", "groupVersion": "v1", "resources": []}),
        ["api", "v1", "namespaces", "kube-system"] => json!({"metadata": identity}),
        ["api", "v1", "namespaces"] => {
            json!({"metadata": {"resourceVersion": u32::MAX.to_string()}, "items": [{"metadata": identity}]})
        }
        ["apis"] => {
            let group = json!({"name": GROUP, "versions": [version], "preferredVersion": version});
            json!({"kind": "APIGroupList", "groups": [group]})
        }
        ["apis", GROUP, "v1"] => {
            let resource = |kind| json!({"name": plural(kind), "kind": kind, "namespaced": true, "verbs": ["list", "watch"]});
            let resources = Value::from_iter(KINDS.map(resource));
            json!({"kind": "APIResourceList", "groupVersion": version["groupVersion"], "resources": resources})
        }
        ["apis", GROUP, "v1", name] => {
            return match KINDS.iter().position(|it| plural(it) == name) {
                Some(kind) if options.watch => watch(shared, kind, &options),
                Some(kind) => list(&shared.0, kind, &options).into_response(),
                None => StatusCode::NOT_FOUND.into_response(),
            };
        }
        _ => return StatusCode::NOT_FOUND.into_response(),
    };
    Json(document).into_response()
}

fn list(script: &Script, kind: usize, options: &Options) -> String {
    let (objects, start) = (&script.objects[kind], options.token.parse().unwrap_or(0));
    let end = options.limit.map_or(objects.len(), |limit| objects.len().min(start + limit));
    let next = if end < objects.len() { end.to_string() } else { String::new() };
    let metadata = json!({"resourceVersion": script.listed.to_string(), "continue": next});
    let (kind, items) = (KINDS[kind], objects[start..end].join(","));
    format!(
        r#"{{"apiVersion":"{GROUP}/v1","items":[{items}],"kind":"{kind}List","metadata":{metadata}}}"#
    )
}

fn watch(shared: Shared, kind: usize, options: &Options) -> Response {
    let from = options.resource_version.parse().unwrap_or(0);
    let chunks = stream::unfold((shared, from), move |((script, mut gate), version)| async move {
        let next = |it: &Released| script.between(kind, version, it.until).first().map(|it| it.0);
        let released = *gate.wait_for(|it| next(it).is_some()).await.ok()?;
        let due = released.at + script.pace(next(&released)?.saturating_sub(released.after));
        if due > Instant::now() {
            sleep_until(due).await;
        }
        let (chunk, version) = script.chunk(kind, version, released.until);
        Some((Ok::<_, Infallible>(chunk), ((script, gate), version)))
    });
    let end = tokio::time::sleep(Duration::from_secs(options.timeout_seconds));
    Body::from_stream(chunks.take_until(end)).into_response()
}
