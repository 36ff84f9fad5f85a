//! The naive model: what each operation does to the world, and whom it wakes.

use std::collections::BTreeSet;

use wakegraph_protocol::{IngestReply, Reason};

use crate::alarms::Alarms;
use crate::graph::{Views, World, place_of};
use crate::objects::{Event, Id, Kind, Object, Text, Version};
use crate::rules::{Controller, EdgeType, Read, Saw};
use crate::wakes::{self, Change, Key, Wakes};

/// What a snapshot covers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scope {
    pub(crate) cluster: Text,
    pub(crate) kind: Kind,
    pub(crate) namespace: Option<Text>,
}

impl Scope {
    pub(crate) fn covers(&self, id: Id) -> bool {
        (id.cluster, id.kind) == (self.cluster, self.kind)
            && self.namespace.is_none_or(|namespace| namespace == id.namespace)
    }
}

#[derive(Clone)]
pub(crate) struct Model {
    pub(crate) world: World,
    pub(crate) alarms: Alarms,
    /// The objects whose reports have disagreed with the graph; a repeat need not count.
    disagreed: BTreeSet<Key>,
    /// The kinds of which a cluster has sent a snapshot.
    listed: BTreeSet<(Text, Kind)>,
}

impl Model {
    pub(crate) fn new() -> Self {
        let edge_types = [("owner", EdgeType::owner())].into();
        let world = World { edge_types, ..World::default() };
        Self {
            world,
            alarms: Alarms::default(),
            disagreed: BTreeSet::new(),
            listed: BTreeSet::new(),
        }
    }

    /// Gives the wakes of each event.
    pub(crate) fn ingest(&mut self, events: &[Event]) -> (IngestReply, Vec<Wakes>) {
        let (mut reply, mut wakes) = (IngestReply::default(), Vec::new());
        let mut before = self.world.views();
        for event in events {
            if self.is_stale(event) {
                reply.stale += 1;
                wakes.push(Wakes::default());
                continue;
            }
            let change = self.change(event, false);
            store(&mut self.world, event);
            let Some(change) = change else {
                reply.unchanged += 1;
                wakes.push(Wakes::default());
                continue;
            };
            reply.applied += 1;
            let after = self.world.views();
            let fired = self.alarms.follow(&self.world);
            wakes.push(change.judge(&self.world, &before, &after).and(fired));
            before = after;
        }
        (reply, wakes)
    }

    pub(crate) fn snapshot(&mut self, scope: Scope, items: &[Event]) -> (IngestReply, Wakes) {
        let unlisted = |id: &&Id| scope.covers(**id) && items.iter().all(|item| item.id != **id);
        let deletion = |&id| Event { id, version: Version::Absent, body: None };
        let deletions: Vec<_> = self.world.objects.keys().filter(unlisted).map(deletion).collect();
        let events = || items.iter().chain(&deletions);
        let changes: Vec<_> =
            events().filter_map(|event| Some((event, self.change(event, true)?))).collect();

        let mut reply = IngestReply::default();
        reply.deleted = Some(deletions.len() as u64);
        reply.applied = (changes.len() - deletions.len()) as u64;
        reply.unchanged = items.len() as u64 - reply.applied;

        let mut wakes = self.in_any_order(&changes);
        // What was read may have gone before the first list of its kind.
        let readers = self.world.reports.iter();
        let readers = readers.filter(|(_, reads)| reads.iter().any(|it| it.kind == scope.kind));
        if self.listed.insert((scope.cluster, scope.kind)) {
            wakes.may.extend(readers.map(|(key, _)| *key));
        }
        events().for_each(|event| store(&mut self.world, event));
        self.world.known.insert((scope.cluster, scope.kind));
        (reply, wakes.and(self.alarms.follow(&self.world)))
    }

