//! Reported dependencies that many of a controller's objects have in common. If each new object
//! changes one of them, as a claim does its pool, creating n objects takes n² reconciles.

use foldhash::HashMap;
use wakegraph_protocol::{Finding, FindingType, ObjectRef};

use crate::graph::{Budget, Cursor, Graph, KeyId, View};
use crate::model::{Key, Kind, Namespaces, Pick};
use crate::rules::Controller;

/// How many objects make a crowd, of readers or in a list.
const MANY: usize = 20;

/// For each kind, the dependency that most of one controller's objects have reported.
#[derive(Default)]
pub(super) struct SharedReads {
    widest: HashMap<Kind, Read>,
    /// Whether each key with many readers is worth a finding, so that it is walked only once.
    judged: HashMap<KeyId, bool>,
}

struct Read {
    key: Key,
    readers: usize,
    example: ObjectRef,
}

impl SharedReads {
    pub(super) fn note(
        &mut self,
        graph: &Graph,
        controller: &Controller,
        object: View<'_>,
        budget: &Budget,
    ) {
        let report = graph.report(object.id, controller.reported);
        budget.spend(report.len() / 4);
        for &id in report {
            let (key, readers) = (graph.key(id), graph.source_count(id));
            let is_widest = self.widest.get(&key.kind).is_none_or(|it| it.readers < readers);
            if readers >= MANY
                && is_widest
                && controller.filters_of(&key.kind).next().is_none()
                && *self.judged.entry(id).or_insert_with(|| changes_often(graph, key, budget))
            {
                let read = Read { key: key.clone(), readers, example: object.to_ref() };
                self.widest.insert(key.kind.clone(), read);
            }
        }
    }

    pub(super) fn findings(&self, controller: &Controller) -> impl Iterator<Item = Finding> {
        self.widest.values().map(|Read { key, readers, example }| {
            let (name, kind) = (&controller.name, &key.kind);
            let what = match &key.pick {
                Pick::Name(target) => format!("{kind} `{target}`"),
                _ => format!("one list of {kind}"),
            };
            let place = match &key.namespaces {
                Namespaces::One(namespace) => format!(" in namespace `{namespace}`"),
                _ => String::new(),
            };
            let message = format!(
                "{readers} objects of controller `{name}` have reported {what}{place}, so each \
                 change to it wakes them all; add an entry with `kind: {kind}` to the \
                 controller's `reported`, to say which changes matter"
            );
            let mut finding = Finding::new(FindingType::SharedDependency, message);
            (finding.kind, finding.example) = (Some(kind.to_string()), Some(example.clone()));
            finding.count = Some(*readers as u64);
            finding
        })
    }
}

/// Configuration is there to be shared and has no status, so it counts only in a long list.
fn changes_often(graph: &Graph, key: &Key, budget: &Budget) -> bool {
    let is_configuration = key.kind.group().is_empty()
        && matches!(key.kind.name(), "ConfigMap" | "Namespace" | "Secret" | "ServiceAccount");
    let enough = if is_configuration { MANY } else { 1 };
    let (mut cursor, mut targets, mut is_done) = (Cursor::default(), 0, false);
    while targets < enough && !is_done {
        is_done = graph.resume_picked(key, &mut cursor, &Budget::new(MANY), |_| targets += 1);
        budget.spend(MANY);
    }
    targets >= enough
}
