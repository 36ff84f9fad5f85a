//! The command line, as a user runs it.

#[path = "../support/mod.rs"]
mod support;

mod apply;
mod client;
mod demo;
mod fleets;
mod graphs;
mod health;
mod impact;
mod ingest;
mod late;
mod nudges;
mod program;
mod queries;
mod rbac;
mod reference;
mod rule_files;
mod serve;
mod stuck;
mod subscribe;
mod trust;
mod unused;
mod watching;
mod why;
