//! A streaming subscriber.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::status::{await_blind, text};
use crate::support::{Api, Frames, Service};

pub(crate) const NOBODY: [&str; 0] = [];

/// A controller's only worker, for the objects of every cluster.
pub(crate) struct Worker {
    api: Api,
    path: String,
    frames: Frames,
    /// The stream's first frame.
    pub(crate) hello: Value,
}

impl Worker {
    /// Subscribes once the controller is blind to nothing.
    #[track_caller]
    pub(crate) fn when_synced(service: &Service, controller: &str) -> Self {
        await_blind(service, controller, &[]);
        Self::subscribe(service, controller)
    }

    pub(crate) fn subscribe(service: &Service, controller: &str) -> Self {
        let path = format!("/v1/controllers/{controller}");
        let mut frames = service.stream(&format!("{path}/requests?cluster=*"));
        let hello = frames.next().unwrap();
        assert_eq!(hello["type"], "hello");
        Self { api: Api::clone(service), path, frames, hello }
    }

    /// Answers `done` until the queue is empty. Gives `NAMESPACE/NAME[@CLUSTER]` of each, sorted.
    pub(crate) fn woken(&mut self) -> Vec<String> {
        self.woken_reporting(&Value::Null)
    }

    /// Like [`Worker::woken`], with this `dependsOn` in each result.
    pub(crate) fn woken_reporting(&mut self, depends_on: &Value) -> Vec<String> {
        let mut woken = BTreeSet::new();
        while !is_idle(&self.api.get(&self.path)) {
            let request = self.frames.next().unwrap();
            let [namespace, name, cluster] =
                ["namespace", "name", "cluster"].map(|field| text(&request["object"][field]));
            woken.insert(format!("{namespace}/{name}@{cluster}").replace("@default", ""));
            let result = json!([{"id": request["id"], "outcome": "done", "dependsOn": depends_on}]);
            self.api.post(&format!("{}/results", self.path), result.to_string());
        }
        woken.into_iter().collect()
    }
}

/// Whether a controller's queue holds nothing at all.
pub(crate) fn is_idle(controller: &Value) -> bool {
    ["ready", "delayed", "leased"].iter().all(|state| controller["queue"][state] == 0)
}
