//! The objects and rules of a fleet. They are small, so that parsing hides nothing.
//!
//! An app is a Secret and the workloads that name it, which are of one controller's kind. A block
//! is the apps that one request creates or changes. Blocks go to the clusters in turn.

use std::cell::Cell;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::scale::subject::BATCH;

/// How many workloads an app has.
const REPLICAS: usize = 9;
/// Two apps together get as many events as one has objects.
const BLOCK_APPS: usize = 2 * BATCH / (REPLICAS + 1);
pub(super) const BLOCK_OBJECTS: usize = BLOCK_APPS * (REPLICAS + 1);
pub(super) const BLOCK_WORKLOADS: usize = BLOCK_APPS * REPLICAS;
pub(super) const BLOCK_EVENTS: usize = BATCH;
pub(super) const BLOCK_WAKES: usize = BLOCK_WORKLOADS;

/// The body of one request.
pub(super) struct Batch {
    pub(super) cluster: String,
    pub(super) events: String,
}

pub(super) struct Objects {
    seed: u64,
    pub(super) clusters: usize,
    controllers: usize,
    pub(super) blocks: usize,
    version: Cell<u64>,
    created: Cell<usize>,
}

pub(super) fn cluster(index: usize) -> String {
    format!("cluster-{index}")
}

impl Objects {
    pub(super) fn new(seed: u64, clusters: usize, controllers: usize, blocks: usize) -> Self {
        Self { seed, clusters, controllers, blocks, version: 0.into(), created: 0.into() }
    }

    pub(super) fn controllers(&self) -> Vec<String> {
        (0..self.controllers).map(|n| format!("workload-{n}")).collect()
    }

    /// Every controller watches Secrets, though each Secret concerns only one.
    pub(super) fn rules(&self) -> String {
        let rules = |(n, name): (usize, String)| {
            let (kind, edge) = (format!("Workload{n}.example.com"), format!("{name}-secret"));
            format!(
                "{{kind: EdgeType, name: {edge}, from: {kind}, to: Secret, ref: spec.secretName}}\n---\n\
                 {{kind: Controller, name: {name}, for: {kind}, watches: [{{via: {edge}}}]}}\n---\n"
            )
        };
        self.controllers().into_iter().enumerate().map(rules).collect()
    }

    /// How many objects have been created so far.
    pub(super) fn created(&self) -> usize {
        self.created.get()
    }

    /// So many different blocks, in random order.
    pub(super) fn pick_blocks(&self, count: usize) -> Vec<usize> {
        let mut blocks: Vec<_> = (0..self.blocks).collect();
        Rng::with_seed(self.seed).shuffle(&mut blocks);
        blocks.truncate(count);
        blocks
    }

    /// Creates a block's objects.
    pub(super) fn block(&self, block: usize) -> Batch {
        let mut events = String::new();
        for app in block * BLOCK_APPS..(block + 1) * BLOCK_APPS {
            events += &self.event("ADDED", secret(app, 0));
            events.extend((0..REPLICAS).map(|n| self.event("ADDED", self.workload(app, n, 0))));
        }
        Batch { cluster: cluster(block % self.clusters), events }
    }

    /// Of each two apps, one has its Secret updated. The other loses a workload, gains one, and has
    /// all others but one updated. No object is woken twice, so no wakes merge at any size or speed.
    pub(super) fn change_block(&self, block: usize) -> Batch {
        let mut events = String::new();
        for app in (block * BLOCK_APPS..(block + 1) * BLOCK_APPS).step_by(2) {
            events += &self.event("MODIFIED", secret(app + 1, 1));
            events += &self.event("DELETED", self.workload(app, 0, 0));
            events += &self.event("ADDED", self.workload(app, REPLICAS, 0));
            events.extend((2..REPLICAS).map(|n| self.event("MODIFIED", self.workload(app, n, 1))));
        }
        Batch { cluster: cluster(block % self.clusters), events }
    }

    /// One line of a watch stream, with the next resourceVersion.
    pub(super) fn event(&self, verb: &str, mut object: Value) -> String {
        self.version.update(|version| version + 1);
        self.created.update(|created| created + usize::from(verb == "ADDED"));
        object["metadata"]["resourceVersion"] = self.version.get().to_string().into();
        format!("{{\"type\":\"{verb}\",\"object\":{object}}}\n")
    }

    fn workload(&self, app: usize, replica: usize, revision: usize) -> Value {
        let controller = Rng::with_seed(self.seed ^ app as u64).usize(..self.controllers);
        json!({
            "apiVersion": "example.com/v1",
            "kind": format!("Workload{controller}"),
            "metadata": metadata(app, &format!("app-{app}-{replica}")),
            "spec": {"secretName": format!("app-{app}"), "revision": revision},
        })
    }
}

fn secret(app: usize, revision: usize) -> Value {
    // Eight digits are valid base64.
    let (metadata, token) = (metadata(app, &format!("app-{app}")), format!("{revision:08}"));
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": {"token": token}})
}

fn metadata(app: usize, name: &str) -> Value {
    json!({"name": name, "namespace": format!("team-{}", app % BLOCK_APPS), "uid": name})
}
