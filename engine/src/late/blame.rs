//! Which of the changes before a write is the one that it answers.

use std::sync::Arc;

use wakegraph_protocol::ChangeType;

use super::history::{Change, Seen};
use super::noise;
use super::outline::Field;
use crate::model::Str;
use crate::rules::EdgeType;

/// After so many beats, even one change of a field is taken for a heartbeat.
pub(super) const SURE_BEATS: u8 = 4;

/// A change that an object's operator has not answered.
#[derive(Clone, Debug)]
pub(super) struct Candidate {
    pub(super) edge: Arc<EdgeType>,
    pub(super) seen: Seen,
}

#[derive(Debug)]
pub(super) struct Blame {
    pub(super) edge: Arc<EdgeType>,
    /// The last of the changes that are blamed, which are all of one object.
    pub(super) change: Arc<Change>,
    pub(super) effect: ChangeType,
    pub(super) fields: Vec<Str>,
    /// As `noise::weight`, or more.
    pub(super) weight: u8,
}

/// Drops the changes that are only heartbeats. One beat alone may as well be a real change.
pub(super) fn without_heartbeats(candidates: Vec<Candidate>) -> Vec<Candidate> {
    let is_heartbeat = |change: &Change, field: &Field| {
        let alike = candidates.iter().map(|it| &it.seen.change);
        let alike = alike.filter(|it| it.object == change.object).flat_map(|it| &it.fields);
        let alike = Vec::from_iter(alike.filter(|it| it.path == field.path));
        field.beats >= SURE_BEATS || (alike.len() > 1 && alike.iter().any(|it| it.beats > 0))
    };
    let real = candidates.iter().filter_map(|candidate| {
        let Seen { change, effect, .. } = &candidate.seen;
        let fields = change.fields.iter().filter(|it| !is_heartbeat(change, it)).cloned().collect();
        let (object, manager) = (change.object.clone(), change.manager.clone());
        let real = Change { object, manager, fields, ..**change };
        let is_left = change.fields.is_empty() || !real.fields.is_empty();
        let seen = Seen::new(Arc::new(real), *effect);
        (is_left || *effect != ChangeType::Updated).then(|| Candidate { seen, ..candidate.clone() })
    });
    real.collect()
}

/// Picks the object whose changes weigh most, and the latest of equals. `written` are the fields
/// of the operator's write.
pub(super) fn choose(candidates: &[Candidate], written: &[Field]) -> Option<Blame> {
    let clear = || {
        candidates
            .iter()
            .filter(|it| it.seen.change.is_clear || it.seen.effect != ChangeType::Updated)
    };
    let blames = clear().enumerate().filter_map(|(index, first)| {
        let is_alike = |it: &&Candidate| {
            it.edge.id == first.edge.id && it.seen.change.object == first.seen.change.object
        };
        let alike = Vec::from_iter(clear().filter(is_alike).map(|it| &it.seen));
        let is_first = !clear().take(index).any(|it| is_alike(&it));
        is_first.then(|| sum_up(&first.edge, &alike, written)).flatten()
    });
    blames.max_by_key(|it| (it.weight, it.change.moment.at))
}

/// What the changes of one object come to. A field that has gone back to its old value is no change.
fn sum_up(edge: &Arc<EdgeType>, changes: &[&Seen], written: &[Field]) -> Option<Blame> {
    const WHOLE: u8 = 2;
    const COPIED: u8 = 3;
    let crossing = changes.iter().rposition(|it| it.effect != ChangeType::Updated);
    let updates = &changes[crossing.map_or(0, |at| at + 1)..];
    let mut net = Vec::<(Field, &Arc<Change>)>::new();
    for change in updates.iter().map(|it| &it.change) {
        for field in &change.fields {
            let earlier = net.iter().position(|it| it.0.path == field.path);
            let old = earlier.map_or(field.old, |at| net.remove(at).0.old);
            net.push((Field { old, ..field.clone() }, change));
        }
    }
    net.retain(|(field, _)| field.old != field.new);
    let common = ["true", "false", "0", "1", "\"True\"", "\"False\"", "\"\""].map(noise::essence);
    let weight = |field: &Field| {
        let is_telling = field.new != 0 && !common.contains(&field.new);
        let is_copied = is_telling && written.iter().any(|it| it.new == field.new);
        if is_copied && noise::weight(&field.path) > 0 {
            COPIED
        } else {
            noise::weight(&field.path)
        }
    };
    let heaviest = net.iter().map(|it| weight(&it.0)).max();
    if let Some(at) = crossing.filter(|_| heaviest < Some(WHOLE)) {
        let Seen { change, effect, .. } = changes[at].clone();
        let came_and_went =
            effect == ChangeType::Deleted && changes[0].effect == ChangeType::Created;
        let mut fields = Vec::from_iter(change.fields.iter().map(|it| it.path.clone()));
        if fields.is_empty() {
            // It is empty, or nothing is known of it but that a selector came to judge it otherwise.
            fields.push(if change.is_clear { "metadata.name" } else { "metadata.labels" }.into());
        }
        let blame = Blame { edge: edge.clone(), change, effect, fields, weight: WHOLE };
        return (!came_and_went).then_some(blame);
    }
    net.retain(|it| Some(weight(&it.0)) == heaviest);
    Some(Blame {
        edge: edge.clone(),
        change: net.last()?.1.clone(),
        effect: ChangeType::Updated,
        fields: net.into_iter().map(|it| it.0.path).collect(),
        weight: heaviest?,
    })
}
