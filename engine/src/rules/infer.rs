//! Edge types that are inferred from the schemas of CustomResourceDefinitions.
//!
//! Inference has two halves. Each CRD is read once, alone, into the fields that may be references
//! and the clues to what they name (`schema`). Whenever the installed kinds change, those clues are
//! weighed against them (`judge`), and the fields that pass are written as rules (`emit`).

mod clue;
mod embedded;
mod emit;
mod field;
mod installed;
mod judge;
mod names;
mod objects;
mod property;
mod prose;
mod schema;
mod selectors;
mod site;
#[cfg(test)]
mod tests;
mod vocabulary;
mod words;

use emit::EdgeTypes;
pub(crate) use installed::{Installed, Lookups, News};
use judge::Judge;
pub(crate) use schema::Schema;

/// An edge type, and why it was inferred.
#[derive(Clone, Debug, PartialEq)]
pub struct Inferred {
    /// The rule's name.
    pub name: String,
    /// An ordinary `EdgeType` rule.
    pub document: serde_json::Value,
    /// One entry for each field that the rule reads.
    pub evidence: Vec<Evidence>,
}

/// Why a field is taken for a reference.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Evidence {
    /// The field that holds the name or the selector.
    pub path: String,
    /// A plain phrase.
    pub reason: String,
}

/// The edge types of one kind, sorted by name, given its schema in each cluster. Fields whose path
/// is `taken` are left out.
pub(crate) fn infer(
    schemas: &[&Schema],
    installed: &Installed,
    taken: &dyn Fn(&str) -> bool,
) -> Vec<Inferred> {
    let Some(first) = schemas.first() else { return Vec::new() };
    let mut edge_types = EdgeTypes::new(first.kind());
    for schema in schemas {
        let judge = Judge::new(schema.kind(), installed);
        for (field, holders) in schema.fields() {
            for verdict in judge.verdicts(field) {
                edge_types.add(field, holders, &verdict, schema.namespaced(), taken);
            }
        }
    }
    edge_types.finish()
}
