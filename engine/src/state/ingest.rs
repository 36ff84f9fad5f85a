//! Events: which of them change the graph, and the queueing of their wakes.

use std::sync::Arc;

use wakegraph_protocol::{IngestReply, Reason};

use super::Engine;
use super::after::{By, Rerouted};
use super::effort::CHANGE;
use super::fan_outs::Wake;
use crate::graph::{Collection, ObjectId};
use crate::late::Sighting;
use crate::model::{Error, Facts, Identity, State, Time, Version};
use crate::prepare::event::{Amendment, Event, Sent, Upsert, WatchEvent};
use crate::queue::{Cause, Notes, Priority};
use crate::rules::{Controller, Part};
use crate::wake::fan_out::Audience;
use crate::wake::propagate::{self, Change, Effect, Limits, Woken};
use crate::wake::reach::Route;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin<'a> {
    Watch,
    /// A snapshot, which overrides what is stored whatever the versions.
    Snapshot,
    /// The object's cluster is being forgotten, so nothing in that is woken.
    Forgetting,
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
        let Amendment { identity, version, basis, content, body, writers } = amendment;
        let object = self.graph.find(&identity)?;
        if basis.0 != self.rules.plan_fingerprint(&identity.kind) {
            return None;
        }
        let (id, old) = (object.id, object.state().filter(|it| (it.plan, it.content) == basis)?);
        let state = State { version: version.clone(), content, ..old.clone() };
        let ruling = Ruling::between(Some(old), &version, Some(&state), Origin::Watch);
        self.receive(Collection::of(&identity), version.number().unwrap_or(0), By::Event, false);
        self.tenants.note(&identity, version.number().unwrap_or(0));
        if let Ruling::Applied { replaced } = ruling {
            let (rules, writers) = (self.rules.clone(), writers.as_deref());
            let event = Sighting {
                id,
                version: version.number().unwrap_or(0),
                body: Some(body.text()),
                shape: None,
                writers,
                is_listed: false,
            };
            let reading = self.sight(event, now);
            let limits = Limits { objects: self.effort.walk(), is_behind: &|_| false };
            let effect =
                propagate::apply_state(&mut self.graph, &rules, (id, state), replaced, limits);
            self.note_recent(id, false, now);
            self.queue_wakes(effect, (id, &identity, &version), now);
            self.unsaved.change(id, Some(body));
            self.observe(id, reading, now);
        } else if self.record_version(id, ruling, version) {
            self.unsaved.states.insert(id);
        }
        Some(ruling)
    }

    pub(super) fn apply(&mut self, event: Event, origin: Origin, now: Time) -> Ruling {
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
            self.tenants.note(&event.identity, version);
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
            let sighting = Sighting {
                id,
                version: event.version.number().unwrap_or(0),
                body: event.upsert.as_ref().map(|it| it.body.text()),
                shape: event.upsert.as_ref().map(|it| &it.facts.shape),
                writers: event.upsert.as_ref().and_then(|it| it.writers.as_deref()),
                is_listed: origin != Origin::Watch,
            };
            let reading = self.sight(sighting, now);
            self.change(id, event, replaced, (origin, seen), now);
            self.observe(id, reading, now);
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
        self.note_if_crd(&identity);
        let (facts, body) = upsert.map(|Upsert { facts, body, .. }| (facts, body)).unzip();
        let facts = facts.map(|Facts { state, shape, failures }| {
            self.count_failures(id, failures);
            (state, shape)
        });
        let rules = self.rules.clone();
        let is_behind = |route: Route<'_>| self.fan_outs.is_behind(route);
        let limits = Limits { objects: self.effort.walk(), is_behind: &is_behind };
        let mut effect = propagate::apply_within(
            &mut self.graph,
            &rules,
            Change { id, facts, replaced },
            limits,
        );
        let is_discovered =
            seen == Seen::Never && matches!(origin, Origin::List { first: true, .. });
        if seen == Seen::Never || replaced {
            let object = self.graph.view(id);
            let owners = effect
                .concerns
                .iter()
                .filter(|it| it.1 == Part::Objects)
                .map(|it| &rules.controllers()[it.0])
                .filter(|it| it.skips_own_lifecycle() && object.passes(&it.objects));
            for controller in
                owners.filter(|it| is_discovered || self.creation_raced(it, object, now))
            {
                effect.woken.push(Woken {
                    controller,
                    reason: Reason::Itself,
                    watch: None,
                    objects: vec![id],
                    crowds: Vec::new(),
                });
            }
        }
        effect.woken.retain(|woken| origin.is_news_to(woken.controller, seen));
        if origin == Origin::Forgetting {
            let is_elsewhere = |it: &ObjectId| self.graph.view(*it).cluster() != identity.cluster;
            effect.woken.iter_mut().for_each(|woken| woken.objects.retain(is_elsewhere));
        }
        let reshaped = effect.reshaped;
        if !is_discovered {
            self.note_recent(id, reshaped && seen != Seen::Never, now);
        }
        self.queue_wakes(effect, (id, &identity, &version), now);
        self.unsaved.change(id, body);
        if reshaped {
            self.unsaved.shapes.insert(id);
            self.note_tenants_kinds(id);
            self.lapse_reports(id);
            self.reap(id);
        }
    }

    fn note_recent(&mut self, id: ObjectId, reshaped: bool, now: Time) {
        if self.rules.concerns().has_races {
            self.recent.note(self.graph.view(id), reshaped, &self.tenants, now);
        }
    }

    fn queue_wakes(
        &mut self,
        effect: Effect<'_>,
        (id, identity, version): (ObjectId, &Identity, &Version),
        now: Time,
    ) {
        self.effort.this_turn += CHANGE + effect.concerns.len();
        for woken in effect.woken {
            let Woken { controller, watch, .. } = woken;
            if self.starting.withholds(controller) {
                continue;
            }
            let cause = cause(&woken, identity, version);
            let mut notes = Notes::of(cause.clone());
            if let Some(version) = version.number() {
                notes.raise(self.graph.view(id).collection(), version);
            }
            let rerouted = match (woken.reason, watch) {
                (Reason::Itself, _) if effect.reshaped && self.graph.view(id).exists() => {
                    Rerouted::All
                }
                (Reason::Enter | Reason::Relink, Some(watch)) => Rerouted::Named(watch),
                _ => Rerouted::None,
            };
            for (position, keys) in woken.crowds {
                let audience = match watch {
                    Some(watch) => Audience::Behind { watch: watch.clone(), position, keys },
                    None => Audience::Reporters { keys },
                };
                let reroutes = !matches!(rerouted, Rerouted::None);
                let wake = Wake {
                    priority: Priority::Ordinary,
                    notes: notes.clone(),
                    except: Some(id),
                    reroutes,
                };
                self.effort.this_turn += CHANGE;
                self.fan_out(controller, (audience, wake), &mut 0, now);
            }
            if !woken.objects.is_empty() {
                self.effort.this_turn += woken.objects.len();
                self.wake_rerouted(
                    controller,
                    &woken.objects,
                    (Priority::Ordinary, &notes),
                    rerouted,
                    now,
                );
                self.heat.note(&controller.name, cause, woken.objects, now);
            }
        }
    }
}

fn cause(woken: &Woken<'_>, changed: &Identity, version: &Version) -> Arc<Cause> {
    let change = Some((changed.clone(), version.clone()));
    Arc::new(Cause { reason: woken.reason, watch: woken.watch.cloned(), change })
}
