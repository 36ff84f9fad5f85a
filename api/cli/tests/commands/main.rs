//! The command line, as a user runs it.

#[path = "../support/mod.rs"]
mod support;

mod apply;
mod demo;
mod ingest;
mod program;
mod queries;
mod serve;
mod subscribe;
