//! Rules by name, whichever their kind.

use wakegraph_protocol::Origin;

use super::{Author, RuleSource, Rules};
use crate::model::RuleName;

impl Rules {
    /// The names of the rules that users applied.
    pub(crate) fn names(&self) -> impl Iterator<Item = RuleName> {
        self.definitions.sources.keys().cloned()
    }

    /// The source of each of those rules.
    pub fn sources(&self) -> impl Iterator<Item = &RuleSource> {
        self.definitions.sources.values()
    }

    /// `None` for a rule that no user wrote.
    pub(crate) fn source(&self, name: &RuleName) -> Option<&RuleSource> {
        self.definitions.sources.get(name)
    }

    /// Of a rule that exists.
    pub(crate) fn origin(&self, name: &RuleName) -> Origin {
        match (self.source(name), self.edge_type(name.name()).map(|edge| edge.author)) {
            (Some(source), _) => source.origin(),
            (None, Some(Author::Pack)) => Origin::Pack,
            (None, Some(Author::Inference)) => Origin::Inferred,
            (None, _) => Origin::Builtin,
        }
    }

    /// A warning for each rule of a declarative source that `next` takes from it or deletes.
    pub fn overridden_in(&self, next: &Rules) -> Vec<String> {
        let sources = self.definitions.sources.iter().filter(|(_, it)| it.is_declarative());
        let taken = sources.filter(|&(name, source)| next.source(name) != Some(source));
        let warn = |(name, source)| {
            format!(
                "{name} comes from {source}, and returns to what that says when it changes or the \
                 service restarts"
            )
        };
        taken.map(warn).collect()
    }

    /// A rule's document, as canonical JSON.
    pub(crate) fn document(&self, name: &RuleName) -> Option<&str> {
        match name {
            RuleName::EdgeType(name) => Some(&self.edge_type(name)?.document),
            RuleName::Controller(name) => Some(&self.controller(name)?.document),
        }
    }
}
