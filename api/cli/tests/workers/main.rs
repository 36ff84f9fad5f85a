//! Workers of every sort, against the real service.

#[path = "../commands/program.rs"]
#[allow(dead_code)]
mod program;
#[path = "../support/mod.rs"]
mod support;

mod any_program;
mod docs;
mod harness;
mod kube_rs;
mod library;
mod routes;
