//! Copying the objects that some changes can concern.
//!
//! A watch's path through changed objects, in any state that the changes pass through, consists of
//! stretches that start at a changed object and then use only stored edges. So it is enough to copy
//! what each watch reaches, in both directions, from the stored and the proposed shape of each
//! changed object. A key is crossed once for each remaining path, however many objects share it.
//! On the way to sources no `match` is tested: that is left to the trial, which keeps nobody waiting.

use std::collections::{BTreeSet, LinkedList};
use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use foldhash::HashMap;
use foldhash::quality::RandomState;

use super::Trial;
use crate::graph::{Budget, Cursor, Graph, ObjectId, View};
use crate::model::{EdgeId, Facts, Identity, Key, Kind, Namespaces, Pick, Shape, State};
use crate::rules::{Rules, Step};
use crate::state::Engine;

pub(crate) struct Neighbourhood {
    rules: Arc<Rules>,
    /// Also copy the other end of every edge of a changed object, whether or not a watch follows it.
    with_edges: bool,
    /// The steps that are left of some path. Equal remainders share one entry.
    paths: Paths,
    /// For each kind, the paths that start at a changed object of it.
    starts: HashMap<Kind, Arc<[usize]>>,
    crossings: Vec<Crossing>,
    /// The Namespaces whose labels may change.
    namespaces: Vec<Identity>,
    /// The proposed keys that have a `namespaceSelector`.
    selecting: BTreeSet<Key>,
    /// Hashes of what has been queued or copied. A tree, because growing a table is one long pause.
    seen: BTreeSet<u64>,
    hasher: RandomState,
    /// A list for the same reason: to grow, a vector of a hub's dependents would copy tens of MiB.
    objects: LinkedList<Copied>,
    /// The engine of the trial, with an empty graph.
    engine: Engine,
}

struct Copied {
    id: ObjectId,
    identity: Identity,
    facts: (State, Shape),
    reports: Vec<(EdgeId, Vec<Key>)>,
}

/// The objects on one side of a key, still to be copied.
struct Crossing {
    key: Key,
    /// Its sources rather than its targets.
    inwards: bool,
    then: Then,
    cursor: Cursor,
}

/// What to do from each object that a crossing finds.
#[derive(Clone, Copy, Hash)]
enum Then {
    Stop,
    /// The crossing was the first step of this path.
    Continue(usize),
    /// Its edges may change, so it counts as a changed object.
    Start,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Path {
    /// The first step's edge types, as [`Paths::steps`] has them.
    edges: u64,
    inwards: bool,
    repeated: bool,
    rest: Option<usize>,
}

#[derive(Default)]
struct Paths {
    all: Vec<Path>,
    ids: HashMap<Path, usize>,
    /// By a hash of its edge types, where one such step is: its controller, watch and index.
    steps: HashMap<u64, [usize; 3]>,
}

impl Paths {
    /// The path that takes `step`, or its reverse, and then `rest`.
    fn prepend(&mut self, step: &Step, reversed: bool, rest: Option<usize>) -> usize {
        let (edges, inwards) = (step.fingerprint(), step.backwards != reversed);
        let path = Path { edges, inwards, repeated: step.repeated, rest };
        *self.ids.entry(path).or_insert_with(|| {
            self.all.push(path);
            self.all.len() - 1
        })
    }

    /// The paths from an object of `kind`, at any position of any watch, to either end.
    fn starting_at(&mut self, rules: &Rules, kind: &Kind) -> Arc<[usize]> {
        let mut starts = BTreeSet::new();
        let controllers = rules.controllers().iter().enumerate();
        let watches =
            controllers.flat_map(|(at, it)| (0..it.watches.len()).map(move |it| (at, it)));
        for (controller, number) in watches {
            let watch = &rules.controllers()[controller].watches[number];
            let steps = watch.via.iter().enumerate();
            self.steps.extend(steps.map(|(at, it)| (it.fingerprint(), [controller, number, at])));
            let (mut onward, mut back) = (None, None);
            for step in watch.via.iter().rev() {
                onward = Some(self.prepend(step, false, onward));
                starts.extend(onward.filter(|_| step.departure().takes(kind)));
            }
            for step in &watch.via {
                back = Some(self.prepend(step, true, back));
                starts.extend(back.filter(|_| step.arrival().takes(kind)));
            }
        }
        starts.into_iter().collect()
    }
}

impl Neighbourhood {
    pub(crate) fn new(live: &Engine, with_edges: bool) -> Self {
        let mut engine = Engine::new(live.boot);
        engine.rules = live.rules.clone();
        engine.graph.set_matchers(live.rules.matchers());
        engine.graph.set_wall_clock(live.graph.wall_clock());
        if with_edges {
            engine.collections.clone_from(&live.collections);
        }
        Self {
            rules: live.rules.clone(),
            with_edges,
            paths: Paths::default(),
            starts: HashMap::default(),
            crossings: Vec::new(),
            namespaces: Vec::new(),
            selecting: BTreeSet::new(),
            seen: BTreeSet::new(),
            hasher: RandomState::default(),
            objects: LinkedList::new(),
            engine,
        }
    }

