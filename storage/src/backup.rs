//! Backups: a whole store in one stream.
//!
//! [`Live`] copies any [`Store`] while commits go on, [`verify`] checks such a copy, and
//! [`restore`] fills an empty store from it. The module `stream` describes the format.
//!
//! A restore takes many commits. The first puts a mark in `Meta` that keeps a service from
//! starting, and the last swaps it for one that makes the next start relist and backfill.

mod live;
mod stream;

use std::io::{self, Read, Seek};

pub use self::live::Live;
use self::stream::Reader;
use crate::{Batch, FORMAT_VERSION, Store, Table};

/// In `Meta` from the first commit of a restore to its last.
const RESTORING: &[u8] = b"restoring";
/// In `Meta` from the last commit of a restore until [`mark_caught_up`].
const RESTORED: &[u8] = b"restored";

/// About how many bytes a restore holds in memory, and commits at once.
const BATCH_SIZE: usize = 4 << 20;

/// Why a backup could not be made, read or restored. The message never quotes a record.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The stream does not begin as a backup does.
    #[error("this is not a wakegraph backup")]
    Foreign,

    /// A later release made the backup, in the format given.
    #[error(
        "the backup has format {0}, and this wakegraph reads formats up to {FORMAT_VERSION}; run \
         a newer wakegraph"
    )]
    NewerFormat(u32),

    /// The stream is not what was written.
    #[error("the backup is damaged: {0}")]
    Damaged(&'static str),

    /// The store to restore into has records.
    #[error("the store is not empty, and a restore overwrites nothing; choose a new one")]
    NotEmpty,

    /// The store holds part of a backup.
    #[error("a restore into this store was interrupted; run `wakegraph restore` again")]
    Unfinished,

    /// The stream could not be read.
    #[error("cannot read the backup: {0}")]
    Read(io::Error),

    /// The stream could not be written.
    #[error("cannot write the backup: {0}")]
    Write(io::Error),

    /// The store failed.
    #[error(transparent)]
    Store(#[from] crate::Error),
}

/// Reads a whole backup, and fails unless it is as it was written.
pub fn verify(backup: impl Read) -> Result<(), Error> {
    let mut reader = Reader::open(backup)?;
    while reader.next()?.is_some() {}
    Ok(())
}

/// Fills an empty store from a backup, or one that an interrupted restore left.
///
/// A backup that fails [`verify`] changes nothing. The restore takes many commits, and
/// [`is_restored`] refuses the store until the last.
pub fn restore(mut backup: impl Read + Seek, store: &dyn Store) -> Result<(), Error> {
    let start = backup.stream_position().map_err(Error::Read)?;
    verify(&mut backup)?;
    backup.seek(io::SeekFrom::Start(start)).map_err(Error::Read)?;

    let mut batch = Batch::default();
    if store.get(Table::Meta, RESTORING)?.is_some() {
        clear(store)?;
    } else {
        check_empty(store)?;
        batch.put(Table::Meta, RESTORING, &true);
        store.commit(std::mem::take(&mut batch))?;
    }
    // This checks the stream again, in case it has changed.
    let mut reader = Reader::open(backup)?;
    while let Some(write) = reader.next()? {
        match write.value {
            Some(value) => batch.put_bytes(write.table, &write.key, value),
            None => batch.delete(write.table, &write.key),
        }
        if batch.size() >= BATCH_SIZE {
            store.commit(std::mem::take(&mut batch))?;
        }
    }
    batch.delete(Table::Meta, RESTORING);
    batch.put(Table::Meta, RESTORED, &true);
    Ok(store.commit(batch)?)
}

/// Whether the store came from a backup, and its user has yet to make up for what happened since.
///
/// Ask before using any store: this fails for one that holds only part of a backup.
pub fn is_restored(store: &dyn Store) -> Result<bool, Error> {
    match store.get(Table::Meta, RESTORING)? {
        Some(_) => Err(Error::Unfinished),
        None => Ok(store.get(Table::Meta, RESTORED)?.is_some()),
    }
}

/// Makes [`is_restored`] true, for a store that may have lost its last commits in another way.
pub(crate) fn mark_restored(store: &dyn Store) -> Result<(), crate::Error> {
    let mut batch = Batch::default();
    batch.put(Table::Meta, RESTORED, &true);
    store.commit(batch)
}

/// Makes [`is_restored`] false.
pub fn mark_caught_up(store: &dyn Store) -> Result<(), Error> {
    let mut batch = Batch::default();
    batch.delete(Table::Meta, RESTORED);
    Ok(store.commit(batch)?)
}

fn check_empty(store: &dyn Store) -> Result<(), Error> {
    for table in Table::ALL {
        let mut is_empty = true;
        store.scan(table, &mut |_, _| {
            is_empty = false;
            Ok(())
        })?;
        if !is_empty {
            return Err(Error::NotEmpty);
        }
    }
    Ok(())
}

/// Deletes every record but the mark of the unfinished restore.
fn clear(store: &dyn Store) -> Result<(), crate::Error> {
    Table::ALL.into_iter().try_for_each(|table| {
        let mut batch = Batch::default();
        store.scan(table, &mut |key, _| {
            if (table, key) != (Table::Meta, RESTORING) {
                batch.delete(table, key);
            }
            Ok(())
        })?;
        store.commit(batch)
    })
}
