//! What lies on one side of a changed object along a watch's path.
//!
//! A side that is too large to walk in one turn is given by the keys through which it begins. The
//! rest of the graph is the same before and after a change, so equal keys mean equal sides.

use std::cmp::Ordering;

use super::{Limits, Reached};
use crate::graph::{Graph, ObjectId};
use crate::model::{Key, Pairing};
use crate::wake::reach::{Objects, Route, keys_to_cross};

/// Up to this many pairs of keys are told apart by [`pair_off`].
const MAX_PAIRS: usize = 256;

/// It has objects or keys, both sorted. Its objects leave out the changed one.
#[derive(Default)]
pub(super) struct Side {
    pub(super) objects: Objects,
    pub(super) keys: Vec<Key>,
    /// It may have had objects that can no longer be found.
    is_unknown: bool,
}

impl Side {
    /// The controller's objects from which the path comes to `id` at `position`.
    pub(super) fn behind(
        graph: &Graph,
        route: Route<'_>,
        (id, position): (ObjectId, usize),
        limits: Limits<'_>,
        before: Option<&Self>,
    ) -> Self {
        let walk = || route.backwards_within(graph, &[id], position, limits.objects);
        let step = &route.watch.via[position - 1];
        Self::new(id, before, walk, |keys| {
            let way = (step, !step.backwards);
            keys_to_cross(graph, graph.view(id), way, limits.objects, |key| keys.push(key));
        })
    }

    /// What the path reaches from `id` at `position`.
    pub(super) fn ahead(
        graph: &Graph,
        route: Route<'_>,
        (id, position): (ObjectId, usize),
        limits: Limits<'_>,
        before: Option<&Self>,
    ) -> Self {
        let most = limits.ahead(route);
        let steps = || route.watch.steps_from(position).map(|index| &route.watch.via[index]);
        let walk = || route.forwards_within(graph, &[id], position, most).filter(|_| most > 0);
        let side = Self::new(id, before, walk, |keys| {
            for way in steps().map(|step| (step, step.backwards)) {
                keys_to_cross(graph, graph.view(id), way, most, |key| keys.push(key));
            }
        });
        // What pointed at the object has taken its keys with it.
        Self { is_unknown: most == 0 && steps().any(|step| step.backwards), ..side }
    }

    fn new(
        id: ObjectId,
        before: Option<&Self>,
        walk: impl FnOnce() -> Option<Objects>,
        find_keys: impl FnOnce(&mut Vec<Key>),
    ) -> Self {
        let mut side = Self::default();
        match before.is_none_or(|it| it.keys.is_empty()).then(walk).flatten() {
            Some(objects) => side.objects = objects,
            None => find_keys(&mut side.keys),
        }
        side.objects.retain(|&it| it != id);
        side.keys.sort_unstable();
        side
    }

    pub(super) fn is_empty(&self) -> bool {
        self.objects.is_empty() && self.keys.is_empty() && !self.is_unknown
    }

    pub(super) fn is_only(&self, id: ObjectId) -> bool {
        self.objects == [id] && self.keys.is_empty() && !self.is_unknown
    }

    /// Sorts the members of two sides into: only before, in both, only after. An object behind a
    /// key may be in more than one.
    pub(super) fn split(&self, after: &Self) -> [Self; 3] {
        let mut keys = pair_off(split(&self.keys, &after.keys)).into_iter();
        split(&self.objects, &after.objects).map(|objects| Self {
            objects,
            keys: keys.next().unwrap_or_default(),
            is_unknown: false,
        })
    }

    /// What is in one and not in the other.
    pub(super) fn difference(&self, other: &Self) -> Self {
        let [mut lost, _, gained] = self.split(other);
        lost.objects.extend(gained.objects);
        lost.keys.extend(gained.keys);
        Self { is_unknown: self.is_unknown || other.is_unknown, ..lost }
    }

    /// As what is behind `position`.
    pub(super) fn at(self, position: usize) -> Reached {
        let crowd = (!self.keys.is_empty()).then_some((position, self.keys));
        Reached { objects: self.objects, crowds: crowd.into_iter().collect() }
    }
}

/// Where a key was replaced by one that differs only in what a `match` reads of the changed object,
/// those that match both have neither left nor entered.
fn pair_off([left, mut stayed, entered]: [Vec<Key>; 3]) -> [Vec<Key>; 3] {
    if !(1..=MAX_PAIRS).contains(&(left.len() * entered.len())) {
        return [left, stayed, entered];
    }
    let narrow = |key: &Key, others: &[Key], stays| {
        let own = key.pairing()?;
        let alike = others.iter().filter(|it| it.selects_like(key)).filter_map(Key::pairing);
        let others: Box<_> =
            alike.filter(|it| it.role == own.role).map(|it| it.projection.clone()).collect();
        (!others.is_empty()).then(|| key.qualified(Pairing { others, stays, ..own.clone() }))
    };
    let only = |keys: &[Key], others: &[Key]| {
        keys.iter().map(|key| narrow(key, others, false).unwrap_or_else(|| key.clone())).collect()
    };
    stayed.extend(left.iter().filter_map(|key| narrow(key, &entered, true)));
    [only(&left, &entered), stayed, only(&entered, &left)]
}

fn split<T: Ord + Clone>(mut before: &[T], mut after: &[T]) -> [Vec<T>; 3] {
    let (mut left, mut stayed, mut entered) = (Vec::new(), Vec::new(), Vec::new());
    while let ([old, older @ ..], [new, newer @ ..]) = (before, after) {
        match old.cmp(new) {
            Ordering::Less => {
                left.push(old.clone());
                before = older;
            }
            Ordering::Greater => {
                entered.push(new.clone());
                after = newer;
            }
            Ordering::Equal => {
                stayed.push(old.clone());
                (before, after) = (older, newer);
            }
        }
    }
    left.extend_from_slice(before);
    entered.extend_from_slice(after);
    [left, stayed, entered]
}
