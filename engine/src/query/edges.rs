//! Listing edges: an object's dependencies and dependents, and those whose target is missing.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use wakegraph_protocol::{Edge, List, ObjectRef, TargetState};

use super::objects::ObjectFilter;
use super::page::{self, Name, Page, Pager};
use crate::engine::Engine;
use crate::error::Error;
use crate::graph::{KeyId, ObjectId, PooledLink, View};
use crate::identity::Identity;
use crate::key::{EdgeId, Key, Namespaces, Pick};
use crate::rules::End;

/// A walk takes no further object once it has met this many edges.
const MAX_EDGES: usize = 500_000;

/// Which edges to follow from an object.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Walk {
    inwards: bool,
    /// How many hops; 0 is unlimited.
    pub depth: u32,
    /// Only edges of this type, at every hop.
    pub edge_type: Option<String>,
}

impl Walk {
    /// One hop along the edges out of an object.
    pub fn dependencies() -> Self {
        Self { inwards: false, depth: 1, edge_type: None }
    }

    /// One hop against the edges into an object.
    pub fn dependents() -> Self {
        Self { inwards: true, ..Self::dependencies() }
    }
}

/// An edge type, or a controller's reported dependencies.
struct Type<'e> {
    name: String,
    to: Option<&'e End>,
}

/// An edge, before it is known to be on the page.
pub(super) struct Found<'e> {
    pub(super) from: View<'e>,
    pub(super) to: Name<'e>,
    /// `None` if it does not exist.
    pub(super) target: Option<View<'e>>,
    pub(super) edge_type: &'e str,
    pub(super) state: TargetState,
    pub(super) optional: bool,
}

/// Finds the edges of some types.
pub(super) struct Finder<'e> {
    engine: &'e Engine,
    types: HashMap<EdgeId, Type<'e>>,
}

impl<'e> Finder<'e> {
    /// For the edges of the type `only`, or of all.
    pub(super) fn new(engine: &'e Engine, only: Option<&str>) -> Result<Self, Error> {
        let declared = engine.rules.edge_types().iter();
        let reported = engine.rules.controllers().iter();
        let mut types: HashMap<_, _> =
            declared
                .map(|it| (it.id, Type { name: it.name.to_string(), to: Some(&it.to) }))
                .chain(reported.map(|it| {
                    (it.reported, Type { name: format!("reported:{}", it.name), to: None })
                }))
                .collect();
        if let Some(only) = only {
            if !types.values().any(|it| it.name == only) {
                let unknown =
                    Error::unknown("edge type", only, types.values().map(|it| it.name.as_str()));
                return Err(Error::Invalid(unknown.to_string()));
            }
            types.retain(|_, it| it.name == only);
        }
        Ok(Self { engine, types })
    }

    /// An object's links and reported dependencies, each with its key and type.
    fn links(&'e self, from: View<'e>) -> impl Iterator<Item = (&'e Key, &'e Type<'e>, bool)> {
        let graph = &self.engine.graph;
        let reported = graph.reports(from.id).flat_map(|(_, keys)| keys);
        let links = from
            .links()
            .iter()
            .copied()
            .chain(reported.map(|&key| PooledLink { key, optional: false }));
        links.filter_map(|link| {
            let key = graph.key(link.key);
            Some((key, self.types.get(&key.edge)?, link.optional))
        })
    }

