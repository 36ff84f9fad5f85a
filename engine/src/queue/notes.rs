//! What a request says about the wakes that were merged into it.

use std::sync::Arc;

use smallvec::SmallVec;
use wakegraph_protocol::{self as wire, Reason};

use crate::graph::Collection;
use crate::model::{Identity, Version};

/// How many causes a request keeps.
const MAX_CAUSES: usize = 8;

/// Why an object was woken. All the objects that one change wakes for one reason share it.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Cause {
    pub(crate) reason: Reason,
    pub(crate) watch: Option<Arc<str>>,
    /// The object that changed, and its version.
    pub(crate) change: Option<(Identity, Version)>,
}

impl Cause {
    /// A cause that no change is behind.
    pub(crate) fn bare(reason: Reason) -> Arc<Self> {
        Arc::new(Self { reason, watch: None, change: None })
    }

    /// About how many bytes it takes.
    pub(crate) fn weight(&self) -> usize {
        let text = self.change.as_ref().map_or(0, |(object, version)| match version {
            Version::Text(version) => object.text_len() + version.len(),
            _ => object.text_len(),
        });
        size_of::<Self>() + text
    }

    pub(crate) fn to_wire(&self) -> wire::Cause {
        let mut cause = wire::Cause::new(self.reason);
        cause.watch = self.watch.as_deref().map(str::to_owned);
        if let Some((object, version)) = &self.change {
            cause.object = Some(object.to_ref());
            cause.resource_version = (*version != Version::Absent).then(|| version.to_string());
        }
        cause
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Notes {
    /// The newest version behind the request, for each collection that gave one.
    pub(crate) after: SmallVec<[(Arc<Collection>, u64); 2]>,
    /// The latest causes, oldest first.
    pub(crate) causes: SmallVec<[Arc<Cause>; 2]>,
}

impl Notes {
    pub(crate) fn of(cause: Arc<Cause>) -> Self {
        let mut notes = Self::default();
        notes.causes.push(cause);
        notes
    }

    /// Adds the notes of later wakes.
    pub(crate) fn merge(&mut self, later: &Self) {
        for (collection, version) in &later.after {
            self.raise(collection, *version);
        }
        for cause in &later.causes {
            // A version comes once, and looking at old causes is slow.
            let may_recur = cause.change.as_ref().is_none_or(|it| it.1 == Version::Absent);
            self.causes.retain(|it| !(Arc::ptr_eq(it, cause) || (may_recur && it == cause)));
            if self.causes.len() == MAX_CAUSES {
                self.causes.remove(0);
            }
            self.causes.push(cause.clone());
        }
    }

    /// Notes that the request has a change at `version` behind it.
    pub(crate) fn raise(&mut self, collection: &Arc<Collection>, version: u64) {
        match self.after.iter_mut().find(|it| it.0 == *collection) {
            Some((_, newest)) => *newest = version.max(*newest),
            None => self.after.push((collection.clone(), version)),
        }
    }
}
