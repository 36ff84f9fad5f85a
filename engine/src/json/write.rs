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

    /// Like `write`, and tells where in `out` the value under `key` went.
    pub(crate) fn write_locating(&self, key: &str, out: &mut Vec<u8>) -> Option<Range<usize>> {
        let mut found = None;
        match self {
            Self::Map(entries) => write_map(entries, out, |name, place| {
                if name == key {
                    found = Some(place);
                }
            }),
            other => other.write(out),
        }
        found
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

fn write_text(text: &str, out: &mut Vec<u8>) {
    // No early exit, so that the test is vectorised: almost no string needs an escape.
    let escapes = text.bytes().fold(false, |any, b| any | (b < b' ') | (b == b'"') | (b == b'\\'));
    if escapes {
        return write_scalar(text, out);
    }
    out.reserve(text.len() + 2);
    out.push(b'"');
    out.extend_from_slice(text.as_bytes());
    out.push(b'"');
}

fn write_scalar(scalar: &(impl Serialize + ?Sized), out: &mut Vec<u8>) {
    serde_json::to_writer(out, scalar).expect("a scalar can be written to memory");
}
