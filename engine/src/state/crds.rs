//! Which CustomResourceDefinitions have changed, for whoever infers edge types from their bodies.

use wakegraph_protocol::ObjectRef;

use super::Engine;
use crate::model::{Identity, Kind};

impl Engine {
    /// The CRDs that have changed since the last call, or at the first call all of them. Each that
    /// still exists has the id of its body.
    pub fn take_changed_crds(&mut self) -> Vec<(ObjectRef, Option<u32>)> {
        let locate = |crd: Identity| {
            (crd.to_ref(), self.graph.find(&crd).filter(|it| it.exists()).map(|it| it.id.0))
        };
        std::mem::take(&mut self.changed_crds).into_iter().map(locate).collect()
    }

    pub(super) fn note_if_crd(&mut self, object: &Identity) {
        if object.kind == *Kind::crd() {
            self.changed_crds.insert(object.clone());
        }
    }
}
