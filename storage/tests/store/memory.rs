//! The store in memory.

use wakegraph_storage::MemoryStore;

use crate::conformance::{self, Fixture};

impl Fixture for MemoryStore {
    type Store = Self;

    fn new() -> Self {
        Self::default()
    }

    fn open(&self) -> Self {
        self.reopen()
    }
}

conformance::tests!(MemoryStore);
