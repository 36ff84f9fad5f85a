//! What the tests of workers share.

use std::sync::LazyLock;
use std::sync::mpsc::Receiver;

use serde_json::{Value, json};
use tokio::runtime::Runtime;
use tokio::task::JoinHandle;

use crate::support::{PATIENCE, Service, eventually};

/// Workers run here, because the test support blocks.
pub(crate) static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

/// A service with the controller `maps`, for ConfigMaps, which has these further lines.
pub(crate) fn service(settings: &str) -> Service {
    let service = Service::start();
    service.post("/v1/rules", format!("kind: Controller\nname: maps\nfor: ConfigMap\n{settings}"));
    service
}

/// An object in `shop` whose content differs with its version.
pub(crate) fn versioned(kind: &str, name: &str, version: u32) -> Value {
    let version = version.to_string();
    let metadata = json!({
        "namespace": "shop", "name": name, "resourceVersion": version, "labels": {"v": version},
    });
    json!({"apiVersion": "v1", "kind": kind, "metadata": metadata})
}

pub(crate) fn put(service: &Service, name: &str, version: u32) {
    service.post("/v1/events", versioned("ConfigMap", name, version).to_string());
}

/// Waits until `maps` has this many ready, delayed and leased objects.
#[track_caller]
pub(crate) fn wait_for_queue(service: &Service, [ready, delayed, leased]: [u64; 3]) {
    let wanted = json!({"ready": ready, "delayed": delayed, "leased": leased});
    eventually(&format!("the queue is {wanted}"), || {
        (service.get("/v1/controllers/maps")["queue"] == wanted).then_some(())
    });
}

#[track_caller]
pub(crate) fn next<T>(from: &Receiver<T>) -> T {
    from.recv_timeout(PATIENCE).unwrap()
}

#[track_caller]
pub(crate) fn join<T>(task: JoinHandle<T>) -> T {
    eventually("the task ends", || task.is_finished().then_some(()));
    RUNTIME.block_on(task).unwrap()
}
