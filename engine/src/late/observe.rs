//! One event: what it changed, who wrote it, and whom it concerns.

use std::sync::Arc;

use smallvec::SmallVec;
use wakegraph_protocol::ChangeType;

use super::history::{Change, Keys, Seen};
use super::outline::Field;
use super::survey::Wanted;
use super::trace::{Fields, Moment};
use super::{Detector, World, is_custom, noise};
use crate::document::body::Text;
use crate::document::writers::Writers;
use crate::graph::{ObjectId, View};
use crate::model::{Identity, Shape};

/// An object with more keys, in either direction, is not followed through them.
const MOST_KEYS: usize = 1024;

/// An event that is about to change the graph.
#[derive(Clone, Copy)]
pub(crate) struct Sighting<'e> {
    pub(crate) id: ObjectId,
    /// Zero if it is not a number.
    pub(crate) version: u64,
    /// `None` is a deletion.
    pub(crate) body: Option<Text<'e>>,
    /// Its new labels, edges and verdicts, unless only `status` was read.
    pub(crate) shape: Option<&'e Shape>,
    pub(crate) writers: Option<&'e Writers>,
    /// It is from a list, and so may have happened at any time.
    pub(crate) is_listed: bool,
}

/// What was learnt of an event before it changed the graph.
pub(crate) struct Reading {
    id: ObjectId,
    pub(super) moment: Moment,
    pub(super) effect: ChangeType,
    pub(super) writers: Writers,
    pub(super) is_listed: bool,
    /// Only `status` can have changed, so the edges stay.
    pub(super) is_amendment: bool,
    /// The changed fields are known.
    pub(super) is_known: bool,
    /// How the object stood before.
    pub(super) tone: noise::Tone,
    pub(super) had_status: bool,
    /// Of a deleted object, which the graph may no longer have.
    identity: Option<Identity>,
    keys_in: Keys,
    keys_out: Keys,
    /// Those that it had before the event, and has no longer.
    pub(super) keys_left: Keys,
    /// About how many objects the engine could have looked at instead.
    pub(crate) effort: usize,
}

impl Detector {
    pub(super) fn read(&mut self, world: World, event: Sighting) -> Reading {
        let Sighting { id, version, body, writers, is_listed, .. } = event;
        let is_amendment = body.is_some_and(|it| it.head.is_none());
        let (object, moment) = (world.graph.view(id), Moment { at: world.now, version });
        let effect = match body {
            None => ChangeType::Deleted,
            Some(_) if object.exists() => ChangeType::Updated,
            Some(_) => ChangeType::Created,
        };
        let status = self.trace(id).and_then(|it| it.fields.status.as_ref());
        let mut reading = Reading {
            id,
            moment,
            effect,
            writers: writers.cloned().unwrap_or_default(),
            is_listed,
            is_amendment,
            is_known: effect != ChangeType::Updated,
            tone: status.map_or(0, |it| it.tone()),
            had_status: status.is_some_and(|it| !it.is_empty()),
            identity: body.is_none().then(|| object.identity()),
            keys_in: Keys::new(),
            keys_out: self.histories.out_of(object).map(|it| it.0).collect(),
            keys_left: Keys::new(),
            effort: object.links().len(),
        };
        if reading.effort > MOST_KEYS {
            reading.keys_out.clear();
        }
        if !is_amendment && !is_listed {
            reading.keys_in = self.dependents(world, object);
        }
        self.reviser.changed.clear();
        match body {
            Some(body) if self.wants_outline(object, body, is_listed) => {
                reading.effort += body.len() / 512;
                reading.is_known |= self.revise(object, body);
            }
            Some(_) => {}
            None => {
                let gone = self.traces.remove(id);
                self.reviser.changed.extend(gone.into_iter().flat_map(|it| it.fields.contents()));
                self.wanted.remove(&id);
                self.probes.remove(&id);
            }
        }
        reading
    }

    /// A Secret or ConfigMap is often made just before what names it, and changed just after.
    fn wants_outline(&self, object: View, body: Text, is_listed: bool) -> bool {
        let may_be_named =
            || body.tail.is_empty() && self.histories.into.contains_key(object.kind());
        self.trace(object.id).is_some_and(|it| it.is_wanted || it.fields.status.is_some())
            || ((is_custom(object.kind()) || (!is_listed && may_be_named()))
                && self.clusters.contains_key(object.cluster()))
    }

    fn revise(&mut self, object: View, body: Text) -> bool {
        let trace = self.traces.slot(object.id).get_or_insert_default();
        if body.head.is_none() {
            return trace.fields.revise_status(body.tail, &mut self.reviser);
        }
        let Some((was_known, version)) = trace.fields.revise(&body.to_vec(), &mut self.reviser)
        else {
            return false;
        };
        self.api_versions.insert(object.kind().clone(), version);
        was_known
    }

