//! The shortest path between two objects.
//!
//! It is searched from both ends in the graph itself, since a copy would cost more than the search,
//! and the side that is not a hub soon runs out.

use std::collections::BTreeMap;

use wakegraph_protocol::{Direction, Edge, ObjectRef, Path};

use super::fields::Fields;
use super::finder::{Finder, Found, Subject};
use super::inquiry::Inquiry;
use super::traversal::Hop;
use crate::graph::{Budget, ObjectId};
use crate::model::{Error, Identity};
use crate::state::Engine;

/// A search takes no further object once it has met this many edges.
const MAX_EDGES: usize = 100_000;

/// The objects that have been reached from one end.
struct Side {
    end: Identity,
    /// The object from which each was first reached; `None` if there is none that exists.
    came: BTreeMap<ObjectId, Option<ObjectId>>,
    /// The farthest of them.
    frontier: Vec<ObjectId>,
    outwards: bool,
    inwards: bool,
}

impl Side {
    fn reach(&mut self, id: ObjectId, from: Option<ObjectId>) {
        self.came.entry(id).or_insert_with(|| {
            self.frontier.push(id);
            from
        });
    }

    /// The objects from `id` back to the end. `None` if one of them has gone.
    fn trail<'e>(&'e self, finder: &Finder<'e>, id: ObjectId) -> Option<Vec<Subject<'e>>> {
        let ids = std::iter::successors(Some(id), |id| self.came[id]);
        let mut trail = ids.map(|id| finder.get(id).map(Ok)).collect::<Option<Vec<_>>>()?;
        if !trail.last()?.is_ok_and(|it| it.is(&self.end)) {
            trail.push(finder.existing(&self.end).ok_or(&self.end));
        }
        Some(trail)
    }
}

/// A search in one direction.
pub(super) struct Search {
    sides: [Side; 2],
    /// The side whose frontier is being left, and what remains of that.
    level: (usize, std::vec::IntoIter<ObjectId>),
    /// The hops under way, last first, each with its side and its object.
    hops: Vec<(Hop, usize, Option<ObjectId>)>,
    met: usize,
    middle: Option<ObjectId>,
    gave_up: bool,
}

impl Search {
    pub(super) fn new(
        finder: &Finder<'_>,
        [from, to]: [&Identity; 2],
        direction: Direction,
    ) -> Self {
        let (along, against) = (direction != Direction::Backward, direction != Direction::Forward);
        let mut hops = Vec::new();
        let sides = [(0, from, along, against), (1, to, against, along)];
        let sides = sides.map(|(index, end, outwards, inwards)| {
            let (came, frontier) = Default::default();
            let mut side = Side { end: end.clone(), came, frontier, outwards, inwards };
            match finder.existing(end) {
                Some(object) => side.reach(object.id, None),
                None if inwards => hops.insert(0, (Hop::new(end.clone(), true), index, None)),
                None => {}
            }
            side
        });
        Self { sides, level: Default::default(), hops, met: 0, middle: None, gave_up: false }
    }

    /// Searches on, and says whether the search is over.
    pub(super) fn step(&mut self, finder: &Finder<'_>, budget: &Budget) -> bool {
        while self.middle.is_none() {
            if !budget.take() {
                return false;
            }
            if let Some((mut hop, side, from)) = self.hops.pop() {
                let inwards = hop.inwards;
                if !hop.resume(finder, budget, |found| self.meet(&found, inwards, side, from)) {
                    self.hops.push((hop, side, from));
                }
            } else if let Some(id) = self.level.1.next() {
                self.gave_up = self.met >= MAX_EDGES;
                if self.gave_up {
                    break;
                }
                let (side, Some(object)) = (self.level.0, finder.get(id)) else { continue };
                let Side { outwards, inwards, .. } = self.sides[side];
                let ways = inwards.then_some(true).into_iter().chain(outwards.then_some(false));
                self.hops
                    .extend(ways.map(|way| (Hop::new(object.identity(), way), side, Some(id))));
            } else {
                // Of two equal frontiers the one that only goes outwards is less likely a hub's.
                let [start, end] = self.sides.each_ref().map(|it| (it.frontier.len(), it.inwards));
                let side = usize::from(start > end);
                if self.sides[side].frontier.is_empty() {
                    break;
                }
                self.level = (side, std::mem::take(&mut self.sides[side].frontier).into_iter());
            }
        }
        true
    }

    fn meet(&mut self, found: &Found<'_>, inwards: bool, side: usize, from: Option<ObjectId>) {
        self.met += 1;
        if let (_, Some(next)) = found.far_end(inwards)
            && self.middle.is_none()
        {
            self.sides[side].reach(next.id, from);
            self.middle = self.sides[1 - side].came.contains_key(&next.id).then_some(next.id);
        }
    }

    /// The edges of the path that a finished search found, in order from its start. Sets
    /// `truncated` if it gave up, or if the path has been broken since it was found.
    pub(super) fn edges(&self, finder: &Finder<'_>, truncated: &mut bool) -> Option<Vec<Edge>> {
        let edges = self.middle.and_then(|middle| {
            let [start, end] = self.sides.each_ref().map(|side| side.trail(finder, middle));
            let objects: Vec<_> =
                start?.into_iter().rev().chain(end?.into_iter().skip(1)).collect();
            let Side { outwards, inwards, .. } = self.sides[0];
            let edge = |from: Subject, to: Subject| {
                let mut edge = finder.edge(from.ok()?, to)?.to_wire();
                edge.to = to.err().map_or(edge.to, Identity::to_ref);
                Some(edge)
            };
            let either = |&[near, far]: &[Subject; 2]| {
                let along = outwards.then(|| edge(near, far)).flatten();
                along.or_else(|| inwards.then(|| edge(far, near)).flatten())
            };
            objects.array_windows().map(either).collect::<Option<_>>()
        });
        *truncated |= self.gave_up || (self.middle.is_some() && edges.is_none());
        edges
    }
}

impl Engine {
    /// Finds a shortest path along edges, or unless `directed` against them, or else either way.
    pub fn path(
        &self,
        from: &ObjectRef,
        to: &ObjectRef,
        edge_type: Option<&str>,
        directed: bool,
    ) -> Result<Inquiry<Path>, Error> {
        let (from, to) = (Identity::from(from), Identity::from(to));
        let finder = Finder::new(self, edge_type)?;
        [&from, &to].into_iter().try_for_each(|it| self.check_known(it))?;
        let mut path = Path::new(from.to_ref(), to.to_ref());
        path.direction = (from == to).then_some(Direction::Forward);

        let others = if directed { &[][..] } else { &[Direction::Backward, Direction::Mixed] };
        let (mut direction, mut others) = (Direction::Forward, others.iter());
        let search = Search::new(&finder, [&from, &to], direction);
        let edge_type = edge_type.map(str::to_owned);
        Ok(Inquiry::new(
            (path, search, Fields::new(self, [])),
            move |(path, search, fields), engine, budget| {
                let Ok(finder) = Finder::new(engine, edge_type.as_deref()) else { return true };
                while path.direction.is_none() {
                    if !search.step(&finder, budget) {
                        return false;
                    }
                    if let Some(edges) = search.edges(&finder, &mut path.truncated) {
                        *fields = Fields::new(engine, &edges);
                        (path.direction, path.edges) = (Some(direction), edges);
                    } else if let Some(&next) = others.next() {
                        (direction, *search) = (next, Search::new(&finder, [&from, &to], next));
                    } else {
                        break;
                    }
                }
                true
            },
            |(mut path, _, fields), bodies| {
                fields.fill(&mut path.edges, bodies);
                path
            },
        ))
    }
}
