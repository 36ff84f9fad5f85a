//! Which parts of which controllers a change to an object can concern, by its kind and cluster.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::{Controller, Rules, TargetCluster, Watch};
use crate::model::{EdgeId, Kind, Str};

/// A part of the controller at this index of [`Rules::controllers`].
pub(crate) type Concern = (usize, Part);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Part {
    /// Its `for`.
    Objects,
    /// The watch at this index.
    Watch(usize),
    /// What its workers have reported.
    Reports,
}

#[derive(Debug, Default)]
pub(crate) struct Concerns {
    by_kind: HashMap<Kind, ByCluster>,
    /// Watches such as `^owner`, which concern an object of any kind, but only through a link of
    /// this edge type to this kind.
    by_link: Vec<(EdgeId, HashMap<Kind, ByCluster>)>,
    /// Steps along a reference, which concern only an object that a key of their edge type names.
    /// So a Secret costs the controllers that use it, and not all that watch Secrets.
    by_name: HashMap<Kind, ByEdge>,
    /// The same for steps such as `owner`, which arrive at any kind.
    by_name_alone: ByEdge,
    any_kind: ByCluster,
    /// Each controller by the edge of its reports.
    reporters: HashMap<EdgeId, usize>,
    /// Some controller must know whether a creation raced with another change.
    pub(crate) has_races: bool,
}

type ByEdge = HashMap<EdgeId, ByCluster>;

#[derive(Debug, Default)]
struct ByCluster {
    any: Vec<Concern>,
    one: HashMap<Str, Vec<Concern>>,
}

impl ByCluster {
    fn add(&mut self, cluster: Option<&Str>, concern: Concern) {
        let all = cluster.map_or(&mut self.any, |it| self.one.entry(it.clone()).or_default());
        all.extend((all.last() != Some(&concern)).then_some(concern));
    }

    fn get(&self, cluster: &str) -> impl Iterator<Item = Concern> {
        self.any.iter().chain(self.one.get(cluster).into_iter().flatten()).copied()
    }
}

impl Concerns {
    pub(super) fn new(rules: &Rules) -> Self {
        let mut all = Self::default();
        for (index, controller) in rules.controllers().iter().enumerate() {
            let cluster = controller.objects.cluster.as_ref();
            let is_confined = !controller.objects.boundary.is_open();
            for kind in &controller.objects.kinds {
                all.by_kind.entry(kind.clone()).or_default().add(cluster, (index, Part::Objects));
            }
            for (number, watch) in controller.watches.iter().enumerate() {
                let cluster = cluster.filter(|_| is_confined || rules.stays_in_cluster(watch));
                all.add_watch(rules, (controller, watch), cluster, (index, Part::Watch(number)));
            }
            all.reporters.insert(controller.reported, index);
            all.has_races |= controller.skips_own_lifecycle();
        }
        all
    }

    fn add_watch(
        &mut self,
        rules: &Rules,
        (controller, watch): (&Controller, &Watch),
        cluster: Option<&Str>,
        concern: Concern,
    ) {
        let steps = watch.via.iter().enumerate();
        let legs = steps.flat_map(|(index, step)| step.edges().iter().map(move |it| (index, it)));
        for (index, edge) in legs {
            let step = &watch.via[index];
            if rules.selects_namespaces(edge) {
                self.by_kind.entry(Kind::new("", "Namespace")).or_default().add(cluster, concern);
            }
            let onward = watch.via.get(index + 1).map_or(&watch.end, |next| next.departure());
            let kinds = match edge.ends(step.backwards).1.kinds.as_slice() {
                [] if !step.repeated => &onward.kinds,
                kinds => kinds,
            };
            if !kinds.is_empty() {
                let is_by_name = !step.backwards && rules.names_targets(edge);
                for kind in kinds.iter().cloned() {
                    let concerns = match is_by_name {
                        true => self.by_name.entry(kind).or_default().entry(edge.id).or_default(),
                        false => self.by_kind.entry(kind).or_default(),
                    };
                    concerns.add(cluster, concern);
                }
            } else if !step.backwards {
                self.by_name_alone.entry(edge.id).or_default().add(cluster, concern);
            } else if index == 0 && !step.repeated {
                for kind in &controller.objects.kinds {
                    self.linked(edge.id).entry(kind.clone()).or_default().add(cluster, concern);
                }
            } else {
                self.any_kind.add(cluster, concern);
            }
        }
    }

