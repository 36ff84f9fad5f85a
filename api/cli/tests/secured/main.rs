//! The real program, with tokens and TLS.

#[path = "../commands/program.rs"]
#[allow(dead_code)]
mod program;
#[path = "../support/mod.rs"]
mod support;

mod clients;
mod files;
mod home;
