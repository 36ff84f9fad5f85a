//! Which kinds must be watched, in which clusters, for the rules to see all that they ask about.

mod trail;

use std::collections::{BTreeMap, BTreeSet};

use wakegraph_protocol::GroupKind;

pub(crate) use self::trail::Trail;
use crate::graph::{Collection, Graph, Reference};
use crate::model::Kind;
use crate::rules::{Controller, EdgeType, Rules, TargetCluster};

/// The kinds that each watched cluster serves. It is not stored.
pub(crate) type ServedKinds = BTreeMap<String, BTreeSet<Kind>>;

/// A kind to watch.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Need {
    /// `None` is every cluster.
    pub cluster: Option<String>,
    /// The kind.
    pub kind: GroupKind,
}

impl Need {
    fn new(cluster: Option<&str>, kind: &Kind) -> Self {
        Self { cluster: cluster.map(str::to_owned), kind: kind.to_group_kind() }
    }

    /// Whether the kind is needed from this cluster.
    pub fn covers(&self, cluster: &str) -> bool {
        self.cluster.as_ref().is_none_or(|own| own == cluster)
    }

    pub(crate) fn is_for(&self, Collection { cluster, kind }: &Collection) -> bool {
        (kind.group(), kind.name()) == (&self.kind.group, &self.kind.kind) && self.covers(cluster)
    }
}

/// What the rules need from clusters.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Needs {
    /// For each controller: its objects, all along its watches, and what its reports name.
    pub controllers: BTreeMap<String, BTreeSet<Need>>,
    /// Both ends of users' edge types.
    pub edge_types: BTreeSet<Need>,
    /// Both ends of the built-in edge types, and the kinds of owners. Events are left out: they
    /// are many, and nothing depends on them.
    pub builtin: BTreeSet<Need>,
    /// The controllers whose objects are patched.
    pub nudges: Vec<NudgeRule>,
}

/// A controller with a `nudge`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct NudgeRule {
    /// Its name.
    pub controller: String,
    /// The objects that it patches.
    pub target: Need,
    /// Patches a second for each cluster.
    pub rate: f64,
}

impl Rules {
    /// What is needed whatever the objects say. Their references and reports may add to it.
    pub fn needs(&self) -> Needs {
        needs(self, &[], &ServedKinds::new())
    }
}

/// All that `rule`, which is one of `rules`, needs.
pub(crate) fn of_controller(
    rules: &Rules,
    graph: &Graph,
    served: &ServedKinds,
    rule: &Controller,
) -> BTreeSet<Need> {
    let references: Vec<_> = graph.references().collect();
    let trail = Trail::of(rules, &references, served, rule);
    &trail.named | &trail.inferred
}

/// For each watch of `rule`, the kinds on its path from an object in `cluster`.
pub(crate) fn on_paths(
    rules: &Rules,
    graph: &Graph,
    served: &ServedKinds,
    rule: &Controller,
    cluster: &str,
) -> Vec<Vec<Need>> {
    let references: Vec<_> = graph.references().collect();
    let on_path = |watch| {
        let mut trail = Trail::new(rules, &references, served);
        trail.follow_watch(watch, Some(cluster), &rule.objects);
        trail.named.into_iter().chain(trail.inferred).collect()
    };
    rule.watches.iter().map(on_path).collect()
}

pub(crate) fn needs(rules: &Rules, references: &[&Reference], served: &ServedKinds) -> Needs {
    let mut needs = Needs::default();
    for rule in rules.controllers() {
        let Trail { mut named, inferred, .. } = Trail::of(rules, references, served, rule);
        named.extend(inferred);
        needs.controllers.insert(rule.name.to_string(), named);
        for (nudge, kind) in rule.nudge.iter().zip(&rule.objects.kinds) {
            let target = Need::new(rule.objects.cluster.as_deref(), kind);
            let controller = rule.name.to_string();
            needs.nudges.push(NudgeRule { controller, target, rate: nudge.rate });
        }
    }
    needs.builtin.extend(builtin_kinds(rules).map(|kind| Need::new(None, kind)));
    for edge in rules.edge_types().iter().filter(|edge| !edge.builtin) {
        needs.edge_types.extend(ends(rules, edge));
    }
    let owner = rules.edge_type("owner").map(|edge| edge.id);
    let owners = references.iter().filter(|it| Some(it.edge) == owner);
    needs.builtin.extend(owners.map(|it| Need::new(it.cluster.as_deref(), &it.kind)));
    needs
}

/// The kinds that the built-in edge types name, less Events; many of them more than once.
fn builtin_kinds(rules: &Rules) -> impl Iterator<Item = &Kind> {
    let edges = rules.edge_types().iter().filter(|edge| edge.builtin);
    let kinds = edges.flat_map(|edge| edge.from.kinds.iter().chain(&edge.to.kinds));
    kinds.filter(|kind| kind.name() != "Event")
}

fn ends(rules: &Rules, edge: &EdgeType) -> Vec<Need> {
    let here = edge.from.cluster.as_deref();
    let there = target_cluster(edge, here);
    let mut ends: Vec<_> = edge.from.kinds.iter().map(|kind| Need::new(here, kind)).collect();
    ends.extend(edge.to.kinds.iter().map(|kind| Need::new(there, kind)));
    ends.extend(namespaces(rules, edge, there));
    ends
}

/// Where `edge` leads from a source in `cluster`, unless a reference says otherwise.
fn target_cluster<'a>(edge: &'a EdgeType, cluster: Option<&'a str>) -> Option<&'a str> {
    match &edge.target_cluster {
        TargetCluster::Same => cluster.or(edge.from.cluster.as_deref()),
        TargetCluster::Named(name) => Some(name),
        TargetCluster::Any => None,
    }
}

/// A `namespaceSelector` reads the Namespaces of the targets' cluster.
fn namespaces(rules: &Rules, edge: &EdgeType, cluster: Option<&str>) -> Option<Need> {
    rules.selects_namespaces(edge).then(|| Need::new(cluster, &Kind::new("", "Namespace")))
}
