//! The command line, as a user runs it.

#[path = "../support/mod.rs"]
mod support;

mod apply;
mod demo;
mod ingest;
mod nudges;
mod program;
mod queries;
mod rbac;
mod serve;
mod subscribe;
mod watching;
