//! The real binary under crashes, losses of power and bad disks, and its backups.
//!
//! `docs/storage.md` lists the variables that lengthen the runs.

#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod backups;
mod crashes;
mod disks;
mod format_1;
mod format_2;
mod ledger;
mod mount;
mod process;
mod refusals;
mod samples;
mod stored;
mod workload;