    /// Visits the edges out of `from` whose target is absent.
    pub(super) fn dangling(&'e self, from: View<'e>, mut visit: impl FnMut(Found<'e>)) {
        for (key, edge_type, optional) in
            self.links(from).filter(|link| self.engine.graph.dangles(link.0))
        {
            let Pick::Name(name) = &key.pick else { continue };
            let namespace =
                if let Namespaces::One(namespace) = &key.namespaces { namespace } else { "" };
            let to = [
                key.cluster.as_deref().unwrap_or("*"),
                key.kind.group(),
                key.kind.name(),
                namespace,
                name,
            ];
            visit(Found {
                from,
                to,
                target: None,
                edge_type: &edge_type.name,
                state: self.absence(key),
                optional,
            });
        }
    }

    /// Visits the edges out of `from`.
    pub(super) fn out_of(&'e self, from: View<'e>, mut visit: impl FnMut(Found<'e>)) {
        for (key, edge_type, optional) in self.links(from) {
            self.engine.graph.picked(key, |to| {
                if to.id != from.id && edge_type.to.is_none_or(|end| to.passes(end)) {
                    visit(Found::present(from, to, edge_type, optional));
                }
            });
        }
        self.dangling(from, visit);
    }

    /// Visits the edges into an existing object.
    pub(super) fn leading_to(&'e self, to: View<'e>, mut visit: impl FnMut(Found<'e>)) {
        for (&edge, edge_type) in
            self.types.iter().filter(|(_, it)| it.to.is_none_or(|end| to.passes(end)))
        {
            self.engine.graph.picking(edge, to, |key| {
                for (from, optional) in self.sources(key).filter(|(from, _)| from.id != to.id) {
                    visit(Found::present(from, to, edge_type, optional));
                }
            });
        }
    }

    /// Visits the edges into an object that does not exist.
    fn awaiting(&'e self, object: &'e Identity, mut visit: impl FnMut(Found<'e>)) {
        let graph = &self.engine.graph;
        let to = [
            &object.cluster,
            object.kind.group(),
            object.kind.name(),
            &object.namespace,
            &object.name,
        ];
        for (&edge, Type { name: edge_type, .. }) in &self.types {
            graph.naming(edge, object, |key| {
                if graph.dangles(graph.key(key)) {
                    let state = self.absence(graph.key(key));
                    for (from, optional) in self.sources(key) {
                        visit(Found { from, to, target: None, edge_type, state, optional });
                    }
                }
            });
        }
    }

    /// A key's sources, and whether it is optional to each.
    fn sources(&self, key: KeyId) -> impl Iterator<Item = (View<'e>, bool)> {
        let graph = &self.engine.graph;
        let sources = graph.sources(key).map(|id| graph.view(id));
        sources.map(move |it| (it, it.links().iter().any(|link| link.key == key && link.optional)))
    }

    fn absence(&self, key: &Key) -> TargetState {
        if self.engine.is_known(key) { TargetState::Missing } else { TargetState::Unknown }
    }

    /// Visits the edges that `walk` meets from `start`, nearest first. Returns whether it was cut
    /// short.
    pub(super) fn walk(
        &'e self,
        start: &'e Identity,
        walk: &Walk,
        mut visit: impl FnMut(Found<'e>),
    ) -> bool {
        let first = self.engine.graph.find(start).filter(|it| it.exists());
        let mut seen: HashSet<ObjectId> = first.iter().map(|it| it.id).collect();
        let mut pending = VecDeque::from([(first, 1)]);
        let mut met = 0;
        while let Some((object, depth)) = pending.pop_front() {
            if met >= MAX_EDGES {
                return true;
            }
            let meet = |found: Found<'e>| {
                met += 1;
                let next = if walk.inwards { Some(found.from) } else { found.target };
                if let Some(next) = next.filter(|next| depth != walk.depth && seen.insert(next.id))
                {
                    pending.push_back((Some(next), depth + 1));
                }
                visit(found);
            };
            match (object, walk.inwards) {
                (Some(object), false) => self.out_of(object, meet),
                (Some(object), true) => self.leading_to(object, meet),
                (None, true) => self.awaiting(start, meet),
                (None, false) => {}
            }
        }
        false
    }
}

impl<'e> Found<'e> {
    fn present(from: View<'e>, to: View<'e>, edge_type: &'e Type<'e>, optional: bool) -> Self {
        let (edge_type, state) = (&edge_type.name, TargetState::Present);
        Self { from, to: page::name_of(to), target: Some(to), edge_type, state, optional }
    }

    pub(super) fn to_wire(&self) -> Edge {
        Edge::new(
            self.from.to_ref(),
            page::to_ref(self.to),
            self.edge_type.to_owned(),
            self.state,
            self.optional,
        )
    }
}

/// Pages edges by source, target and type.
struct EdgePager<'e>(Pager<'e, 11, Found<'e>>);

impl<'e> EdgePager<'e> {
    fn offer(&mut self, found: Found<'e>) {
        let mut key = [found.edge_type; 11];
        key[..5].copy_from_slice(&page::name_of(found.from));
        key[5..10].copy_from_slice(&found.to);
        let optional = found.optional;
        // Several keys may lead to one target, which is optional only if it is to each.
        if let Some(kept) = self.0.offer(key, found) {
            kept.optional &= optional;
        }
    }

    fn finish(self) -> List<Edge> {
        self.0.finish(|_, found| found.to_wire())
    }
}

impl Engine {
    /// Lists the edges that `walk` meets from an object, which need not exist.
    pub fn edges(&self, object: &ObjectRef, walk: &Walk, page: &Page) -> Result<List<Edge>, Error> {
        let (start, finder) =
            (Identity::from(object), Finder::new(self, walk.edge_type.as_deref())?);
        let mut pager = EdgePager(Pager::new(page)?);
        let truncated = finder.walk(&start, walk, |found| pager.offer(found));
        let mut list = pager.finish();
        list.truncated = truncated;
        Ok(list)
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
