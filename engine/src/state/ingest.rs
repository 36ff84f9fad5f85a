//! Events and snapshots: which of them change the graph, and the queueing of their wakes.

use std::sync::Arc;

use foldhash::HashSet;
use wakegraph_protocol::{IngestReply, Reason};

use super::Engine;
use super::after::{By, Rerouted};
use crate::graph::{Collection, ObjectId};
use crate::model::{Error, Facts, Identity, Kind, State, Time, Version, name_hash};
use crate::prepare::event::{Amendment, Event, Scope, Sent, Upsert, WatchEvent};
use crate::queue::{Cause, Notes, Priority};
use crate::rules::Controller;
use crate::wake::propagate::{self, Change, Effect, Woken};

/// A snapshot that is being applied, a page at a time.
#[derive(Debug)]
pub struct Snapshot {
    pub(super) scope: Scope,
    /// Hashes of the namespaces and names so far.
    listed: HashSet<u64>,
    /// The newest of their versions.
    newest: u64,
    reply: IngestReply,
}

impl Snapshot {
    /// Starts a snapshot. Dropping it unfinished deletes nothing.
    pub fn new(scope: Scope) -> Self {
        Self { scope, listed: HashSet::default(), newest: 0, reply: IngestReply::default() }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin<'a> {
    Watch,
    /// A snapshot, which overrides what is stored whatever the versions.
    Snapshot,
    /// A snapshot that a watch took.
    List {
        /// None was finished before, so its objects are new to the graph and not to the cluster.
        first: bool,
        /// The actions that were applied while the watch was behind.
        newcomers: &'a [Arc<str>],
    },
}

impl Origin<'_> {
    /// Whether an event counts for `rule`. Every one does, but an action needs to know that the
    /// cluster changed while it was in force.
    fn is_news_to(self, rule: &Controller, seen: Seen) -> bool {
        let Self::List { first, newcomers } = self else { return true };
        let is_past = (first && seen == Seen::Never) || newcomers.contains(&rule.name);
        !(rule.acts_on_news_only() && (is_past || seen == Seen::AtThisVersion))
    }
}

/// What the graph held of an object before an event.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Seen {
    Never,
    Earlier,
    /// So only the reading of it differs, as in another API version.
    AtThisVersion,
}

/// What an event is to the object that is stored.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ruling {
    Stale,
    Unchanged,
    Applied { replaced: bool },
}

impl Ruling {
    pub(super) fn of(event: &Event, stored: Option<&State>, origin: Origin) -> Self {
        let new = event.upsert.as_ref().map(|upsert| &upsert.facts.state);
        Self::between(stored, &event.version, new, origin)
    }

    fn between(
        stored: Option<&State>,
        version: &Version,
        new: Option<&State>,
        origin: Origin,
    ) -> Self {
        let Some(old) = stored else {
            return if new.is_some() { Self::Applied { replaced: false } } else { Self::Unchanged };
        };
        let reborn =
            matches!((old.uid, new.and_then(|it| it.uid)), (Some(old), Some(new)) if old != new);
        if origin == Origin::Watch && !reborn && is_older(version, &old.version) {
            return Self::Stale;
        }
        let versioned = old.version != Version::Absent && *version != Version::Absent;
        // Between two lists it may have passed through states that nobody saw.
        let skipped = origin != Origin::Watch && versioned && old.version != *version;
        match new {
            Some(new) if new.content == old.content && !reborn && !skipped => Self::Unchanged,
            Some(_) => Self::Applied { replaced: reborn || skipped },
            None => Self::Applied { replaced: false },
        }
    }

    pub(super) fn count(self, reply: &mut IngestReply) {
        match self {
            Self::Stale => reply.stale += 1,
            Self::Unchanged => reply.unchanged += 1,
            Self::Applied { .. } => reply.applied += 1,
        }
    }
}

fn is_older(version: &Version, than: &Version) -> bool {
    matches!((version.number(), than.number()), (Some(version), Some(than)) if version < than)
}

impl Engine {
    /// Applies events in order and queues their wakes.
    pub fn ingest(&mut self, events: Vec<Event>, now: Time) -> Result<IngestReply, Error> {
        self.check_plans(&events)?;
        let mut reply = IngestReply::default();
        events
            .into_iter()
            .for_each(|event| self.apply(event, Origin::Watch, now).count(&mut reply));
        Ok(reply)
    }

