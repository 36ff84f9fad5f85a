//! The stand-in's objects, and the watches on them.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use foldhash::HashMap;
use futures_util::stream::{self, Stream, StreamExt};
use parking_lot::Mutex;
use tokio::sync::watch::Sender;

use super::encoding::Encoder;
use super::object::{Change, Id, Object, Resource, Sort};

/// A watch writes what has gathered, up to about this many bytes at a time.
const CHUNK: usize = 64 << 10;
/// Far more events than sockets and a side's buffers hold, so that any watch can resume.
const HISTORY: usize = 200_000;

/// Its vectors go by the position of a kind.
pub(super) struct Cluster {
    pub(super) resources: Vec<Resource>,
    version: AtomicU64,
    collections: Vec<Sender<Collection>>,
    /// The index of each object that was there at first.
    indexes: HashMap<Id, usize>,
    /// The version up to which a watch has been served. `None` if there is no watch.
    served: Sender<Vec<Option<u64>>>,
    /// The version and the objects of the latest list.
    listed: Vec<Mutex<(u64, Vec<Object>)>>,
}

pub(super) struct Page {
    pub(super) version: u64,
    /// The token of the next page. It is empty on the last.
    pub(super) next: String,
    pub(super) items: Vec<Object>,
}

#[derive(Default)]
struct Collection {
    objects: Vec<Option<Object>>,
    /// Holds every change after the version `floor`.
    log: VecDeque<(Sort, Object)>,
    floor: u64,
}

impl Collection {
    fn set(&mut self, Change { sort, object, .. }: &Change) {
        self.objects.resize(self.objects.len().max(object.index + 1), None);
        self.objects[object.index] = (*sort != Sort::Deletion).then(|| object.clone());
    }

    fn current(&self) -> Vec<Object> {
        self.objects.iter().flatten().cloned().collect()
    }

    fn version(&self) -> u64 {
        self.log.back().map_or(self.floor, |(_, object)| object.version)
    }
}

impl Cluster {
    pub(super) fn new(resources: Vec<Resource>, objects: &[Change]) -> Arc<Self> {
        let mut collections: Vec<_> = resources.iter().map(|_| Collection::default()).collect();
        for change in objects {
            let collection = &mut collections[change.object.resource.position()];
            collection.set(change);
            collection.floor = change.object.version;
        }
        Arc::new(Self {
            version: objects.last().map_or(0, |it| it.object.version).into(),
            collections: collections.into_iter().map(Sender::new).collect(),
            indexes: objects.iter().map(|it| (it.object.id, it.object.index)).collect(),
            served: Sender::new(vec![None; resources.len()]),
            listed: resources.iter().map(|_| Mutex::default()).collect(),
            resources,
        })
    }

    pub(super) fn version(&self) -> u64 {
        self.version.load(Relaxed)
    }

    pub(super) fn apply(&self, change: Change) {
        self.version.store(change.object.version, Relaxed);
        self.collection(change.object.resource).send_modify(|collection| {
            collection.set(&change);
            collection.log.push_back((change.sort, change.object));
            if collection.log.len() > HISTORY {
                collection.floor = collection.log.pop_front().expect("it is long").1.version;
            }
        });
    }

    /// Waits until all kinds are watched, and every change is on its way.
    pub(super) async fn served(&self) {
        let newest: Vec<_> =
            self.collections.iter().map(|it| Some(it.borrow().version())).collect();
        let done = |served: &Vec<_>| served.iter().zip(&newest).all(|(one, new)| one >= new);
        self.served.subscribe().wait_for(done).await.expect("the sender is here");
    }

    /// For when the side that held them has been killed.
    pub(super) fn forget_watches(&self) {
        self.served.send_modify(|served| served.fill(None));
    }

    /// Finds only the objects that were there at first.
    pub(super) fn get(&self, resource: Resource, id: Id) -> Option<Object> {
        let collection = self.collection(resource).borrow();
        collection.objects.get(*self.indexes.get(&id)?)?.clone().filter(|object| object.id == id)
    }

    /// A page of the objects as they were at the list's first page, which has an empty `token`.
    /// A token expires when a later list of its kind starts at another version.
    pub(super) fn list(&self, resource: Resource, token: &str, limit: usize) -> Option<Page> {
        let (version, objects) = &mut *self.listed[resource.position()].lock();
        let offset: usize = if token.is_empty() {
            (*version, *objects) = (self.version(), self.collection(resource).borrow().current());
            0
        } else {
            token.strip_prefix(&format!("{version}-"))?.parse().ok()?
        };
        let end = offset.saturating_add(limit).min(objects.len());
        let next = if end < objects.len() { format!("{version}-{end}") } else { String::new() };
        Some(Page { version: *version, next, items: objects.get(offset..end)?.to_vec() })
    }

    pub(super) fn remembers(&self, resource: Resource, version: u64) -> bool {
        version >= self.collection(resource).borrow().floor
    }

    /// An `ADDED` for each current object and, for a streaming list, the bookmark after them.
    pub(super) fn current(
        &self,
        resource: Resource,
        mut encoder: Encoder,
        bookmark: bool,
    ) -> impl Stream<Item = Vec<u8>> + use<> {
        let end = bookmark.then(|| encoder.end_of_list(self.version()));
        let objects = self.collection(resource).borrow().current();
        let added = stream::iter(objects).chunks(10).map(move |objects| {
            let mut out = Vec::with_capacity(2 * CHUNK);
            objects.iter().for_each(|object| encoder.event(&mut out, "ADDED", object));
            out
        });
        added.chain(stream::iter(end))
    }

    /// The changes after `version`. It ends only if its reader falls behind the log.
    pub(super) fn watch(
        self: Arc<Self>,
        resource: Resource,
        encoder: Encoder,
        version: u64,
    ) -> impl Stream<Item = Vec<u8>> {
        stream::unfold(
            (self, encoder, version),
            move |(cluster, mut encoder, version)| async move {
                let (chunk, version) = cluster.next_chunk(resource, &mut encoder, version).await?;
                Some((chunk, (cluster, encoder, version)))
            },
        )
    }

    async fn next_chunk(
        &self,
        resource: Resource,
        encoder: &mut Encoder,
        mut version: u64,
    ) -> Option<(Vec<u8>, u64)> {
        self.served.send_modify(|served| served[resource.position()] = Some(version));
        let mut collection = self.collection(resource).subscribe();
        let collection = collection.wait_for(|it| it.version() > version).await.ok()?;
        if version < collection.floor {
            return None;
        }
        let first = collection.log.partition_point(|(_, object)| object.version <= version);
        let mut out = Vec::with_capacity(2 * CHUNK);
        for (sort, object) in collection.log.range(first..) {
            encoder.event(&mut out, sort.verb(), object);
            version = object.version;
            if out.len() >= CHUNK {
                break;
            }
        }
        Some((out, version))
    }

    fn collection(&self, resource: Resource) -> &Sender<Collection> {
        &self.collections[resource.position()]
    }
}
