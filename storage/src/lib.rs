//! wakegraph's durable records.
//!
//! A [`Store`] holds [`Table`]s of keyed records and changes them one atomic, synced [`Batch`] at
//! a time. It knows nothing of what the records mean. `SledStore` (feature `sled`) keeps them in a
//! directory, `PostgresStore` (feature `postgres`) in a database and [`MemoryStore`] in memory.
//! [`Bodies`] compresses object bodies on their way in.
//! `docs/storage.md` gives an overview, and each module describes the bytes that it writes.
//!
//! This crate is a part of the `wakegraph` program, and not a library for others. Those are
//! `wakegraph-client` and `wakegraph-protocol`.

pub mod backup;
mod batch;
mod bodies;
mod codec;
mod error;
mod memory_store;
#[cfg(feature = "postgres")]
mod postgres_store;
#[cfg(feature = "sled")]
mod sled_store;
mod store;

pub use batch::Batch;
pub use bodies::Bodies;
pub use codec::decode;
pub use error::Error;
pub use memory_store::MemoryStore;
#[cfg(feature = "postgres")]
pub use postgres_store::{Database, PostgresStore};
#[cfg(feature = "sled")]
pub use sled_store::SledStore;
pub use store::{Store, Table, Visitor};

/// The version of everything that is stored: the layout, and the records that callers put in it.
///
/// bincode cannot skip or default a field, so any change to a stored type needs a new version.
///
/// Stores and backups of every earlier version open too. They have the same layout, and it is for
/// the caller to migrate their records. A store takes this version before its first commit, so no
/// earlier release opens one that this release has written to.
pub const FORMAT_VERSION: u32 = 2;
