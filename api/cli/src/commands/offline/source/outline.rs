//! The line of every value in one JSON or YAML document.

use std::collections::HashMap;

use serde_saphyr::granit_parser::{Event, Parser};

/// Lines count from the document's first, which is 1.
#[derive(Default)]
pub(super) struct Outline {
    /// By path, as the engine writes the fields of an edge. A map's value is on its key's line.
    lines: HashMap<String, u64>,
    /// The first repeated key or unknown tag, both of which a JSON value cannot show.
    pub(super) loss: Option<(u64, String)>,
}

/// A list or a map that has not ended.
struct Open {
    path: String,
    next: Next,
}

enum Next {
    Item(usize),
    Key,
    /// The value with this path.
    Value(String),
}

impl Outline {
    /// A fault in the text only ends the outline, since the text has been read before.
    pub(super) fn of(text: &str) -> Self {
        let (mut outline, mut open) = (Self::default(), Vec::<Open>::new());
        for (event, span) in Parser::new_from_str(text).map_while(Result::ok) {
            let (scalar, tag, opens) = match &event {
                Event::Scalar { value, tag, .. } => (&**value, tag, None),
                Event::Alias { .. } => ("", &None, None),
                Event::SequenceStart { tag, .. } => ("", tag, Some(Next::Item(0))),
                Event::MappingStart { tag, .. } => ("", tag, Some(Next::Key)),
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                    open.pop();
                    continue;
                }
                _ => continue,
            };
            let line = span.start.line() as u64;
            if tag.as_ref().is_some_and(|tag| !tag.is_yaml_core_schema()) {
                let line = span.tag_start.map_or(line, |start| start.line() as u64);
                let cause = "YAML reads a leading `!` as a tag; quote the text";
                outline.loss.get_or_insert((line, cause.into()));
            }
            let path = outline.enter(open.last_mut(), scalar, line);
            open.extend(opens.map(|next| Open { path, next }));
        }
        outline
    }

    /// Records the next node of `parent`, and gives its path.
    fn enter(&mut self, parent: Option<&mut Open>, scalar: &str, line: u64) -> String {
        let path = match parent {
            None => String::new(),
            Some(Open { path, next }) => match std::mem::replace(next, Next::Key) {
                Next::Value(path) => return path,
                Next::Item(index) => {
                    *next = Next::Item(index + 1);
                    format!("{path}[{index}]")
                }
                Next::Key => {
                    let path = child(path, scalar);
                    *next = Next::Value(path.clone());
                    path
                }
            },
        };
        if self.lines.insert(path.clone(), line).is_some() {
            self.loss.get_or_insert((line, format!("`{scalar}` is given twice")));
        }
        path
    }

    /// The line of the longest start of `path` that is written out, rather than merged or aliased.
    pub(super) fn line(&self, path: &str) -> u64 {
        let parents = path.rmatch_indices(['.', '[']).map(|(end, _)| &path[..end]);
        let mut starts = std::iter::once(path).chain(parents).chain([""]);
        starts.find_map(|start| self.lines.get(start).copied()).unwrap_or(1)
    }
}

/// The path of a map's value.
pub(super) fn child(path: &str, key: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    match key.chars().all(is_plain) && !key.is_empty() {
        true if path.is_empty() => key.to_owned(),
        true => format!("{path}.{key}"),
        false => format!("{path}[{key:?}]"),
    }
}
