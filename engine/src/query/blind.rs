//! What an answer cannot see. Every question gets its `blind` from here.
//!
//! A question starts from some objects and follows edges. This follows the edge types in the same
//! way, from kind to kind, and asks of each kind that it reaches whether the graph is up to date.

use std::collections::{BTreeMap, BTreeSet};

use wakegraph_protocol::{BlindReason, ClusterKind, GroupKind, ObjectRef, kinds};

use super::coverage::{Supplies, Supply, Watches};
use super::edges::Walk;
use super::objects::ObjectFilter;
use crate::graph::Reference;
use crate::model::{End, Identity, Kind};
use crate::prepare::event::Scope;
use crate::rules::{EdgeType, Rules, TargetCluster};
use crate::state::Engine;

/// Some objects. A part that is `None` is any.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Area<'a> {
    cluster: Option<&'a str>,
    kind: Option<Kind>,
    namespace: Option<&'a str>,
}

impl<'a> Area<'a> {
    fn new(cluster: Option<&'a str>, kind: Option<Kind>, namespace: Option<&'a str>) -> Self {
        let namespace = namespace.filter(|it| !matches!(*it, "" | "-"));
        let namespace = namespace.filter(|_| !kind.as_ref().is_some_and(Kind::is_global));
        Self { cluster, kind, namespace }
    }

    fn of(filter: &'a ObjectFilter) -> Self {
        let cluster = filter.cluster.as_deref().filter(|it| *it != "*");
        Self::new(cluster, filter.kind.as_ref().map(Kind::from), filter.namespace.as_deref())
    }

    fn meets(&self, end: &End) -> bool {
        self.kind.as_ref().is_none_or(|kind| end.takes(kind))
            && self.cluster.zip(end.cluster.as_deref()).is_none_or(|(own, other)| own == other)
    }
}

/// All that an answer rests on.
#[derive(Default)]
struct Reach<'a> {
    /// The objects that must be up to date.
    objects: BTreeSet<Area<'a>>,
    /// The objects whose references must all be known.
    sources: BTreeSet<Area<'a>>,
}

impl<'a> Reach<'a> {
    fn follow(&mut self, engine: &'a Engine, start: &BTreeSet<Area<'a>>, walk: &Walk) {
        let hops = Hops::new(engine, walk);
        let (mut seen, mut here) = (start.clone(), start.clone());
        for depth in 1.. {
            let mut next = BTreeSet::new();
            for area in &here {
                hops.from(area, &mut next);
                if walk.edge_type.is_none() {
                    let any = || Area::new(area.cluster, walk.kind.as_ref().map(Kind::from), None);
                    self.sources.insert(if walk.inwards { any() } else { area.clone() });
                }
            }
            next.retain(|area| seen.insert(area.clone()));
            if depth == walk.depth || next.is_empty() {
                break;
            }
            here = next;
        }
        self.objects.extend(seen);
    }
}

/// The ways in which a walk gets from one kind to the next.
struct Hops<'a> {
    rules: &'a Rules,
    inwards: bool,
    edges: Vec<&'a EdgeType>,
    /// Where objects point now, if no rule names that kind or cluster.
    references: Vec<&'a Reference>,
}

impl<'a> Hops<'a> {
    fn new(engine: &'a Engine, walk: &Walk) -> Self {
        let rules = &*engine.rules;
        let only = walk.edge_type.as_deref().and_then(|name| rules.edge_type(name));
        let edges = only.map_or(rules.edge_types(), std::slice::from_ref);
        // Events are many and nothing depends on them, so they count only when asked for.
        let edges = edges.iter().filter(|it| only.is_some() || !it.from.kinds.iter().any(is_event));
        let edges: Vec<_> = edges.map(|it| &**it).collect();
        let closed = rules.edge_types().iter().filter(|it| !it.to.kinds.is_empty());
        let closed: foldhash::HashSet<_> = closed.map(|it| it.id).collect();
        let is_news = |it: &&Reference| {
            !walk.inwards
                && only.map_or(!is_event(&it.source.kind), |edge| edge.id == it.edge)
                && (!closed.contains(&it.edge) || it.cluster.as_ref() != Some(&it.source.cluster))
        };
        let references = engine.graph.references().filter(is_news).collect();
        Self { rules, inwards: walk.inwards, edges, references }
    }

