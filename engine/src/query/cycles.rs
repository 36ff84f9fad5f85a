//! Sets of objects that all depend on one another.

use foldhash::{HashMap, HashSet};
use petgraph::algo::{astar, kosaraju_scc};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::NodeFiltered;
use wakegraph_protocol::{Cycle, Edge, List, TargetState};

use super::finder::Finder;
use super::inquiry::{Bodies, Inquiry, STEP, Work};
use super::objects::ObjectFilter;
use super::page::{self, Page, Pager};
use crate::graph::{ObjectId, View};
use crate::model::{EdgeId, Error, Identity};
use crate::state::Engine;

const MAX_EDGES: usize = 1_000_000;
/// How many of a cycle's objects are named.
const MAX_NAMED: usize = 100;

/// A copy of the edges that could be on a cycle.
struct Survey {
    unread: Vec<ObjectId>,
    edge_type: Option<String>,
    page: Page,
    /// An edge's weight is its type, and whether it is optional.
    graph: DiGraph<Identity, (EdgeId, bool)>,
    nodes: HashMap<ObjectId, NodeIndex>,
    type_names: HashMap<EdgeId, String>,
    /// How many edges have been met, copied or not.
    met: usize,
}

impl Survey {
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

impl Work<List<Cycle>> for Survey {
    fn step(&mut self, engine: &Engine) -> bool {
        let Ok(finder) = Finder::new(engine, self.edge_type.as_deref()) else { return true };
        let mut work = 0;
        while work < STEP && self.met < MAX_EDGES {
            let Some(id) = self.unread.pop() else { return true };
            let Some(object) = engine.graph.get(id).filter(|it| it.exists()) else { continue };
            let before = self.met;
            finder.out_of(object, |found| {
                self.met += 1;
                // Most edges lead to objects that depend on nothing.
                if let Some(to) = found.target.filter(|&to| finder.has_links(to)) {
                    let (from, to) = (self.node(object), self.node(to));
                    self.graph.add_edge(from, to, (found.edge, found.optional));
                    self.type_names.entry(found.edge).or_insert_with(|| found.edge_type.into());
                }
            });
            work += 1 + self.met - before;
        }
        self.met >= MAX_EDGES
    }

    fn finish(self: Box<Self>, _: Bodies) -> List<Cycle> {
        let mut pager = Pager::new(&self.page).expect("the page was checked at the start");
        // Unlike Tarjan's, this does not recurse, so a long chain cannot exhaust the stack.
        for members in kosaraju_scc(&self.graph).into_iter().filter(|it| it.len() > 1) {
            let names = members.iter().map(|&node| page::name_of_identity(&self.graph[node]));
            pager.offer(names.min().unwrap_or_default(), members);
        }
        let mut list = pager.finish(|_, members| self.describe(members));
        list.truncated = !self.unread.is_empty();
        list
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
        Pager::<5, ()>::new(page)?;
        Ok(Inquiry::new(Survey {
            unread: self.filtered(filter)?.into_iter().map(|it| it.id).collect(),
            edge_type: edge_type.map(str::to_owned),
            page: page.clone(),
            graph: DiGraph::new(),
            nodes: HashMap::default(),
            type_names: HashMap::default(),
            met: 0,
        }))
    }
}
