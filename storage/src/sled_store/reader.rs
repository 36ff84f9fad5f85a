//! Reads a log's entries, from its blocks and its pages.

use serde::{Deserialize, Serialize};

use super::blocks::{BLOCK_SIZE, Blocks};
use super::entry::Entry;
use super::pages::Pages;
use crate::{Error, Table};

/// The most blocks that are read at once.
const READ_AHEAD: u64 = 32;

/// Where the logs are kept.
pub(super) struct Disk {
    pub(super) pages: Pages,
    pub(super) blocks: Blocks,
}

/// The extent of a log. Offsets count from its first byte ever, and are never reused.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Bounds {
    /// The start of the first page. Any of the log that is before it is in blocks.
    pub(super) first_page: u64,
    /// The start of the oldest entry.
    pub(super) head: u64,
    /// The end of the newest entry, and of the last page.
    pub(super) tail: u64,
}

/// Reads entries in order, fetching blocks and pages as it needs them.
pub(super) struct Reader<'a> {
    table: Table,
    disk: &'a Disk,
    /// Its `head` is the start of the next entry.
    bounds: Bounds,
    /// If not empty, the content of all pages, which may have gone from sled.
    copied_pages: &'a [u8],
    /// The bytes of the log from `buffer_start` to the end of what was fetched last.
    buffer: Vec<u8>,
    buffer_start: u64,
    /// How many blocks to fetch next.
    ahead: u64,
    /// The start of each page fetched.
    pub(super) starts: Vec<u64>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(table: Table, disk: &'a Disk, bounds: Bounds) -> Self {
        let Bounds { first_page, head, .. } = bounds;
        let buffer_start = if head < first_page { head - head % BLOCK_SIZE } else { first_page };
        let (buffer, starts) = (Vec::new(), Vec::new());
        Self { table, disk, bounds, copied_pages: &[], buffer, buffer_start, ahead: 1, starts }
    }

    pub(super) fn with_pages(self, copied_pages: &'a [u8]) -> Self {
        Self { copied_pages, ..self }
    }

    /// The next entry, between its offset and its size.
    pub(super) fn next(&mut self) -> Result<Option<(u64, Entry<'_>, usize)>, Error> {
        let offset = self.bounds.head;
        if offset >= self.bounds.tail {
            return Ok(None);
        }
        let size = loop {
            match Entry::read(self.buffered_from(offset)) {
                Some((_, size)) => break size,
                None => self.fetch()?,
            }
        };
        self.bounds.head += size as u64;
        Ok(Entry::read(self.buffered_from(offset)).map(|(entry, size)| (offset, entry, size)))
    }

    /// The end of what was fetched last.
    pub(super) fn fetched(&self) -> u64 {
        self.buffer_start + self.buffer.len() as u64
    }

    fn buffered_from(&self, offset: u64) -> &[u8] {
        self.buffer.get((offset - self.buffer_start) as usize..).unwrap_or_default()
    }

    fn fetch(&mut self) -> Result<(), Error> {
        let (start, Bounds { first_page, head, tail }) = (self.fetched(), self.bounds);
        if start >= tail {
            return Err(bad_entry(self.table, head));
        }
        let consumed = self.buffer.len() - self.buffered_from(head).len();
        self.buffer.drain(..consumed);
        self.buffer_start += consumed as u64;
        if start < first_page {
            let end = first_page.min(start.saturating_add(self.ahead * BLOCK_SIZE));
            self.ahead = READ_AHEAD.min(2 * self.ahead);
            self.disk.blocks.read(self.table, start..end, &mut self.buffer)?;
        } else if self.copied_pages.is_empty() {
            self.buffer.extend_from_slice(&self.disk.pages.page(self.table, start)?);
            self.starts.push(start);
        } else {
            self.buffer.extend_from_slice(self.copied_pages);
        }
        Ok(())
    }
}

pub(super) fn bad_entry(table: Table, offset: u64) -> Error {
    Error::Damaged(format!("the entry at offset {offset} of table {table:?} is malformed"))
}
