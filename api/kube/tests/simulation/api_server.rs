//! The simulated cluster's HTTP interface, as a client that opens no socket.

use std::collections::HashMap;
use std::convert::Infallible;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use futures_util::stream;
use http::{Method, Request, Response};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::Frame;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::time::{Instant, sleep, timeout_at};

use crate::cluster::Cluster;
use crate::objects::{GROUP, Kind, parse_name};
use crate::world::Shared;

/// A server may give fewer items than were asked for.
const PAGE_ITEMS: usize = 2;

type Reply = Response<UnsyncBoxBody<Bytes, Infallible>>;
type Query<'a> = HashMap<&'a str, &'a str>;

pub(crate) fn client(world: &Shared) -> kube::Client {
    let world = world.clone();
    kube::Client::new(tower::service_fn(move |request| answer(world.clone(), request)), "default")
}

fn reply(code: u16, body: &Value) -> Reply {
    let body = Full::from(body.to_string()).boxed_unsync();
    Response::builder().status(code).body(body).unwrap()
}

fn status(code: u16) -> Value {
    json!({"apiVersion": "v1", "kind": "Status", "code": code, "message": "simulated"})
}

fn refusal(code: u16) -> Reply {
    reply(code, &status(code))
}

async fn answer(world: Shared, request: Request<kube::client::Body>) -> Result<Reply, String> {
    sleep(Duration::from_millis(fastrand::u64(..4))).await;
    if world.lock().cluster.is_down {
        return Err("connection refused".into());
    }
    let (head, body) = request.into_parts();
    let pairs = head.uri.query().unwrap_or_default().split('&');
    let query = Query::from_iter(pairs.filter_map(|pair| pair.split_once('=')));
    let segments = Vec::from_iter(head.uri.path().split('/').skip(1));
    let (is_custom, version, plural, name) = match segments[..] {
        ["api", "v1", "namespaces"] => return Ok(identity(&world.lock().cluster)),
        ["api", version, plural] => (false, version, plural, None),
        ["apis", GROUP, version, plural] => (true, version, plural, None),
        ["apis", GROUP, version, "namespaces", "default", plural, name] => {
            (true, version, plural, Some(name))
        }
        _ => return Ok(discovery(&world.lock().cluster, &segments)),
    };
    let kind =
        Kind::ALL.into_iter().find(|it| it.is_custom() == is_custom && it.plural() == plural);
    let Some(kind) = kind.filter(|&kind| world.lock().cluster.serves(kind, version)) else {
        return Ok(refusal(404));
    };
    let weather = world.lock().cluster.weather.get(&kind).copied().unwrap_or_default();
    if let Some(code) = weather.refusal {
        return Ok(refusal(code));
    }
    Ok(match name {
        Some(name) => {
            assert_eq!((&head.method, kind), (&Method::PATCH, Kind::Widget));
            let patch = serde_json::from_slice(&body.collect_bytes().await.unwrap()).unwrap();
            match world.lock().patch_widget(parse_name(name), version, &patch) {
                true => reply(200, &json!({})),
                false => reply(404, &json!({"details": {"name": name}})),
            }
        }
        None if query.contains_key("watch") => Watch::open(&world, kind, version, &query),
        None => {
            let cuts = world.lock().cluster.cuts[kind as usize];
            // A slow list is as of its start or of its end.
            let (before, after) = (weather.list_delay, Duration::ZERO);
            let (before, after) = if fastrand::bool() { (before, after) } else { (after, before) };
            sleep(before).await;
            let page = list(&mut world.lock().cluster, kind, version, &query);
            sleep(after).await;
            let mut world = world.lock();
            if world.cluster.cuts[kind as usize] != cuts {
                return Err("connection reset".into());
            }
            world.note(format_args!("list {kind:?} {}", head.uri.query().unwrap_or_default()));
            page
        }
    })
}

fn identity(cluster: &Cluster) -> Reply {
    let version = cluster.etcd(Kind::Pod).version.to_string();
    let namespace = json!({"metadata": {"uid": cluster.uid.to_string()}});
    reply(200, &json!({"metadata": {"resourceVersion": version}, "items": [namespace]}))
}

fn discovery(cluster: &Cluster, path: &[&str]) -> Reply {
    let kinds = |group: &str, version: &str| {
        let in_group = Kind::ALL.into_iter().filter(|it| it.is_custom() == (group == GROUP));
        Vec::from_iter(in_group.filter(|&kind| cluster.serves(kind, version)))
    };
    let versions = |group: &str| {
        Vec::from_iter(["v2", "v1"].into_iter().filter(|it| !kinds(group, it).is_empty()))
    };
    let aggregated = |group: &str| {
        let resource = |kind: Kind| {
            json!({
                "resource": kind.plural(),
                "responseKind": {"kind": format!("{kind:?}")},
                "scope": "Namespaced",
                "verbs": ["list", "watch"],
            })
        };
        let versions = Value::from_iter(versions(group).into_iter().map(|version| {
            let resources = Value::from_iter(kinds(group, version).into_iter().map(resource));
            json!({"version": version, "resources": resources})
        }));
        let group = json!({"metadata": {"name": group}, "versions": versions});
        json!({"kind": "APIGroupDiscoveryList", "items": [group]})
    };
    let legacy = |group: &str, version: &str| {
        let resource = |kind: Kind| {
            let stored = Sha256::digest(format!("{group}/v1/{kind:?}"));
            json!({
                "name": kind.plural(),
                "kind": format!("{kind:?}"),
                "namespaced": true,
                "verbs": ["list", "watch"],
                "storageVersionHash": BASE64_STANDARD.encode(&stored[..8]),
            })
        };
        json!({"resources": Value::from_iter(kinds(group, version).into_iter().map(resource))})
    };
    let document = match path {
        ["readyz"] => json!("ok"),
        ["api"] => aggregated(""),
        ["apis"] => aggregated(GROUP),
        ["api", "v1"] => legacy("", "v1"),
        ["apis", GROUP, version] => legacy(GROUP, version),
        ["apis", GROUP] => {
            let versions = versions(GROUP).into_iter().map(|it| json!({"version": it}));
            json!({"name": GROUP, "versions": Value::from_iter(versions)})
        }
        _ => return refusal(404),
    };
    reply(200, &document)
}

