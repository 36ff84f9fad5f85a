//! All that outlives a kill of the service.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::Value;
use tokio::time::Instant;

use crate::cluster::Cluster;
use crate::nudges::Nudges;
use crate::objects::Kind;
use crate::workers::Workers;

pub(crate) type Shared = Arc<Mutex<World>>;

/// The watches of one kind.
#[derive(Default)]
pub(crate) struct Watches {
    pub(crate) open: usize,
    pub(crate) last_closed: Option<Duration>,
}

#[derive(Default)]
pub(crate) struct World {
    pub(crate) cluster: Cluster,
    pub(crate) watches: [Watches; Kind::ALL.len()],
    pub(crate) workers: Workers,
    pub(crate) nudges: Nudges,
    pub(crate) trace: Vec<String>,
    pub(crate) violations: Vec<String>,
    /// The time that passed before the current runtime started.
    pub(crate) elapsed: Duration,
    /// When that runtime started, by its own clock.
    pub(crate) started: Option<Instant>,
}

impl World {
    /// The simulated time.
    pub(crate) fn now(&self) -> Duration {
        self.elapsed + self.started.map(|it| it.elapsed()).unwrap_or_default()
    }

    /// Whether `kind` has been watched within the last `period`.
    pub(crate) fn is_watched(&self, kind: Kind, period: Duration) -> bool {
        let Watches { open, last_closed } = self.watches[kind as usize];
        open > 0 || last_closed.is_some_and(|closed| self.now() <= closed + period)
    }

    pub(crate) fn note(&mut self, what: fmt::Arguments<'_>) {
        self.trace.push(format!("{:9.3} {what}", self.now().as_secs_f64()));
    }

    pub(crate) fn violate(&mut self, violation: String) {
        self.note(format_args!("VIOLATION: {violation}"));
        self.violations.push(violation);
    }

    /// Says whether the Widget exists.
    pub(crate) fn patch_widget(&mut self, name: u8, api_version: &str, patch: &Value) -> bool {
        let key = (Kind::Widget, name);
        if self.cluster.get(key).is_none() {
            return false;
        }
        self.note(format_args!("patch {key:?}"));
        if api_version != "v1" {
            self.violate(format!("a patch through {api_version} deleted fields of {key:?}"));
        }
        if !self.nudges.patched(name) {
            self.violate(format!("{key:?} was patched without cause"));
        }
        for (annotation, text) in patch["metadata"]["annotations"].as_object().unwrap() {
            self.cluster.annotate(key, annotation, text.as_str().unwrap());
        }
        true
    }

    /// Checks what must hold when nothing has happened for long.
    pub(crate) fn check_at_rest(&mut self) {
        let watched = Kind::ALL.map(|kind| self.watches[kind as usize].open > 0);
        let mut lost = self.workers.lost_wakes(&self.cluster);
        lost.extend(self.nudges.come_to_rest(&self.cluster, watched));
        lost.into_iter().for_each(|violation| self.violate(violation));
    }
}
