//! Events that leave their object's edges alone, and so can be looked at later with the same result.
//!
//! They are worked off a batch at a time, which takes far less CPU time than one by one between
//! other work.

use super::operator::Cluster;
use super::trace::Moment;
use super::{Detector, Reading, Sighting, World};
use crate::document::body::Text;
use crate::document::writers::Writers;
use crate::graph::ObjectId;

/// Working off this many events, or this many bytes, takes a millisecond or two.
const BATCH: usize = 256;
const BATCH_BYTES: usize = 256 << 10;

#[derive(Debug, Default)]
pub(super) struct Backlog {
    /// Oldest first.
    waiting: Vec<Waiting>,
    /// The head and the tail of each.
    bodies: Vec<u8>,
}

#[derive(Debug)]
struct Waiting {
    id: ObjectId,
    moment: Moment,
    /// The lengths of its body's parts.
    head: Option<usize>,
    tail: usize,
    writers: Option<Writers>,
}

impl Detector {
    /// The first half of an event. `None` if it is of no interest, or is put off.
    pub(crate) fn sight(&mut self, world: World, event: Sighting) -> Option<Reading> {
        let Sighting { id, version, body, shape, writers, is_listed } = event;
        let is_traced = self.trace(id).is_some();
        if !is_traced && (body.is_some_and(|it| it.head.is_none()) || self.clusters.is_empty()) {
            return None;
        }
        let (object, is_followed) = (world.graph.view(id), is_traced && !is_listed);
        let body = body.filter(|_| is_followed && shape.is_none_or(|it| object.has_shape(it)));
        if let Some(Cluster { flood, disturbed, .. }) = self.clusters.get_mut(object.cluster()) {
            if is_followed && flood.count(world.now) {
                *disturbed = world.now;
                if body.is_some() {
                    flood.skip(id);
                    return None;
                }
            }
            if flood.take_skipped(id) {
                let at = *disturbed;
                self.work_off(world);
                self.drop_outlines(world, object, at);
            }
        }
        let Some(body) = body.filter(|it| it.len() <= BATCH_BYTES) else {
            self.work_off(world);
            return Some(self.read(world, event));
        };
        let Backlog { waiting, bodies } = &self.backlog;
        if waiting.len() == BATCH || bodies.len() + body.len() > BATCH_BYTES {
            self.work_off(world);
        }
        let (head, tail) = (body.head.map(<[u8]>::len), body.tail.len());
        let moment = Moment { at: world.now, version };
        self.backlog.waiting.push(Waiting { id, moment, head, tail, writers: writers.cloned() });
        self.backlog.bodies.extend_from_slice(body.head.unwrap_or_default());
        self.backlog.bodies.extend_from_slice(body.tail);
        None
    }

    /// Looks at the events that were put off, each as of its own time. All else comes after this.
    pub(crate) fn work_off(&mut self, world: World) {
        let mut backlog = std::mem::take(&mut self.backlog);
        let mut rest = &backlog.bodies[..];
        let mut next = |length| rest.split_off(..length).unwrap_or_default();
        for Waiting { id, moment, head, tail, writers } in backlog.waiting.drain(..) {
            let (world, version) = (World { now: moment.at, ..world }, moment.version);
            let body = Some(Text { head: head.map(&mut next), tail: next(tail) });
            let writers = writers.as_ref();
            let event = Sighting { id, version, body, shape: None, writers, is_listed: false };
            let reading = self.read(world, event);
            self.observe(world, reading, || body);
        }
        backlog.bodies.clear();
        self.backlog = backlog;
    }
}
