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
        self.forwards_within(graph, starts, position, usize::MAX).unwrap_or_default()
    }

    /// The same, unless the walk meets more than `most` objects.
    pub(crate) fn forwards_within(
        self,
        graph: &Graph,
        starts: &[ObjectId],
        position: usize,
        most: usize,
    ) -> Option<Objects> {
        let walk = self.walk_forwards(graph, starts, position, most)?;
        Some(walk.arrivals(self.end(), |object| object.passes(&self.watch.end)))
    }

    /// Each object on the path from the controller's object `start`, with its position, unless
    /// they are more than `most`.
    pub(crate) fn met(
        self,
        graph: &Graph,
        start: ObjectId,
        most: usize,
    ) -> Option<impl Iterator<Item = (ObjectId, usize)>> {
        Some(self.walk_forwards(graph, &[start], 0, most)?.seen.into_iter())
    }

    fn walk_forwards<'g>(
        self,
        graph: &'g Graph,
        starts: &[ObjectId],
        position: usize,
        most: usize,
    ) -> Option<Walk<'g>> {
        let mut walk = Walk::new(graph, starts, position, most);
        while let Some((object, position)) = walk.pending.pop() {
            for index in self.watch.steps_from(position) {
                let step = &self.watch.via[index];
                walk.cross(object, index, &step.edge, step.backwards, &[index + 1])?;
            }
        }
        Some(walk)
    }

    /// The controller's objects from which the path reaches any of `starts` at `position`.
    pub(crate) fn backwards(self, graph: &Graph, starts: &[ObjectId], position: usize) -> Objects {
        self.backwards_within(graph, starts, position, usize::MAX).unwrap_or_default()
    }

    /// The same, unless the walk meets more than `most` objects.
    pub(crate) fn backwards_within(
        self,
        graph: &Graph,
        starts: &[ObjectId],
        position: usize,
        most: usize,
    ) -> Option<Objects> {
        let mut walk = Walk::new(graph, starts, position, most);
        while let Some((object, position)) = walk.pending.pop() {
            let Some(index) = position.checked_sub(1) else { continue };
            let step = &self.watch.via[index];
            let arrivals = &[index, position][..1 + usize::from(step.repeated)];
            walk.cross(object, index, &step.edge, !step.backwards, arrivals)?;
        }
        Some(walk.arrivals(0, |object| object.passes(&self.controller.objects)))
    }
}

/// Visits the keys of `edge` that lead on from `object`: those that pick it if `to_sources`, and
/// else its own.
pub(crate) fn keys_across(
    graph: &Graph,
    object: View<'_>,
    edge: &EdgeType,
    to_sources: bool,
    visit: impl FnMut(KeyId),
) {
    if !to_sources {
        let keys = object.links().iter().map(|link| link.key);
        keys.filter(|&key| graph.key(key).edge == edge.id).for_each(visit);
    } else if object.passes(&edge.to) {
        graph.picking(edge.id, object, visit);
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
    /// How many more objects it may meet.
    room: usize,
}

impl<'g> Walk<'g> {
    fn new(graph: &'g Graph, starts: &[ObjectId], position: usize, room: usize) -> Self {
        let pending: Vec<_> = starts.iter().map(|&start| (start, position)).collect();
        Self {
            graph,
            seen: pending.iter().copied().collect(),
            pending,
            crossed: HashMap::default(),
            room,
        }
    }

    /// Takes step number `step` from `from`, against `edge` if `to_sources`, and puts what it
    /// finds at each of `positions`. `None` if there was no room for that.
    fn cross(
        &mut self,
        from: ObjectId,
        step: usize,
        edge: &EdgeType,
        to_sources: bool,
        positions: &[usize],
    ) -> Option<()> {
        let Self { graph, pending, seen, crossed, room } = self;
        let mut arrive = |object: ObjectId| {
            // An edge never leads to the object itself.
            let places = positions.iter().map(|&position| (object, position));
            pending.extend(places.filter(|&place| object != from && seen.insert(place)));
        };
        let mut fits = true;
        keys_across(graph, graph.view(from), edge, to_sources, |key| {
            let is_target = |id: ObjectId| {
                graph.picks(graph.key(key), graph.view(id)) && graph.view(id).passes(&edge.to)
            };
            match crossed.get(&(key, step)) {
                _ if !fits => return,
                // The first to cross found everyone but itself.
                Some(&first) if to_sources && graph.has_source(key, first) => arrive(first),
                Some(&first) if !to_sources && is_target(first) => arrive(first),
                Some(_) => {}
                None if to_sources => {
                    fits = spend(room, graph.source_count(key));
                    if fits {
                        graph.sources(key).for_each(&mut arrive);
                    }
                }
                None => {
                    fits = graph.each_candidate(graph.key(key), |id| {
                        if is_target(id) {
                            arrive(id);
                        }
                        spend(room, 1)
                    });
                }
            }
            crossed.entry((key, step)).or_insert(from);
        });
        fits.then_some(())
    }

    fn arrivals(self, position: usize, keep: impl Fn(View<'_>) -> bool) -> Objects {
        let there = self.seen.into_iter().filter(|place| place.1 == position);
        let mut objects: Objects = there.map(|place| place.0).collect();
        objects.sort_unstable();
        objects.retain(|&id| keep(self.graph.view(id)));
        objects
    }
}

fn spend(room: &mut usize, objects: usize) -> bool {
    room.checked_sub(objects).map(|rest| *room = rest).is_some()
}
