//! Finds the objects whose events have not told enough, and forgets what is no longer needed.
//!
//! A watch that resumes lists nothing, and a new edge may lead to any old object. The first change
//! of those could not be named, so their outlines are made from their stored bodies.

use std::sync::{Arc, Weak};
use std::time::Duration;

use super::history::{History, Keys};
use super::outline::Reviser;
use super::slots::Id;
use super::trace::Fields;
use super::{Detector, World, is_custom};
use crate::graph::{Budget, Cursor, ObjectId, View};
use crate::model::{Str, Time};
use crate::rules::Rules;

/// The most targets of a new key that are looked at in its own turn.
const MOST_TARGETS: usize = 64;
pub(super) const BODIES_A_TURN: usize = 256;
const EVERY: Duration = Duration::from_secs(600);
/// An operator that has been silent for this long is forgotten.
const SILENCE: Duration = Duration::from_secs(7 * 24 * 3600);

#[derive(Debug, Default)]
pub(super) struct Survey {
    pub(super) is_due: bool,
    began: Time,
    /// The rules at that time.
    rules: Weak<Rules>,
    stage: Stage,
}

#[derive(Debug, Default)]
enum Stage {
    #[default]
    Done,
    Objects(Cursor),
    /// From the key with this number on.
    Keys(usize),
}

/// An object whose stored body is needed.
#[derive(Clone, Copy, Debug)]
pub struct Wanted(pub(super) ObjectId);

/// What is kept of that body.
#[derive(Debug)]
pub struct Baseline {
    id: ObjectId,
    /// `None` if it changed while it was being read.
    read: Option<(Fields, Option<Str>)>,
}

impl Wanted {
    /// The id under which the body is stored.
    pub fn id(self) -> u32 {
        self.0.0
    }

    /// Reads the body. Without one, it is wanted again.
    pub fn read(self, body: Option<&[u8]>) -> Baseline {
        let read = body.map(|body| {
            let mut fields = Fields::default();
            let api_version = fields.revise(body, &mut Reviser::default()).map(|it| it.1);
            (fields, api_version)
        });
        Baseline { id: self.0, read }
    }
}

impl Detector {
    /// Starts whatever is to be kept about an existing object. Gives the keys that lead out of it,
    /// and in `dependents` those through which custom resources depend on it.
    pub(super) fn take_in(&mut self, world: World, object: View, dependents: &mut Keys) -> Keys {
        let (mut keys, mut targets) = (Keys::new(), Vec::new());
        if self.clusters.contains_key(object.cluster()) {
            keys = self.histories.link(world, object, |key| {
                match world.graph.candidates(key, MOST_TARGETS) {
                    Some(ids) => targets.extend(ids),
                    None => self.survey.is_due = true,
                }
            });
        }
        *dependents = self.dependents(world, object);
        if !dependents.is_empty() || !keys.is_empty() {
            targets.push(object.id);
        }
        targets.into_iter().for_each(|id| self.want(world, id));
        keys
    }

    /// Asks for an object's stored body, unless its outlines are there or on their way.
    pub(super) fn want(&mut self, world: World, id: ObjectId) {
        let Some(state) = world.graph.view(id).state() else { return };
        let trace = self.traces.slot(id).get_or_insert_default();
        if trace.fields.rest.is_none() && !trace.is_wanted {
            trace.activity.last.version = state.version.number().unwrap_or(0);
            trace.is_wanted = true;
            self.wanted.insert(id);
        }
    }

    /// Has the next turns make every outline that a flood has cost.
    pub(crate) fn want_all(&mut self) {
        self.survey.is_due |= self.survey.began <= self.ebbed || self.floods_end().is_some();
    }

    /// Takes one step of the survey, and says whether another is needed.
    pub(crate) fn survey(&mut self, world: World, rules: &Arc<Rules>) -> bool {
        let budget = Budget::step();
        self.survey.stage = match std::mem::take(&mut self.survey.stage) {
            Stage::Done => {
                let Survey { is_due, began, rules: surveyed, .. } = &self.survey;
                let is_stale =
                    !surveyed.ptr_eq(&Arc::downgrade(rules)) || *began + EVERY <= world.now;
                if !is_due && !is_stale {
                    return false;
                }
                self.survey =
                    Survey { began: world.now, rules: Arc::downgrade(rules), ..Survey::default() };
                Stage::Objects(Cursor::default())
            }
            Stage::Objects(mut cursor) => {
                let visit = |object: View| self.survey_object(world, object, &budget);
                let is_done = world.graph.resume_nodes(&mut cursor, &budget, visit);
                if is_done { Stage::Keys(0) } else { Stage::Objects(cursor) }
            }
            Stage::Keys(from) => self.survey_keys(world, from),
        };
        true
    }

    fn survey_object(&mut self, world: World, object: View, budget: &Budget) {
        if !object.exists() {
            return;
        }
        let mut dependents = Keys::new();
        let keys = self.take_in(world, object, &mut dependents);
        budget.spend(2 * (keys.len() + dependents.len()) + object.links().len() / 4);
        let is_operated = is_custom(object.kind()) && self.clusters.contains_key(object.cluster());
        let is_young = |at: Time| world.now.after(at) < EVERY;
        if is_operated && self.trace(object.id).is_some() {
            self.want(world, object.id);
        }
        if keys.is_empty()
            && dependents.is_empty()
            && !is_operated
            && self
                .trace(object.id)
                .is_some_and(|it| !it.is_wanted && !is_young(it.activity.last.at))
        {
            self.traces.remove(object.id);
        }
    }

    fn survey_keys(&mut self, world: World, from: usize) -> Stage {
        const KEYS_A_TURN: usize = 2048;
        let is_in_use = |id: usize, history: &History| {
            let source = world.graph.sources_of(&history.key).next();
            source.is_some_and(|it| {
                world.graph.view(it).links().iter().any(|it| it.key.index() == id)
            })
        };
        if self.histories.by_key.retain(from..from + KEYS_A_TURN, is_in_use) {
            return Stage::Keys(from + KEYS_A_TURN);
        }
        self.histories.into.retain(|_, edges| {
            edges.retain(|it| world.rules.edge_type(&it.name).is_some_and(|now| now.id == it.id));
            !edges.is_empty()
        });
        self.clusters.retain(|_, cluster| {
            cluster.operators.retain(|_, it| world.now.after(it.last) < SILENCE);
            !cluster.is_gone(world.now.before(EVERY))
        });
        self.probes.retain(|_, probe| world.now.after(probe.began) < EVERY);
        Stage::Done
    }

    /// Some of the objects whose bodies are needed.
    pub(crate) fn take_wanted(&mut self) -> Vec<Wanted> {
        std::iter::from_fn(|| self.wanted.pop_first()).take(BODIES_A_TURN).map(Wanted).collect()
    }

    /// An event that came meanwhile has the newer outline, so a baseline only fills what is missing.
    pub(crate) fn take_baseline(&mut self, world: World, Baseline { id, read }: Baseline) {
        let Some(trace) = self.traces.get_mut(id) else { return };
        // If it has been asked for again, a flood has changed it since this was read.
        if !trace.is_wanted || self.wanted.contains(&id) {
            return;
        }
        let Some((Fields { rest, status }, api_version)) = read else {
            return self.wanted.extend(trace.fields.rest.is_none().then_some(id));
        };
        trace.is_wanted = false;
        trace.fields.rest = trace.fields.rest.take().or(rest);
        trace.fields.status = trace.fields.status.take().or(status);
        self.api_versions.extend(api_version.map(|it| (world.graph.view(id).kind().clone(), it)));
    }
}
