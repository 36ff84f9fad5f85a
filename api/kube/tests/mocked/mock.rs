//! A small API server on a loopback port, whose answers a test can override.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::extract::{Query, State};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::time::Instant;

/// Lists come in pages this short, whatever their limit.
const PAGE: usize = 2;

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Kind {
    pub(crate) api_version: &'static str,
    pub(crate) kind: &'static str,
    pub(crate) plural: &'static str,
}

pub(crate) const fn kind(
    api_version: &'static str,
    kind: &'static str,
    plural: &'static str,
) -> Kind {
    Kind { api_version, kind, plural }
}

pub(crate) const SECRETS: Kind = kind("v1", "Secret", "secrets");
pub(crate) const PODS: Kind = kind("v1", "Pod", "pods");
pub(crate) const NODES: Kind = kind("v1", "Node", "nodes");
pub(crate) const WIDGETS: Kind = kind("example.com/v1", "Widget", "widgets");

impl Kind {
    fn group_version(&self) -> (&'static str, &'static str) {
        self.api_version.split_once('/').unwrap_or(("", self.api_version))
    }

    fn root(&self) -> String {
        let prefix = if self.api_version.contains('/') { "apis" } else { "api" };
        format!("/{prefix}/{}", self.api_version)
    }
}

#[derive(Clone)]
pub(crate) enum Reply {
    Status(u16),
    /// 429, with this Retry-After.
    Busy(u64),
    Json(u16, Value),
    /// 200, with this many spaces.
    Blank(usize),
    Never,
}

#[derive(Clone)]
pub(crate) struct Request {
    /// Such as `GET /api/v1/pods?limit=500`.
    pub(crate) line: String,
    pub(crate) at: Instant,
    pub(crate) headers: HeaderMap,
    pub(crate) body: String,
}

