//! One table, as a log of writes.
//!
//! Writes go on the tail. Once the log has too many dead entries, each commit also *cleans* some of
//! the head: it copies the entries that are still live to the tail and drops the rest. A deletion
//! that reaches the head has no older entry left to hide, so it is dropped too.

use std::collections::VecDeque;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::entry::Entry;
use super::index::{Index, Place};
use super::pages::{Changes, PAGE_SIZE, Pages};
use crate::{Error, Table, Visitor};

/// Dead bytes that are never worth cleaning.
const SLACK: u64 = 16 * 1024;

/// The most bytes that a commit cleans for each byte that it writes or leaves dead. This bounds
/// its delay, and how much the log grows while cleaning passes through entries that are all live.
const CLEANING_PACE: u64 = 3;

/// A last page below this size is rewritten by the next commit. Lone small commits then neither
/// leave a page each nor write a full one.
const SMALL_PAGE: usize = 1024;

/// The extent of a log. Offsets count from its first byte ever, and are never reused.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Bounds {
    /// The start of the page that `head` is in.
    first_page: u64,
    /// The start of the oldest entry.
    head: u64,
    /// The end of the newest entry, and of the last page.
    tail: u64,
}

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

/// A log as it was at one commit. The log is not cleaned while this lives, so its pages stay.
pub(super) struct Frozen {
    table: Table,
    bounds: Bounds,
    index: Index,
    _hold: Arc<()>,
}

impl Log {
    /// Reads the whole log to build its index.
    pub(super) fn open(table: Table, bounds: Bounds, pages: &Pages) -> Result<Self, Error> {
        let Bounds { first_page, head, tail } = bounds;
        let misfit =
            || Error::Damaged(format!("the bounds of table {table:?} do not fit its pages"));
        if first_page > head || head > tail {
            return Err(misfit());
        }
        let mut index = Index::new(table);
        let mut reader = Reader::new(table, pages, bounds);
        while let Some((offset, entry, size)) = reader.next()? {
            index.set(entry.key, entry.value.and(Place::new(offset, size)));
        }
        // New pages go at the tail, so the last one must end there.
        if !reader.starts.is_empty() && reader.fetched() != tail {
            return Err(misfit());
        }
        let starts = reader.starts.into();
        Ok(Self { table, head, tail, starts, index, small_page: Vec::new(), holds: Arc::default() })
    }

    pub(super) fn bounds(&self) -> Bounds {
        self.bounds_from(self.head)
    }

    pub(super) fn get(&self, key: &[u8], pages: &Pages) -> Result<Option<Vec<u8>>, Error> {
        let Some(offset) = self.index.offset(key) else { return Ok(None) };
        match Reader::new(self.table, pages, self.bounds_from(offset)).next()? {
            Some((_, Entry { key: found, value: Some(value) }, _)) if found == key => {
                Ok(Some(value.to_vec()))
            }
            _ => Err(bad_entry(self.table, offset)),
        }
    }

    pub(super) fn freeze(&self) -> Frozen {
        let (table, bounds, index) = (self.table, self.bounds(), self.index.clone());
        Frozen { table, bounds, index, _hold: self.holds.clone() }
    }

    /// Appends writes and cleans in proportion. The log is unreadable until `changes` are applied.
    pub(super) fn write<'a>(
        &mut self,
        writes: impl Iterator<Item = (&'a [u8], Option<&'a [u8]>)>,
        pages: &Pages,
        changes: &mut Changes,
    ) -> Result<(), Error> {
        let mut appended = Vec::new();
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
            self.clean(CLEANING_PACE * dead.max(appended.len() as u64), pages, &mut appended)?;
        }
        self.put_pages(&appended, changes);
        self.remove_cleaned_pages(changes);
        Ok(())
    }

    /// Adds an entry to the bytes that will follow the tail, and returns how many it leaves dead.
    fn append(&mut self, entry: Entry<'_>, appended: &mut Vec<u8>) -> u64 {
        let before = appended.len();
        entry.write(appended);
        let place = Place::new(self.tail + before as u64, appended.len() - before);
        self.index.set(entry.key, entry.value.and(place))
    }

    /// Moves the head on by about `budget` bytes, or until the log is small enough.
    fn clean(&mut self, budget: u64, pages: &Pages, appended: &mut Vec<u8>) -> Result<(), Error> {
        let mut reader = Reader::new(self.table, pages, self.bounds());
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

    fn remove_cleaned_pages(&mut self, changes: &mut Changes) {
        for start in self.starts.drain(..self.page_number(self.head)) {
            changes.remove_page(self.table, start);
        }
    }

    /// The part of the log from the entry at `head` on.
    fn bounds_from(&self, head: u64) -> Bounds {
        let first_page = self.starts.get(self.page_number(head)).copied().unwrap_or(self.tail);
        Bounds { first_page, head, tail: self.tail }
    }

    /// The position in `starts` of the page that holds `offset`.
    fn page_number(&self, offset: u64) -> usize {
        self.starts.partition_point(|&start| start <= offset).saturating_sub(1)
    }
}

impl Frozen {
    pub(super) fn scan(&self, pages: &Pages, visit: &mut Visitor<'_>) -> Result<(), Error> {
        let mut reader = Reader::new(self.table, pages, self.bounds);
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

/// Reads entries in order, fetching pages as it needs them.
struct Reader<'a> {
    table: Table,
    pages: &'a Pages,
    /// The start of the next entry.
    offset: u64,
    tail: u64,
    /// The bytes of the log from `buffer_start` to the end of the last page fetched.
    buffer: Vec<u8>,
    buffer_start: u64,
    /// The start of each page fetched.
    starts: Vec<u64>,
}

impl<'a> Reader<'a> {
    fn new(table: Table, pages: &'a Pages, bounds: Bounds) -> Self {
        let Bounds { first_page: buffer_start, head: offset, tail } = bounds;
        Self { table, pages, offset, tail, buffer: Vec::new(), buffer_start, starts: Vec::new() }
    }

    /// The next entry, between its offset and its size.
    fn next(&mut self) -> Result<Option<(u64, Entry<'_>, usize)>, Error> {
        let offset = self.offset;
        if offset >= self.tail {
            return Ok(None);
        }
        let size = loop {
            match Entry::read(self.buffered_from(offset)) {
                Some((_, size)) => break size,
                None => self.fetch_page()?,
            }
        };
        self.offset += size as u64;
        Ok(Entry::read(self.buffered_from(offset)).map(|(entry, size)| (offset, entry, size)))
    }

    fn buffered_from(&self, offset: u64) -> &[u8] {
        self.buffer.get((offset - self.buffer_start) as usize..).unwrap_or_default()
    }

    /// The end of the last page fetched.
    fn fetched(&self) -> u64 {
        self.buffer_start + self.buffer.len() as u64
    }

    fn fetch_page(&mut self) -> Result<(), Error> {
        let start = self.fetched();
        if start >= self.tail {
            return Err(bad_entry(self.table, self.offset));
        }
        let consumed = self.buffer.len() - self.buffered_from(self.offset).len();
        self.buffer.drain(..consumed);
        self.buffer_start += consumed as u64;
        self.buffer.extend_from_slice(&self.pages.page(self.table, start)?);
        self.starts.push(start);
        Ok(())
    }
}

fn bad_entry(table: Table, offset: u64) -> Error {
    Error::Damaged(format!("the entry at offset {offset} of table {table:?} is malformed"))
}
