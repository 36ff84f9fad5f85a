//! The store in a local directory.
//!
//! sled is slow at scattered keys and quick at consecutive ones, so no record has a sled key of
//! its own. Each table is a [`Log`] of writes, cut into pages, with an index in memory. A commit
//! is one sled batch: new pages, the removal of cleaned ones, and the [`Root`]. The busy
//! logs move on from pages into [`Blocks`] in files.

mod blocks;
mod directory;
mod entry;
mod index;
mod log;
mod pages;
mod panics;
mod reader;
mod spare;
mod witness;

use std::fmt;
use std::io::ErrorKind;
use std::panic::resume_unwind;
use std::path::Path;
use std::sync::{Mutex, OnceLock, RwLock, RwLockReadGuard};
use std::thread::{self, ScopedJoinHandle};

use serde::{Deserialize, Serialize};

use self::blocks::{Blocks, FileId};
use self::directory::Directory;
use self::log::Log;
use self::pages::{Changes, Pages};
use self::reader::{Bounds, Disk};
use self::spare::Spare;
use self::witness::Witness;
use crate::{Batch, Error, Store, Table, Visitor, codec};

/// A [`Store`] in a directory, which it keeps other processes out of until it is dropped.
pub struct SledStore {
    disk: Disk,
    /// By table number. Write-locked while a commit changes them, the blocks and the pages, but not
    /// while it waits for sled's sync.
    logs: RwLock<Vec<Log>>,
    /// Locked for the whole of a commit.
    witness: Mutex<Witness>,
    /// Why a commit failed. From then on `logs` may be ahead of the pages.
    failure: OnceLock<String>,
    /// Last, so that its lock outlives sled.
    directory: Directory,
}

/// The record that every commit rewrites, and from which all pages are found.
#[derive(Serialize, Deserialize)]
struct Root {
    commits: u64,
    /// By table number.
    bounds: Vec<Bounds>,
}

impl SledStore {
    /// Opens the store in `dir`, or creates one if `dir` is absent or empty.
    ///
    /// Checks every page and block. Waits a few seconds for a process that is still letting go of `dir`.
    pub fn open(dir: &Path) -> Result<Self, Error> {
        match Self::try_open(dir, true) {
            // The spare copy may have taken the last of the room.
            Err(Error::Io { cause, .. })
                if matches!(cause.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded) =>
            {
                Self::try_open(dir, false)
            }
            opened => opened,
        }
    }

    fn try_open(dir: &Path, with_spare: bool) -> Result<Self, Error> {
        let directory = Directory::claim(dir)?;
        let mut spare = Spare::beside(&directory.sled_path());
        if with_spare && !directory.is_new() {
            spare.make(&directory.sled_path());
        }
        let (disk, logs, witness) =
            spare.settle(panics::as_damage(dir, || Self::load(&directory)))?;
        let may_have_lost = witness.was_deleted();
        let store = Self {
            disk,
            logs: RwLock::new(logs),
            witness: Mutex::new(witness),
            failure: OnceLock::new(),
            directory,
        };
        if may_have_lost {
            crate::backup::mark_restored(&store)?;
        }
        Ok(store)
    }

    fn load(directory: &Directory) -> Result<(Disk, Vec<Log>, Witness), Error> {
        directory.begin_opening()?;
        let pages = Pages::open(&directory.sled_path())?;
        if directory.is_new() {
            let root = Root { commits: 0, bounds: vec![Bounds::default(); Table::ALL.len()] };
            root.apply_with(Changes::default(), &pages)?;
        }
        // A killed process may have left its last commit unsynced, and we are about to serve it.
        pages.sync()?;
        directory.finish_opening()?;

        let disk = Disk { pages, blocks: Blocks::open(directory.blocks_path())? };
        let root = Root::read(&disk.pages)?;
        let witness = Witness::open(&directory.witness_path(), root.commits)?;
        let logs = open_logs(root.bounds, &disk)?;
        disk.blocks.sweep(logs.iter().flat_map(Log::files))?;
        tracing::debug!(dir = %directory.path().display(), commits = root.commits, "opened the store");
        Ok((disk, logs, witness))
    }