#[derive(Default)]
pub(crate) struct World {
    pub(crate) uid: String,
    pub(crate) version: u64,
    pub(crate) kinds: Vec<Kind>,
    /// Discovery is not aggregated.
    pub(crate) legacy: bool,
    /// A group that aggregated discovery shows as stale and empty.
    pub(crate) stale: Option<&'static str>,
    /// By plural, then name. All are in the namespace `default`.
    pub(crate) objects: BTreeMap<&'static str, BTreeMap<String, Value>>,
    pub(crate) history: Vec<(&'static str, u64, String)>,
    pub(crate) watches: Vec<(&'static str, UnboundedSender<String>)>,
    pub(crate) scripts: Vec<(&'static str, usize, Reply)>,
    pub(crate) requests: Vec<Request>,
}

#[derive(Clone)]
pub(crate) struct Mock {
    world: Arc<Mutex<World>>,
    port: u16,
}

impl Mock {
    pub(crate) async fn start() -> Self {
        let kinds = vec![SECRETS, PODS, NODES, WIDGETS];
        let world = World { uid: "first".into(), version: 100, kinds, ..World::default() };
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = listener.local_addr().unwrap().port();
        let mock = Self { world: Arc::new(Mutex::new(world)), port };
        let app = Router::new().fallback(handle).with_state(mock.clone());
        tokio::spawn(async { axum::serve(listener, app).await.unwrap() });
        mock
    }

    pub(crate) fn kubeconfig(&self, user: Value) -> String {
        let server = format!("http://127.0.0.1:{}", self.port);
        let cluster = json!({"server": server, "insecure-skip-tls-verify": true});
        let config = json!({
            "current-context": "mock",
            "contexts": [{"name": "mock", "context": {"cluster": "mock", "user": "mock"}}],
            "clusters": [{"name": "mock", "cluster": cluster}],
            "users": [{"name": "mock", "user": user}],
        });
        config.to_string()
    }

    pub(crate) fn world(&self) -> MutexGuard<'_, World> {
        self.world.lock()
    }

    /// Answers the next `times` requests whose line holds `pattern`.
    pub(crate) fn script(&self, pattern: &'static str, times: usize, reply: Reply) {
        self.world().scripts.push((pattern, times, reply));
    }

    pub(crate) fn always(&self, pattern: &'static str, reply: Reply) {
        self.script(pattern, usize::MAX, reply);
    }

    pub(crate) fn heal(&self) {
        self.world().scripts.clear();
    }

    pub(crate) fn requests(&self, pattern: &str) -> Vec<Request> {
        self.world().requests.iter().filter(|it| it.line.contains(pattern)).cloned().collect()
    }

    /// How many full lists of a kind were begun.
    pub(crate) fn lists(&self, kind: Kind) -> usize {
        let pages = self.requests(&format!("/{}?limit=500", kind.plural));
        pages.iter().filter(|page| !page.line.contains("continue")).count()
    }

    pub(crate) fn put(&self, kind: Kind, names: &[&str]) {
        names.iter().for_each(|name| self.put_spec(kind, name, json!({})));
    }

    pub(crate) fn put_spec(&self, kind: Kind, name: &str, spec: Value) {
        let mut world = self.world();
        world.version += 1;
        let (version, object) = (world.version, object(kind, name, world.version, spec));
        let line = format!("{}\n", json!({"type": "MODIFIED", "object": object}));
        world.objects.entry(kind.plural).or_default().insert(name.into(), object);
        world.history.push((kind.plural, version, line.clone()));
        drop(world);
        self.send(kind, &line);
    }

    /// Removes an object with no event, as in a gap.
    pub(crate) fn lose(&self, kind: Kind, name: &str) {
        self.world().objects.get_mut(kind.plural).unwrap().remove(name).unwrap();
    }

    /// Writes to the open watches of a kind.
    pub(crate) fn send(&self, kind: Kind, text: &str) {
        for (_, watch) in self.world().watches.iter().filter(|it| it.0 == kind.plural) {
            watch.send(text.into()).ok();
        }
    }

    pub(crate) fn expire(&self, kind: Kind) {
        let status = json!({"kind": "Status", "code": 410, "message": "too old"});
        self.send(kind, &format!("{}\n", json!({"type": "ERROR", "object": status})));
    }

    pub(crate) fn end_watches(&self) {
        self.world().watches.clear();
    }
}

pub(crate) fn object(kind: Kind, name: &str, version: u64, spec: Value) -> Value {
    let namespace = (kind != NODES).then_some("default");
    let metadata =
        json!({"name": name, "namespace": namespace, "resourceVersion": version.to_string()});
    json!({"apiVersion": kind.api_version, "kind": kind.kind, "metadata": metadata, "spec": spec})
}

type Parameters = BTreeMap<String, String>;

async fn handle(
    State(mock): State<Mock>,
    method: Method,
    uri: Uri,
    Query(query): Query<Parameters>,
    headers: HeaderMap,
    body: String,
) -> Response {
    let line = format!("{method} {uri}");
    let scripted = {
        let mut world = mock.world();
        world.requests.push(Request { line: line.clone(), at: Instant::now(), headers, body });
        let script = world.scripts.iter_mut().find(|it| it.1 > 0 && line.contains(it.0));
        script.map(|(_, times, reply)| {
            *times -= 1;
            reply.clone()
        })
    };
    match scripted {
        Some(Reply::Status(code)) => reply(code, json!({"message": "as scripted"})),
        Some(Reply::Json(code, body)) => reply(code, body),
        Some(Reply::Busy(seconds)) => {
            (StatusCode::TOO_MANY_REQUESTS, [("retry-after", seconds.to_string())]).into_response()
        }
        Some(Reply::Blank(bytes)) => " ".repeat(bytes).into_response(),
        Some(Reply::Never) => std::future::pending().await,
        None if method == Method::PATCH => reply(200, json!({})),
        None => mock.world().get(uri.path(), &query),
    }
}

fn reply(code: u16, body: Value) -> Response {
    (StatusCode::from_u16(code).unwrap(), body.to_string()).into_response()
}

impl World {
    fn get(&mut self, path: &str, query: &Parameters) -> Response {
        let system = json!({"metadata": {"uid": self.uid}});
        let metadata = json!({"resourceVersion": self.version.to_string()});
        let collection = self.kinds.iter().copied().find(|kind| {
            let rest = path.strip_prefix(&kind.root());
            rest.is_some_and(|rest| rest.ends_with(&format!("/{}", kind.plural)))
        });
        let body = match (path, collection) {
            ("/readyz", _) => Some(json!("ok")),
            ("/api/v1/namespaces", _) => Some(json!({"metadata": metadata, "items": [system]})),
            ("/api/v1/namespaces/kube-system", _) => Some(system),
            (_, Some(kind)) if query.contains_key("watch") => return self.watch(kind, query),
            (_, Some(kind)) => Some(self.list(kind, path, query)),
            ("/api" | "/apis", _) if !self.legacy => Some(self.aggregated(path == "/api")),
            _ => self.legacy(path),
        };
        body.map_or_else(|| (StatusCode::NOT_FOUND, "404").into_response(), |it| reply(200, it))
    }

    fn list(&self, kind: Kind, path: &str, query: &Parameters) -> Value {
        let is_elsewhere = path.contains("/namespaces/") && !path.contains("/default/");
        let all = self.objects.get(kind.plural).filter(|_| !is_elsewhere);
        let all: Vec<_> = all.into_iter().flat_map(BTreeMap::values).collect();
        let start: usize = query.get("continue").map_or(0, |it| it[4..].parse().unwrap());
        let token = (start + PAGE < all.len()).then(|| format!("a+b={}", start + PAGE));
        json!({
            "apiVersion": kind.api_version,
            "kind": format!("{}List", kind.kind),
            "metadata": {
                "resourceVersion": self.version.to_string(),
                "continue": token.unwrap_or_default(),
            },
            "items": Vec::from_iter(all.iter().skip(start).take(PAGE)),
        })
    }

    fn watch(&mut self, kind: Kind, query: &Parameters) -> Response {
        let from: u64 = query["resourceVersion"].parse().unwrap();
        let (sender, mut receiver) = unbounded_channel();
        for (_, _, line) in self.history.iter().filter(|it| it.0 == kind.plural && it.1 > from) {
            sender.send(line.clone()).unwrap();
        }
        self.watches.push((kind.plural, sender));
        let lines = stream::poll_fn(move |cx| {
            receiver.poll_recv(cx).map(|line| line.map(Ok::<_, Infallible>))
        });
        Body::from_stream(lines).into_response()
    }

    /// Each group's versions, in the order of `kinds`.
    fn groups(&self) -> BTreeMap<&'static str, Vec<&'static str>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (group, version) in self.kinds.iter().map(Kind::group_version) {
            let versions = groups.entry(group).or_default();
            versions.extend(Some(version).filter(|it| !versions.contains(it)));
        }
        groups
    }

    fn aggregated(&self, core: bool) -> Value {
        let version = |group, version| {
            if self.stale == Some(group) {
                return json!({"version": version, "freshness": "Stale"});
            }
            let kinds = self.kinds.iter().filter(|kind| kind.group_version() == (group, version));
            let resources = kinds.map(|kind| {
                json!({
                    "resource": kind.plural,
                    "responseKind": {"group": "", "version": "", "kind": kind.kind},
                    "scope": if *kind == NODES { "Cluster" } else { "Namespaced" },
                    "verbs": ["list", "watch"],
                })
            });
            json!({"version": version, "resources": Vec::from_iter(resources)})
        };
        let groups = self.groups().into_iter().filter(|(group, _)| group.is_empty() == core);
        let items = groups.map(|(group, versions)| {
            let versions = Vec::from_iter(versions.into_iter().map(|it| version(group, it)));
            json!({"metadata": {"name": group}, "versions": versions})
        });
        json!({"kind": "APIGroupDiscoveryList", "items": Vec::from_iter(items)})
    }

    fn legacy(&self, path: &str) -> Option<Value> {
        // The preferred version is listed last, and each kind after entries that are not it.
        let mut groups = self.groups().into_iter().skip(1).map(|(name, versions)| {
            let versions = Vec::from_iter(versions.iter().rev().map(|it| json!({"version": it})));
            json!({"name": name, "preferredVersion": versions.last(), "versions": versions})
        });
        let kinds = self.kinds.iter().filter(|kind| kind.root() == path);
        let resources = Vec::from_iter(kinds.flat_map(|kind| {
            let entry = |name: &str, verbs: &[&str]| {
                json!({"name": name, "kind": kind.kind, "namespaced": *kind != NODES, "verbs": verbs})
            };
            let both = ["list", "watch"];
            [entry("a/status", &both), entry("reviews", &["list"]), entry(kind.plural, &both)]
        }));
        match path {
            "/api" => Some(json!({"kind": "APIVersions", "versions": ["v1"]})),
            "/apis" => Some(json!({"kind": "APIGroupList", "groups": Vec::from_iter(groups)})),
            _ if !resources.is_empty() => Some(json!({"resources": resources})),
            _ => groups.find(|group| path.strip_prefix("/apis/") == group["name"].as_str()),
        }
    }
}
