//! Cuts a stream into documents as it arrives.

#[cfg(test)]
mod tests;

use serde::de::IgnoredAny;

use super::InputError;
use super::layout::{self, Next};
use super::text::{self, Decoder};

/// The longest document, in bytes. One List may hold a whole cluster.
const MAX_PIECE: usize = 1 << 30;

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

/// Cuts a stream of JSON values and YAML documents into pieces, in linear time.
///
/// A JSON value is complete at its last bracket, and a YAML document at the next `---` or `...`.
/// Nothing is validated: a malformed document is a piece too, for its reader to refuse. An error
/// is final, and comes only after every piece before it has been returned.
#[derive(Debug, Default)]
pub struct Splitter {
    decoder: Decoder,
    buffer: String,
    /// Where the current piece starts in the buffer; all before it is done with.
    start: usize,
    /// How far the buffer has been scanned.
    at: usize,
    /// The line breaks before `start`.
    lines: u64,
    /// The text before `start` ends in a CR, so an LF there is no further line break.
    after_return: bool,
    state: State,
    /// The last piece was JSON, and no marker has come since.
    in_json_stream: bool,
    failure: Option<InputError>,
}

#[derive(Clone, Copy, Debug, Default)]
enum State {
    #[default]
    Between,
    Comment,
    Flow(Brackets),
    Block,
}

impl Splitter {
    /// Takes the next bytes, cut anywhere, and returns the pieces that they complete.
    pub fn push(&mut self, bytes: &[u8]) -> Result<Vec<Piece>, InputError> {
        let pieces = self.split(bytes, false);
        match &self.failure {
            Some(failure) if pieces.is_empty() => Err(failure.clone()),
            _ => Ok(pieces),
        }
    }

    /// Ends the stream, and returns the piece that this completes, if any.
    pub fn finish(&mut self) -> Result<Vec<Piece>, InputError> {
        let pieces = self.split(&[], true);
        self.failure.clone().map_or(Ok(pieces), Err)
    }

    fn split(&mut self, bytes: &[u8], last: bool) -> Vec<Piece> {
        let mut pieces = Vec::new();
        if self.failure.is_some() {
            return pieces;
        }
        // Three bytes of UTF-8 may come of two of UTF-16.
        if self.buffer.try_reserve(2 * bytes.len() + 4).is_err() {
            let size = self.buffer.len() >> 20;
            let cause = format!("the document is larger than the {size} MiB that memory allows");
            self.failure = Some(InputError::limit(cause).at(1 + self.lines));
            return pieces;
        }
        let decoded = self.decoder.push(bytes, last, &mut self.buffer);
        while self.step(last, &mut pieces).is_some() {}
        if last && matches!(self.state, State::Flow(_) | State::Block) {
            self.at = self.buffer.len();
            pieces.push(self.cut(true));
        }
        self.buffer.drain(..self.start);
        self.at -= std::mem::take(&mut self.start);
        if let Err(error) = decoded {
            self.failure = Some(error.at(1 + self.lines + self.newlines(&self.buffer)));
        } else if self.buffer.len() > MAX_PIECE {
            let cause = format!("the document is larger than {} MiB", MAX_PIECE >> 20);
            self.failure = Some(InputError::limit(cause).at(1 + self.lines));
        }
        pieces
    }

    /// Scans on a little. `None` means that it needs more text.
    fn step(&mut self, last: bool, pieces: &mut Vec<Piece>) -> Option<()> {
        match self.state {
            State::Between => self.between(last)?,
            State::Comment => {
                self.seek_line_end()?;
                self.discard(0);
                self.state = State::Between;
            }
            State::Flow(brackets) => self.flow(brackets, last, pieces)?,
            State::Block => {
                self.seek_line_end()?;
                if self.pass_line_end(last)? {
                    pieces.push(self.cut(true));
                }
            }
        }
        Some(())
    }

    fn between(&mut self, last: bool) -> Option<()> {
        let rest = &self.buffer[self.at..];
        if !last && layout::is_undecided(rest) {
            return None;
        }
        match layout::next(rest) {
            Next::End => return None,
            Next::Space => self.at += 1,
            Next::Blank(length) => self.discard(length),
            Next::Marker(length) => {
                self.discard(length);
                self.in_json_stream = false;
            }
            Next::Comment => self.state = State::Comment,
            Next::Flow => self.state = State::Flow(Brackets::default()),
            Next::Block => self.state = State::Block,
        }
        Some(())
    }

    fn flow(&mut self, mut brackets: Brackets, last: bool, pieces: &mut Vec<Piece>) -> Option<()> {
        let (length, stop) = brackets.scan(&self.buffer.as_bytes()[self.at..]);
        self.at += length;
        self.state = State::Flow(brackets);
        match stop? {
            Stop::LineEnd => {
                // A broken line must not hold back the endless stream behind it.
                let broken = self.in_json_stream && brackets.not_json;
                if broken || self.pass_line_end(last)? {
                    pieces.push(self.cut(true));
                }
            }
            Stop::Closed => {
                let text = &self.buffer[self.start..self.at];
                if serde_json::from_str::<IgnoredAny>(text).is_ok() {
                    pieces.push(self.cut(false));
                } else if layout::resembles_json(text) && !text.contains(['\'', '#']) {
                    // YAML has no other way to hide a bracket, so it ends here too.
                    pieces.push(self.cut(true));
                } else {
                    self.state = State::Block;
                }
            }
        }
        Some(())
    }

    fn seek_line_end(&mut self) -> Option<()> {
        let length = layout::line_end(&self.buffer[self.at..]);
        self.at = length.map_or(self.buffer.len(), |length| self.at + length);
        length.map(drop)
    }

    /// Steps over a line break, once it is clear whether the document ends there.
    fn pass_line_end(&mut self, last: bool) -> Option<bool> {
        let rest = &self.buffer[self.at + 1..];
        if !last && layout::is_undecided(rest) {
            return None;
        }
        self.at += 1;
        Some(layout::ends_document(rest))
    }

    /// Is done with all that has been scanned, and `more` bytes.
    fn discard(&mut self, more: usize) {
        self.at += more;
        let text = &self.buffer[self.start..self.at];
        self.lines += self.newlines(text);
        if !text.is_empty() {
            self.after_return = text.ends_with('\r');
        }
        self.start = self.at;
    }

    /// The line breaks in `text`, which begins at `start`.
    fn newlines(&self, text: &str) -> u64 {
        text::newlines(text) - u64::from(self.after_return && text.starts_with('\n'))
    }

    fn cut(&mut self, yaml: bool) -> Piece {
        let text = &self.buffer[self.start..self.at];
        let text = if yaml { text } else { text.trim_start() };
        let piece = Piece { line: 1 + self.lines, bytes: text.into(), yaml };
        self.discard(0);
        self.state = State::Between;
        self.in_json_stream = !yaml;
        piece
    }
}

/// Matches JSON's brackets across chunks.
#[derive(Clone, Copy, Debug, Default)]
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
