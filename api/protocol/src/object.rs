//! An object's identity.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::GroupKind;

/// The cluster that a request concerns when it names none.
pub const DEFAULT_CLUSTER: &str = "default";

/// An object's identity. The API version is not part of it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct ObjectRef {
    /// The cluster's name.
    #[serde(default = "default_cluster")]
    #[cfg_attr(feature = "openapi", schema(example = "default"))]
    pub cluster: String,
    /// The API group; empty for the core group.
    #[serde(default)]
    pub group: String,
    /// The kind, such as `Secret`.
    #[cfg_attr(feature = "openapi", schema(example = "Secret"))]
    pub kind: String,
    /// Empty for an object that has no namespace.
    #[serde(default)]
    #[cfg_attr(feature = "openapi", schema(example = "shop"))]
    pub namespace: String,
    /// The object's name.
    #[cfg_attr(feature = "openapi", schema(example = "db-credentials"))]
    pub name: String,
}

fn default_cluster() -> String {
    DEFAULT_CLUSTER.to_owned()
}

impl ObjectRef {
    /// Makes a ref from its five parts.
    pub fn new(cluster: &str, group: &str, kind: &str, namespace: &str, name: &str) -> Self {
        Self {
            cluster: cluster.to_owned(),
            group: group.to_owned(),
            kind: kind.to_owned(),
            namespace: namespace.to_owned(),
            name: name.to_owned(),
        }
    }

    /// The object's group and kind.
    pub fn group_kind(&self) -> GroupKind {
        GroupKind::new(&self.group, &self.kind)
    }
}

/// Writes `KIND/[NAMESPACE/]NAME[@CLUSTER]`.
impl fmt::Display for ObjectRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/", self.group_kind())?;
        if !self.namespace.is_empty() {
            write!(f, "{}/", self.namespace)?;
        }
        f.write_str(&self.name)?;
        if self.cluster != DEFAULT_CLUSTER {
            write!(f, "@{}", self.cluster)?;
        }
        Ok(())
    }
}

/// An object as the service holds it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, derive_new::new)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct StoredObject {
    /// Its identity.
    #[serde(rename = "ref")]
    pub reference: ObjectRef,
    /// Its body. A Secret's values are digests.
    #[cfg_attr(feature = "openapi", schema(value_type = Object))]
    pub object: serde_json::Value,
}
