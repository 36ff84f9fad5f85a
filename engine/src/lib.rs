//! wakegraph's objects, rules, graph and queues.
//!
//! Everything here is synchronous and does no I/O, and the time is an argument.
//!
//! This crate is a part of the `wakegraph` program, and not a library for others. Those are
//! `wakegraph-client` and `wakegraph-protocol`.

mod body;
mod engine;
mod error;
mod event;
mod expression;
mod facts;
mod graph;
mod heat;
mod history;
mod identity;
mod input;
mod json;
mod key;
mod manifest;
mod needs;
mod object;
mod path;
mod prepare;
mod propagate;
mod query;
mod queue;
mod reach;
mod record;
mod rules;
mod selector;
mod time;
mod value;
mod values;

pub use body::Body;
pub use engine::{Audit, Discrepancies, Engine, Grant, ObjectMeta, Position, Snapshot, Take};
pub use error::Error;
pub use event::{Event, Listing, Outdated, Rederived, Scope, WatchEvent};
pub use facts::Version;
pub use history::Waits;
pub use input::{InputError, Piece, Splitter};
pub use needs::{Need, Needs, NudgeRule};
pub use prepare::{Excerpt, Preparer, Proposal, Recall, WatchFailure, served_body};
pub use query::{
    Coverage, Extent, Inquiry, Located, ObjectFilter, Page, QueueStats, Served, Supposition,
    Surroundings, Walk, Watches,
};
pub use record::{RestoreError, Rewriter, Sink, Source, Table, migrate};
pub use rules::{
    RuleChange, RuleError, RuleSource, Rules, SourceOutcome, SourceUpdate, UpdatePolicy, Updated,
};
pub use time::Time;
pub use values::read_values;

/// The string type of the engine's long-lived data: up to 24 bytes need no allocation.
type Str = compact_str::CompactString;
