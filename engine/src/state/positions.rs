//! How far each watch of a cluster has come. A position is stored in the same commit as the last
//! event that it covers, so a watch that resumes from it misses nothing.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use wakegraph_protocol::{IngestReply, ObjectRef, Reason, Unreadable};

use super::fan_outs::Wake;
use super::ingest::Origin;
use super::{Engine, Snapshot};
use crate::graph::Collection;
use crate::model::{Error, Key, Kind, Str, Time, Version};
use crate::prepare::event::{Event, Scope, Sent, WatchEvent};
use crate::queue::{Cause, Priority};
use crate::rules::TargetCluster;
use crate::wake::gap::Gap;
use crate::wake::needs::Need;
use crate::wake::reach::Route;

/// How many unreadable objects a watch remembers.
const MAX_UNREADABLE: usize = 16;

/// Where a watch may resume.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Position {
    /// The `resourceVersion` up to which all events have been applied.
    pub version: String,
    /// Tells the cluster that counted that version from another of the same name. May be empty.
    pub cluster_id: String,
}

impl Position {
    /// Makes a position.
    pub fn new(version: impl Into<String>, cluster_id: impl Into<String>) -> Self {
        Self { version: version.into(), cluster_id: cluster_id.into() }
    }
}

/// What one watch covers.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Span {
    pub(super) collection: Collection,
    /// Empty is every namespace.
    pub(super) namespace: Str,
}

impl From<&Scope> for Span {
    fn from(scope: &Scope) -> Self {
        let collection =
            Collection { cluster: scope.cluster.as_str().into(), kind: Kind::from(&scope.kind) };
        Self { collection, namespace: scope.namespace.as_deref().unwrap_or_default().into() }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct WatchState {
    stage: Stage,
    /// The namespace and name of each, with the cause.
    unreadable: Vec<(Str, Str, String)>,
    /// A watch is running and has caught up.
    #[serde(skip)]
    in_sync: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Stage {
    /// The cluster has no such kind. Any objects of it were sent by someone else.
    NotServed,
    /// A list has begun, so the graph may be at no one version. `first`: none was ever finished.
    Listing {
        first: bool,
    },
    At(Position),
    /// A list is due, and what it finds may have changed before these actions were applied.
    Behind {
        newcomers: Vec<Arc<str>>,
    },
    /// As `NotServed`, but the kind may have come since, before these actions were applied.
    WasNotServed {
        newcomers: Vec<Arc<str>>,
    },
}

impl Stage {
    /// What a list is to the graph, if one is due or under way.
    pub(super) fn origin(&self) -> Option<Origin<'_>> {
        match self {
            Self::Listing { first } => Some(Origin::List { first: *first, newcomers: &[] }),
            Self::Behind { newcomers } => Some(Origin::List { first: false, newcomers }),
            Self::NotServed | Self::WasNotServed { .. } | Self::At(_) => None,
        }
    }
}

impl WatchState {
    fn new(stage: Stage) -> Self {
        Self { stage, unreadable: Vec::new(), in_sync: false }
    }

    fn note<'e>(&mut self, events: impl IntoIterator<Item = &'e Event>) {
        for Event { identity, upsert, .. } in events {
            let (namespace, name) = (&*identity.namespace, &*identity.name);
            self.unreadable.retain(|it| (&*it.0, &*it.1) != (namespace, name));
            if let Some(cause) = upsert.as_ref().and_then(|it| it.unreadable.as_deref())
                && self.unreadable.len() < MAX_UNREADABLE
            {
                self.unreadable.push((namespace.into(), name.into(), cause.to_owned()));
            }
        }
    }
}

impl Engine {
    /// Where the watch of `scope` may resume; `None` if it must list.
    pub fn position(&self, scope: &Scope) -> Option<&Position> {
        match self.stage(scope)? {
            Stage::At(position) => Some(position),
            _ => None,
        }
    }

    /// The collections that have been watched, now or earlier; some more than once.
    pub(crate) fn ever_watched(&self) -> impl Iterator<Item = &Collection> {
        self.watch_states.keys().map(|span| &span.collection)
    }

    /// Some of the objects in `scope` of which only the metadata is held.
    pub fn unreadable(&self, scope: &Scope) -> Vec<Unreadable> {
        let watch = self.watch_states.get(&Span::from(scope));
        let objects = watch.into_iter().flat_map(|it| &it.unreadable);
        let (cluster, group, kind) = (&scope.cluster, &scope.kind.group, &scope.kind.kind);
        let describe = |(namespace, name, cause): &(Str, Str, String)| {
            Unreadable::new(ObjectRef::new(cluster, group, kind, namespace, name), cause.clone())
        };
        objects.map(describe).collect()
    }

