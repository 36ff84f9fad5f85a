//! The stand-in's Pods and Secrets, and the watches on them.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytes::Bytes;
use futures_util::stream::{self, Stream, StreamExt};
use parking_lot::Mutex;
use tokio::sync::watch::Sender;

use super::encoding::Encoding;
use super::script::Script;
use crate::workload::{Kind, Object};

/// A watch writes what has gathered, up to about this many bytes at a time.
const CHUNK: usize = 64 << 10;
/// Far more events than sockets and a side's buffers hold, so that any watch can resume.
const HISTORY: usize = 200_000;

pub(super) struct Cluster {
    pub(super) encoding: Encoding,
    version: AtomicU64,
    /// By kind.
    collections: [Sender<Collection>; 2],
    /// By kind, the version up to which a watch has been served. `None` if there is no watch.
    served: Sender<[Option<u64>; 2]>,
    /// By kind, the version and the objects of the latest list.
    listed: [Mutex<(u64, Vec<Bytes>)>; 2],
}

pub(super) struct Page {
    pub(super) version: u64,
    /// The token of the next page. It is empty on the last.
    pub(super) next: String,
    pub(super) items: Vec<Bytes>,
}

#[derive(Default)]
struct Collection {
    bodies: Vec<Bytes>,
    /// Holds every change after the version `floor`.
    log: VecDeque<Object>,
    floor: u64,
}

impl Cluster {
    pub(super) fn new(script: &Script) -> Arc<Self> {
        let collection = |kind| {
            let objects = || script.objects.iter().filter(|object| object.kind == kind);
            Sender::new(Collection {
                bodies: objects().map(|object| object.body.clone()).collect(),
                log: VecDeque::new(),
                floor: objects().map(|object| object.version).max().unwrap_or(0),
            })
        };
        Arc::new(Self {
            encoding: script.encoding,
            version: script.objects.last().map_or(0, |object| object.version).into(),
            collections: Kind::ALL.map(collection),
            served: Sender::default(),
            listed: Default::default(),
        })
    }

    pub(super) fn version(&self) -> u64 {
        self.version.load(Relaxed)
    }

    pub(super) fn apply(&self, change: &Object) {
        self.version.store(change.version, Relaxed);
        self.collections[change.kind as usize].send_modify(|collection| {
            collection.bodies[change.index] = change.body.clone();
            collection.log.push_back(change.clone());
            if collection.log.len() > HISTORY {
                collection.floor = collection.log.pop_front().expect("it is long").version;
            }
        });
    }

    /// Waits until both kinds are watched, and every change is on its way.
    pub(super) async fn served(&self) {
        let newest = self.collections.each_ref().map(|collection| {
            let collection = collection.borrow();
            Some(collection.log.back().map_or(collection.floor, |change| change.version))
        });
        let done = |served: &[_; 2]| served.iter().zip(&newest).all(|(one, new)| one >= new);
        self.served.subscribe().wait_for(done).await.expect("the sender is here");
    }

    /// For when the side that held them has been killed.
    pub(super) fn forget_watches(&self) {
        self.served.send_replace([None; 2]);
    }

    /// A page of the objects as they were at the list's first page, which has an empty `token`.
    /// A token expires when a later list of its kind starts at another version.
    pub(super) fn list(&self, kind: Kind, token: &str, limit: usize) -> Option<Page> {
        let (version, bodies) = &mut *self.listed[kind as usize].lock();
        let offset: usize = if token.is_empty() {
            *version = self.version();
            bodies.clone_from(&self.collections[kind as usize].borrow().bodies);
            0
        } else {
            token.strip_prefix(&format!("{version}-"))?.parse().ok()?
        };
        let end = offset.saturating_add(limit).min(bodies.len());
        let next = if end < bodies.len() { format!("{version}-{end}") } else { String::new() };
        Some(Page { version: *version, next, items: bodies.get(offset..end)?.to_vec() })
    }

    pub(super) fn remembers(&self, kind: Kind, version: u64) -> bool {
        version >= self.collections[kind as usize].borrow().floor
    }

    /// An `ADDED` for each current object and, for a streaming list, the bookmark after them.
    pub(super) fn current(
        &self,
        kind: Kind,
        bookmark: bool,
    ) -> impl Stream<Item = Vec<u8>> + use<> {
        let (encoding, version) = (self.encoding, self.version());
        let bodies = self.collections[kind as usize].borrow().bodies.clone();
        let added = stream::iter(bodies).map(|body| ("ADDED", body));
        let end = bookmark.then(|| ("BOOKMARK", encoding.end_of_list(version).into()));
        added.chain(stream::iter(end)).chunks(10).map(move |events| {
            let mut out = Vec::with_capacity(2 * CHUNK);
            events
                .iter()
                .for_each(|(verb, body)| encoding.event(&mut out, verb, kind.name(), body));
            out
        })
    }

    /// The changes after `version`. It ends only if its reader falls behind the log.
    pub(super) fn watch(self: Arc<Self>, kind: Kind, version: u64) -> impl Stream<Item = Vec<u8>> {
        stream::unfold((self, version), move |(cluster, version)| async move {
            let (chunk, version) = cluster.next_chunk(kind, version).await?;
            Some((chunk, (cluster, version)))
        })
    }

    async fn next_chunk(&self, kind: Kind, mut version: u64) -> Option<(Vec<u8>, u64)> {
        self.served.send_modify(|served| served[kind as usize] = Some(version));
        let mut collection = self.collections[kind as usize].subscribe();
        let is_newer = |it: &Collection| it.log.back().is_some_and(|last| last.version > version);
        let collection = collection.wait_for(is_newer).await.ok()?;
        if version < collection.floor {
            return None;
        }
        let first = collection.log.partition_point(|change| change.version <= version);
        let mut out = Vec::with_capacity(2 * CHUNK);
        for change in collection.log.range(first..) {
            self.encoding.event(&mut out, "MODIFIED", kind.name(), &change.body);
            version = change.version;
            if out.len() >= CHUNK {
                break;
            }
        }
        Some((out, version))
    }
}
