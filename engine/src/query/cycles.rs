//! Sets of objects that all depend on one another.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use petgraph::algo::{astar, kosaraju_scc};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::NodeFiltered;
use wakegraph_protocol::{Cycle, Edge, List, TargetState};

use super::finder::Finder;
use super::inquiry::Inquiry;
use super::listing::Listing;
use super::objects::{ObjectFilter, Scan};
use super::page::{self, Page, Pager};
use super::traversal::{Handle, Traversal};
use crate::graph::{Budget, ObjectId, View};
use crate::model::{EdgeId, Error, Identity};
use crate::state::Engine;

const MAX_EDGES: usize = 1_000_000;
/// How many of a cycle's objects are named.
const MAX_NAMED: usize = 100;

struct Cycles {
    sources: Scan,
    is_scanned: bool,
    traversal: Traversal,
    edge_type: Option<String>,
    copy: Subgraph,
}

/// A copy of the edges that could be on a cycle.
#[derive(Default)]
struct Subgraph {
    /// An edge's weight is its type, and whether it is optional.
    graph: DiGraph<Identity, (EdgeId, bool)>,
    nodes: BTreeMap<ObjectId, NodeIndex>,
    type_names: HashMap<EdgeId, String>,
}

impl Subgraph {
    fn node(&mut self, object: View<'_>) -> NodeIndex {
        // An id may have passed to another object between two steps.
        let known = self.nodes.get(&object.id).filter(|&&node| object.is(&self.graph[node]));
        known.copied().unwrap_or_else(|| {
            let node = self.graph.add_node(object.identity());
            self.nodes.insert(object.id, node);
            node
        })
    }

    /// `members` are strongly connected, so there is a loop through each.
    fn describe(&self, mut members: Vec<NodeIndex>) -> Cycle {
        let graph = &self.graph;
        members.sort_unstable_by_key(|&node| page::name_of_identity(&graph[node]));
        let (first, inside) = (members[0], members.iter().copied().collect::<HashSet<_>>());
        let inside = NodeFiltered::from_fn(graph, |node| inside.contains(&node));
        let found = astar(&inside, first, |node| graph.contains_edge(node, first), |_| 1, |_| 0);
        let mut way = found.map(|(_, way)| way).unwrap_or_default();
        way.push(first);
        let edges = way.array_windows().filter_map(|&[from, to]| {
            let (edge_type, optional) = graph[graph.find_edge(from, to)?];
            let edge_type = self.type_names[&edge_type].clone();
            let (from, to) = (graph[from].to_ref(), graph[to].to_ref());
            Some(Edge::new(from, to, edge_type, TargetState::Present, optional))
        });
        let objects = members.iter().take(MAX_NAMED).map(|&node| graph[node].to_ref());
        Cycle::new(members.len() as u64, objects.collect(), edges.collect())
    }
}

impl Listing<5> for Cycles {
    type Row = Cycle;
    type Item = Cycle;

    fn step(&mut self, engine: &Engine, budget: &Budget, _: &mut Pager<5, Cycle>) -> bool {
        let Ok(finder) = Finder::new(engine, self.edge_type.as_deref()) else { return true };
        let Self { sources, traversal, copy, .. } = self;
        let is_idle = traversal.step(&finder, budget, |found, _| {
            // Most edges lead to objects that depend on nothing.
            if let Some(to) = found.target.filter(|&to| finder.has_links(to)) {
                let (from, to) = (copy.node(found.from), copy.node(to));
                copy.graph.add_edge(from, to, (found.edge, found.optional));
                copy.type_names.entry(found.edge).or_insert_with(|| found.edge_type.into());
                budget.spend(1);
            }
            false
        });
        if !is_idle || self.is_scanned || traversal.truncated {
            return is_idle;
        }
        self.is_scanned = sources.resume(&engine.graph, budget, |object| {
            if finder.has_links(object) {
                traversal.push(Handle::of(object));
            }
        });
        false
    }

    fn conclude(self, pager: &mut Pager<5, Cycle>) -> bool {
        let graph = &self.copy.graph;
        // Unlike Tarjan's, this does not recurse, so a long chain cannot exhaust the stack.
        for members in kosaraju_scc(graph).into_iter().filter(|it| it.len() > 1) {
            let names = members.iter().map(|&node| page::name_of_identity(&graph[node]));
            pager.offer(names.min().unwrap_or_default(), self.copy.describe(members));
        }
        self.traversal.truncated
    }

    fn render(_: [&str; 5], cycle: &Cycle) -> Cycle {
        cycle.clone()
    }

    fn weight(cycle: &Cycle) -> usize {
        2 * (size_of_val(&cycle.objects[..]) + size_of_val(&cycle.edges[..]))
    }
}

impl Engine {
    /// Lists the cycles among the objects that pass `filter`, by the edges of one type or of all.
    pub fn cycles(
        &self,
        filter: &ObjectFilter,
        edge_type: Option<&str>,
        page: &Page,
    ) -> Result<Inquiry<List<Cycle>>, Error> {
        Finder::new(self, edge_type)?;
        let cycles = Cycles {
            sources: Scan::new(filter)?,
            is_scanned: false,
            traversal: Traversal::new(1, MAX_EDGES),
            edge_type: edge_type.map(str::to_owned),
            copy: Subgraph::default(),
        };
        self.list(("cycles", filter, edge_type), page, cycles)
    }
}
