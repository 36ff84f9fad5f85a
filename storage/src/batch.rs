//! The writes of one commit.

use std::fmt;

use serde::Serialize;
use smallvec::SmallVec;

use crate::{Error, Table, codec};

/// Most keys are short enough to need no allocation.
pub(crate) type Key = SmallVec<[u8; 16]>;

/// The most bytes in a key and its value together.
pub(crate) const RECORD_LIMIT: usize = 1 << 30;

/// Writes that are committed together or not at all. The last write to a key wins.
///
/// Adding a write never fails: a record that cannot be stored fails the commit.
#[derive(Default)]
pub struct Batch {
    /// By table number. `None` is a deletion.
    tables: [foldhash::HashMap<Key, Option<Vec<u8>>>; Table::ALL.len()],
    size: usize,
    /// Why the first record that could not be stored was left out.
    fault: Option<String>,
}

impl Batch {
    /// Writes a record, which [`decode`](crate::decode) reads back.
    pub fn put<T: Serialize + ?Sized>(&mut self, table: Table, key: &[u8], record: &T) {
        match codec::encode(record) {
            Ok(value) => self.put_bytes(table, key, value),
            Err(cause) => self.refuse(table, &cause),
        }
    }

    /// Writes bytes as they are.
    pub fn put_bytes(&mut self, table: Table, key: &[u8], value: Vec<u8>) {
        self.write(table, key.into(), Some(value));
    }

    /// Deletes a record, if there is one.
    pub fn delete(&mut self, table: Table, key: &[u8]) {
        self.write(table, key.into(), None);
    }

    /// Adds the writes of a later batch.
    pub fn merge(&mut self, later: Self) {
        if self.is_empty() {
            *self = later;
            return;
        }
        self.fault = self.fault.take().or(later.fault);
        for (table, writes) in Table::ALL.into_iter().zip(later.tables) {
            for (key, value) in writes {
                self.write(table, key, value);
            }
        }
    }

    /// Whether committing the batch would do nothing.
    pub fn is_empty(&self) -> bool {
        self.fault.is_none() && self.tables.iter().all(|writes| writes.is_empty())
    }

    /// The bytes in its keys and values.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Fails if a record was left out. A store calls this before it writes anything.
    pub fn check(&self) -> Result<(), Error> {
        self.fault.clone().map_or(Ok(()), |fault| Err(Error::Unstorable(fault)))
    }

    /// The writes to one table, each key once, in any order. `None` is a deletion.
    pub fn writes(&self, table: Table) -> impl Iterator<Item = (&[u8], Option<&[u8]>)> {
        self.tables[table as usize].iter().map(|(key, value)| (key.as_slice(), value.as_deref()))
    }

    fn write(&mut self, table: Table, key: Key, value: Option<Vec<u8>>) {
        let key_size = key.len();
        let size_with = |value: &Option<Vec<u8>>| key_size + value.as_ref().map_or(0, Vec::len);
        let size = size_with(&value);
        if size > RECORD_LIMIT {
            self.refuse(table, &format!("it has {size} bytes, and the limit is {RECORD_LIMIT}"));
            return;
        }
        self.size += size;
        if let Some(replaced) = self.tables[table as usize].insert(key, value) {
            self.size -= size_with(&replaced);
        }
    }

    fn refuse(&mut self, table: Table, cause: &str) {
        self.fault.get_or_insert_with(|| format!("in table {table:?}, {cause}"));
    }
}

impl fmt::Debug for Batch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batch").field("size", &self.size).finish_non_exhaustive()
    }
}
