//! The writes of one commit.

use std::fmt;

use serde::Serialize;

use crate::{Error, Table, codec};

/// The most bytes in a key and its value together.
pub(crate) const RECORD_LIMIT: usize = 1 << 30;

/// Writes that are committed together or not at all. The last write to a key wins.
///
/// Adding a write never fails: a record that cannot be stored fails the commit.
#[derive(Default)]
pub struct Batch {
    /// By table number.
    tables: [Writes; Table::ALL.len()],
    /// Why the first record that could not be stored was left out.
    fault: Option<String>,
}

/// One table's writes, in order. No write has an allocation of its own.
#[derive(Default)]
struct Writes {
    /// Each key, and then its value.
    bytes: Vec<u8>,
    /// Of each key and value. `None` is a deletion.
    lengths: Vec<(u32, Option<u32>)>,
}

impl Batch {
    /// Writes a record, which [`decode`](crate::decode) reads back.
    pub fn put<T: Serialize + ?Sized>(&mut self, table: Table, key: &[u8], record: &T) {
        self.write(table, key, |bytes| codec::encode_into(record, bytes).map(Some));
    }

    /// Writes bytes as they are.
    pub fn put_bytes(&mut self, table: Table, key: &[u8], value: impl AsRef<[u8]>) {
        self.write(table, key, |bytes| {
            bytes.extend_from_slice(value.as_ref());
            Ok(Some(value.as_ref().len()))
        });
    }

    /// Deletes a record, if there is one.
    pub fn delete(&mut self, table: Table, key: &[u8]) {
        self.write(table, key, |_| Ok(None));
    }

    /// Whether committing the batch would do nothing.
    pub fn is_empty(&self) -> bool {
        self.fault.is_none() && self.tables.iter().all(|writes| writes.lengths.is_empty())
    }

    /// The bytes in its keys and values.
    pub fn size(&self) -> usize {
        self.tables.iter().map(|writes| writes.bytes.len()).sum()
    }

    /// Fails if a record was left out. A store calls this before it writes anything.
    pub fn check(&self) -> Result<(), Error> {
        self.fault.clone().map_or(Ok(()), |fault| Err(Error::Unstorable(fault)))
    }

    /// The writes to one table, in order, so a key may come again. `None` is a deletion.
    pub fn writes(&self, table: Table) -> impl Iterator<Item = (&[u8], Option<&[u8]>)> {
        let Writes { bytes, lengths } = &self.tables[table as usize];
        let mut rest = bytes.as_slice();
        let mut take = move |length| rest.split_off(..length as usize).expect("it was written");
        lengths.iter().map(move |&(key, value)| (take(key), value.map(&mut take)))
    }

    /// `value` appends the value, if there is one, and gives its length.
    fn write(
        &mut self,
        table: Table,
        key: &[u8],
        value: impl FnOnce(&mut Vec<u8>) -> Result<Option<usize>, String>,
    ) {
        let Writes { bytes, lengths } = &mut self.tables[table as usize];
        let start = bytes.len();
        bytes.extend_from_slice(key);
        let cause = match (value(bytes), bytes.len() - start) {
            (Ok(length), ..=RECORD_LIMIT) => {
                return lengths.push((key.len() as u32, length.map(|it| it as u32)));
            }
            (Ok(_), size) => format!("it has {size} bytes, and the limit is {RECORD_LIMIT}"),
            (Err(cause), _) => cause,
        };
        bytes.truncate(start);
        self.fault.get_or_insert_with(|| format!("in table {table:?}, {cause}"));
    }
}

impl fmt::Debug for Batch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batch").field("size", &self.size()).finish_non_exhaustive()
    }
}
