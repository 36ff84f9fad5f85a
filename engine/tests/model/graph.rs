//! Edges and reaches, worked out from nothing by trying every pair of objects.

use std::collections::{BTreeMap, BTreeSet};

use wakegraph_protocol::{self as wire, TargetState};

use crate::objects::{Body, Id, Kind, Mention, NAMESPACE, Object, Reference, Selector, Text};
use crate::rules::{
    Controller, EdgeType, End, Namespaces, Pick, Read, Search, Step, Targets, Watch,
};

/// All that decides the graph.
#[derive(Clone, Default)]
pub(crate) struct World {
    pub(crate) edge_types: BTreeMap<Text, EdgeType>,
    pub(crate) controllers: BTreeMap<Text, Controller>,
    pub(crate) objects: BTreeMap<Id, Object>,
    pub(crate) reports: BTreeMap<(Text, Id), Vec<Read>>,
    /// The entries of those that did not read what the graph held, which no filter applies to.
    pub(crate) exempt: BTreeMap<(Text, Id), Vec<Read>>,
    /// The kinds of which an object or a snapshot has come from a cluster.
    pub(crate) known: BTreeSet<(Text, Kind)>,
}

/// The edges of one type out of one object, each with whether it is optional.
#[derive(Default)]
pub(crate) struct Edges {
    pub(crate) present: BTreeMap<Id, bool>,
    pub(crate) absent: BTreeMap<Id, bool>,
}

/// What one watch sees from one object.
#[derive(Default)]
pub(crate) struct Dependents {
    pub(crate) reach: BTreeSet<Id>,
    /// The objects from which the path may go on.
    pub(crate) middle: BTreeSet<Id>,
    /// The absent targets of the first step.
    pub(crate) absent: BTreeSet<Id>,
}

/// What each of one controller's objects sees.
pub(crate) struct View {
    pub(crate) watches: Vec<Dependents>,
    pub(crate) reported: BTreeSet<Id>,
    /// Those of them whose every change counts.
    pub(crate) unfiltered: BTreeSet<Id>,
}

pub(crate) type Views = BTreeMap<(Text, Id), View>;

type Graph = BTreeMap<Text, Vec<(Id, Edges)>>;

impl World {
    pub(crate) fn body(&self, id: Id) -> Option<&Body> {
        self.objects.get(&id).map(|object| &object.body)
    }

    pub(crate) fn is_object_of(&self, controller: &str, id: Id) -> bool {
        let found = self.controllers.get(controller).zip(self.body(id));
        found.is_some_and(|(controller, body)| controller.objects.holds(id, body))
    }

    pub(crate) fn is_known(&self, target: Id) -> bool {
        let same_cluster = |cluster| target.cluster == "*" || target.cluster == cluster;
        self.known.iter().any(|&(cluster, kind)| kind == target.kind && same_cluster(cluster))
    }

    pub(crate) fn views(&self) -> Views {
        let graph = self.graph();
        let mut views = Views::new();
        for (&name, controller) in &self.controllers {
            for &id in self.objects.keys().filter(|&&id| self.is_object_of(name, id)) {
                let watches = controller.watches.iter().map(|w| self.look(&graph, w, id)).collect();
                let found =
                    |reads| BTreeSet::from_iter(self.reported(reads, id).present.into_keys());
                let reported = found(self.reports.get(&(name, id)));
                let mut unfiltered = found(self.exempt.get(&(name, id)));
                unfiltered
                    .extend(reported.iter().filter(|it| controller.filters(it.kind).count() == 0));
                views.insert((name, id), View { watches, reported, unfiltered });
            }
        }
        views
    }

    /// Every edge, as queries show it.
    pub(crate) fn edges(&self) -> BTreeSet<wire::Edge> {
        let ruled = self.graph().into_iter().flat_map(|(name, sources)| {
            sources.into_iter().map(move |(from, edges)| (name.to_owned(), from, edges))
        });
        let reported = self.reports.iter().map(|(&(controller, from), reads)| {
            (format!("reported:{controller}"), from, self.reported(Some(reads), from))
        });
        let state = |to| match (self.objects.contains_key(&to), self.is_known(to)) {
            (true, _) => TargetState::Present,
            (false, true) => TargetState::Missing,
            (false, false) => TargetState::Unknown,
        };
        let mut all = BTreeSet::new();
        for (name, from, edges) in ruled.chain(reported) {
            all.extend(edges.present.into_iter().chain(edges.absent).map(|(to, optional)| {
                wire::Edge::new(from.to_ref(), to.to_ref(), name.clone(), state(to), optional)
            }));
        }
        all
    }

