//! Feeds the service from Kubernetes clusters, and nudges objects in them.
//!
//! [`start`] keeps a task for each cluster. While the cluster answers, that task holds a
//! *session*, and under it a watcher for each kind that is wanted and a nudger for each rule that
//! nudges. A session ends when the cluster stops answering or turns out to be another, and the
//! next one resumes from the stored positions.
//!
//! Objects are never parsed here: their bytes go to the service as they came.
//!
//! This crate is a part of the `wakegraph` program, and not a library for others. Those are
//! `wakegraph-client` and `wakegraph-protocol`.

mod actions;
mod api;
mod audit;
mod backoff;
mod body;
mod cluster;
mod connector;
mod credentials;
mod dialer;
mod directory;
mod discovery;
mod errands;
mod fault;
mod fleet;
mod kubeconfig;
mod lines;
mod nudger;
mod options;
mod origin;
mod pager;
mod pool;
mod proxy;
mod reader;
mod relister;
mod restarter;
mod reviewer;
mod roster;
mod rule_sets;
mod session;
mod survey;
mod task;
mod transport;
mod versions;
mod watcher;

pub use fleet::{Clusters, Error, Registrar, check, start, start_with_client};
pub use options::Options;
pub use reader::{Progress, Reader, ReaderOptions, ServedKind};
pub use reviewer::ClusterReviewer;
