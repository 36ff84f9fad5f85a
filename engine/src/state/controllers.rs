//! The controllers, indexed by what is pending in them, so that no call visits an idle one.

use std::collections::BTreeSet;
use std::ops::Deref;
use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexMap;

use super::ControllerState;
use crate::model::{EdgeId, Time};
use crate::queue::Queue;
use crate::queue::membership::QueueId;
use crate::rules::Controller;

type Name = Arc<str>;
/// Sorted by name, and hashed because each request looks its controller up several times.
type ByName = IndexMap<Name, ControllerState, foldhash::fast::RandomState>;

/// Reads as a map by name. Every change goes through a method here, which keeps the indexes true.
#[derive(Debug, Default)]
pub(crate) struct Controllers {
    by_name: ByName,
    by_queue: HashMap<QueueId, Name>,
    by_report_edge: HashMap<EdgeId, Name>,
    /// How many controllers have ever been added.
    added: u32,
    /// Those that were borrowed mutably since the last `reindex`. The three indexes below are
    /// exact for all others.
    stale: Vec<Name>,
    /// The next deadline of each queue that has one.
    deadlines: BTreeSet<(Time, Name)>,
    /// Those with queue pages to store.
    dirty: BTreeSet<Name>,
    /// Those whose workers should ask for a lease again.
    changed: BTreeSet<Name>,
    /// Among how many controllers the room for history was last shared.
    history_shares: usize,
}

/// How the indexes know one controller.
#[derive(Debug, Default)]
pub(super) struct Registration {
    pub(super) queue: QueueId,
    deadline: Option<Time>,
    is_stale: bool,
}

impl Deref for Controllers {
    type Target = ByName;

    fn deref(&self) -> &Self::Target {
        &self.by_name
    }
}

impl<'a> IntoIterator for &'a Controllers {
    type Item = (&'a Name, &'a ControllerState);
    type IntoIter = indexmap::map::Iter<'a, Name, ControllerState>;

    fn into_iter(self) -> Self::IntoIter {
        self.by_name.iter()
    }
}

impl Controllers {
    pub(super) fn get_mut(&mut self, name: &str) -> Option<&mut ControllerState> {
        let work = self.by_name.get_mut(name)?;
        if !std::mem::replace(&mut work.registration.is_stale, true) {
            self.stale.push(work.rule.name.clone());
        }
        Some(work)
    }

    /// The controller of this name, which is added with an empty queue if it is new.
    pub(super) fn get_or_add(&mut self, rule: &Arc<Controller>) -> &mut ControllerState {
        let name = &rule.name;
        if !self.by_name.contains_key(name) {
            let mut work = ControllerState::new(rule.clone(), None);
            work.registration.queue = QueueId(self.added);
            self.added += 1;
            self.by_queue.insert(work.registration.queue, name.clone());
            self.by_report_edge.insert(rule.reported, name.clone());
            self.by_name.insert_sorted(name.clone(), work);
        }
        self.get_mut(name).expect("it was just added")
    }

    pub(super) fn remove(&mut self, name: &str) -> Option<ControllerState> {
        self.reindex();
        let (name, work) = self.by_name.shift_remove_entry(name)?;
        self.by_queue.remove(&work.registration.queue);
        self.by_report_edge.remove(&work.rule.reported);
        self.dirty.remove(&name);
        self.changed.remove(&name);
        if let Some(due) = work.registration.deadline {
            self.deadlines.remove(&(due, name));
        }
        Some(work)
    }

    pub(super) fn queue_mut(&mut self, queue: QueueId) -> &mut Queue {
        let name = self.by_queue[&queue].clone();
        &mut self.get_mut(&name).expect("the indexes name only controllers that exist").queue
    }

    /// The controller whose reported dependencies are keys of `edge`.
    pub(super) fn reporting(&self, edge: EdgeId) -> Option<&ControllerState> {
        self.by_report_edge.get(&edge).map(|name| &self.by_name[name])
    }

    pub(super) fn next_deadline(&self) -> Option<Time> {
        let is_exact = |(_, name): &&(Time, Name)| !self.by_name[name].registration.is_stale;
        let indexed = self.deadlines.iter().find(is_exact).map(|(due, _)| *due);
        self.stale_queues().filter_map(Queue::next_deadline).chain(indexed).min()
    }

    /// The controllers with a deadline that has passed.
    pub(super) fn due(&mut self, now: Time) -> Vec<Name> {
        self.reindex();
        let due = self.deadlines.iter().take_while(|(due, _)| *due <= now);
        due.map(|(_, name)| name.clone()).collect()
    }

    pub(super) fn is_dirty(&self) -> bool {
        !self.dirty.is_empty() || self.stale_queues().any(Queue::is_dirty)
    }

    /// The controllers with queue pages to store. The caller takes those pages.
    pub(super) fn take_dirty(&mut self) -> BTreeSet<Name> {
        self.reindex();
        std::mem::take(&mut self.dirty)
    }

    /// The controllers with changed clusters. The caller takes those clusters.
    pub(super) fn take_changed(&mut self) -> BTreeSet<Name> {
        self.reindex();
        std::mem::take(&mut self.changed)
    }

    /// Trims every history if controllers were added, since each one's share is then smaller.
    pub(super) fn share_history(&mut self) {
        let shares = self.by_name.len();
        if std::mem::replace(&mut self.history_shares, shares) < shares {
            self.by_name.values_mut().for_each(|work| work.history.trim(shares));
        }
    }

    fn stale_queues(&self) -> impl Iterator<Item = &Queue> {
        self.stale.iter().map(|name| &self.by_name[name].queue)
    }

    fn reindex(&mut self) {
        for name in self.stale.drain(..) {
            let ControllerState { queue, registration, .. } =
                self.by_name.get_mut(&name).expect("`remove` leaves no stale name");
            registration.is_stale = false;
            let next = queue.next_deadline();
            let last = std::mem::replace(&mut registration.deadline, next);
            if last != next {
                if let Some(due) = last {
                    self.deadlines.remove(&(due, name.clone()));
                }
                self.deadlines.extend(next.map(|due| (due, name.clone())));
            }
            if queue.is_dirty() {
                self.dirty.insert(name.clone());
            }
            if queue.has_changed() {
                self.changed.insert(name);
            }
        }
    }
}