    fn graph(&self) -> Graph {
        let sources = |rule: &EdgeType| {
            let at_from = self.objects.iter().filter(|&(&id, o)| rule.from.holds(id, &o.body));
            at_from.map(|(&id, object)| (id, self.targets(rule, id, &object.body))).collect()
        };
        self.edge_types.iter().map(|(&name, rule)| (name, sources(rule))).collect()
    }

    fn targets(&self, rule: &EdgeType, from: Id, source: &Body) -> Edges {
        let mut edges = Edges::default();
        if rule.each && matches!(rule.targets, Targets::Search(..)) {
            for (selector, space) in source.peers() {
                let (selectors, spaces) = (vec![selector], Vec::from_iter(space));
                let alone = Body { selectors, spaces, ..source.clone() };
                edges.present.extend(self.candidates(rule, from, &alone).present);
            }
        } else {
            edges = self.candidates(rule, from, source);
        }
        edges.present.retain(|&to, _| {
            rule.pairs.is_none_or(|it| it.keeps((from, source), (to, &self.objects[&to].body)))
        });
        edges
    }

    fn candidates(&self, rule: &EdgeType, from: Id, source: &Body) -> Edges {
        let mut edges = Edges::default();
        let (mentions, split, home, optional) = match rule.targets {
            Targets::Owners => (&source.owners, false, None, false),
            Targets::Ref { split, at_home, optional } => {
                (&source.refs, split, source.home.filter(|_| at_home), optional)
            }
            Targets::Search(search, namespaces) => {
                let spaces = match namespaces {
                    Namespaces::Own => &[][..],
                    Namespaces::All => &[Selector::Everything],
                    Namespaces::Selected => &source.spaces,
                };
                let cluster = rule.to.cluster.unwrap_or(from.cluster);
                for (&to, Object { body, .. }) in &self.objects {
                    let at_to = rule.to.takes(to.kind) && rule.to.passes(to, body);
                    let in_sight = (cluster == "*" || cluster == to.cluster)
                        && self.in_namespaces(from.namespace, spaces, to);
                    if to != from && at_to && in_sight && finds(search, source, to, body) {
                        edges.present.insert(to, false);
                    }
                }
                return edges;
            }
        };
        for &mention in mentions {
            let reference = reference(mention, split);
            if let Some(named) = named(&reference, &rule.to, from, home) {
                self.add_named(&mut edges, from, named, &rule.to, optional || reference.optional);
            }
        }
        edges
    }

    fn in_namespaces(&self, own: Text, spaces: &[Selector], to: Id) -> bool {
        if to.namespace.is_empty() || spaces.contains(&Selector::Everything) {
            return true;
        }
        if spaces.is_empty() {
            return own.is_empty() || own == to.namespace;
        }
        let namespace = self.body(Id::new(to.cluster, NAMESPACE, "", to.namespace));
        namespace.is_some_and(|body| spaces.iter().any(|selector| selector.matches(body)))
    }

    /// The existing objects that a name stands for.
    pub(crate) fn answering_to(&self, named: Id) -> impl Iterator<Item = (Id, &Object)> {
        self.objects.iter().map(|(&id, object)| (id, object)).filter(move |(id, _)| {
            let uncompared = named.namespace.is_empty() || id.namespace.is_empty();
            (id.name, id.kind) == (named.name, named.kind)
                && (named.cluster == "*" || named.cluster == id.cluster)
                && (uncompared || named.namespace == id.namespace)
        })
    }

    fn add_named(&self, edges: &mut Edges, from: Id, named: Id, end: &End, optional: bool) {
        if self.answering_to(named).next().is_none() {
            *edges.absent.entry(named).or_insert(true) &= optional;
        }
        for (to, object) in self.answering_to(named) {
            if to != from && end.passes(to, &object.body) {
                *edges.present.entry(to).or_insert(true) &= optional;
            }
        }
    }

