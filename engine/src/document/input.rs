//! Reads what users send: any sequence of JSON values and YAML documents.

pub(crate) mod documents;
mod error;
pub(crate) mod layout;
pub(crate) mod records;
pub(crate) mod slips;
mod spelling;
mod splitter;
pub(crate) mod text;
pub(crate) mod yaml;

pub use error::InputError;
pub use splitter::{Piece, Splitter};
