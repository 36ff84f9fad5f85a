//! The kinds that a reference can name, looked up by the words of their names.

use std::cell::RefCell;

use foldhash::{HashMap, HashSet};
use wakegraph_protocol::kinds::{ADD_ONS, KUBERNETES};

use super::schema::Schema;
use super::words::{singulars, split};
use crate::model::{Kind, Str, mix};

/// Kubernetes' own kinds, and those of a set of CRDs.
#[derive(Debug)]
pub(crate) struct Installed {
    /// Sorted, so that no result depends on the order of the CRDs.
    kinds: Vec<Target>,
    /// For each run of words that ends a kind's name, joined, the kinds that end in it.
    by_ending: HashMap<Str, Vec<usize>>,
    /// Every method that finds kinds must note what it looked for.
    lookups: RefCell<Lookups>,
}

/// Hashes of endings and groups. An inference can change only with a kind that it has looked for.
#[derive(Debug, Default)]
pub(crate) struct Lookups(HashSet<u64>);

impl Lookups {
    fn note(&mut self, text: &str) {
        self.0.insert(mix(0, text));
    }
}

/// Some kinds that have come, gone or changed, as the lookups that find them.
#[derive(Default)]
pub(crate) struct News {
    /// By their whole names and their groups.
    whole: Lookups,
    /// By the ends of their names, which count only within their operator's domain.
    partial: HashMap<Str, Lookups>,
}

impl News {
    pub(crate) fn of<'a>(kinds: impl IntoIterator<Item = &'a Kind>) -> Self {
        let mut news = Self::default();
        for kind in kinds {
            let words = split(kind.name());
            news.whole.note(&words.concat());
            news.whole.note(&kind.name().to_ascii_lowercase());
            news.whole.note(kind.group());
            let partial = news.partial.entry(domain(kind).into()).or_default();
            (1..words.len()).for_each(|start| partial.note(&words[start..].concat()));
        }
        news
    }

    /// Whether they could change the inference for `kind`, which made these `lookups`.
    pub(crate) fn concerns(&self, kind: &Kind, lookups: &Lookups) -> bool {
        let mut sets = self.partial.get(domain(kind)).into_iter().chain([&self.whole]);
        sets.any(|it| !it.0.is_disjoint(&lookups.0))
    }
}

/// The last two labels of its group.
fn domain(kind: &Kind) -> &str {
    let group = kind.group();
    group.rmatch_indices('.').nth(1).map_or(group, |(dot, _)| &group[dot + 1..])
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
        Self { kinds, by_ending, lookups: RefCell::default() }
    }
}

impl Target {
    /// Where clusters disagree on a kind's scope, namespaced comes first and counts.
    fn order(&self) -> (&str, &str, bool) {
        (self.kind.group(), self.kind.name(), !self.namespaced)
    }
}

impl Installed {
    /// What has been looked for since the last call.
    pub(crate) fn take_lookups(&self) -> Lookups {
        self.lookups.take()
    }

    fn with_ending(&self, ending: &str) -> impl Iterator<Item = &Target> + use<'_> {
        self.lookups.borrow_mut().note(ending);
        self.by_ending.get(ending).into_iter().flatten().map(|&index| &self.kinds[index])
    }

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
            let kinds = self.with_ending(ending);
            found.extend(kinds.map(|it| (it, it.kind.name().eq_ignore_ascii_case(ending))));
        }
        found
    }

    /// The kinds that are called exactly `name`.
    pub(super) fn named<'s>(&'s self, name: &str) -> impl Iterator<Item = &'s Target> {
        self.with_ending(&name.to_ascii_lowercase()).filter(move |it| it.kind.name() == name)
    }

    pub(super) fn in_group(&self, group: &str) -> &[Target] {
        self.lookups.borrow_mut().note(group);
        let start = self.kinds.partition_point(|it| it.kind.group() < group);
        let end = self.kinds.partition_point(|it| it.kind.group() <= group);
        &self.kinds[start..end]
    }
}
