//! Whether an operator's write is late, as far as can be told when it arrives.

use std::time::Duration;

use wakegraph_protocol::ChangeType;

use super::blame::{self, Candidate, SURE_BEATS};
use super::history::{Change, History};
use super::noise::{self, Tone};
use super::operator::Operator;
use super::outline::Field;
use super::trace::{Moment, Trace};
use super::verdict::Suspect;
use super::{Detector, PROMPT, World};
use crate::document::writers::Writer;
use crate::graph::{KeyId, View};
use crate::model::{Pick, Time, mix};

/// The most writes that are held at once. One is enough for a finding.
const MOST_SUSPECTS: usize = 64;
/// An object with more dependencies that have changed is not judged.
const MOST_CANDIDATES: usize = 64;
/// Longer than the longest common resync period.
const LONGEST: Duration = Duration::from_secs(12 * 3600);

/// An operator's write to an object, or to one that this owns.
pub(super) struct Write<'a> {
    pub(super) writer: &'a Writer,
    pub(super) child: Option<View<'a>>,
    pub(super) moment: Moment,
    pub(super) fields: &'a [Field],
    pub(super) is_creation: bool,
    /// The keys that the write took from the object, as where only a waiting claim has its edge.
    pub(super) keys_left: &'a [KeyId],
    /// It is more than a finalizer, a label or an annotation.
    pub(super) is_work: bool,
    /// The object's tone before it and whether it had a `status`, unless its trace still shows them.
    pub(super) stood: Option<(Tone, bool)>,
}

impl Write<'_> {
    /// Whether it does more than show that time passes.
    pub(super) fn is_meaningful(&self) -> bool {
        let matters = |it: &Field| it.beats < SURE_BEATS && noise::weight(&it.path) > 0;
        self.is_creation || self.fields.iter().any(matters)
    }

    fn shape(&self) -> u64 {
        self.fields.iter().fold(1, |hash, it| mix(hash, &it.path))
    }
}

impl Detector {
    pub(super) fn judge(&mut self, world: World, object: View, write: &Write) {
        let (now, long) = (world.now, self.long);
        if let Some(probe) = self.probes.get_mut(&object.id) {
            probe.note(write);
        }
        let Some(trace) = self.traces.get_mut(object.id) else { return };
        let Some(cluster) = self.clusters.get_mut(object.cluster()) else { return };
        let (last, disturbed) = (trace.activity.before(write.moment), cluster.disturbed);
        let name = (object.kind().clone(), write.writer.manager.clone());
        let Some(operator) = cluster.note_write(name, long, now) else { return };

        let mut oldest = None::<Time>;
        for &key in object.links().iter().map(|it| &it.key).chain(write.keys_left) {
            let Some(history) = self.histories.by_key.get_mut(key) else { continue };
            let moments = history.moments_for(object);
            let mut unanswered =
                moments.skip_while(|it| it.follows(write.moment)).take_while(|it| it.follows(last));
            let Some(newest) = unanswered.next() else { continue };
            oldest = oldest.into_iter().chain([unanswered.last().unwrap_or(newest).at]).min();
            if now.after(newest.at) <= PROMPT && now.after(last.at) > PROMPT {
                history.answered = Some(newest);
            }
        }
        let is_meaningful = write.is_meaningful();
        let edited = trace.edited.take();
        if let Some(edited) = edited {
            let is_sure = oldest.is_none() && edited > disturbed && is_meaningful;
            operator.answer(edited, trace.is_new, is_sure, long);
        }
        // From one heartbeat to the next, the object went through the whole queue.
        let ticked = std::mem::replace(&mut trace.ticked, (!is_meaningful).then_some(now));
        if let Some(ticked) = ticked.filter(|it| !is_meaningful && now.after(*it) > PROMPT) {
            operator.caught_up = operator.caught_up.max(ticked);
        }
        let was_busy = write.stood.is_some_and(|(tone, _)| tone & noise::BUSY != 0);
        if oldest.is_none() && is_meaningful && !was_busy && now.after(last.at) >= long {
            operator.note_rewrite();
            let has_no_cause = edited.is_none() && trace.worked > disturbed && !write.is_creation;
            trace.habit = if has_no_cause { write.shape() } else { 0 };
        }
        let operator = *operator;
        if is_meaningful
            && oldest.is_some_and(|it| operator.was_free(it, long))
            && self.suspects.len() < MOST_SUSPECTS
            && let Some(suspect) = self.suspect(world, object, write, &operator)
        {
            self.suspects.push_back(suspect);
            if let Some(cluster) = self.clusters.get_mut(object.cluster()) {
                cluster.suspect = write.moment.version;
            }
        }
        if let Some(trace) = self.traces.get_mut(object.id) {
            trace.activity.note(write.moment, false);
            trace.worked = if write.is_work { now } else { trace.worked };
        }
    }

