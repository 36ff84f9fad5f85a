//! A server that answers as a test tells it to, and remembers what it was asked.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::Body;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpSocket};

#[derive(Clone)]
pub(crate) struct Asked {
    /// The last segment of the path.
    pub(crate) route: String,
    /// How many calls to that route came before.
    pub(crate) number: usize,
    pub(crate) authorization: Option<String>,
    pub(crate) body: Value,
    pub(crate) at: Instant,
}

pub(crate) struct Mock {
    pub(crate) url: String,
    log: Arc<Mutex<Vec<Asked>>>,
}

impl Mock {
    pub(crate) async fn start(answer: impl Fn(&Asked) -> Response + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let mock =
            Self { url: format!("http://{}", listener.local_addr().unwrap()), log: Arc::default() };
        let (log, answer) = (Arc::clone(&mock.log), Arc::new(answer));
        let handle = move |uri: Uri, headers: HeaderMap, body: String| async move {
            let route = uri.path().rsplit('/').next().unwrap().to_owned();
            let mut log = log.lock();
            let asked = Asked {
                number: log.iter().filter(|earlier| earlier.route == route).count(),
                route,
                authorization: headers.get("authorization").map(|it| it.to_str().unwrap().into()),
                body: serde_json::from_str(&body).unwrap_or_default(),
                at: Instant::now(),
            };
            log.push(asked.clone());
            answer(&asked)
        };
        tokio::spawn(axum::serve(listener, Router::new().fallback(handle)).into_future());
        mock
    }

    pub(crate) fn asked(&self, route: &str) -> Vec<Asked> {
        self.log.lock().iter().filter(|asked| asked.route == route).cloned().collect()
    }

    /// Waits until a route has been called this many times.
    pub(crate) async fn wait_for(&self, route: &str, calls: usize) {
        let deadline = Instant::now() + Duration::from_secs(60);
        while self.asked(route).len() < calls {
            assert!(Instant::now() < deadline, "{route} was not called {calls} times");
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    }
}

/// An address that refuses connections for as long as the socket is kept.
pub(crate) fn closed_port() -> (TcpSocket, String) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    (socket, url)
}

pub(crate) fn status(objects: u64) -> Response {
    Json(json!({"objects": objects, "sources": []})).into_response()
}

pub(crate) fn refusal(status: u16, detail: &str) -> Response {
    let problem = json!({"status": status, "title": "", "detail": detail});
    (StatusCode::from_u16(status).unwrap(), Json(problem)).into_response()
}

/// A subscription that brings requests with these names, which are also their ids, and falls silent.
pub(crate) fn requests(names: &[&str]) -> Response {
    let mut frames = "{\"type\": \"hello\"}\n{\"type\": \"from the future\"}\n".to_owned();
    for name in names {
        let object = json!({"kind": "Pod", "name": name});
        let frame = json!({"type": "reconcile", "id": name, "object": object, "attempt": 1, "deleted": false});
        frames += &format!("{frame}\n");
    }
    Body::from_stream(stream::iter([Ok::<_, Infallible>(frames)]).chain(stream::pending()))
        .into_response()
}
