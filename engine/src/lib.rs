//! wakegraph's objects, rules, graph and queues.
//!
//! Everything here is synchronous and does no I/O, and the time is an argument.

mod facts;
mod identity;
mod json;
mod key;
mod rules;
mod selector;

pub use facts::Version;
pub use rules::Rules;

/// The string type of the engine's long-lived data: up to 24 bytes need no allocation.
type Str = compact_str::CompactString;
