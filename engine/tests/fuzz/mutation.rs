//! Small edits to valid input, which reach further into a parser than random bytes do.

use std::fmt;

use proptest::prelude::*;
use proptest::sample::{Index, select};

const TOKENS: &[&str] = &[
    "\n",
    "\r",
    "\r\n",
    " ",
    "  ",
    "\t",
    "\u{feff}",
    "\u{a0}",
    "é",
    "\0",
    "\n---\n",
    "\n...\n",
    "--- ",
    "%YAML 1.2\n",
    " # c\n",
    "{",
    "}",
    "[",
    "]",
    "(",
    ")",
    "\"",
    "'",
    "\\",
    "\\ud800",
    ",",
    ": ",
    "- ",
    "? ",
    "|\n",
    ">-\n",
    "&a ",
    "*a",
    "<<: ",
    "!",
    "!!str ",
    "!!int ",
    "null",
    "null ",
    "1.10",
    "1e999",
    "-0",
    "0755",
    "True",
    "99999999999999999999",
    ".",
    "*",
    "=",
    "$",
    "^",
    "+",
    "items",
    "object",
    "metadata",
    "kind",
    "labels",
    "name",
];

/// Bytes that are shown as text.
#[derive(Clone)]
pub(crate) struct Input(pub(crate) Vec<u8>);

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "b\"{}\"", self.0.escape_ascii())
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Edit {
    Insert(Index, &'static str),
    Remove(Index, usize),
    Overwrite(Index, u8),
    Copy(Index, usize, Index),
}

impl Edit {
    pub(crate) fn apply(&self, bytes: &mut Vec<u8>) {
        let size = bytes.len();
        let range = |at: &Index, length: usize| {
            let start = at.index(size + 1);
            start..size.min(start + length)
        };
        let (place, new) = match self {
            Self::Insert(at, token) => (range(at, 0), token.as_bytes().to_vec()),
            Self::Remove(at, length) => (range(at, *length), Vec::new()),
            Self::Overwrite(at, byte) => (range(at, 1), vec![*byte]),
            Self::Copy(from, length, to) => (range(to, 0), bytes[range(from, *length)].to_vec()),
        };
        bytes.splice(place, new);
    }
}

fn edit() -> impl Strategy<Value = Edit> {
    let at = any::<Index>;
    prop_oneof![
        5 => (at(), select(TOKENS)).prop_map(|(at, token)| Edit::Insert(at, token)),
        2 => (at(), 1..12usize).prop_map(|(at, length)| Edit::Remove(at, length)),
        1 => (at(), any::<u8>()).prop_map(|(at, byte)| Edit::Overwrite(at, byte)),
        2 => (at(), 1..60usize, at()).prop_map(|(from, length, to)| Edit::Copy(from, length, to)),
    ]
}

/// One of `seeds`, after a few edits.
pub(crate) fn mutated(seeds: &'static [&'static str]) -> impl Strategy<Value = Input> {
    (select(seeds), prop::collection::vec(edit(), 0..4)).prop_map(|(seed, edits)| {
        let mut bytes = seed.as_bytes().to_vec();
        edits.iter().for_each(|edit| edit.apply(&mut bytes));
        Input(bytes)
    })
}

pub(crate) fn mutated_text(seeds: &'static [&'static str]) -> impl Strategy<Value = String> {
    mutated(seeds).prop_map(|input| String::from_utf8_lossy(&input.0).into_owned())
}
