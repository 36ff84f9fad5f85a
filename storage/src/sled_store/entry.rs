//! One write, as it appears in a log.
//!
//! An entry is the key's length, the value's length plus one (zero for a deletion), the key and
//! the value. The lengths are LEB128.

#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub(super) key: &'a [u8],
    /// `None` is a deletion.
    pub(super) value: Option<&'a [u8]>,
}

impl<'a> Entry<'a> {
    pub(super) fn write(self, out: &mut Vec<u8>) {
        write_length(self.key.len(), out);
        write_length(self.value.map_or(0, |value| value.len() + 1), out);
        out.extend_from_slice(self.key);
        out.extend_from_slice(self.value.unwrap_or_default());
    }

    /// The entry at the start of `bytes` and its size, if all of it is there.
    pub(super) fn read(bytes: &'a [u8]) -> Option<(Self, usize)> {
        let mut rest = bytes;
        let key_length = read_length(&mut rest)?;
        let value_length = read_length(&mut rest)?.checked_sub(1);
        let key = rest.split_off(..key_length)?;
        let value = match value_length {
            Some(length) => Some(rest.split_off(..length)?),
            None => None,
        };
        Some((Self { key, value }, bytes.len() - rest.len()))
    }
}

fn write_length(mut length: usize, out: &mut Vec<u8>) {
    while length >= 0x80 {
        out.push(length as u8 | 0x80);
        length >>= 7;
    }
    out.push(length as u8);
}

fn read_length(bytes: &mut &[u8]) -> Option<usize> {
    let mut length = 0;
    for shift in (0..u32::BITS).step_by(7) {
        let byte = *bytes.split_off_first()?;
        length |= usize::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(length);
        }
    }
    None
}
