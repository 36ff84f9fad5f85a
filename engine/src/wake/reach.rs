//! Walks along a watch's path. No reach is ever stored.
//!
//! A *position* counts the steps taken: the controller's object is at 0 and its reach at
//! `via.len()`. A repeated step may be taken again from the position at which it arrives.

use foldhash::{HashMap, HashSet};

use crate::graph::{Graph, KeyId, ObjectId, View};
use crate::rules::{Controller, EdgeType, Watch};

/// Object ids, sorted and distinct.
pub(crate) type Objects = Vec<ObjectId>;

/// One watch of one controller.
#[derive(Clone, Copy)]
pub(crate) struct Route<'r> {
    pub(crate) controller: &'r Controller,
    pub(crate) watch: &'r Watch,
}

impl Route<'_> {
    /// The position of the reach.
    pub(crate) fn end(self) -> usize {
        self.watch.via.len()
    }

    /// The positions, other than 0, from which the path goes on.
    pub(crate) fn middles(self) -> std::ops::Range<usize> {
        1..self.end() + usize::from(self.watch.via.last().is_some_and(|step| step.repeated))
    }

    /// The objects that pass the watch's end and that the path reaches from `starts` at `position`.
    pub(crate) fn forwards(self, graph: &Graph, starts: &[ObjectId], position: usize) -> Objects {
        let walk = self.walk_forwards(graph, starts, position);
        walk.arrivals(self.end(), |object| object.passes(&self.watch.end))
    }

    /// Each object on the path from the controller's object `start`, with its position.
    pub(crate) fn met(
        self,
        graph: &Graph,
        start: ObjectId,
    ) -> impl Iterator<Item = (ObjectId, usize)> {
        self.walk_forwards(graph, &[start], 0).seen.into_iter()
    }

    fn walk_forwards<'g>(self, graph: &'g Graph, starts: &[ObjectId], position: usize) -> Walk<'g> {
        let mut walk = Walk::new(graph, starts, position);
        while let Some((object, position)) = walk.pending.pop() {
            for index in self.watch.steps_from(position) {
                let step = &self.watch.via[index];
                walk.cross(object, index, &step.edge, step.backwards, &[index + 1]);
            }
        }
        walk
    }

    /// The controller's objects from which the path reaches any of `starts` at `position`.
    pub(crate) fn backwards(self, graph: &Graph, starts: &[ObjectId], position: usize) -> Objects {
        let mut walk = Walk::new(graph, starts, position);
        while let Some((object, position)) = walk.pending.pop() {
            let Some(index) = position.checked_sub(1) else { continue };
            let step = &self.watch.via[index];
            let arrivals = &[index, position][..1 + usize::from(step.repeated)];
            walk.cross(object, index, &step.edge, !step.backwards, arrivals);
        }
        walk.arrivals(0, |object| object.passes(&self.controller.objects))
    }
}

/// A search that visits each object once at each position and each key once at each step, so
/// that it costs the objects that it meets and not the edges between them.
struct Walk<'g> {
    graph: &'g Graph,
    pending: Vec<(ObjectId, usize)>,
    seen: HashSet<(ObjectId, usize)>,
    /// The object that first crossed each key at each step.
    crossed: HashMap<(KeyId, usize), ObjectId>,
}

impl<'g> Walk<'g> {
    fn new(graph: &'g Graph, starts: &[ObjectId], position: usize) -> Self {
        let pending: Vec<_> = starts.iter().map(|&start| (start, position)).collect();
        Self {
            graph,
            seen: pending.iter().copied().collect(),
            pending,
            crossed: HashMap::default(),
        }
    }

    /// Takes step number `step` from `from`, against `edge` if `to_sources`, and puts what it
    /// finds at each of `positions`.
    fn cross(
        &mut self,
        from: ObjectId,
        step: usize,
        edge: &EdgeType,
        to_sources: bool,
        positions: &[usize],
    ) {
        let Self { graph, pending, seen, crossed } = self;
        let mut arrive = |object: ObjectId| {
            // An edge never leads to the object itself.
            let places = positions.iter().map(|&position| (object, position));
            pending.extend(places.filter(|&place| object != from && seen.insert(place)));
        };
        let mut cross_key = |key: KeyId| {
            let is_target = |object: View<'_>| object.passes(&edge.to);
            match crossed.get(&(key, step)) {
                // The first to cross found everyone but itself.
                Some(&first) if to_sources && graph.has_source(key, first) => arrive(first),
                Some(&first) if !to_sources => {
                    let object = graph.view(first);
                    if graph.picks(graph.key(key), object) && is_target(object) {
                        arrive(first);
                    }
                }
                Some(_) => {}
                None if to_sources => graph.sources(key).for_each(&mut arrive),
                None => graph.picked(graph.key(key), |object| {
                    if is_target(object) {
                        arrive(object.id);
                    }
                }),
            }
            crossed.entry((key, step)).or_insert(from);
        };
        let object = graph.view(from);
        if !to_sources {
            let keys = object.links().iter().map(|link| link.key);
            keys.filter(|&key| graph.key(key).edge == edge.id).for_each(cross_key);
        } else if object.passes(&edge.to) {
            graph.picking(edge.id, object, &mut cross_key);
        }
    }

    fn arrivals(self, position: usize, keep: impl Fn(View<'_>) -> bool) -> Objects {
        let there = self.seen.into_iter().filter(|place| place.1 == position);
        let mut objects: Objects = there.map(|place| place.0).collect();
        objects.sort_unstable();
        objects.retain(|&id| keep(self.graph.view(id)));
        objects
    }
}
