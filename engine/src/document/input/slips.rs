//! Names the slips of copying and pasting, for which a parser blames something else.

use super::text;

/// How many lines before its complaint a parser may have passed the slip.
const REACH: u64 = 2;

/// The line and the cause of a slip that would explain a fault on `line` of `document`.
pub(crate) fn near(document: &str, line: u64) -> Option<(u64, &'static str)> {
    let numbered = (1..=line).zip(text::lines(document));
    // A slip on the first line makes YAML of all that follows.
    let mut close = numbered.filter(|&(number, _)| number == 1 || number + REACH >= line);
    close.find_map(|(number, text)| Some((number, slip(text)?)))
}

fn slip(line: &str) -> Option<&'static str> {
    const NO_BREAK_SPACE: char = '\u{a0}';
    let content = line.trim_start_matches([' ', '\t']);
    let starts = |starts: &[&str]| starts.iter().any(|start| content.starts_with(start));
    let after_key = content.split_once(':').map_or("", |(_, rest)| rest);
    Some(if line.starts_with("```") {
        "a Markdown code fence is not part of the document; remove this line"
    } else if starts(&["// ", "/* "]) {
        "a comment starts with `#`, not with `//` or `/*`"
    } else if starts(&["<<<<<<< "]) {
        "a merge conflict has not been resolved"
    } else if starts(&["\u{1b}["]) {
        "these are a terminal's colour codes; save the output without colour"
    } else if content.starts_with(NO_BREAK_SPACE) || after_key.starts_with(NO_BREAK_SPACE) {
        "a no-break space (U+00A0) stands where a plain space belongs"
    } else {
        return None;
    })
}
