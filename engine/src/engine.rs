//! The engine: the graph, the rules and the queues, and what of them is not yet stored.

mod after;
mod audit;
mod delivery;
mod gaps;
mod grant;
mod ingest;
mod nudges;
mod persist;
mod positions;
mod races;
mod recovery;
mod redaction;
mod reports;
mod rule_change;

use std::collections::BTreeMap;
use std::sync::Arc;

use after::Paths;
pub(crate) use after::Received;
pub use audit::{Audit, Discrepancies, ObjectMeta};
pub use delivery::Take;
use foldhash::HashMap;
pub use grant::Grant;
pub(crate) use grant::LeaseId;
pub use ingest::Snapshot;
use persist::Unsaved;
pub use positions::Position;
pub(crate) use positions::{Span, Standing};
use races::RecentChanges;
use wakegraph_protocol::RuleFailures;

use crate::error::Error;
use crate::facts::Failure;
use crate::graph::{Collection, Graph, ObjectId, View};
use crate::heat::Heat;
use crate::history::History;
use crate::needs::ServedKinds;
use crate::queue::Queue;
use crate::rules::{Controller, RuleName, Rules};

/// All of the service's state but the objects' bodies.
///
/// A call changes memory only. Nothing that it returns may be shown to anyone until the records of
/// the next [`flush`](Self::flush) are durable.
#[derive(Debug)]
pub struct Engine {
    pub(crate) rules: Arc<Rules>,
    pub(crate) graph: Graph,
    /// One for each controller in `rules`.
    pub(crate) desks: BTreeMap<Arc<str>, Desk>,
    /// The collections from which an object or a snapshot has come.
    pub(crate) collections: HashMap<Collection, Received>,
    /// Grows whenever one of those is added.
    collections_seen: u64,
    /// How far each watch has come.
    standings: HashMap<Span, Standing>,
    pub(crate) served: ServedKinds,
    recent: RecentChanges,
    /// The rules or the served kinds have changed since the last `take_needs_changed`.
    pub(crate) rules_changed: bool,
    pub(crate) failures: HashMap<RuleName, RuleFailures>,
    pub(crate) heat: Heat,
    unsaved: Unsaved,
    /// Controllers deleted since the last `take_stirred`.
    dismissed: Vec<Arc<str>>,
    pub(crate) boot: u64,
    /// Leases granted since `boot`.
    leases: u64,
    /// How many of those were granted before some cluster was last found to have a new history.
    leases_before_rewind: u64,
}

/// A controller's rule and its work.
#[derive(Debug)]
pub(crate) struct Desk {
    pub(crate) rule: Arc<Controller>,
    pub(crate) queue: Queue,
    pub(crate) history: History,
    /// The fingerprint of the rule when its objects were last backfilled.
    backfilled: Option<u64>,
    /// Hashes of the disagreements in each object's last report, which do not count again.
    disputes: HashMap<ObjectId, Vec<u64>>,
    paths: Paths,
}

impl Desk {
    fn new(rule: Arc<Controller>, backfilled: Option<u64>) -> Self {
        Self {
            queue: Queue::new(rule.pacing),
            history: History::default(),
            rule,
            backfilled,
            disputes: HashMap::default(),
            paths: Paths::default(),
        }
    }

    /// The controller's objects.
    pub(crate) fn objects<'g>(&self, graph: &'g Graph) -> Vec<View<'g>> {
        let end = &self.rule.objects;
        let of_kind =
            end.kinds.iter().flat_map(|kind| graph.of_kind(kind, end.cluster.as_deref(), None));
        of_kind.filter(|object| object.passes(end)).collect()
    }
}

impl Engine {
    /// An empty engine with the built-in rules. `boot` goes into request ids, so it must never
    /// repeat for one store.
    pub fn new(boot: u64) -> Self {
        Self {
            rules: Rules::builtin(),
            graph: Graph::default(),
            desks: BTreeMap::new(),
            collections: HashMap::default(),
            collections_seen: 0,
            standings: HashMap::default(),
            served: ServedKinds::default(),
            recent: RecentChanges::default(),
            rules_changed: false,
            failures: HashMap::default(),
            heat: Heat::default(),
            unsaved: Unsaved::default(),
            dismissed: Vec::new(),
            boot,
            leases: 0,
            leases_before_rewind: 0,
        }
    }

    /// The rules in force.
    pub fn rules(&self) -> &Arc<Rules> {
        &self.rules
    }

    /// How many objects exist.
    pub fn object_count(&self) -> u64 {
        self.graph.existing()
    }

    /// The tables and indexes that are not empty, with their sizes.
    #[doc(hidden)]
    pub fn residue(&self) -> Vec<(&'static str, usize)> {
        let desks = self.desks.values();
        let own = [
            ("collections", self.collections.len()),
            ("positions", self.standings.len()),
            ("failures", self.failures.len()),
        ];
        (self.graph.sizes().chain(own))
            .chain(desks.flat_map(|it| {
                it.queue.sizes().into_iter().chain([("disputes", it.disputes.len())])
            }))
            .filter(|(_, size)| *size > 0)
            .collect()
    }

    pub(crate) fn desk(&self, controller: &str) -> Result<&Desk, Error> {
        let known = || self.desks.keys().map(|name| &**name);
        self.desks.get(controller).ok_or_else(|| Error::unknown("controller", controller, known()))
    }

    /// Frees the node of an absent object once no queue holds it.
    fn reap(&mut self, id: ObjectId) {
        if self.graph.get(id).is_some_and(|object| !object.exists())
            && !self.desks.values().any(|desk| desk.queue.holds(id))
        {
            self.desks.values_mut().for_each(|desk| desk.queue.forget(id));
            self.graph.free(id);
            self.heat.forget(id);
            self.unsaved.shapes.insert(id);
        }
    }

    fn count_failures(&mut self, id: ObjectId, failures: Vec<Failure>) {
        for Failure { rule, message } in failures {
            let count = self.failures.get(&rule).map_or(0, |it| it.count) + 1;
            self.failures
                .insert(rule, RuleFailures::new(count, message, self.graph.view(id).to_ref()));
        }
    }
}

/// The desk of a controller that is known to exist. Takes the map alone, so that the caller can
/// read the graph meanwhile.
fn desk_mut<'d>(desks: &'d mut BTreeMap<Arc<str>, Desk>, controller: &str) -> &'d mut Desk {
    desks.get_mut(controller).expect("every controller has a desk")
}
