//! Small integer ids for values: [`Slab`] gives each value its own, [`Pool`] shares one among
//! equal values.

use std::hash::{BuildHasher, Hash};
use std::ops::{Index, IndexMut};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

/// Values under ids that are dense and reused.
#[derive(Debug)]
pub(super) struct Slab<T> {
    slots: Vec<Option<T>>,
    /// Holds every empty slot. After `insert_at` it may hold taken ones too.
    free: Vec<u32>,
    len: usize,
}

impl<T> Default for Slab<T> {
    fn default() -> Self {
        Self { slots: Vec::new(), free: Vec::new(), len: 0 }
    }
}

impl<T> Slab<T> {
    /// Takes the room that growing to this size would, with no copies on the way.
    pub(super) fn reserve(&mut self, len: usize) {
        self.slots.reserve(len.next_power_of_two());
    }

    pub(super) fn insert(&mut self, value: T) -> u32 {
        let free =
            std::iter::from_fn(|| self.free.pop()).find(|&id| self.slots[id as usize].is_none());
        let id = free.unwrap_or(self.slots.len() as u32);
        self.insert_at(id, value);
        id
    }

    /// Puts a value under a stored id, which must be vacant.
    pub(super) fn insert_at(&mut self, id: u32, value: T) {
        if id as usize >= self.slots.len() {
            self.free.extend(self.slots.len() as u32..id);
            self.slots.resize_with(id as usize + 1, || None);
        }
        self.slots[id as usize] = Some(value);
        self.len += 1;
    }

    pub(super) fn remove(&mut self, id: u32) -> T {
        self.free.push(id);
        self.len -= 1;
        self.slots[id as usize].take().expect("the id is live")
    }

    pub(super) fn get(&self, id: u32) -> Option<&T> {
        self.slots.get(id as usize)?.as_ref()
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        (0..).zip(&self.slots).filter_map(|(id, slot)| Some((id, slot.as_ref()?)))
    }
}

impl<T> Index<u32> for Slab<T> {
    type Output = T;

    fn index(&self, id: u32) -> &T {
        self.get(id).expect("the id is live")
    }
}

impl<T> IndexMut<u32> for Slab<T> {
    fn index_mut(&mut self, id: u32) -> &mut T {
        self.slots[id as usize].as_mut().expect("the id is live")
    }
}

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
            |&(id, other): &(u32, ShortHash)| other == hash && entries[id].value == value;
        if let Some(&(id, _)) = ids.find(hash.spread(), is_equal) {
            entries[id].users += 1;
            return (id, false);
        }
        let id = entries.insert(Entry { data: first(&value), value, users: 1 });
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
        self.entries[id].users -= 1;
        if self.entries[id].users > 0 {
            return None;
        }
        let entry = self.entries.remove(id);
        let hash = ShortHash(self.hasher.hash_one(&entry.value) as u32);
        if let Ok(slot) = self.ids.find_entry(hash.spread(), |it| it.0 == id) {
            slot.remove();
        }
        Some(entry)
    }

    pub(super) fn data_mut(&mut self, id: u32) -> &mut D {
        &mut self.entries[id].data
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len().max(self.ids.len())
    }
}

impl<T, D> Index<u32> for Pool<T, D> {
    type Output = Entry<T, D>;

    fn index(&self, id: u32) -> &Entry<T, D> {
        &self.entries[id]
    }
}
