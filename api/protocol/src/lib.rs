//! The wire types of wakegraph's HTTP API, shared by the server and its clients.
//!
//! Replies may gain fields and enums may gain variants, so every type is `#[non_exhaustive]`: make
//! one with its `new` or `default`, then set fields.

mod delivery;
pub mod duration;
mod graph;
pub mod kinds;
mod object;
mod reply;
mod status;

pub use delivery::{
    After, Cause, Dependency, DependencyReport, Frame, Outcome, Reason, ReconcileRequest,
    ReconcileResult, ResultsReply, WakeRequest,
};
pub use graph::{Edge, TargetState};
pub use kinds::{GroupKind, KindError};
pub use object::{DEFAULT_CLUSTER, ObjectRef, StoredObject};
pub use reply::{
    ControllerInfo, EdgeTypeInfo, ForgetReply, IngestReply, List, Problem, QueueDepth,
    RuleFailures, RulesReply, Wake, WakeReply,
};
pub use status::{ClusterKind, ClusterStatus, SourceState, SourceStatus, Status, Unreadable};
