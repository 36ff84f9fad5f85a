//! What a dangling reference may have meant.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use wakegraph_protocol::{GroupKind, ObjectRef};

use super::manifests::Manifest;
use super::provided;

/// Kinds that are often taken for each other.
const TWINS: [[&str; 2]; 4] = [
    ["ConfigMap", "Secret"],
    ["Role", "ClusterRole"],
    ["Deployment", "StatefulSet"],
    ["Issuer", "ClusterIssuer"],
];

/// Add-ons that make a Secret: their group and kind, and the field that names it unless it is
/// named after the object.
const SECRET_MAKERS: [(&str, &str, &str); 3] = [
    ("cert-manager.io", "Certificate", "/spec/secretName"),
    ("external-secrets.io", "ExternalSecret", "/spec/target/name"),
    ("bitnami.com", "SealedSecret", "/metadata/name"),
];

pub(super) struct Hints {
    /// By the name of their kind.
    objects: BTreeMap<String, BTreeSet<ObjectRef>>,
    /// For a Secret, the object that asks an add-on for it.
    makers: HashMap<ObjectRef, ObjectRef>,
    /// The kinds that were given a namespace although they may have none.
    guessed: HashSet<GroupKind>,
    /// Many references tend to share one target.
    given: HashMap<ObjectRef, Option<String>>,
}

impl Hints {
    pub(super) fn new(
        manifests: &[Manifest],
        objects: &[ObjectRef],
        guessed: HashSet<GroupKind>,
    ) -> Self {
        let mut by_kind = BTreeMap::<_, BTreeSet<_>>::new();
        let always = provided::always().filter(|it| !it.name.contains('*'));
        for object in objects.iter().cloned().chain(always) {
            by_kind.entry(object.kind.clone()).or_default().insert(object);
        }
        let makers = manifests.iter().zip(objects).filter_map(|(manifest, it)| {
            let mut makers = SECRET_MAKERS.iter();
            let (.., field) = makers.find(|maker| maker.0 == it.group && maker.1 == it.kind)?;
            let name = Some(manifest.text(field)).filter(|it| !it.is_empty()).unwrap_or(&it.name);
            Some((ObjectRef::new(&it.cluster, "", "Secret", &it.namespace, name), it.clone()))
        });
        Self { objects: by_kind, makers: makers.collect(), guessed, given: HashMap::new() }
    }

    pub(super) fn about(&mut self, target: &ObjectRef) -> Option<String> {
        if !self.given.contains_key(target) {
            self.given.insert(target.clone(), self.work_out(target));
        }
        self.given[target].clone()
    }

    fn work_out(&self, target: &ObjectRef) -> Option<String> {
        if let Some(maker) = self.makers.get(target) {
            let ObjectRef { namespace, name, .. } = target;
            return Some(format!("{maker} asks for it; add --assume secret/{namespace}/{name}"));
        }
        self.in_other_namespace(target).or_else(|| {
            let mut meant = self.of_other_kind(target).or_else(|| self.misspelt(target))?.clone();
            if meant.namespace == "*" {
                meant.namespace.clone_from(&target.namespace);
            }
            meant.cluster.clone_from(&target.cluster);
            Some(format!("did you mean {meant}?"))
        })
    }

    fn in_other_namespace(&self, target: &ObjectRef) -> Option<String> {
        let mut alike = self.of_kind(&target.kind);
        let other = alike.find(|it| it.group == target.group && it.name == target.name)?;
        let hint = format!("there is one in namespace {}", other.namespace);
        Some(match self.guessed.contains(&target.group_kind()) {
            true => hint + "; if this kind is cluster-scoped, add its CRD to the input",
            false => hint,
        })
    }

    /// The same name, in a twin kind or in the same kind of another group.
    fn of_other_kind(&self, target: &ObjectRef) -> Option<&ObjectRef> {
        let twins = TWINS.iter().filter(|pair| pair.contains(&&*target.kind)).flatten().copied();
        let mut alike = twins.chain([&*target.kind]).flat_map(|kind| self.of_kind(kind));
        alike.find(|it| it.name == target.name && is_beside(it, target))
    }

    fn misspelt(&self, target: &ObjectRef) -> Option<&ObjectRef> {
        let name = target.name.to_lowercase();
        let slips = if name.len() < 8 { 1 } else { 2 };
        let alike = self.of_kind(&target.kind).filter(|it| {
            it.group == target.group
                && is_beside(it, target)
                && it.name.len().abs_diff(name.len()) <= slips
        });
        let scored = alike.map(|it| (strsim::osa_distance(&it.name.to_lowercase(), &name), it));
        scored.filter(|(distance, _)| *distance <= slips).min().map(|(_, it)| it)
    }

    fn of_kind<'a>(&'a self, kind: &str) -> impl Iterator<Item = &'a ObjectRef> + use<'a> {
        self.objects.get(kind).into_iter().flatten()
    }
}

/// Whether the reference could have named `object` without naming another namespace.
fn is_beside(object: &ObjectRef, target: &ObjectRef) -> bool {
    target.namespace.is_empty() || ["", "*", &target.namespace].contains(&&*object.namespace)
}
