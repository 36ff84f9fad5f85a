//! Finding the edges into and out of one object.

use foldhash::HashMap;
use wakegraph_protocol::{Edge, TargetState};

use super::page::{self, Name};
use crate::graph::{KeyId, ObjectId, PooledLink, View};
use crate::model::{EdgeId, End, Error, Identity, Key, Namespaces, Pick};
use crate::rules::{Controller, EdgeType};
use crate::state::Engine;

/// An edge type, or a controller's reported dependencies.
struct Type<'e> {
    id: EdgeId,
    name: String,
    to: Option<&'e End>,
}

/// An edge, before it is known to be on the page.
#[derive(Clone, Copy)]
pub(super) struct Found<'e> {
    pub(super) from: View<'e>,
    pub(super) to: Name<'e>,
    /// `None` if it does not exist.
    pub(super) target: Option<View<'e>>,
    pub(super) edge: EdgeId,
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
        let mut finder = Self::all(engine);
        if let Some(only) = only {
            let names = || finder.types.values().map(|it| it.name.as_str());
            if !names().any(|name| name == only) {
                return Err(Error::Invalid(Error::unknown("edge type", only, names()).to_string()));
            }
            finder.types.retain(|_, it| it.name == only);
        }
        Ok(finder)
    }

    pub(super) fn all(engine: &'e Engine) -> Self {
        let declared = engine.rules.edge_types().iter().map(|it| Type::declared(it));
        let reported = engine.rules.controllers().iter().map(|it| Type::reported(it));
        Self::of(engine, declared.chain(reported))
    }

    pub(super) fn of_type(engine: &'e Engine, edge: &'e EdgeType) -> Self {
        Self::of(engine, [Type::declared(edge)])
    }

    pub(super) fn of_reports(engine: &'e Engine, controller: &Controller) -> Self {
        Self::of(engine, [Type::reported(controller)])
    }

    fn of(engine: &'e Engine, types: impl IntoIterator<Item = Type<'e>>) -> Self {
        Self { engine, types: types.into_iter().map(|it| (it.id, it)).collect() }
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
                edge: key.edge,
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
    pub(super) fn awaiting(&'e self, object: &'e Identity, mut visit: impl FnMut(Found<'e>)) {
        let graph = &self.engine.graph;
        let to = page::name_of_identity(object);
        for (&edge, Type { name: edge_type, .. }) in &self.types {
            graph.naming(edge, object, |key| {
                if graph.dangles(graph.key(key)) {
                    let state = self.absence(graph.key(key));
                    for (from, optional) in self.sources(key) {
                        visit(Found { from, to, target: None, edge, edge_type, state, optional });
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

    /// Visits the edges into or out of an object that exists, or one that does not.
    pub(super) fn hop(
        &'e self,
        object: Result<View<'e>, &'e Identity>,
        inwards: bool,
        visit: impl FnMut(Found<'e>),
    ) {
        match (object, inwards) {
            (Ok(object), false) => self.out_of(object, visit),
            (Ok(object), true) => self.leading_to(object, visit),
            (Err(absent), true) => self.awaiting(absent, visit),
            (Err(_), false) => {}
        }
    }

    pub(super) fn existing(&self, object: &Identity) -> Option<View<'e>> {
        self.engine.graph.find(object).filter(|it| it.exists())
    }

    /// Whether `object` could be the source of an edge.
    pub(super) fn has_links(&'e self, object: View<'e>) -> bool {
        self.links(object).next().is_some()
    }

    /// An edge between two nodes, whether or not there is one now.
    pub(super) fn between(
        &'e self,
        from: View<'e>,
        to: View<'e>,
        edge: EdgeId,
        optional: bool,
    ) -> Found<'e> {
        Found::present(from, to, &self.types[&edge], optional)
    }
}

impl<'e> Type<'e> {
    fn declared(edge: &'e EdgeType) -> Self {
        Self { id: edge.id, name: edge.name.to_string(), to: Some(&edge.to) }
    }

    fn reported(controller: &Controller) -> Self {
        Self { id: controller.reported, name: format!("reported:{}", controller.name), to: None }
    }
}

impl<'e> Found<'e> {
    fn present(from: View<'e>, to: View<'e>, edge_type: &'e Type<'e>, optional: bool) -> Self {
        let (edge, edge_type, state) = (edge_type.id, &edge_type.name, TargetState::Present);
        Self { from, to: page::name_of(to), target: Some(to), edge, edge_type, state, optional }
    }

    /// The source if `inwards`, or else the target; by name, and itself if it exists.
    pub(super) fn far_end(&self, inwards: bool) -> (Name<'e>, Option<View<'e>>) {
        if inwards { (page::name_of(self.from), Some(self.from)) } else { (self.to, self.target) }
    }

    /// The end that is not `near`, if it exists.
    pub(super) fn beyond(&self, near: ObjectId) -> Option<View<'e>> {
        if self.from.id == near { self.target } else { Some(self.from) }
    }

    /// Whether it leads to `object`, or would if that existed.
    pub(super) fn names(&self, object: &Identity) -> bool {
        let [cluster, group, kind, namespace, name] = self.to;
        let could_be = || {
            (group, kind, name) == (object.kind.group(), object.kind.name(), &*object.name)
                && (cluster == "*" || cluster == object.cluster)
                && (namespace.is_empty()
                    || object.namespace.is_empty()
                    || namespace == object.namespace)
        };
        self.target.map_or_else(could_be, |target| target.is(object))
    }

    pub(super) fn to_wire(self) -> Edge {
        let (from, to) = (self.from.to_ref(), page::to_ref(self.to));
        Edge::new(from, to, self.edge_type.to_owned(), self.state, self.optional)
    }
}
