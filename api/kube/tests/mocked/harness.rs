//! A service that watches mocks, seen through its HTTP routes.

use std::fmt::Debug;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::net::TcpListener;
use tokio::time;
use tokio_util::sync::CancellationToken;
use wakegraph_kube::{Clusters, Options};
use wakegraph_server::serve;
use wakegraph_service::Service;
use wakegraph_storage::SledStore;

use crate::mock::{Kind, Mock};

const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) struct Rig {
    pub(crate) mock: Mock,
    pub(crate) service: Service,
    /// At first the mock as the cluster `default`, and only the kinds that are asked for.
    pub(crate) options: Options,
    clusters: Option<Clusters>,
    url: String,
    client: reqwest::Client,
    dir: TempDir,
}

impl Rig {
    /// Ready to watch `kinds`, but not started.
    pub(crate) async fn new(kinds: &[Kind]) -> Self {
        let (mock, dir) = (Mock::start().await, TempDir::new().unwrap());
        let store = Arc::new(SledStore::open(&dir.path().join("store")).unwrap());
        let mut permissions = wakegraph_service::Options::default();
        permissions.allow_nudge = true;
        let service = Service::start(store, permissions).await.unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(serve(service.clone(), listener, CancellationToken::new()));
        #[allow(deprecated, reason = "ring is the provider that the workspace builds")]
        rustls::crypto::ring::default_provider().install_default().ok();
        let client = reqwest::Client::builder().no_proxy().pool_max_idle_per_host(0);
        let (client, options) = (client.build().unwrap(), Options::default());
        let mut rig = Self { mock, service, options, clusters: None, url, client, dir };
        let kubeconfig = rig.write("kubeconfig", &rig.mock.kubeconfig(json!({})));
        rig.options.kubeconfigs = vec![("default".into(), kubeconfig)];
        rig.options.minimal = true;
        rig.options.watch = kinds.iter().map(|kind| name(*kind).parse().unwrap()).collect();
        rig
    }

    /// Watching `kind`, of which there are the objects `names`, and in sync.
    pub(crate) async fn synced(kind: Kind, names: &[&str]) -> Self {
        let mut rig = Self::new(&[kind]).await;
        rig.mock.put(kind, names);
        rig.start().await;
        rig.until_state(kind, "synced").await;
        rig
    }

    /// Replaces a file in one step.
    pub(crate) fn write(&self, name: &str, content: &str) -> PathBuf {
        let (path, draft) = (self.dir.path().join(name), self.dir.path().join("draft"));
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&draft, content).unwrap();
        std::fs::rename(draft, &path).unwrap();
        path
    }

    pub(crate) async fn start(&mut self) {
        let clusters = wakegraph_kube::start(&self.service, self.options.clone()).await;
        self.clusters = Some(clusters.unwrap());
    }

    pub(crate) async fn stop(&mut self) {
        self.clusters.take().unwrap().stop().await;
    }

    pub(crate) async fn send(&self, method: &str, path: &str, body: impl ToString) -> Value {
        let request = self.client.request(method.parse().unwrap(), format!("{}{path}", self.url));
        let response = request.body(body.to_string()).send().await.unwrap();
        let (status, text) = (response.status(), response.text().await.unwrap());
        assert!(status.is_success(), "{text}");
        serde_json::from_str(&text).unwrap_or_default()
    }

    pub(crate) async fn get(&self, path: &str) -> Value {
        self.send("GET", path, "").await
    }

    pub(crate) async fn sources(&self) -> Vec<Value> {
        serde_json::from_value(self.get("/v1/status").await["sources"].take()).unwrap()
    }

    /// Null if the kind is not in the status.
    pub(crate) async fn source(&self, kind: Kind) -> Value {
        self.sources().await.into_iter().find(|it| it["kind"] == kind.kind).unwrap_or_default()
    }

    pub(crate) async fn cluster(&self, name: &str) -> Value {
        let status = self.get("/v1/status").await;
        let mut clusters = status["clusters"].as_array().unwrap().iter();
        clusters.find(|it| it["name"] == name).cloned().unwrap_or_default()
    }

    pub(crate) async fn names(&self, kind: Kind) -> Vec<String> {
        let list = self.get(&format!("/v1/objects?kind={}", name(kind))).await;
        let items = list["items"].as_array().unwrap().iter();
        let mut names: Vec<_> = items.map(|it| it["name"].as_str().unwrap().to_owned()).collect();
        names.sort();
        names
    }

    pub(crate) async fn until_state(&self, kind: Kind, state: &str) -> Value {
        until(async || self.source(kind).await, |source| source["state"] == state).await
    }

    pub(crate) async fn until_names(&self, kind: Kind, names: &[&str]) {
        until(async || self.names(kind).await, |held| held == names).await;
    }

    pub(crate) async fn until_requests(&self, pattern: &str, count: usize) {
        until(async || self.mock.requests(pattern).len(), |seen| *seen >= count).await;
    }
}

fn name(kind: Kind) -> String {
    format!("{}.{}", kind.kind, kind.api_version.split_once('/').unwrap_or_default().0)
}

#[track_caller]
pub(crate) fn until<T: Debug>(
    look: impl AsyncFn() -> T,
    holds: impl Fn(&T) -> bool,
) -> impl Future<Output = T> {
    let (caller, began) = (std::panic::Location::caller(), Instant::now());
    async move {
        loop {
            let seen = look().await;
            if holds(&seen) {
                return seen;
            }
            assert!(began.elapsed() < PATIENCE, "{caller}: still {seen:?}");
            time::sleep(Duration::from_millis(20)).await;
        }
    }
}

/// Moves the clock of every deadline and delay.
pub(crate) async fn skip(seconds: u64) {
    time::pause();
    time::advance(Duration::from_secs(seconds)).await;
    time::resume();
}
