//! Where in a log each record's latest entry is.

use std::num::NonZeroU32;

use smallvec::SmallVec;

use crate::Table;

/// Most keys are short enough to need no allocation.
type Key = SmallVec<[u8; 16]>;

const IDS_PER_BLOCK: u32 = 1024;

/// The position of an entry. Packed into 12 bytes, since each object has three.
#[derive(Clone, Copy)]
#[repr(Rust, packed(4))]
pub(super) struct LogPosition {
    pub(super) offset: u64,
    size: NonZeroU32,
}

impl LogPosition {
    /// `None` for a size that no entry has.
    pub(super) fn new(offset: u64, size: usize) -> Option<Self> {
        Some(Self { offset, size: NonZeroU32::new(size.try_into().ok()?)? })
    }

    fn size(self) -> u64 {
        self.size.get().into()
    }
}

#[derive(Clone)]
pub(super) struct Index {
    table: Table,
    /// Ids are dense, so they need no key each. Blocks keep a stray large id cheap.
    by_id: foldhash::HashMap<u32, Box<[Option<LogPosition>]>>,
    by_key: foldhash::HashMap<Key, LogPosition>,
    /// The sizes of all places, added up.
    live_bytes: u64,
}

impl Index {
    pub(super) fn new(table: Table) -> Self {
        Self { table, by_id: Default::default(), by_key: Default::default(), live_bytes: 0 }
    }

    pub(super) fn live_bytes(&self) -> u64 {
        self.live_bytes
    }

    pub(super) fn offset(&self, key: &[u8]) -> Option<u64> {
        let place = match self.block_and_slot(key) {
            Some((block, slot)) => self.by_id.get(&block)?[slot],
            None => self.by_key.get(key).copied(),
        };
        place.map(|place| place.offset)
    }

    /// Moves or removes a record, and returns the size of the entry that this leaves dead.
    pub(super) fn set(&mut self, key: &[u8], place: Option<LogPosition>) -> u64 {
        let old = match (self.block_and_slot(key), place) {
            (Some((block, slot)), _) => {
                let empty = || vec![None; IDS_PER_BLOCK as usize].into();
                std::mem::replace(&mut self.by_id.entry(block).or_insert_with(empty)[slot], place)
            }
            (None, Some(place)) => self.by_key.insert(Key::from_slice(key), place),
            (None, None) => self.by_key.remove(key),
        };
        let dead = old.map_or(0, LogPosition::size);
        self.live_bytes = self.live_bytes + place.map_or(0, LogPosition::size) - dead;
        dead
    }

    fn block_and_slot(&self, key: &[u8]) -> Option<(u32, usize)> {
        let id = u32::from_be_bytes(key.try_into().ok()?);
        self.table.is_keyed_by_id().then_some((id / IDS_PER_BLOCK, (id % IDS_PER_BLOCK) as usize))
    }
}
