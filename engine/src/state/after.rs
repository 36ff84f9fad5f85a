//! Which versions a worker's cache must have reached.
//!
//! The change that wakes an object is not always enough. A pool gets room, and then a claim is made
//! for it: only the claim's creation wakes the claim, and a worker that still sees the full pool
//! would never be woken again. So a wake that may put new objects on a watch's path also carries
//! the last change of each kind on that path.

use std::sync::Arc;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::{Engine, work_mut};
use crate::graph::{Collection, ObjectId};
use crate::model::{Kind, Str, Time};
use crate::queue::{Notes, Priority};
use crate::rules::Controller;
use crate::wake::needs::{self, Need};

/// The integer versions that have come from a collection; zero for none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Received {
    /// The newest, a List's included.
    pub(crate) newest: u64,
    /// That of the newest event. A cache reaches it without waiting for a bookmark.
    changed: u64,
    /// It became known in this run, and no whole list of it has come since.
    #[serde(skip)]
    pub(super) unlisted: bool,
}

impl Received {
    pub(super) fn last_change(&self) -> Option<u64> {
        Some(self.changed).filter(|&version| version > 0)
    }
}

/// The collections on one controller's paths, worked out when first asked for.
#[derive(Debug, Default)]
pub(super) struct Paths {
    /// How many references and collections had ever been seen. More may lengthen a path.
    stamp: (u64, u64),
    /// For the cluster that they start in, and then for each watch.
    collections: HashMap<Str, Vec<Vec<Arc<Collection>>>>,
}

/// The watches whose paths a wake may have changed.
#[derive(Clone, Copy)]
pub(super) enum Rerouted<'a> {
    None,
    Named(&'a str),
    All,
}

impl Engine {
    /// Wakes objects of a controller, adding to `notes` what is on the `rerouted` paths.
    pub(super) fn wake_rerouted(
        &mut self,
        rule: &Controller,
        ids: &[ObjectId],
        (priority, notes): (Priority, &Notes),
        rerouted: Rerouted<'_>,
        now: Time,
    ) {
        if rule.watches.is_empty() || matches!(rerouted, Rerouted::None) {
            return self.wake_each(&rule.name, ids, priority, notes, now);
        }
        let mut rest = ids;
        while let Some(&first) = rest.first() {
            let cluster = self.graph.view(first).cluster();
            let same = rest.iter().take_while(|&&id| self.graph.view(id).cluster() == cluster);
            let (run, cluster) = (same.count(), Str::from(cluster));
            let mut notes = notes.clone();
            self.note_paths(rule, cluster, rerouted, &mut notes);
            self.wake_each(&rule.name, &rest[..run], priority, &notes, now);
            rest = &rest[run..];
        }
    }

    fn note_paths(&mut self, rule: &Controller, from: Str, rerouted: Rerouted, notes: &mut Notes) {
        let stamp = (self.graph.references_seen(), self.collections_seen);
        let paths = &mut work_mut(&mut self.controllers, &rule.name).paths;
        if std::mem::replace(&mut paths.stamp, stamp) != stamp {
            paths.collections.clear();
        }
        let by_watch = paths.collections.entry(from).or_insert_with_key(|from| {
            let on_paths = needs::on_paths(&self.rules, &self.graph, &self.served, rule, from);
            let known = |needs: Vec<Need>| {
                let all = self.collections.keys();
                let on_path = all.filter(|it| needs.iter().any(|need| need.is_for(it)));
                on_path.cloned().map(Arc::new).collect()
            };
            on_paths.into_iter().map(known).collect()
        });
        for (watch, collections) in rule.watches.iter().zip(by_watch) {
            if !matches!(rerouted, Rerouted::Named(name) if name != &*watch.name) {
                collections.iter().for_each(|it| note_last_change(&self.collections, it, notes));
            }
        }
    }

    /// Adds the last change of `kind` in `cluster`, or in every cluster.
    pub(super) fn note_kind(&self, kind: &Kind, cluster: Option<&Str>, notes: &mut Notes) {
        let mut note =
            |collection| note_last_change(&self.collections, &Arc::new(collection), notes);
        match cluster {
            Some(cluster) => note(Collection { cluster: cluster.clone(), kind: kind.clone() }),
            None => self.collections.keys().filter(|it| it.kind == *kind).cloned().for_each(note),
        }
    }

    /// Notes that a cluster was restored, rebuilt or forgotten, so that the versions read under
    /// the leases so far cannot be compared with those that come from now on.
    pub(super) fn distrust_reads(&mut self) {
        self.leases_before_rewind = self.leases;
    }

    /// Notes that a collection is known and has reached `version`, with an event or with a List.
    /// It is `rewound` to that if its cluster was rebuilt, so that no request waits for a version
    /// of the old one.
    pub(super) fn receive(&mut self, collection: Collection, version: u64, by: By, rewound: bool) {
        let old = self.collections.get(&collection).copied();
        let mut new = old.unwrap_or(Received { unlisted: true, ..Received::default() });
        new.unlisted &= matches!(by, By::Event);
        if rewound && version < new.newest {
            self.distrust_reads();
        }
        new.newest = if rewound { version } else { version.max(new.newest) };
        new.changed = match by {
            By::Event => version.max(new.changed),
            By::List => new.changed,
        }
        .min(new.newest);
        if old != Some(new) {
            self.collections_seen += u64::from(old.is_none());
            self.collections.insert(collection.clone(), new);
            self.unsaved.collections.insert(collection);
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum By {
    Event,
    List,
}

fn note_last_change(
    received: &HashMap<Collection, Received>,
    collection: &Arc<Collection>,
    notes: &mut Notes,
) {
    if let Some(version) = received.get(&**collection).and_then(Received::last_change) {
        notes.raise(collection, version);
    }
}
