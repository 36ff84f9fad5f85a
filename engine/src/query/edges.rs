//! Listing edges: an object's dependencies and dependents, and those whose target is missing.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use wakegraph_protocol::{Edge, EdgeGroup, GroupKind, List, ObjectRef, TargetState};

use super::finder::{Finder, Found};
use super::objects::ObjectFilter;
use super::page::{self, Page, Pager};
use crate::graph::ObjectId;
use crate::model::{Error, Identity};
use crate::state::Engine;

/// A walk takes no further object once it has met this many edges.
const MAX_EDGES: usize = 500_000;

/// Which edges to follow from an object.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Walk {
    pub(super) inwards: bool,
    /// How many hops; 0 is unlimited.
    pub depth: u32,
    /// Only edges of this type, at every hop.
    pub edge_type: Option<String>,
    /// Lists only the edges that have this kind at their far end.
    pub kind: Option<GroupKind>,
}

impl Walk {
    /// One hop along the edges out of an object.
    pub fn dependencies() -> Self {
        Self { inwards: false, depth: 1, edge_type: None, kind: None }
    }

    /// One hop against the edges into an object.
    pub fn dependents() -> Self {
        Self { inwards: true, ..Self::dependencies() }
    }

    /// The same direction, for `depth` hops and along `edge_type` or any.
    pub fn along(self, edge_type: Option<String>, depth: u32) -> Self {
        Self { edge_type, depth, ..self }
    }

    /// Visits the edges that it meets from `start`, nearest first. Returns whether it was cut short.
    fn run<'e>(
        &self,
        finder: &'e Finder<'e>,
        start: &'e Identity,
        mut visit: impl FnMut(Found<'e>),
    ) -> bool {
        let first = finder.existing(start);
        let mut seen: HashSet<ObjectId> = first.iter().map(|it| it.id).collect();
        let mut pending = VecDeque::from([(first, 1)]);
        let mut met = 0;
        while let Some((object, depth)) = pending.pop_front() {
            if met >= MAX_EDGES {
                return true;
            }
            finder.hop(object.ok_or(start), self.inwards, |found| {
                met += 1;
                let ([_, group, kind, ..], next) = found.far_end(self.inwards);
                if let Some(next) = next.filter(|next| depth != self.depth && seen.insert(next.id))
                {
                    pending.push_back((Some(next), depth + 1));
                }
                if self.kind.as_ref().is_none_or(|it| it.group == group && it.kind == kind) {
                    visit(found);
                }
            });
        }
        false
    }
}

/// Pages edges by source, target and type.
pub(super) struct EdgePager<'e>(pub(super) Pager<'e, 11, Found<'e>>);

impl<'e> EdgePager<'e> {
    pub(super) fn offer(&mut self, found: Found<'e>) {
        let mut key = [found.edge_type; 11];
        key[..5].copy_from_slice(&page::name_of(found.from));
        key[5..10].copy_from_slice(&found.to);
        let optional = found.optional;
        // Several keys may lead to one target, which is optional only if it is to each.
        if let Some(kept) = self.0.offer(key, found) {
            kept.optional &= optional;
        }
    }

    pub(super) fn finish(self) -> List<Edge> {
        self.0.finish(|_, found| found.to_wire())
    }
}

impl Engine {
    /// Lists the edges that `walk` meets from an object, which need not exist.
    pub fn edges(&self, object: &ObjectRef, walk: &Walk, page: &Page) -> Result<List<Edge>, Error> {
        let (start, finder) =
            (Identity::from(object), Finder::new(self, walk.edge_type.as_deref())?);
        let mut pager = EdgePager(Pager::new(page)?);
        let truncated = walk.run(&finder, &start, |found| pager.offer(found));
        let mut list = pager.finish();
        list.truncated = truncated;
        Ok(list)
    }

    /// Counts the edges of `walk`'s first hop, by type and by the kind at their far end.
    pub fn edge_groups(
        &self,
        object: &ObjectRef,
        walk: &Walk,
        page: &Page,
    ) -> Result<List<EdgeGroup>, Error> {
        let (start, finder) =
            (Identity::from(object), Finder::new(self, walk.edge_type.as_deref())?);
        let (mut seen, mut groups) = (HashSet::default(), HashMap::<_, (u64, u64)>::default());
        Walk { depth: 1, ..walk.clone() }.run(&finder, &start, |found| {
            let ([_, group, kind, ..], far) = found.far_end(walk.inwards);
            // Several keys may lead to one object, but not to one absent name.
            if far.is_none_or(|it| seen.insert((found.edge, it.id))) {
                let (count, missing) = groups.entry([found.edge_type, group, kind]).or_default();
                *count += 1;
                *missing += u64::from(found.state == TargetState::Missing);
            }
        });
        let mut pager = Pager::new(page)?;
        for (key, counts) in groups {
            pager.offer(key, counts);
        }
        Ok(pager.finish(|[edge_type, group, kind], counts| {
            let mut it = EdgeGroup::new(edge_type.into(), group.into(), kind.into());
            (it.count, it.missing) = counts;
            it
        }))
    }

    /// Lists the edges, out of the objects that pass `filter`, whose target is missing and not
    /// optional. `all` adds the optional ones and those whose target's kind is unknown.
    pub fn missing(
        &self,
        filter: &ObjectFilter,
        all: bool,
        page: &Page,
    ) -> Result<List<Edge>, Error> {
        let finder = Finder::new(self, None)?;
        let mut pager = EdgePager(Pager::new(page)?);
        for object in self.filtered(filter)? {
            finder.dangling(object, |found| {
                if all || (found.state == TargetState::Missing && !found.optional) {
                    pager.offer(found);
                }
            });
        }
        Ok(pager.finish())
    }
}
