//! A server on a loopback port, and objects to send it.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use reqwest::{Client, Method, RequestBuilder, Response};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::net::TcpListener;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use wakegraph_server::Access;
use wakegraph_service::Service;
use wakegraph_storage::SledStore;

use crate::tap::Tap;

pub(crate) const PATIENCE: Duration = Duration::from_secs(120);

/// Pods that exist already are woken only by the Secrets that they mount.
pub(crate) const PODS: &str = "
kind: Controller
name: pods
for: Pod
self: false
backfill: false
lease: 10m
watches: [{via: k8s.pod-secret}]
";

pub(crate) struct Server {
    pub(crate) service: Service,
    pub(crate) store: Arc<Tap>,
    pub(crate) address: SocketAddr,
    pub(crate) client: Client,
    pub(crate) stop: CancellationToken,
    pub(crate) listener: wakegraph_server::Server,
    dir: TempDir,
}

impl Server {
    pub(crate) async fn start() -> Self {
        Self::with_access(&Access::default()).await
    }

    pub(crate) async fn with_access(access: &Access) -> Self {
        let dir = TempDir::new().unwrap();
        Self::on(Arc::new(Tap::new(SledStore::open(dir.path()).unwrap())), dir, access).await
    }

    /// With Pods that all mount the absent Secret `db`, and the controller `pods`, which is idle.
    pub(crate) async fn with_pods(count: usize) -> Self {
        let server = Self::start().await;
        let pods: Value = (0..count).map(|n| pod(&format!("web-{n}"), "db")).collect();
        server.post("/v1/events", pods).await;
        server.post("/v1/rules", PODS).await;
        server
    }

    async fn on(store: Arc<Tap>, dir: TempDir, access: &Access) -> Self {
        let service = Service::start(store.clone(), Default::default()).await.unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let stop = CancellationToken::new();
        let listener = wakegraph_server::Server::start(listener, access, stop.clone()).unwrap();
        listener.attach(service.clone());
        #[allow(deprecated, reason = "ring is the provider that the workspace builds")]
        rustls::crypto::ring::default_provider().install_default().ok();
        let client = Client::builder().no_proxy().timeout(PATIENCE).build().unwrap();
        Self { service, store, address, client, stop, listener, dir }
    }

    /// A new service, which knows only what the old one committed.
    pub(crate) async fn restart(mut self) -> Self {
        self.stop.cancel();
        soon(self.listener.stopped()).await;
        soon(self.service.shutdown()).await;
        self.store.failing.store(false, std::sync::atomic::Ordering::SeqCst);
        Self::on(self.store, self.dir, &Access::default()).await
    }

    pub(crate) fn use_http2(&mut self) {
        let builder = Client::builder().no_proxy().timeout(PATIENCE);
        self.client = builder.http2_prior_knowledge().build().unwrap();
    }

    pub(crate) fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("http://{}{path}", self.address))
    }

    pub(crate) async fn get(&self, path: &str) -> Value {
        accepted(self.request(Method::GET, path)).await
    }

    pub(crate) async fn post(&self, path: &str, body: impl ToString) -> Value {
        accepted(self.request(Method::POST, path).body(body.to_string())).await
    }

    pub(crate) async fn put(&self, path: &str, body: impl ToString) -> Value {
        accepted(self.request(Method::PUT, path).body(body.to_string())).await
    }

    pub(crate) async fn delete(&self, path: &str) -> Value {
        accepted(self.request(Method::DELETE, path)).await
    }

    /// The detail of a problem with this status.
    pub(crate) async fn refuses(&self, status: u16, request: &str, body: impl ToString) -> String {
        let (method, path) = request.split_once(' ').unwrap();
        refused(status, self.request(method.parse().unwrap(), path).body(body.to_string())).await
    }

    pub(crate) async fn objects(&self) -> Value {
        self.get("/v1/status").await["objects"].take()
    }

    pub(crate) async fn queue(&self) -> Value {
        self.get("/v1/controllers/pods").await["queue"].take()
    }

    pub(crate) async fn lease(&self, query: &str) -> Vec<Value> {
        items(self.post(&format!("/v1/controllers/pods/lease?{query}"), "").await)
    }

    pub(crate) async fn done(&self, request: &Value) -> Value {
        let results = json!([{"id": request["id"], "outcome": "done"}]);
        self.post("/v1/controllers/pods/results", results).await
    }

    pub(crate) async fn subscribe(&self, query: &str) -> Frames {
        let path = format!("/v1/controllers/pods/requests?{query}");
        let response = self.request(Method::GET, &path).send().await.unwrap();
        assert_eq!(response.headers()["content-type"], "application/x-ndjson");
        let mut frames = Frames { response, unread: Vec::new() };
        assert_eq!(frames.next().await, Some(json!({"type": "hello", "blind": []})));
        frames
    }
}

