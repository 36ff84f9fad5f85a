//! One table, as a log of writes.
//!
//! Writes go on the tail. Once the log has too many dead entries, each commit also *cleans* some of
//! the head: it copies the entries that are still live to the tail and drops the rest. A deletion
//! that reaches the head has no older entry left to hide, so it is dropped too. Too many is more
//! than half of the log, or a third for `Shapes` and `Bodies`. The work is in proportion to the
//! commit's size, so there is no pause for compaction.
//!
//! A log is in sled's pages, but of a [busy](Table::is_busy) one only the end is: see `blocks`.

use std::collections::VecDeque;
use std::sync::Arc;

use super::blocks::{self, BLOCK_SIZE, FileId};
use super::entry::Entry;
use super::index::{Index, LogPosition};
use super::pages::{Changes, PAGE_SIZE};
use super::reader::{Bounds, Disk, Reader, bad_entry};
use crate::{Error, Table, Visitor};

/// Dead bytes that are never worth cleaning.
const SLACK: u64 = 16 * 1024;

/// The most bytes that a commit cleans for each byte that it writes or leaves dead. This bounds
/// its delay, and how much the log grows while cleaning passes through entries that are all live.
const CLEANING_PACE: u64 = 3;

/// A last page below this size is rewritten by the next commit. Lone small commits then neither
/// leave a page each nor write a full one.
const SMALL_PAGE: usize = 1024;

/// Once the pages of a busy log would hold this much, it goes into blocks. That takes a sync
/// of its own, which small commits thus pay only now and then.
const MOST_IN_PAGES: u64 = 32 * 1024;

pub(super) struct Log {
    table: Table,
    head: u64,
    tail: u64,
    /// The start of each page, in order. A page ends where the next starts; entries span pages.
    starts: VecDeque<u64>,
    index: Index,
    /// The content of the last page, if the next commit is to extend it.
    small_page: Vec<u8>,
    /// Shared with each [`Frozen`] of it.
    holds: Arc<()>,
}

/// A log as it was at one commit. The log is not cleaned while this lives, so all of it stays.
pub(super) struct Frozen {
    table: Table,
    bounds: Bounds,
    index: Index,
    /// Of a busy log, whose pages do not stay.
    copied_pages: Vec<u8>,
    _hold: Arc<()>,
}

impl Log {
    /// Reads the whole log to build its index.
    pub(super) fn open(table: Table, bounds: Bounds, disk: &Disk) -> Result<Self, Error> {
        let Bounds { first_page, head, tail } = bounds;
        let misfit =
            || Error::Damaged(format!("the bounds of table {table:?} do not fit its pages"));
        let starts_well = match table.is_busy() {
            true => first_page <= tail && first_page.is_multiple_of(BLOCK_SIZE),
            false => first_page <= head,
        };
        if !starts_well || head > tail {
            return Err(misfit());
        }
        let mut index = Index::new(table);
        let mut reader = Reader::new(table, disk, bounds);
        while let Some((offset, entry, size)) = reader.next()? {
            index.set(entry.key, entry.value.and(LogPosition::new(offset, size)));
        }
        // New pages go at the tail, so the last one must end there.
        if reader.fetched() != tail {
            return Err(misfit());
        }
        let starts = reader.starts.into();
        Ok(Self { table, head, tail, starts, index, small_page: Vec::new(), holds: Arc::default() })
    }

    pub(super) fn bounds(&self) -> Bounds {
        Bounds { first_page: self.first_page(), head: self.head, tail: self.tail }
    }

    pub(super) fn get(&self, key: &[u8], disk: &Disk) -> Result<Option<Vec<u8>>, Error> {
        let Some(offset) = self.index.offset(key) else { return Ok(None) };
        match Reader::new(self.table, disk, self.bounds_from(offset)).next()? {
            Some((_, Entry { key: found, value: Some(value) }, _)) if found == key => {
                Ok(Some(value.to_vec()))
            }
            _ => Err(bad_entry(self.table, offset)),
        }
    }

    /// The files that it has, or may come to write first.
    pub(super) fn files(&self) -> impl Iterator<Item = FileId> {
        let stretch = self.table.is_busy().then(|| self.blocks_start()..self.first_page());
        stretch.into_iter().flat_map(|stretch| blocks::files(self.table, stretch))
    }

    pub(super) fn freeze(&self, disk: &Disk) -> Result<Frozen, Error> {
        let (table, bounds, index) = (self.table, self.bounds(), self.index.clone());
        let copied_pages = if table.is_busy() { self.read_pages(disk)? } else { Vec::new() };
        Ok(Frozen { table, bounds, index, copied_pages, _hold: self.holds.clone() })
    }

