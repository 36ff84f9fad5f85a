//! Turns bytes into text, in the encodings that editors and shells save files in.

use std::borrow::Cow;

use super::InputError;

pub(super) const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Decodes UTF-8 or UTF-16, less a leading byte order mark. UTF-8 is borrowed.
pub(crate) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, InputError> {
    if Encoding::of(bytes) == Encoding::Utf8
        && let Ok(text) = str::from_utf8(bytes)
    {
        return Ok(text.trim_start_matches(BYTE_ORDER_MARK).into());
    }
    let mut text = String::new();
    match Decoder::default().push(bytes, true, &mut text) {
        Ok(()) => Ok(text.trim_start_matches(BYTE_ORDER_MARK).to_owned().into()),
        Err(error) => Err(error.at(1 + newlines(&text))),
    }
}

/// Counts line breaks: LF, CR LF, or CR alone.
pub(super) fn newlines(text: &str) -> u64 {
    let bytes = text.as_bytes();
    let alone = memchr::memchr_iter(b'\r', bytes).filter(|at| bytes.get(at + 1) != Some(&b'\n'));
    (memchr::memchr_iter(b'\n', bytes).count() + alone.count()) as u64
}

/// The lines between those breaks.
pub(super) fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Encoding {
    Utf8,
    Utf16Little,
    Utf16Big,
}

impl Encoding {
    /// Without a byte order mark, UTF-16 shows in the zero half of its first character.
    fn of(start: &[u8]) -> Self {
        match start {
            [0xff, 0xfe, ..] | [1..0x80, 0, ..] => Self::Utf16Little,
            [0xfe, 0xff, ..] | [0, 1..0x80, ..] => Self::Utf16Big,
            _ => Self::Utf8,
        }
    }
}

/// Decodes a stream whose chunks may end within a character.
#[derive(Debug, Default)]
pub(super) struct Decoder {
    encoding: Option<Encoding>,
    pending: Vec<u8>,
}

impl Decoder {
    /// Appends each whole character to `out`, up to the first that is invalid.
    pub(super) fn push(
        &mut self,
        bytes: &[u8],
        last: bool,
        out: &mut String,
    ) -> Result<(), InputError> {
        self.pending.extend_from_slice(bytes);
        if self.encoding.is_none() && self.pending.len() < 2 && !last {
            return Ok(());
        }
        let used = match self.encoding.get_or_insert_with(|| Encoding::of(&self.pending)) {
            Encoding::Utf8 => utf8(&self.pending, out),
            Encoding::Utf16Little => utf16(&self.pending, u16::from_le_bytes, out),
            Encoding::Utf16Big => utf16(&self.pending, u16::from_be_bytes, out),
        };
        match used {
            Some(used) if !last || used == self.pending.len() => {
                self.pending.drain(..used);
                Ok(())
            }
            _ if self.encoding == Some(Encoding::Utf8) => {
                Err(InputError::new("not valid UTF-8; save the file as UTF-8 or UTF-16"))
            }
            _ => Err(InputError::new("not valid UTF-16")),
        }
    }
}

/// Returns how many bytes were whole characters, or `None` at an invalid one.
fn utf8(bytes: &[u8], out: &mut String) -> Option<usize> {
    match str::from_utf8(bytes) {
        Ok(text) => {
            out.push_str(text);
            Some(bytes.len())
        }
        Err(error) => {
            let used = utf8(&bytes[..error.valid_up_to()], out);
            used.filter(|_| error.error_len().is_none())
        }
    }
}

/// Returns how many bytes were whole characters, or `None` at an invalid one.
fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16, out: &mut String) -> Option<usize> {
    let mut pairs = bytes.as_chunks::<2>().0;
    if let [whole @ .., last] = pairs
        && (0xd800..0xdc00).contains(&unit(*last))
    {
        pairs = whole;
    }
    for character in char::decode_utf16(pairs.iter().copied().map(unit)) {
        out.push(character.ok()?);
    }
    Some(pairs.len() * 2)
}
