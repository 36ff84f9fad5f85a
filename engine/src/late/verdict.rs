//! Suspects, and the reactions that are left of them once every excuse has had time to arrive.

use std::sync::Arc;
use std::time::Duration;

use wakegraph_protocol::{ChangeType, ObjectRef};

use super::blame::Blame;
use super::history::Change;
use super::judge::Write;
use super::operator::Operator;
use super::trace::Moment;
use super::{Detector, HOLD, PROMPT, World, noise};
use crate::graph::{KeyId, View};
use crate::model::{Identity, Str, Time};
use crate::rules::EdgeType;

/// Beyond this, a change and a write are too likely to have nothing to do with each other.
const SURE_WITHIN: Duration = Duration::from_secs(5 * 60);
/// How long an operator may take from its start to its first write.
const START_UP: Duration = Duration::from_secs(30);

#[derive(Debug)]
pub(super) struct Suspect {
    object: Identity,
    manager: Str,
    moment: Moment,
    pub(super) blame: Blame,
    /// The operator's last write before it fell idle.
    active: Time,
    keys_left: Vec<KeyId>,
}

/// One late reaction.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reaction {
    /// The object whose operator was late.
    pub object: ObjectRef,
    /// The operator's field manager.
    pub manager: String,
    /// When the operator wrote.
    pub at: Time,
    /// If the operator started after this, it was not late but starting.
    pub running_since: Time,
    pub(super) changed: ObjectRef,
    pub(super) edge: Arc<EdgeType>,
    pub(super) effect: ChangeType,
    pub(super) fields: Vec<Str>,
    /// Of `object` and of `changed`.
    pub(super) api_versions: [Str; 2],
    /// Tells the change from others of its object.
    pub(super) version: u64,
    pub(super) delay: Duration,
    /// It is enough for a finding by itself.
    pub(super) is_sure: bool,
}

impl Reaction {
    /// Whether a Pod, a Lease or a field manager of this name may be the operator's. Nothing ties
    /// those together, so it goes by the names of its manager and of its API group.
    pub fn may_be_by(&self, name: &str) -> bool {
        let (manager, group) = (self.manager.to_lowercase(), &self.object.group);
        let project = group.rsplit('.').nth(1).unwrap_or(group);
        let is_of_project = name.contains(project)
            && (["operator", "controller", "leader", "."].iter().any(|it| name.contains(it))
                || manager.starts_with(project));
        // Kubebuilder gives every operator's program this name.
        name == "manager" || name.contains(&manager) || is_of_project
    }
}

impl Suspect {
    pub(super) fn new(object: View, write: &Write, blame: Blame, operator: &Operator) -> Self {
        let (manager, moment) = (write.writer.manager.clone(), write.moment);
        Self {
            object: object.identity(),
            manager,
            moment,
            blame,
            active: operator.idle.0,
            keys_left: write.keys_left.to_vec(),
        }
    }

    /// Whether a change just before the write is a part of the same reconcile, and so no cause of
    /// it: the operator took what someone else had freed, or entered the object's name.
    pub(super) fn goes_with(&self, change: &Change) -> bool {
        let (Blame { change: blamed, fields, .. }, name) = (&self.blame, &self.object.name);
        let quoted = format!("\"{name}\"");
        let names_object = change.fields.iter().any(|it| {
            it.new == noise::essence(&quoted)
                || it.path.ends_with(&format!("[{quoted}]"))
                || it.path.ends_with(&format!(".{name}"))
        });
        let takes_back = blamed.manager != self.manager
            && change.fields.iter().any(|it| fields.contains(&it.path));
        change.manager == self.manager
            && change.object == blamed.object
            && self.moment.at.after(change.moment.at) <= PROMPT
            && (names_object || takes_back)
    }
}

impl Detector {
    /// When the last of the suspects will have been held for long enough, and the floods be over.
    pub(crate) fn held_until(&self) -> Option<Time> {
        self.suspects.back().map(|it| it.moment.at + HOLD).max(self.floods_end())
    }

    /// Takes the suspects that have been held for long enough, and gives those that have no excuse.
    pub(crate) fn verdicts(&mut self, world: World) -> Vec<Reaction> {
        let ripe = self.suspects.partition_point(|it| it.moment.at + HOLD <= world.now);
        let ripe = Vec::from_iter(self.suspects.drain(..ripe));
        let late = ripe.into_iter().filter(|it| self.is_excused(world, it) == Some(false));
        let reactions = late.map(|Suspect { object, manager, moment, blame, active, .. }| {
            let changed = blame.change.moment.at;
            let reaction = self.reaction(&object, &manager, blame, moment.at);
            Reaction { running_since: active.clamp(changed.before(START_UP), changed), ..reaction }
        });
        reactions.collect()
    }

    pub(super) fn reaction(
        &self,
        object: &Identity,
        manager: &str,
        blame: Blame,
        at: Time,
    ) -> Reaction {
        let Blame { edge, change, effect, fields, weight } = blame;
        let api_version = |it: &Identity| self.api_versions.get(&it.kind).cloned();
        let delay = at.after(change.moment.at);
        Reaction {
            object: object.to_ref(),
            manager: manager.to_owned(),
            at,
            running_since: at,
            changed: change.object.to_ref(),
            edge,
            effect,
            fields,
            api_versions: [object, &change.object].map(|it| api_version(it).unwrap_or_default()),
            version: change.moment.version,
            delay,
            is_sure: weight > 0 && delay <= SURE_WITHIN.max(self.long.saturating_mul(4)),
        }
    }

    /// Whether events of `object` or of what has changed may have gone unseen since the change.
    pub(super) fn has_gap(&self, object: View, change: &Change) -> bool {
        let clusters = [object.cluster(), &change.object.cluster].map(|it| self.clusters.get(it));
        clusters.into_iter().flatten().any(|it| it.disturbed >= change.moment.at)
    }

    /// `None` if that can no longer be told.
    fn is_excused(&self, world: World, suspect: &Suspect) -> Option<bool> {
        let Suspect { object: identity, manager, moment, blame, .. } = suspect;
        let object = world.graph.find(identity).filter(|it| it.exists())?;
        let (cluster, changed) = (self.clusters.get(&identity.cluster)?, blame.change.moment.at);
        let operator = cluster.operators.get(&(identity.kind.clone(), manager.clone()))?;
        let mut is_excused = self.has_gap(object, &blame.change)
            || cluster.has_lost(&identity.kind)
            || operator.was_away(changed, moment.at)
            || self.trace(object.id)?.activity.came_just_before(*moment);
        self.histories.each_into(world, object, |_, history, _| {
            is_excused |= history.sources.came_just_before(*moment);
        });
        for (_, history) in
            self.histories.out_of(object).chain(self.histories.of(&suspect.keys_left))
        {
            is_excused |= cluster.has_lost(&history.key.kind);
            is_excused |= history.changes.iter().map(|it| &it.change).any(|change| {
                let Moment { at, version } = change.moment_for(object);
                let is_straggler = at >= moment.at && version < moment.version;
                let is_other = !Arc::ptr_eq(change, &blame.change) && at > changed;
                is_straggler && is_other && !change.is_beat() && !suspect.goes_with(change)
            });
        }
        Some(is_excused)
    }
}
