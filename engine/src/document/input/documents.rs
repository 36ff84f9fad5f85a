//! Parses a text into its documents, each of which is JSON or YAML.

use serde::Deserialize;

use super::layout::{self, Next};
use super::spelling::{Spellings, Syntax};
use super::{InputError, records, slips, text, yaml};
use crate::document::json::{self, Json, Lean, Sent, Whole};

/// Calls `visit` with each document that is not empty. Its errors get the document's first line.
///
/// `metadata.managedFields` may be missing from the objects in a document.
pub(crate) fn each<'a>(
    text: &'a str,
    mut visit: impl FnMut(Json<'a>) -> Result<(), InputError>,
) -> Result<(), InputError> {
    let mut start = 0;
    while let Some(skipped) = gap(&text[start..]) {
        start += skipped;
        let placed = |error| {
            blame_slip(&text[start..], error).in_document_at(1 + text::newlines(&text[..start]))
        };
        let (document, length) = parse(&text[start..]).map_err(placed)?;
        if document != Json::Null {
            visit(document).map_err(placed)?;
        }
        start += length;
    }
    Ok(())
}

fn blame_slip(document: &str, error: InputError) -> InputError {
    let slip = slips::near(document, error.line().unwrap_or(1)).filter(|_| !error.too_large());
    slip.map_or(error, |(line, cause)| InputError::new(cause).at(line))
}

/// How far off the next document is, with its indentation; `None` if there is no other.
fn gap(text: &str) -> Option<usize> {
    let (mut at, mut indentation) = (0, 0);
    loop {
        let next = layout::next(&text[at..]);
        at += match next {
            Next::End => return None,
            Next::Flow | Next::Block => return Some(at - indentation),
            Next::Space => 1,
            Next::Blank(length) | Next::Marker(length) => length,
            Next::Comment => layout::line_end(&text[at..])?,
        };
        indentation = if next == Next::Space { indentation + 1 } else { 0 };
    }
}

/// The document at the start of `rest`, and its length.
fn parse(rest: &str) -> Result<(Json<'_>, usize), InputError> {
    let as_yaml = || {
        let length = layout::document_end(rest);
        yaml::parse(&rest[..length]).map(|document| (document, length))
    };
    if layout::next(rest.trim_start_matches(' ')) != Next::Flow {
        return as_yaml();
    }
    parse_json(rest).or_else(|error| {
        let meant = layout::resembles_json(rest);
        let is_broken =
            || error.is_eof() || layout::has_lost_quote(&rest[..layout::document_end(rest)]);
        if error.is_data() || (meant && is_broken()) {
            return Err(json_error(&error));
        }
        as_yaml()
            .map_err(|other| if meant && !other.too_large() { json_error(&error) } else { other })
    })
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