    fn reported(&self, reads: Option<&Vec<Read>>, from: Id) -> Edges {
        let mut edges = Edges::default();
        for read in reads.into_iter().flatten() {
            let place = place_of(read, from);
            let Pick::Labels(selector) = read.pick else {
                self.add_named(&mut edges, from, place, &End::default(), false);
                continue;
            };
            for (&to, object) in &self.objects {
                let in_place = (to.cluster, to.kind) == (place.cluster, place.kind)
                    && self.in_namespaces(place.namespace, &[], to);
                if to != from && in_place && selector.matches(&object.body) {
                    edges.present.insert(to, false);
                }
            }
        }
        edges
    }

    fn look(&self, graph: &Graph, watch: &Watch, from: Id) -> Dependents {
        let mut dependents = Dependents::default();
        let mut here = BTreeSet::from([from]);
        for (index, step) in watch.via.iter().enumerate() {
            here = follow(graph, step, &here);
            let mut size = 0;
            while step.repeated && here.len() > size {
                size = here.len();
                here.extend(follow(graph, step, &here));
            }
            if step.repeated || index + 1 < watch.via.len() {
                dependents.middle.extend(&here);
            }
        }
        here.retain(|&id| id != from && watch.end.holds(id, &self.objects[&id].body));
        dependents.reach = here;

        let first = watch.via[0];
        let own = graph[first.edge].iter().filter(|(id, _)| *id == from && !first.backwards);
        dependents.absent.extend(own.flat_map(|(_, edges)| edges.absent.keys()));
        dependents
    }
}

fn follow(graph: &Graph, step: &Step, here: &BTreeSet<Id>) -> BTreeSet<Id> {
    let pairs = graph[step.edge]
        .iter()
        .flat_map(|(from, edges)| edges.present.keys().map(move |to| (*from, *to)));
    pairs
        .map(|(from, to)| if step.backwards { (to, from) } else { (from, to) })
        .filter_map(|(start, end)| here.contains(&start).then_some(end))
        .collect()
}

fn finds(search: Search, source: &Body, to: Id, target: &Body) -> bool {
    let wanted = |text: Text| !text.is_empty() && source.wants.iter().any(|w| w.text() == text);
    match search {
        Search::Selector => source.selectors.iter().any(|selector| selector.matches(target)),
        Search::JoinOffers => target.offers.iter().any(|offer| wanted(offer.text())),
        Search::JoinName => wanted(to.name),
        Search::All => true,
    }
}

fn reference(mention: Mention, split: bool) -> Reference {
    match mention {
        Mention::Map(reference) => reference,
        Mention::Text(text) => match text.split_once('/').filter(|_| split) {
            Some((namespace, name)) => {
                Reference { name, namespace: Some(namespace), ..Reference::default() }
            }
            None => Reference { name: text, ..Reference::default() },
        },
    }
}

/// What a reference names, once its defaults are filled in.
fn named(reference: &Reference, to: &End, from: Id, home: Option<Text>) -> Option<Id> {
    let kind = match reference.kind {
        None => *to.kinds.first()?,
        Some((kind, stated)) if stated || to.kinds.contains(&kind) => kind,
        Some((kind, _)) => Kind { group: "", ..kind },
    };
    let cluster = reference.cluster.or(to.cluster).unwrap_or(from.cluster);
    let namespace = reference.namespace.filter(|namespace| !namespace.is_empty());
    let namespace = namespace.or(home).unwrap_or(from.namespace);
    (to.takes(kind) && !reference.name.is_empty())
        .then(|| target(cluster, kind, namespace, reference.name))
}

/// Where a reported entry looks, with its name if it has one.
pub(crate) fn place_of(read: &Read, from: Id) -> Id {
    let namespace = read.namespace.unwrap_or(from.namespace).trim_matches('*');
    let name = if let Pick::Name(name) = read.pick { name } else { "" };
    target(read.cluster.unwrap_or(from.cluster), read.kind, namespace, name)
}

/// Only of Kubernetes' own kinds is it known beforehand that they have no namespace.
fn target(cluster: Text, kind: Kind, namespace: Text, name: Text) -> Id {
    Id { name, namespace: if kind == NAMESPACE { "" } else { namespace }, kind, cluster }
}
