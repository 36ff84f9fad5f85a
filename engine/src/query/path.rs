//! The shortest path between two objects.
//!
//! It is searched from both ends in the graph itself, since a copy would cost more than the search,
//! and the side that is not a hub soon runs out.

use foldhash::HashMap;
use wakegraph_protocol::{Direction, ObjectRef, Path};

use super::fields::Fields;
use super::finder::{Finder, Found};
use super::inquiry::Inquiry;
use crate::graph::{ObjectId, View};
use crate::model::{Error, Identity};
use crate::state::Engine;

/// A search takes no further object once it has met this many edges.
pub(super) const MAX_EDGES: usize = 100_000;

/// The objects that have been reached from one end.
struct Side<'e> {
    /// The edge by which each was first reached; `None` for the end itself.
    came: HashMap<ObjectId, Option<Found<'e>>>,
    /// The farthest of them.
    frontier: Vec<View<'e>>,
    outwards: bool,
    inwards: bool,
}

impl<'e> Side<'e> {
    fn new(finder: &'e Finder<'e>, end: &'e Identity, outwards: bool, inwards: bool) -> Self {
        let mut side = Self { came: HashMap::default(), frontier: Vec::new(), outwards, inwards };
        match finder.existing(end) {
            Some(object) => side.reach(object, None),
            None if inwards => finder.awaiting(end, |found| side.reach(found.from, Some(found))),
            None => {}
        }
        side
    }

    fn reach(&mut self, object: View<'e>, by: Option<Found<'e>>) {
        self.came.entry(object.id).or_insert_with(|| {
            self.frontier.push(object);
            by
        });
    }

    /// The edges from `id` back to the end.
    fn trail(&self, id: ObjectId) -> Vec<Found<'e>> {
        let (mut trail, mut at) = (Vec::new(), Some(id));
        while let Some(id) = at
            && let Some(found) = self.came[&id]
        {
            trail.push(found);
            at = found.beyond(id).map(|it| it.id);
        }
        trail
    }
}

/// The edges of a shortest path, in order from `from`. Sets `truncated` if it gives up.
pub(super) fn shortest<'e>(
    finder: &'e Finder<'e>,
    [from, to]: [&'e Identity; 2],
    direction: Direction,
    truncated: &mut bool,
) -> Option<Vec<Found<'e>>> {
    let (along, against) = (direction != Direction::Backward, direction != Direction::Forward);
    let mut start = Side::new(finder, from, along, against);
    let mut end = Side::new(finder, to, against, along);
    let mut middle = start.frontier.iter().map(|it| it.id).find(|id| end.came.contains_key(id));
    let mut met = 0;
    while middle.is_none() {
        // Of two equal frontiers the one that only goes outwards is the less likely to be a hub.
        let size = |side: &Side| (side.frontier.len(), side.inwards);
        let (near, far) =
            if size(&start) <= size(&end) { (&mut start, &end) } else { (&mut end, &start) };
        if near.frontier.is_empty() {
            return None;
        }
        let (outwards, inwards) = (near.outwards, near.inwards);
        for object in std::mem::take(&mut near.frontier) {
            if met >= MAX_EDGES {
                *truncated = true;
                return None;
            }
            let mut meet = |found: Found<'e>| {
                met += 1;
                if let Some(next) = found.beyond(object.id).filter(|_| middle.is_none()) {
                    near.reach(next, Some(found));
                    middle = far.came.contains_key(&next.id).then_some(next.id);
                }
            };
            if outwards {
                finder.out_of(object, &mut meet);
            }
            if inwards {
                finder.leading_to(object, &mut meet);
            }
            if middle.is_some() {
                break;
            }
        }
    }
    middle.map(|id| start.trail(id).into_iter().rev().chain(end.trail(id)).collect())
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
        let directions = [Direction::Forward, Direction::Backward, Direction::Mixed];
        for direction in directions.into_iter().take(if directed { 1 } else { 3 }) {
            let search = || shortest(&finder, [&from, &to], direction, &mut path.truncated);
            if let Some(edges) = (from == to).then(Vec::new).or_else(search) {
                path.direction = Some(direction);
                path.edges = edges.iter().map(|it| it.to_wire()).collect();
                break;
            }
        }
        let fields = Fields::new(self, &path.edges);
        Ok(Inquiry::ready(move |bodies| {
            fields.fill(&mut path.edges, bodies);
            path
        }))
    }
}
