//! YAML, as manifests use it.

use serde_saphyr::{Budget, Options};

use crate::json::MAX_DEPTH;

/// How many nodes the aliases of one text may stand for.
const MAX_ALIASED_NODES: usize = 1_000_000;

/// How many bytes of text aliases may add to one input.
pub(crate) const MAX_ALIASED_BYTES: usize = 64 << 20;

/// The options for all YAML that we read.
///
/// Only `true` and `false` are booleans, so `no` and `on` can be names. Errors carry no snippet
/// of the input. What a text spells out is not limited here, since its length bounds that.
pub(crate) fn options() -> Options {
    let mut budget = Budget::default();
    budget.max_depth = MAX_DEPTH;
    budget.max_documents = usize::MAX;
    budget.max_events = usize::MAX;
    budget.max_nodes = usize::MAX;
    budget.max_anchors = usize::MAX;
    budget.max_aliases = usize::MAX;
    budget.max_merge_keys = usize::MAX;
    budget.max_total_scalar_bytes = MAX_ALIASED_BYTES;
    budget.enforce_alias_anchor_ratio = false;

    let mut options = Options::default();
    options.budget = Some(budget);
    options.alias_limits.max_total_replayed_events = MAX_ALIASED_NODES;
    options.emit_comments = false;
    options.legacy_octal_numbers = true;
    options.strict_booleans = true;
    options.with_snippet = false;
    options
}
