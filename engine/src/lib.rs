//! wakegraph's objects, rules, graph and queues.
//!
//! Everything here is synchronous and does no I/O, and the time is an argument.
//!
//! This crate is a part of the `wakegraph` program, and not a library for others. Those are
//! `wakegraph-client` and `wakegraph-protocol`.

mod document;
mod graph;
mod late;
mod model;
mod prepare;
mod query;
mod queue;
mod restart;
mod rules;
mod state;
mod wake;

pub use document::body::Body;
pub use document::input::{InputError, Piece, Splitter, newlines, to_utf8};
pub use document::json::nested_length;
pub use document::plain::read_values;
pub use late::{Baseline, Findings, Reaction, Wanted, nudge_annotations};
pub use model::Error;
pub use model::Time;
pub use model::Version;
pub use model::{Place, Reader};
pub use prepare::event::{Event, Listing, Outdated, Rederived, Scope, WatchEvent};
pub use prepare::{Preparer, Proposal, StatusCache, WatchBatch, WatchFailure, served_body};
pub use query::{
    Coverage, Extent, Inquiry, Located, ObjectFilter, Page, ProposedChange, QueueStats, Reach,
    Search, Served, Surroundings, Walk, Watches,
};
pub use query::{Diagnosis, Suspects};
pub use queue::history::Waits;
pub use restart::{Live, LiveMetadata};
pub use rules::AllowedActions;
pub use rules::LineIndex;
pub use rules::RuleSet;
pub use rules::{
    Evidence, Inferred, Knowledge, RuleChange, RuleError, RuleSource, Rules, Schemas,
    SourceOutcome, SourceUpdate, UpdatePolicy, Updated,
};
pub use state::LateTurn;
pub use state::QueueChange;
pub use state::record::{RestoreError, Rewriter, Sink, Source, Table, migrate};
pub use state::{
    Audit, Discrepancies, Engine, Forgetting, Grant, ObjectMeta, Position, Snapshot, Take, Ticket,
};
pub use state::{
    Decision, Look, LookLease, Patch, PatchFailure, RestartEvent, RestartStats, UnreadLook,
};
pub use wake::needs::{
    ActionKind, ActionRule, Blindness, ChangedClusters, ClusterNeeds, Need, Needs,
};
