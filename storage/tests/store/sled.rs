//! The store in a local directory.

mod blocks;
mod crash;
mod directory;
mod format;
mod growth;

use std::path::Path;

use tempfile::TempDir;
use wakegraph_storage::SledStore;

use crate::conformance::{self, Fixture};

struct Dir(TempDir);

impl Dir {
    fn path(&self) -> &Path {
        self.0.path()
    }

    /// The message with which opening fails.
    fn refusal(&self) -> String {
        SledStore::open(self.path()).unwrap_err().to_string()
    }
}

impl Fixture for Dir {
    type Store = SledStore;

    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn open(&self) -> SledStore {
        SledStore::open(self.path()).unwrap()
    }
}

conformance::tests!(Dir);
