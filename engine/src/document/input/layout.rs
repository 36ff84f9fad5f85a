//! Where documents begin and end. YAML forbids a marker at the start of any line within a
//! document, even in a quoted or block string, so this needs no parser.

use super::text::BYTE_ORDER_MARK;

const MARKERS: [&str; 2] = ["---", "..."];
const DIRECTIVES: [&str; 2] = ["%YAML", "%TAG"];
/// What `jq` writes among JSON values where it finds nothing.
const NULL: &str = "null";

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
        _ if starts_with_word(rest, [NULL]) => Next::Blank(NULL.len()),
        _ if starts_with_word(rest, DIRECTIVES) => Next::Comment,
        _ => Next::Block,
    }
}

/// Whether more text could change what `next` says of `rest`.
pub(super) fn is_undecided(rest: &str) -> bool {
    let rest = rest.strip_prefix(BYTE_ORDER_MARK).unwrap_or(rest);
    MARKERS.iter().chain(&DIRECTIVES).chain([&NULL]).any(|word| word.starts_with(rest))
}

/// Whether the line at the start of `rest` is past the end of a document.
pub(super) fn ends_document(rest: &str) -> bool {
    // A byte order mark shows where another file has been joined on.
    rest.starts_with(BYTE_ORDER_MARK) || starts_with_word(rest, MARKERS)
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
pub(crate) fn resembles_json(text: &str) -> bool {
    text.trim_start_matches(['{', '[', ' ', '\t', '\r', '\n']).starts_with('"')
}

/// Whether a document that resembles JSON has lost a quote. YAML would take what is left for
/// unquoted text, and read on.
pub(super) fn has_lost_quote(document: &str) -> bool {
    let mut bytes = document.bytes();
    let (mut previous, mut may_open) = (b' ', true);
    while let Some(byte) = bytes.next() {
        may_open = match byte {
            // Past these, only a YAML parser can tell what is in quotes.
            b'\'' | b'#' if may_open || previous.is_ascii_whitespace() => return false,
            b'"' | b'{' | b'[' if !may_open => return true,
            b'"' => loop {
                match bytes.next() {
                    Some(b'"') => break false,
                    Some(b'\\') => drop(bytes.next()),
                    None | Some(b'\n' | b'\r') => return true,
                    Some(_) => {}
                }
            },
            b':' => previous == b'"',
            b'{' | b'[' | b',' => true,
            _ => byte.is_ascii_whitespace() && (may_open || previous == b':'),
        };
        previous = byte;
    }
    false
}

fn starts_with_word<const N: usize>(text: &str, words: [&str; N]) -> bool {
    let mut rests = words.iter().filter_map(|word| text.strip_prefix(word));
    rests.any(|rest| rest.bytes().next().is_none_or(|byte| byte.is_ascii_whitespace()))
}