    /// Appends writes and cleans in proportion. The log is unreadable until `changes` are applied,
    /// and needs the files that this adds to `freed` until they are on disk.
    pub(super) fn write<'a>(
        &mut self,
        writes: impl Iterator<Item = (&'a [u8], Option<&'a [u8]>)>,
        disk: &Disk,
        changes: &mut Changes,
        freed: &mut Vec<FileId>,
    ) -> Result<(), Error> {
        let (mut appended, blocks_start) = (Vec::new(), self.blocks_start());
        let mut dead = 0;
        for (key, value) in writes {
            if value.is_some() || self.index.offset(key).is_some() {
                dead += self.append(Entry { key, value }, &mut appended);
            }
        }
        if appended.is_empty() {
            return Ok(());
        }
        if Arc::get_mut(&mut self.holds).is_some() {
            self.clean(CLEANING_PACE * dead.max(appended.len() as u64), disk, &mut appended)?;
        }
        if self.table.is_busy() {
            self.put_blocks(&mut appended, disk, changes)?;
            self.put_pages(&appended, changes);
            freed.extend(blocks::passed(self.table, blocks_start..self.blocks_start()));
        } else {
            self.put_pages(&appended, changes);
            self.remove_pages(self.page_number(self.head), changes);
        }
        Ok(())
    }

    /// Adds an entry to the bytes that will follow the tail, and returns how many it leaves dead.
    fn append(&mut self, entry: Entry<'_>, appended: &mut Vec<u8>) -> u64 {
        let before = appended.len();
        entry.write(appended);
        let place = LogPosition::new(self.tail + before as u64, appended.len() - before);
        self.index.set(entry.key, entry.value.and(place))
    }

    /// Moves the head on by about `budget` bytes, or until the log is small enough.
    fn clean(&mut self, budget: u64, disk: &Disk, appended: &mut Vec<u8>) -> Result<(), Error> {
        let mut reader = Reader::new(self.table, disk, self.bounds());
        let stop = self.head + budget;
        let live = self.index.live_bytes();
        // These two are most of the store, and seldom written, so their cleaning costs little.
        let is_cold = matches!(self.table, Table::Shapes | Table::Bodies);
        let allowed = live + if is_cold { live / 2 } else { live } + SLACK;
        while self.head < stop && self.tail + appended.len() as u64 - self.head > allowed {
            let Some((offset, entry, size)) = reader.next()? else { break };
            if self.index.offset(entry.key) == Some(offset) {
                self.append(entry, appended);
            }
            self.head = offset + size as u64;
        }
        Ok(())
    }

    /// If it is time to, moves the pages and `appended` into blocks, and leaves there what is over.
    fn put_blocks(
        &mut self,
        appended: &mut Vec<u8>,
        disk: &Disk,
        changes: &mut Changes,
    ) -> Result<(), Error> {
        let start = self.first_page();
        let size = self.tail + appended.len() as u64 - start;
        if size >= MOST_IN_PAGES {
            appended.splice(..0, self.read_pages(disk)?);
            let whole = size - size % BLOCK_SIZE;
            disk.blocks.write(self.table, start, &appended[..whole as usize])?;
            appended.drain(..whole as usize);
            self.remove_pages(self.starts.len(), changes);
            self.small_page.clear();
            self.tail = start + whole;
        }
        Ok(())
    }

    fn read_pages(&self, disk: &Disk) -> Result<Vec<u8>, Error> {
        let mut content = Vec::new();
        for &start in &self.starts {
            content.extend_from_slice(&disk.pages.page(self.table, start)?);
        }
        Ok(content)
    }

    fn put_pages(&mut self, appended: &[u8], changes: &mut Changes) {
        let mut rest = appended;
        while !rest.is_empty() {
            let page = &mut self.small_page;
            let start = self.tail - page.len() as u64;
            if page.is_empty() {
                self.starts.push_back(start);
            }
            let (taken, left) = rest.split_at(rest.len().min(PAGE_SIZE - page.len()));
            page.extend_from_slice(taken);
            changes.put_page(self.table, start, page);
            if page.len() >= SMALL_PAGE {
                page.clear();
            }
            self.tail += taken.len() as u64;
            rest = left;
        }
    }

    fn remove_pages(&mut self, count: usize, changes: &mut Changes) {
        self.starts.drain(..count).for_each(|start| changes.remove_page(self.table, start));
    }

    fn first_page(&self) -> u64 {
        self.starts.front().copied().unwrap_or(self.tail)
    }

    /// No block before this is needed.
    fn blocks_start(&self) -> u64 {
        self.head.min(self.first_page())
    }

    /// The part of the log from the entry at `head` on.
    fn bounds_from(&self, head: u64) -> Bounds {
        let first_page = self.starts.get(self.page_number(head)).copied().unwrap_or(self.tail);
        Bounds { first_page, head, tail: self.tail }
    }

    /// The position in `starts` of the page that holds `offset`, or else of the first.
    fn page_number(&self, offset: u64) -> usize {
        self.starts.partition_point(|&start| start <= offset).saturating_sub(1)
    }
}

impl Frozen {
    pub(super) fn scan(&self, disk: &Disk, visit: &mut Visitor<'_>) -> Result<(), Error> {
        let mut reader = Reader::new(self.table, disk, self.bounds).with_pages(&self.copied_pages);
        while let Some((offset, Entry { key, value }, _)) = reader.next()? {
            if let Some(value) = value
                && self.index.offset(key) == Some(offset)
            {
                visit(key, value)?;
            }
        }
        Ok(())
    }
}
