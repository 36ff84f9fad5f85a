//! What Kubernetes deletes with a Namespace or a CustomResourceDefinition.

use foldhash::HashSet;

use super::Supposed;
use crate::document::json::Json;
use crate::model::{Identity, Kind};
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

/// The deletions that follow from `items`, sorted. An object among those keeps its own change.
pub(super) fn deletions(engine: &Engine, items: &[Supposed]) -> Vec<Supposed> {
    let (mut namespaces, mut gone) = (HashSet::default(), Vec::new());
    for Supposed { identity: Identity { cluster, name, .. }, contents, .. } in items {
        match contents {
            Some(Contents::Namespace) => drop(namespaces.insert((&**cluster, &**name))),
            Some(Contents::Kind(kind)) => {
                gone.extend(engine.graph.of_kind(kind, Some(cluster), None));
            }
            None => {}
        }
    }
    if !namespaces.is_empty() {
        let objects = engine.graph.nodes().filter(|it| it.exists());
        gone.extend(objects.filter(|it| namespaces.contains(&(it.cluster(), it.namespace()))));
    }
    gone.sort_unstable_by_key(|it| crate::query::page::name_of(*it));
    gone.dedup_by_key(|it| it.id);
    let named: HashSet<_> = items.iter().map(|it| &it.identity).collect();
    let gone = gone.into_iter().map(|it| it.identity());
    gone.filter(|it| !named.contains(it)).map(Supposed::deletion).collect()
}