    /// Copies an object that stays as it is.
    pub(crate) fn add_object(&mut self, graph: &Graph, object: &Identity, budget: &Budget) {
        budget.spend(1);
        graph.find(object).into_iter().for_each(|it| self.copy(graph, it, budget));
    }

    /// Notes that `object` is to get `facts`, or to be deleted.
    pub(crate) fn add_change(
        &mut self,
        graph: &Graph,
        object: &Identity,
        facts: Option<&Facts>,
        budget: &Budget,
    ) {
        budget.spend(1);
        let stored = graph.find(object).filter(|it| it.exists());
        if let Some(stored) = stored {
            self.copy(graph, stored, budget);
            self.start(graph, stored, budget);
        }
        if stored.zip(facts).is_some_and(|(stored, facts)| stored.has_shape(&facts.shape)) {
            return;
        }
        self.namespaces.extend(object.kind.is_core("Namespace").then(|| object.clone()));
        let Some(Facts { state, shape, .. }) = facts else { return };
        let keys = shape.links.iter().map(|link| &link.key);
        self.selecting
            .extend(keys.filter(|it| matches!(it.namespaces, Namespaces::Selected(_))).cloned());

        // Lookups take a view, which takes a graph.
        let mut alone = Graph::default();
        let id = alone.add(object, None);
        alone.put(id, Some((state.clone(), shape.clone())));
        budget.spend(8 + 2 * shape.links.len());
        self.copy_namespace(graph, alone.view(id), budget);
        self.start(graph, alone.view(id), budget);
    }

    /// Copies more objects, and says whether that was all. Add every change first.
    pub(crate) fn step(&mut self, graph: &Graph, budget: &Budget) -> bool {
        while budget.take() {
            if let Some(Crossing { key, inwards, then, mut cursor }) = self.crossings.pop() {
                let mut arrive = |object| self.arrive(graph, object, then, budget);
                let is_done = match inwards {
                    true => graph.resume_sources(&key, &mut cursor, budget, |it, _| arrive(it)),
                    false => graph.resume_picked(&key, &mut cursor, budget, arrive),
                };
                if !is_done {
                    self.crossings.push(Crossing { key, inwards, then, cursor });
                }
            } else if let Some(namespace) = self.namespaces.pop() {
                self.cross_namespace_selectors(graph, &namespace, budget);
            } else {
                return true;
            }
        }
        false
    }

    /// Builds the copy. This needs no engine.
    pub(crate) fn into_trial(self) -> Trial {
        let (originals, wakes) = Default::default();
        let mut trial = Trial { engine: self.engine, originals, wakes };
        for Copied { id: original, identity, facts, reports } in self.objects {
            let id = trial.node(&identity);
            trial.originals.insert(id.0, original.0);
            trial.engine.graph.put(id, Some(facts));
            for (edge, keys) in reports {
                trial.engine.graph.put_report(id, edge, keys);
            }
        }
        trial
    }

    fn arrive(&mut self, graph: &Graph, object: View<'_>, then: Then, budget: &Budget) {
        self.copy(graph, object, budget);
        match then {
            Then::Stop => {}
            Then::Continue(path) => {
                let Path { repeated, rest, .. } = self.paths.all[path];
                for path in repeated.then_some(path).into_iter().chain(rest) {
                    self.follow(graph, object, path, budget);
                }
            }
            Then::Start => self.start(graph, object, budget),
        }
    }

