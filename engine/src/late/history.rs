//! What has happened behind each key. It is kept there, and not with the target, so that it outlasts
//! a deleted target and a write need visit none.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::HashMap;
use smallvec::SmallVec;
use wakegraph_protocol::ChangeType;

use super::outline::Field;
use super::slots::Slots;
use super::trace::{Activity, Moment};
use super::{World, is_custom};
use crate::graph::{Budget, KeyId, Picking, View};
use crate::model::{EdgeId, Identity, Key, Kind, Str, Time};
use crate::rules::EdgeType;

/// How many changes are kept for one key.
const KEPT: usize = 8;

/// A change to an object that a custom resource depends on.
#[derive(Debug)]
pub(super) struct Change {
    pub(super) object: Identity,
    pub(super) moment: Moment,
    /// When the API server made it, in seconds on its own clock if that is known, or else on ours.
    pub(super) stamped: u32,
    /// Empty if that is not known.
    pub(super) manager: Str,
    pub(super) fields: SmallVec<[Field; 2]>,
    /// All else is known, and it was no nudge. Otherwise it can only excuse a write.
    pub(super) is_clear: bool,
}

/// A change as one key saw it: an object that enters a selector is new to that key.
#[derive(Clone, Debug)]
pub(super) struct Seen {
    pub(super) change: Arc<Change>,
    pub(super) effect: ChangeType,
    /// Copies from `change`, so that a write can pass over a history without visiting each.
    moment: Moment,
    is_beat: bool,
}

#[derive(Debug)]
pub(super) struct History {
    /// Ids are used again, so this says whose history it is.
    pub(super) key: Key,
    /// A custom resource has it.
    pub(super) is_followed: bool,
    /// Oldest first.
    pub(super) changes: VecDeque<Seen>,
    /// The last change to which one of its sources got a prompt reaction.
    pub(super) answered: Option<Moment>,
    /// The events of its sources, if it leads to a custom resource.
    pub(super) sources: Activity,
    /// The end of the last flood after which the outlines of its sources were asked for.
    pub(super) outlined: Time,
}

/// The histories of the keys that lead from or to a custom resource.
#[derive(Debug, Default)]
pub(super) struct Histories {
    pub(super) by_key: Slots<KeyId, History>,
    /// The edge types of those keys, by the kind that they lead to.
    pub(super) into: HashMap<Kind, Vec<Arc<EdgeType>>>,
}

pub(super) type Keys = SmallVec<[KeyId; 4]>;

impl Seen {
    pub(super) fn new(change: Arc<Change>, effect: ChangeType) -> Self {
        Self { effect, moment: change.moment, is_beat: change.is_beat(), change }
    }
}

impl Change {
    /// Its moment, as `object` can compare it.
    pub(super) fn moment_for(&self, object: View) -> Moment {
        let is_near = self.object.cluster == object.cluster();
        Moment { version: if is_near { self.moment.version } else { 0 }, ..self.moment }
    }

    pub(super) fn is_beat(&self) -> bool {
        !self.fields.is_empty() && self.fields.iter().all(|it| it.beats > 0)
    }

    pub(super) fn is_of_status(&self) -> bool {
        !self.fields.is_empty() && self.fields.iter().all(|it| it.path.starts_with("status"))
    }
}

impl History {
    /// The moments of its changes as `object` can compare them, newest first.
    pub(super) fn moments_for(&self, object: View) -> impl Iterator<Item = Moment> {
        let are_near = self.key.cluster.as_deref() == Some(object.cluster());
        let moment =
            move |it: &Seen| if are_near { it.moment } else { it.change.moment_for(object) };
        self.changes.iter().rev().map(moment)
    }

    pub(super) fn push(&mut self, seen: Seen) {
        if self.changes.len() == KEPT {
            let beat = self.changes.iter().position(|it| it.is_beat);
            self.changes.remove(beat.unwrap_or(0));
        }
        self.changes.push_back(seen);
    }
}

impl Histories {
    /// The keys of `source` that have a history. It starts those that lack one, and shows
    /// `followed` each that a custom resource is the first to have.
    pub(super) fn link(
        &mut self,
        world: World,
        source: View,
        mut followed: impl FnMut(&Key),
    ) -> Keys {
        let (is_followed, mut keys) = (is_custom(source.kind()), Keys::new());
        for link in source.links() {
            let key = world.graph.key(link.key);
            // What one tenant declares is no fault of an operator, and no remedy could follow it.
            if !is_followed && !is_custom(&key.kind) || world.rules.is_tenants(key.edge) {
                continue;
            }
            if self.by_key.get(link.key).is_none_or(|it| it.key != *key) {
                let (changes, sources, outlined) = Default::default();
                let history = History {
                    key: key.clone(),
                    is_followed: false,
                    changes,
                    answered: None,
                    sources,
                    outlined,
                };
                *self.by_key.slot(link.key) = Some(Box::new(history));
            }
            if self.edge(&key.kind, key.edge).is_none() {
                let edge = world.rules.edge_types().iter().find(|it| it.id == key.edge);
                self.into.entry(key.kind.clone()).or_default().extend(edge.cloned());
            }
            if let Some(history) = self.by_key.get_mut(link.key)
                && is_followed
                && !std::mem::replace(&mut history.is_followed, true)
            {
                followed(key);
            }
            keys.push(link.key);
        }
        keys
    }

    pub(super) fn edge(&self, to: &Kind, id: EdgeId) -> Option<&Arc<EdgeType>> {
        self.into.get(to)?.iter().find(|it| it.id == id)
    }

    /// The histories of the keys that `source` has.
    pub(super) fn out_of<'a>(
        &'a self,
        source: View<'a>,
    ) -> impl Iterator<Item = (KeyId, &'a History)> {
        source.links().iter().filter_map(|link| Some((link.key, self.by_key.get(link.key)?)))
    }

    pub(super) fn of<'a>(
        &'a self,
        keys: &'a [KeyId],
    ) -> impl Iterator<Item = (KeyId, &'a History)> {
        keys.iter().filter_map(|key| Some((*key, self.by_key.get(*key)?)))
    }

    /// Visits the histories of the keys that lead to `target`, and says whether that was all. It is
    /// not if too many of them have a `match` to test.
    pub(super) fn each_into<'a>(
        &'a self,
        world: World,
        target: View,
        mut visit: impl FnMut(KeyId, &'a History, &'a EdgeType),
    ) -> bool {
        let (budget, mut is_whole) = (Budget::step(), true);
        let edges = self.into.get(target.kind()).into_iter().flatten();
        for edge in edges.filter(|it| target.passes(&it.to)) {
            world.graph.picking_within(edge.id, target, &budget, |picking| match picking {
                Picking::Key(key) => {
                    self.by_key.get(key).into_iter().for_each(|it| visit(key, it, edge))
                }
                Picking::Untested(_) => is_whole = false,
            });
        }
        is_whole
    }
}
