//! One pass over the objects, which gathers all that lint needs from them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use wakegraph_protocol::ObjectRef;

use super::shared::SharedReads;
use crate::graph::{Budget, Cursor, Graph, KeyId, ObjectId, View};
use crate::model::{EdgeId, Key, Kind, Pick, Str};
use crate::rules::{Author, Controller, EdgeType, Rules, Watch};
use crate::state::Engine;
use crate::wake::reach::{Objects, Route};

pub(super) struct Survey {
    rules: Arc<Rules>,
    cursor: Cursor,
    /// The positions of the controllers for each kind.
    controllers: HashMap<Kind, Vec<usize>>,
    edges: HashMap<EdgeId, Arc<EdgeType>>,
    /// One for each controller.
    pub(super) tallies: Vec<Tally>,
    /// The edge types that users wrote.
    pub(super) edge_types: BTreeMap<EdgeId, (Arc<EdgeType>, Usage)>,
    /// The edge types that some watch follows.
    pub(super) followed: HashSet<EdgeId>,
    /// Those that users wrote only to say what restarts a workload. No other controller lacks them.
    pub(super) only_restarts: HashSet<EdgeId>,
    /// Keys that have been seen to pick nothing.
    barren: HashSet<KeyId>,
}

/// The most that has been seen of an edge type.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Usage {
    None,
    Sources,
    Edges,
}

/// What has been seen of a controller's objects.
#[derive(Default)]
pub(super) struct Tally {
    pub(super) clusters: BTreeSet<Str>,
    /// For each watch, whether it reaches anything.
    pub(super) reaches: Vec<bool>,
    pub(super) unfollowed: HashMap<(EdgeId, bool), Unfollowed>,
    pub(super) shared: SharedReads,
    /// Those of this step.
    fresh: Objects,
}

/// Edges of one type and direction that none of a controller's watches follows.
pub(super) struct Unfollowed {
    pub(super) edge_type: Arc<str>,
    pub(super) inwards: bool,
    /// The kinds at their other end.
    pub(super) kinds: HashSet<Kind>,
    /// How many objects have them.
    pub(super) count: u64,
    pub(super) example: ObjectRef,
    /// The object that was counted last.
    last: Option<ObjectId>,
}

impl Survey {
    pub(super) fn new(engine: &Engine) -> Self {
        let rules = &engine.rules;
        let mut controllers = HashMap::<_, Vec<_>>::default();
        for (position, rule) in rules.controllers().iter().enumerate() {
            rule.objects
                .kinds
                .iter()
                .for_each(|it| controllers.entry(it.clone()).or_default().push(position));
        }
        let tally = |it: &Arc<Controller>| Tally {
            reaches: vec![false; it.watches.len()],
            ..Tally::default()
        };
        let own = rules.edge_types().iter().filter(|edge| edge.author == Author::User);
        let followed_by = |restarts: bool| {
            let all = rules.controllers().iter().filter(|it| it.restart().is_some() == restarts);
            let steps = all.flat_map(|it| &it.watches).flat_map(|it| &it.via);
            steps.flat_map(|step| step.edges()).map(|edge| edge.id).collect::<HashSet<_>>()
        };
        let (restarts, wakes) = (followed_by(true), followed_by(false));
        let only_restarts = own.clone().map(|edge| edge.id);
        let only_restarts = only_restarts.filter(|id| restarts.contains(id) && !wakes.contains(id));
        Self {
            rules: rules.clone(),
            cursor: Cursor::default(),
            controllers,
            edges: rules.edge_types().iter().map(|edge| (edge.id, edge.clone())).collect(),
            tallies: rules.controllers().iter().map(tally).collect(),
            edge_types: own.map(|edge| (edge.id, (edge.clone(), Usage::None))).collect(),
            followed: restarts.union(&wakes).copied().collect(),
            only_restarts: only_restarts.collect(),
            barren: HashSet::default(),
        }
    }

    /// Reads some more objects, and says whether that was all.
    pub(super) fn step(&mut self, engine: &Engine, budget: &Budget) -> bool {
        let (graph, rules) = (&engine.graph, self.rules.clone());
        let mut cursor = std::mem::take(&mut self.cursor);
        let is_done = graph.resume_nodes(&mut cursor, budget, |object| {
            self.note_usage(graph, object, budget);
            for position in self.controllers.get(object.kind()).cloned().unwrap_or_default() {
                let controller = &rules.controllers()[position];
                budget.spend(1);
                if object.passes(&controller.objects) {
                    self.note_object(graph, position, controller, object, budget);
                }
            }
        });
        self.cursor = cursor;
        // One walk for all of a step's objects crosses each key once.
        for (controller, tally) in rules.controllers().iter().zip(&mut self.tallies) {
            let starts = std::mem::take(&mut tally.fresh);
            for (watch, reaches) in controller.watches.iter().zip(&mut tally.reaches) {
                // The pairs of a `match` may be too many to test. In doubt there is no finding.
                let mut edges = watch.via.iter().flat_map(|step| step.edges());
                let most = if edges.any(|it| graph.has_match(it.id)) { 4096 } else { usize::MAX };
                let walk = || Route { controller, watch }.forwards_within(graph, &starts, 0, most);
                *reaches = *reaches || walk().is_none_or(|reach| !reach.is_empty());
            }
        }
        is_done
    }

