//! Copying a store while commits go on.
//!
//! Each table is scanned at another moment, so the scans alone do not fit together. They are
//! followed by a journal of every commit since before the first of them. The last write to a key
//! wins, so the whole is the store as it was at the journal's end.

use std::fmt;
use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Error;
use super::stream::{Writer, encode};
use crate::{Batch, Store, Table, Visitor};

/// A [`Store`] that can be copied while in use. Every commit to the store must go through it.
///
/// It takes commits from any number of callers, in turn.
pub struct Live {
    store: Arc<dyn Store>,
    /// Locked for the whole of a copy.
    copying: Mutex<()>,
    /// `Some` during a copy. Locked for the whole of a commit, so that a copy begins and ends
    /// between two.
    journal: Mutex<Option<Journal>>,
}

/// The commits since a copy began, or why it cannot be finished.
type Journal = Result<BufWriter<File>, Error>;

/// Ends the journal however the copy ends.
struct Journaling<'a>(&'a Live);

impl Live {
    /// Wraps a store.
    pub fn new(store: Arc<dyn Store>) -> Self {
        Self { store, copying: Mutex::default(), journal: Mutex::default() }
    }

    /// Writes a backup that holds every commit made before this call, and no part of any other
    /// without the rest. After an error, what was written does not [`verify`](super::verify).
    ///
    /// `scratch` is an empty file for the commits made meanwhile. A store may hold commits up
    /// during a scan, so `out` should be a local file too.
    pub fn copy(&self, out: impl Write, scratch: File) -> Result<(), Error> {
        let _turn = self.copying.lock().unwrap_or_else(PoisonError::into_inner);
        super::is_restored(self)?;
        let mut out = Writer::begin(out).map_err(Error::Write)?;
        *self.journal() = Some(Ok(BufWriter::new(scratch)));
        let _journaling = Journaling(self);
        Table::ALL.into_iter().try_for_each(|table| self.copy_table(table, &mut out))?;
        let journal = self.journal().take().expect("only the copy ends its journal")?;
        append(journal, &mut out).and_then(|()| out.finish()).map_err(Error::Write)
    }

    fn copy_table(&self, table: Table, out: &mut impl Write) -> Result<(), Error> {
        let mut failure = None;
        let scanned = self.store.scan(table, &mut |key, value| {
            encode(out, table, key, Some(value)).map_err(|error| {
                failure = Some(Error::Write(error));
                // Only an error ends a scan. This one is not passed on.
                crate::Error::Stopped(String::new())
            })
        });
        failure.map_or_else(|| Ok(scanned?), Err)
    }

    fn journal(&self) -> MutexGuard<'_, Option<Journal>> {
        self.journal.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Store for Live {
    fn commit(&self, batch: Batch) -> Result<(), crate::Error> {
        let mut journal = self.journal();
        let Some(journal) = &mut *journal else { return self.store.commit(batch) };
        // Spoilt until the commit is made, so that it stays so if the store panics.
        let unsure = Err(crate::Error::Stopped("it was cut short".into()).into());
        let noted = std::mem::replace(journal, unsure).and_then(|file| note(&batch, file));
        let outcome = self.store.commit(batch);
        // A journal that cannot be written fails the copy, never the commit.
        *journal = match &outcome {
            Ok(()) => noted,
            Err(error) => Err(crate::Error::Stopped(error.to_string()).into()),
        };
        outcome
    }

    fn get(&self, table: Table, key: &[u8]) -> Result<Option<Vec<u8>>, crate::Error> {
        self.store.get(table, key)
    }

    fn scan(&self, table: Table, visit: &mut Visitor<'_>) -> Result<(), crate::Error> {
        self.store.scan(table, visit)
    }

    fn is_shared(&self) -> bool {
        self.store.is_shared()
    }

    fn lineage(&self) -> Option<&str> {
        self.store.lineage()
    }

    fn check(&self) -> Result<(), crate::Error> {
        self.store.check()
    }
}

impl fmt::Debug for Live {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Live").finish_non_exhaustive()
    }
}

impl Drop for Journaling<'_> {
    fn drop(&mut self) {
        *self.0.journal() = None;
    }
}

fn note(batch: &Batch, mut journal: BufWriter<File>) -> Journal {
    for table in Table::ALL {
        for (key, value) in batch.writes(table) {
            encode(&mut journal, table, key, value).map_err(Error::Write)?;
        }
    }
    Ok(journal)
}

fn append(journal: BufWriter<File>, out: &mut impl Write) -> io::Result<()> {
    let mut file = journal.into_inner()?;
    file.rewind()?;
    io::copy(&mut file, out).map(drop)
}
