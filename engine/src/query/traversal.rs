//! Following edges in steps, between which the graph may change.

use std::collections::VecDeque;

use super::finder::{Finder, Found};
use crate::graph::{Budget, Cursor, ObjectId, View};
use crate::model::{Identity, Key, mix, name_hash};

/// The edges into or out of one object, which need not exist.
pub(super) struct Hop {
    object: Identity,
    pub(super) inwards: bool,
    /// Whether it existed at the first step, and its keys still to be crossed, last first.
    keys: Option<(bool, Vec<(Key, bool)>)>,
    cursor: Cursor,
}

impl Hop {
    pub(super) fn new(object: Identity, inwards: bool) -> Self {
        Self { object, inwards, keys: None, cursor: Cursor::default() }
    }

    /// Visits more of the edges, and says whether that was all.
    pub(super) fn resume(
        &mut self,
        finder: &Finder<'_>,
        budget: &Budget,
        mut visit: impl FnMut(Found<'_>),
    ) -> bool {
        let object = finder.existing(&self.object).ok_or(&self.object);
        let (existed, keys) = self.keys.get_or_insert_with(|| {
            let keys = finder.keys(object, self.inwards, budget).into_iter().rev();
            (object.is_ok(), keys.map(|(key, optional)| (key.clone(), optional)).collect())
        });
        while let Some((key, optional)) = keys.last().filter(|_| *existed == object.is_ok()) {
            let (link, cursor) = ((key, *optional), &mut self.cursor);
            if !finder.cross(object, link, self.inwards, cursor, budget, &mut visit) {
                return false;
            }
            keys.pop();
            self.cursor = Cursor::default();
        }
        true
    }
}

/// An object's id, with a check against that passing to another object.
#[derive(Clone, Copy)]
pub(super) struct Handle(ObjectId, u64);

impl Handle {
    pub(super) fn of(it: View<'_>) -> Self {
        Self(it.id, mix(it.kind().digest() ^ name_hash(it.namespace(), it.name()), it.cluster()))
    }

    pub(super) fn get<'e>(self, finder: &Finder<'e>) -> Option<View<'e>> {
        finder.get(self.0).filter(|&it| Self::of(it).1 == self.1)
    }
}

/// A breadth-first walk.
pub(super) struct Traversal {
    /// How many hops; 0 is unlimited.
    depth: u32,
    /// It takes no further object once it has met this many edges.
    max_edges: usize,
    met: usize,
    /// The hops under way, last first, each with its number.
    hops: Vec<(Hop, u32)>,
    pending: VecDeque<(Handle, bool, u32)>,
    /// For each id, whether its object has been queued outwards and inwards.
    seen: Vec<[bool; 2]>,
    pub(super) truncated: bool,
}

impl Traversal {
    pub(super) fn new(depth: u32, max_edges: usize) -> Self {
        let (hops, pending, seen) = Default::default();
        Self { depth, max_edges, met: 0, hops, pending, seen, truncated: false }
    }

    /// Starts from an object that need not exist, before all other starts.
    pub(super) fn start_at(&mut self, finder: &Finder<'_>, object: &Identity, inwards: bool) {
        finder.existing(object).map(|it| self.is_new(it.id, inwards));
        self.hops.push((Hop::new(object.clone(), inwards), 1));
    }

    /// Starts from an object outwards, after all other starts.
    pub(super) fn push(&mut self, object: Handle) {
        self.pending.push_back((object, false, 1));
    }

    /// Visits more edges, and says whether that was all. `visit` also gets whether the edge was
    /// followed inwards, and says whether to go on from its far end.
    pub(super) fn step(
        &mut self,
        finder: &Finder<'_>,
        budget: &Budget,
        mut visit: impl FnMut(&Found<'_>, bool) -> bool,
    ) -> bool {
        while budget.take() {
            let Some((mut hop, number)) = self.hops.pop() else {
                let Some((object, inwards, number)) = self.pending.pop_front() else { return true };
                if self.met >= self.max_edges {
                    self.truncated = true;
                    return true;
                }
                let hop = |it: View| (Hop::new(it.identity(), inwards), number);
                self.hops.extend(object.get(finder).map(hop));
                continue;
            };
            let inwards = hop.inwards;
            let is_done = hop.resume(finder, budget, |found| {
                self.met += 1;
                if visit(&found, inwards)
                    && number != self.depth
                    && let (_, Some(next)) = found.far_end(inwards)
                    && self.is_new(next.id, inwards)
                {
                    self.pending.push_back((Handle::of(next), inwards, number + 1));
                }
            });
            if !is_done {
                self.hops.push((hop, number));
            }
        }
        false
    }

    fn is_new(&mut self, ObjectId(id): ObjectId, inwards: bool) -> bool {
        self.seen.resize(self.seen.len().max(id as usize + 1), [false; 2]);
        !std::mem::replace(&mut self.seen[id as usize][usize::from(inwards)], true)
    }
}
