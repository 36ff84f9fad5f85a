//! Turns compact JSON into its canonical form in one pass, with no tree.
//!
//! It gives what reading a tree and writing it would, or nothing. It declines whitespace, repeated
//! or escaped keys, numbers other than plain integers, and all that is not valid.

use std::cmp::Ordering;
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16};

use super::MAX_DEPTH;
use super::skim::text_length;
use super::write::write_text;

/// The most digits with which any integer fits a tree's.
const MAX_DIGITS: usize = 18;

/// Holds only room to work in.
#[derive(Default)]
pub(crate) struct Rewriter {
    /// Of the lists and maps that are open, outermost first.
    members: Vec<Member>,
    written: Vec<u8>,
}

/// An item of a list or an entry of a map. Its canonical form is `kept` and then `written`.
struct Member {
    /// The key's first bytes, as a number that sorts as they do.
    prefix: u64,
    /// In the input, between its quotes.
    key: Range<u32>,
    /// In the input. Empty for an entry whose value is null.
    kept: Range<u32>,
    written: Range<u32>,
}

/// Takes a key and its value in canonical form.
type Visit<'v> = &'v mut dyn FnMut(&[u8], &[u8]);

/// Passing a value writes nothing if the input is canonical, and else all of the value.
struct Pass<'a> {
    members: &'a mut Vec<Member>,
    out: &'a mut Vec<u8>,
    text: &'a [u8],
    at: usize,
}

impl Rewriter {
    /// Reads the map that starts `text` as one of an object's own fields, and shows `visit` its
    /// entries. Gives its length in `text`, and its canonical form.
    pub(crate) fn field<'a>(
        &'a mut self,
        text: &'a str,
        visit: Visit,
    ) -> Option<(usize, &'a [u8])> {
        // No canonical form is longer than its input, and each is written at most twice at once.
        u32::try_from(text.len()).ok()?.checked_mul(2)?;
        let (Self { members, written }, text) = (self, text.as_bytes());
        members.clear();
        written.clear();
        let mut pass = Pass { members, out: written, text, at: 0 };
        pass.map(1, Some(visit))?;
        let length = pass.at;
        Some((length, if written.is_empty() { &text[..length] } else { written }))
    }
}

impl Pass<'_> {
    /// `depth` lists and maps are around it.
    #[inline(always)]
    fn value(&mut self, depth: usize) -> Option<()> {
        self.at += match &self.text[self.at..] {
            rest @ [b'"', ..] => match plain_text_length(rest) {
                Some(length) => length,
                None => return self.escaped_text(),
            },
            [b'{', ..] => return self.map(depth, None),
            [b'[', ..] => return self.list(depth),
            [b't', b'r', b'u', b'e', ..] | [b'n', b'u', b'l', b'l', ..] => 4,
            [b'f', b'a', b'l', b's', b'e', ..] => 5,
            [b'0', ..] => 1,
            [b'-', rest @ ..] => 1 + digits(rest)?,
            rest => digits(rest)?,
        };
        Some(())
    }

    fn list(&mut self, depth: usize) -> Option<()> {
        let (first, start) = self.open(b'[', depth)?;
        while self.has_member(first, b']')? {
            let (from, written) = (self.at, self.out.len());
            self.value(depth + 1)?;
            let kept = from..if self.out.len() > written { from } else { self.at };
            self.members.push(Member::new(self.text, 0..0, kept, written..self.out.len()));
        }
        self.close((first, start), *b"[]", true);
        Some(())
    }

    fn map(&mut self, depth: usize, mut visit: Option<Visit>) -> Option<()> {
        let (first, start) = self.open(b'{', depth)?;
        let mut has_null = false;
        while self.has_member(first, b'}')? {
            let (from, written) = (self.at, self.out.len());
            self.at += plain_text_length(&self.text[from..])?;
            let key = from + 1..self.at - 1;
            self.pass(b':').then_some(())?;
            let value = self.at;
            self.value(depth + 1)?;
            let (end, canonical) = match &self.out[written..] {
                [] if self.text[value] == b'n' => (from, None),
                [] => (self.at, Some(&self.text[value..self.at])),
                rewritten => (value, Some(rewritten)),
            };
            has_null |= canonical.is_none();
            if let Some((visit, canonical)) = visit.as_mut().zip(canonical) {
                visit(&self.text[key.clone()], canonical);
            }
            self.members.push(Member::new(self.text, key, from..end, written..self.out.len()));
        }
        let was_sorted = sort(&mut self.members[first..], self.text)?;
        self.close((first, start), *b"{}", was_sorted && !has_null);
        Some(())
    }

    /// Gives where the members of this list or map will start, and its output.
    fn open(&mut self, bracket: u8, depth: usize) -> Option<(usize, usize)> {
        (depth < MAX_DEPTH && self.pass(bracket)).then_some((self.members.len(), self.out.len()))
    }

    /// Passes what comes before a member, or else the closing bracket.
    fn has_member(&mut self, first: usize, bracket: u8) -> Option<bool> {
        match self.pass(bracket) {
            true => Some(false),
            false => (self.members.len() == first || self.pass(b',')).then_some(true),
        }
    }

    /// Puts the whole list or map in place of its members' output, if it differs from the input.
    fn close(&mut self, (first, start): (usize, usize), brackets: [u8; 2], is_intact: bool) {
        let (end, out) = (self.out.len(), &mut *self.out);
        if !is_intact || end > start {
            out.push(brackets[0]);
            for Member { kept, written, .. } in &self.members[first..] {
                if kept.is_empty() && written.is_empty() {
                    continue;
                }
                out.extend_from_slice(&self.text[widen(kept)]);
                if !written.is_empty() {
                    out.extend_from_within(widen(written));
                }
                out.push(b',');
            }
            out.pop_if(|last| *last == b',');
            out.push(brackets[1]);
            out.drain(start..end);
        }
        self.members.truncate(first);
    }

    #[cold]
    fn escaped_text(&mut self) -> Option<()> {
        let rest = &self.text[self.at..];
        let written = &rest[..text_length(rest)?];
        write_text(&serde_json::from_slice::<String>(written).ok()?, self.out);
        self.at += written.len();
        Some(())
    }

    fn pass(&mut self, mark: u8) -> bool {
        let is_next = self.text.get(self.at) == Some(&mark);
        self.at += usize::from(is_next);
        is_next
    }
}

