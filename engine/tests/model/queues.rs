//! What the engine owes its workers, and what else it is allowed to deliver.

use std::collections::{BTreeMap, BTreeSet};

use wakegraph_protocol::ReconcileRequest;

use crate::objects::{Event, Kind, Text, Version};
use crate::wakes::{Key, Wakes};

/// For each cluster and kind, the least version that a request's `after` may give.
type Floors = BTreeMap<(Text, Kind), u64>;

#[derive(Default)]
pub(crate) struct Queues {
    owed: BTreeMap<Key, Floors>,
    allowed: BTreeSet<Key>,
    /// With the id of the lease.
    leased: BTreeMap<Key, (String, Floors)>,
}

impl Queues {
    pub(crate) fn add(&mut self, wakes: &Wakes) {
        for &key in wakes.must.keys() {
            self.owed.entry(key).or_default();
        }
        self.allowed.extend(&wakes.may);
    }

    pub(crate) fn add_for(&mut self, event: &Event, wakes: &Wakes) {
        self.add(wakes);
        if let Version::Number(version) = event.version {
            let collection = (event.id.cluster, event.id.kind);
            self.received(collection, version);
            for key in wakes.must.keys() {
                self.owed.entry(*key).or_default().insert(collection, version);
            }
        }
    }

    /// `after` is no newer than the last version received, which can go back.
    pub(crate) fn received(&mut self, collection: (Text, Kind), version: u64) {
        for floor in self.floors().filter_map(|floors| floors.get_mut(&collection)) {
            *floor = version.min(*floor);
        }
    }

    pub(crate) fn forget(&mut self, cluster: Text) {
        self.drop_where(|key| key.1.cluster == cluster);
        self.floors().for_each(|floors| floors.retain(|collection, _| collection.0 != cluster));
    }

    pub(crate) fn drop_where(&mut self, gone: impl Fn(&Key) -> bool) {
        self.owed.retain(|key, _| !gone(key));
        self.allowed.retain(|key| !gone(key));
        self.leased.retain(|key, _| !gone(key));
    }

    /// Checks all that the engine had ready, and leases it.
    pub(crate) fn deliver(&mut self, requests: Vec<(Text, ReconcileRequest)>) {
        for (controller, request) in requests {
            let is_it = |key: &&Key| key.0 == controller && key.1.to_ref() == request.object;
            let Some(&key) = self.owed.keys().chain(&self.allowed).find(is_it) else {
                panic!("forbidden wake of {controller}: {request:#?}");
            };
            let floors = self.owed.remove(&key).unwrap_or_default();
            check_after(&request, &floors);
            self.allowed.remove(&key);
            let earlier = self.leased.insert(key, (request.id, floors));
            assert!(earlier.is_none(), "{key:?} is leased twice");
        }
        let missed: Vec<_> = self.owed.keys().filter(|k| !self.leased.contains_key(k)).collect();
        assert!(missed.is_empty(), "missed wakes: {missed:?}");
        self.allowed.retain(|key| self.leased.contains_key(key));
    }

    /// Ends every lease, and gives their ids. What is not `done` is owed again.
    pub(crate) fn end_leases(&mut self, done: bool) -> Vec<(Key, String)> {
        let mut ids = Vec::new();
        for (key, (id, floors)) in std::mem::take(&mut self.leased) {
            if !done {
                let owed = self.owed.entry(key).or_default();
                *owed = floors.into_iter().chain(std::mem::take(owed)).collect();
            }
            ids.push((key, id));
        }
        ids
    }

    fn floors(&mut self) -> impl Iterator<Item = &mut Floors> {
        self.owed.values_mut().chain(self.leased.values_mut().map(|(_, floors)| floors))
    }
}

fn check_after(request: &ReconcileRequest, floors: &Floors) {
    for (&(cluster, kind), &floor) in floors {
        let after = request.after.iter().find(|a| a.cluster == cluster && a.kind == kind.name);
        let version = after.map(|after| after.resource_version.parse::<u64>().unwrap());
        assert!(
            version >= Some(floor),
            "`after` lacks {kind:?} {floor} of {cluster}: {request:#?}"
        );
    }
}
