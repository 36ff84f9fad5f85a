//! Checksummed pages in sled. No other module calls sled.
//!
//! A page is a 64-bit xxh3 checksum of its key and content, and then a stretch of a table's log.
//! Its key is the table's number in one byte, and its offset in the log in eight, big-endian. The
//! root is a page too, with the key `[0]`.

use std::fs::File;
use std::io;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::{Error, Table};

/// The most content in a page. With its checksum and sled's count of references, it is an
/// allocation of 4 KiB.
///
/// sled puts up to 17 neighbouring values in a leaf, and moves a leaf of over 128 KiB to a file of
/// its own that it never syncs.
pub(super) const PAGE_SIZE: usize = 4096 - CHECKSUM_SIZE - size_of::<u64>();

pub(super) const CHECKSUM_SIZE: usize = 8;
const ROOT_KEY: &[u8] = &[0];

/// Logs are read and written in order, and the kernel caches the file, so this can be small.
const CACHE_BYTES: u64 = 1 << 20;

/// sled evicts from each of its cache's 256 shards only at every 64th access to it, so pages that
/// are read once pile up: some 80 MiB of them. This many more lookups of each make it evict sooner.
const LOOKUPS_TO_EVICT: usize = 3;

/// Two keep the file as small as six do.
const TURNS_A_PAGE: usize = 3;

pub(super) struct Pages {
    db: sled::Db,
    /// Holds nothing of use. See [`Pages::crank`].
    crank: sled::Tree,
    /// A second handle on sled's data file, to sync it with.
    file: File,
    path: PathBuf,
}

/// The content of a page whose checksum held.
pub(super) struct Page(sled::IVec);

/// Page writes that are applied atomically.
#[derive(Default)]
pub(super) struct Changes {
    batch: sled::Batch,
    writes: usize,
}

/// The file in which sled keeps, and locks, the database in `dir`.
pub(super) fn data_file(dir: &Path) -> PathBuf {
    dir.join("db")
}

impl Pages {
    pub(super) fn open(dir: &Path) -> Result<Self, Error> {
        let path = data_file(dir);
        let db = sled::Config::new()
            .path(dir)
            .cache_capacity(CACHE_BYTES)
            // The background thread would move pages, and free their old place, without a sync.
            .flush_every_ms(None)
            .open()
            .map_err(|error| translate(error, "open", &path))?;
        let file = File::options().write(true).open(&path).map_err(Error::io("open", &path))?;
        let crank = db.open_tree("crank").map_err(|error| translate(error, "open", &path))?;
        Ok(Self { db, crank, file, path })
    }

    /// Reads the page that starts at `start` in a table's log.
    pub(super) fn page(&self, table: Table, start: u64) -> Result<Page, Error> {
        let key = page_key(table, start);
        let page = self.read(&key, || format!("page {start} of table {table:?}"))?;
        for _ in 0..LOOKUPS_TO_EVICT {
            self.db.contains_key(key).map_err(|error| translate(error, "read", &self.path))?;
        }
        Ok(page)
    }

    pub(super) fn root(&self) -> Result<Page, Error> {
        self.read(ROOT_KEY, || "the root".into())
    }

    pub(super) fn apply(&self, changes: Changes) -> Result<(), Error> {
        let applied = self.db.apply_batch(changes.batch).and_then(|()| self.crank(changes.writes));
        applied.map_err(|error| translate(error, "write", &self.path))
    }

    /// Makes sled reclaim space in proportion to the pages written.
    ///
    /// Without its background thread, sled moves one node out of a mostly dead segment each time
    /// that it consolidates another, which is after ten writes to it. That falls behind, and the
    /// file grows without end. Writes to a tiny node are the one cheap way to ask for more.
    fn crank(&self, writes: usize) -> sled::Result<()> {
        for _ in 0..writes * TURNS_A_PAGE {
            self.crank.fetch_and_update([], |old| Some(vec![old.map_or(0, |it| it[0] ^ 1)]))?;
        }
        Ok(())
    }

    /// Waits until all that was applied is on disk.
    pub(super) fn sync(&self) -> Result<(), Error> {
        self.db.flush().map_err(|error| translate(error, "write", &self.path))?;
        // On Linux `flush` only calls `sync_file_range`, which a loss of power undoes.
        self.file.sync_data().map_err(Error::io("sync", &self.path))
    }

    fn read(&self, key: &[u8], name: impl Fn() -> String) -> Result<Page, Error> {
        let damaged = |fault| Error::Damaged(format!("{} {fault}", name()));
        let value = self.db.get(key).map_err(|error| translate(error, "read", &self.path))?;
        let value = value.ok_or_else(|| damaged("is missing"))?;
        match value.split_first_chunk() {
            Some((sum, content)) if !content.is_empty() && *sum == checksum(key, content) => {
                Ok(Page(value))
            }
            _ => Err(damaged("fails its checksum")),
        }
    }
}

impl Deref for Page {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0[CHECKSUM_SIZE..]
    }
}

impl Changes {
    pub(super) fn put_page(&mut self, table: Table, start: u64, content: &[u8]) {
        self.put(&page_key(table, start), content);
    }

    pub(super) fn remove_page(&mut self, table: Table, start: u64) {
        self.batch.remove(&page_key(table, start));
    }

    pub(super) fn put_root(&mut self, content: &[u8]) {
        self.put(ROOT_KEY, content);
    }

    fn put(&mut self, key: &[u8], content: &[u8]) {
        self.writes += 1;
        self.batch.insert(key, [&checksum(key, content), content].concat());
    }
}

pub(super) fn page_key(table: Table, start: u64) -> [u8; 9] {
    let mut key = [table as u8; 9];
    key[1..].copy_from_slice(&start.to_be_bytes());
    key
}

/// Covers the key, so that a sound page in the wrong place fails too.
pub(super) fn checksum(key: &[u8], content: &[u8]) -> [u8; CHECKSUM_SIZE] {
    xxh3_64_with_seed(content, xxh3_64(key)).to_le_bytes()
}

fn translate(error: sled::Error, action: &'static str, path: &Path) -> Error {
    match error {
        sled::Error::Io(cause) => Error::io(action, path)(original(cause)),
        sled::Error::Corruption { .. } | sled::Error::Unsupported(_) => {
            let dir = path.parent().unwrap_or(path).display();
            Error::Damaged(format!("a file in {dir} fails sled's checks; restore a backup"))
        }
        other => Error::io(action, path)(io::Error::other(other)),
    }
}

/// sled clones an I/O error as its debug text: `Os { code: 28, kind: …`.
fn original(cause: io::Error) -> io::Error {
    let code = |text: &str| text.split_once("Os { code: ")?.1.split(',').next()?.parse().ok();
    code(&cause.to_string()).map_or(cause, io::Error::from_raw_os_error)
}
