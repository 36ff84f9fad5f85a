//! The storage crate, through its public interface.

mod bodies;
mod conformance;
mod records;
mod sled;
