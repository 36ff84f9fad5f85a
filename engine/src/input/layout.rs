//! Where documents begin and end. YAML forbids a marker at the start of any line within a
//! document, even in a quoted or block string, so this needs no parser.

use super::text::BYTE_ORDER_MARK;

const MARKERS: [&str; 2] = ["---", "..."];
const DIRECTIVES: [&str; 2] = ["%YAML", "%TAG"];

/// What comes next between documents.
#[derive(Debug, PartialEq)]
pub(super) enum Next {
    /// A space, which is indentation if a YAML document follows.
    Space,
    /// This many bytes that mean nothing.
    Blank(usize),
    /// A `---` or `...` of this many bytes.
    Marker(usize),
    /// A comment or a directive, up to the end of the line.
    Comment,
    /// A bracket, which opens JSON or YAML in flow style.
    Flow,
    /// YAML in block style.
    Block,
    End,
}

pub(super) fn next(rest: &str) -> Next {
    match rest.as_bytes().first() {
        None => Next::End,
        Some(b'{' | b'[') => Next::Flow,
        Some(b' ') => Next::Space,
        Some(b'\n' | b'\r' | b'\t') => Next::Blank(1),
        Some(b'#') => Next::Comment,
        _ if rest.starts_with(BYTE_ORDER_MARK) => Next::Blank(BYTE_ORDER_MARK.len()),
        _ if starts_with_word(rest, MARKERS) => Next::Marker(MARKERS[0].len()),
        _ if starts_with_word(rest, DIRECTIVES) => Next::Comment,
        _ => Next::Block,
    }
}

/// Whether more text could change what `next` says of `rest`.
pub(super) fn is_undecided(rest: &str) -> bool {
    let rest = rest.strip_prefix(BYTE_ORDER_MARK).unwrap_or(rest);
    MARKERS.iter().chain(&DIRECTIVES).any(|word| word.starts_with(rest))
}

/// Whether the line at the start of `rest` is past the end of a document.
pub(super) fn ends_document(rest: &str) -> bool {
    // Files that are joined together keep their byte order marks.
    let rest = rest.strip_prefix(BYTE_ORDER_MARK).unwrap_or(rest);
    starts_with_word(rest, MARKERS)
}

/// The length of the first line of `rest`, if it has an end.
pub(super) fn line_end(rest: &str) -> Option<usize> {
    memchr::memchr2(b'\n', b'\r', rest.as_bytes())
}

/// The length of the YAML document at the start of `rest`.
pub(super) fn document_end(rest: &str) -> usize {
    let mut starts = memchr::memchr2_iter(b'\n', b'\r', rest.as_bytes()).map(|end| end + 1);
    starts.find(|&start| ends_document(&rest[start..])).unwrap_or(rest.len())
}

/// Whether text that opens with a bracket was probably meant as JSON.
pub(super) fn resembles_json(text: &str) -> bool {
    text.trim_start_matches(['{', '[', ' ', '\t', '\r', '\n']).starts_with('"')
}

fn starts_with_word(text: &str, words: [&str; 2]) -> bool {
    let mut rests = words.iter().filter_map(|word| text.strip_prefix(word));
    rests.any(|rest| rest.bytes().next().is_none_or(|byte| byte.is_ascii_whitespace()))
}