    fn note_usage(&mut self, graph: &Graph, source: View<'_>, budget: &Budget) {
        budget.spend(source.links().len() / 4);
        for link in source.links() {
            let key = graph.key(link.key);
            let Some((edge, usage)) = self.edge_types.get_mut(&key.edge) else { continue };
            if *usage == Usage::Edges || self.barren.contains(&link.key) {
                continue;
            }
            let (mut targets, mut others) = (0, 0);
            // One target is enough, and a selector may have very many.
            let (mut cursor, mut is_done) = (Cursor::default(), false);
            while others == 0 && !is_done {
                is_done = graph.resume_picked(key, &mut cursor, &Budget::new(16), |target| {
                    targets += usize::from(target.passes(&edge.to));
                    others += usize::from(target.passes(&edge.to) && target.id != source.id);
                });
                budget.spend(if is_done { 1 } else { 16 });
            }
            *usage = if others > 0 { Usage::Edges } else { Usage::Sources };
            self.barren.extend((targets == 0).then_some(link.key));
        }
    }

    fn note_object(
        &mut self,
        graph: &Graph,
        position: usize,
        controller: &Controller,
        object: View<'_>,
        budget: &Budget,
    ) {
        let tally = &mut self.tallies[position];
        tally.fresh.push(object.id);
        tally.shared.note(graph, controller, object, budget);
        if !tally.clusters.contains(object.cluster()) {
            tally.clusters.insert(object.cluster().into());
        }
        // Its watches choose what restarts a workload, so what they leave out is meant to be.
        if controller.restart().is_some() {
            return;
        }
        let mut coverage = Coverage { graph, controller, object, reaches: HashMap::default() };
        for key in object.links().iter().map(|link| graph.key(link.key)) {
            if let Some(edge) = self.edges.get(&key.edge)
                && !self.only_restarts.contains(&edge.id)
                && wants_watch(controller, edge, &key.kind)
                && !coverage.covers(key)
            {
                tally.note((key.edge, false), &edge.name, object, &key.kind);
            }
        }
        let walked = coverage.reaches.values().map(|reach| WALK + reach.len());
        budget.spend(object.links().len() + walked.sum::<usize>());

        let unused = self.edge_types.values().filter(|(edge, _)| !self.followed.contains(&edge.id));
        for (edge, _) in unused.filter(|(edge, _)| object.passes(&edge.to)) {
            budget.spend(1);
            // A key whose `match` is left untested has no sources of its own, and is not counted.
            graph.picking_within(edge.id, object, &Budget::step(), |found| {
                let key = found.key();
                budget.spend(1);
                if let Some(source) = graph.sources(key).find(|&id| id != object.id) {
                    tally.note((edge.id, true), &edge.name, object, graph.view(source).kind());
                }
            });
        }
    }
}

/// An edge type that nobody asked for wants a watch only if it is surely a dependency, and the
/// user has not said in one of their own how the controller depends on that kind.
fn wants_watch(controller: &Controller, edge: &EdgeType, target: &Kind) -> bool {
    let steps = controller.watches.iter().flat_map(|it| &it.via).filter(|it| !it.backwards);
    let mut followed = steps.flat_map(|step| step.edges_into(target));
    matches!(edge.author, Author::Builtin | Author::User)
        || !(edge.makes || edge.is_unsure || followed.any(|it| it.author == Author::User))
}

/// The work of a walk, besides what it reaches.
const WALK: usize = 16;

impl Tally {
    fn note(&mut self, way: (EdgeId, bool), edge_type: &Arc<str>, object: View<'_>, other: &Kind) {
        let unfollowed = self.unfollowed.entry(way).or_insert_with(|| Unfollowed {
            edge_type: edge_type.clone(),
            inwards: way.1,
            kinds: HashSet::default(),
            count: 0,
            example: object.to_ref(),
            last: None,
        });
        unfollowed.kinds.insert(other.clone());
        unfollowed.count += u64::from(unfollowed.last.replace(object.id) != Some(object.id));
    }
}

/// Which of one object's targets can wake it.
struct Coverage<'a> {
    graph: &'a Graph,
    controller: &'a Controller,
    object: View<'a>,
    /// By watch, those that have been needed.
    reaches: HashMap<usize, Objects>,
}

impl Coverage<'_> {
    fn covers(&mut self, key: &Key) -> bool {
        let Self { graph, controller, object, .. } = *self;
        let starts_with = |watch: &Watch| {
            let first = &watch.via[0];
            let goes_on = watch.via.len() > 1 || first.repeated;
            first.follows(key.edge) && !first.backwards && (goes_on || watch.end.takes(&key.kind))
        };
        let is_reported = |&reported: &KeyId| {
            let it = graph.key(reported);
            (&it.kind, &it.cluster, &it.namespaces, &it.pick)
                == (&key.kind, &key.cluster, &key.namespaces, &key.pick)
        };
        if controller.watches.iter().any(starts_with)
            || graph.report(object.id, controller.reported).iter().any(is_reported)
        {
            return true;
        }
        // A name has one target, or one in each cluster. Anything else could have too many to try.
        let mut targets = Objects::new();
        if matches!(key.pick, Pick::Name(_)) {
            graph.picked(key, |target| targets.push(target.id));
        }
        if targets == [object.id] {
            return true;
        }
        let mut candidates =
            controller.watches.iter().enumerate().filter(|it| it.1.end.takes(&key.kind));
        candidates.any(|(position, watch)| {
            let last = &watch.via[watch.via.len() - 1];
            let is_alike = last.follows(key.edge) && !last.backwards;
            // A target that is absent, or that a `where` keeps out for now, is in no reach.
            if targets.is_empty() || !targets.iter().all(|&id| graph.view(id).passes(&watch.end)) {
                return is_alike;
            }
            let walk = || Route { controller, watch }.forwards(graph, &[object.id], 0);
            let reach = self.reaches.entry(position).or_insert_with(walk);
            targets.iter().all(|id| reach.binary_search(id).is_ok())
        })
    }
}
