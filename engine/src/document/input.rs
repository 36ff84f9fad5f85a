//! Reads what users send: any sequence of JSON values and YAML documents.

pub(crate) mod documents;
mod error;
pub(crate) mod records;
mod spelling;
mod splitter;
pub(crate) mod text;
pub(crate) mod yaml;

pub use error::InputError;
pub(crate) use splitter::resembles_json;
pub use splitter::{Piece, Splitter};
pub use text::{newlines, to_utf8};
