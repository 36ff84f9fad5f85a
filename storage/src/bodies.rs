//! Object bodies, each stored as a head and a tail that follows it.
//!
//! The tail is the object's status. Most changes are to that alone, and then the head is neither
//! compressed nor written again.

mod compression;
mod method;

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use xxhash_rust::xxh3::xxh3_64;

use self::compression::{Compressor, Dictionaries};
use crate::{Batch, Error, Store, Table};

/// Writes and reads the bodies of one store.
///
/// It remembers what it has put in batches, so they must all be committed, and in order.
pub struct Bodies {
    dictionaries: Arc<Dictionaries>,
    writer: Mutex<Writer>,
}

struct Writer {
    compressor: Compressor,
    /// By id, a hash of each head that has been written since the store was opened, or else zero.
    heads: Vec<u64>,
}

impl Bodies {
    /// Reads the store's dictionaries. Make only one `Bodies` for an open store.
    pub fn load(store: &dyn Store) -> Result<Self, Error> {
        let dictionaries = Arc::new(Dictionaries::load(store)?);
        let writer =
            Writer { compressor: Compressor::new(dictionaries.clone()), heads: Vec::new() };
        Ok(Self { dictionaries, writer: Mutex::new(writer) })
    }

    /// Erases the dictionaries that `is_unwanted` picks by their kind's name and their content.
    /// Nothing else may write to the store meanwhile. Each commit leaves every body readable.
    pub fn retire_dictionaries(
        self,
        store: &dyn Store,
        is_unwanted: impl Fn(&str, &[u8]) -> bool,
    ) -> Result<Self, Error> {
        self.dictionaries.retire(store, is_unwanted)?;
        Self::load(store)
    }

    /// Writes the body of an object of this group and kind. With no `head`, the stored one stays.
    pub fn put(
        &self,
        batch: &mut Batch,
        id: u32,
        kind: (&str, &str),
        head: Option<&[u8]>,
        tail: &[u8],
    ) {
        let mut writer = self.writer.lock().unwrap_or_else(PoisonError::into_inner);
        let head = head.filter(|head| writer.note_head(id, xxh3_64(head).max(1)));
        for (table, part) in [(Table::Bodies, head), (Table::Statuses, Some(tail))] {
            match part {
                None => {}
                Some([]) if table == Table::Statuses => batch.delete(table, &id.to_be_bytes()),
                Some(part) => writer.compressor.put(batch, (table, &id.to_be_bytes()), kind, part),
            }
        }
    }

    /// Deletes a body, if there is one.
    pub fn delete(&self, batch: &mut Batch, id: u32) {
        self.writer.lock().unwrap_or_else(PoisonError::into_inner).note_head(id, 0);
        batch.delete(Table::Bodies, &id.to_be_bytes());
        batch.delete(Table::Statuses, &id.to_be_bytes());
    }

    /// Reads a whole body. If a commit writes it meanwhile, the parts may be of different versions.
    pub fn get(&self, store: &dyn Store, id: u32) -> Result<Option<Vec<u8>>, Error> {
        let Some(head) = store.get(Table::Bodies, &id.to_be_bytes())? else { return Ok(None) };
        let mut body = self.dictionaries.decompress(Table::Bodies, &head)?;
        if let Some(tail) = store.get(Table::Statuses, &id.to_be_bytes())? {
            body.extend(self.dictionaries.decompress(Table::Statuses, &tail)?);
        }
        Ok(Some(body))
    }
}

impl fmt::Debug for Bodies {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bodies").finish_non_exhaustive()
    }
}

impl Writer {
    /// Says whether the hash is news.
    fn note_head(&mut self, id: u32, hash: u64) -> bool {
        let id = id as usize;
        if id >= self.heads.len() {
            self.heads.resize(id + 1, 0);
        }
        std::mem::replace(&mut self.heads[id], hash) != hash
    }
}