    /// Applies a watch's events, and moves its position if they reach a new one.
    ///
    /// It stops with [`Error::Outdated`] at an event that the watch's [`StatusCache`](crate::StatusCache) cut
    /// down, if something else has changed that object. Prepare all of them again, without it.
    pub fn ingest_watched(
        &mut self,
        scope: &Scope,
        events: Vec<WatchEvent>,
        reached: Option<Position>,
        now: Time,
    ) -> Result<IngestReply, Error> {
        self.position(scope).ok_or_else(|| must_list(scope))?;
        self.watch_state_mut(scope).note(events.iter().filter_map(|event| match &event.0 {
            Sent::Whole(event) => Some(event),
            Sent::Amendment(_) => None,
        }));
        // A kind may come and go between two discoveries, and then only its CRD tells of it. What
        // reaches a kind that no rule names, as `^owner` does, reaches CRDs as well.
        let ends_a_kind = |event: &WatchEvent| matches!(&event.0, Sent::Whole(it) if it.upsert.is_none() && it.identity.kind == *Kind::crd());
        if events.iter().any(ends_a_kind) {
            self.wake_after_gap(scope, false, now);
        }
        let mut reply = IngestReply::default();
        events.into_iter().try_for_each(|event| self.apply_watched(event, &mut reply, now))?;
        if let Some(position) = reached {
            self.watch_state_mut(scope).stage = Stage::At(position);
        }
        Ok(reply)
    }

    /// Starts a watch's list. Until it is finished, the watch has no position.
    pub fn begin_list(&mut self, scope: Scope) -> Snapshot {
        let watch = self.watch_state_mut(&scope);
        watch.unreadable.clear();
        if let Stage::WasNotServed { newcomers } = &mut watch.stage {
            watch.stage = Stage::Behind { newcomers: std::mem::take(newcomers) };
        } else if watch.stage.origin().is_none() {
            watch.stage = Stage::Listing { first: false };
        }
        let mut snapshot = Snapshot::new(scope);
        snapshot.is_list = true;
        snapshot
    }

    /// Applies some items of a watch's list.
    pub fn continue_list(
        &mut self,
        snapshot: &mut Snapshot,
        events: Vec<Event>,
        now: Time,
    ) -> Result<(), Error> {
        let stage = self.stage(&snapshot.scope).cloned();
        let origin = listing(stage.as_ref(), &snapshot.scope)?;
        self.watch_state_mut(&snapshot.scope).note(&events);
        self.apply_page(snapshot, events, origin, now)
    }

    /// Deletes what a watch's complete list left out, and gives the watch the list's position.
    pub fn finish_list(
        &mut self,
        snapshot: Snapshot,
        position: Position,
        now: Time,
    ) -> Result<IngestReply, Error> {
        let (scope, version) = (snapshot.scope.clone(), Version::parse(&position.version));
        let first =
            matches!(listing(self.stage(&scope), &scope)?, Origin::List { first: true, .. });
        let reply = self.finish_snapshot(snapshot, &version, now);
        let watch = self.watch_state_mut(&scope);
        (watch.stage, watch.in_sync) = (Stage::At(position), true);
        self.wake_after_gap(&scope, first, now);
        Ok(reply)
    }

    /// Wakes what may have depended on something in `scope` that was never seen. It is a guess, so
    /// it causes no action.
    fn wake_after_gap(&mut self, scope: &Scope, first: bool, now: Time) {
        let (rules, mut room) = (self.rules.clone(), self.effort.slice);
        let Span { collection: Collection { cluster, kind }, .. } = Span::from(scope);
        for (index, watch) in rules.concerns().watches_of(&cluster, &kind) {
            let controller = &rules.controllers()[index];
            let watch = &controller.watches[watch];
            let gap = Gap {
                cluster: cluster.clone(),
                kind: kind.clone(),
                namespace: scope.namespace.as_deref().map(Str::from),
                first,
                is_local: watch.via.iter().flat_map(|step| step.edges()).all(|edge| {
                    edge.target_cluster == TargetCluster::Same
                        && !self.graph.crosses_clusters(edge.id)
                }),
            };
            let audience = gap.audience(Route { controller, watch });
            if let Some(audience) = audience.filter(|_| controller.nudge().is_none()) {
                let cause = Cause {
                    reason: Reason::Backfill,
                    watch: Some(watch.name.clone()),
                    change: None,
                };
                let wake = Wake::bare(Priority::Backfill, cause.into());
                self.fan_out(controller, (audience, wake), &mut room, now);
            }
        }
    }

    /// Starts an empty list for a kind that the cluster no longer has. One that it never had is
    /// invented, and its objects are not the watch's to delete.
    pub fn begin_emptying(&mut self, scope: &Scope) -> Option<Snapshot> {
        let is_absent = |it: &Stage| matches!(it, Stage::NotServed | Stage::WasNotServed { .. });
        let was_served = !self.stage(scope).is_none_or(is_absent);
        was_served.then(|| self.begin_list(scope.clone()))
    }

