//! The schemas of all CRDs, in all clusters.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use wakegraph_protocol::ObjectRef;

use super::infer::{Inferred, Installed, Schema, infer};
use crate::document::json::Json;
use crate::model::{Kind, Str, mix};

/// What the CRDs say about references. Clusters with the same schema of a kind share one copy.
#[derive(Debug, Default)]
pub struct Schemas {
    /// By cluster and name: each CRD's kind, and the digest of its schema.
    crds: HashMap<(Str, Str), (Kind, u64)>,
    /// By digest, so that their order is the same at every start. Each has its number of CRDs.
    kinds: BTreeMap<Kind, BTreeMap<u64, (Arc<Schema>, usize)>>,
}

impl Schemas {
    /// Takes a CRD as JSON, or its deletion. One that defines no kind counts as deleted.
    pub fn set(&mut self, crd: &ObjectRef, body: Option<&[u8]>) {
        let document = body.and_then(|body| serde_json::from_slice::<Json>(body).ok());
        let name = (Str::from(&crd.cluster), Str::from(&crd.name));
        // The new one goes in first, so that an unchanged schema keeps its `Arc`.
        let old = match document.as_ref().and_then(Schema::read) {
            Some(schema) => {
                let (kind, digest) = (schema.kind().clone(), mix(0, &format!("{schema:?}")));
                let versions = self.kinds.entry(kind.clone()).or_default();
                versions.entry(digest).or_insert_with(|| (Arc::new(schema), 0)).1 += 1;
                self.crds.insert(name, (kind, digest))
            }
            None => self.crds.remove(&name),
        };
        let Some((kind, digest)) = old else { return };
        let versions = self.kinds.entry(kind.clone()).or_default();
        versions.retain(|&it, (_, crds)| {
            *crds -= usize::from(it == digest);
            *crds > 0
        });
        if versions.is_empty() {
            self.kinds.remove(&kind);
        }
    }

    /// Every edge type that the schemas give by themselves, by name.
    pub fn infer(&self) -> Vec<Inferred> {
        let installed = self.installed();
        let mut all = Vec::new();
        for (_, schemas) in self.by_kind() {
            let schemas = Vec::from_iter(schemas.iter().map(|it| &**it));
            all.extend(infer(&schemas, &installed, &|_| false));
        }
        all.sort_by(|a, b| a.name.cmp(&b.name));
        all
    }

    /// The kinds whose schemas do not say what their objects refer to.
    pub fn opaque(&self) -> Vec<wakegraph_protocol::GroupKind> {
        let opaque = self.by_kind().filter(|(_, all)| !all.iter().all(|it| it.is_complete()));
        opaque.map(|(kind, _)| kind.to_group_kind()).collect()
    }

    pub(super) fn by_kind(&self) -> impl Iterator<Item = (&Kind, Vec<Arc<Schema>>)> {
        self.kinds.iter().map(|(kind, all)| (kind, all.values().map(|it| it.0.clone()).collect()))
    }

    pub(super) fn installed(&self) -> Installed {
        self.kinds.values().flat_map(BTreeMap::values).map(|it| &*it.0).collect()
    }
}
