//! Finds where the fields of compact JSON start and end, without reading their values.
//!
//! It is several times faster than a parser, and checks next to nothing. What it says of valid JSON
//! is right, and of anything else it says `None` or nonsense.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

const BLOCK: usize = 64;

/// A place in a text.
#[derive(Clone)]
pub(crate) struct Skimmer<'a> {
    rest: &'a str,
}

impl<'a> Skimmer<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        Self { rest: text }
    }

    pub(crate) fn is_at_end(&self) -> bool {
        self.rest.is_empty()
    }

    /// Passes a map that is not empty. `visit` gets each key, and must pass its value.
    pub(crate) fn map(
        &mut self,
        mut visit: impl FnMut(&'a str, &mut Self) -> Option<()>,
    ) -> Option<()> {
        self.pass('{')?;
        loop {
            let key = self.plain_text()?;
            self.pass(':')?;
            visit(key, self)?;
            if self.pass(',').is_none() {
                return self.pass('}');
            }
        }
    }

    /// Passes a list of maps that is not empty. `visit` must pass each.
    pub(crate) fn list(&mut self, mut visit: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        self.pass('[')?;
        loop {
            self.rest.starts_with('{').then(|| visit(self))??;
            if self.pass(',').is_none() {
                return self.pass(']');
            }
        }
    }

    /// Passes a string that has no escape, and gives what is between its quotes.
    pub(crate) fn plain_text(&mut self) -> Option<&'a str> {
        self.pass('"')?;
        let text = self.take(memchr::memchr2(b'"', b'\\', self.rest.as_bytes())?)?;
        self.pass('"').map(|()| text)
    }

    /// Passes any value, and gives it as it is written.
    pub(crate) fn value(&mut self) -> Option<&'a str> {
        let bytes = self.rest.as_bytes();
        self.take(match bytes.first()? {
            b'{' | b'[' => nested_length(bytes)?,
            b'"' => text_length(bytes)?,
            first if first.is_ascii_whitespace() => return None,
            _ => memchr::memchr2(b',', b'}', bytes)?,
        })
    }

    /// Passes a value that `read` reads from the start of a text, and gives the length of.
    pub(crate) fn read<T>(
        &mut self,
        read: impl FnOnce(&'a str) -> Option<(usize, T)>,
    ) -> Option<T> {
        let (length, value) = read(self.rest)?;
        self.take(length).map(|_| value)
    }

    fn pass(&mut self, mark: char) -> Option<()> {
        self.rest.strip_prefix(mark).map(|rest| self.rest = rest)
    }

    fn take(&mut self, length: usize) -> Option<&'a str> {
        let taken;
        (taken, self.rest) = self.rest.split_at_checked(length)?;
        Some(taken)
    }
}

/// The length of the JSON map or list that starts `bytes`, if it ends within them. It only counts
/// the brackets outside strings.
pub fn nested_length(bytes: &[u8]) -> Option<usize> {
    dispatch!(Level::new(), simd => nest_length(simd, bytes))
}

/// The length of the string that starts `bytes`.
pub(super) fn text_length(bytes: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        at += memchr::memchr2(b'"', b'\\', bytes.get(at..)?)?;
        match bytes[at] {
            b'"' => return Some(at + 1),
            _ => at += 2,
        }
    }
}

/// The length of the list or map that starts `bytes`. It and all that it calls are inlined, to be
/// compiled for each set of vector instructions.
#[inline(always)]
fn nest_length<S: Simd>(simd: S, bytes: &[u8]) -> Option<usize> {
    let (blocks, remainder) = bytes.as_chunks::<BLOCK>();
    let mut nest = Nest::default();
    for (number, block) in blocks.iter().enumerate() {
        if let Some(length) = nest.end_in(u8x64::from_slice(simd, block)) {
            return Some(number * BLOCK + length);
        }
    }
    let mut last = [0; BLOCK];
    last[..remainder.len()].copy_from_slice(remainder);
    nest.end_in(u8x64::from_slice(simd, &last)).map(|length| blocks.len() * BLOCK + length)
}

/// What one block leaves to the next. In a mask, the lowest bit is the block's first byte.
#[derive(Default)]
struct Nest {
    depth: usize,
    /// All ones inside a string, and else zero.
    in_text: u64,
    /// One if the next byte follows an unescaped backslash.
    escaped: u64,
}

impl Nest {
    /// How many bytes of `block` it takes to close the first bracket, if they do.
    #[inline(always)]
    fn end_in<S: Simd>(&mut self, block: u8x64<S>) -> Option<usize> {
        let quotes =
            block.simd_eq(b'"').to_bitmask() & !self.escapes(block.simd_eq(b'\\').to_bitmask());
        // Each bit becomes the parity of the quotes up to it.
        let parity = [1, 2, 4, 8, 16, 32].iter().fold(quotes, |bits, step| bits ^ (bits << step));
        let in_text = parity ^ self.in_text;
        self.in_text = (in_text >> 63).wrapping_neg();
        // A square bracket and a curly one differ in this bit alone.
        let opening = (block | 0x20).simd_eq(b'{').to_bitmask() & !in_text;
        let closing = (block | 0x20).simd_eq(b'}').to_bitmask() & !in_text;

        let closed = closing.count_ones() as usize;
        if closed < self.depth {
            self.depth = self.depth + opening.count_ones() as usize - closed;
            return None;
        }
        let mut brackets = opening | closing;
        while brackets != 0 {
            let at = brackets.trailing_zeros();
            self.depth = self.depth + 2 * (opening >> at & 1) as usize - 1;
            if self.depth == 0 {
                return Some(at as usize + 1);
            }
            brackets &= brackets - 1;
        }
        None
    }

    /// The bytes that a backslash escapes.
    #[inline(always)]
    fn escapes(&mut self, mut backslashes: u64) -> u64 {
        let mut escaped = std::mem::take(&mut self.escaped);
        backslashes &= !escaped;
        while backslashes != 0 {
            let first = backslashes & backslashes.wrapping_neg();
            escaped |= first << 1;
            self.escaped = first >> 63;
            backslashes &= !(first | first << 1);
        }
        escaped
    }
}
