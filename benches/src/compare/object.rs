//! What the stand-in serves: versions of objects, and the changes that bring them.

use std::sync::Arc;

use bytes::Bytes;
use xxhash_rust::xxh3::xxh3_64;

use super::encoding::Encoding;
use super::stencil::{Stencil, Values};

/// A kind that has objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Resource {
    Pod,
    Secret,
    ConfigMap,
    /// The custom kind of one operator. Each has an API group of its own.
    Backup(usize),
}

impl Resource {
    /// All kinds of a cluster with this many operators, in the order of their positions.
    pub(super) fn all(operators: usize) -> Vec<Self> {
        let backups = (0..operators).map(Self::Backup);
        [Self::Pod, Self::Secret, Self::ConfigMap].into_iter().chain(backups).collect()
    }

    pub(super) fn position(self) -> usize {
        match self {
            Self::Pod => 0,
            Self::Secret => 1,
            Self::ConfigMap => 2,
            Self::Backup(operator) => 3 + operator,
        }
    }

    pub(super) fn kind(self) -> &'static str {
        match self {
            Self::Pod => "Pod",
            Self::Secret => "Secret",
            Self::ConfigMap => "ConfigMap",
            Self::Backup(_) => "Backup",
        }
    }

    pub(super) fn group(self) -> String {
        match self {
            Self::Backup(operator) => format!("team{operator}.example.com"),
            _ => String::new(),
        }
    }

    pub(super) fn is_custom(self) -> bool {
        matches!(self, Self::Backup(_))
    }
}

/// Stands for an object's `namespace/name`, which no two objects share, whatever their kinds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Id(u64);

impl Id {
    pub(super) fn of(key: impl AsRef<[u8]>) -> Self {
        Self(xxh3_64(key.as_ref()))
    }
}

/// One version of one object.
#[derive(Clone)]
pub(super) struct Object {
    pub(super) resource: Resource,
    /// Its place among the objects of its kind. A new Pod takes that of a deleted one.
    pub(super) index: usize,
    pub(super) id: Id,
    pub(super) version: u64,
    pub(super) body: Body,
}

#[derive(Clone)]
pub(super) enum Body {
    /// Made ahead, and only as JSON.
    Json(Bytes),
    /// Made when it is sent, since a minute of events would not fit in memory.
    Stencil(Arc<Stencil>, Values),
}

impl Object {
    /// Appends it as it is in a raw List, which leaves out `kind` and `apiVersion`.
    pub(super) fn write(&self, encoding: Encoding, out: &mut Vec<u8>) {
        match &self.body {
            Body::Json(json) => {
                assert_eq!(encoding, Encoding::Json, "only Go asks for protobuf");
                out.extend_from_slice(json);
            }
            Body::Stencil(stencil, values) => stencil.write(encoding, values, self.version, out),
        }
    }
}

/// What a change does. Latency is given for each sort.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sort {
    Creation,
    Deletion,
    /// Updates nothing but the status.
    Status,
    /// Updates the spec or the metadata.
    Edit,
    /// Updates a Secret's or a ConfigMap's data.
    Dependency,
}

impl Sort {
    pub(super) fn verb(self) -> &'static str {
        match self {
            Self::Creation => "ADDED",
            Self::Deletion => "DELETED",
            Self::Status | Self::Edit | Self::Dependency => "MODIFIED",
        }
    }
}

#[derive(Clone)]
pub(super) struct Change {
    pub(super) sort: Sort,
    pub(super) object: Object,
    /// The objects that must be reconciled for it.
    pub(super) wakes: Vec<Id>,
}