    fn from(&self, area: &Area<'a>, next: &mut BTreeSet<Area<'a>>) {
        for &edge in &self.edges {
            let (near, far) =
                if self.inwards { (&edge.to, &edge.from) } else { (&edge.from, &edge.to) };
            if !area.meets(near) {
                continue;
            }
            let cluster = self.far_cluster(edge, area.cluster);
            let namespace = area.namespace.filter(|_| self.stays_in_namespace(edge));
            next.extend(far.kinds.iter().map(|it| Area::new(cluster, Some(it.clone()), namespace)));
            if self.inwards && far.kinds.is_empty() {
                next.insert(Area::new(cluster, None, namespace));
            }
        }
        for Reference { edge, source, kind, cluster } in &self.references {
            if area.kind.as_ref().is_none_or(|it| *it == source.kind)
                && area.cluster.is_none_or(|it| it == source.cluster)
            {
                let is_near = cluster.as_ref() == Some(&source.cluster);
                let cluster = if is_near { area.cluster } else { cluster.as_deref() };
                let stays = |it: &&EdgeType| it.id == *edge && self.stays_in_namespace(it);
                let namespace = area.namespace.filter(|_| self.edges.iter().any(stays));
                next.insert(Area::new(cluster, Some(kind.clone()), namespace));
            }
        }
    }

    fn far_cluster(&self, edge: &'a EdgeType, near: Option<&'a str>) -> Option<&'a str> {
        match &edge.target_cluster {
            target if self.inwards => {
                let stays = *target == TargetCluster::Same && !self.rules.may_name_cluster(edge);
                edge.from.cluster.as_deref().or(near.filter(|_| stays))
            }
            TargetCluster::Same => near.or(edge.from.cluster.as_deref()),
            TargetCluster::Named(name) => Some(name),
            TargetCluster::Any => None,
        }
    }

    /// Any reference may give a namespace, except those for which Kubernetes' API has no field.
    fn stays_in_namespace(&self, edge: &EdgeType) -> bool {
        let is_local = |kind: &Kind| match kind.group() {
            "apps" | "autoscaling" | "batch" | "policy" => true,
            "networking.k8s.io" => kind.name() == "Ingress",
            "" => ["Pod", "PodTemplate", "ReplicationController", "Service", "ServiceAccount"]
                .contains(&kind.name()),
            _ => false,
        };
        // `owner` has no `from`, and an owner is in its dependent's namespace or in none.
        edge.builtin && edge.from.kinds.iter().all(is_local) && !self.rules.selects_namespaces(edge)
    }
}

/// Turns a [`Reach`] into the entries of `blind`.
struct Judge<'a> {
    engine: &'a Engine,
    supplies: Supplies<'a>,
    /// The kinds that edge types name, less Events.
    named: BTreeSet<GroupKind>,
    /// The kinds that edge types start from.
    described: BTreeSet<GroupKind>,
    /// By cluster, the kinds from which something has come.
    received: BTreeMap<&'a str, Vec<&'a Kind>>,
}

impl<'a> Judge<'a> {
    fn new(engine: &'a Engine, watches: &'a Watches) -> Self {
        let edges = engine.rules.edge_types();
        let sources = || edges.iter().flat_map(|it| &it.from.kinds);
        let named = sources().chain(edges.iter().flat_map(|it| &it.to.kinds));
        let mut received = BTreeMap::<_, Vec<_>>::new();
        for it in engine.collections.keys() {
            received.entry(&*it.cluster).or_default().push(&it.kind);
        }
        Self {
            engine,
            supplies: Supplies::new(engine, watches),
            named: named.filter(|it| !is_event(it)).map(Kind::to_group_kind).collect(),
            described: sources().map(Kind::to_group_kind).collect(),
            received,
        }
    }

    /// Visits each cluster and kind in `area`.
    fn each(&self, area: &Area<'a>, mut visit: impl FnMut(&'a str, Supply<'a>, GroupKind)) {
        let clusters = match area.cluster {
            Some(cluster) => vec![cluster],
            None => self.supplies.0.keys().copied().collect(),
        };
        for cluster in clusters {
            let supply = self.supplies.of(cluster);
            match &area.kind {
                Some(kind) => visit(cluster, supply, kind.to_group_kind()),
                None => self.kinds(cluster).into_iter().for_each(|it| visit(cluster, supply, it)),
            }
        }
    }

