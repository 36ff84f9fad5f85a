//! What wakes what: one change is put into the graph, and judged on the graph just before it and
//! just after it.

mod delta;
mod dependents;
mod reports;
mod side;

use std::collections::BTreeSet;
use std::sync::Arc;

use delta::Delta;
use dependents::{Dependents, Flips, OwnReach};
use reports::Reporters;
use smallvec::SmallVec;
use wakegraph_protocol::Reason;

use crate::graph::{Graph, ObjectId, View};
use crate::model::{Alarm, Key, Shape, State};
use crate::rules::{Concern, Controller, Filter, Part, Rules};
use crate::wake::reach::{Objects, Route};

/// A change to one object that is neither stale nor `unchanged`.
pub(crate) struct Change {
    pub(crate) id: ObjectId,
    /// `None` deletes it.
    pub(crate) facts: Option<(State, Shape)>,
    /// It exists before and after, but not as the same object.
    pub(crate) replaced: bool,
}

/// Objects of one controller that a change wakes for one reason.
pub(crate) struct Woken<'r> {
    pub(crate) controller: &'r Controller,
    pub(crate) reason: Reason,
    pub(crate) watch: Option<&'r Arc<str>>,
    pub(crate) objects: Objects,
    /// Those that were too many to find within the [`Limits`].
    pub(crate) crowds: Vec<Crowd>,
}

/// All that is behind these keys, over which a path comes to this position. The keys of reports
/// have the position 0.
pub(crate) type Crowd = (usize, Vec<Key>);

#[derive(Clone, Default)]
struct Reached {
    objects: Objects,
    crowds: Vec<Crowd>,
}

impl Reached {
    fn add(&mut self, more: Self) {
        self.objects.extend(more.objects);
        self.crowds.extend(more.crowds);
    }
}

/// What a change did.
pub(crate) struct Effect<'r> {
    pub(crate) woken: Vec<Woken<'r>>,
    /// The object came, went or changed its shape.
    pub(crate) reshaped: bool,
    /// The parts of controllers that were asked.
    pub(crate) concerns: SmallVec<[Concern; 8]>,
}

/// How far one change is followed at once.
#[derive(Clone, Copy)]
pub(crate) struct Limits<'a> {
    /// The most objects that one walk meets.
    pub(crate) objects: usize,
    /// Whether some crowd of a watch has yet to be walked.
    pub(crate) is_behind: &'a dyn Fn(Route<'_>) -> bool,
}

impl Limits<'_> {
    /// While a crowd waits, its change may have taken away what was ahead of an object on the way
    /// to it. Cutting that way must still wake those behind, so only keys are compared.
    fn ahead(self, route: Route<'_>) -> usize {
        if (self.is_behind)(route) { 0 } else { self.objects }
    }
}

/// Puts `change` into the graph and returns whom it wakes, however many they are.
pub(crate) fn apply<'r>(graph: &mut Graph, rules: &'r Rules, change: Change) -> Effect<'r> {
    apply_within(graph, rules, change, Limits { objects: usize::MAX, is_behind: &|_| false })
}

/// The same, with crowds in place of what passes the `limits`.
pub(crate) fn apply_within<'r>(
    graph: &mut Graph,
    rules: &'r Rules,
    change: Change,
    limits: Limits<'_>,
) -> Effect<'r> {
    let Change { id, facts, replaced } = change;
    let object = graph.view(id);
    let reshaped = object.state().zip(facts.as_ref()).is_none_or(|(old, (new, shape))| {
        // The alarms of another object are new, even if they have the same times.
        !object.has_shape(shape) || (!shape.extras().alarms.is_empty() && old.is_reborn_as(new))
    });
    let (state, shape) = match facts {
        Some((state, _)) if !reshaped => {
            return apply_state(graph, rules, (id, state), replaced, limits);
        }
        facts => facts.unzip(),
    };
    let concerns = concerns(graph, rules, object, shape.as_ref());
    let mut judge = Judge::new(object, state.as_ref(), replaced, limits);
    let flips = Flips::new(graph, object, shape.as_ref());
    let parts = || concerns.iter().map(|&(index, part)| (&*rules.controllers()[index], part));
    let before: Vec<_> = parts().map(|part| judge.look(graph, part, &flips)).collect();
    let due = graph.put(id, state.zip(shape));
    graph.sample_matches(graph.view(id));
    for ((controller, _), before) in parts().zip(before) {
        judge.compare(graph, controller, before, &flips);
    }
    judge.fire(graph, rules, due);
    Effect { woken: judge.woken, reshaped, concerns }
}

