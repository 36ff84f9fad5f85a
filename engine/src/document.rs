//! Users' bytes: the one reader of them, the JSON tree, and objects and their bodies.

pub(crate) mod body;
pub(crate) mod input;
pub(crate) mod json;
pub(crate) mod manifest;
pub(crate) mod object;
pub(crate) mod plain;
pub(crate) mod selector;
pub(crate) mod writers;
