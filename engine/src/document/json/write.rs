//! Canonical JSON: no spaces, sorted keys, one spelling for each number and string.
//!
//! Hashes of this form are stored, so changing it changes the store's format.

use std::ops::Range;

use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use super::{Entry, Json};

impl Json<'_> {
    /// Appends the canonical form to `out`.
    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        match self {
            Self::Null => out.extend_from_slice(b"null"),
            Self::Bool(it) => write_scalar(it, out),
            Self::Int(it) => write_scalar(it, out),
            Self::Float(it) => write_scalar(it, out),
            Self::Text(text) => write_text(text, out),
            Self::List(items) => {
                out.push(b'[');
                for (index, item) in items.iter().enumerate() {
                    if index > 0 {
                        out.push(b',');
                    }
                    item.write(out);
                }
                out.push(b']');
            }
            Self::Map(entries) => write_map(entries, out, |_, _| ()),
        }
    }

    /// Like `write`, and tells `wrote` where in `out` the value under each of its own keys went.
    pub(crate) fn write_locating(&self, out: &mut Vec<u8>, wrote: impl FnMut(&str, Range<usize>)) {
        match self {
            Self::Map(entries) => write_map(entries, out, wrote),
            other => other.write(out),
        }
    }

    /// A stable hash of the canonical form.
    pub(crate) fn digest(&self) -> u64 {
        let mut text = Vec::with_capacity(256);
        self.write(&mut text);
        xxh3_64(&text)
    }
}

fn write_map(entries: &[Entry], out: &mut Vec<u8>, mut wrote: impl FnMut(&str, Range<usize>)) {
    out.push(b'{');
    for (index, (key, value)) in entries.iter().enumerate() {
        if index > 0 {
            out.push(b',');
        }
        write_text(key, out);
        out.push(b':');
        let start = out.len();
        value.write(out);
        wrote(key, start..out.len());
    }
    out.push(b'}');
}

pub(crate) fn write_text(text: &str, out: &mut Vec<u8>) {
    if needs_escape(text.as_bytes()) {
        return write_scalar(text, out);
    }
    out.reserve(text.len() + 2);
    out.push(b'"');
    out.extend_from_slice(text.as_bytes());
    out.push(b'"');
}

/// Almost no string does, so this has no early exit.
fn needs_escape(text: &[u8]) -> bool {
    let words = text.as_chunks().0.iter();
    match text.last_chunk() {
        Some(last) => words.fold(specials(last), |any, word| any | specials(word)) != 0,
        None => text.iter().fold(false, |any, &b| any | (b < b' ') | (b == b'"') | (b == b'\\')),
    }
}

/// Zero if none of these bytes needs an escape.
fn specials(bytes: &[u8; 8]) -> u64 {
    let (word, each) = (u64::from_le_bytes(*bytes), |byte| u64::from_le_bytes([byte; 8]));
    let below = |word: u64, limit| word.wrapping_sub(each(limit)) & !word & each(0x80);
    below(word, b' ') | below(word ^ each(b'"'), 1) | below(word ^ each(b'\\'), 1)
}

fn write_scalar(scalar: &(impl Serialize + ?Sized), out: &mut Vec<u8>) {
    serde_json::to_writer(out, scalar).expect("a scalar can be written to memory");
}
