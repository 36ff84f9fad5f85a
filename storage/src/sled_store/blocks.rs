//! Checksummed blocks in plain files, for the older part of the busy logs.
//!
//! Bodies and queues are most of what is written, and sled writes each byte several times. Here it is
//! written once. A block is synced before the commit that first counts on it and never changes after
//! that, so whatever a crash leaves half written is beyond the end of its log.
//!
//! A block is 4 KiB: a checksum as for a page, and then 4,088 bytes of the log. A file holds up to
//! 1,024 blocks, and is named by the table's number and its own, as in `09-000000000003`. It is
//! removed once cleaning has passed it and that commit is on disk, or else at the next start.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::PathBuf;

use super::directory;
use super::pages::{CHECKSUM_SIZE, checksum, page_key};
use crate::{Error, Table};

/// That of a file system's block, so that no write touches an earlier one.
const STORED_SIZE: usize = 4096;
/// How much of a log a block holds. Each starts at a multiple of this.
pub(super) const BLOCK_SIZE: u64 = (STORED_SIZE - CHECKSUM_SIZE) as u64;
/// Likewise for a file, which is 4 MiB when it is full.
const FILE_SIZE: u64 = 1024 * BLOCK_SIZE;

pub(super) struct Blocks {
    dir: PathBuf,
}

/// One file: its table, and its number in that table's log.
#[derive(Clone, Copy)]
pub(super) struct FileId(Table, u64);

/// The files that hold any of a stretch of a table's log, or that it would go on in.
pub(super) fn files(table: Table, stretch: Range<u64>) -> impl Iterator<Item = FileId> {
    (stretch.start / FILE_SIZE..=stretch.end / FILE_SIZE).map(move |number| FileId(table, number))
}

/// The files that a log needs no more when the start of its blocks moves along a stretch.
pub(super) fn passed(table: Table, stretch: Range<u64>) -> impl Iterator<Item = FileId> {
    (stretch.start / FILE_SIZE..stretch.end / FILE_SIZE).map(move |number| FileId(table, number))
}

impl FileId {
    fn name(self) -> String {
        format!("{:02}-{:012}", self.0 as u8, self.1)
    }
}

impl Blocks {
    pub(super) fn open(dir: PathBuf) -> Result<Self, Error> {
        directory::create_private(&dir).map(|()| Self { dir })
    }

    /// Appends the content of some whole blocks to `out`, as far as they are in one file.
    pub(super) fn read(
        &self,
        table: Table,
        stretch: Range<u64>,
        out: &mut Vec<u8>,
    ) -> Result<(), Error> {
        let (path, position, room) = self.locate(table, stretch.start);
        let damaged = |fault: &str| Error::Damaged(format!("{} {fault}", path.display()));
        let count = (stretch.end - stretch.start).min(room) / BLOCK_SIZE;
        let mut stored = vec![0; count as usize * STORED_SIZE];
        let read = File::open(&path).and_then(|file| file.read_exact_at(&mut stored, position));
        read.map_err(|error| match error.kind() {
            ErrorKind::NotFound => damaged("is missing"),
            ErrorKind::UnexpectedEof => damaged("is cut short"),
            _ => Error::io("read", &path)(error),
        })?;
        for (number, block) in (0..).zip(stored.chunks(STORED_SIZE)) {
            let (sum, content) = block.split_at(CHECKSUM_SIZE);
            if sum != checksum(&page_key(table, stretch.start + number * BLOCK_SIZE), content) {
                let position = position + number * STORED_SIZE as u64;
                return Err(damaged(&format!("fails its checksum at byte {position}")));
            }
            out.extend_from_slice(content);
        }
        Ok(())
    }

    /// Writes whole blocks from `start` on, and waits until they are on disk.
    pub(super) fn write(&self, table: Table, mut start: u64, mut rest: &[u8]) -> Result<(), Error> {
        while !rest.is_empty() {
            let (path, position, room) = self.locate(table, start);
            let content;
            (content, rest) = rest.split_at(rest.len().min(room as usize));
            let mut stored = Vec::with_capacity(content.len() / BLOCK_SIZE as usize * STORED_SIZE);
            for block in content.chunks(BLOCK_SIZE as usize) {
                stored.extend_from_slice(&checksum(&page_key(table, start), block));
                stored.extend_from_slice(block);
                start += BLOCK_SIZE;
            }
            let write = || -> io::Result<()> {
                let mut options = File::options();
                let file = options.write(true).create(true).mode(0o600).open(&path)?;
                file.write_all_at(&stored, position)?;
                file.sync_data()
            };
            write().map_err(Error::io("write", &path))?;
            if position == 0 {
                directory::sync(&self.dir)?;
            }
        }
        Ok(())
    }

    /// Call it only once the commit that freed the file is on disk.
    pub(super) fn remove(&self, file: FileId) {
        self.remove_named(&file.name());
    }

    /// Removes the files that a crash has left behind: those of its naming that are not `needed`.
    pub(super) fn sweep(&self, needed: impl Iterator<Item = FileId>) -> Result<(), Error> {
        let needed: foldhash::HashSet<_> = needed.map(FileId::name).collect();
        let is_ours = |name: &str| {
            let id = name.split_once('-').and_then(|(table, number)| {
                let table = Table::ALL.get(table.parse::<usize>().ok()?)?;
                Some(FileId(*table, number.parse().ok()?))
            });
            id.is_some_and(|id| id.name() == name)
        };
        let names = directory::names(&self.dir)?;
        let strays = names.iter().filter(|name| is_ours(name) && !needed.contains(*name));
        strays.for_each(|name| self.remove_named(name));
        Ok(())
    }

    /// A file that stays only takes room, and the next start tries again.
    fn remove_named(&self, name: &str) {
        let path = self.dir.join(name);
        if let Err(error) = fs::remove_file(&path) {
            tracing::warn!(%error, path = %path.display(), "cannot remove a file of old blocks");
        }
    }

    /// The file of the block at `start`, the block's place in it, and how much of the log is left
    /// for that file to hold.
    fn locate(&self, table: Table, start: u64) -> (PathBuf, u64, u64) {
        let (file, within) = (FileId(table, start / FILE_SIZE), start % FILE_SIZE);
        (self.dir.join(file.name()), within / BLOCK_SIZE * STORED_SIZE as u64, FILE_SIZE - within)
    }
}