    /// An object must be woken if every order of the changes wakes it, and may be if some does.
    fn in_any_order(&self, changes: &[(&Event, Change)]) -> Wakes {
        // Indexed by the set of changes made so far, as bits.
        let mut subsets: Vec<(Views, Wakes)> = Vec::new();
        for subset in 0..1_usize << changes.len() {
            let made = || changes.iter().enumerate().filter(|(bit, _)| subset >> bit & 1 == 1);
            let mut world = self.world.clone();
            made().for_each(|(_, (event, _))| store(&mut world, event));
            let after = world.views();
            let by_last_change = made().map(|(bit, (_, change))| {
                let (before, earlier) = &subsets[subset ^ (1 << bit)];
                change.judge(&world, before, &after).and(earlier.clone())
            });
            let wakes = by_last_change.reduce(Wakes::or).unwrap_or_default();
            subsets.push((after, wakes));
        }
        subsets.pop().unwrap().1
    }

    fn is_stale(&self, event: &Event) -> bool {
        let stored = self.world.objects.get(&event.id).map(|object| object.version);
        let older = matches!(
            (event.version, stored),
            (Version::Number(own), Some(Version::Number(stored))) if own < stored
        );
        older && !self.has_other_uid(event)
    }

    fn has_other_uid(&self, event: &Event) -> bool {
        let stored = self.world.body(event.id).and_then(|body| body.uid);
        let own = event.body.as_ref().and_then(|body| body.uid);
        stored.zip(own).is_some_and(|(stored, own)| stored != own)
    }

    fn change(&self, event: &Event, listed: bool) -> Option<Change> {
        let stored = self.world.objects.get(&event.id);
        let skipped_states = stored.is_some_and(|stored| {
            ![stored.version, event.version].contains(&Version::Absent)
                && stored.version != event.version
        });
        let replaces = self.has_other_uid(event) || (listed && skipped_states);
        let (old, new) = (stored.map(|stored| stored.body.clone()), event.body.clone());
        (replaces || old != new).then_some(Change { id: event.id, old, new, replaces })
    }

    /// Gives the number of objects forgotten.
    pub(crate) fn forget(&mut self, cluster: Text) -> (u64, Wakes) {
        let (count, before) = (self.world.objects.len(), self.world.views());
        self.world.objects.retain(|id, _| id.cluster != cluster);
        self.world.known.retain(|&(known, _)| known != cluster);
        self.listed.retain(|&(listed, _)| listed != cluster);
        drop_orphaned_reports(&mut self.world);
        let wakes = wakes::of_forgetting(cluster, &self.world, &before, &self.world.views());
        let wakes = wakes.and(self.alarms.follow(&self.world));
        ((count - self.world.objects.len()) as u64, wakes)
    }

    /// Gives the names of the rules that changed.
    pub(crate) fn apply(
        &mut self,
        edge_types: &[(Text, EdgeType)],
        controllers: &[(Text, Controller)],
    ) -> (BTreeSet<Text>, Wakes) {
        let mut changed = BTreeSet::new();
        for (name, rule) in edge_types {
            if self.world.edge_types.insert(name, rule.clone()).as_ref() != Some(rule) {
                changed.insert(*name);
            }
        }
        for (name, rule) in controllers {
            if self.world.controllers.insert(name, rule.clone()).as_ref() != Some(rule) {
                changed.insert(*name);
            }
        }
        drop_orphaned_reports(&mut self.world);

        let mut wakes = self.alarms.follow(&self.world);
        wakes.must.retain(|key, _| self.world.controllers[key.0].backfill);
        for key in self.world.views().into_keys() {
            let controller = &self.world.controllers[key.0];
            let affected = changed.iter().any(|&name| name == key.0 || controller.follows(name));
            if affected && controller.backfill {
                wakes.require(key, Reason::Backfill);
            }
        }
        (changed, wakes)
    }

    /// Says whether the rule existed and was not in use.
    pub(crate) fn delete_rule(&mut self, name: Text) -> bool {
        let world = &mut self.world;
        let in_use = world.controllers.values().any(|controller| controller.follows(name));
        let deleted = world.controllers.remove(name).is_some()
            || (!in_use && world.edge_types.remove(name).is_some());
        drop_orphaned_reports(world);
        self.alarms.follow(world);
        deleted
    }

