//! Records as rows.
//!
//! A row's `record` is the value and then a checksum of the whole row. PostgreSQL cannot index a
//! long key, so `key` has its start and its hash, and `record` begins with its length and itself.

use xxhash_rust::xxh3::{xxh3_64_with_seed, xxh3_128};

use crate::{Batch, Error, Table};

/// The longest key that is stored as it is.
const SHORT_KEY: usize = 512;
/// A statement ends after this many bytes or rows, so that its deadline suits any commit.
const CHUNK_BYTES: usize = 8 << 20;
const CHUNK_ROWS: usize = 20_000;

/// The writes of one statement, by column.
#[derive(Default)]
pub(super) struct Chunk {
    pub(super) deleted_tables: Vec<i16>,
    pub(super) deleted_keys: Vec<Vec<u8>>,
    pub(super) tables: Vec<i16>,
    pub(super) keys: Vec<Vec<u8>>,
    pub(super) records: Vec<Vec<u8>>,
}

/// The last write to each key, in the order of the index. No chunk is empty.
pub(super) fn chunks(batch: &Batch) -> impl Iterator<Item = Chunk> {
    let mut writes = Table::ALL.into_iter().flat_map(|table| {
        let mut writes: Vec<_> = batch.writes(table).collect();
        writes.reverse();
        writes.sort_by_key(|&(key, _)| key);
        writes.dedup_by_key(|&mut (key, _)| key);
        writes.into_iter().map(move |(key, value)| (table, key, value))
    });
    std::iter::from_fn(move || {
        let (mut chunk, mut rows, mut bytes) = (Chunk::default(), 0, 0);
        while rows < CHUNK_ROWS && bytes < CHUNK_BYTES {
            let Some((table, key, value)) = writes.next() else { break };
            chunk.add(table, key, value);
            rows += 1;
            bytes += key.len() + value.map_or(0, <[u8]>::len);
        }
        (rows > 0).then_some(chunk)
    })
}

impl Chunk {
    fn add(&mut self, table: Table, key: &[u8], value: Option<&[u8]>) {
        let stored = stored_key(key);
        let Some(value) = value else {
            self.deleted_tables.push(table as i16);
            return self.deleted_keys.push(stored);
        };
        let mut record = Vec::with_capacity(value.len() + size_of::<u64>());
        if key.len() > SHORT_KEY {
            record.extend((key.len() as u32).to_be_bytes());
            record.extend(key);
        }
        record.extend(value);
        record.extend(checksum(table, &stored, &record));
        self.tables.push(table as i16);
        self.keys.push(stored);
        self.records.push(record);
    }
}

pub(super) fn stored_key(key: &[u8]) -> Vec<u8> {
    if key.len() <= SHORT_KEY {
        return key.to_vec();
    }
    [&key[..SHORT_KEY], &xxh3_128(key).to_be_bytes()].concat()
}

/// The key and the value that a row holds.
pub(super) fn open<'a>(
    table: Table,
    stored: &'a [u8],
    record: &'a [u8],
) -> Result<(&'a [u8], &'a [u8]), Error> {
    let parts = || {
        let (content, sum) = record.split_last_chunk()?;
        if *sum != checksum(table, stored, content) {
            return None;
        }
        if stored.len() <= SHORT_KEY {
            return Some((stored, content));
        }
        let (length, rest) = content.split_first_chunk()?;
        rest.split_at_checked(u32::from_be_bytes(*length) as usize)
    };
    parts().ok_or_else(|| {
        let key: String = stored.iter().take(32).map(|byte| format!("{byte:02x}")).collect();
        Error::Damaged(format!("the row of {table:?} with the key \\x{key} fails its checksum"))
    })
}

fn checksum(table: Table, stored: &[u8], content: &[u8]) -> [u8; 8] {
    xxh3_64_with_seed(content, xxh3_64_with_seed(stored, table as u64)).to_be_bytes()
}
