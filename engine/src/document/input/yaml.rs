//! YAML, as manifests use it.

use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::granit_parser::{ErrorKind, Event, Parser, ScalarStyle};
use serde_saphyr::{
    Budget, DuplicateKeyPolicy, Error, ExternalMessageSource, NonFiniteFloatPolicy, Options,
};

use super::spelling::{Spellings, Syntax};
use super::{InputError, text};
use crate::document::json::{self, Json, MAX_DEPTH, Whole};

/// The stack that the deepest document needs, in bytes. Frames are huge until optimised.
pub(crate) const STACK: usize = 16 << 20;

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
    // Such a number is given its spelling as text.
    options.non_finite_float_policy = NonFiniteFloatPolicy::PassThrough;
    options.strict_booleans = true;
    options.with_snippet = false;
    options
}

/// The options for one document of objects.
pub(crate) fn object_options(document: &str) -> Options {
    let mut options = options();
    // Charts often repeat a label, and kubectl lets them.
    options.duplicate_keys = DuplicateKeyPolicy::LastWins;
    options.null_as_string = true;
    if let Some(budget) = &mut options.budget {
        budget.max_total_scalar_bytes += document.len();
    }
    options
}

/// Whether unquoted text holds a `"`, which is how YAML reads JSON that lacks the other one.
pub(super) fn has_stray_quote(document: &str) -> bool {
    Parser::new_from_str(document).map_while(Result::ok).any(|(event, _)| {
        matches!(event, Event::Scalar { value, style: ScalarStyle::Plain { .. }, .. } if value.contains('"'))
    })
}

/// Parses one document of objects.
pub(super) fn parse(document: &str) -> Result<Json<'_>, InputError> {
    refuse_joined_objects(document)?;
    let options = object_options(document);
    let placed = |error: Error| {
        let line = error.location().map_or(1, |location| location.line());
        describe(error.original_error()).at(line.max(1))
    };
    stacker::grow(STACK, || {
        let values = serde_saphyr::from_str_multiple_with_options(document, options.clone());
        let mut values: Vec<Whole> = values.map_err(placed)?;
        if values.len() > 1 {
            return Err(InputError::new("invalid YAML: documents must be separated by `---`"));
        }
        let mut tree = values.pop().map_or(Json::Null, |it| it.tree);
        if let Some(spellings) = Spellings::wanted_by(&mut tree) {
            serde_saphyr::with_deserializer_from_str_with_options(document, options, |from| {
                spellings.restore(&mut tree, Syntax::Yaml, from)
            })
            .map_err(placed)?;
        }
        Ok(tree)
    })
}

/// Two manifests or events with no `---` between them are one map, in which the second would
/// silently overwrite the first.
fn refuse_joined_objects(document: &str) -> Result<(), InputError> {
    if document.trim_start().starts_with(['{', '[']) {
        return Ok(());
    }
    let indentation = &document[..document.len() - document.trim_start_matches(' ').len()];
    let mut keys = [("kind", false), ("object", false)];
    for (number, line) in (1..).zip(text::lines(document)) {
        let Some(line) = line.strip_prefix(indentation) else { continue };
        let line = line.trim_start_matches(['"', '\'']);
        for (key, seen) in &mut keys {
            let rest = line.strip_prefix(*key).map(|it| it.trim_start_matches(['"', '\'', ' ']));
            if rest.is_some_and(|it| it.starts_with(':')) && std::mem::replace(seen, true) {
                let cause = format!("a second `{key}`; is a `---` missing between two objects?");
                return Err(InputError::new(cause).at(number));
            }
        }
    }
    Ok(())
}

/// Many of the library's messages quote the input, so only those known not to are passed on.
fn describe(error: &Error) -> InputError {
    let too_deep = || InputError::new(json::too_deep());
    let cause = match error {
        Error::Budget { breach: BudgetBreach::Depth { .. }, .. } => return too_deep(),
        Error::Message { msg, .. } if *msg == json::too_deep() => return too_deep(),
        Error::Message { msg, .. } if *msg == json::too_many_values() => {
            return InputError::limit(msg);
        }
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