    pub(crate) fn report(&mut self, key: Key, reads: &[Read]) -> Wakes {
        let mut wakes = Wakes::default();
        if !self.world.is_object_of(key.0, key.1) {
            return wakes;
        }
        let previous = self.world.reports.insert(key, reads.to_vec()).unwrap_or_default();
        let target = |read: &Read| (place_of(read, key.1), read.pick);
        let is_new = |read: &Read| previous.iter().all(|old| target(old) != target(read));
        if reads.iter().any(|read| read.saw.is_none() && is_new(read)) {
            wakes.require(key, Reason::Reported);
        }
        let is_filtered =
            |read: &&Read| self.world.controllers[key.0].filters(read.kind).count() > 0;
        let exempt = reads.iter().filter(is_filtered).filter(|read| !self.is_held(read, key.1));
        let exempt = self.world.exempt.insert(key, exempt.copied().collect()).unwrap_or_default();
        let was_exempt = |read: &Read| exempt.iter().any(|old| target(old) == target(read));
        if reads.iter().any(|read| read.saw.is_none() && was_exempt(read)) {
            wakes.may.insert(key);
        }
        // A version that is not behind may still be of another history.
        let is_stored = |read: &Read| self.world.answering_to(place_of(read, key.1)).count() > 0;
        if reads.iter().any(|read| read.saw.is_some() && is_stored(read)) {
            wakes.may.insert(key);
        }
        if reads.iter().any(|read| self.disagrees(read, key.1)) {
            wakes.may.insert(key);
            let first = self.disagreed.insert(key);
            if first {
                wakes.require(key, Reason::Reported);
            }
        }
        wakes
    }

    /// Whether the world is as the entry says that it was read.
    fn is_held(&self, read: &Read, from: Id) -> bool {
        let stored = self.world.answering_to(place_of(read, from));
        let stored: Vec<_> = stored.map(|(_, object)| object.version).collect();
        match read.saw {
            None => true,
            Some(Saw::Absence) => stored.is_empty(),
            Some(Saw::Version(seen)) => {
                let agrees = |it| [Version::Absent, Version::Number(seen)].contains(it);
                !stored.is_empty() && stored.iter().all(agrees)
            }
        }
    }

    fn disagrees(&self, read: &Read, from: Id) -> bool {
        let named = place_of(read, from);
        let stored: Vec<_> = self.world.answering_to(named).map(|(_, o)| o.version).collect();
        let disagrees = match read.saw {
            None => false,
            Some(Saw::Absence) => !stored.is_empty(),
            Some(Saw::Version(seen)) => {
                // One that is not an integer may be newer. In doubt, wake.
                let newer = |stored: &Version| match *stored {
                    Version::Absent => false,
                    Version::Number(number) => number > seen,
                    Version::Opaque(_) => true,
                };
                stored.is_empty() || stored.iter().any(newer)
            }
        };
        disagrees && self.world.is_known(named)
    }
}

fn store(world: &mut World, event: &Event) {
    if let Some(body) = event.body.clone() {
        // An `unchanged` event without a version has none to record.
        let same = world.objects.get(&event.id).filter(|stored| stored.body == body);
        let kept = same.filter(|_| event.version == Version::Absent).map(|stored| stored.version);
        world.objects.insert(event.id, Object { version: kept.unwrap_or(event.version), body });
        world.known.insert((event.id.cluster, event.id.kind));
    } else {
        world.objects.remove(&event.id);
    }
    drop_orphaned_reports(world);
}

/// A report lasts while its object is the controller's.
fn drop_orphaned_reports(world: &mut World) {
    let mut reports = std::mem::take(&mut world.reports);
    reports.retain(|&(controller, id), _| world.is_object_of(controller, id));
    world.exempt.retain(|key, _| reports.contains_key(key));
    world.reports = reports;
}
