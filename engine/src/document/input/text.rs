//! Turns bytes into text.

use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::InputError;

/// Reads `input` without its byte order mark, and as UTF-8 if that mark says UTF-16. Any other
/// bytes pass unchecked.
pub fn to_utf8(input: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input)
}

pub(crate) fn decode(bytes: &[u8]) -> Result<String, InputError> {
    let mut text = Vec::with_capacity(bytes.len());
    to_utf8(bytes).read_to_end(&mut text).map_err(|error| InputError::new(error.to_string()))?;
    validate(&text)?;
    Ok(String::from_utf8(text).expect("it has been validated"))
}

/// Refuses what is not UTF-8, and NUL, which neither JSON nor YAML allows.
pub(super) fn validate(bytes: &[u8]) -> Result<(), InputError> {
    let valid = simdutf8::compat::from_utf8(bytes).map_or_else(|it| it.valid_up_to(), str::len);
    let valid = memchr::memchr(0, &bytes[..valid]).unwrap_or(valid);
    if valid == bytes.len() {
        return Ok(());
    }
    let cause = "not valid UTF-8; save the file as UTF-8, or as UTF-16 with a byte order mark";
    Err(InputError::new(cause).at(1 + newlines(&bytes[..valid])))
}

/// Counts line breaks: LF, CR LF, or CR alone.
pub fn newlines(text: &[u8]) -> u64 {
    let alone = memchr::memchr_iter(b'\r', text).filter(|at| text.get(at + 1) != Some(&b'\n'));
    (memchr::memchr_iter(b'\n', text).count() + alone.count()) as u64
}

/// The lines between those breaks.
pub(super) fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}
