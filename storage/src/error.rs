//! Why a store could not be opened, read or written.

use std::io;
use std::path::PathBuf;

use crate::FORMAT_VERSION;

/// A storage failure. The message is complete, and never quotes a record.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Another process has the data directory open.
    #[error("the data directory {0} is in use by another wakegraph process")]
    InUse(PathBuf),

    /// The directory holds something other than a store.
    #[error(
        "{directory} is not a wakegraph data directory (it holds {entry:?}); choose a new or \
         empty one"
    )]
    Foreign {
        /// The directory.
        directory: PathBuf,
        /// One of the files in it.
        entry: String,
    },

    /// A later release wrote the store, in the format given.
    #[error(
        "the store has format {0}, and this wakegraph reads formats up to {FORMAT_VERSION}; run a \
         newer wakegraph"
    )]
    NewerFormat(u32),

    /// What is stored is not what was written.
    #[error("the store is damaged: {0}")]
    Damaged(String),

    /// A record is too large, or of a type that bincode cannot write.
    #[error("cannot store a record: {0}")]
    Unstorable(String),

    /// The operating system refused.
    #[error("cannot {action} {path}: {cause}")]
    Io {
        /// What was tried.
        action: &'static str,
        /// On what.
        path: PathBuf,
        /// The system's answer.
        cause: io::Error,
    },

    /// The database cannot be used as it is set up, and trying again will not help.
    #[error("{0}")]
    Database(String),

    /// The database is away, or cannot serve for now.
    #[error("PostgreSQL is unavailable: {0}")]
    Unavailable(String),

    /// Another process leads the shared store.
    #[error("a running wakegraph leads the store; stop every replica first")]
    Led,

    /// This process led the shared store, and another may by now.
    #[error("this replica no longer leads: {0}")]
    Deposed(String),

    /// An earlier commit failed, for the reason given.
    #[error("the store has stopped, because a commit failed: {0}")]
    Stopped(String),
}

#[cfg(any(feature = "postgres", feature = "sled"))]
impl Error {
    /// Says what an I/O error interrupted, for `map_err`.
    pub(crate) fn io(
        action: &'static str,
        path: &std::path::Path,
    ) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { action, path: path.to_owned(), cause }
    }
}