    /// The second half, once the graph has changed.
    pub(crate) fn observe<'b>(
        &mut self,
        world: World,
        mut reading: Reading,
        body: impl FnOnce() -> Option<Text<'b>>,
    ) {
        let object = world.graph.get(reading.id).filter(|it| it.exists());
        let mut fields = std::mem::take(&mut self.reviser.changed);
        let mut keys_in = Keys::new();
        if let Some(object) = object {
            if !reading.is_amendment {
                let keys = self.take_in(world, object, &mut keys_in);
                reading.keys_left = std::mem::replace(&mut reading.keys_out, keys);
                reading.keys_left.retain(|it| !reading.keys_out.contains(it));
                if let Some(body) = body().filter(|_| self.wanted.remove(&object.id)) {
                    let baseline = Wanted(object.id).read(Some(&body.to_vec()));
                    self.take_baseline(world, baseline);
                }
            } else if !fields.is_empty() || !reading.is_known {
                keys_in = self.dependents(world, object);
                reading.keys_in = keys_in.clone();
            }
        }
        let is_own = object.is_some_and(|it| self.follow(world, it, &reading, &mut fields));
        let cluster = reading.identity.as_ref().map(|it| &*it.cluster);
        let cluster = cluster.or(object.map(View::cluster)).unwrap_or_default();
        let is_straggler = !is_own && self.is_straggler(cluster, reading.moment);
        if let Some(trace) = self.traces.get_mut(reading.id) {
            trace.activity.note(reading.moment, is_straggler);
        }
        if !reading.is_listed {
            for &key in reading.keys_out.iter().chain(&reading.keys_left) {
                let history = self.histories.by_key.get_mut(key);
                history.into_iter().for_each(|it| it.sources.note(reading.moment, is_straggler));
            }
            if !keys_in.is_empty() || !reading.keys_in.is_empty() {
                self.file(object, &reading, &fields, &keys_in);
                keys_in.iter().chain(&reading.keys_in).for_each(|it| self.want_sources(world, *it));
            }
        }
        if let Some(trace) = self.traces.get_mut(reading.id) {
            trace.stamped = trace.stamped.max(reading.writers.newest);
        }
        self.reviser.changed = fields;
    }

    /// The keys through which custom resources depend on `target`. Too many are a gap.
    pub(super) fn dependents(&mut self, world: World, target: View) -> Keys {
        let mut keys = Keys::new();
        let is_whole = self.histories.each_into(world, target, |key, history, _| {
            keys.extend(history.is_followed.then_some(key));
        });
        if !is_whole || keys.len() > MOST_KEYS {
            keys.clear();
            let cluster = self.clusters.get_mut(target.cluster());
            cluster.into_iter().for_each(|it| it.disturbed = world.now);
        }
        keys
    }

    fn is_straggler(&self, cluster: &str, moment: Moment) -> bool {
        !self.suspects.is_empty()
            && self.clusters.get(cluster).is_some_and(|it| moment.version < it.suspect)
    }

    /// Files the change under the keys that led to its object before it, or do so now.
    fn file(&mut self, object: Option<View>, reading: &Reading, fields: &[Field], after: &Keys) {
        let Reading { id, moment, effect, writers, keys_in: before, .. } = reading;
        let is_news = !fields.is_empty() || !reading.is_known;
        let identity = || reading.identity.clone().or(object.map(View::identity));
        let Some(identity) = (is_news || before != after).then(identity).flatten() else { return };
        let trace = self.trace(*id);
        let mut fields: SmallVec<[Field; 2]> = fields.iter().cloned().collect();
        if *effect == ChangeType::Created {
            fields = trace.map(|it| &it.fields).map(Fields::contents).unwrap_or_default().into();
        }
        let is_of_status = fields.iter().all(|it| it.path.starts_with("status"));
        let writer = if is_of_status { &writers.status } else { &writers.main };
        let manager = writer.as_ref().filter(|it| it.at == writers.newest).map(|it| &it.manager);
        let is_stamped = writers.newest > trace.map_or(0, |it| it.stamped);
        let change = Arc::new(Change {
            object: identity,
            moment: *moment,
            stamped: if is_stamped {
                writers.newest
            } else {
                moment.at.since_unix().as_secs() as u32
            },
            is_clear: reading.is_known
                && !(manager.is_some_and(|it| it == "wakegraph")
                    && fields.iter().all(|it| it.path.starts_with("metadata.annotations"))),
            manager: manager.cloned().unwrap_or_default(),
            fields,
        });
        let stayed =
            |key| if after.contains(key) { ChangeType::Updated } else { ChangeType::Deleted };
        let came =
            after.iter().filter(|it| !before.contains(it)).map(|it| (it, ChangeType::Created));
        for (key, effect) in before.iter().map(|key| (key, stayed(key))).chain(came) {
            let history = self.histories.by_key.get_mut(*key);
            if let Some(history) = history.filter(|_| is_news || effect != ChangeType::Updated) {
                history.push(Seen::new(change.clone(), effect));
            }
        }
    }
}