    fn linked(&mut self, edge: EdgeId) -> &mut HashMap<Kind, ByCluster> {
        let at = self.by_link.iter().position(|it| it.0 == edge).unwrap_or_else(|| {
            self.by_link.push((edge, HashMap::default()));
            self.by_link.len() - 1
        });
        &mut self.by_link[at].1
    }

    /// What an object concerns, in order. `links` are those that it has or had, `reported` the
    /// edges of the reports that name its kind, and `naming` finds the edge types that name it.
    pub(crate) fn of<'a, Edges: IntoIterator<Item = EdgeId>>(
        &self,
        (cluster, kind): (&str, &Kind),
        links: impl Iterator<Item = (EdgeId, &'a Kind)>,
        reported: impl Iterator<Item = EdgeId>,
        naming: impl FnOnce() -> Edges,
    ) -> SmallVec<[Concern; 8]> {
        let mut found: SmallVec<[Concern; 8]> = self.any_kind.get(cluster).collect();
        found.extend(self.by_kind.get(kind).into_iter().flat_map(|it| it.get(cluster)));
        let tables = self.named(kind);
        if tables.clone().any(|it| !it.is_empty()) {
            for edge in naming() {
                let named = tables.clone().filter_map(|it| it.get(&edge));
                found.extend(named.flat_map(|it| it.get(cluster)));
            }
        }
        if !self.by_link.is_empty() {
            for (edge, target) in links {
                let watches = self.by_link.iter().find(|it| it.0 == edge);
                let watches = watches.and_then(|it| it.1.get(target));
                found.extend(watches.into_iter().flat_map(|it| it.get(cluster)));
            }
        }
        found.extend(reported.filter_map(|edge| Some((self.reporter(edge)?, Part::Reports))));
        found.sort_unstable();
        found.dedup();
        found
    }

    fn named<'s>(&'s self, kind: &Kind) -> impl Iterator<Item = &'s ByEdge> + Clone + use<'s> {
        self.by_name.get(kind).into_iter().chain([&self.by_name_alone])
    }

    /// The watches that some object of a collection may concern, each with its controller.
    pub(crate) fn watches_of(
        &self,
        cluster: &str,
        kind: &Kind,
    ) -> impl Iterator<Item = (usize, usize)> + use<> {
        let links =
            self.by_link.iter().flat_map(|(edge, kinds)| kinds.keys().map(|it| (*edge, it)));
        let naming = || self.named(kind).flat_map(|it| it.keys().copied());
        let concerns = self.of((cluster, kind), links, std::iter::empty(), naming).into_iter();
        concerns.filter_map(|(controller, part)| match part {
            Part::Watch(watch) => Some((controller, watch)),
            Part::Objects | Part::Reports => None,
        })
    }

    /// The index of the controller whose reports have this edge.
    pub(crate) fn reporter(&self, edge: EdgeId) -> Option<usize> {
        self.reporters.get(&edge).copied()
    }
}

impl Rules {
    pub(crate) fn concerns(&self) -> &Concerns {
        self.concerns.get_or_init(|| Concerns::new(self))
    }

    /// Whether all that is on a watch's path is in the cluster of the controller's object.
    fn stays_in_cluster(&self, watch: &Watch) -> bool {
        let mut edges = watch.via.iter().flat_map(|step| step.edges());
        edges.all(|edge| edge.target_cluster == TargetCluster::Same && !self.may_name_cluster(edge))
    }
}
