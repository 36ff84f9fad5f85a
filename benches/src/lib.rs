//! wakegraph's benchmarks. `docs/performance.md` has the commands and the method.
//!
//! Processes are measured through `/proc`, so `compare` and `scale` run on Linux only.

pub mod compare;
mod postgres;
mod process;
mod report;
pub mod scale;
mod service;
mod stand_in;
pub mod workload;

/// The job in the status-heavy stream: reconcile a Pod when it or one of its Secrets changes.
pub const POD_RULES: &str =
    "{kind: Controller, name: pods, for: Pod, watches: [{via: k8s.pod-secret}]}\n";
