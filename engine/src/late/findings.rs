//! Reactions, gathered by operator and edge type. This is the one part that outlives a restart.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use wakegraph_protocol::{ChangeType, GroupKind, LateExample, LateFinding, ObjectRef};

use super::Reaction;
use super::remedy::{self, Remedy, Watch};
use crate::model::{Str, Time};

const MOST_FINDINGS: usize = 256;
const MOST_CASES: usize = 16;
const CASES_A_CHANGE: usize = 3;
const EXAMPLES: usize = 5;
const MOST_FIELDS: usize = 8;
/// A finding goes once it has not recurred for this long.
const LIFETIME: Duration = Duration::from_secs(7 * 24 * 3600);

/// The late reactions that have been found.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Findings(Vec<Record>);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Record {
    manager: String,
    edge_type: String,
    /// Where the source names its target; none if that is not known.
    references: Vec<String>,
    /// The edge type leads to several kinds, or to any.
    is_open: bool,
    /// There is enough to show it.
    is_sure: bool,
    count: u64,
    longest: Duration,
    /// Oldest first, and never empty. All of their objects are of one kind.
    cases: Vec<Case>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Case {
    object: ObjectRef,
    changed: ObjectRef,
    version: u64,
    api_versions: [Str; 2],
    effect: ChangeType,
    fields: Vec<Str>,
    delay: Duration,
    at: Time,
}

impl Case {
    fn has_same_change(&self, other: &Self) -> bool {
        (&self.changed, self.version) == (&other.changed, other.version)
    }
}

impl Findings {
    /// Adds a reaction, and gives its finding if there is enough to show one.
    pub fn add(&mut self, reaction: Reaction) -> Option<LateFinding> {
        let Reaction { object, manager, at, changed, edge, effect, fields, .. } = reaction;
        let Reaction { api_versions, version, delay, is_sure, .. } = reaction;
        self.0.retain(|it| it.is_alive(at));
        let same = self.0.iter().position(|it| {
            (&it.manager, &*it.edge_type, it.kind()) == (&manager, &*edge.name, object.group_kind())
        });
        let mut record = same.map(|at| self.0.remove(at)).unwrap_or_else(|| Record {
            manager,
            edge_type: edge.name.to_string(),
            references: Vec::new(),
            is_open: false,
            is_sure: false,
            count: 0,
            longest: Duration::ZERO,
            cases: Vec::new(),
        });
        (record.references, record.is_open) = (remedy::references(&edge), edge.to.kinds.len() != 1);
        // More digits would claim more than two watches can tell.
        let delay = Duration::from_secs((delay + Duration::from_millis(500)).as_secs());
        record.add(Case { object, changed, version, api_versions, effect, fields, delay, at });
        record.is_sure |= is_sure;
        if self.0.len() == MOST_FINDINGS {
            self.0.remove(self.0.iter().position(|it| !it.is_sure).unwrap_or(0));
        }
        let finding = record.is_sure.then(|| record.to_wire());
        self.0.push(record);
        finding
    }

    /// The findings, or those with an example in one cluster, by kind, manager and edge type.
    pub fn list(&self, cluster: Option<&str>, now: Time) -> Vec<LateFinding> {
        let is_there = |it: &Case| cluster.is_none_or(|name| name == it.object.cluster);
        let shown = self.shown(now).filter(|it| it.cases.iter().any(is_there));
        let mut findings = Vec::from_iter(shown.map(Record::to_wire));
        findings.sort_by_cached_key(|it| {
            [&it.group, &it.kind, &it.manager, &it.edge_type].map(String::clone)
        });
        findings
    }

    /// The kind, manager, edge type and count of each finding.
    pub fn counts(&self, now: Time) -> Vec<([String; 3], u64)> {
        let name = |it: &Record| [it.kind().to_string(), it.manager.clone(), it.edge_type.clone()];
        self.shown(now).map(|it| (name(it), it.count)).collect()
    }

    /// Whether it holds no reaction, not even one that is too little to show.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Drops the examples from a cluster, and the findings that have no others.
    pub fn forget_cluster(&mut self, name: &str) {
        self.0.retain_mut(|record| {
            record.cases.retain(|it| it.object.cluster != name && it.changed.cluster != name);
            !record.cases.is_empty()
        });
    }