    /// What "any kind" means. It leaves out those of Kubernetes' own that no edge type names and
    /// nobody watches, such as Leases: they refer to nothing but an owner.
    fn kinds(&self, cluster: &str) -> BTreeSet<GroupKind> {
        let received = self.received.get(cluster).into_iter().flatten();
        let stored = received.filter(|kind| self.engine.graph.holds(kind, cluster));
        let mut kinds = self.named.clone();
        kinds.extend(stored.map(|kind| kind.to_group_kind()));
        if let Supply::Watched(coverage) = self.supplies.of(cluster) {
            let served = coverage.served.iter().flat_map(|it| &it.kinds);
            kinds.extend(served.filter(|it| is_custom(it)).chain(coverage.watches.keys()).cloned());
        }
        kinds
    }

    /// Whether objects of `kind` may refer to others without an edge to show for it.
    fn hides_references(&self, cluster: &str, supply: Supply, kind: &GroupKind) -> bool {
        if is_custom(kind) && !self.described.contains(kind) {
            return self.engine.graph.holds(&Kind::from(kind), cluster)
                || matches!(supply, Supply::Watched(it) if it.gap(kind, None).is_some());
        }
        let Supply::Watched(coverage) = supply else { return false };
        coverage.watches.get(kind).into_iter().flatten().any(|watch| {
            let scope = Scope::new(cluster, kind.clone(), watch.namespace.clone());
            !self.engine.unreadable(&scope).is_empty()
        })
    }
}

fn is_event(kind: &Kind) -> bool {
    kind.name() == "Event" && kind.namespaced().is_some()
}

/// Whether it is outside Kubernetes' own groups, whose references the built-in edge types cover.
fn is_custom(kind: &GroupKind) -> bool {
    !kinds::KUBERNETES.iter().any(|known| known.group == kind.group)
}

impl Engine {
    /// The kinds that could make an answer wrong, if it is about `subjects` and what `walks` meet
    /// from them. Of a filter only the cluster, kind and namespace count.
    pub fn blind_spots(
        &self,
        watches: &Watches,
        subjects: &[ObjectFilter],
        walks: &[Walk],
    ) -> Vec<ClusterKind> {
        let start: BTreeSet<_> = subjects.iter().map(Area::of).collect();
        let mut reach = Reach { objects: start.clone(), ..Reach::default() };
        walks.iter().for_each(|walk| reach.follow(self, &start, walk));

        let (judge, mut blind) = (Judge::new(self, watches), BTreeMap::new());
        for area in &reach.sources {
            judge.each(area, |cluster, supply, kind| {
                if judge.hides_references(cluster, supply, &kind) {
                    blind.insert((cluster, kind), BlindReason::UnknownReferences);
                }
            });
        }
        for area in &reach.objects {
            let is_asked_for = start.contains(area);
            judge.each(area, |cluster, supply, kind| {
                // An edge into a cluster that nobody knows shows that itself, by its `unknown`.
                let counts = is_asked_for || !matches!(supply, Supply::Unknown);
                match supply.gap(&kind, area.namespace).filter(|_| counts) {
                    // To watch a kind that no rule describes would not show its references.
                    Some(reason @ BlindReason::NotWatched) if area.kind.is_none() => {
                        blind.entry((cluster, kind)).or_insert(reason);
                    }
                    Some(reason) => drop(blind.insert((cluster, kind), reason)),
                    None => {}
                }
            });
        }
        let entry = |((cluster, kind), reason): ((&str, GroupKind), _)| {
            let mut entry = ClusterKind::new(cluster.to_owned(), kind.group, kind.kind);
            entry.reason = reason;
            entry
        };
        blind.into_iter().map(entry).collect()
    }

    /// For an object that is not in the graph: a sentence on why it may exist nonetheless.
    pub fn doubt_of_absence(&self, watches: &Watches, object: &ObjectRef) -> Option<String> {
        let identity = Identity::from(object);
        if self.graph.find(&identity).is_some_and(|it| it.exists()) {
            return None;
        }
        let (_, why) = Supplies::new(self, watches).doubt(&identity)?;
        Some(format!("cannot tell whether {object} exists: {why}"))
    }

    /// The names of the clusters that are watched, or from which something has come.
    pub fn known_clusters(&self, watches: &Watches) -> Vec<String> {
        Supplies::new(self, watches).0.into_keys().map(str::to_owned).collect()
    }
}
