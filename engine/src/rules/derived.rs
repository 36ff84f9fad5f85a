//! The edge types that nobody wrote: those of the packs, and those inferred from CRDs.

use std::sync::Arc;

use super::connect::Misfit;
use super::embedded::{Linkers, PACKS};
use super::{Author, Controller, EdgeType, Rules, Step};

/// Where a service gets edge types from, besides its users.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Knowledge {
    /// The embedded rule files for well-known operators.
    pub packs: bool,
    /// The schemas of CRDs.
    pub inference: bool,
}

impl Default for Knowledge {
    fn default() -> Self {
        Self { packs: true, inference: true }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Derived {
    infers: bool,
    pub(super) linkers: Linkers,
}

impl Derived {
    /// Whether a watch fails only for want of an edge type that a CRD may yet bring.
    pub(super) fn may_infer(&self, misfit: &Misfit, known: &[Arc<EdgeType>]) -> bool {
        let Some((name, _source)) = misfit.edges.last().zip(misfit.source.as_ref()) else {
            return false;
        };
        let is_alike = |edge: &Arc<EdgeType>| {
            edge.name.len().abs_diff(name.len()) <= 1 && strsim::osa_distance(&edge.name, name) <= 1
        };
        self.infers && !known.iter().any(is_alike)
    }
}

impl Rules {
    /// The same users' rules, over what `knowledge` gives before any CRD is known.
    pub fn knowing(&self, knowledge: Knowledge) -> Rules {
        let linkers = if knowledge.packs { PACKS.clone() } else { Linkers::new() };
        let mut definitions = self.definitions.clone();
        definitions.set_derived(Derived { infers: knowledge.inference, linkers });
        definitions.connect_anyway()
    }

    /// Whether a CRD could change what `controller` follows, so that it needs CRDs watched.
    pub(crate) fn depends_on_schemas(&self, controller: &Controller) -> bool {
        let starts_builtin = controller.objects.kinds.iter().all(|it| it.namespaced().is_some());
        let depends = |(index, step): (usize, &Step)| match step.is_wildcard() {
            true => index > 0 || !starts_builtin || step.backwards || step.repeated,
            false => step.edges()[0].author == Author::Inference,
        };
        let mut steps = controller.watches.iter().flat_map(|watch| watch.via.iter().enumerate());
        self.definitions.derived.infers && (!controller.dormant.is_empty() || steps.any(depends))
    }
}
