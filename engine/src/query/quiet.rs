//! The objects that a probe for late reactions may nudge.

use std::collections::BTreeSet;

use wakegraph_protocol::ObjectRef;

use super::inquiry::Inquiry;
use super::objects::{ObjectFilter, Scan};
use crate::graph::Budget;
use crate::model::{Error, Time};
use crate::state::Engine;

impl Engine {
    /// The first `limit` of the quiet objects that pass `filter`, and how many others pass it.
    /// Take a [`late_turn`](Self::late_turn) first, so that it sees the latest events.
    pub fn quiet_objects(
        &self,
        filter: &ObjectFilter,
        limit: usize,
        now: Time,
    ) -> Result<Inquiry<(Vec<ObjectRef>, u64)>, Error> {
        let mut scan = Scan::new(filter)?;
        let step =
            move |(quiet, all): &mut (BTreeSet<_>, u64), engine: &Engine, budget: &Budget| {
                scan.resume(&engine.graph, budget, |object| {
                    *all += 1;
                    budget.spend(object.links().len());
                    if engine.late.as_ref().is_some_and(|late| late.is_quiet(object, now)) {
                        quiet.insert(object.to_ref());
                    }
                    if quiet.len() > limit {
                        quiet.pop_last();
                    }
                })
            };
        Ok(Inquiry::new(Default::default(), step, |(quiet, all), _| {
            let skipped = all - quiet.len() as u64;
            (Vec::from_iter(quiet), skipped)
        }))
    }
}
