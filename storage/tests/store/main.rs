//! The storage crate, through its public interface.

mod bodies;
mod conformance;
mod memory;
mod postgres;
mod records;
mod sled;
