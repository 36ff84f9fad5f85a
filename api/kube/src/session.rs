//! A stretch of time in which a cluster answers, and is known to be the same one.

use std::sync::OnceLock;

use serde::Deserialize;
use tokio::sync::{Mutex, Notify, Semaphore};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::api::Api;
use crate::fault::Fault;

const CONCURRENT_LISTS: usize = 4;
const CONCURRENT_AUDITS: usize = 2;

/// Why a session ended before it was asked to.
#[derive(Clone, Debug)]
pub(crate) enum End {
    Down(Fault),
    /// Another cluster answers at the address.
    Replaced,
    /// The cluster has gone back in time, as when etcd is restored.
    Rewound,
}

pub(crate) struct Session {
    pub(crate) api: Api,
    pub(crate) cluster_id: String,
    /// Cancelled when the session ends. The parent of its tasks' tokens.
    pub(crate) over: CancellationToken,
    pub(crate) lists: Semaphore,
    pub(crate) audits: Semaphore,
    /// Notified when discovery seems to be out of date.
    pub(crate) rediscover: Notify,
    end: OnceLock<End>,
    /// When the last check began, and what it found.
    checked: Mutex<(Instant, Result<Option<u64>, Fault>)>,
}

/// Which cluster answers, and how far it has counted.
pub(crate) struct Identity {
    asked: Instant,
    pub(crate) id: String,
    version: Option<u64>,
}

impl Session {
    pub(crate) fn new(api: Api, identity: Identity, over: CancellationToken) -> Self {
        Self {
            api,
            cluster_id: identity.id,
            over,
            lists: Semaphore::new(CONCURRENT_LISTS),
            audits: Semaphore::new(CONCURRENT_AUDITS),
            rediscover: Notify::new(),
            end: OnceLock::new(),
            checked: Mutex::new((identity.asked, Ok(identity.version))),
        }
    }

    /// Makes sure that the same cluster has answered since `since`, or else ends the session.
    /// Gives the version that the cluster had reached, if it may be read.
    ///
    /// Callers share one request, so all of a cluster's watches can break at little cost.
    pub(crate) async fn confirm(&self, since: Instant) -> Result<Option<u64>, Fault> {
        let mut checked = self.checked.lock().await;
        if self.over.is_cancelled() {
            return Err(Fault::Stopped);
        }
        if checked.0 < since {
            *checked = (Instant::now(), self.check().await);
        }
        checked.1.clone()
    }

    async fn check(&self) -> Result<Option<u64>, Fault> {
        let identity = match identify(&self.api).await {
            // One dead connection in the pool is no reason to end every watch.
            Err(fault) if fault.may_be_outage() && fault.retry_after().is_none() => {
                identify(&self.api).await
            }
            first => first,
        };
        match identity {
            Ok(identity) if identity.id == self.cluster_id => Ok(identity.version),
            Ok(_) => Err(self.end(End::Replaced)),
            Err(busy) if busy.code() == Some(429) => Err(busy),
            Err(fault) => Err(self.end(End::Down(fault))),
        }
    }

    /// Ends the session, and gives the fault for its caller to stop with.
    pub(crate) fn end(&self, end: End) -> Fault {
        self.end.get_or_init(|| end);
        self.over.cancel();
        Fault::Stopped
    }

    pub(crate) fn ended(&self) -> Option<End> {
        self.end.get().cloned()
    }
}

/// An object or a List, as far as it tells of the cluster.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Outline {
    metadata: Metadata,
    items: Option<Vec<Outline>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    uid: String,
    resource_version: String,
}

/// A cluster is known by the uid of its kube-system Namespace or, failing that, by its endpoint.
pub(crate) async fn identify(api: &Api) -> Result<Identity, Fault> {
    // A List also tells the cluster's current version.
    const LIST: &str = "/api/v1/namespaces?fieldSelector=metadata.name%3Dkube-system&limit=1";
    let asked = Instant::now();
    let (namespace, version) = match if_readable(api.json(LIST).await)? {
        Some(Outline { metadata, items }) => {
            (items.into_iter().flatten().next(), metadata.resource_version.parse().ok())
        }
        None => (if_readable(api.json("/api/v1/namespaces/kube-system").await)?, None),
    };
    let id = match namespace {
        Some(namespace) => namespace.metadata.uid,
        None => {
            // A server that is starting forbids what it will allow in a moment.
            ready(api).await?;
            format!("endpoint-{:016x}", api.fingerprint)
        }
    };
    Ok(Identity { asked, id, version })
}

/// The version that the collection at `path` has reached, if that is a number.
pub(crate) async fn current_version(api: &Api, path: &str) -> Result<Option<u64>, Fault> {
    let list: Outline = api.json(&format!("{path}?limit=1")).await?;
    Ok(list.metadata.resource_version.parse().ok())
}

/// Fails if the server says that it is not ready.
pub(crate) async fn ready(api: &Api) -> Result<(), Fault> {
    if_readable(api.probe("/readyz").await).map(drop)
}

/// Takes "forbidden" and "not found" for no answer rather than for faults.
pub(crate) fn if_readable<T>(answer: Result<T, Fault>) -> Result<Option<T>, Fault> {
    match answer {
        Err(Fault::Refused { code: 403 | 404, .. }) => Ok(None),
        answer => answer.map(Some),
    }
}
