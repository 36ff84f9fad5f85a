//! A walk along a watch's path that remembers how it came to each object.
//!
//! Positions are those of `crate::wake::reach`.

use foldhash::HashMap;

use crate::graph::{ObjectId, View};
use crate::query::finder::{Finder, Found};
use crate::query::path::MAX_EDGES;
use crate::rules::Step;

/// An object at a position.
pub(super) type Place = (ObjectId, usize);

pub(super) struct Walk<'e> {
    /// Nearest first.
    pub(super) places: Vec<(View<'e>, usize)>,
    /// For each place but the first, the edge that led there and the place before.
    came: HashMap<Place, Option<(Found<'e>, Place)>>,
    /// The edges to absent objects, each with the place before it and the position after.
    pub(super) dead_ends: Vec<(Found<'e>, Place, usize)>,
    pub(super) truncated: bool,
}

impl<'e> Walk<'e> {
    /// From a controller's object until `goal` is in the reach. Each step has its own finder.
    pub(super) fn forwards(
        via: &[Step],
        finders: &'e [Finder<'e>],
        start: View<'e>,
        goal: Option<ObjectId>,
    ) -> Self {
        let goal = goal.map(|id| (id, via.len()));
        Self::new(finders, (start, 0), goal, |position| {
            let again = position.checked_sub(1).filter(|&last| via[last].repeated);
            let steps = again.into_iter().chain((position < via.len()).then_some(position));
            steps.map(|index| (index, via[index].backwards, index + 1)).collect()
        })
    }

    /// From the end of the path towards its start.
    pub(super) fn backwards(via: &[Step], finders: &'e [Finder<'e>], end: View<'e>) -> Self {
        Self::new(finders, (end, via.len()), None, |position| {
            let Some(index) = position.checked_sub(1) else { return Vec::new() };
            let arrivals = index..position + usize::from(via[index].repeated);
            arrivals.map(|arrival| (index, !via[index].backwards, arrival)).collect()
        })
    }

    /// `moves` gives, for a position, each step to take, whether inwards, and where it arrives.
    fn new(
        finders: &'e [Finder<'e>],
        start: (View<'e>, usize),
        goal: Option<Place>,
        moves: impl Fn(usize) -> Vec<(usize, bool, usize)>,
    ) -> Self {
        let came = [((start.0.id, start.1), None)].into_iter().collect();
        let mut walk = Self { places: vec![start], came, dead_ends: Vec::new(), truncated: false };
        let (mut next, mut met) = (0, 0);
        while let Some(&(object, position)) = walk.places.get(next)
            && goal.is_none_or(|goal| !walk.has(goal))
        {
            if met >= MAX_EDGES {
                walk.truncated = true;
                break;
            }
            for (step, inwards, arrival) in moves(position) {
                finders[step].hop(Ok(object), inwards, |found| {
                    met += 1;
                    let Some(far) = found.beyond(object.id) else {
                        return walk.dead_ends.push((found, (object.id, position), arrival));
                    };
                    walk.came.entry((far.id, arrival)).or_insert_with(|| {
                        walk.places.push((far, arrival));
                        Some((found, (object.id, position)))
                    });
                });
            }
            next += 1;
        }
        walk
    }

    pub(super) fn has(&self, place: Place) -> bool {
        self.came.contains_key(&place)
    }

    pub(super) fn at(&self, position: usize) -> impl Iterator<Item = View<'e>> {
        self.places.iter().filter(move |place| place.1 == position).map(|place| place.0)
    }

    /// The edges from the start to a place that the walk has.
    pub(super) fn trail(&self, mut place: Place) -> Vec<Found<'e>> {
        let mut trail = Vec::new();
        while let Some((found, before)) = self.came[&place] {
            trail.push(found);
            place = before;
        }
        trail.reverse();
        trail
    }
}
