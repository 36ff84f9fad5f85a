//! The kinds that a reference can name, looked up by the words of their names.

use foldhash::HashMap;
use wakegraph_protocol::kinds::{ADD_ONS, KUBERNETES};

use super::schema::Schema;
use super::words::{singulars, split};
use crate::model::{Kind, Str};

/// Kubernetes' own kinds, and those of a set of CRDs.
#[derive(Debug)]
pub(crate) struct Installed {
    /// Sorted, so that no result depends on the order of the CRDs.
    kinds: Vec<Target>,
    /// For each run of words that ends a kind's name, joined, the kinds that end in it.
    by_ending: HashMap<Str, Vec<usize>>,
}

/// A kind that a reference can name.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Target {
    pub(super) kind: Kind,
    pub(super) namespaced: bool,
    /// Whether it is one of Kubernetes' APIs, which are known even where they are not installed.
    pub(super) standard: bool,
    pub(super) words: Vec<Str>,
}

impl Target {
    fn new(kind: Kind, namespaced: bool) -> Self {
        let standard = kind.namespaced().is_some()
            || matches!(kind.group(), "gateway.networking.k8s.io" | SNAPSHOTS);
        Self { words: split(kind.name()), kind, namespaced, standard }
    }
}

const SNAPSHOTS: &str = "snapshot.storage.k8s.io";

impl<'a> FromIterator<&'a Schema> for Installed {
    fn from_iter<I: IntoIterator<Item = &'a Schema>>(schemas: I) -> Self {
        let known = KUBERNETES.iter().chain(ADD_ONS);
        let known = known.map(|it| Target::new(Kind::new(it.group, it.kind), it.namespaced));
        let snapshots = ["VolumeSnapshotClass", "VolumeSnapshotContent"];
        let mut kinds: Vec<Target> = known
            .filter(|it| it.standard)
            .chain(snapshots.map(|name| Target::new(Kind::new(SNAPSHOTS, name), false)))
            .chain(schemas.into_iter().map(|it| Target::new(it.kind().clone(), it.namespaced())))
            .collect();
        kinds.sort_by(|a, b| a.order().cmp(&b.order()));
        kinds.dedup_by(|a, b| a.kind == b.kind);
        let mut by_ending = HashMap::<Str, Vec<usize>>::default();
        for (index, target) in kinds.iter().enumerate() {
            for start in 0..target.words.len() {
                by_ending.entry(target.words[start..].concat().into()).or_default().push(index);
            }
        }
        Self { kinds, by_ending }
    }
}

impl Target {
    /// Where clusters disagree on a kind's scope, namespaced comes first and counts.
    fn order(&self) -> (&str, &str, bool) {
        (self.kind.group(), self.kind.name(), !self.namespaced)
    }
}

impl Installed {
    /// The kinds whose names end in `words`, of which the last may be a plural, and for each
    /// whether that is its whole name.
    pub(super) fn ending_in(&self, words: &[&str]) -> Vec<(&Target, bool)> {
        let joined = words.concat();
        let mut found = Vec::new();
        for singular in singulars(&joined) {
            let ending = match singular.as_str() {
                "pvc" | "volumeclaim" => "persistentvolumeclaim",
                "pv" => "persistentvolume",
                "svc" => "service",
                "snapshotclass" => "volumesnapshotclass",
                other => other,
            };
            let kinds = self.by_ending.get(ending).into_iter().flatten();
            let kinds = kinds.map(|&index| &self.kinds[index]);
            found.extend(kinds.map(|it| (it, it.kind.name().eq_ignore_ascii_case(ending))));
        }
        found
    }

    /// The kinds that are called exactly `name`.
    pub(super) fn named<'s>(&'s self, name: &str) -> impl Iterator<Item = &'s Target> {
        let kinds = self.by_ending.get(&Str::from(name).to_ascii_lowercase()).into_iter().flatten();
        kinds.map(|&index| &self.kinds[index]).filter(move |it| it.kind.name() == name)
    }

    pub(super) fn in_group(&self, group: &str) -> &[Target] {
        let start = self.kinds.partition_point(|it| it.kind.group() < group);
        let end = self.kinds.partition_point(|it| it.kind.group() <= group);
        &self.kinds[start..end]
    }
}