pub(crate) struct Frames {
    pub(crate) response: Response,
    unread: Vec<u8>,
}

impl Frames {
    pub(crate) async fn next(&mut self) -> Option<Value> {
        loop {
            if let Some(end) = self.unread.iter().position(|&byte| byte == b'\n') {
                let line: Vec<u8> = self.unread.drain(..=end).collect();
                return Some(serde_json::from_slice(&line).unwrap());
            }
            self.unread.extend(self.response.chunk().await.unwrap()?);
        }
    }

    /// The next frame other than a heartbeat.
    pub(crate) async fn request(&mut self) -> Option<Value> {
        loop {
            let frame = self.next().await?;
            if frame["type"] != "heartbeat" {
                return Some(frame);
            }
        }
    }
}

pub(crate) async fn accepted(request: RequestBuilder) -> Value {
    let response = request.send().await.unwrap();
    let (status, text) = (response.status(), response.text().await.unwrap());
    assert_eq!(status, 200, "{text}");
    serde_json::from_str(&text).unwrap()
}

pub(crate) async fn refused(status: u16, request: RequestBuilder) -> String {
    let response = request.send().await.unwrap();
    assert_eq!(response.status(), status, "{}", response.url());
    assert_eq!(response.headers()["content-type"], "application/problem+json");
    let problem: Value = response.json().await.unwrap();
    assert_eq!(problem["status"], status);
    problem["detail"].as_str().unwrap().to_owned()
}

pub(crate) async fn soon<T>(future: impl Future<Output = T>) -> T {
    timeout(PATIENCE, future).await.expect("it never happened")
}

pub(crate) async fn eventually(mut condition: impl AsyncFnMut() -> bool) {
    soon(async {
        while !condition().await {
            sleep(Duration::from_millis(5)).await;
        }
    })
    .await;
}

pub(crate) fn items(mut list: Value) -> Vec<Value> {
    serde_json::from_value(list["items"].take()).unwrap()
}

/// The `name` at `pointer` in each of a list's items.
pub(crate) fn names(list: Value, pointer: &str) -> Vec<String> {
    let name = |item: &Value| item.pointer(pointer).unwrap()["name"].as_str().unwrap().to_owned();
    items(list).iter().map(name).collect()
}

pub(crate) fn pod(name: &str, secret: &str) -> Value {
    json!({
        "apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": "shop"},
        "spec": {"volumes": [{"name": "it", "secret": {"secretName": secret}}]},
    })
}

pub(crate) fn secret(name: &str, version: u64) -> Value {
    json!({
        "apiVersion": "v1", "kind": "Secret",
        "metadata": {"name": name, "namespace": "shop", "resourceVersion": version.to_string()},
        "stringData": {"password": format!("hunter{version}")},
    })
}

/// A ConfigMap whose body repeats its name and version.
pub(crate) fn config_map(name: &str, version: u64) -> Value {
    let version = version.to_string();
    json!({
        "apiVersion": "v1", "kind": "ConfigMap",
        "metadata": {"name": name, "namespace": "shop", "resourceVersion": version},
        "data": {"name": name, "version": version},
    })
}

pub(crate) fn deleted(object: Value) -> Value {
    json!({"type": "DELETED", "object": object})
}

/// Output of a real control plane, or the manifests that it was given.
pub(crate) fn sample(file: &str) -> String {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../cli/tests/samples");
    std::fs::read_to_string(format!("{folder}/{file}")).unwrap()
}

/// The text at `pointer` in each item of an array.
pub(crate) fn each<'a>(array: &'a Value, pointer: &str) -> Vec<&'a str> {
    let text = |item: &'a Value| item.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
    array.as_array().unwrap().iter().map(text).collect()
}
