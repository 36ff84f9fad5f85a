//! Which kinds have namespaces, with no cluster to ask.

use std::collections::{HashMap, HashSet};

use wakegraph_protocol::GroupKind;

use super::super::manifests::{Manifest, known};

/// For the kinds that the input defines, whether they are namespaced.
pub(super) struct Scopes(HashMap<GroupKind, bool>);

impl Scopes {
    pub(super) fn of(manifests: &[Manifest]) -> Self {
        let scope = |it: &Manifest| Some((it.defined_kind()?, it.text("/spec/scope") != "Cluster"));
        Self(manifests.iter().filter_map(scope).collect())
    }

    pub(super) fn is_namespaced(&self, kind: &GroupKind) -> Option<bool> {
        self.0.get(kind).copied().or_else(|| Some(known(kind)?.namespaced))
    }

    /// Gives each object the namespace that `kubectl apply -n` would, and returns the kinds for
    /// which that was a guess.
    pub(super) fn settle(&self, manifests: &mut [Manifest], namespace: &str) -> HashSet<GroupKind> {
        let mut guessed = HashSet::new();
        for manifest in manifests {
            let kind = manifest.kind();
            let is_namespaced = self.is_namespaced(&kind);
            let metadata = manifest.body.get_mut("metadata").and_then(|it| it.as_object_mut());
            let Some(metadata) = metadata else { continue };
            if is_namespaced == Some(false) {
                metadata.remove("namespace");
            } else if metadata.get("namespace").is_none_or(|given| given == "") {
                metadata.insert("namespace".into(), namespace.into());
                guessed.extend(is_namespaced.is_none().then_some(kind));
            }
        }
        guessed
    }
}
