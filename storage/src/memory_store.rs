//! A store that lasts as long as the process.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use crate::{Batch, Error, Store, Table, Visitor};

type Tables = [BTreeMap<Vec<u8>, Vec<u8>>; Table::ALL.len()];

/// Keeps its records in memory, for commands that run without a data directory and for tests.
#[derive(Default)]
pub struct MemoryStore {
    tables: Arc<RwLock<Tables>>,
    /// Why a commit failed.
    failure: OnceLock<String>,
}

impl MemoryStore {
    /// Another handle on the same records, as a restart would open them.
    pub fn reopen(&self) -> Self {
        Self { tables: self.tables.clone(), failure: OnceLock::new() }
    }
}

impl Store for MemoryStore {
    fn commit(&self, batch: Batch) -> Result<(), Error> {
        if let Some(cause) = self.failure.get() {
            return Err(Error::Stopped(cause.clone()));
        }
        batch.check().inspect_err(|error| drop(self.failure.set(error.to_string())))?;
        let mut tables = self.tables.write().unwrap_or_else(PoisonError::into_inner);
        for (table, records) in Table::ALL.into_iter().zip(tables.iter_mut()) {
            for (key, value) in batch.writes(table) {
                match value {
                    Some(value) => records.insert(key.to_vec(), value.to_vec()),
                    None => records.remove(key),
                };
            }
        }
        Ok(())
    }

    fn get(&self, table: Table, key: &[u8]) -> Result<Option<Vec<u8>>, Error> {
        let tables = self.tables.read().unwrap_or_else(PoisonError::into_inner);
        Ok(tables[table as usize].get(key).cloned())
    }

    fn scan(&self, table: Table, visit: &mut Visitor<'_>) -> Result<(), Error> {
        let tables = self.tables.read().unwrap_or_else(PoisonError::into_inner);
        tables[table as usize].iter().try_for_each(|(key, value)| visit(key, value))
    }

    fn is_shared(&self) -> bool {
        false
    }

    fn check(&self) -> Result<(), Error> {
        Ok(())
    }
}

impl fmt::Debug for MemoryStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MemoryStore").finish_non_exhaustive()
    }
}
