//! What wakes what: one change is put into the graph, and judged on the graph just before it and
//! just after it.

mod dependents;

use std::sync::Arc;

use dependents::{Dependents, Flips, OwnReach};
use wakegraph_protocol::Reason;

use crate::graph::{Graph, ObjectId, View};
use crate::model::{Digest, ProbeId, Shape, State};
use crate::rules::{Controller, Filter, Marks, Rules};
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
}

/// What a change did.
pub(crate) struct Effect<'r> {
    pub(crate) woken: Vec<Woken<'r>>,
    /// The object came, went or changed its shape.
    pub(crate) reshaped: bool,
}

/// Puts `change` into the graph and returns whom it wakes.
pub(crate) fn apply<'r>(graph: &mut Graph, rules: &'r Rules, change: Change) -> Effect<'r> {
    let Change { id, facts, replaced } = change;
    let object = graph.view(id);
    let reshaped = !object.exists() || !facts.as_ref().is_some_and(|it| object.has_shape(&it.1));
    let (state, shape) = match facts {
        Some((state, _)) if !reshaped => return apply_state(graph, rules, id, state, replaced),
        facts => facts.unzip(),
    };
    let mut judge = Judge::new(object, state.as_ref(), replaced);
    let flips = Flips::new(graph, object, shape.as_ref());
    let look = |controller: &'r Arc<Controller>| judge.look(graph, controller, &flips);
    let before: Vec<_> = rules.controllers().iter().map(look).collect();
    graph.put(id, state.zip(shape));
    for (controller, before) in rules.controllers().iter().zip(before) {
        let after = judge.look(graph, controller, &flips);
        judge.compare(controller, before, after);
    }
    Effect { woken: judge.woken, reshaped }
}

/// The same, for a change to an existing object that keeps its shape.
pub(crate) fn apply_state<'r>(
    graph: &mut Graph,
    rules: &'r Rules,
    id: ObjectId,
    state: State,
    replaced: bool,
) -> Effect<'r> {
    let mut judge = Judge::new(graph.view(id), Some(&state), replaced);
    graph.put_state(id, state);
    rules.controllers().iter().for_each(|controller| judge.in_place(graph, controller));
    Effect { woken: judge.woken, reshaped: false }
}

/// How an object's content differs, as far as filters can tell.
struct Delta {
    /// It exists both before and after.
    stays: bool,
    replaced: bool,
    /// `deletionTimestamp` was set.
    doomed: bool,
    /// The filters whose digest is the same. Any other differs.
    steady: smallvec::SmallVec<[ProbeId; 4]>,
}

impl Delta {
    fn new(old: Option<&State>, new: Option<&State>, replaced: bool) -> Self {
        let both = old.zip(new);
        let steady = both.into_iter().flat_map(|(old, new)| {
            new.digests.iter().filter(|it| it.1 != Digest::FAILED && old.digests.contains(it))
        });
        Self {
            stays: both.is_some(),
            replaced,
            doomed: both.is_some_and(|(old, new)| new.deleting && !old.deleting),
            steady: steady.map(|(probe, _)| *probe).collect(),
        }
    }

    /// Whether the change is an update under `filter`, where `None` lets no ordinary one pass.
    fn passes(&self, filter: Option<Filter>) -> bool {
        let only_nudged = self.steady.contains(&Marks::REST) && !self.steady.contains(&Marks::OWN);
        let ordinary = match filter {
            None => false,
            Some(_) if only_nudged => false,
            Some(Filter::All) => true,
            Some(Filter::Digest(probe)) => !self.steady.contains(&probe),
        };
        self.replaced || self.doomed || ordinary
    }
}

/// What one controller sees of the changed object in one state of the graph.
struct Look {
    /// It is one of the controller's objects.
    owned: bool,
    /// Its own reaches, if they could be what decides whether it is woken.
    own: Vec<OwnReach>,
    /// One for each watch.
    dependents: Vec<Dependents>,
    reporters: Objects,
}

