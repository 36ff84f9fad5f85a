//! A part of the graph, to be drawn.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use petgraph::graph::{DiGraph, NodeIndex};
use wakegraph_protocol::{Edge, Graph, Node, ObjectRef, TargetState};

use super::finder::{Finder, Found};
use super::inquiry::Inquiry;
use super::objects::{ObjectFilter, Sieve};
use super::page::{self, Name};
use crate::model::{EdgeId, Error, Identity};
use crate::state::Engine;

const MAX_NODES: usize = 20_000;
const MAX_EDGES: usize = 50_000;
/// No further object is taken once this many edges have been met, drawn or not.
const MAX_MET: usize = 100_000;

/// Which part of the graph.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Extent {
    /// The objects, which bring their edges' targets unless there is an `around`.
    pub filter: ObjectFilter,
    /// Only edges of this type, and the objects that have one.
    pub edge_type: Option<String>,
    /// Only this object's dependencies and dependents.
    pub around: Option<ObjectRef>,
    /// How many hops from `around`; 0 is unlimited.
    pub depth: u32,
    /// The most nodes, which is itself at most 20,000.
    pub limit: usize,
}

impl Default for Extent {
    fn default() -> Self {
        Self {
            filter: ObjectFilter::default(),
            edge_type: None,
            around: None,
            depth: 1,
            limit: 1000,
        }
    }
}

#[derive(Default)]
struct Sketch<'e> {
    /// An edge's weight is its type, and whether it is optional. Edges may repeat.
    graph: DiGraph<Node, (EdgeId, bool)>,
    nodes: HashMap<Name<'e>, NodeIndex>,
    type_names: HashMap<EdgeId, String>,
    limit: usize,
    met: usize,
    truncated: bool,
}

impl<'e> Sketch<'e> {
    fn node(&mut self, name: Name<'e>, state: TargetState) -> Option<NodeIndex> {
        if !self.nodes.contains_key(&name) && self.nodes.len() >= self.limit {
            self.truncated = true;
            return None;
        }
        let add = || self.graph.add_node(Node::new(page::to_ref(name), state));
        Some(*self.nodes.entry(name).or_insert_with(add))
    }

    /// Says whether there was room for it.
    fn edge(&mut self, found: &Found<'e>) -> bool {
        if self.graph.edge_count() >= MAX_EDGES {
            self.truncated = true;
            return false;
        }
        let from = self.node(page::name_of(found.from), TargetState::Present);
        let Some((from, to)) = from.zip(self.node(found.to, found.state)) else { return false };
        self.graph.add_edge(from, to, (found.edge, found.optional));
        self.type_names.entry(found.edge).or_insert_with(|| found.edge_type.into());
        true
    }

    fn is_spent(&mut self) -> bool {
        self.truncated |= self.met >= MAX_MET;
        self.met >= MAX_MET
    }

    fn draw_all(
        &mut self,
        engine: &'e Engine,
        finder: &'e Finder<'e>,
        sieve: &Sieve,
        is_typed: bool,
    ) {
        let mut objects = sieve.objects(&engine.graph);
        objects.retain(|&it| !is_typed || finder.has_links(it));
        if objects.len() > self.limit {
            objects.select_nth_unstable_by_key(self.limit, |&it| page::name_of(it));
            objects.truncate(self.limit);
            self.truncated = true;
        }
        objects.sort_unstable_by_key(|&it| page::name_of(it));
        for object in objects {
            let name = page::name_of(object);
            if !self.is_spent() && (is_typed || self.node(name, TargetState::Present).is_some()) {
                finder.out_of(object, |found| {
                    self.met += 1;
                    self.edge(&found);
                });
            }
        }
    }

    /// Nearest first, so that a graph that is cut short still shows both sides.
    fn draw_around(
        &mut self,
        finder: &'e Finder<'e>,
        start: &'e Identity,
        depth: u32,
        sieve: &Sieve,
    ) {
        let first = finder.existing(start);
        first.map(|it| self.node(page::name_of(it), TargetState::Present));
        let mut seen: HashSet<_> =
            first.iter().flat_map(|it| [(it.id, false), (it.id, true)]).collect();
        let mut pending = VecDeque::from([(first, false, 1), (first, true, 1)]);
        while let Some((object, inwards, hops)) = pending.pop_front().filter(|_| !self.is_spent()) {
            finder.hop(object.ok_or(start), inwards, |found| {
                self.met += 1;
                let (name, next) = found.far_end(inwards);
                if sieve.passes(name, next)
                    && self.edge(&found)
                    && next.is_some_and(|it| hops != depth && seen.insert((it.id, inwards)))
                {
                    pending.push_back((next, inwards, hops + 1));
                }
            });
        }
    }
}

impl Engine {
    /// Copies a part of the graph.
    pub fn export(&self, extent: &Extent) -> Result<Inquiry<Graph>, Error> {
        let finder = Finder::new(self, extent.edge_type.as_deref())?;
        let (sieve, around) =
            (Sieve::new(&extent.filter)?, extent.around.as_ref().map(Identity::from));
        let mut sketch = Sketch { limit: extent.limit.min(MAX_NODES), ..Sketch::default() };
        match &around {
            Some(start) => {
                self.check_known(start)?;
                sketch.draw_around(&finder, start, extent.depth, &sieve);
            }
            None => sketch.draw_all(self, &finder, &sieve, extent.edge_type.is_some()),
        }
        let Sketch { graph, type_names, truncated, .. } = sketch;
        Ok(Inquiry::ready(move |_| {
            let mut whole = Graph::default();
            whole.edges.extend(graph.raw_edges().iter().map(|edge| {
                let (from, to) = (&graph[edge.source()], &graph[edge.target()]);
                let (edge_type, optional) = (type_names[&edge.weight.0].clone(), edge.weight.1);
                Edge::new(from.object.clone(), to.object.clone(), edge_type, to.state, optional)
            }));
            // A required mention sorts first, so an edge stays optional only if every mention is.
            whole.edges.sort_unstable();
            whole
                .edges
                .dedup_by(|a, b| (&a.from, &a.to, &a.edge_type) == (&b.from, &b.to, &b.edge_type));
            whole.nodes.extend(graph.into_nodes_edges().0.into_iter().map(|node| node.weight));
            whole.nodes.sort_unstable();
            whole.truncated = truncated;
            whole
        }))
    }
}
