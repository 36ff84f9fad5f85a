//! Turns compact JSON into its canonical form in one pass, with no tree.
//!
//! It gives what reading a tree and writing it would, or nothing. It declines whitespace, repeated
//! or escaped keys, numbers other than plain integers, and all that is not valid.

use std::ops::Range;

use super::MAX_DEPTH;
use super::skim::text_length;
use super::write::{specials, write_text};

/// The most digits with which any integer fits a tree's.
const MAX_DIGITS: usize = 18;

/// Holds only room to work in.
#[derive(Default)]
pub(crate) struct Rewriter {
    /// Of the maps that are open, outermost first.
    entries: Vec<Entry>,
    unsorted: Vec<u8>,
}

struct Entry {
    /// In the input, between its quotes.
    key: Range<usize>,
    /// In the output, with a comma after it. Empty for a null.
    written: Range<usize>,
}

/// Takes a key and its value in canonical form.
type Visit<'v> = &'v mut dyn FnMut(&[u8], &[u8]);

struct Pass<'a> {
    room: &'a mut Rewriter,
    text: &'a [u8],
    at: usize,
    out: &'a mut Vec<u8>,
}

impl Rewriter {
    /// Appends a map that is one of an object's own fields to `out`, and shows `visit` its entries.
    pub(crate) fn field(&mut self, text: &str, out: &mut Vec<u8>, visit: Visit) -> Option<()> {
        self.entries.clear();
        let mut pass = Pass { room: self, text: text.as_bytes(), at: 0, out };
        pass.map(1, Some(visit))?;
        (pass.at == text.len()).then_some(())
    }
}

impl Pass<'_> {
    /// `depth` lists and maps are around it.
    fn value(&mut self, depth: usize) -> Option<()> {
        let length = match &self.text[self.at..] {
            [b'{', ..] => return self.map(depth, None),
            [b'[', ..] => return self.list(depth),
            [b'"', ..] => match self.plain_text_length() {
                Some(length) => length,
                None => return self.escaped_text(),
            },
            [b't', b'r', b'u', b'e', ..] | [b'n', b'u', b'l', b'l', ..] => 4,
            [b'f', b'a', b'l', b's', b'e', ..] => 5,
            [b'0', ..] => 1,
            [b'-', rest @ ..] => 1 + digits(rest)?,
            rest => digits(rest)?,
        };
        self.copy(length);
        Some(())
    }

    fn list(&mut self, depth: usize) -> Option<()> {
        self.open(b'[', depth)?;
        let mut is_first = true;
        while !self.pass(b']') {
            if !std::mem::take(&mut is_first) {
                self.pass(b',').then(|| self.out.push(b','))?;
            }
            self.value(depth + 1)?;
        }
        self.out.push(b']');
        Some(())
    }

    fn map(&mut self, depth: usize, mut visit: Option<Visit>) -> Option<()> {
        self.open(b'{', depth)?;
        let (first, start) = (self.room.entries.len(), self.out.len());
        while !self.pass(b'}') {
            if self.room.entries.len() > first && !self.pass(b',') {
                return None;
            }
            let length = self.plain_text_length()?;
            let (key, written) = (self.at + 1..self.at + length - 1, self.out.len());
            match self.text[self.at + length..] {
                [b':', b'n', b'u', b'l', b'l', ..] => self.at += length + 5,
                [b':', ..] => {
                    self.copy(length + 1);
                    self.value(depth + 1)?;
                    if let Some(visit) = &mut visit {
                        visit(&self.text[key.clone()], &self.out[written + length + 1..]);
                    }
                    self.out.push(b',');
                }
                _ => return None,
            }
            self.room.entries.push(Entry { key, written: written..self.out.len() });
        }
        self.sort(first, start)?;
        self.room.entries.truncate(first);
        self.out.pop_if(|last| *last == b',');
        self.out.push(b'}');
        Some(())
    }

    /// Puts in order the entries from number `first` on, which are written from `start` on.
    fn sort(&mut self, first: usize, start: usize) -> Option<()> {
        let Rewriter { entries, unsorted } = &mut *self.room;
        let key = |entry: &Entry| self.text[entry.key.clone()].iter();
        let entries = &mut entries[first..];
        if entries.is_sorted_by(|a, b| key(a).lt(key(b))) {
            return Some(());
        }
        let mut is_repeated = false;
        entries.sort_unstable_by(|a, b| {
            let order = key(a).cmp(key(b));
            // No sort can place equal keys without comparing two of them.
            is_repeated |= order.is_eq();
            order
        });
        unsorted.clear();
        unsorted.extend_from_slice(&self.out[start..]);
        self.out.truncate(start);
        for Entry { written, .. } in entries {
            self.out.extend_from_slice(&unsorted[written.start - start..written.end - start]);
        }
        (!is_repeated).then_some(())
    }

    /// The length of the string that is next, with its quotes, if it has no escape.
    fn plain_text_length(&self) -> Option<usize> {
        let rest = self.text[self.at..].strip_prefix(b"\"")?;
        let (words, tail) = rest.as_chunks();
        let in_word = words.iter().enumerate().find_map(|(number, word)| {
            let found = specials(word);
            (found != 0).then(|| 8 * number + found.trailing_zeros() as usize / 8)
        });
        let in_tail = || {
            let is_special = |&byte: &u8| specials(&[byte; 8]) != 0;
            Some(8 * words.len() + tail.iter().position(is_special)?)
        };
        let end = in_word.or_else(in_tail)?;
        (rest[end] == b'"').then_some(end + 2)
    }

    fn escaped_text(&mut self) -> Option<()> {
        let rest = &self.text[self.at..];
        let written = &rest[..text_length(rest)?];
        write_text(&serde_json::from_slice::<String>(written).ok()?, self.out);
        self.at += written.len();
        Some(())
    }

    fn open(&mut self, bracket: u8, depth: usize) -> Option<()> {
        (depth < MAX_DEPTH && self.pass(bracket)).then(|| self.out.push(bracket))
    }

    fn pass(&mut self, mark: u8) -> bool {
        let is_next = self.text.get(self.at) == Some(&mark);
        self.at += usize::from(is_next);
        is_next
    }

    fn copy(&mut self, length: usize) {
        self.out.extend_from_slice(&self.text[self.at..][..length]);
        self.at += length;
    }
}

/// The length of the number above zero that starts `text`.
fn digits(text: &[u8]) -> Option<usize> {
    let count = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    ((1..=MAX_DIGITS).contains(&count) && text[0] != b'0').then_some(count)
}
