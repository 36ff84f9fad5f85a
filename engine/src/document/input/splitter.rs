//! Cuts input into documents. YAML forbids a marker at the start of any line within a document,
//! even in a quoted or block string, so this needs no YAML parser.

#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::io::{ErrorKind, Read};

use serde::de::IgnoredAny;

use super::{InputError, text};

/// The longest document, in bytes. One List may hold a whole cluster.
const MAX_PIECE: usize = 1 << 30;
const READ_BYTES: usize = 16 << 10;

const BYTE_ORDER_MARK: &str = "\u{feff}";
const MARKERS: [&str; 2] = ["---", "..."];
const DIRECTIVES: [&str; 2] = ["%YAML", "%TAG"];
/// What `jq` writes among JSON values where it finds nothing.
const NULL: &str = "null";
const CR_LF: &str = "\r\n";

/// One JSON value or YAML document.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Piece {
    /// Its first line in the input, counting from 1.
    pub line: u64,
    /// Its text in UTF-8, without the `---` before it.
    pub bytes: Vec<u8>,
    /// It is not JSON, so only a `---` line parts it from its neighbours.
    pub yaml: bool,
}

/// Iterates over the JSON values and YAML documents of a stream, in linear time.
///
/// A JSON value is complete at its last bracket, and a YAML document at the next `---` or `...`;
/// it waits for no input beyond that. A malformed document is a piece too, for its reader to
/// refuse. An error ends the iteration.
#[derive(Default)]
pub struct Splitter<'a> {
    /// `None` once all of it is in the buffer.
    input: Option<Box<dyn Read + 'a>>,
    buffer: Cow<'a, [u8]>,
    /// Where the current piece starts in the buffer.
    start: usize,
    /// How far the buffer has been scanned.
    at: usize,
    /// The line breaks before `start`.
    lines: u64,
    /// The last piece was JSON, and no marker has come since.
    in_json_stream: bool,
}

impl Iterator for Splitter<'_> {
    type Item = Result<Piece, InputError>;

    fn next(&mut self) -> Option<Self::Item> {
        let piece = self.seek().transpose()?.and_then(|_| {
            let yaml = self.scan()?;
            let text = &self.buffer[self.start..self.at];
            let text = if yaml { text } else { text.trim_ascii_start() };
            let piece = Piece { line: self.line(), bytes: text.into(), yaml };
            self.consume(0).map(|()| piece)
        });
        Some(piece.inspect_err(|_| *self = Self::default()))
    }
}

impl<'a> Splitter<'a> {
    /// Splits `input`, which is UTF-8, or UTF-16 with a byte order mark.
    pub fn new(input: impl Read + 'a) -> Self {
        Self { input: Some(Box::new(text::to_utf8(input))), ..Self::default() }
    }

    /// Splits `text` in place, so that the offsets which it gives are those of `text`.
    pub(super) fn over(text: &'a str) -> Self {
        Self { buffer: text.as_bytes().into(), ..Self::default() }
    }

    /// The line on which the current piece starts.
    pub(super) fn line(&self) -> u64 {
        1 + self.lines
    }

    /// Moves to the next document, and gives the offset of its indentation.
    pub(super) fn seek(&mut self) -> Result<Option<usize>, InputError> {
        self.consume(0)?;
        loop {
            let rest = self.peek()?;
            match rest.first() {
                None => return Ok(None),
                Some(b' ') => self.at += 1,
                _ if rest.starts_with(CR_LF.as_bytes()) => self.consume(CR_LF.len())?,
                Some(b'\n' | b'\r' | b'\t') => self.consume(1)?,
                _ if rest.starts_with(BYTE_ORDER_MARK.as_bytes()) => {
                    self.consume(BYTE_ORDER_MARK.len())?;
                }
                _ if starts_with_word(rest, &[NULL]) => self.consume(NULL.len())?,
                _ if starts_with_word(rest, &MARKERS) => {
                    self.in_json_stream = false;
                    self.consume(MARKERS[0].len())?;
                }
                _ if rest.starts_with(b"#") || starts_with_word(rest, &DIRECTIVES) => {
                    self.seek_line_end()?;
                    self.consume(0)?;
                }
                Some(_) => return Ok(Some(self.start)),
            }
        }
    }

    /// Whether the current document opens with a bracket, as JSON and YAML in flow style do.
    pub(super) fn is_flow(&self) -> bool {
        matches!(self.buffer[self.at], b'{' | b'[')
    }

    /// Moves past the current document, which the caller has parsed as JSON of this length.
    pub(super) fn skip_json(&mut self, length: usize) {
        (self.at, self.in_json_stream) = (self.start + length, true);
    }

    /// Moves past the current document, and gives the offset of its end.
    pub(super) fn skip(&mut self) -> Result<usize, InputError> {
        self.scan().map(|_| self.at)
    }

    /// Moves past the current document, and says whether it is YAML.
    fn scan(&mut self) -> Result<bool, InputError> {
        let flow = if self.is_flow() { self.scan_flow()? } else { None };
        while flow.is_none() && self.seek_line_end()? && !self.pass_line_end()? {}
        self.in_json_stream = flow == Some(false);
        Ok(!self.in_json_stream)
    }

