//! What every store promises.

use crate::{Batch, Error};

/// A set of records with a key space of its own.
///
/// The numbers are stored, and never change. It is exhaustive because whatever copies a store must
/// not miss a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Table {
    /// Facts about the store itself, such as the boot counter.
    Meta = 0,
    /// How far each watch has been followed.
    Positions = 1,
    /// What is known of each kind in each cluster.
    Collections = 2,
    /// Requests, retries and timers, in records of 64 object ids. Keys that start with the byte 0
    /// hold fan-outs that are not yet queued, and with 1 what each restarted workload was given.
    Queues = 3,
    /// Dependencies that controllers reported.
    Reports = 4,
    /// Edge types and controllers.
    Rules = 5,
    /// The dictionaries of [`Bodies`](crate::Bodies).
    Dictionaries = 6,
    /// The facts of an object that seldom change, by id.
    Shapes = 7,
    /// The facts of an object that change with every event, by id.
    States = 8,
    /// The compressed body of an object up to its status, by id.
    Bodies = 9,
    /// The compressed rest of the body, by id, if there is any.
    Statuses = 10,
}

impl Table {
    /// Every table, in the order of their numbers.
    pub const ALL: [Self; 11] = [
        Self::Meta,
        Self::Positions,
        Self::Collections,
        Self::Queues,
        Self::Reports,
        Self::Rules,
        Self::Dictionaries,
        Self::Shapes,
        Self::States,
        Self::Bodies,
        Self::Statuses,
    ];

    /// Whether the keys are object ids: dense, reused `u32`s, as four big-endian bytes.
    #[cfg(feature = "sled")]
    pub(crate) fn is_keyed_by_id(self) -> bool {
        matches!(self, Self::Shapes | Self::States | Self::Bodies | Self::Statuses)
    }

    /// Whether it is one of those that take nearly all the bytes written.
    #[cfg(feature = "sled")]
    pub(crate) fn is_busy(self) -> bool {
        matches!(self, Self::Queues | Self::Bodies | Self::Statuses)
    }
}

/// Takes the key and the value of each record in a [`Store::scan`].
pub type Visitor<'a> = dyn FnMut(&[u8], &[u8]) -> Result<(), Error> + 'a;

/// Durable tables of records.
///
/// - A commit is atomic: a reader, or a restart after a crash, sees all of it or none.
/// - A commit that returned `Ok` survives a loss of power.
/// - After a commit fails, every later one does, so nothing is stored on top of a gap. Reads may
///   fail too. Open the store again to go on.
/// - A read may see a commit that has not returned yet.
pub trait Store: Send + Sync {
    /// Applies the batch and waits until it is on disk. One caller at a time.
    fn commit(&self, batch: Batch) -> Result<(), Error>;

    /// Reads one record. May be called during a commit.
    fn get(&self, table: Table, key: &[u8]) -> Result<Option<Vec<u8>>, Error>;

    /// Visits each record of a table once, in any order, and stops at the visitor's first error.
    ///
    /// Commits may wait for the scan, so `visit` must not call the store.
    fn scan(&self, table: Table, visit: &mut Visitor<'_>) -> Result<(), Error>;

    /// Whether another process may take the store over while this one has it open.
    ///
    /// If so, every call fails once that has happened. What the caller remembers may then be out
    /// of date, and only a commit that succeeds, even an empty one, shows that it was not.
    fn is_shared(&self) -> bool;

    /// Names the copy of the records that this is, if it can be replaced by one that lacks the last
    /// commits. The name then changes.
    fn lineage(&self) -> Option<&str> {
        None
    }

    /// Fails once a shared store is known to be lost, or is overdue. Never waits.
    fn check(&self) -> Result<(), Error>;
}
