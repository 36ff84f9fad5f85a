//! Edges that a watch's path lacks only because of an end of their type, or its `match`.

use wakegraph_protocol::Obstacle;

use super::obstacles::{Side, Test, Watching};
use super::trace::Trace;
use super::walk::Walk;
use crate::graph::View;
use crate::model::Pick;
use crate::query::fields;
use crate::query::inquiry::{Bodies, Stored};
use crate::rules::{EdgeType, Rules, Target};
use crate::state::Engine;

/// How many pairs of objects are tried at one step, and how many bodies are read for a controller.
const MAX_PAIRS: usize = 4096;
const MAX_DOUBTS: usize = 16;

/// A source that may be no source because of `from`. It then has no links, so only its body can
/// say whether it would have picked the target.
pub(super) struct Doubt {
    edge_type: String,
    source: Stored,
    target: Target,
    /// What stands in the way if so.
    obstacle: Obstacle,
    /// That is the `where`, whose verdict is not kept either.
    blames_where: bool,
}

impl Doubt {
    pub(super) fn settle(self, rules: &Rules, bodies: Bodies) -> Option<Obstacle> {
        let is_false =
            rules.would_link(&self.edge_type, &self.source.read(bodies)?, &self.target)?;
        (is_false || !self.blames_where).then_some(self.obstacle)
    }
}

/// Looks at each step for an edge that would join the walks from the two ends.
pub(super) fn find(
    engine: &Engine,
    watching: Watching,
    [near, far]: [&Walk; 2],
    trace: &mut Trace,
) {
    for (index, step) in watching.watch().via.iter().enumerate() {
        let departures = near.at(index).chain(near.at(index + 1).filter(|_| step.repeated));
        let arrivals: Vec<_> = far.at(index + 1).take(MAX_PAIRS).collect();
        let pairs = departures.flat_map(|here| arrivals.iter().map(move |&there| (here, there)));
        let pairs = pairs.take(MAX_PAIRS).filter(|(here, there)| here.id != there.id);
        let legs = pairs.flat_map(|it| step.edges_leaving(it.0.kind()).map(move |edge| (it, edge)));
        for ((here, there), edge) in legs {
            let (source, target) = if step.backwards { (there, here) } else { (here, there) };
            if !edge.from.takes(source.kind()) || !edge.to.takes(target.kind()) {
                continue;
            }
            if let Some(test) = refused_target(engine, edge, source, target) {
                return trace.obstacles.push(watching.outside(edge, Side::To, test, target));
            }
            if is_rejected(engine, edge, source, target) {
                return trace.obstacles.push(watching.rejects(edge, source, target));
            }
            if let Some(test) =
                refused_source(engine, edge, source).filter(|_| trace.doubts.len() < MAX_DOUBTS)
            {
                trace.doubts.push(Doubt {
                    edge_type: edge.name.to_string(),
                    source: Stored::of(source),
                    target: fields::target(engine, &target.to_ref()),
                    obstacle: watching.outside(edge, Side::From, test, source),
                    blames_where: test == Test::Where,
                });
            }
        }
    }
}

/// The test of `to` that keeps `source` from having an edge to `target`.
fn refused_target(engine: &Engine, edge: &EdgeType, source: View, target: View) -> Option<Test> {
    let test = Test::failed(&edge.to, target)?;
    let mut keys = source.links().iter().map(|link| engine.graph.key(link.key));
    // An object that is not at the end offers no join values, so any of them might have matched.
    keys.any(|key| {
        key.edge == edge.id
            && (matches!(key.pick, Pick::Value(_)) || engine.graph.picks(key, target))
    })
    .then_some(test)
}

/// Whether only the `match` keeps `source` from having an edge to `target`.
fn is_rejected(engine: &Engine, edge: &EdgeType, source: View, target: View) -> bool {
    let graph = &engine.graph;
    let keys = source.links().iter().map(|link| graph.key(link.key));
    let mut keys = keys.filter(|key| key.edge == edge.id && graph.selects(key, target)).peekable();
    keys.peek().is_some() && !keys.any(|key| graph.accepts(key, target))
}

/// The test of `from` that may be why `source` has no links of this type.
fn refused_source(engine: &Engine, edge: &EdgeType, source: View) -> Option<Test> {
    let is_linked = source.links().iter().any(|link| engine.graph.key(link.key).edge == edge.id);
    Test::failed(&edge.from, source)
        .or(edge.from.condition.map(|_| Test::Where))
        .filter(|_| !is_linked)
}
