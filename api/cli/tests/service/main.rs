//! The service's promises, tested on the real binary over HTTP.

#[path = "../support/mod.rs"]
mod support;

mod cookbook;
mod samples;
mod secrets;
mod shutdown;
