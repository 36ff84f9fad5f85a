//! What one controller stores about one workload. Changing these types changes the store's format.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use wakegraph_protocol::{ConfigChange, ConfigKeys, RestartState, RestartWhy};

use super::config::{Keys, Reading, Source};
use super::order::NewTemplate;
use crate::model::{Str, Time};

pub(super) type Readings = BTreeMap<Source, Reading>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Record {
    pub(crate) cluster: Str,
    pub(super) uids: String,
    /// What the Pods have been given.
    pub(super) given: Readings,
    /// The template, its generation and the metadata at the last look at which it could roll out.
    pub(super) template: (u64, String),
    pub(super) generation: u64,
    pub(super) metadata: u64,
    /// It could not at the last look.
    pub(super) was_held: bool,
    /// The last template that all Pods had. Going back to it may replace none of them.
    pub(super) settled: (u64, String),
    pub(super) new_template: Option<NewTemplate>,
    /// When the rule that it was last looked at under was applied.
    pub(super) applied: Time,
    /// A backfill asks for a restart, whatever has changed.
    pub(super) is_owed: bool,
    pub(super) pending: Option<Pending>,
    pub(crate) intent: Option<Intent>,
    pub(crate) restarted: Option<Restarted>,
    /// The last change that a new template rolled out.
    pub(super) rolled_out: Option<(Time, Keys)>,
    /// When its token bucket is full again, and under which throttle.
    pub(super) bucket: (Time, (u32, Duration)),
    pub(super) missing: Keys,
    pub(crate) status: Status,
}

/// A difference between what the Pods have been given and what they would read now.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Pending {
    pub(super) keys: Keys,
    /// When any difference was first seen.
    pub(super) since: Time,
    /// When this one was, and a hash of it.
    pub(super) noticed: (Time, u64),
    /// It is known that the present template does not roll it out.
    pub(super) is_uncovered: bool,
}

/// A restart that the watch has yet to show.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Intent {
    pub(crate) token: String,
    /// The only version of the workload to which the patch applies, and its generation.
    pub(crate) version: String,
    pub(super) generation: u64,
    /// What new Pods get.
    pub(super) gives: Readings,
    pub(super) keys: Keys,
    pub(super) at: Time,
    pub(crate) stage: Stage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Stage {
    /// The patch may or may not have been made.
    Sent,
    Accepted,
    /// This try was not, though an earlier one may have been.
    Refused,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Restarted {
    pub(crate) token: String,
    pub(super) at: Time,
    pub(super) keys: Keys,
    pub(crate) progress: Progress,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Progress {
    Rolling,
    Stuck,
    Finished,
}

/// What the last look waits for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Status {
    #[default]
    Nothing,
    Debounce(Time),
    Throttle(Time),
    Place,
    Missing,
    Paused,
    OnDelete,
    Watch,
    Retry(String),
}

impl Record {
    /// The objects from which the Pods have been given something.
    pub(crate) fn sources(&self) -> impl Iterator<Item = &Source> {
        self.given.keys()
    }

    /// Whether it counts against `concurrency`.
    pub(crate) fn holds_place(&self) -> bool {
        self.intent.as_ref().is_some_and(|it| it.stage != Stage::Refused)
            || self.progress() == Some(Progress::Rolling)
    }

    /// Since when it has waited, if all that it waits for is a place.
    pub(crate) fn queued_since(&self) -> Option<Time> {
        self.pending.as_ref().filter(|_| self.status == Status::Place).map(|it| it.since)
    }

    pub(crate) fn is_waiting(&self) -> bool {
        self.pending.is_some() && self.intent.as_ref().is_none_or(|it| it.stage == Stage::Refused)
    }

    pub(crate) fn progress(&self) -> Option<Progress> {
        self.restarted.as_ref().map(|it| it.progress)
    }

    /// What its last restart was for.
    pub(crate) fn restarted_for(&self) -> Vec<ConfigKeys> {
        self.restarted.iter().flat_map(|it| config_keys(&self.cluster, &it.keys)).collect()
    }

    pub(crate) fn explain(&self) -> RestartWhy {
        use RestartState as State;
        let (state, message) = match &self.status {
            Status::Debounce(until) => (State::Debounced, &*format!("it restarts at {until}")),
            Status::Throttle(until) => {
                (State::Throttled, &*format!("it has restarted often, so it waits until {until}"))
            }
            Status::Place => (State::Queued, "it waits for other rollouts to finish"),
            Status::Missing => {
                (State::Missing, "a new Pod could not start, so it is not restarted")
            }
            Status::Paused => (State::Paused, "it waits until it is resumed"),
            Status::OnDelete => {
                (State::OnDelete, "its Pods are replaced only when they are deleted")
            }
            Status::Watch => (State::NotInSync, "it waits for a watch to catch up"),
            Status::Retry(cause) => (State::Failed, cause.as_str()),
            Status::Nothing if self.holds_place() => (State::Rolling, "its restart is rolling out"),
            Status::Nothing if self.progress() == Some(Progress::Stuck) => {
                (State::Stuck, "its restart has passed the progress deadline")
            }
            Status::Nothing => (State::Current, "no key that it reads has changed"),
        };
        let listed = |keys: &Keys| config_keys(&self.cluster, keys);
        let change = |at: Time, keys| ConfigChange::new(at.to_string(), listed(keys));
        let reads =
            self.given.iter().map(|(it, read)| (it.clone(), read.keys.keys().cloned().collect()));
        let mut why = RestartWhy::new(state, message.to_owned());
        why.reads = config_keys(&self.cluster, &reads.collect());
        why.pending = self.pending.iter().flat_map(|it| listed(&it.keys)).collect();
        why.missing = listed(&self.missing);
        why.restarted = self.restarted.as_ref().map(|it| change(it.at, &it.keys));
        why.rolled_out = self.rolled_out.as_ref().map(|(at, keys)| change(*at, keys));
        why
    }
}

pub(crate) fn config_keys(cluster: &str, keys: &Keys) -> Vec<ConfigKeys> {
    keys.iter().map(|(it, keys)| ConfigKeys::new(it.to_ref(cluster), keys.clone())).collect()
}
