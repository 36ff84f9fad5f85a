//! Edge types that are inferred from the schemas of CustomResourceDefinitions.

use serde::{Deserialize, Serialize};

use crate::document::json::Json;
use crate::model::Kind;

/// What one CRD says about the references in its objects.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Schema {
    kind: Kind,
    namespaced: bool,
}

impl Schema {
    /// `None` if `crd` names no kind.
    pub(crate) fn read(crd: &Json) -> Option<Self> {
        let spec = crd.get("spec")?;
        let kind =
            Kind::new(spec.get("group")?.as_str()?, spec.get("names")?.get("kind")?.as_str()?);
        Some(Self { kind, namespaced: spec.get("scope").and_then(Json::as_str) != Some("Cluster") })
    }

    pub(crate) fn kind(&self) -> &Kind {
        &self.kind
    }

    pub(crate) fn namespaced(&self) -> bool {
        self.namespaced
    }

    /// Whether the schema describes the objects well enough to say what they refer to.
    pub(crate) fn is_complete(&self) -> bool {
        false
    }
}

/// The kinds that a reference can name: Kubernetes' own, and those of the CRDs.
#[derive(Debug, Default)]
pub(crate) struct Installed;

impl<'a> FromIterator<&'a Schema> for Installed {
    fn from_iter<I: IntoIterator<Item = &'a Schema>>(_: I) -> Self {
        Self
    }
}

/// An edge type, and why it was inferred.
#[derive(Clone, Debug, PartialEq)]
pub struct Inferred {
    /// The rule's name.
    pub name: String,
    /// An ordinary `EdgeType` rule.
    pub document: serde_json::Value,
    /// One entry for each field that the rule reads.
    pub evidence: Vec<Evidence>,
}

/// Why a field is taken for a reference.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Evidence {
    /// The field that holds the name or the selector.
    pub path: String,
    /// A plain phrase.
    pub reason: String,
}

/// The edge types of one kind, given its schema in each cluster. Fields that are `taken` are left out.
pub(crate) fn infer(
    _schemas: &[&Schema],
    _installed: &Installed,
    _taken: &dyn Fn(&str) -> bool,
) -> Vec<Inferred> {
    Vec::new()
}
