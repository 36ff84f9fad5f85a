//! wakegraph's objects, rules, graph and queues.
//!
//! Everything here is synchronous and does no I/O, and the time is an argument.

mod engine;
mod error;
mod event;
mod expression;
mod facts;
mod graph;
mod identity;
mod input;
mod json;
mod key;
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

pub use engine::{Engine, Position, Snapshot, Take};
pub use error::Error;
pub use event::{Event, Listing, Outdated, Rederived, Scope};
pub use facts::Version;
pub use input::{InputError, Piece, Splitter};
pub use needs::{Need, Needs, NudgeRule};
pub use prepare::{Excerpt, Preparer, WatchFailure, served_body};
pub use query::{Located, ObjectFilter, Page, Walk};
pub use record::{RestoreError, Sink, Source, Table};
pub use rules::{RuleChange, RuleError, Rules};
pub use time::Time;

/// The string type of the engine's long-lived data: up to 24 bytes need no allocation.
type Str = compact_str::CompactString;
