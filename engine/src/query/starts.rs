//! When an operator's containers started, as far as Pods show it.

use std::time::SystemTime;

use super::inquiry::{Inquiry, Stored};
use super::objects::{ObjectFilter, Scan};
use crate::graph::Budget;
use crate::late::Reaction;
use crate::model::{Error, Time};
use crate::rules::path::Path;
use crate::state::Engine;

const MOST_PODS: usize = 256;

impl Engine {
    /// When the containers started of the Pods that may run the operator of `reaction`.
    pub fn operator_starts(&self, reaction: &Reaction) -> Result<Inquiry<Vec<Time>>, Error> {
        let mut scan = Scan::new(&ObjectFilter {
            cluster: Some(reaction.object.cluster.clone()),
            kind: Some(wakegraph_protocol::GroupKind::new("", "Pod")),
            ..ObjectFilter::default()
        })?;
        let reaction = reaction.clone();
        let step = move |pods: &mut Vec<Stored>, engine: &Engine, budget: &Budget| {
            scan.resume(&engine.graph, budget, |pod| {
                if pods.len() < MOST_PODS && reaction.may_be_by(pod.name()) {
                    pods.push(Stored::of(pod));
                }
            })
        };
        Ok(Inquiry::new(Vec::new(), step, |pods, bodies| {
            let path = Path::parse("status.containerStatuses[].state.running.startedAt");
            let (path, mut starts) = (path.expect("it is a path"), Vec::new());
            for pod in pods.iter().filter_map(|it| it.read(bodies)) {
                path.each(&pod.document, &mut |it| starts.extend(it.as_str().and_then(time)));
            }
            starts
        }))
    }
}

fn time(text: &str) -> Option<Time> {
    let time = humantime::parse_rfc3339(text).ok()?;
    time.duration_since(SystemTime::UNIX_EPOCH).ok().map(Time::from_unix)
}
