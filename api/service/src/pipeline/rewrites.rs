//! Which commit last wrote each body.

use parking_lot::Mutex;

/// Bodies are read from the store while commits go on, and ids are reused. A reader learns here
/// whether what it read is still what the engine told it to expect.
///
/// A commit is noted before it starts, so whoever has read its bodies also finds the note.
#[derive(Default)]
pub(super) struct Rewrites {
    /// Commit numbers by id; ids are dense.
    last: Mutex<Vec<u64>>,
}

impl Rewrites {
    pub(super) fn note(&self, commit: u64, ids: impl Iterator<Item = u32>) {
        let mut last = self.last.lock();
        for id in ids.map(|id| id as usize) {
            if id >= last.len() {
                last.resize(id + 1, 0);
            }
            last[id] = commit;
        }
    }

    /// 0 if the body has not been written since the service started.
    pub(super) fn last(&self, id: u32) -> u64 {
        self.last.lock().get(id as usize).copied().unwrap_or(0)
    }
}
