//! Late reactions, on a clock that the tests move.

mod cluster;
mod fields;
mod floods;
mod found;
mod innocent;
mod probes;
