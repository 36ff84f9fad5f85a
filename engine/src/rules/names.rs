//! Rules by name, whichever their kind.

use super::{RuleName, Rules};

impl Rules {
    /// The names of the rules that users applied.
    pub(crate) fn names(&self) -> impl Iterator<Item = RuleName> {
        let edge_types = self.edge_types().iter().filter(|it| !it.builtin);
        let controllers = self.controllers().iter().map(|it| RuleName::Controller(it.name.clone()));
        edge_types.map(|it| RuleName::EdgeType(it.name.clone())).chain(controllers)
    }

    /// A rule's document, as canonical JSON.
    pub(crate) fn document(&self, name: &RuleName) -> Option<&str> {
        match name {
            RuleName::EdgeType(name) => Some(&self.edge_type(name)?.document),
            RuleName::Controller(name) => Some(&self.controller(name)?.document),
        }
    }
}
