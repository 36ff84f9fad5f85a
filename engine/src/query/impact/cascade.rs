//! What Kubernetes deletes with a Namespace or a CustomResourceDefinition.

use foldhash::HashSet;

use super::Supposed;
use crate::document::json::Json;
use crate::graph::{Budget, Cursor, Graph};
use crate::model::{Identity, Key, Kind, Namespaces, Str};
use crate::query::objects::all_of;
use crate::query::page;
use crate::state::Engine;

/// The objects that go with another, in its cluster.
#[derive(Debug)]
pub(super) enum Contents {
    /// Those in the namespace of its name.
    Namespace,
    /// Those of the kind that it defines.
    Kind(Kind),
}

impl Contents {
    /// `stored` is the object as it is now, if it is in the graph.
    pub(super) fn of(kind: &Kind, stored: Option<&Json>) -> Option<Self> {
        if kind.is_core("Namespace") {
            return Some(Self::Namespace);
        }
        let spec = stored.filter(|_| is_definition(kind))?.get("spec")?;
        let name = spec.get("names")?.get("kind")?.as_str()?;
        Some(Self::Kind(Kind::new(spec.get("group")?.as_str()?, name)))
    }
}

pub(super) fn is_definition(kind: &Kind) -> bool {
    (kind.group(), kind.name()) == ("apiextensions.k8s.io", "CustomResourceDefinition")
}

/// The search for the objects that go with those of a change.
#[derive(Default)]
pub(super) struct Cascade {
    /// The kinds of the change's cluster, once a Namespace has needed them.
    kinds: Option<Vec<Kind>>,
    /// Last first.
    unread: Vec<Key>,
    cursor: Cursor,
    gone: Vec<Identity>,
}

impl Cascade {
    /// Adds an item of the change. Call this for all before the first step.
    pub(super) fn add(&mut self, engine: &Engine, item: &Supposed, budget: &Budget) {
        let Identity { cluster, name, .. } = &item.identity;
        let key = |kind: &Kind, namespace: Option<&str>| {
            budget.spend(1);
            all_of(kind.clone(), Some(cluster.clone()), namespace.map(Str::from))
        };
        match &item.contents {
            Some(Contents::Namespace) => {
                let kinds = self.kinds.get_or_insert_with(|| {
                    let own = engine.collections.keys().filter(|it| it.cluster == *cluster);
                    own.map(|it| it.kind.clone()).filter(|it| !it.is_global()).collect()
                });
                self.unread.extend(kinds.iter().map(|kind| key(kind, Some(name.as_str()))));
            }
            Some(Contents::Kind(kind)) => self.unread.push(key(kind, None)),
            None => {}
        }
    }

    /// Visits more of the objects, and says whether that was all.
    pub(super) fn step(
        &mut self,
        graph: &Graph,
        budget: &Budget,
        mut visit: impl FnMut(&Identity),
    ) -> bool {
        while budget.take() {
            let Some(key) = self.unread.last() else { return true };
            let is_done = graph.resume_picked(key, &mut self.cursor, budget, |object| {
                if key.namespaces == Namespaces::Any || !object.namespace().is_empty() {
                    let identity = object.identity();
                    visit(&identity);
                    self.gone.push(identity);
                }
            });
            if is_done {
                self.unread.pop();
                self.cursor = Cursor::default();
            }
        }
        false
    }

    /// Their deletions, sorted. An object among `items` keeps its own change.
    pub(super) fn deletions(mut self, items: &[Supposed]) -> Vec<Supposed> {
        self.gone
            .sort_unstable_by(|a, b| page::name_of_identity(a).cmp(&page::name_of_identity(b)));
        self.gone.dedup();
        let named: HashSet<_> = items.iter().map(|it| &it.identity).collect();
        self.gone.into_iter().filter(|it| !named.contains(it)).map(Supposed::deletion).collect()
    }
}
