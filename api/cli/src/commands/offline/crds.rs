//! The CustomResourceDefinitions in some files.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use wakegraph_engine::Schemas;
use wakegraph_protocol::{GroupKind, ObjectRef};

use super::manifests;

#[derive(Default)]
pub(super) struct Crds {
    pub(super) schemas: Schemas,
    /// The resource name of each kind.
    pub(super) plurals: BTreeMap<GroupKind, String>,
}

impl Crds {
    /// Other objects are passed over, so an operator's whole install manifest will do.
    pub(super) fn read(paths: &[PathBuf]) -> Result<Self> {
        let mut crds = Self::default();
        for (number, manifest) in manifests::read(paths)?.iter().enumerate() {
            let Some(kind) = manifest.defined_kind() else { continue };
            if kind.group.is_empty() || kind.kind.is_empty() {
                return Err(manifest.place.error("a CRD needs `spec.group` and `spec.names.kind`"));
            }
            // Several copies of one CRD count as they would in several clusters.
            let crd = ObjectRef::new(&number.to_string(), "", "", "", "");
            crds.schemas.set(&crd, Some(manifest.body.to_string().as_bytes()));
            crds.plurals.insert(kind, manifest.text("/spec/names/plural").to_owned());
        }
        ensure!(!crds.plurals.is_empty(), "the input holds no CustomResourceDefinition");
        Ok(crds)
    }
}
