//! What the simulated cluster holds, and how it misbehaves.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde_json::json;
use tokio::sync::watch;

use crate::objects::{Content, Key, Kind, Object};

/// Versions rise by this, and the remainder tells histories apart. Two histories that agree on an
/// object's uid and version cannot be told apart by anyone.
const STRIDE: u64 = 16;

#[derive(Clone, Debug)]
pub(crate) struct Event {
    pub(crate) verb: &'static str,
    pub(crate) key: Key,
    pub(crate) object: Object,
}

#[derive(Clone, Default)]
pub(crate) struct Etcd {
    pub(crate) version: u64,
    pub(crate) objects: BTreeMap<Key, Object>,
    pub(crate) events: Vec<Event>,
    /// No watch can start before this version.
    pub(crate) compacted: u64,
    /// The custom kinds that are not installed.
    uninstalled: BTreeSet<Kind>,
    /// Widgets are served in `v2` as well, which discovery prefers.
    has_v2: bool,
}

/// How the API server treats requests for one kind.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Weather {
    pub(crate) refusal: Option<u16>,
    pub(crate) list_delay: Duration,
    pub(crate) watch_lag: Duration,
}

#[derive(Default)]
pub(crate) struct Cluster {
    /// The uid of `kube-system`.
    pub(crate) uid: u64,
    etcds: [Etcd; 2],
    backups: [Etcd; 2],
    restores: u64,
    /// In any history.
    highest_version: u64,
    last_id: u64,
    pub(crate) is_down: bool,
    pub(crate) weather: BTreeMap<Kind, Weather>,
    /// How often each kind's watches have been cut.
    pub(crate) cuts: [u64; Kind::ALL.len()],
    /// The lists that a `continue` token can go on with.
    pub(crate) lists: BTreeMap<u64, (u64, Vec<(Key, Object)>)>,
    pub(crate) changed: [watch::Sender<()>; Kind::ALL.len()],
}

impl Cluster {
    pub(crate) fn etcd(&self, kind: Kind) -> &Etcd {
        &self.etcds[kind.etcd()]
    }

    pub(crate) fn get(&self, key: Key) -> Option<&Object> {
        self.etcd(key.0).objects.get(&key)
    }

    pub(crate) fn of_kind(&self, kind: Kind) -> impl Iterator<Item = (Key, &Object)> {
        self.etcd(kind).objects.range((kind, 0)..=(kind, u8::MAX)).map(|(key, it)| (*key, it))
    }

    pub(crate) fn serves(&self, kind: Kind, api_version: &str) -> bool {
        let etcd = self.etcd(kind);
        let has_version = api_version == "v1" || (kind == Kind::Widget && etcd.has_v2);
        has_version && !etcd.uninstalled.contains(&kind)
    }

    pub(crate) fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    /// Counts a write to the etcd of `kind`, and gives its version.
    fn count(&mut self, kind: Kind) -> u64 {
        let version = &mut self.etcds[kind.etcd()].version;
        *version = (*version / STRIDE + 1) * STRIDE + self.restores % STRIDE;
        self.highest_version = self.highest_version.max(*version);
        *version
    }

    pub(crate) fn count_past(&mut self, kind: Kind) {
        self.etcds[kind.etcd()].version = self.highest_version;
        self.count(kind);
    }

    /// Creates the object, or gives it a new value and perhaps another target.
    pub(crate) fn put(&mut self, key: Key, target: Option<u8>, now: Duration) {
        let value = self.next_id();
        let mut object = self.get(key).cloned().unwrap_or_else(|| Object {
            content: Content { uid: value, value, target: key.1, edited: now },
            version: 0,
            annotations: json!({}),
        });
        (object.content.value, object.content.edited) = (value, now);
        object.content.target = target.unwrap_or(object.content.target);
        if self.serves(key.0, "v1") {
            self.write(if object.version == 0 { "ADDED" } else { "MODIFIED" }, key, object);
        }
    }

    pub(crate) fn annotate(&mut self, key: Key, name: &str, text: &str) {
        if let Some(mut object) = self.get(key).cloned() {
            object.annotations[name] = text.into();
            self.write("MODIFIED", key, object);
        }
    }

    pub(crate) fn delete(&mut self, key: Key) {
        if let Some(object) = self.get(key).cloned() {
            self.write("DELETED", key, object);
        }
    }

    fn write(&mut self, verb: &'static str, key: Key, mut object: Object) {
        object.version = self.count(key.0);
        let etcd = &mut self.etcds[key.0.etcd()];
        match verb {
            "DELETED" => etcd.objects.remove(&key),
            _ => etcd.objects.insert(key, object.clone()),
        };
        etcd.events.push(Event { verb, key, object });
        self.changed[key.0 as usize].send_replace(());
    }

    pub(crate) fn cut_watches(&mut self, kind: Kind) {
        self.cuts[kind as usize] += 1;
        self.changed[kind as usize].send_replace(());
    }

    /// Expires every version but the newest.
    pub(crate) fn compact(&mut self, kind: Kind) {
        self.etcds[kind.etcd()].compacted = self.count(kind);
        self.lists.clear();
    }

    pub(crate) fn set_installed(&mut self, kind: Kind, installed: bool) {
        if installed {
            self.etcds[kind.etcd()].uninstalled.remove(&kind);
            return;
        }
        for key in Vec::from_iter(self.of_kind(kind).map(|(key, _)| key)) {
            self.delete(key);
        }
        self.etcds[kind.etcd()].uninstalled.insert(kind);
        self.cut_watches(kind);
    }

    pub(crate) fn set_v2(&mut self, is_served: bool) {
        self.etcds[Kind::Widget.etcd()].has_v2 = is_served;
        self.cut_watches(Kind::Widget);
    }

    pub(crate) fn back_up(&mut self) {
        self.backups = self.etcds.clone();
    }

    pub(crate) fn restore(&mut self, etcd: usize) {
        self.etcds[etcd] = self.backups[etcd].clone();
        self.restores += 1;
        self.lists.clear();
        Kind::ALL.into_iter().filter(|it| it.etcd() == etcd).for_each(|it| self.cut_watches(it));
    }

    /// Replaces the cluster by a new one, in which objects of the same names are created.
    pub(crate) fn rebuild(&mut self) {
        let old = std::mem::take(&mut self.etcds);
        self.uid = self.next_id();
        self.lists.clear();
        for (key, object) in old.into_iter().flat_map(|etcd| etcd.objects) {
            self.put(key, Some(object.content.target), object.content.edited);
        }
        self.back_up();
        Kind::ALL.into_iter().for_each(|kind| self.cut_watches(kind));
    }
}
