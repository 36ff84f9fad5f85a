//! The rows of lists that are being read a page at a time.
//!
//! This is only a cache: a list whose rows have gone is walked again.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::Engine;
use crate::model::Time;

/// The bytes of rows that are kept for all lists together.
pub(crate) const MAX_BYTES: usize = 64 << 20;
const MAX_LISTS: usize = 64;
/// How much older than its request a page may be.
const MAX_AGE: Duration = Duration::from_secs(60);

type Rows = Arc<dyn Any + Send + Sync>;

/// Shared with the threads that finish answers, so that the engine never frees the rows itself.
#[derive(Debug, Default)]
pub(crate) struct Cursors(Mutex<Cache>);

#[derive(Debug, Default)]
struct Cache {
    /// Oldest first.
    lists: VecDeque<Entry>,
    issued: u64,
    now: Time,
}

#[derive(Debug)]
struct Entry {
    id: u64,
    question: String,
    made: Time,
    bytes: usize,
    rows: Rows,
}

impl Cursors {
    /// Keeps the rows of an answer to `question` in place of the oldest, and returns their id.
    pub(crate) fn keep(&self, question: String, rows: Rows, bytes: usize) -> u64 {
        let (mut evicted, mut cache) = (Vec::new(), self.lock());
        cache.issued += 1;
        let (id, made) = (cache.issued, cache.now);
        cache.lists.push_back(Entry { id, question, made, bytes, rows });
        while cache.lists.len() > MAX_LISTS
            || cache.lists.iter().map(|it| it.bytes).sum::<usize>() > MAX_BYTES
        {
            evicted.push(cache.lists.pop_front());
        }
        drop(cache);
        id
    }

    pub(crate) fn get(&self, id: u64, question: &str) -> Option<Rows> {
        let cache = self.lock();
        let entry = cache.lists.iter().find(|it| it.id == id && it.question == question)?;
        Some(entry.rows.clone())
    }

    pub(crate) fn remove(&self, id: u64) -> Option<Rows> {
        let mut cache = self.lock();
        let at = cache.lists.iter().position(|it| it.id == id)?;
        cache.lists.remove(at).map(|it| it.rows)
    }

    fn lock(&self) -> MutexGuard<'_, Cache> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Engine {
    /// Forgets the rows that were kept between the pages of lists and are too old. They may be
    /// many, so they are returned, to be dropped on another thread.
    pub fn expire_cursors(&self, now: Time) -> impl Send + use<> {
        let mut cache = self.cursors.lock();
        cache.now = now;
        let old = cache.lists.partition_point(|it| it.made < now.before(MAX_AGE));
        cache.lists.drain(..old).collect::<Vec<_>>()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_rows_go_past_the_bound_on_bytes_or_on_lists() {
        let cursors = Cursors::default();
        let keep = |bytes| cursors.keep("q".into(), Arc::new(()), bytes);
        let halves = [(); 3].map(|()| keep(MAX_BYTES / 2));
        assert_eq!(halves.map(|id| cursors.get(id, "q").is_some()), [false, true, true]);
        let empty: Vec<_> = (0..=MAX_LISTS).map(|_| keep(0)).collect();
        assert!(cursors.get(empty[0], "q").is_none() && cursors.get(empty[1], "q").is_some());
        assert!(cursors.get(empty[1], "another").is_none());
    }
}
