//! How an edge type turns a source into links, and a target into join values.

use std::sync::Arc;

use super::probe::{Condition, admits};
use super::reference::Reference;
use super::{EdgeType, RuleName, TargetCluster};
use crate::facts::{Failure, Shape, Verdict};
use crate::identity::{Kind, mix};
use crate::key::{Key, Link, Namespaces, Pick};
use crate::object::Object;
use crate::selector::Selector;
use crate::value::{Found, Value};

/// An edge type with its expressions.
#[derive(Debug)]
pub(super) struct Linker {
    pub(super) edge: Arc<EdgeType>,
    pub(super) from_condition: Option<Condition>,
    pub(super) to_condition: Option<Condition>,
    pub(super) targets: Targets,
    pub(super) optional: bool,
}

#[derive(Debug)]
pub(super) enum Targets {
    Named(Reference),
    Searched(Search),
}

/// A `selector`, `join` or `all`, with the namespaces that it looks in.
#[derive(Debug)]
pub(super) struct Search {
    pub(super) picks: Picks,
    /// `namespaces: all`
    pub(super) everywhere: bool,
    pub(super) namespace_selector: Option<Value>,
}

#[derive(Debug)]
pub(super) enum Picks {
    Selector(Value),
    Join { from: Value, to: Value },
    All,
}

impl Linker {
    /// The `to` of its `join`, if it has one.
    pub(super) fn offered(&self) -> Option<&Value> {
        match &self.targets {
            Targets::Searched(Search { picks: Picks::Join { to, .. }, .. }) => Some(to),
            _ => None,
        }
    }
}

/// One edge type at work on one object.
pub(super) struct Derivation<'a> {
    pub(super) linker: &'a Linker,
    pub(super) object: &'a Object<'a>,
    pub(super) shape: &'a mut Shape,
    pub(super) failures: &'a mut Vec<Failure>,
}

impl Derivation<'_> {
    /// Adds the links of an object of a `from` kind.
    pub(super) fn add_links(&mut self) {
        let Self { linker, object, .. } = *self;
        let fails = |it: &Condition| it.verdict(object, self.failures) == Verdict::False;
        if !admits(&linker.edge.from, object) || linker.from_condition.as_ref().is_some_and(fails) {
            return;
        }
        match &linker.targets {
            Targets::Named(reference) => reference.link(self),
            Targets::Searched(search) => self.search(search),
        }
    }

    /// Adds the join values of an object of a `to` kind, whose verdicts are already in the shape.
    pub(super) fn add_values(&mut self) {
        let to = &self.linker.edge.to;
        let fails = |id| self.shape.verdicts.contains(&(id, Verdict::False));
        if !admits(to, self.object) || to.condition.is_some_and(fails) {
            return;
        }
        if let Some(value) = self.linker.offered() {
            let values = self.join_values("join.to", value);
            self.shape.values.extend(values);
        }
    }

    /// Adds a link with the edge type's cluster and `optional`, which the caller may override.
    pub(super) fn link(&mut self, kind: Kind, namespaces: Namespaces, pick: Pick) -> &mut Link {
        let edge = &self.linker.edge;
        let cluster = match &edge.target_cluster {
            TargetCluster::Same => Some(self.object.identity.cluster.clone()),
            TargetCluster::Named(name) => Some(name.clone()),
            TargetCluster::Any => None,
        };
        let key = Key { edge: edge.id, kind, cluster, namespaces, pick };
        self.shape.links.push_mut(Link { key, optional: self.linker.optional })
    }

    /// Counts an error in evaluating `field` as a failure of the edge type.
    pub(super) fn check<T>(&mut self, field: &str, outcome: Result<T, String>) -> Option<T> {
        let failure = |cause| Failure {
            rule: RuleName::EdgeType(self.linker.edge.name.clone()),
            message: format!("{field}: {cause}"),
        };
        outcome.map_err(|cause| self.failures.push(failure(cause))).ok()
    }

    pub(super) fn search(&mut self, search: &Search) {
        let picks = self.picks(&search.picks);
        if picks.is_empty() {
            return;
        }
        let selector = search.namespace_selector.as_ref();
        let selected = selector.and_then(|value| self.selectors("namespaceSelector", value));
        for kind in &self.linker.edge.to.kinds {
            let namespaces = match &selected {
                Some(_) if kind.namespaced() == Some(false) => Namespaces::Any,
                Some(selectors) if selectors.iter().any(is_empty) => Namespaces::Any,
                Some(selectors) => Namespaces::Selected(selectors.as_slice().into()),
                None if search.everywhere => Namespaces::Any,
                None => Namespaces::of(kind, &self.object.identity.namespace),
            };
            for pick in &picks {
                self.link(kind.clone(), namespaces.clone(), pick.clone());
            }
        }
    }

    fn picks(&mut self, picks: &Picks) -> Vec<Pick> {
        match picks {
            Picks::All => vec![Pick::All],
            Picks::Join { from, .. } => {
                self.join_values("join.from", from).into_iter().map(Pick::Value).collect()
            }
            Picks::Selector(value) => match self.selectors("selector", value).unwrap_or_default() {
                selectors if selectors.iter().any(is_empty) => vec![Pick::All],
                selectors => selectors.into_iter().map(Pick::Labels).collect(),
            },
        }
    }

    /// The results that are selectors, sorted and distinct; `None` if there is no result at all.
    fn selectors(&mut self, field: &str, value: &Value) -> Option<Vec<Selector>> {
        let mut results = None::<Vec<Selector>>;
        let outcome = value.each(self.object, |found| {
            let selector = self.check(field, Selector::from_json(&found.to_json()));
            results.get_or_insert_default().extend(selector);
        });
        self.check(field, outcome);
        let mut selectors = results?;
        selectors.sort_unstable();
        selectors.dedup();
        Some(selectors)
    }

    fn join_values(&mut self, field: &str, value: &Value) -> Vec<u64> {
        let edge = self.linker.edge.id;
        let mut values = Vec::new();
        let add = |found: Found| values.extend(found.text().map(|text| mix(edge.0, &text)));
        let outcome = value.each(self.object, add);
        self.check(field, outcome);
        values
    }
}

fn is_empty(selector: &Selector) -> bool {
    selector.requirements().is_empty()
}