struct Judge<'r> {
    id: ObjectId,
    delta: Delta,
    woken: Vec<Woken<'r>>,
}

impl<'r> Judge<'r> {
    fn new(object: View<'_>, new: Option<&State>, replaced: bool) -> Self {
        Self { id: object.id, delta: Delta::new(object.state(), new, replaced), woken: Vec::new() }
    }

    /// The common case: no edge and no reach can have changed, so one look is enough.
    fn in_place(&mut self, graph: &Graph, controller: &'r Controller) {
        if graph.view(self.id).passes(&controller.objects) && self.is_own_update(controller) {
            self.wake(controller, Reason::Itself, None, vec![self.id]);
        }
        for route in routes(controller) {
            if let Some(reason) = self.reason_to_stay(route, false) {
                let objects = dependents::reached_by(graph, route, self.id);
                self.wake(controller, reason, Some(&route.watch.name), objects);
            }
        }
        if self.delta.passes(Some(Filter::All)) {
            self.wake(controller, Reason::Reported, None, self.reporters(graph, controller));
        }
    }

    fn look(&self, graph: &Graph, controller: &Controller, flips: &Flips) -> Look {
        let owned = graph.view(self.id).passes(&controller.objects);
        let undecided = owned && self.delta.stays && !self.is_own_update(controller);
        let own = routes(controller).filter(|_| undecided);
        Look {
            owned,
            own: own.map(|route| OwnReach::new(graph, route, self.id)).collect(),
            dependents: routes(controller)
                .map(|route| Dependents::new(graph, route, self.id, flips))
                .collect(),
            reporters: self.reporters(graph, controller),
        }
    }

    fn compare(&mut self, controller: &'r Controller, before: Look, after: Look) {
        let updated = self.is_own_update(controller) || before.own != after.own;
        let is_skipped =
            controller.skips_own_lifecycle() && (!self.delta.stays || self.delta.replaced);
        if !is_skipped && (before.owned != after.owned || (after.owned && updated)) {
            self.wake(controller, Reason::Itself, None, vec![self.id]);
        }
        for (route, (before, after)) in
            routes(controller).zip(before.dependents.iter().zip(&after.dependents))
        {
            let (watch, name) = (route.watch, Some(&route.watch.name));
            let (left, stayed, entered) = dependents::split(&before.reached_by, &after.reached_by);
            if watch.on_leave {
                self.wake(controller, Reason::Leave, name, left);
            }
            if watch.on_enter {
                self.wake(controller, Reason::Enter, name, entered);
            }
            if let Some(reason) = self.reason_to_stay(route, before.failing != after.failing) {
                self.wake(controller, reason, name, stayed);
            }
            self.wake(controller, Reason::Relink, name, dependents::relinked(before, after));
        }
        let (left, stayed, entered) = dependents::split(&before.reporters, &after.reporters);
        let stayed = if self.delta.passes(Some(Filter::All)) { stayed } else { Vec::new() };
        self.wake(controller, Reason::Reported, None, [left, stayed, entered].concat());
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

    /// The controller's objects that reported a dependency on the changed one.
    fn reporters(&self, graph: &Graph, controller: &Controller) -> Objects {
        let mut objects = Objects::new();
        if graph.reporters().next().is_some() {
            let object = graph.view(self.id);
            graph.picking(controller.reported, object, |key| objects.extend(graph.sources(key)));
            // A dry run leaves the reports of objects that it takes from the controller.
            objects.retain(|&id| id != self.id && graph.view(id).passes(&controller.objects));
            objects.sort_unstable();
            objects.dedup();
        }
        objects
    }

    fn wake(
        &mut self,
        controller: &'r Controller,
        reason: Reason,
        watch: Option<&'r Arc<str>>,
        objects: Objects,
    ) {
        if !objects.is_empty() {
            self.woken.push(Woken { controller, reason, watch, objects });
        }
    }
}

fn routes(controller: &Controller) -> impl Iterator<Item = Route<'_>> {
    controller.watches.iter().map(move |watch| Route { controller, watch })
}