    /// Like `scan`, or `None` if the document may go on after its last bracket.
    fn scan_flow(&mut self) -> Result<Option<bool>, InputError> {
        let mut brackets = Brackets::default();
        loop {
            let (length, stop) = brackets.scan(&self.buffer[self.at..]);
            self.at += length;
            let has_ended = match stop {
                None => !self.fill()?,
                // A broken line must not hold back the endless stream behind it.
                Some(Stop::LineEnd) => {
                    (self.in_json_stream && brackets.not_json) || self.pass_line_end()?
                }
                Some(Stop::Closed) => break,
            };
            if has_ended {
                return Ok(Some(true));
            }
        }
        let text = &self.buffer[self.start..self.at];
        if serde_json::from_slice::<IgnoredAny>(text).is_ok() {
            return Ok(Some(false));
        }
        // YAML can hide a bracket only in single quotes or a comment.
        let is_whole = resembles_json(text) && memchr::memchr2(b'\'', b'#', text).is_none();
        Ok(is_whole.then_some(true))
    }

    /// Moves to the next line break, or else to the end of the input and returns `false`.
    fn seek_line_end(&mut self) -> Result<bool, InputError> {
        loop {
            let length = memchr::memchr2(b'\n', b'\r', &self.buffer[self.at..]);
            self.at = length.map_or(self.buffer.len(), |length| self.at + length);
            if length.is_some() || !self.fill()? {
                return Ok(length.is_some());
            }
        }
    }

    /// Steps over a line break, and says whether the document ends there.
    fn pass_line_end(&mut self) -> Result<bool, InputError> {
        self.at += 1;
        let rest = self.peek()?;
        // A byte order mark shows where another file has been joined on.
        Ok(rest.starts_with(BYTE_ORDER_MARK.as_bytes()) || starts_with_word(rest, &MARKERS))
    }

    /// The unscanned input, with enough of it to recognise what may stand between documents.
    fn peek(&mut self) -> Result<&[u8], InputError> {
        let words = || MARKERS.iter().chain(&DIRECTIVES).chain(&[NULL, CR_LF, BYTE_ORDER_MARK]);
        while words().any(|it| it.as_bytes().starts_with(&self.buffer[self.at..])) && self.fill()? {
        }
        Ok(&self.buffer[self.at..])
    }

    /// Starts the next piece `more` bytes after what has been scanned.
    fn consume(&mut self, more: usize) -> Result<(), InputError> {
        self.at += more;
        let text = &self.buffer[self.start..self.at];
        text::validate(text).map_err(|error| error.below(self.lines))?;
        (self.lines, self.start) = (self.lines + text::newlines(text), self.at);
        Ok(())
    }

    /// Reads once more. Returns `false` at the end of the input.
    fn fill(&mut self) -> Result<bool, InputError> {
        let line = self.line();
        let Some(input) = &mut self.input else { return Ok(false) };
        let buffer = self.buffer.to_mut();
        buffer.drain(..self.start);
        self.at -= std::mem::take(&mut self.start);
        let held = buffer.len();
        if held > MAX_PIECE || buffer.try_reserve(READ_BYTES).is_err() {
            let limit = if held > MAX_PIECE { "" } else { ", which is all that memory allows" };
            let cause = format!("the document is larger than {} MiB{limit}", held >> 20);
            return Err(InputError::limit(cause).at(line));
        }
        buffer.resize(held + READ_BYTES, 0);
        let length = loop {
            match input.read(&mut buffer[held..]) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                read => break read.map_err(|it| InputError::new(format!("cannot read: {it}")))?,
            }
        };
        buffer.truncate(held + length);
        self.input.take_if(|_| length == 0);
        Ok(length > 0)
    }
}

/// Whether text that opens with a bracket was probably meant as JSON.
pub(crate) fn resembles_json(text: &[u8]) -> bool {
    text.iter().find(|byte| !b"{[ \t\r\n".contains(byte)) == Some(&b'"')
}

fn starts_with_word(text: &[u8], words: &[&str]) -> bool {
    let mut rests = words.iter().filter_map(|word| text.strip_prefix(word.as_bytes()));
    rests.any(|rest| rest.first().is_none_or(u8::is_ascii_whitespace))
}

/// Matches JSON's brackets across chunks.
#[derive(Default)]
struct Brackets {
    depth: usize,
    in_string: bool,
    escaped: bool,
    /// The last byte that was not white space.
    previous: u8,
    /// It has met what JSON cannot have, as where a line was cut short.
    not_json: bool,
}

enum Stop {
    /// Just before a line break.
    LineEnd,
    /// Just after the last bracket.
    Closed,
}

impl Brackets {
    /// Returns how many bytes it took, and why it stopped if some are left.
    fn scan(&mut self, bytes: &[u8]) -> (usize, Option<Stop>) {
        for (at, &byte) in bytes.iter().enumerate() {
            match byte {
                b'\n' | b'\r' => {
                    self.not_json |= self.in_string;
                    return (at, Some(Stop::LineEnd));
                }
                _ if self.escaped => self.escaped = false,
                b'"' => self.in_string = !self.in_string,
                _ if self.in_string => self.escaped = byte == b'\\',
                b' ' | b'\t' => continue,
                b'{' | b'[' => {
                    self.not_json |= self.depth > 0 && !b":,[".contains(&self.previous);
                    self.depth += 1;
                }
                b'}' | b']' if self.depth == 1 => return (at + 1, Some(Stop::Closed)),
                b'}' | b']' => self.depth -= 1,
                _ => {}
            }
            self.previous = byte;
        }
        (bytes.len(), None)
    }
}