    /// Notes that the cluster has no such kind, and deletes what is left of it if it once had.
    pub fn mark_not_served(&mut self, scope: Scope, now: Time) -> IngestReply {
        let is_first = self.stage(&scope).is_none();
        let emptied = self.begin_emptying(&scope);
        let reply = emptied.map(|it| self.finish_snapshot(it, &Version::Absent, now));
        // The kind may have gone in a gap of its watch, with objects that only a worker had seen.
        if is_first || reply.is_some() {
            self.wake_after_gap(&scope, true, now);
        }
        // Otherwise the end of the empty list has woken them.
        if is_first {
            self.wake_early_readers(&scope, true, &Version::Absent, now);
        }
        if self.stage(&scope) != Some(&Stage::NotServed) {
            *self.watch_state_mut(&scope) = WatchState::new(Stage::NotServed);
        }
        reply.unwrap_or_default()
    }

    /// Notes whether the watch of `scope` has caught up with its cluster.
    pub fn set_in_sync(&mut self, scope: &Scope, in_sync: bool) {
        if let Some(watch) = self.watch_states.get_mut(&Span::from(scope)) {
            watch.in_sync = in_sync;
        }
    }

    /// Whether a watch that would bring `object` is running, and has caught up.
    pub(super) fn is_in_sync(&self, object: &crate::model::Identity) -> bool {
        [Str::default(), object.namespace.clone()].into_iter().any(|namespace| {
            let span = Span { collection: Collection::of(object), namespace };
            self.watch_states.get(&span).is_some_and(|watch| watch.in_sync)
        })
    }

    /// Makes every watch of a cluster list again, since its versions are from another history.
    pub fn distrust_cluster(&mut self, cluster: &str) {
        self.forget_positions_where(|span| span.collection.cluster == cluster);
        self.forget_versions(cluster);
    }

    /// Makes every watch list again. That is no first list: what it finds has changed.
    pub(super) fn forget_positions(&mut self) {
        self.forget_positions_where(|_| true);
    }

    fn forget_positions_where(&mut self, forgets: impl Fn(&Span) -> bool) {
        for (span, watch) in self.watch_states.iter_mut().filter(|(span, _)| forgets(span)) {
            if let Stage::At(_) = watch.stage {
                watch.stage = Stage::Listing { first: false };
                self.unsaved.watch_states.insert(span.clone());
            }
        }
    }

    /// Keeps from `action` the changes that watches of `needs` have yet to catch up with. Only a
    /// list shows where those end.
    pub(super) fn withhold_past(&mut self, action: &Arc<str>, needs: &[Need]) {
        for (span, watch) in &mut self.watch_states {
            if watch.in_sync || !needs.iter().any(|need| need.is_for(&span.collection)) {
                continue;
            }
            match &mut watch.stage {
                Stage::Listing { first: true } => continue,
                Stage::Behind { newcomers } | Stage::WasNotServed { newcomers } => {
                    if newcomers.contains(action) {
                        continue;
                    }
                    newcomers.push(action.clone());
                }
                stage @ Stage::NotServed => {
                    *stage = Stage::WasNotServed { newcomers: vec![action.clone()] };
                }
                stage => *stage = Stage::Behind { newcomers: vec![action.clone()] },
            }
            self.unsaved.watch_states.insert(span.clone());
        }
    }

    /// Whether its cluster has been found to lack the kind that `key` leads to.
    pub(super) fn is_not_served(&self, key: &Key) -> bool {
        key.cluster.clone().is_some_and(|cluster| {
            let collection = Collection { cluster, kind: key.kind.clone() };
            let span = Span { collection, namespace: Str::default() };
            self.watch_states.get(&span).is_some_and(|it| it.stage == Stage::NotServed)
        })
    }

    pub(super) fn stage(&self, scope: &Scope) -> Option<&Stage> {
        self.watch_states.get(&Span::from(scope)).map(|watch| &watch.stage)
    }

    fn watch_state_mut(&mut self, scope: &Scope) -> &mut WatchState {
        let span = Span::from(scope);
        self.unsaved.watch_states.insert(span.clone());
        self.watch_states.entry(span).or_insert(WatchState::new(Stage::Listing { first: true }))
    }
}

/// The cluster may have been forgotten since the list began, and earlier pages with it.
fn listing<'s>(stage: Option<&'s Stage>, scope: &Scope) -> Result<Origin<'s>, Error> {
    stage.and_then(Stage::origin).ok_or_else(|| must_list(scope))
}

fn must_list(scope: &Scope) -> Error {
    Error::Invalid(format!("{} in cluster {} must be listed again", scope.kind, scope.cluster))
}
