//! A random history, as drafts that take their final form from the world in which they are played.
//!
//! A draft says "the third existing object" or "the second step that connects", so that most
//! operations hit something and a history stays valid while proptest shrinks it.

use std::collections::BTreeMap;

use wakegraph_protocol::Outcome;

use crate::graph::World;
use crate::model::Scope;
use crate::objects::{Body, Event, Field, Id, Kind, Text, Version};
use crate::rules::{Controller, EdgeType, Read, Step, Targets, Watch};

#[derive(Clone, Debug)]
pub(crate) struct History {
    pub(crate) edge_types: Vec<EdgeType>,
    pub(crate) controllers: Vec<ControllerDraft>,
    pub(crate) objects: Vec<EventDraft>,
    /// Whether the objects come before the rules.
    pub(crate) objects_first: bool,
    pub(crate) steps: Vec<(Action, Then)>,
}

pub(crate) const EDGE_TYPES: [Text; 3] = ["e0", "e1", "e2"];
pub(crate) const CONTROLLERS: [Text; 3] = ["c0", "c1", "c2"];

#[derive(Clone, Debug)]
pub(crate) enum Action {
    Ingest(Vec<EventDraft>),
    /// A dry run, and then perhaps the real thing.
    DryRun(Vec<EventDraft>, bool),
    Snapshot(SnapshotDraft),
    SetEdgeType(Text, EdgeType),
    SetController(Text, ControllerDraft),
    ApplyAgain,
    DeleteRule(Text),
    /// By the object with this index among all controllers' objects.
    Report(usize, Vec<Read>),
    Forget(Text),
    /// Sets the wall clock to this hour, which may be an earlier one.
    SetClock(u8),
    Restart,
}

/// What workers and the committer do after an action.
#[derive(Clone, Debug)]
pub(crate) enum Then {
    Nothing,
    Flush,
    Lease,
    /// Leases, and answers every lease, perhaps with dependencies.
    Answer(Outcome, Option<Vec<Read>>),
    /// Answers `done` until nothing is left.
    Drain,
}

#[derive(Clone, Debug)]
pub(crate) struct EventDraft {
    /// An index among the existing objects, in place of `id`.
    pub(crate) existing: Option<usize>,
    pub(crate) id: Id,
    pub(crate) stamp: Stamp,
    /// `None` deletes.
    pub(crate) body: Option<Body>,
    /// The fields of `body` that an existing object takes.
    pub(crate) fields: Vec<Field>,
}

/// Which version an event carries.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Stamp {
    Next,
    Same,
    Old,
    Opaque,
    Absent,
}

impl EventDraft {
    /// `clock` is the last version given out.
    pub(crate) fn event(&self, world: &World, clock: &mut u64) -> Event {
        let ids: Vec<_> = world.objects.keys().copied().collect();
        let id = self.existing.and_then(|index| choose(&ids, index)).unwrap_or(self.id);
        self.event_for(id, world, clock)
    }

    fn event_for(&self, id: Id, world: &World, clock: &mut u64) -> Event {
        *clock += 1;
        let stored = world.objects.get(&id);
        let version = match (self.stamp, stored) {
            (Stamp::Same, Some(stored)) => stored.version,
            (Stamp::Next | Stamp::Same, _) => Version::Number(*clock),
            (Stamp::Old, _) => Version::Number(*clock / 4),
            (Stamp::Opaque, _) => Version::Opaque(*clock),
            (Stamp::Absent, _) => Version::Absent,
        };
        let edit = |new: &Body| stored.map_or(new.clone(), |old| old.body.with(&self.fields, new));
        Event { id, version, body: self.body.as_ref().map(edit) }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct SnapshotDraft {
    pub(crate) scope: Scope,
    /// What differs from the stored objects; the rest are listed as they are.
    pub(crate) differences: Vec<EventDraft>,
}

impl SnapshotDraft {
    pub(crate) fn items(&self, world: &World, clock: &mut u64) -> Vec<Event> {
        let Scope { cluster, kind, namespace } = self.scope;
        let mut items = BTreeMap::new();
        for (&id, stored) in world.objects.iter().filter(|(id, _)| self.scope.covers(**id)) {
            items
                .insert(id, Event { id, version: stored.version, body: Some(stored.body.clone()) });
        }
        for draft in &self.differences {
            let id = Id::new(cluster, kind, namespace.unwrap_or(draft.id.namespace), draft.id.name);
            items.insert(id, draft.event_for(id, world, clock));
        }
        items.into_values().filter(|item| item.body.is_some()).collect()
    }
}

/// A controller whose watches have no steps yet, and choices from which to make them.
#[derive(Clone, Debug)]
pub(crate) struct ControllerDraft {
    pub(crate) controller: Controller,
    pub(crate) watches: Vec<WatchDraft>,
}

#[derive(Clone, Debug)]
pub(crate) struct WatchDraft {
    pub(crate) watch: Watch,
    /// For each step, which of those that connect, and whether to repeat it if it can be.
    pub(crate) steps: Vec<(usize, bool)>,
    /// Which of the last step's kinds to narrow it to.
    pub(crate) kind: Option<usize>,
}

impl ControllerDraft {
    pub(crate) fn controller(&self, edge_types: &BTreeMap<Text, EdgeType>) -> Controller {
        let start = &self.controller.objects.kinds;
        let watches = self.watches.iter().map(|draft| draft.watch(start, edge_types)).collect();
        Controller { watches, ..self.controller.clone() }
    }
}

impl WatchDraft {
    fn watch(&self, start: &[Kind], edge_types: &BTreeMap<Text, EdgeType>) -> Watch {
        let (mut watch, mut kinds) = (self.watch.clone(), start.to_vec());
        for &(choice, repeat) in &self.steps {
            let mut options = Vec::new();
            for (&edge, rule) in edge_types {
                for backwards in [false, true] {
                    let (leaves, arrives) = rule.ends(backwards);
                    let arrival = arrives.possible_kinds();
                    let repeated = repeat && arrival.iter().any(|&kind| leaves.takes(kind));
                    if kinds.iter().any(|&kind| leaves.takes(kind)) {
                        // `owner` always connects, and would crowd out the others.
                        let weight = if edge == "owner" { 1 } else { 4 };
                        options.extend(vec![(Step { edge, backwards, repeated }, arrival); weight]);
                    }
                }
            }
            let (step, arrival) = choose(&options, choice).expect("`owner` always connects");
            watch.via.push(step);
            kinds = arrival;
        }
        watch.end.kinds.extend(self.kind.and_then(|index| choose(&kinds, index)));
        watch
    }
}

/// The edge type, with the kinds of the one that it replaces if paths depend on those.
pub(crate) fn connectable(name: Text, mut rule: EdgeType, world: &World) -> EdgeType {
    if world.controllers.values().any(|controller| controller.follows(name)) {
        let old = &world.edge_types[name];
        rule.from.kinds.clone_from(&old.from.kinds);
        rule.to.kinds.clone_from(&old.to.kinds);
        if rule.to.kinds.is_empty() && matches!(rule.targets, Targets::Search(..)) {
            rule.targets = old.targets;
        }
    }
    rule
}

pub(crate) fn choose<T: Clone>(options: &[T], index: usize) -> Option<T> {
    options.get(index.checked_rem(options.len())?).cloned()
}
