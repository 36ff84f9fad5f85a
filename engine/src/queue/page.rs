//! A queue's records. Each covers a page of neighbouring object ids, so that a wake of 100,000
//! objects is a few hundred records.
//!
//! A leased object is stored as a ready one, since a restart ends its lease. Causes are not stored.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Delay, Entry, Notes, Priority, Queue, Stage};
use crate::graph::{Collection, ObjectId};
use crate::time::Time;

/// Ids in a page. Any change to an entry writes its whole page again.
const PAGE: u32 = 128;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct PageRecord {
    pub(crate) controller: Arc<str>,
    page: u32,
    /// What the entries' `after` lists refer to.
    collections: Vec<Arc<Collection>>,
    entries: Vec<EntryRecord>,
}

#[derive(Debug, Serialize, Deserialize)]
struct EntryRecord {
    offset: u8,
    priority: Priority,
    delay: Option<(Time, Delay)>,
    failures: u32,
    /// Not a `SmallVec`, which reserves whatever length a damaged record claims.
    after: Vec<(u32, u64)>,
}

impl Queue {
    pub(super) fn touch(&mut self, id: ObjectId) {
        self.dirty.insert(id.0 / PAGE);
    }

    pub(crate) fn is_dirty(&self) -> bool {
        !self.dirty.is_empty()
    }

    /// The pages that changed since the last call, each with its record unless it is now empty.
    pub(crate) fn take_pages(
        &mut self,
        controller: &Arc<str>,
    ) -> impl Iterator<Item = (u32, Option<PageRecord>)> {
        std::mem::take(&mut self.dirty).into_iter().map(|page| (page, self.page(controller, page)))
    }

    fn page(&self, controller: &Arc<str>, page: u32) -> Option<PageRecord> {
        let mut collections = Vec::<Arc<Collection>>::new();
        let mut number = |collection: &Arc<Collection>| {
            let known = collections.iter().position(|it| it == collection);
            known.unwrap_or_else(|| {
                collections.push(collection.clone());
                collections.len() - 1
            }) as u32
        };
        let ids = ObjectId(page * PAGE)..=ObjectId(page * PAGE + (PAGE - 1));
        let entries = self.entries.range(ids).map(|(id, entry)| {
            let (delay, again) = match &entry.stage {
                Stage::Delayed(due, delay) => (Some((*due, *delay)), None),
                Stage::Leased(lease) => (None, lease.again.as_ref()),
                Stage::Moving | Stage::Ready(_) => (None, None),
            };
            let after = entry.notes.after.iter().chain(again.iter().flat_map(|it| &it.1.after));
            EntryRecord {
                offset: (id.0 % PAGE) as u8,
                priority: again.map_or(entry.priority, |it| it.0.max(entry.priority)),
                delay,
                failures: entry.failures,
                after: after.map(|(collection, version)| (number(collection), *version)).collect(),
            }
        });
        let entries: Vec<_> = entries.collect();
        (!entries.is_empty()).then(|| PageRecord {
            controller: controller.clone(),
            page,
            collections,
            entries,
        })
    }

    /// Takes in a stored page. `collection_of` gives `None` for an object that is not stored.
    pub(crate) fn restore<'g>(
        &mut self,
        record: PageRecord,
        collection_of: impl Fn(ObjectId) -> Option<&'g Arc<Collection>>,
        now: Time,
    ) -> Result<(), String> {
        let damaged = || format!("page {} of the queue of {}", record.page, record.controller);
        for stored in record.entries {
            let id =
                ObjectId(record.page.saturating_mul(PAGE).saturating_add(stored.offset.into()));
            let collection =
                collection_of(id).filter(|_| !self.holds(id)).ok_or_else(damaged)?.clone();
            let mut notes = Notes::default();
            for (number, version) in stored.after {
                notes.raise(record.collections.get(number as usize).ok_or_else(damaged)?, version);
            }
            let EntryRecord { priority, failures, .. } = stored;
            self.entries.insert(
                id,
                Entry { collection, stage: Stage::Moving, since: now, priority, notes, failures },
            );
            let (due, delay) = match stored.delay {
                // Token buckets start full again, and the clock may have been set back.
                Some((due, Delay::Pacing)) => (due.min(now + self.pacing.debounce), Delay::Pacing),
                other => other.unwrap_or((now, Delay::Pacing)),
            };
            self.schedule(id, due, delay, now);
        }
        Ok(())
    }
}
