//! The missed wakes of operators that know nothing of the service.

use std::collections::BTreeMap;
use std::time::Duration;

use derive_new::new;
use serde::{Deserialize, Serialize};

use crate::{ChangeType, ClusterKind, ObjectRef};

/// The late reactions of one operator to the changes behind one edge type.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, new)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct LateFinding {
    /// The API group of the operator's objects.
    pub group: String,
    /// Their kind.
    pub kind: String,
    /// The operator's field manager.
    pub manager: String,
    /// The edge type that leads from them to what changed.
    pub edge_type: String,
    /// The fields that changed there, as paths. An object that came or went has its main fields named.
    #[new(default)]
    pub fields: Vec<String>,
    /// How many reactions were late.
    #[new(default)]
    pub count: u64,
    /// The longest of their delays.
    #[new(default)]
    #[serde(with = "span")]
    #[cfg_attr(feature = "openapi", schema(value_type = String, example = "63s"))]
    pub longest: Duration,
    /// The latest of them, newest first.
    #[new(default)]
    pub examples: Vec<LateExample>,
    /// A Controller with a `nudge` that ends the delay, as YAML.
    #[new(default)]
    pub rule: String,
    /// Go functions that add the missing watch to a controller-runtime builder.
    #[new(default)]
    #[serde(default)]
    pub go: String,
}

/// One late reaction.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, new)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct LateExample {
    /// The object whose operator was late.
    pub object: ObjectRef,
    /// The dependency that had changed.
    pub changed: ObjectRef,
    /// How. To start or stop matching a selector counts as being created or deleted.
    pub change: ChangeType,
    /// In which fields.
    #[new(default)]
    #[serde(default)]
    pub fields: Vec<String>,
    /// From the change to the operator's write.
    #[serde(with = "span")]
    #[cfg_attr(feature = "openapi", schema(value_type = String, example = "63s"))]
    pub delay: Duration,
    /// When the operator wrote, in RFC 3339.
    pub time: String,
}

/// What a probe would touch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct ProbePlan {
    /// The quiet objects, no more than one probe takes.
    pub objects: Vec<ObjectRef>,
    /// How many others there are: those that are not quiet, and those beyond the limit.
    pub skipped: u64,
    /// What is written on each. `{token}` becomes the time.
    pub annotations: BTreeMap<String, String>,
    /// Patches a second.
    pub rate: f64,
    /// The service has `--allow-nudge`, without which it refuses the probe.
    pub allowed: bool,
    /// The kinds that could make this incomplete.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub blind: Vec<ClusterKind>,
}

/// The objects to probe.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, new)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ProbeRequest {
    /// Custom resources of watched clusters. One that is not quiet is left alone.
    pub objects: Vec<ObjectRef>,
}

/// What a probe found.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct ProbeReply {
    /// How many objects were nudged.
    pub nudged: u64,
    /// Those that their operator then changed, and which were therefore out of date.
    pub changed: Vec<Probed>,
    /// The findings that those have made or added to.
    pub items: Vec<LateFinding>,
    /// Why the probe stopped early.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// An object that its operator changed after a nudge.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, new)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Probed {
    /// The object.
    pub object: ObjectRef,
    /// The operator's field manager.
    pub manager: String,
    /// The object's own fields that it changed.
    #[new(default)]
    pub fields: Vec<String>,
    /// What it created or changed of the objects that this one owns.
    #[new(default)]
    pub owned: Vec<ObjectRef>,
}

mod span {
    use std::time::Duration;

    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    use crate::duration;

    pub(super) fn serialize<S: Serializer>(it: &Duration, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&duration::format(*it))
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Duration, D::Error> {
        duration::parse(&String::deserialize(from)?).map_err(D::Error::custom)
    }
}
