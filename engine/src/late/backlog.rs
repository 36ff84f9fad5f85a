//! Events that leave their object's edges alone, and so can be looked at later with the same result.
//!
//! They are worked off a batch at a time, which takes far less CPU time than one by one between
//! other work. In a flood they are not judged at all, and only each object's last body is kept.

use foldhash::HashMap;

use super::trace::Moment;
use super::{Detector, Reading, Sighting, World};
use crate::document::body::Body;
use crate::document::writers::Writers;
use crate::graph::ObjectId;

/// Working off this many takes a small part of a turn.
const BATCH: usize = 64;
/// A larger body is read at once, so that no copies of large ConfigMaps pile up.
const LARGEST: usize = 16 << 10;

#[derive(Debug, Default)]
pub(super) struct Backlog {
    /// Oldest first.
    waiting: Vec<Waiting>,
    /// Apart from the traces, so that an event in a flood touches little memory.
    pub(super) unread: HashMap<ObjectId, Unread>,
}

#[derive(Debug)]
struct Waiting {
    id: ObjectId,
    moment: Moment,
    body: Body,
    writers: Option<Writers>,
}

/// The parts of a body that came in a flood, and are newer than its outlines.
#[derive(Debug, Default)]
pub(super) struct Unread {
    /// The head, if that is among them, and then the tail.
    bytes: Vec<u8>,
    head: usize,
    pub(super) moment: Moment,
}

impl Unread {
    fn keep(&mut self, body: &Body, moment: Moment) {
        let head = body.head().unwrap_or_default();
        self.bytes.truncate(if head.is_empty() { self.head } else { 0 });
        (self.head, self.moment) = (self.bytes.len() + head.len(), moment);
        self.bytes.reserve_exact(body.len());
        self.bytes.extend_from_slice(head);
        self.bytes.extend_from_slice(body.tail());
    }
}

impl Detector {
    /// The first half of an event. `None` if it is of no interest, or is put off.
    pub(crate) fn sight(&mut self, world: World, event: Sighting) -> Option<Reading> {
        let Sighting { id, version, body, shape, writers, is_listed } = event;
        let is_traced = self.trace(id).is_some();
        if !is_traced && (body.is_some_and(|it| it.head().is_none()) || self.clusters.is_empty()) {
            return None;
        }
        let (object, is_followed) = (world.graph.view(id), is_traced && !is_listed);
        let cluster = self.clusters.get_mut(object.cluster()).filter(|_| is_followed);
        let is_flooded = cluster.is_some_and(|it| it.is_flooded(world.now));
        let can_wait = |body: &&Body| {
            is_followed && body.len() <= LARGEST && shape.is_none_or(|it| object.has_shape(it))
        };
        let Some(body) = body.filter(can_wait) else {
            self.work_off(world);
            return Some(self.read(world, event));
        };
        if is_flooded || self.backlog.waiting.len() == BATCH {
            self.work_off(world);
        }
        let moment = Moment { at: world.now, version };
        if is_flooded {
            self.backlog.unread.entry(id).or_default().keep(body, moment);
        } else {
            let (body, writers) = (body.clone(), writers.cloned());
            self.backlog.waiting.push(Waiting { id, moment, body, writers });
        }
        None
    }

    /// Looks at the events that were put off, each as of its own time. All else comes after this.
    pub(crate) fn work_off(&mut self, world: World) {
        let mut waiting = std::mem::take(&mut self.backlog.waiting);
        for Waiting { id, moment, body, writers } in waiting.drain(..) {
            let (world, version) = (World { now: moment.at, ..world }, moment.version);
            let (body, writers) = (Some(&body), writers.as_ref());
            let event = Sighting { id, version, body, shape: None, writers, is_listed: false };
            let reading = self.read(world, event);
            self.observe(world, reading, || body);
        }
        self.backlog.waiting = waiting;
    }

    /// Brings an object's trace up to date with what a flood left, and says how many bytes that was.
    pub(super) fn catch_up(&mut self, id: ObjectId) -> usize {
        let unread = self.backlog.unread.remove(&id);
        let Some((Unread { bytes, head, moment }, trace)) = unread.zip(self.traces.get_mut(id))
        else {
            return 0;
        };
        if head > 0 {
            trace.fields.revise(&bytes, &mut self.reviser);
        } else {
            trace.fields.revise_status(&bytes, &mut self.reviser);
        }
        self.reviser.changed.clear();
        trace.activity.note(moment, false);
        (trace.edited, trace.is_listed) = (None, false);
        bytes.len()
    }
}
