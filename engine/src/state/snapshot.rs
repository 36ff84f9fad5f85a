//! Snapshots: complete lists, which override what is stored and delete what they leave out.

use foldhash::HashSet;
use wakegraph_protocol::IngestReply;

use super::Engine;
use super::after::By;
use super::ingest::Origin;
use crate::graph::{Collection, ObjectId};
use crate::model::{Error, Kind, Time, Version, name_hash};
use crate::prepare::event::{Event, Scope};

/// A snapshot that is being applied: first its pages, and then its deletions.
#[derive(Debug)]
pub struct Snapshot {
    pub(super) scope: Scope,
    /// A watch took it.
    pub(super) is_list: bool,
    /// Hashes of the namespaces and names so far. One table would stall the engine as it grew.
    listed: Vec<HashSet<u64>>,
    /// The newest of their versions.
    newest: u64,
    /// Once the deletions have begun, the stored objects that have yet to be looked at.
    stored: Option<std::vec::IntoIter<ObjectId>>,
    reply: IngestReply,
}

const TABLES: u64 = 16;

impl Snapshot {
    /// Starts a snapshot. Dropping it before its deletions deletes nothing.
    pub fn new(scope: Scope) -> Self {
        let listed = vec![HashSet::default(); TABLES as usize];
        let mut reply = IngestReply::default();
        reply.deleted = Some(0);
        Self { scope, is_list: false, listed, newest: 0, stored: None, reply }
    }

    fn table(&mut self, hash: u64) -> &mut HashSet<u64> {
        &mut self.listed[(hash % TABLES) as usize]
    }

    fn collection(&self) -> Collection {
        Collection {
            cluster: self.scope.cluster.as_str().into(),
            kind: Kind::from(&self.scope.kind),
        }
    }
}

impl Engine {
    /// Applies some of a snapshot's items.
    pub fn ingest_listed(
        &mut self,
        snapshot: &mut Snapshot,
        events: Vec<Event>,
        now: Time,
    ) -> Result<(), Error> {
        self.apply_page(snapshot, events, Origin::Snapshot, now)
    }

    pub(super) fn apply_page(
        &mut self,
        snapshot: &mut Snapshot,
        events: Vec<Event>,
        origin: Origin<'_>,
        now: Time,
    ) -> Result<(), Error> {
        self.check_plans(&events)?;
        let has_items = !events.is_empty();
        for event in events {
            let hash = name_hash(&event.identity.namespace, &event.identity.name);
            snapshot.table(hash).insert(hash);
            snapshot.newest = snapshot.newest.max(event.version.number().unwrap_or(0));
            self.apply(event, origin, now).count(&mut snapshot.reply);
        }
        // An item that went back has rewound its collection, perhaps to before an earlier item.
        if has_items {
            self.receive(snapshot.collection(), snapshot.newest, By::Event, false);
        }
        Ok(())
    }

    /// Deletes some of what a complete snapshot left out, and says whether that was the last.
    /// `version` is the List's.
    pub fn delete_unlisted(
        &mut self,
        snapshot: &mut Snapshot,
        version: &Version,
        now: Time,
    ) -> bool {
        let stage = self.stage(&snapshot.scope).filter(|_| snapshot.is_list).cloned();
        let origin = stage.as_ref().and_then(|it| it.origin()).unwrap_or(Origin::Snapshot);
        let (collection, namespace) = (snapshot.collection(), snapshot.scope.namespace.clone());
        let mut stored = snapshot.stored.take().unwrap_or_else(|| {
            let Collection { cluster, kind } = &collection;
            self.graph.candidates_of_kind(kind, Some(cluster), namespace.as_deref()).into_iter()
        });
        let end = self.effort.this_turn + self.effort.slice;
        while self.effort.this_turn < end
            && let Some(id) = stored.next()
        {
            self.effort.this_turn += 1;
            let unlisted = self.graph.get(id).filter(|it| {
                let hash = name_hash(it.namespace(), it.name());
                it.exists()
                    && **it.collection() == collection
                    && namespace.as_ref().is_none_or(|own| own == it.namespace())
                    && !snapshot.table(hash).contains(&hash)
            });
            if let Some(identity) = unlisted.map(|object| object.identity()) {
                self.apply(Event { identity, version: version.clone(), upsert: None }, origin, now);
                *snapshot.reply.deleted.get_or_insert(0) += 1;
            }
        }
        snapshot.stored.insert(stored).len() == 0
    }

    /// Ends a complete snapshot, with whatever deletions it has left.
    pub fn finish_snapshot(
        &mut self,
        mut snapshot: Snapshot,
        version: &Version,
        now: Time,
    ) -> IngestReply {
        while !self.delete_unlisted(&mut snapshot, version, now) {}
        self.wake_early_readers(&snapshot.scope, snapshot.is_list, version, now);
        // A whole list says where its cluster stands, even if that is lower than before.
        let rewound = snapshot.scope.namespace.is_none() && version.number().is_some();
        let newest = snapshot.newest.max(version.number().unwrap_or(0));
        self.receive(snapshot.collection(), newest, By::List, rewound);
        snapshot.reply
    }
}