    /// Applies one page of a snapshot's items.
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
        let collection = events.first().map(|event| Collection::of(&event.identity));
        for event in events {
            snapshot.listed.insert(name_hash(&event.identity.namespace, &event.identity.name));
            snapshot.newest = snapshot.newest.max(event.version.number().unwrap_or(0));
            self.apply(event, origin, now).count(&mut snapshot.reply);
        }
        // An item that went back has rewound its collection, perhaps to before an earlier item.
        if let Some(collection) = collection {
            self.receive(collection, snapshot.newest, By::Event, false);
        }
        Ok(())
    }

    /// Deletes what a complete snapshot did not list. `version` is the List's.
    pub fn finish_snapshot(
        &mut self,
        snapshot: Snapshot,
        version: &Version,
        now: Time,
    ) -> IngestReply {
        self.delete_unlisted(snapshot, version, Origin::Snapshot, now)
    }

    pub(super) fn delete_unlisted(
        &mut self,
        snapshot: Snapshot,
        version: &Version,
        origin: Origin<'_>,
        now: Time,
    ) -> IngestReply {
        let first = matches!(origin, Origin::List { first: true, .. });
        self.wake_early_readers(&snapshot.scope, first, version, now);
        let Snapshot { scope, listed, newest, mut reply } = snapshot;
        let collection =
            Collection { cluster: scope.cluster.as_str().into(), kind: Kind::from(&scope.kind) };
        let stored =
            self.graph.of_kind(&collection.kind, Some(&scope.cluster), scope.namespace.as_deref());
        let unlisted =
            stored.into_iter().filter(|it| !listed.contains(&name_hash(it.namespace(), it.name())));
        let unlisted: Vec<_> = unlisted.map(|object| object.identity()).collect();
        reply.deleted = Some(unlisted.len() as u64);
        for identity in unlisted {
            self.apply(Event { identity, version: version.clone(), upsert: None }, origin, now);
        }
        // A whole list says where its cluster stands, even if that is lower than before.
        let rewound = scope.namespace.is_none() && version.number().is_some();
        self.receive(collection, newest.max(version.number().unwrap_or(0)), By::List, rewound);
        reply
    }

    /// Drops a cluster's objects, requests and leases, and wakes their dependents in other
    /// clusters. Returns how many objects it had.
    pub fn forget_cluster(&mut self, cluster: &str, now: Time) -> u64 {
        self.distrust_reads();
        let before = self.graph.existing();
        let nodes = self.graph.nodes().filter(|it| it.cluster() == cluster);
        let nodes: Vec<_> = nodes.map(|it| (it.id, it.identity())).collect();
        for (_, identity) in &nodes {
            let identity = identity.clone();
            self.apply(
                Event { identity, version: Version::Absent, upsert: None },
                Origin::Snapshot,
                now,
            );
        }
        for (id, _) in nodes {
            self.controllers.values_mut().for_each(|work| work.queue.forget(id));
            self.reap(id);
        }
        let gone = self.collections.extract_if(|collection, _| collection.cluster == cluster);
        self.unsaved.collections.extend(gone.map(|(collection, _)| collection));
        let gone = self.watch_states.extract_if(|span, _| span.collection.cluster == cluster);
        self.unsaved.watch_states.extend(gone.map(|(span, _)| span));
        self.set_served(cluster, []);
        before - self.graph.existing()
    }

    pub(crate) fn check_plans(&self, events: &[Event]) -> Result<(), Error> {
        let is_current = |event: &Event| {
            let plan = || self.rules.plan_fingerprint(&event.identity.kind);
            event.upsert.as_ref().is_none_or(|upsert| upsert.facts.state.plan == plan())
        };
        if events.iter().all(is_current) { Ok(()) } else { Err(Error::Outdated) }
    }

    /// Applies one event of a watch, unless it was prepared for other rules or another graph.
    pub(super) fn apply_watched(
        &mut self,
        event: WatchEvent,
        reply: &mut IngestReply,
        now: Time,
    ) -> Result<(), Error> {
        let ruling = match event.0 {
            Sent::Whole(event) => {
                self.check_plans(std::slice::from_ref(&event))?;
                self.apply(event, Origin::Watch, now)
            }
            Sent::Amendment(amendment) => self.amend(amendment, now).ok_or(Error::Outdated)?,
        };
        ruling.count(reply);
        Ok(())
    }

    /// Does what the whole event would. `None` if the stored object is not the one amended.
    fn amend(&mut self, amendment: Amendment, now: Time) -> Option<Ruling> {
        let Amendment { identity, version, basis, content, body } = amendment;
        let object = self.graph.find(&identity)?;
        let (id, old) = (object.id, object.state().filter(|it| (it.plan, it.content) == basis)?);
        let state = State { version: version.clone(), content, ..old.clone() };
        let ruling = Ruling::between(Some(old), &version, Some(&state), Origin::Watch);
        self.receive(Collection::of(&identity), version.number().unwrap_or(0), By::Event, false);
        if let Ruling::Applied { replaced } = ruling {
            let rules = self.rules.clone();
            let effect = propagate::apply_state(&mut self.graph, &rules, id, state, replaced);
            self.note_recent(id, false, now);
            self.queue_wakes(effect, (id, &identity, &version), now);
            self.unsaved.change(id, Some(body));
        } else if self.record_version(id, ruling, version) {
            self.unsaved.states.insert(id);
        }
        Some(ruling)
    }

    fn apply(&mut self, event: Event, origin: Origin, now: Time) -> Ruling {
        let found = self.graph.find(&event.identity);
        let (id, stored) = (found.map(|it| it.id), found.and_then(|it| it.state()));
        let ruling = Ruling::of(&event, stored, origin);
        let backwards = stored.is_some_and(|old| is_older(&event.version, &old.version));
        let uid = event.upsert.as_ref().map(|it| it.facts.state.uid);
        let seen = match stored {
            None => Seen::Never,
            Some(old) if (Some(old.uid), &old.version) == (uid, &event.version) => {
                Seen::AtThisVersion
            }
            Some(_) => Seen::Earlier,
        };
        let is_repeated = stored.is_some_and(|old| old.version == event.version);
        if event.upsert.is_some() || stored.is_some() {
            let version = event.version.number().unwrap_or(0);
            self.receive(
                Collection::of(&event.identity),
                version,
                By::Event,
                backwards && ruling != Ruling::Stale,
            );
        }
        if let Ruling::Applied { replaced } = ruling {
            // One history never gives a version twice.
            if is_repeated && event.upsert.is_some() && event.version != Version::Absent {
                self.distrust_reads();
            }
            let id = id.unwrap_or_else(|| self.graph.add(&event.identity, None));
            self.change(id, event, replaced, (origin, seen), now);
        } else if let Some(id) = id
            && self.record_version(id, ruling, event.version)
        {
            self.unsaved.states.insert(id);
        }
        ruling
    }

    /// Keeps the version of an `unchanged` event. Returns whether that was news.
    pub(super) fn record_version(
        &mut self,
        id: ObjectId,
        ruling: Ruling,
        version: Version,
    ) -> bool {
        let differs = self.graph.view(id).state().is_some_and(|state| state.version != version);
        let is_news = ruling == Ruling::Unchanged && version != Version::Absent && differs;
        if is_news {
            self.graph.put_version(id, version);
        }
        is_news
    }

    fn change(
        &mut self,
        id: ObjectId,
        event: Event,
        replaced: bool,
        (origin, seen): (Origin, Seen),
        now: Time,
    ) {
        let Event { identity, version, upsert } = event;
        let (facts, body) = upsert.map(|Upsert { facts, body, .. }| (facts, body)).unzip();
        let facts = facts.map(|Facts { state, shape, failures }| {
            self.count_failures(id, failures);
            (state, shape)
        });
        let rules = self.rules.clone();
        let mut effect = propagate::apply(&mut self.graph, &rules, Change { id, facts, replaced });
        let is_discovered =
            seen == Seen::Never && matches!(origin, Origin::List { first: true, .. });
        if seen == Seen::Never || replaced {
            let object = self.graph.view(id);
            let owners = rules
                .controllers()
                .iter()
                .filter(|it| it.skips_own_lifecycle() && object.passes(&it.objects));
            for controller in
                owners.filter(|it| is_discovered || self.creation_raced(it, object, now))
            {
                effect.woken.push(Woken {
                    controller,
                    reason: Reason::Itself,
                    watch: None,
                    objects: vec![id],
                });
            }
        }
        effect.woken.retain(|woken| origin.is_news_to(woken.controller, seen));
        let reshaped = effect.reshaped;
        if !is_discovered {
            self.note_recent(id, reshaped && seen != Seen::Never, now);
        }
        self.queue_wakes(effect, (id, &identity, &version), now);
        self.unsaved.change(id, body);
        if reshaped {
            self.unsaved.shapes.insert(id);
            self.lapse_reports(id);
            self.reap(id);
        }
    }

    fn note_recent(&mut self, id: ObjectId, reshaped: bool, now: Time) {
        if self.rules.controllers().iter().any(|it| it.skips_own_lifecycle()) {
            self.recent.note(self.graph.view(id), reshaped, now);
        }
    }

    fn queue_wakes(
        &mut self,
        effect: Effect<'_>,
        (id, identity, version): (ObjectId, &Identity, &Version),
        now: Time,
    ) {
        for woken in effect.woken {
            let cause = cause(&woken, identity, version);
            let mut notes = Notes::of(cause.clone());
            if let Some(version) = version.number() {
                notes.raise(self.graph.view(id).collection(), version);
            }
            let rerouted = match (woken.reason, woken.watch) {
                (Reason::Itself, _) if effect.reshaped && self.graph.view(id).exists() => {
                    Rerouted::All
                }
                (Reason::Enter | Reason::Relink, Some(watch)) => Rerouted::Named(watch),
                _ => Rerouted::None,
            };
            let wake = (Priority::Ordinary, &notes);
            self.wake_rerouted(woken.controller, &woken.objects, wake, rerouted, now);
            self.heat.note(&woken.controller.name, cause, woken.objects, now);
        }
    }
}

fn cause(woken: &Woken<'_>, changed: &Identity, version: &Version) -> Arc<Cause> {
    let change = Some((changed.clone(), version.clone()));
    Arc::new(Cause { reason: woken.reason, watch: woken.watch.cloned(), change })
}
