//! wakegraph's write path, and the HTTP routes over it.
//!
//! An event travels one way: it is admitted, prepared on a blocking thread, applied by the one
//! engine thread, and stored by the one committer. [`Service`] owns that path and [`serve`] puts
//! it on a socket.
//!
//! No reply leaves the service until all that the engine had changed by then is durable, and no
//! request until the changes behind it are, here or in their cluster.
//!
//! This crate is a part of the `wakegraph` program, and not a library for others. Those are
//! `wakegraph-client` and `wakegraph-protocol`.

mod admission;
mod clock;
mod error;
mod http;
mod meta;
mod metrics;
mod pipeline;
mod records;
mod service;
mod sources;
mod subscribers;
mod tracker;

pub use admission::Admitted;
pub use error::Error;
pub use http::{Access, NewToken, Scope, Server, serve};
pub use pipeline::Pending;
pub use service::{Auditor, Binding, Feed, Nudge, Options, Progress, Relist, Service, Watched};
pub use wakegraph_engine::WatchFailure;
