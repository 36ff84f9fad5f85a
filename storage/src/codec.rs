//! Records as bytes.

use bincode::config::{self, Config};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Error;

/// Without a limit, a damaged length makes bincode allocate until the process aborts.
const DECODE_LIMIT: usize = 1 << 30;

/// The limit for a short record, as nearly all are, so that its damage costs little memory.
const SHORT_DECODE_LIMIT: usize = 1 << 20;

/// bincode charges an integer's full width to the limit, up to 16 bytes for one that is stored in
/// one.
const MAX_CHARGE: usize = 16;

/// Whatever is within this size can be read back.
const ENCODE_LIMIT: usize = DECODE_LIMIT / MAX_CHARGE;

fn config<const LIMIT: usize>() -> impl Config {
    config::standard().with_limit::<LIMIT>()
}

#[cfg(feature = "sled")]
pub(crate) fn encode<T: Serialize + ?Sized>(record: &T) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    encode_into(record, &mut bytes).map(|_| bytes)
}

/// Appends a record to `bytes`, and gives its size.
pub(crate) fn encode_into<T: Serialize + ?Sized>(
    record: &T,
    bytes: &mut Vec<u8>,
) -> Result<usize, String> {
    match bincode::serde::encode_into_std_write(record, bytes, config::<DECODE_LIMIT>()) {
        Ok(size @ ..=ENCODE_LIMIT) => Ok(size),
        Ok(size) => Err(format!("it has {size} bytes, and the limit is {ENCODE_LIMIT}")),
        Err(error) => Err(error.to_string()),
    }
}

/// Reads a record that [`Batch::put`](crate::Batch::put) wrote.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Error> {
    let damaged = |cause: &dyn std::fmt::Display| {
        Error::Damaged(format!("cannot decode a {}: {cause}", std::any::type_name::<T>()))
    };
    let decoded = match bytes.len() <= SHORT_DECODE_LIMIT / MAX_CHARGE {
        true => bincode::serde::decode_from_slice(bytes, config::<SHORT_DECODE_LIMIT>()),
        false => bincode::serde::decode_from_slice(bytes, config::<DECODE_LIMIT>()),
    };
    match decoded {
        Ok((record, used)) if used == bytes.len() => Ok(record),
        Ok(_) => Err(damaged(&"bytes are left over")),
        Err(error) => Err(damaged(&error)),
    }
}
