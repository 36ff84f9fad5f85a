//! Reads what users send: any sequence of JSON values and YAML documents.

mod error;
pub(crate) mod text;
pub(crate) mod yaml;

pub use error::InputError;
