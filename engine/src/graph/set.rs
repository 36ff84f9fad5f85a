//! An ordered set that is small for most keys and logarithmic for hubs.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use smallvec::SmallVec;

/// Above this size, shifting a vector costs more than a tree does.
const FEW: usize = 128;

#[derive(Debug)]
pub(super) enum Set<T> {
    /// Sorted.
    Few(SmallVec<[T; 1]>),
    Many(BTreeSet<T>),
}

impl<T> Default for Set<T> {
    fn default() -> Self {
        Self::Few(SmallVec::new())
    }
}

impl<T: Copy + Ord> Set<T> {
    pub(super) fn insert(&mut self, item: T) {
        match self {
            Self::Few(items) if items.len() >= FEW => {
                *self = Self::Many(items.iter().copied().chain([item]).collect());
            }
            Self::Few(items) => {
                if let Err(at) = items.binary_search(&item) {
                    items.insert(at, item);
                }
            }
            Self::Many(items) => {
                items.insert(item);
            }
        }
    }

    pub(super) fn remove(&mut self, item: T) {
        match self {
            Self::Few(items) => {
                if let Ok(at) = items.binary_search(&item) {
                    items.remove(at);
                }
            }
            Self::Many(items) => {
                items.remove(&item);
            }
        }
    }

    pub(super) fn len(&self) -> usize {
        match self {
            Self::Few(items) => items.len(),
            Self::Many(items) => items.len(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub(super) fn range(&self, range: RangeInclusive<T>) -> impl Iterator<Item = T> {
        let (few, many) = match self {
            Self::Few(items) => {
                let start = items.partition_point(|item| item < range.start());
                let end = items.partition_point(|item| item <= range.end());
                (&items[start..end], Default::default())
            }
            Self::Many(items) => (&[][..], items.range(range)),
        };
        few.iter().chain(many).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_behaves_the_same_below_and_above_the_switch() {
        for size in [0, 1, FEW, FEW + 1, 3 * FEW] {
            let mut set = Set::default();
            (0..size).rev().chain(0..size).for_each(|item| set.insert(item));
            (0..size).step_by(2).for_each(|item| set.remove(item));
            let odd: Vec<_> = (3..size.min(200)).step_by(2).collect();
            assert_eq!(set.range(2..=199).collect::<Vec<_>>(), odd);
            assert_eq!(set.len(), size / 2);
        }
    }
}