    /// Makes the batch visible, as commit number `commits`. Gives the files that it frees.
    fn apply(&self, batch: &Batch, commits: u64) -> Result<Vec<FileId>, Error> {
        let mut logs = self.logs.write().map_err(|_| panicked())?;
        let (mut changes, mut freed) = (Changes::default(), Vec::new());
        Table::ALL
            .into_iter()
            .zip(logs.iter_mut())
            .try_for_each(|(table, log)| {
                log.write(batch.writes(table), &self.disk, &mut changes, &mut freed)
            })
            .and_then(|()| {
                let bounds = logs.iter().map(Log::bounds).collect();
                Root { commits, bounds }.apply_with(changes, &self.disk.pages)
            })
            .map(|()| freed)
            // Before the lock is released, so that no reader follows a half-changed index.
            .inspect_err(|error| self.stop(error))
    }

    fn logs(&self) -> Result<RwLockReadGuard<'_, Vec<Log>>, Error> {
        let logs = self.logs.read().map_err(|_| panicked())?;
        self.check_running()?;
        Ok(logs)
    }

    fn check_running(&self) -> Result<(), Error> {
        self.failure.get().map_or(Ok(()), |cause| Err(Error::Stopped(cause.clone())))
    }

    fn stop(&self, error: &Error) {
        self.failure.get_or_init(|| error.to_string());
    }
}

impl Store for SledStore {
    fn commit(&self, batch: Batch) -> Result<(), Error> {
        let mut witness = self.witness.lock().map_err(|_| panicked())?;
        self.check_running()?;
        if batch.is_empty() {
            return Ok(());
        }
        let commits = witness.commits() + 1;
        let mut commit = || {
            batch.check()?;
            self.directory.raise_format()?;
            let freed = self.apply(&batch, commits)?;
            self.disk.pages.sync()?;
            freed.into_iter().for_each(|file| self.disk.blocks.remove(file));
            witness.record(commits)
        };
        commit().inspect_err(|error| self.stop(error))
    }

    fn get(&self, table: Table, key: &[u8]) -> Result<Option<Vec<u8>>, Error> {
        self.logs()?[table as usize].get(key, &self.disk)
    }

    fn scan(&self, table: Table, visit: &mut Visitor<'_>) -> Result<(), Error> {
        // Not under the lock, so that a backup holds up no commit.
        let frozen = self.logs()?[table as usize].freeze(&self.disk)?;
        frozen.scan(&self.disk, visit)
    }

    fn is_shared(&self) -> bool {
        false
    }

    fn check(&self) -> Result<(), Error> {
        Ok(())
    }
}

impl fmt::Debug for SledStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SledStore").field("dir", &self.directory.path()).finish_non_exhaustive()
    }
}

impl Root {
    fn read(pages: &Pages) -> Result<Self, Error> {
        let root: Self = codec::decode(&pages.root()?)?;
        if root.bounds.len() != Table::ALL.len() {
            return Err(Error::Damaged(format!("the root lists {} tables", root.bounds.len())));
        }
        Ok(root)
    }

    fn apply_with(&self, mut changes: Changes, pages: &Pages) -> Result<(), Error> {
        changes.put_root(&codec::encode(self).map_err(Error::Unstorable)?);
        pages.apply(changes)
    }
}

/// Reads each table's log on a thread of its own.
fn open_logs(bounds: Vec<Bounds>, disk: &Disk) -> Result<Vec<Log>, Error> {
    thread::scope(|scope| {
        let open = |(table, bounds)| scope.spawn(move || Log::open(table, bounds, disk));
        let opening: Vec<_> = Table::ALL.into_iter().zip(bounds).map(open).collect();
        let opened = Vec::from_iter(opening.into_iter().map(ScopedJoinHandle::join));
        opened.into_iter().map(|log| log.unwrap_or_else(|panic| resume_unwind(panic))).collect()
    })
}

fn panicked() -> Error {
    Error::Stopped("it panicked".into())
}
