//! Which queues each object has been in, and whose workers know of it.
//!
//! None of this is stored. A restart assumes that workers know of every stored object, so a lease
//! need not wait for a commit, and no crash can make a known object look unknown.

use smallvec::SmallVec;

use crate::graph::ObjectId;

/// Names a controller's queue, and is not reused while the service runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct QueueId(pub(crate) u32);

#[derive(Debug, Default)]
pub(crate) struct Membership {
    /// One for each 64 ids, with a bit for each of them in every bitmap.
    blocks: Vec<Block>,
}

#[derive(Debug, Default)]
struct Block {
    /// The objects that any worker may know of.
    known_to_all: u64,
    /// Sorted by queue. Each has at least one object.
    members: Vec<Members>,
}

#[derive(Debug)]
struct Members {
    queue: QueueId,
    /// The objects that have been in the queue, or that its workers know of.
    objects: u64,
    /// Those that its workers know of.
    known: u64,
}

impl Membership {
    /// Notes that `id` is in `queue`.
    pub(crate) fn add(&mut self, id: ObjectId, queue: QueueId) {
        self.block_mut(id).members_mut(queue).objects |= bit(id);
    }

    /// Notes that a worker of `queue` knows of `id`.
    pub(crate) fn mark_known(&mut self, id: ObjectId, queue: QueueId) {
        let members = self.block_mut(id).members_mut(queue);
        members.objects |= bit(id);
        members.known |= bit(id);
    }

    pub(crate) fn mark_known_to_all(&mut self, id: ObjectId) {
        self.block_mut(id).known_to_all |= bit(id);
    }

    /// Each queue that may hold `id` or a token bucket for it, and whether its workers know of it.
    pub(crate) fn queues_of(&self, id: ObjectId) -> SmallVec<[(QueueId, bool); 4]> {
        let Some(block) = self.blocks.get(block_of(id)) else { return SmallVec::new() };
        let members = block.members.iter().filter(|it| it.objects & bit(id) != 0);
        members.map(|it| (it.queue, (it.known | block.known_to_all) & bit(id) != 0)).collect()
    }

    /// Clears an id that is about to be reused.
    pub(crate) fn remove_object(&mut self, id: ObjectId) {
        let Some(block) = self.blocks.get_mut(block_of(id)) else { return };
        block.known_to_all &= !bit(id);
        block.members.retain_mut(|members| {
            members.objects &= !bit(id);
            members.known &= !bit(id);
            members.objects != 0
        });
    }

    /// Drops a deleted controller's queue. Its workers may come back to a new controller, so what
    /// they know is kept.
    pub(crate) fn remove_queue(&mut self, queue: QueueId) {
        for block in &mut self.blocks {
            if let Ok(index) = block.members.binary_search_by_key(&queue, |it| it.queue) {
                block.known_to_all |= block.members.remove(index).known;
            }
        }
    }

    /// How many bitmaps are in use.
    pub(crate) fn len(&self) -> usize {
        self.blocks.iter().map(|it| it.members.len() + usize::from(it.known_to_all != 0)).sum()
    }

    fn block_mut(&mut self, id: ObjectId) -> &mut Block {
        if self.blocks.len() <= block_of(id) {
            self.blocks.resize_with(block_of(id) + 1, Block::default);
        }
        &mut self.blocks[block_of(id)]
    }
}

impl Block {
    fn members_mut(&mut self, queue: QueueId) -> &mut Members {
        let index = self.members.partition_point(|it| it.queue < queue);
        if self.members.get(index).is_none_or(|it| it.queue != queue) {
            self.members.insert(index, Members { queue, objects: 0, known: 0 });
        }
        &mut self.members[index]
    }
}

fn block_of(id: ObjectId) -> usize {
    (id.0 / u64::BITS) as usize
}

fn bit(id: ObjectId) -> u64 {
    1 << (id.0 % u64::BITS)
}