impl Member {
    fn new(text: &[u8], key: Range<usize>, kept: Range<usize>, written: Range<usize>) -> Self {
        // No key has a zero byte, so zeros after a short one put it before all that it starts.
        let beyond = u64::MAX.checked_shr(8 * key.len().min(8) as u32).unwrap_or(0);
        let prefix = u64::from_be_bytes(padded(&text[key.start..])) & !beyond;
        let narrow = |range: Range<usize>| range.start as u32..range.end as u32;
        Self { prefix, key: narrow(key), kept: narrow(kept), written: narrow(written) }
    }

    fn order(&self, other: &Self, text: &[u8]) -> Ordering {
        let by_key = || text[widen(&self.key)].cmp(&text[widen(&other.key)]);
        self.prefix.cmp(&other.prefix).then_with(by_key)
    }
}

/// Says whether the entries were in order already. `None` if a key is repeated.
fn sort(entries: &mut [Member], text: &[u8]) -> Option<bool> {
    let ascend = |entries: &[Member]| entries.is_sorted_by(|a, b| a.order(b, text).is_lt());
    if ascend(entries) {
        return Some(true);
    }
    entries.sort_unstable_by(|a, b| a.order(b, text));
    ascend(entries).then_some(false)
}

fn widen(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

/// The first bytes, and zeros for those that are missing.
#[inline(always)]
fn padded<const N: usize>(bytes: &[u8]) -> [u8; N] {
    let short = || std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0));
    bytes.first_chunk().copied().unwrap_or_else(short)
}

/// The length of the string that starts `text`, with its quotes, if it has no escape.
#[inline(always)]
fn plain_text_length(text: &[u8]) -> Option<usize> {
    let mut rest = text.strip_prefix(b"\"")?;
    loop {
        let lane: [u8; 16] = padded(rest);
        match dispatch!(Level::baseline(), simd => specials(u8x16::from_slice(simd, &lane))) {
            0 => rest = &rest[lane.len()..],
            found => {
                let after = rest[found.trailing_zeros() as usize..].strip_prefix(b"\"")?;
                return Some(text.len() - after.len());
            }
        }
    }
}

/// A bit for each byte that ends a string, starts an escape or needs one.
#[inline(always)]
fn specials<S: Simd>(lane: u8x16<S>) -> u64 {
    (lane.simd_lt(b' ') | lane.simd_eq(b'"') | lane.simd_eq(b'\\')).to_bitmask()
}

/// The length of the number above zero that starts `text`.
fn digits(text: &[u8]) -> Option<usize> {
    let count = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    ((1..=MAX_DIGITS).contains(&count) && text[0] != b'0').then_some(count)
}
