//! Lookups that stop when a budget is spent, and resume later in a graph that may have changed.
//!
//! Each visits exactly once whatever matches throughout, and returns whether it reached the end.

use std::cell::Cell;

use super::index::Location;
use super::keys::{self, Tokens};
use super::{Graph, KeyId, MATCH_COST, ObjectId, View};
use crate::model::Key;

/// How much work is left, in units of about one object or edge looked at.
#[derive(Debug)]
pub(crate) struct Budget(Cell<usize>);

impl Budget {
    pub(crate) fn new(units: usize) -> Self {
        Self(Cell::new(units))
    }

    /// For one turn of the engine.
    pub(crate) fn step() -> Self {
        Self::new(4000)
    }

    /// For work on a copy of the graph, which keeps nobody waiting.
    pub(crate) fn unlimited() -> Self {
        Self::new(usize::MAX)
    }

    pub(crate) fn spend(&self, units: usize) {
        self.0.set(self.0.get().saturating_sub(units));
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.0.get() == 0
    }

    /// Spends `units`, if there are that many.
    pub(crate) fn take_all(&self, units: usize) -> bool {
        self.0.get().checked_sub(units).map(|rest| self.0.set(rest)).is_some()
    }

    /// Spends one unit, if there is one.
    pub(crate) fn take(&self) -> bool {
        self.0.replace(self.0.get().saturating_sub(1)) > 0
    }
}

/// Where a lookup stopped. The default is its start.
#[derive(Debug, Default)]
pub(crate) struct Cursor {
    /// The tokens still to be read, last first. They are chosen once, as the best choice may change.
    tokens: Option<Tokens>,
    next: (Location, u32),
    /// Among the variants of a key, the one whose sources `next` counts.
    variant: u32,
}

impl Graph {
    /// Visits every node, present or absent.
    pub(crate) fn resume_nodes<'g>(
        &'g self,
        cursor: &mut Cursor,
        budget: &Budget,
        mut visit: impl FnMut(View<'g>),
    ) -> bool {
        let id = &mut cursor.next.1;
        while *id < self.id_limit && budget.take() {
            self.get(ObjectId(*id)).map(&mut visit);
            *id += 1;
        }
        *id == self.id_limit
    }

    /// Visits the objects that `key` picks.
    pub(crate) fn resume_picked<'g>(
        &'g self,
        key: &Key,
        cursor: &mut Cursor,
        budget: &Budget,
        mut visit: impl FnMut(View<'g>),
    ) -> bool {
        let choose = || keys::tokens(key, false, |token| self.index.count(token));
        let tokens = cursor.tokens.get_or_insert_with(choose);
        while let Some(&token) = tokens.last() {
            for entry in self.index.overlapping_from(token, Location::of_key(key), cursor.next) {
                if !budget.take() {
                    cursor.next = entry;
                    return false;
                }
                let object = self.view(ObjectId(entry.1));
                budget.spend(key.source().map_or(0, |_| MATCH_COST));
                if self.picks(key, object) {
                    visit(object);
                }
            }
            tokens.pop();
            cursor.next = Default::default();
        }
        true
    }

    /// Visits the objects that have `key` or a variant of it, each with whether its link is optional.
    pub(crate) fn resume_sources<'g>(
        &'g self,
        key: &Key,
        cursor: &mut Cursor,
        budget: &Budget,
        visit: impl FnMut(View<'g>, bool),
    ) -> bool {
        self.resume_sources_into((key, None), cursor, budget, visit)
    }

    /// The same, but of the variants only those that pick `target`.
    pub(crate) fn resume_sources_into<'g>(
        &'g self,
        (key, target): (&Key, Option<View<'_>>),
        cursor: &mut Cursor,
        budget: &Budget,
        mut visit: impl FnMut(View<'g>, bool),
    ) -> bool {
        let Some(filed) = self.keys.find(key) else { return true };
        for key in self.keys.variants_from(filed, KeyId(cursor.variant)) {
            if std::mem::replace(&mut cursor.variant, key.0) != key.0 {
                cursor.next.1 = 0;
            }
            if let Some(target) = target.filter(|_| key != filed) {
                if budget.is_spent() {
                    return false;
                }
                if !self.accepts(self.key(key), target) {
                    budget.spend(MATCH_COST);
                    continue;
                }
            }
            for id in self.keys.sources_from(key, ObjectId(cursor.next.1)) {
                if !budget.take() {
                    cursor.next.1 = id.0;
                    return false;
                }
                let source = self.view(id);
                budget.spend(source.links().len() / 256);
                visit(source, source.links().iter().any(|link| link.key == key && link.optional));
            }
            budget.spend(if key == filed { 0 } else { MATCH_COST });
        }
        true
    }
}

impl<'g> View<'g> {
    /// The keys of its links and then of its reports, each with whether it is optional.
    pub(crate) fn keys(self) -> impl Iterator<Item = (&'g Key, bool)> {
        let links = self.links().iter().map(|link| (link.key, link.optional));
        let reported = self.graph.reports(self.id).flat_map(|(_, keys)| keys);
        let all = links.chain(reported.map(|&key| (key, false)));
        all.map(|(key, optional)| (self.graph.key(key), optional))
    }
}
