//! A backup as bytes: a line with the format, a series of writes, an end mark and a checksum.
//!
//! - The line is `wakegraph backup, format N`, where `N` is the store's format.
//! - A write is the table's number in one byte, the key's length, the value's length plus one
//!   (zero for a deletion), the key and the value. The lengths are four bytes, little-endian.
//! - The end mark is the byte 255. The checksum is the 128-bit xxh3 of all that precedes it,
//!   little-endian.

use std::io::{self, BufRead, BufReader, BufWriter, ErrorKind, Read};

use xxhash_rust::xxh3::Xxh3Default;

use super::Error;
use crate::batch::RECORD_LIMIT;
use crate::{FORMAT_VERSION, Table};

const FORMAT_PREFIX: &str = "wakegraph backup, format ";
const LONGEST_FORMAT_LINE: u64 = 64;
/// In the place of a table's number.
const END: u8 = 0xff;
const BUFFER_SIZE: usize = 256 << 10;

/// Writes a record or, for `None`, its deletion.
pub(super) fn encode(
    out: &mut impl io::Write,
    table: Table,
    key: &[u8],
    value: Option<&[u8]>,
) -> io::Result<()> {
    out.write_all(&[table as u8])?;
    for length in [key.len(), value.map_or(0, |value| value.len() + 1)] {
        out.write_all(&u32::try_from(length).map_err(io::Error::other)?.to_le_bytes())?;
    }
    out.write_all(key)?;
    out.write_all(value.unwrap_or_default())
}

/// Takes what [`encode`] writes. Until it is finished, the stream is no valid backup.
pub(super) struct Writer<W: io::Write> {
    out: BufWriter<W>,
    hash: Xxh3Default,
}

impl<W: io::Write> Writer<W> {
    pub(super) fn begin(out: W) -> io::Result<Self> {
        let out = BufWriter::with_capacity(BUFFER_SIZE, out);
        let mut writer = Self { out, hash: Xxh3Default::new() };
        let line = format!("{FORMAT_PREFIX}{FORMAT_VERSION}\n");
        io::Write::write_all(&mut writer, line.as_bytes())?;
        Ok(writer)
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        use io::Write;
        self.write_all(&[END])?;
        self.out.write_all(&self.hash.digest128().to_le_bytes())?;
        self.out.flush()
    }
}

impl<W: io::Write> io::Write for Writer<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.out.write(bytes)?;
        self.hash.update(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// One write. The last to a key wins.
pub(super) struct Write {
    pub(super) table: Table,
    pub(super) key: Vec<u8>,
    /// `None` is a deletion.
    pub(super) value: Option<Vec<u8>>,
}

pub(super) struct Reader<R> {
    input: BufReader<R>,
    hash: Xxh3Default,
}

impl<R: Read> Reader<R> {
    pub(super) fn open(input: R) -> Result<Self, Error> {
        let mut input = BufReader::with_capacity(BUFFER_SIZE, input);
        let mut line = Vec::new();
        (&mut input).take(LONGEST_FORMAT_LINE).read_until(b'\n', &mut line).map_err(Error::Read)?;
        let version = |line: &str| line.strip_prefix(FORMAT_PREFIX)?.trim_end().parse().ok();
        match version(&String::from_utf8_lossy(&line)) {
            Some(1..=FORMAT_VERSION) => {}
            Some(version) if version > FORMAT_VERSION => return Err(Error::NewerFormat(version)),
            _ if line.is_empty() => return Err(Error::Damaged("it is empty")),
            _ => return Err(Error::Foreign),
        }
        let mut hash = Xxh3Default::new();
        hash.update(&line);
        Ok(Self { input, hash })
    }

    /// The next write. None of them can be trusted until this has given `None`.
    pub(super) fn next(&mut self) -> Result<Option<Write>, Error> {
        let table = match self.array()? {
            [END] => return self.check_end().map(|()| None),
            [number] => Table::ALL.get(usize::from(number)),
        };
        let table = *table.ok_or(Error::Damaged("a record is of no known table"))?;
        let key_length = u32::from_le_bytes(self.array()?);
        let value_length = u32::from_le_bytes(self.array()?).checked_sub(1);
        if u64::from(key_length) + u64::from(value_length.unwrap_or(0)) > RECORD_LIMIT as u64 {
            return Err(Error::Damaged("a record is longer than any can be"));
        }
        let key = self.bytes(key_length)?;
        let value = value_length.map(|length| self.bytes(length)).transpose()?;
        Ok(Some(Write { table, key, value }))
    }

    fn check_end(&mut self) -> Result<(), Error> {
        let expected = self.hash.digest128().to_le_bytes();
        if self.array()? != expected {
            return Err(Error::Damaged("it fails its checksum"));
        }
        match self.input.fill_buf().map_err(Error::Read)? {
            [] => Ok(()),
            _ => Err(Error::Damaged("something follows its end")),
        }
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        let mut bytes = [0; N];
        self.input.read_exact(&mut bytes).map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof => cut_short(),
            _ => Error::Read(error),
        })?;
        self.hash.update(&bytes);
        Ok(bytes)
    }

    /// Allocates as the bytes come, because the length may be damaged.
    fn bytes(&mut self, length: u32) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::with_capacity(BUFFER_SIZE.min(length as usize));
        (&mut self.input).take(length.into()).read_to_end(&mut bytes).map_err(Error::Read)?;
        if bytes.len() < length as usize {
            return Err(cut_short());
        }
        self.hash.update(&bytes);
        Ok(bytes)
    }
}

fn cut_short() -> Error {
    Error::Damaged("it ends too soon")
}