/// The same, for a change to an existing object that keeps its shape.
pub(crate) fn apply_state<'r>(
    graph: &mut Graph,
    rules: &'r Rules,
    (id, state): (ObjectId, State),
    replaced: bool,
    limits: Limits<'_>,
) -> Effect<'r> {
    let mut judge = Judge::new(graph.view(id), Some(&state), replaced, limits);
    graph.put_state(id, state);
    let concerns = concerns(graph, rules, graph.view(id), None);
    for &(index, part) in &concerns {
        judge.in_place(graph, &rules.controllers()[index], part);
    }
    Effect { woken: judge.woken, reshaped: false, concerns }
}

/// What `object` concerns as it is, or with its `next` shape.
fn concerns(
    graph: &Graph,
    rules: &Rules,
    object: View<'_>,
    next: Option<&Shape>,
) -> SmallVec<[Concern; 8]> {
    let next = next.into_iter().flat_map(|shape| &shape.links).map(|link| &link.key);
    let keys = object.links().iter().map(|link| graph.key(link.key)).chain(next);
    let links = keys.map(|key| (key.edge, &key.kind));
    let (place, reported) = ((object.cluster(), object.kind()), graph.reporting(object));
    let mut concerns = rules.concerns().of(place, links, reported, || graph.edges_naming(object));
    concerns.retain(|&mut (index, part)| {
        let boundary = &rules.controllers()[index].objects.boundary;
        // A tenant's own Namespace is in no reach, but decides what a `namespaceSelector` takes.
        let is_home = || {
            object.kind().is_core("Namespace") && boundary.contains(object.cluster(), object.name())
        };
        object.is_within(boundary) || (matches!(part, Part::Watch(_)) && is_home())
    });
    concerns
}

/// What one part of a controller sees of the changed object before the change.
enum Look {
    Objects {
        /// It is one of the controller's objects.
        owned: bool,
        /// Its own reaches, if they could be what decides whether it is woken.
        reaches: Vec<OwnReach>,
    },
    Watch(usize, Dependents),
    Reports(Reporters),
}

struct Judge<'r, 'l> {
    id: ObjectId,
    delta: Delta,
    limits: Limits<'l>,
    woken: Vec<Woken<'r>>,
}

impl<'r, 'l> Judge<'r, 'l> {
    fn new(object: View<'_>, new: Option<&State>, replaced: bool, limits: Limits<'l>) -> Self {
        let delta = Delta::new(object.state(), new, replaced);
        Self { id: object.id, delta, limits, woken: Vec::new() }
    }

    /// The common case: no edge and no reach can have changed, so one look is enough.
    fn in_place(&mut self, graph: &Graph, controller: &'r Controller, part: Part) {
        match part {
            Part::Objects => {
                if graph.view(self.id).passes(&controller.objects) && self.is_own_update(controller)
                {
                    self.wake_itself(controller);
                }
            }
            Part::Watch(index) => {
                let route = Route { controller, watch: &controller.watches[index] };
                if let Some(reason) = self.reason_to_stay(route, false) {
                    let side = dependents::reached_by(graph, route, self.id, self.limits, None);
                    self.wake(controller, reason, Some(&route.watch.name), side.at(route.end()));
                }
            }
            Part::Reports if self.delta.passes(Some(Filter::All)) => {
                let both = Reporters::new(graph, controller, self.id, self.limits);
                let reached = both.woken(&both, (controller, graph.view(self.id)), &self.delta);
                self.wake(controller, Reason::Reported, None, reached);
            }
            Part::Reports => {}
        }
    }

    fn look(&self, graph: &Graph, (controller, part): (&Controller, Part), flips: &Flips) -> Look {
        match part {
            Part::Objects => {
                let owned = graph.view(self.id).passes(&controller.objects);
                let undecided = owned && self.delta.stays && !self.is_own_update(controller);
                let reach = |route| OwnReach::new(graph, route, self.id, self.limits, None);
                let reaches = routes(controller).filter(|_| undecided).map(reach).collect();
                Look::Objects { owned, reaches }
            }
            Part::Watch(index) => {
                let route = Route { controller, watch: &controller.watches[index] };
                let seen = Dependents::new(graph, route, self.id, (flips, self.limits), None);
                Look::Watch(index, seen)
            }
            Part::Reports => Look::Reports(Reporters::new(graph, controller, self.id, self.limits)),
        }
    }