fn list(cluster: &mut Cluster, kind: Kind, api_version: &str, query: &Query<'_>) -> Reply {
    let (version, mut items) = match query.get("continue") {
        Some(token) => match cluster.lists.get(&token.parse().unwrap()) {
            Some(rest) => rest.clone(),
            None => return refusal(410),
        },
        None => {
            let items = cluster.of_kind(kind).map(|(key, object)| (key, object.clone()));
            (cluster.etcd(kind).version, items.collect())
        }
    };
    let mut metadata = json!({"resourceVersion": version.to_string()});
    if items.len() > PAGE_ITEMS {
        let token = cluster.next_id();
        cluster.lists.insert(token, (version, items.split_off(PAGE_ITEMS)));
        metadata["continue"] = token.to_string().into();
    }
    let list = json!({
        "apiVersion": kind.api_version(api_version),
        "kind": format!("{kind:?}List"),
        "metadata": metadata,
        "items": Vec::from_iter(items.iter().map(|(key, it)| it.to_json(*key, api_version))),
    });
    reply(200, &list)
}

/// An open watch. Like a real one, it takes a version from the future and then says nothing.
struct Watch {
    world: Shared,
    kind: Kind,
    api_version: String,
    /// All events up to this version have been sent.
    sent: u64,
    cuts: u64,
    ends: Instant,
}

impl Watch {
    fn open(world: &Shared, kind: Kind, api_version: &str, query: &Query<'_>) -> Reply {
        let (sent, mut locked) = (query["resourceVersion"].parse().unwrap(), world.lock());
        if sent < locked.cluster.etcd(kind).compacted {
            locked.note(format_args!("watch {kind:?} from {sent}: expired"));
            let line = format!("{}\n", json!({"type": "ERROR", "object": status(410)}));
            return Response::new(Full::from(line).boxed_unsync());
        }
        locked.note(format_args!("watch {kind:?} from {sent}"));
        locked.watches[kind as usize].open += 1;
        let watch = Self {
            world: world.clone(),
            kind,
            api_version: api_version.to_owned(),
            sent,
            cuts: locked.cluster.cuts[kind as usize],
            ends: Instant::now() + Duration::from_secs(query["timeoutSeconds"].parse().unwrap()),
        };
        let frames = stream::unfold(watch, |mut watch| async move {
            let line = timeout_at(watch.ends, watch.next_line()).await.ok()??;
            Some((Ok(Frame::data(Bytes::from(format!("{line}\n")))), watch))
        });
        Response::new(StreamBody::new(frames).boxed_unsync())
    }

    /// `None` once the watch is cut.
    async fn next_line(&mut self) -> Option<Value> {
        let (kind, api_version) = (self.kind, &self.api_version);
        let mut changed = self.world.lock().cluster.changed[kind as usize].subscribe();
        loop {
            let lag = self.world.lock().cluster.weather.get(&kind).map(|it| it.watch_lag);
            if let Some(lag) = lag {
                sleep(lag).await;
            }
            {
                let mut world = self.world.lock();
                if world.cluster.cuts[kind as usize] != self.cuts {
                    return None;
                }
                let etcd = world.cluster.etcd(kind);
                let mut events = etcd.events.iter().filter(|event| event.key.0 == kind);
                if let Some(event) = events.find(|it| it.object.version > self.sent).cloned() {
                    self.sent = event.object.version;
                    world.note(format_args!("send {} {:?} {}", event.verb, event.key, self.sent));
                    let object = event.object.to_json(event.key, api_version);
                    return Some(json!({"type": event.verb, "object": object}));
                }
                if self.sent < etcd.version && fastrand::bool() {
                    self.sent = etcd.version;
                    let object = json!({
                        "apiVersion": kind.api_version(api_version),
                        "kind": format!("{kind:?}"),
                        "metadata": {"resourceVersion": self.sent.to_string()},
                    });
                    return Some(json!({"type": "BOOKMARK", "object": object}));
                }
            }
            changed.changed().await.ok()?;
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let mut world = self.world.lock();
        let now = world.now();
        let watches = &mut world.watches[self.kind as usize];
        (watches.open, watches.last_closed) = (watches.open - 1, Some(now));
    }
}
