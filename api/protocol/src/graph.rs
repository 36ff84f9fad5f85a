//! Edges, as queries show them.

use derive_new::new;
use serde::{Deserialize, Serialize};

use crate::ObjectRef;

/// One object's dependency on another.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, new)]
#[non_exhaustive]
pub struct Edge {
    /// The dependent.
    pub from: ObjectRef,
    /// The dependency.
    pub to: ObjectRef,
    /// The edge type's name, or `reported:<controller>`.
    #[serde(rename = "type")]
    pub edge_type: String,
    /// Whether `to` exists.
    pub target: TargetState,
    /// The dependent works without it.
    pub optional: bool,
}

/// Whether an edge's target exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum TargetState {
    /// It does.
    Present,
    /// It does not.
    Missing,
    /// No object or snapshot of its kind has come from its cluster.
    Unknown,
}
