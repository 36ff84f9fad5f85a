//! What an operator does when a quiet object is nudged. One that was up to date stays as it is.

use std::sync::Arc;

use wakegraph_protocol::{ChangeType, ObjectRef, Probed};

use super::blame::{self, Blame, Candidate};
use super::history::Change;
use super::judge::Write;
use super::outline::Field;
use super::trace::Moment;
use super::{Detector, Reaction, World, noise};
use crate::graph::View;
use crate::model::{Str, Time};

const MOST_NOTED: usize = 32;

#[derive(Debug)]
pub(super) struct Probe {
    pub(super) began: Time,
    /// The object's version then.
    version: u64,
    unanswered: Vec<Candidate>,
    /// Who has written since, and when first.
    writer: Option<(Str, Time)>,
    fields: Vec<Field>,
    children: Vec<ObjectRef>,
}

impl Probe {
    pub(super) fn note(&mut self, write: &Write) {
        if !write.is_meaningful() {
            return;
        }
        self.writer.get_or_insert((write.writer.manager.clone(), write.moment.at));
        if let Some(child) = write.child.map(View::to_ref) {
            let is_new = self.children.len() < MOST_NOTED && !self.children.contains(&child);
            return self.children.extend(is_new.then_some(child));
        }
        for field in write.fields.iter().filter(|it| noise::weight(&it.path) > 0) {
            match self.fields.iter().position(|it| it.path == field.path) {
                Some(at) => self.fields[at].new = field.new,
                None if self.fields.len() < MOST_NOTED => self.fields.push(field.clone()),
                None => {}
            }
        }
    }
}

impl Detector {
    /// Whether nothing has happened to `object` or its dependencies for so long that its operator
    /// should have settled.
    pub(crate) fn is_quiet(&self, object: View, now: Time) -> bool {
        let is_old = |at: Time| now.after(at) >= self.long;
        let changes = self.histories.out_of(object).flat_map(|it| &it.1.changes);
        let trace = self.trace(object.id);
        self.clusters.get(object.cluster()).is_some_and(|it| !it.flood.has_skipped(object.id))
            && object.state().is_some_and(|it| !it.deleting)
            && trace.is_none_or(|it| it.is_listed || is_old(it.activity.last.at))
            && trace
                .and_then(|it| it.fields.status.as_ref())
                .is_none_or(|it| it.tone() & noise::BUSY == 0)
            && changes.filter(|it| !it.change.is_beat()).all(|it| is_old(it.change.moment.at))
    }

    /// Starts to note what is written to `object`, which is about to be nudged, if it is quiet.
    pub(crate) fn begin_probe(&mut self, world: World, object: View) -> bool {
        self.work_off(world);
        if !self.is_quiet(object, world.now) {
            return false;
        }
        let unanswered = self
            .unanswered(world, object, &[], Moment { at: world.now, version: 0 })
            .unwrap_or_default();
        let probe = Probe {
            began: world.now,
            version: version(object),
            unanswered: blame::without_heartbeats(unanswered.into_iter().map(|it| it.1).collect()),
            writer: None,
            fields: Vec::new(),
            children: Vec::new(),
        };
        self.probes.insert(object.id, probe);
        true
    }

    /// What the operator has changed since, if anything, and the change that it had missed.
    pub(crate) fn end_probe(
        &mut self,
        world: World,
        object: View,
    ) -> Option<(Probed, Option<Reaction>)> {
        self.work_off(world);
        let mut probe = self.probes.remove(&object.id)?;
        probe.fields.retain(|it| it.old != it.new);
        let has_changed = !probe.fields.is_empty() || !probe.children.is_empty();
        let (manager, at) =
            probe.writer.take().filter(|it| has_changed && it.1 <= probe.began + self.long)?;
        // Another's change since the nudge explains the write as well.
        let changes = self.histories.out_of(object).flat_map(|it| &it.1.changes);
        let mut changes = changes.map(|it| &it.change).filter(|it| it.manager != manager);
        if changes.any(|it| (probe.began..at).contains(&it.moment.at) && !it.is_beat()) {
            return None;
        }
        let blame = blame::choose(&probe.unanswered, &probe.fields)
            .or_else(|| self.newest_dependency(world, object, &probe));
        let reaction = blame.map(|it| self.reaction(&object.identity(), &manager, it, at));
        let mut probed = Probed::new(object.to_ref(), manager.into());
        probed.fields = probe.fields.into_iter().map(|it| it.path.into()).collect();
        probed.owned = probe.children;
        Some((probed, reaction.map(|it| Reaction { is_sure: true, ..it })))
    }

    /// For a change that came before we looked: a dependency whose version is above the object's.
    /// What changed in it is not known, so all that it holds is named.
    fn newest_dependency(&self, world: World, object: View, probe: &Probe) -> Option<Blame> {
        const MOST: usize = 32;
        let histories = self.histories.out_of(object).map(|it| it.1).take(MOST);
        let targets = histories.flat_map(|history| {
            let edge = self.histories.edge(&history.key.kind, history.key.edge);
            let ids = world.graph.candidates(&history.key, MOST).into_iter().flatten();
            let targets = ids.map(|id| world.graph.view(id));
            let targets = targets.filter(|it| world.graph.picks(&history.key, *it));
            targets.filter_map(move |target| Some((edge.filter(|it| !it.makes)?, target)))
        });
        let newer = targets.filter(|(_, it)| it.id != object.id && version(*it) > probe.version);
        let (edge, target) =
            newer.max_by_key(|(edge, it)| (&*edge.name != "owner", version(*it)))?;
        let change = Arc::new(Change {
            object: target.identity(),
            moment: Moment { at: probe.began.before(self.long), version: version(target) },
            stamped: 0,
            manager: Str::default(),
            fields: self.trace(target.id)?.fields.contents().into(),
            is_clear: true,
        });
        let fields = change.fields.iter().map(|it| it.path.clone()).collect();
        Some(Blame { edge: edge.clone(), change, effect: ChangeType::Updated, fields, weight: 0 })
    }
}

fn version(object: View) -> u64 {
    object.state().and_then(|it| it.version.number()).unwrap_or(0)
}