    fn shown(&self, now: Time) -> impl Iterator<Item = &Record> {
        self.0.iter().filter(move |it| it.is_sure && it.is_alive(now))
    }
}

impl Record {
    fn last(&self) -> &Case {
        self.cases.last().expect("a record has a case")
    }

    fn kind(&self) -> GroupKind {
        self.last().object.group_kind()
    }

    fn is_alive(&self, now: Time) -> bool {
        now.after(self.last().at) < LIFETIME
    }

    fn add(&mut self, case: Case) {
        let confirms = |it: &Case| {
            !it.has_same_change(&case) && it.fields.iter().any(|it| case.fields.contains(it))
        };
        self.is_sure |= self.cases.iter().any(confirms);
        (self.count, self.longest) = (self.count + 1, self.longest.max(case.delay));
        let alike = Vec::from_iter(
            (0..self.cases.len()).filter(|&at| self.cases[at].has_same_change(&case)),
        );
        if alike.len() == CASES_A_CHANGE {
            self.cases.remove(alike[0]);
        } else if self.cases.len() == MOST_CASES {
            self.cases.remove(0);
        }
        self.cases.push(case);
    }

    fn to_wire(&self) -> LateFinding {
        let mut by_kind = BTreeMap::<_, Vec<_>>::new();
        self.cases
            .iter()
            .for_each(|it| by_kind.entry(it.changed.group_kind()).or_default().push(it));
        let watches = by_kind.into_iter().map(|(kind, cases)| Watch {
            kind,
            api_version: cases[cases.len() - 1].api_versions[1].to_string(),
            fields: common_fields(&cases),
            is_local: cases.iter().all(|it| it.object.namespace == it.changed.namespace),
        });
        let remedy = Remedy {
            kind: self.kind(),
            api_version: &self.last().api_versions[0],
            manager: &self.manager,
            edge_type: &self.edge_type,
            references: &self.references,
            is_open: self.is_open,
            watches: watches.collect(),
        };
        let fields = BTreeSet::from_iter(remedy.watches.iter().flat_map(|it| it.fields.clone()));
        let examples = self.cases.iter().rev().take(EXAMPLES).map(|it| {
            let (object, changed) = (it.object.clone(), it.changed.clone());
            let mut example =
                LateExample::new(object, changed, it.effect, it.delay, it.at.to_string());
            example.fields = it.fields.iter().map(Str::to_string).collect();
            example
        });
        let GroupKind { group, kind, .. } = self.kind();
        let mut finding =
            LateFinding::new(group, kind, self.manager.clone(), self.edge_type.clone());
        (finding.fields, finding.examples) = (Vec::from_iter(fields), examples.collect());
        (finding.count, finding.longest) = (self.count, self.longest);
        (finding.rule, finding.go) = (remedy.rule(), remedy.go());
        finding
    }
}

/// Few fields, among which is one of each case. A field that only happened to change beside the one
/// that matters drops out as cases come.
fn common_fields(cases: &[&Case]) -> Vec<String> {
    let mut left = Vec::from_iter(cases.iter().filter(|it| !it.fields.is_empty()));
    let mut chosen = BTreeSet::new();
    while !left.is_empty() {
        let mut counts = BTreeMap::<&str, usize>::new();
        left.iter().flat_map(|it| &it.fields).for_each(|it| *counts.entry(it).or_default() += 1);
        let most = counts.values().max().copied();
        chosen.extend(counts.into_iter().filter(|it| Some(it.1) == most).map(|it| it.0));
        left.retain(|case| !case.fields.iter().any(|it| chosen.contains(it.as_str())));
    }
    while chosen.len() > MOST_FIELDS {
        let deepest = chosen.iter().filter_map(|it| parent(it)).max_by_key(|it| it.len());
        let Some(deepest) = deepest else { break };
        chosen.retain(|it| !it.strip_prefix(deepest).is_some_and(|it| it.starts_with(['.', '['])));
        chosen.insert(deepest);
    }
    chosen.into_iter().map(str::to_owned).collect()
}

fn parent(path: &str) -> Option<&str> {
    let start = match path.strip_suffix("\"]") {
        Some(quoted) => path[..quoted.rfind('"')?].rfind('['),
        None => path.rfind(['.', '[']),
    };
    Some(&path[..start?]).filter(|it| !it.is_empty())
}
