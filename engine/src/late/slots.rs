//! A table by the graph's ids. Those are small and dense, so a lookup is one index.

use std::marker::PhantomData;
use std::ops::Range;

use crate::graph::{KeyId, ObjectId};

pub(super) trait Id: Copy {
    fn index(self) -> usize;
}

impl Id for ObjectId {
    fn index(self) -> usize {
        self.0 as usize
    }
}

impl Id for KeyId {
    fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Debug)]
pub(super) struct Slots<K, V>(Vec<Option<Box<V>>>, PhantomData<K>);

impl<K, V> Default for Slots<K, V> {
    fn default() -> Self {
        Self(Vec::new(), PhantomData)
    }
}

impl<K: Id, V> Slots<K, V> {
    pub(super) fn get(&self, id: K) -> Option<&V> {
        self.0.get(id.index())?.as_deref()
    }

    pub(super) fn get_mut(&mut self, id: K) -> Option<&mut V> {
        self.0.get_mut(id.index())?.as_deref_mut()
    }

    pub(super) fn slot(&mut self, id: K) -> &mut Option<Box<V>> {
        if self.0.len() <= id.index() {
            self.0.resize_with(id.index() + 1, || None);
        }
        &mut self.0[id.index()]
    }

    pub(super) fn remove(&mut self, id: K) -> Option<Box<V>> {
        self.0.get_mut(id.index())?.take()
    }

    /// Drops the values at `indices` that fail `keep`, and says whether more indices follow.
    pub(super) fn retain(
        &mut self,
        indices: Range<usize>,
        keep: impl Fn(usize, &V) -> bool,
    ) -> bool {
        for (index, slot) in self.0.iter_mut().enumerate().take(indices.end).skip(indices.start) {
            slot.take_if(|value| !keep(index, value));
        }
        indices.end < self.0.len()
    }

    pub(super) fn count(&self) -> usize {
        self.0.iter().flatten().count()
    }
}