    /// The changes behind the keys of `object`, from when it or anything that it owns last changed
    /// until `until`.
    pub(super) fn unanswered(
        &self,
        world: World,
        object: View,
        left: &[KeyId],
        until: Moment,
    ) -> Option<Vec<(KeyId, Candidate)>> {
        let mut marks = vec![self.trace(object.id)?.activity.before(until)];
        self.histories.each_into(world, object, |_, history, edge| {
            marks.extend((&*edge.name == "owner").then_some(history.sources.before(until)));
        });
        let mut candidates = Vec::new();
        let current = self.histories.out_of(object).filter(|it| it.1.key == *world.graph.key(it.0));
        for (key, history) in current.chain(self.histories.of(left)) {
            let Some(edge) = self.histories.edge(&history.key.kind, history.key.edge) else {
                continue;
            };
            let changes = history.changes.iter().filter(|seen| {
                let moment = seen.change.moment_for(object);
                !moment.follows(until) && marks.iter().all(|mark| moment.follows(*mark))
            });
            candidates.extend(
                changes.map(|it| (key, Candidate { edge: edge.clone(), seen: it.clone() })),
            );
            if candidates.len() > MOST_CANDIDATES {
                return None;
            }
        }
        Some(candidates)
    }

    fn suspect(
        &self,
        world: World,
        object: View,
        write: &Write,
        operator: &Operator,
    ) -> Option<Suspect> {
        let trace = self.trace(object.id)?;
        let status = trace.fields.status.as_ref();
        let stands = || status.map_or((0, false), |it| (it.tone(), !it.is_empty()));
        let (tone, had_status) = write.stood.unwrap_or_else(stands);
        let is_habit = !write.is_creation && trace.habit == write.shape();
        if tone & noise::BUSY != 0
            || is_habit
            || self.has_fresh_neighbour(world, object, write.moment)
        {
            return None;
        }
        let manager = &write.writer.manager;
        let mut candidates = self.unanswered(world, object, write.keys_left, write.moment)?;
        let answered = |key: &KeyId| self.histories.by_key.get(*key)?.answered;
        // Another object got a prompt reaction to the same change, so the watch is there.
        let is_watched = |(key, it): &(KeyId, Candidate)| {
            let moment = it.seen.change.moment_for(object);
            answered(key) == Some(moment)
                && world.now.after(moment.at) >= self.long
                && !it.seen.change.is_beat()
        };
        if candidates.iter().any(is_watched) {
            return None;
        }
        candidates.retain(|(_, it)| !is_own_doing(it, trace, tone, manager));
        let candidates = blame::without_heartbeats(candidates.into_iter().map(|it| it.1).collect());
        let (mut old, fresh): (Vec<_>, Vec<_>) = (candidates.into_iter())
            .partition(|it| world.now.after(it.seen.change.moment.at) >= self.long);
        // A change before a gap may be the cause, but may as well have been answered or undone in it.
        blame::choose(&old, write.fields).filter(|it| !self.has_gap(object, &it.change))?;
        old.retain(|it| !self.has_gap(object, &it.seen.change));
        let blame = blame::choose(&old, write.fields)?;
        let suspect = Suspect::new(object, write, blame, operator);
        let Change { moment, stamped, .. } = *suspect.blame.change;
        let seconds = Duration::from_secs(write.writer.at.saturating_sub(stamped).into());
        let was_there = had_status || operator.first <= moment.at || write.writer.since <= stamped;
        let is_late = fresh.iter().all(|it| suspect.goes_with(&it.seen.change))
            && operator.was_free(moment.at, self.long)
            // The server's clock shows whether it is only our watch that was slow.
            && write.writer.at >= stamped
            && seconds + Duration::from_secs(1) > self.long
            && world.now.after(moment.at) <= LONGEST;
        (is_late && was_there).then_some(suspect)
    }

    /// Whether something has just happened to what points at `object`, or two steps beyond it.
    fn has_fresh_neighbour(&self, world: World, object: View, write: Moment) -> bool {
        const MOST_KEYS: usize = 32;
        let is_fresh = |at: Time| world.now.after(at) < self.long;
        let has_news = |(_, history): (KeyId, &History)| {
            let changes = history.changes.iter().map(|it| &it.change);
            changes.filter(|it| !it.is_beat()).any(|it| is_fresh(it.moment.at))
        };
        let mut found = false;
        self.histories
            .each_into(world, object, |_, it, _| found |= is_fresh(it.sources.before(write).at));
        let keys = self.histories.out_of(object).map(|it| &it.1.key);
        for key in keys.filter(|it| matches!(it.pick, Pick::Name(_))).take(MOST_KEYS) {
            world.graph.picked(key, |next| {
                found |= self.histories.out_of(next).take(MOST_KEYS).any(has_news);
            });
        }
        found
    }
}

/// Whether a change is only the effect of the operator's last write: a pool that counts a new claim,
/// an owner that sums up its children, or the making of a Secret.
fn is_own_doing(candidate: &Candidate, trace: &Trace, tone: Tone, manager: &str) -> bool {
    let Candidate { edge, seen } = candidate;
    let is_echo = tone & noise::BLOCKED == 0
        && seen.change.moment.at.after(trace.worked) <= PROMPT
        && seen.change.is_of_status()
        && (seen.change.manager == manager || &*edge.name == "owner");
    is_echo || (edge.makes && seen.effect != ChangeType::Deleted)
}
