//! Small integer ids, each shared among equal values.

use std::hash::{BuildHasher, Hash};
use std::ops::Index;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use slab::Slab;

/// Distinct values, each with some data `D`, kept while they have users.
#[derive(Debug)]
pub(super) struct Pool<T, D = ()> {
    entries: Slab<Entry<T, D>>,
    /// Each id with its value's hash, so that growing the table reads no value.
    ids: HashTable<(u32, ShortHash)>,
    hasher: RandomState,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct ShortHash(u32);

impl ShortHash {
    /// The table uses both the lowest bits and the highest.
    fn spread(self) -> u64 {
        u64::from(self.0) << 32 | u64::from(self.0)
    }
}

#[derive(Debug)]
pub(super) struct Entry<T, D> {
    pub(super) value: T,
    pub(super) data: D,
    users: u32,
}

impl<T, D> Default for Pool<T, D> {
    fn default() -> Self {
        Self { entries: Slab::default(), ids: HashTable::new(), hasher: RandomState::default() }
    }
}

impl<T: Hash + Eq, D> Pool<T, D> {
    /// Adds a user to `value`. `first` makes its data if it is new.
    pub(super) fn acquire(&mut self, value: T, first: impl FnOnce(&T) -> D) -> (u32, bool) {
        let Self { entries, ids, hasher } = self;
        let hash = ShortHash(hasher.hash_one(&value) as u32);
        let is_equal =
            |&(id, other): &(u32, ShortHash)| other == hash && entries[id as usize].value == value;
        if let Some(&(id, _)) = ids.find(hash.spread(), is_equal) {
            entries[id as usize].users += 1;
            return (id, false);
        }
        let id = entries.insert(Entry { data: first(&value), value, users: 1 }) as u32;
        ids.insert_unique(hash.spread(), (id, hash), |it| it.1.spread());
        (id, true)
    }

    /// The id of `value`, if it has users.
    pub(super) fn find(&self, value: &T) -> Option<u32> {
        let hash = ShortHash(self.hasher.hash_one(value) as u32);
        self.ids.find(hash.spread(), |it| self[it.0].value == *value).map(|it| it.0)
    }

    /// Takes a user away, and returns the entry if that was its last.
    pub(super) fn release(&mut self, id: u32) -> Option<Entry<T, D>> {
        self.entries[id as usize].users -= 1;
        if self.entries[id as usize].users > 0 {
            return None;
        }
        let entry = self.entries.remove(id as usize);
        let hash = ShortHash(self.hasher.hash_one(&entry.value) as u32);
        if let Ok(slot) = self.ids.find_entry(hash.spread(), |it| it.0 == id) {
            slot.remove();
        }
        Some(entry)
    }

    pub(super) fn data_mut(&mut self, id: u32) -> &mut D {
        &mut self.entries[id as usize].data
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len().max(self.ids.len())
    }
}

impl<T, D> Index<u32> for Pool<T, D> {
    type Output = Entry<T, D>;

    fn index(&self, id: u32) -> &Entry<T, D> {
        &self.entries[id as usize]
    }
}