    /// Queues the crossings from one shape of a changed object.
    fn start(&mut self, graph: &Graph, object: View<'_>, budget: &Budget) {
        let (rules, kind) = (self.rules.clone(), object.kind());
        let starts = self.starts.entry(kind.clone()).or_insert_with(|| {
            budget.spend(rules.controllers().len());
            self.paths.starting_at(&rules, kind)
        });
        for &path in starts.clone().iter() {
            self.follow(graph, object, path, budget);
        }

        let has_reports = graph.reporters().next().is_some();
        let reported = rules.controllers().iter().filter(|_| has_reports).map(|it| it.reported);
        let with_edges = self.with_edges;
        let declared = rules.edge_types().iter().filter(|it| with_edges && it.to.takes(kind));
        budget.spend(rules.edge_types().len() / 64);
        for edge in reported.chain(declared.map(|it| it.id)) {
            budget.spend(1);
            graph.selecting(edge, object, |key| {
                let key = graph.key(key);
                self.cross(key, true, Then::Stop, budget);
                // A name dangles only if no other cluster or namespace has an object of it.
                if matches!(key.pick, Pick::Name(_)) {
                    self.cross(key, false, Then::Stop, budget);
                }
            });
        }
        for (key, _) in object.keys().filter(|_| with_edges) {
            self.cross(key, false, Then::Stop, budget);
        }
    }

    fn follow(&mut self, graph: &Graph, object: View<'_>, path: usize, budget: &Budget) {
        let Path { edges, inwards, .. } = self.paths.all[path];
        let (rules, [controller, watch, index]) = (self.rules.clone(), self.paths.steps[&edges]);
        let step = &rules.controllers()[controller].watches[watch].via[index];
        budget.spend(1);
        let mut cross = |key: &Key| self.cross(key, inwards, Then::Continue(path), budget);
        if inwards {
            for edge in step.edges_into(object.kind()) {
                graph.selecting(edge.id, object, |key| cross(graph.key(key)));
            }
        } else {
            object.keys().filter(|(key, _)| step.follows(key.edge)).for_each(|(key, _)| cross(key));
        }
    }

    /// A Namespace's labels make and break the edges from these keys to the objects in it.
    fn cross_namespace_selectors(&mut self, graph: &Graph, namespace: &Identity, budget: &Budget) {
        let proposed = std::mem::take(&mut self.selecting);
        let keys = graph
            .selecting_namespaces(&namespace.cluster)
            .map(|key| graph.key(key))
            .chain(&proposed);
        for key in keys.filter(|it| it.cluster.as_ref().is_none_or(|it| *it == namespace.cluster)) {
            let cluster = Some(namespace.cluster.clone());
            let inside = Namespaces::One(namespace.name.as_str().into());
            let narrowed = Key { cluster, namespaces: inside, ..key.clone() };
            self.cross(&narrowed, false, Then::Start, budget);
            self.cross(key, true, Then::Start, budget);
        }
        self.selecting = proposed;
    }

    fn cross(&mut self, key: &Key, inwards: bool, then: Then, budget: &Budget) {
        budget.spend(1);
        // A named target that a `match` rejects is needed too, or the name would seem to dangle.
        let named = key.source().filter(|_| matches!(key.pick, Pick::Name(_)));
        let unqualified = named.map(|_| key.unqualified());
        let key = unqualified.as_ref().unwrap_or(key);
        if self.is_new((key, inwards, then)) {
            let cursor = Cursor::default();
            self.crossings.push(Crossing { key: key.clone(), inwards, then, cursor });
        }
    }

    fn copy(&mut self, graph: &Graph, object: View<'_>, budget: &Budget) {
        let name = (object.collection(), object.namespace(), object.name());
        let Some(state) = object.state().filter(|_| self.is_new(name)) else { return };
        let keys = |ids: &[_]| ids.iter().map(|&key| graph.key(key).clone()).collect();
        self.objects.push_back(Copied {
            id: object.id,
            identity: object.identity(),
            facts: (state.clone(), object.shape()),
            reports: graph.reports(object.id).map(|(edge, ids)| (edge, keys(ids))).collect(),
        });
        budget.spend(4 + object.links().len());
        self.copy_namespace(graph, object, budget);
    }

    /// A `namespaceSelector` reads the Namespace of each object that it may pick.
    fn copy_namespace(&mut self, graph: &Graph, object: View<'_>, budget: &Budget) {
        let (cluster, name) = (object.cluster(), object.namespace());
        if !name.is_empty() && self.is_new((cluster, name)) {
            let namespace = Identity::new(cluster, Kind::new("", "Namespace"), "", name);
            graph.find(&namespace).into_iter().for_each(|it| self.copy(graph, it, budget));
        }
    }

    fn is_new(&mut self, item: impl Hash) -> bool {
        self.seen.insert(self.hasher.hash_one(item))
    }
}
