//! wakegraph's objects, rules, graph and queues.
//!
//! Everything here is synchronous and does no I/O, and the time is an argument.

mod event;
mod expression;
mod facts;
mod identity;
mod input;
mod json;
mod key;
mod object;
mod path;
mod rules;
mod selector;
mod value;

pub use event::{Event, Listing, Outdated, Rederived, Scope};
pub use facts::Version;
pub use input::InputError;
pub use rules::{RuleChange, RuleError, Rules};

/// The string type of the engine's long-lived data: up to 24 bytes need no allocation.
type Str = compact_str::CompactString;
