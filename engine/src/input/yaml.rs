//! YAML, as manifests use it.

use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::granit_parser::ErrorKind;
use serde_saphyr::{
    Budget, DuplicateKeyPolicy, Error, ExternalMessageSource, NonFiniteFloatPolicy, Options,
};

use super::{InputError, text};
use crate::json::{Json, MAX_DEPTH};

/// The stack that the deepest document needs, in bytes. Frames are huge until optimised.
const STACK: usize = 16 << 20;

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

/// Parses one document of objects.
pub(super) fn parse(document: &str) -> Result<Json<'_>, InputError> {
    refuse_joined_objects(document)?;
    let mut options = options();
    // Charts often repeat a label, and kubectl lets them.
    options.duplicate_keys = DuplicateKeyPolicy::LastWins;
    // The library can give `123e456` as the text `.inf`, but that would hide changes to it.
    options.non_finite_float_policy = NonFiniteFloatPolicy::Reject;
    options.null_as_string = true;
    if let Some(budget) = &mut options.budget {
        budget.max_total_scalar_bytes += document.len();
    }
    let parse = || serde_saphyr::from_str_multiple_with_options(document, options);
    let mut values: Vec<Json> = stacker::grow(STACK, parse).map_err(|error| {
        let line = error.location().map_or(1, |location| location.line());
        describe(error.original_error()).at(line.max(1))
    })?;
    if values.len() > 1 {
        return Err(InputError::new("invalid YAML: documents must be separated by `---`"));
    }
    Ok(values.pop().unwrap_or(Json::Null))
}

/// Two manifests with no `---` between them are one map, in which the second would silently
/// overwrite the first.
fn refuse_joined_objects(document: &str) -> Result<(), InputError> {
    let indentation = &document[..document.len() - document.trim_start_matches(' ').len()];
    let key = format!("\n{indentation}kind:");
    let first_line = usize::from(document.starts_with(&key[1..]));
    let is_block = !document.trim_start().starts_with(['{', '[']);
    match document.match_indices(&key).nth(1 - first_line) {
        Some((at, _)) if is_block => {
            let error = InputError::new("a second `kind`; is a `---` missing between two objects?");
            Err(error.at(1 + text::newlines(&document[..=at])))
        }
        _ => Ok(()),
    }
}

/// Many of the library's messages quote the input, so only those known not to are passed on.
fn describe(error: &Error) -> InputError {
    let too_deep = || InputError::new(format!("nested more than {MAX_DEPTH} levels deep"));
    let cause = match error {
        Error::Budget { breach: BudgetBreach::Depth { .. }, .. } => return too_deep(),
        Error::Message { msg, .. } if *msg == too_deep().to_string() => return too_deep(),
        Error::Budget { .. }
        | Error::AliasReplayLimitExceeded { .. }
        | Error::AliasReplayStackDepthExceeded { .. } => return too_many_aliases(),
        Error::ExternalMessage { source, .. } => match &**source {
            ExternalMessageSource::Parser(error) => match error.kind() {
                ErrorKind::UnexpectedCharacter { .. } => "a character that needs quotes".into(),
                _ => error.info(),
            },
            _ => "it cannot be parsed".into(),
        },
        Error::UnknownAnchor { .. } => {
            "an alias has no anchor; quote text that starts with `*`".into()
        }
        Error::RecursiveReferencesRequireWeakTypes { .. } => "an alias refers to itself".into(),
        Error::MergeValueNotMapOrSeqOfMaps { .. } => "`<<` takes a map or a list of maps".into(),
        Error::Unexpected { expected, .. } => {
            format!("expected {expected}; is this a template that has not been rendered?")
        }
        Error::InvalidBinaryBase64 { .. } | Error::BinaryNotUtf8 { .. } => {
            "`!!binary` must be text in base64".into()
        }
        Error::NonFiniteFloat { .. } | Error::FloatUnderflow { .. } => {
            "a number is out of range; quote it if it is text".into()
        }
        Error::Eof { .. } => "the document ends too soon".into(),
        _ => "a value does not fit its tag, or has no JSON form".into(),
    };
    InputError::new(format!("invalid YAML: {cause}"))
}

pub(crate) fn too_many_aliases() -> InputError {
    InputError::limit(format!(
        "YAML aliases expand to more than {MAX_ALIASED_NODES} nodes or {} MiB",
        MAX_ALIASED_BYTES >> 20
    ))
}
