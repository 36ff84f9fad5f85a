//! Connects a controller's steps to the edge types that they name.

use std::fmt;
use std::sync::Arc;

use super::error::{Remark, unknown};
use super::probe::{Condition, Sieve};
use super::{Controller, EdgeType, Filter, Nudge, Step, Watch, find};
use crate::model::{EdgeId, End, Kind, Pacing, Str, mix};

/// A controller whose steps are still names. It is connected anew whenever the rules change.
#[derive(Debug)]
pub(super) struct Draft {
    pub(super) name: Arc<str>,
    pub(super) document: String,
    pub(super) objects: End,
    pub(super) condition: Option<Condition>,
    /// Its `self` is not `false`.
    pub(super) wakes_itself: bool,
    pub(super) sieve: Option<Sieve>,
    pub(super) watches: Vec<WatchDraft>,
    pub(super) backfill: bool,
    pub(super) pacing: Pacing,
    pub(super) nudge: Option<Nudge>,
}

#[derive(Debug)]
pub(super) struct WatchDraft {
    pub(super) name: Arc<str>,
    pub(super) via: Vec<StepDraft>,
    pub(super) kind_line: u64,
    pub(super) end: End,
    pub(super) condition: Option<Condition>,
    pub(super) sieve: Option<Sieve>,
    pub(super) on_enter: bool,
    pub(super) on_update: bool,
    pub(super) on_leave: bool,
}

#[derive(Debug)]
pub(super) struct StepDraft {
    pub(super) edge: Str,
    pub(super) backwards: bool,
    pub(super) repeated: bool,
    pub(super) line: u64,
}

/// Why a controller does not fit the edge types.
pub(super) struct Misfit {
    pub(super) mistake: Remark,
    /// The names of the edge types that disagree.
    pub(super) edges: Vec<Str>,
}

impl Draft {
    /// `edges` is sorted by name.
    pub(super) fn connect(&self, edges: &[Arc<EdgeType>]) -> Result<Controller, Misfit> {
        let watches = self.watches.iter().map(|watch| watch.connect(&self.objects, edges));
        let watches = watches.collect::<Result<Vec<_>, _>>()?;
        let followed = watches.iter().flat_map(|watch| &watch.via).map(|step| &step.edge.document);
        Ok(Controller {
            name: self.name.clone(),
            document: self.document.clone(),
            fingerprint: followed.fold(mix(0, &self.document), |hash, edge| mix(hash, edge)),
            reported: EdgeId(mix(0, &format!("reported:{}", self.name))),
            objects: self.objects.clone(),
            own_updates: self.wakes_itself.then(|| filter(self.sieve.as_ref())),
            watches,
            backfill: self.backfill,
            pacing: self.pacing,
            nudge: self.nudge.clone(),
        })
    }

    pub(super) fn follows(&self, edge: &str) -> bool {
        self.watches.iter().flat_map(|watch| &watch.via).any(|step| step.edge == edge)
    }
}

impl WatchDraft {
    fn connect(&self, start: &End, edges: &[Arc<EdgeType>]) -> Result<Watch, Misfit> {
        let mut via = Vec::<Step>::new();
        for draft in &self.via {
            let step = draft.connect(via.last().map_or(start, Step::arrival), edges);
            via.push(step.map_err(|mistake| {
                let before = via.last().map(|step| Str::from(&*step.edge.name));
                Misfit { mistake, edges: before.into_iter().chain([draft.edge.clone()]).collect() }
            })?);
        }
        let arrival = via.last().map_or(start, Step::arrival);
        if let Some(kind) = self.end.kinds.iter().find(|kind| !arrival.takes(kind)) {
            let (name, kinds) = (&self.name, list(&arrival.kinds));
            let text = format!("watch `{name}` cannot reach {kind}: it arrives at {kinds}");
            let edges = self.via.last().map(|step| step.edge.clone()).into_iter().collect();
            return Err(Misfit { mistake: Remark::new(self.kind_line, text), edges });
        }
        let mut end = self.end.clone();
        if end.kinds.is_empty() {
            end.kinds.clone_from(&arrival.kinds);
        }
        Ok(Watch {
            name: self.name.clone(),
            via,
            end,
            filter: filter(self.sieve.as_ref()),
            on_enter: self.on_enter,
            on_update: self.on_update,
            on_leave: self.on_leave,
        })
    }
}

impl StepDraft {
    /// Makes the step, which must be able to leave from an object at `here`.
    fn connect(&self, here: &End, edges: &[Arc<EdgeType>]) -> Result<Step, Remark> {
        let Some(edge) = find(edges, &self.edge, |edge| &edge.name) else {
            let names = edges.iter().map(|edge| &*edge.name);
            return Err(Remark::new(self.line, unknown("edge type", &self.edge, names)));
        };
        let step = Step { edge: edge.clone(), backwards: self.backwards, repeated: self.repeated };
        let departure = step.departure();
        if overlap(here, departure) {
            return Ok(step);
        }
        let (wants, has) = (list(&departure.kinds), list(&here.kinds));
        let mut text = format!("step `{self}` cannot connect: it leaves from {wants}, not {has}");
        if !step.arrival().kinds.is_empty() && overlap(here, step.arrival()) {
            let turned = Self { edge: self.edge.clone(), backwards: !self.backwards, ..*self };
            text += &format!("; did you mean `{turned}`?");
        }
        Err(Remark::new(self.line, text))
    }
}

impl fmt::Display for StepDraft {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let before = if self.backwards { "^" } else { "" };
        let after = if self.repeated { "+" } else { "" };
        write!(f, "{before}{}{after}", self.edge)
    }
}

fn filter(sieve: Option<&Sieve>) -> Filter {
    sieve.map_or(Filter::All, |sieve| Filter::Digest(sieve.id))
}

fn overlap(a: &End, b: &End) -> bool {
    a.kinds.is_empty() || a.kinds.iter().any(|kind| b.takes(kind))
}

fn list(kinds: &[Kind]) -> String {
    kinds.iter().map(Kind::to_string).collect::<Vec<_>>().join(" or ")
}
