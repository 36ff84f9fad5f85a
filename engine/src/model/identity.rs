//! Kinds and identities, in the form that the engine compares and hashes.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::{Arc, LazyLock};

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use smallstr::SmallString;
use wakegraph_protocol::{GroupKind, ObjectRef, kinds};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Str;

/// Extends the hash `seed` with `text`. The result is the same in every process and release, so
/// it may be stored.
pub(crate) fn mix(seed: u64, text: &str) -> u64 {
    xxh3_64_with_seed(text.as_bytes(), seed)
}

/// A hash of an object's namespace and name, which tells it from the others of its collection.
pub(crate) fn name_hash(namespace: &str, name: &str) -> u64 {
    mix(mix(0, namespace), name)
}

/// A stable hash of a `metadata.uid`.
pub(crate) fn uid_hash(uid: &str) -> std::num::NonZeroU64 {
    std::num::NonZeroU64::new(mix(0, uid)).unwrap_or(std::num::NonZeroU64::MIN)
}

/// A group and kind. Cheap to clone, hash and compare.
#[derive(Clone)]
pub(crate) struct Kind(Shared);

#[derive(Clone)]
enum Shared {
    /// One of Kubernetes' own, which takes no allocation and no count.
    Known(&'static KindParts),
    Other(Arc<KindParts>),
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct KindParts {
    // First, so that unequal kinds differ at the first comparison. Their order is therefore
    // stable but not alphabetical.
    hash: u64,
    group: Str,
    name: Str,
    namespaced: Option<bool>,
}

/// By name.
static KNOWN: LazyLock<HashMap<&str, Vec<KindParts>>> = LazyLock::new(|| {
    let mut by_name = HashMap::<_, Vec<_>>::default();
    for known in kinds::KUBERNETES {
        let parts = KindParts::new(known.group, known.kind, Some(known.namespaced));
        by_name.entry(known.kind).or_default().push(parts);
    }
    by_name
});

impl KindParts {
    fn new(group: &str, name: &str, namespaced: Option<bool>) -> Self {
        Self { hash: mix(mix(0, group), name), group: group.into(), name: name.into(), namespaced }
    }
}

impl Deref for Shared {
    type Target = KindParts;

    fn deref(&self) -> &KindParts {
        match self {
            Self::Known(parts) => parts,
            Self::Other(parts) => parts,
        }
    }
}

impl Kind {
    pub(crate) fn new(group: &str, name: &str) -> Self {
        let known = KNOWN.get(name).and_then(|all| all.iter().find(|it| it.group == group));
        let other = || Shared::Other(Arc::new(KindParts::new(group, name, None)));
        Self(known.map_or_else(other, Shared::Known))
    }

    /// `CustomResourceDefinition`
    pub(crate) fn crd() -> &'static Self {
        static CRD: LazyLock<Kind> =
            LazyLock::new(|| Kind::new("apiextensions.k8s.io", "CustomResourceDefinition"));
        &CRD
    }

    pub(crate) fn group(&self) -> &str {
        &self.0.group
    }

    pub(crate) fn name(&self) -> &str {
        &self.0.name
    }

    /// A stable hash of the group and name.
    pub(crate) fn digest(&self) -> u64 {
        self.0.hash
    }

    /// Whether its objects have a namespace; `None` unless it is one of Kubernetes' own kinds.
    pub(crate) fn namespaced(&self) -> Option<bool> {
        self.0.namespaced
    }

    /// Whether its objects are known to have no namespace, as with a `Node` or a `GatewayClass`.
    pub(crate) fn is_global(&self) -> bool {
        static ADD_ONS: LazyLock<HashSet<Kind>> = LazyLock::new(|| {
            let global = kinds::ADD_ONS.iter().filter(|known| !known.namespaced);
            global.map(|known| Kind::new(known.group, known.kind)).collect()
        });
        self.namespaced().map_or_else(|| ADD_ONS.contains(self), |namespaced| !namespaced)
    }

    /// Events are many, and nothing depends on them, so only a rule that names them needs them.
    pub(crate) fn is_event(&self) -> bool {
        self.name() == "Event" && self.namespaced().is_some()
    }

    /// Whether this is the core kind `name`.
    pub(crate) fn is_core(&self, name: &str) -> bool {
        self.name() == name && self.group().is_empty()
    }

    pub(crate) fn to_group_kind(&self) -> GroupKind {
        GroupKind::new(self.group(), self.name())
    }
}

impl From<&GroupKind> for Kind {
    fn from(kind: &GroupKind) -> Self {
        Self::new(&kind.group, &kind.kind)
    }
}

impl PartialEq for Kind {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(&*self.0, &*other.0) || *self.0 == *other.0
    }
}

impl Eq for Kind {}

impl Ord for Kind {
    fn cmp(&self, other: &Self) -> Ordering {
        (*self.0).cmp(&other.0)
    }
}

impl PartialOrd for Kind {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Kind {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_group_kind().fmt(f)
    }
}

impl fmt::Debug for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Kind {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        (self.group(), self.name()).serialize(to)
    }
}

impl<'de> Deserialize<'de> for Kind {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let (group, name) = <(Str, Str)>::deserialize(from)?;
        Ok(Self::new(&group, &name))
    }
}

/// Most generated names are too long for a `Str` to hold inline, and a name is copied for each
/// event, cause and request.
pub(crate) type Name = SmallString<[u8; 48]>;

/// Which object.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Identity {
    pub(crate) cluster: Str,
    pub(crate) kind: Kind,
    /// Empty where there is none.
    pub(crate) namespace: Str,
    pub(crate) name: Name,
}

impl Identity {
    /// Kubernetes' own kinds get the namespace that an API server would give them: `default` for
    /// a namespaced one that has none, and none for a cluster-scoped one.
    pub(crate) fn new(cluster: &str, kind: Kind, namespace: &str, name: &str) -> Self {
        let namespace = match kind.namespaced() {
            Some(true) if namespace.is_empty() => "default",
            Some(false) => "",
            _ => namespace,
        };
        Self { cluster: cluster.into(), kind, namespace: namespace.into(), name: name.into() }
    }

    /// The bytes of its cluster, namespace and name.
    pub(crate) fn text_len(&self) -> usize {
        self.cluster.len() + self.namespace.len() + self.name.len()
    }

    pub(crate) fn to_ref(&self) -> ObjectRef {
        let kind = &self.kind;
        ObjectRef::new(&self.cluster, kind.group(), kind.name(), &self.namespace, &self.name)
    }
}

impl From<&ObjectRef> for Identity {
    fn from(it: &ObjectRef) -> Self {
        Self::new(&it.cluster, Kind::new(&it.group, &it.kind), &it.namespace, &it.name)
    }
}
