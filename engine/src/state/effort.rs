//! How much work a turn of the engine does, counted in objects that are woken or looked at.

use super::Engine;

/// The work of one turn, which takes a millisecond or two.
const SLICE: usize = 4096;
/// What it costs to put one object's facts into the graph and the store.
pub(super) const CHANGE: usize = 6;

#[derive(Debug)]
pub(super) struct Effort {
    pub(super) slice: usize,
    pub(super) this_turn: usize,
    /// What fan-outs and alarms have added to the next commit. Everybody waits for that, so it is kept small.
    pub(super) unsaved: usize,
}

impl Default for Effort {
    fn default() -> Self {
        Self { slice: SLICE, this_turn: 0, unsaved: 0 }
    }
}

impl Effort {
    /// The most objects that a walk meets before it is left to a fan-out.
    pub(super) fn walk(&self) -> usize {
        self.slice.div_ceil(16)
    }
}

impl Engine {
    /// Sets how many objects one turn may wake or look at. Tests make it small.
    pub fn set_slice(&mut self, objects: usize) {
        self.effort.slice = objects.max(1);
    }

    /// Whether enough has been done since the last [`advance`](Self::advance) that others should
    /// have a turn.
    pub fn has_spent_turn(&self) -> bool {
        self.effort.this_turn + self.graph.match_effort() >= self.effort.slice
    }

    /// Whether work that can wait may add to the next commit.
    pub(super) fn commit_has_room(&self) -> bool {
        self.effort.unsaved < self.effort.slice || !self.is_dirty()
    }
}
