//! Parses a text into its documents, each of which is JSON or YAML.

use serde::Deserialize;

use super::spelling::{Spellings, Syntax};
use super::{InputError, Splitter, records, resembles_json, yaml};
use crate::document::json::{self, Json, Lean, Sent, Whole};

/// Calls `visit` with each document that is not empty. Its errors get the document's position.
///
/// `metadata.managedFields` may be missing from the objects in a document.
pub(crate) fn each<'a>(
    text: &'a str,
    mut visit: impl FnMut(Json<'a>) -> Result<(), InputError>,
) -> Result<(), InputError> {
    let (mut splitter, mut number) = (Splitter::over(text), 0);
    while let Some(start) = splitter.seek()? {
        number += 1;
        let visited = parse(text, start, &mut splitter)
            .and_then(|document| if document == Json::Null { Ok(()) } else { visit(document) });
        visited.map_err(|error| error.below(splitter.line() - 1).in_document(number))?;
    }
    Ok(())
}

/// Parses the document at `start`, and moves `splitter` past it. Valid JSON is read only once.
fn parse<'a>(text: &'a str, start: usize, splitter: &mut Splitter) -> Result<Json<'a>, InputError> {
    let error = match splitter.is_flow().then(|| parse_json(&text[start..])) {
        Some(Ok((document, length))) => {
            splitter.skip_json(length);
            return Ok(document);
        }
        Some(Err(error)) if error.is_data() => return Err(json_error(&error)),
        Some(Err(error)) if resembles_json(&text.as_bytes()[start..]) => error,
        _ => return yaml::parse(&text[start..splitter.skip()?]),
    };
    let document = &text[start..splitter.skip()?];
    match yaml::parse(document) {
        Ok(tree) if !yaml::has_stray_quote(document) => Ok(tree),
        Err(other) if other.too_large() => Err(other),
        _ => Err(json_error(&error)),
    }
}

/// The JSON value at the start of `text`, which is never tried as YAML.
pub(crate) fn json(text: &str) -> Result<Json<'_>, InputError> {
    parse_json(text).map(|(document, _)| document).map_err(|error| json_error(&error))
}

fn parse_json(rest: &str) -> serde_json::Result<(Json<'_>, usize)> {
    let reader = || serde_json::Deserializer::from_str(rest);
    let mut values = reader().into_iter::<Lean>();
    let Some(Sent { mut tree, mut has_floats }) = values.next().transpose()? else {
        return Ok((Json::Null, rest.len()));
    };
    if records::has_lookalike_fields(&tree) {
        Sent { tree, has_floats } = Whole::deserialize(&mut reader())?;
    }
    if has_floats && let Some(spellings) = Spellings::wanted_by(&mut tree) {
        spellings.restore(&mut tree, Syntax::Json, &mut reader())?;
    }
    Ok((tree, values.byte_offset()))
}

/// serde_json quotes the input only where a type does not fit, and every value fits a tree.
fn json_error(error: &serde_json::Error) -> InputError {
    let message = error.to_string();
    let cause = message.split(" at line ").next().unwrap_or_default();
    let cause = match error.is_eof() {
        true => return InputError::new("invalid JSON: the input ends within this value"),
        false if cause == json::too_many_values() => return InputError::limit(cause),
        false if error.is_data() => cause.to_owned(),
        false => format!("invalid JSON: {cause}"),
    };
    // The column is zero when the fault is a line break, which belongs to the line before.
    InputError::new(cause).at((error.line() - usize::from(error.column() == 0)).max(1) as u64)
}