    /// Looks again, now that the change is in the graph.
    fn compare(&mut self, graph: &Graph, controller: &'r Controller, before: Look, flips: &Flips) {
        let (id, limits) = (self.id, self.limits);
        match before {
            Look::Objects { owned, reaches } => {
                let has_moved = |(route, before): (Route<'_>, &OwnReach)| {
                    before.differs(&OwnReach::new(graph, route, id, limits, Some(before)))
                };
                let is_updated = || {
                    self.is_own_update(controller)
                        || routes(controller).zip(&reaches).any(has_moved)
                };
                let is_skipped =
                    controller.skips_own_lifecycle() && (!self.delta.stays || self.delta.replaced);
                let is_owned = graph.view(id).passes(&controller.objects);
                if !is_skipped && (owned != is_owned || (is_owned && is_updated())) {
                    self.wake_itself(controller);
                }
            }
            Look::Watch(index, before) => {
                let route = Route { controller, watch: &controller.watches[index] };
                let after = Dependents::new(graph, route, id, (flips, limits), Some(&before));
                self.compare_watch(route, &before, &after);
            }
            Look::Reports(before) => {
                let after = Reporters::new(graph, controller, id, limits);
                let reached = before.woken(&after, (controller, graph.view(id)), &self.delta);
                self.wake(controller, Reason::Reported, None, reached);
            }
        }
    }

    fn compare_watch(&mut self, route: Route<'r>, before: &Dependents, after: &Dependents) {
        let (watch, name) = (route.watch, Some(&route.watch.name));
        let (old, new) = (&before.reached_by, &after.reached_by);
        let [left, stayed, entered] = old.split(new);
        let stays = self.reason_to_stay(route, before.failing != after.failing);
        // What left through one key may be back through another, and so have stayed.
        let may_stay = stays.filter(|_| !new.keys.is_empty());
        let reasons = [
            (left, watch.on_leave.then_some(Reason::Leave).or(may_stay)),
            (entered, watch.on_enter.then_some(Reason::Enter)),
            (stayed, stays),
        ];
        for (side, reason) in reasons {
            if let Some(reason) = reason {
                self.wake(route.controller, reason, name, side.at(route.end()));
            }
        }
        self.wake(route.controller, Reason::Relink, name, dependents::relinked(before, after));
    }

    fn is_own_update(&self, controller: &Controller) -> bool {
        !controller.skips_own_lifecycle() && self.delta.passes(controller.own_updates)
    }

    /// The reason to wake an object whose reach has the changed one both before and after.
    ///
    /// When that was replaced, or the watch's `where` `flipped` to or from failing, it has left,
    /// entered and been updated all at once.
    fn reason_to_stay(&self, route: Route<'_>, flipped: bool) -> Option<Reason> {
        let (watch, renewed) = (route.watch, flipped || self.delta.replaced);
        if watch.on_update && (renewed || self.delta.passes(Some(watch.filter))) {
            Some(Reason::Update)
        } else if renewed && watch.on_enter {
            Some(Reason::Enter)
        } else {
            (renewed && watch.on_leave).then_some(Reason::Leave)
        }
    }

    /// Fires the object's new alarms whose time has passed.
    fn fire(&mut self, graph: &mut Graph, rules: &'r Rules, due: Vec<Alarm>) {
        due.iter().for_each(|&alarm| graph.mark_fired(self.id, alarm));
        let controllers = due.iter().filter_map(|it| rules.concerns().reporter(it.controller));
        for index in BTreeSet::from_iter(controllers) {
            let itself = Reached { objects: vec![self.id], crowds: Vec::new() };
            self.wake(&rules.controllers()[index], Reason::Time, None, itself);
        }
    }

    fn wake_itself(&mut self, controller: &'r Controller) {
        let itself = Reached { objects: vec![self.id], crowds: Vec::new() };
        self.wake(controller, Reason::Itself, None, itself);
    }

    fn wake(
        &mut self,
        controller: &'r Controller,
        reason: Reason,
        watch: Option<&'r Arc<str>>,
        Reached { objects, crowds }: Reached,
    ) {
        if !objects.is_empty() || !crowds.is_empty() {
            self.woken.push(Woken { controller, reason, watch, objects, crowds });
        }
    }
}

fn routes(controller: &Controller) -> impl Iterator<Item = Route<'_>> {
    controller.watches.iter().map(move |watch| Route { controller, watch })
}
