//! Adding to edges the fields that make them.

use std::sync::Arc;

use wakegraph_protocol::{Edge, ObjectRef};

use super::inquiry::{Bodies, Inquiry, Stored};
use crate::model::Identity;
use crate::rules::{Rules, Target};
use crate::state::Engine;

/// What it takes, besides their sources' bodies, to find the fields of some edges.
pub(super) struct Fields {
    rules: Arc<Rules>,
    /// One for each edge, unless it can have no fields.
    ends: Vec<Option<(Stored, Target)>>,
}

impl Fields {
    pub(super) fn new<'a>(engine: &Engine, edges: impl IntoIterator<Item = &'a Edge>) -> Self {
        let mut fields = Self { rules: engine.rules.clone(), ends: Vec::new() };
        edges.into_iter().for_each(|edge| fields.push(engine, edge));
        fields
    }

    pub(super) fn push(&mut self, engine: &Engine, edge: &Edge) {
        let source = engine.graph.find(&Identity::from(&edge.from)).filter(|it| it.exists());
        let source = source.filter(|_| self.rules.edge_type(&edge.edge_type).is_some());
        self.ends.push(source.map(|it| (Stored::of(it), target(engine, &edge.to))));
    }

    /// Takes the same edges, in the same order.
    pub(super) fn fill<'a>(self, edges: impl IntoIterator<Item = &'a mut Edge>, bodies: Bodies) {
        // Lists are sorted by source, so remembering one body is enough.
        let mut last = None;
        for (edge, ends) in edges.into_iter().zip(self.ends) {
            let Some((source, target)) = ends else { continue };
            if last.as_ref().is_none_or(|(stored, _)| *stored != source) {
                let object = source.read(bodies);
                last = Some((source, object));
            }
            if let Some((_, Some(object))) = &last {
                edge.fields = self.rules.fields(&edge.edge_type, object, &target);
            }
        }
    }
}

pub(super) fn target(engine: &Engine, object: &ObjectRef) -> Target {
    let identity = Identity::from(object);
    let found = engine.graph.find(&identity);
    Target {
        identity,
        labels: found.iter().flat_map(|it| it.labels()).cloned().collect(),
        values: found.map_or(&[][..], |it| it.values()).to_vec(),
    }
}

impl Engine {
    /// Gives the edges back with their `fields`.
    pub fn with_fields(&self, edges: Vec<Edge>) -> Inquiry<Vec<Edge>> {
        Inquiry::new(
            (Fields::new(self, []), edges),
            |(fields, edges), engine, budget| {
                for edge in edges[fields.ends.len()..].iter().take_while(|_| !budget.is_spent()) {
                    fields.push(engine, edge);
                    budget.spend(4);
                }
                fields.ends.len() == edges.len()
            },
            |(fields, mut edges), bodies| {
                fields.fill(&mut edges, bodies);
                edges
            },
        )
    }
}
