//! The wakes that the latest changes made, in memory only.
//!
//! Nothing is counted until someone asks. A change's list of woken objects is kept as it is, so
//! noting it costs the same at any fan-out.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::HashMap;

use crate::graph::ObjectId;
use crate::model::Time;
use crate::queue::Cause;

const MAX_BURSTS: usize = 8192;
const MAX_BYTES: usize = 4 << 20;

#[derive(Debug, Default)]
pub(crate) struct Heat {
    /// Oldest first.
    bursts: VecDeque<Burst>,
    /// The sum of their weights.
    bytes: usize,
    /// How many bursts there have ever been.
    noted: u64,
    /// For an id that was freed, the first burst in which it may stand for its present object.
    reused: HashMap<ObjectId, u64>,
}

/// The objects of one controller that one change woke for one reason.
#[derive(Debug)]
pub(crate) struct Burst {
    pub(crate) number: u64,
    pub(crate) at: Time,
    pub(crate) controller: Arc<str>,
    pub(crate) cause: Arc<Cause>,
    pub(crate) objects: Vec<ObjectId>,
}

impl Burst {
    fn weight(&self) -> usize {
        size_of::<Self>() + self.cause.weight() + self.objects.capacity() * size_of::<ObjectId>()
    }
}

impl Heat {
    pub(crate) fn note(
        &mut self,
        controller: &Arc<str>,
        cause: Arc<Cause>,
        mut objects: Vec<ObjectId>,
        at: Time,
    ) {
        // A walk's list may have had room for all that the walk passed.
        objects.shrink_to(objects.len() + 16);
        let burst =
            Burst { number: self.noted, at, controller: controller.clone(), cause, objects };
        self.noted += 1;
        self.bytes += burst.weight();
        while (self.bursts.len() >= MAX_BURSTS || self.bytes > MAX_BYTES)
            && let Some(oldest) = self.bursts.pop_front()
        {
            self.bytes -= oldest.weight();
        }
        self.bursts.push_back(burst);
        if self.noted.is_multiple_of(MAX_BURSTS as u64) {
            let oldest = self.bursts[0].number;
            self.reused.retain(|_, first| *first > oldest);
            self.reused.shrink_to_fit();
        }
    }

    /// Notes that `id` no longer stands for the object that it did.
    pub(crate) fn forget(&mut self, id: ObjectId) {
        if !self.bursts.is_empty() {
            self.reused.insert(id, self.noted);
        }
    }

    pub(crate) fn bursts(&self) -> impl Iterator<Item = &Burst> {
        self.bursts.iter()
    }

    /// The objects of `burst` whose ids are still theirs.
    pub(crate) fn survivors(&self, burst: &Burst) -> impl Iterator<Item = ObjectId> {
        burst.objects.iter().copied().filter(|&id| self.is_unchanged_since(id, burst.number))
    }

    /// Whether `id` still stands for the object that it did in the burst of this number.
    pub(crate) fn is_unchanged_since(&self, id: ObjectId, number: u64) -> bool {
        self.reused.get(&id).is_none_or(|&first| first <= number)
    }
}
