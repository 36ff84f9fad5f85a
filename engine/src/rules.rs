//! Rules: edge types and controllers.

mod compiled;

pub(crate) use compiled::*;

/// An immutable, checked set of rules, the built-in edge types included.
#[derive(Debug)]
pub struct Rules {}
