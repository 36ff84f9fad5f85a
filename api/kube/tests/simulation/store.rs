//! A store that kills its service at a chosen commit.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use wakegraph_storage::{Batch, Error, MemoryStore, Store, Table, Visitor};

/// How many more commits land before the kill, if one is planned.
pub(crate) type Fuse = Arc<Mutex<Option<u32>>>;

pub(crate) struct FusedStore {
    pub(crate) records: MemoryStore,
    pub(crate) fuse: Fuse,
    pub(crate) killed: CancellationToken,
}

impl Store for FusedStore {
    fn commit(&self, batch: Batch) -> Result<(), Error> {
        let mut fuse = self.fuse.lock();
        if fuse.take_if(|left| *left == 0).is_some() {
            self.killed.cancel();
            // The commit that a kill interrupts may have landed, though nobody is told so.
            if fastrand::bool() {
                self.records.commit(batch)?;
            }
        } else if !self.killed.is_cancelled() {
            *fuse = fuse.map(|left| left - 1);
            return self.records.commit(batch);
        }
        Err(Error::Stopped("the process was killed".into()))
    }

    fn get(&self, table: Table, key: &[u8]) -> Result<Option<Vec<u8>>, Error> {
        self.records.get(table, key)
    }

    fn scan(&self, table: Table, visit: &mut Visitor<'_>) -> Result<(), Error> {
        self.records.scan(table, visit)
    }

    fn is_shared(&self) -> bool {
        false
    }

    fn check(&self) -> Result<(), Error> {
        Ok(())
    }
}
