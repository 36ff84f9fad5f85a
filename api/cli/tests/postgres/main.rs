//! The real binary on a real PostgreSQL, which each test starts with `.ci/local-postgres`.

#![cfg(target_os = "linux")]

#[path = "../support/mod.rs"]
mod support;

mod cookbook;
mod failover;
mod flags;
mod formats;
mod harness;
mod load;
mod promotion;
mod stores;
