//! Finds late reactions: an operator's writes that come long after a change to something that its
//! object depends on, with nothing fresher to explain them.
//!
//! Each event passes through `backlog` to `observe`, which names the fields that changed and files
//! the change under the keys that lead to its object. `judge` looks at each write by an operator, and
//! holds one that seems late as a suspect. What is still one after [`HOLD`] is a [`Reaction`].
//!
//! It changes nothing else and stores nothing. In doubt it stays silent.

mod attribute;
mod backlog;
mod blame;
mod findings;
mod flood;
mod history;
mod judge;
mod noise;
mod observe;
mod operator;
mod outline;
mod probe;
mod remedy;
mod slots;
mod survey;
mod trace;
mod verdict;

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use foldhash::HashMap;

use self::backlog::Backlog;
pub use self::findings::Findings;
use self::history::Histories;

pub(crate) use self::observe::{Reading, Sighting};
use self::operator::Cluster;
use self::outline::Reviser;
use self::probe::Probe;
pub use self::remedy::nudge_annotations;
use self::slots::Slots;
use self::survey::Survey;
pub use self::survey::{Baseline, Wanted};
use self::trace::Trace;
pub use self::verdict::Reaction;
use self::verdict::Suspect;
use crate::graph::{Graph, ObjectId};
use crate::model::{Kind, Str, Time};
use crate::rules::Rules;

/// How far one healthy watch may run behind another, and so how long an excuse may take to arrive.
const HOLD: Duration = Duration::from_secs(2);
/// A write this soon after a change is taken to be caused by it.
const PROMPT: Duration = Duration::from_secs(1);

/// What the detector reads.
#[derive(Clone, Copy)]
pub(crate) struct World<'e> {
    pub(crate) graph: &'e Graph,
    pub(crate) rules: &'e Rules,
    pub(crate) now: Time,
}

#[derive(Debug, Default)]
pub(crate) struct Detector {
    /// A reaction that takes this long is late.
    long: Duration,
    clusters: HashMap<Str, Cluster>,
    /// Of custom resources, what they depend on, and what points at them.
    traces: Slots<ObjectId, Trace>,
    histories: Histories,
    backlog: Backlog,
    /// When outlines were last dropped at the end of a flood.
    ebbed: Time,
    /// In which version each traced kind is read.
    api_versions: HashMap<Kind, Str>,
    /// Oldest first.
    suspects: VecDeque<Suspect>,
    probes: HashMap<ObjectId, Probe>,
    /// The objects whose outlines must come from their stored bodies.
    wanted: BTreeSet<ObjectId>,
    survey: Survey,
    reviser: Reviser,
}

impl Detector {
    pub(crate) fn new(long: Duration) -> Self {
        Self { long, ..Self::default() }
    }

    /// Notes whether a watch is in sync. A cluster is looked at from its first watch on.
    pub(crate) fn set_in_sync(
        &mut self,
        cluster: &str,
        watch: (Kind, Str),
        in_sync: bool,
        now: Time,
    ) {
        if !self.clusters.contains_key(cluster) {
            self.survey.is_due = true;
        }
        let entry = self.clusters.entry(cluster.into());
        entry.or_insert_with(|| Cluster::new(now)).set_in_sync(watch, in_sync, now);
    }

    pub(crate) fn flooded_until(&self, cluster: &str) -> Option<Time> {
        self.clusters.get(cluster)?.flood.until()
    }

    pub(crate) fn sizes(&self) -> [(&'static str, usize); 4] {
        [
            ("traces", self.traces.count()),
            ("histories", self.histories.by_key.count()),
            ("suspects", self.suspects.len()),
            ("wanted bodies", self.wanted.len()),
        ]
    }

    fn trace(&self, id: ObjectId) -> Option<&Trace> {
        self.traces.get(id)
    }
}

fn is_custom(kind: &Kind) -> bool {
    kind.namespaced().is_none()
}
