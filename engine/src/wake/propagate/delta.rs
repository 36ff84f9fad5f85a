//! Which changes of content are updates.

use crate::model::{Digest, ProbeId, State};
use crate::rules::{Filter, Marks};

/// How an object's content differs, as far as filters can tell.
pub(super) struct Delta {
    /// It exists both before and after.
    pub(super) stays: bool,
    pub(super) replaced: bool,
    /// `deletionTimestamp` was set.
    doomed: bool,
    /// The filters whose digest is the same. Any other differs.
    steady: smallvec::SmallVec<[ProbeId; 4]>,
}

impl Delta {
    pub(super) fn new(old: Option<&State>, new: Option<&State>, replaced: bool) -> Self {
        let both = old.zip(new);
        let steady = both.into_iter().flat_map(|(old, new)| {
            new.digests.iter().filter(|it| it.1 != Digest::FAILED && old.digests.contains(it))
        });
        Self {
            stays: both.is_some(),
            replaced,
            doomed: both.is_some_and(|(old, new)| new.deleting && !old.deleting),
            steady: steady.map(|(probe, _)| *probe).collect(),
        }
    }

    /// Whether the change is an update under `filter`, where `None` lets no ordinary one pass.
    pub(super) fn passes(&self, filter: Option<Filter>) -> bool {
        let only_nudged = self.steady.contains(&Marks::REST) && !self.steady.contains(&Marks::OWN);
        let ordinary = match filter {
            None => false,
            Some(_) if only_nudged => false,
            Some(Filter::All) => true,
            Some(Filter::Digest(probe)) => !self.steady.contains(&probe),
        };
        self.replaced || self.doomed || ordinary
    }
}
