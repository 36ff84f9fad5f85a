//! Concurrent writers and workers, and the checks that follow a fault.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{fmt, thread};

use fastrand::Rng;
use reqwest::Method;
use serde_json::{Value, json};

use crate::ledger::{
    Controller, Ledger, NAMESPACES, NUMBERS, PER_NAMESPACE, Reconcile, State, Subject, config_of,
};
use crate::support::{Api, eventually};

const WORKERS: usize = 2;
const RULES: &str = "
{kind: EdgeType, name: config, from: App.test.example, to: ConfigMap, ref: spec.config}
---
{kind: Controller, name: busy, for: App.test.example, watches: [via: config], lease: 1h,
 throttle: {every: 0s}}
---
{kind: Controller, name: away, for: App.test.example, watches: [via: config], throttle: {every: 0s}}
";

/// Each method that gives an `Option` gives `None` once the service is gone.
pub(crate) struct Workload {
    ledger: Mutex<Ledger>,
    /// Of a ConfigMap's text, which is a slice of `noise`.
    sizes: RangeInclusive<usize>,
    noise: String,
    /// Whether a 5xx is a way for the service to go, and not a mistake.
    pub(crate) may_fail: bool,
}

impl Workload {
    pub(crate) fn new(sizes: RangeInclusive<usize>) -> Self {
        let mut rng = Rng::with_seed(0);
        let noise = (0..2 * sizes.end()).map(|_| rng.alphanumeric()).collect();
        Self { ledger: Mutex::default(), sizes, noise, may_fail: false }
    }

    /// Applies the rules to a new store.
    pub(crate) fn begin(&self, api: &Api) {
        api.post("/v1/rules", RULES);
        self.change_rule(api).unwrap();
    }

    /// Writes and works until a random moment, and then calls `strike`, which ends the service.
    pub(crate) fn run(&self, api: &Api, rng: &mut Rng, strike: impl FnOnce()) {
        let enough = self.ledger().writes + rng.u64(1..40);
        thread::scope(|scope| {
            for namespace in 0..NAMESPACES {
                let mut rng = rng.fork();
                scope.spawn(move || while self.write(api, namespace, &mut rng).is_some() {});
            }
            for _ in 0..WORKERS {
                let mut rng = rng.fork();
                scope.spawn(move || while self.work(api, &mut rng).is_some() {});
            }
            let mut pauses = rng.fork();
            scope.spawn(move || {
                loop {
                    thread::sleep(Duration::from_millis(pauses.u64(..300)));
                    let Some(()) = self.change_rule(api) else { break };
                }
            });
            // Only the strike ends the other threads, so a time-out must not come before it.
            let busy = move || (self.may_fail || self.ledger().writes >= enough).then_some(());
            let waited = scope.spawn(move || eventually("writes are acknowledged", busy)).join();
            thread::sleep(Duration::from_micros(rng.u64(..50_000)));
            strike();
            waited.unwrap();
        });
    }

    /// Checks that every acknowledged write is there, and that no wake was lost.
    pub(crate) fn check(&self, api: &Api) {
        let objects = (0..NUMBERS).flat_map(|it| [Subject::App(it), Subject::ConfigMap(it)]);
        let subjects = objects.chain([Subject::Rule]);
        let stored: Vec<_> = subjects.map(|it| (it, self.read(api, it).unwrap())).collect();
        self.ledger().check_stored(&stored);
        for controller in Controller::ALL {
            api.drain_with(&controller.name(), |request| {
                let mut ledger = self.ledger();
                ledger.deliver(request["id"].as_str().unwrap());
                // Nothing writes, and the service has just been read.
                let (began, saw) = (ledger.tick(), ledger.view(app_of(request)));
                ledger.serve(controller, app_of(request), Reconcile { began, saw });
                json!({"id": request["id"], "outcome": "done"})
            });
        }
        self.ledger().check_served();
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Each namespace has one writer, which keeps the events of an object in order.
    fn write(&self, api: &Api, namespace: usize, rng: &mut Rng) -> Option<()> {
        let numbers = namespace * PER_NAMESPACE..(namespace + 1) * PER_NAMESPACE;
        if rng.u8(..10) == 0 {
            return self.send_snapshot(api, namespace, numbers.map(Subject::ConfigMap), rng);
        }
        let pick = |_| match (rng.u8(..4), rng.usize(numbers.clone())) {
            (0, number) => Subject::App(number),
            (_, number) => Subject::ConfigMap(number),
        };
        let mut subjects = Vec::from_iter((0..6).map(pick).collect::<BTreeSet<_>>());
        rng.shuffle(&mut subjects);
        subjects.truncate(rng.usize(1..=6));
        let events = subjects.iter().map(|&subject| {
            let exists = rng.u8(..5) > 0;
            let version = self.ledger().send(subject, exists);
            let change = if exists { "MODIFIED" } else { "DELETED" };
            json!({"type": change, "object": self.object(subject, version)})
        });
        self.call(api, Method::POST, "/v1/events", &events.collect())?;
        self.ledger().acknowledge(&subjects);
        Some(())
    }

    fn send_snapshot(
        &self,
        api: &Api,
        namespace: usize,
        all: impl Iterator<Item = Subject>,
        rng: &mut Rng,
    ) -> Option<()> {
        let (mut changed, mut items) = (Vec::new(), Vec::new());
        for subject in all {
            let mut state = self.ledger().state(subject);
            if rng.u8(..4) == 0 {
                let exists = rng.u8(..3) > 0;
                state = Some(self.ledger().send(subject, exists)).filter(|_| exists);
                changed.push(subject);
            }
            items.extend(state.map(|version| self.object(subject, version)));
        }
        let list = json!({"apiVersion": "v1", "kind": "ConfigMapList", "items": items});
        let path = format!("/v1/snapshot?kind=ConfigMap&namespace=team-{namespace}");
        self.call(api, Method::PUT, &path, &list)?;
        self.ledger().acknowledge(&changed);
        Some(())
    }

    /// The new filter makes the service derive every ConfigMap's facts again.
    fn change_rule(&self, api: &Api) -> Option<()> {
        let version = self.ledger().send(Subject::Rule, true);
        let fields = ["data.version".to_owned(), format!("data.generation{version}")];
        let rule = json!({
            "kind": "Controller", "name": "changing", "for": "App.test.example",
            "watches": [{"via": "config", "fields": fields}], "throttle": {"every": "0s"},
        });
        self.call(api, Method::POST, "/v1/rules", &rule)?;
        self.ledger().acknowledge(&[Subject::Rule]);
        Some(())
    }

    fn work(&self, api: &Api, rng: &mut Rng) -> Option<()> {
        let path = "/v1/controllers/busy";
        let lease =
            self.call(api, Method::POST, &format!("{path}/lease?max=5&wait=1s"), &Value::Null)?;
        let mut results = Vec::new();
        for request in lease["items"].as_array().unwrap() {
            self.ledger().deliver(request["id"].as_str().unwrap());
            let outcome = match rng.u8(..10) {
                0 => continue, // It holds the lease until the fault.
                1 => "retry",
                2 => "release",
                _ => self.reconcile(api, app_of(request)).map(|()| "done")?,
            };
            results.push(json!({"id": request["id"], "outcome": outcome}));
        }
        self.call(api, Method::POST, &format!("{path}/results"), &results.into()).map(drop)
    }

    fn reconcile(&self, api: &Api, app: usize) -> Option<()> {
        let began = self.ledger().tick();
        let state = self.read(api, Subject::App(app))?;
        let config = match state {
            Some(version) => self.read(api, Subject::ConfigMap(config_of(app, version)))?,
            None => None,
        };
        self.ledger().serve(Controller::Busy, app, Reconcile { began, saw: (state, config) });
        Some(())
    }

    /// The version that is served, after a check of every byte of its body.
    fn read(&self, api: &Api, subject: Subject) -> Option<State> {
        let (kind, number) = match subject {
            Subject::App(number) => ("App.test.example", number),
            Subject::ConfigMap(number) => ("ConfigMap", number),
            Subject::Rule => {
                let rule = self.call(api, Method::GET, "/v1/controllers/changing", &Value::Null)?;
                let rule = rule.to_string();
                let digits = rule.split_once("data.generation").and_then(|it| it.1.split_once('"'));
                return Some(digits.map(|it| it.0.parse().unwrap()));
            }
        };
        let path = format!("/v1/objects/default/{kind}/team-{}/{number}", number / PER_NAMESPACE);
        let object = &self.call(api, Method::GET, &path, &Value::Null)?["object"];
        let version = object["metadata"]["resourceVersion"].as_str().map(|it| it.parse().unwrap());
        let is_whole = version.is_none_or(|version| *object == self.object(subject, version));
        assert!(is_whole, "{subject:?} does not have the body of version {version:?}");
        Some(version)
    }

    fn object(&self, subject: Subject, version: u64) -> Value {
        let (number, mut object) = match subject {
            Subject::App(number) => {
                let spec = json!({"config": config_of(number, version).to_string(), "n": version});
                (number, json!({"apiVersion": "test.example/v1", "kind": "App", "spec": spec}))
            }
            Subject::ConfigMap(number) => {
                let data = json!({"version": version.to_string(), "text": self.text(version)});
                (number, json!({"apiVersion": "v1", "kind": "ConfigMap", "data": data}))
            }
            Subject::Rule => unreachable!("a rule is no object"),
        };
        object["metadata"] = json!({
            "namespace": format!("team-{}", number / PER_NAMESPACE),
            "name": number.to_string(),
            "resourceVersion": version.to_string(),
        });
        object
    }

    /// Sizes are even on a logarithmic scale, and both ends come up often.
    fn text(&self, version: u64) -> &str {
        let (mut rng, least, most) =
            (Rng::with_seed(version), *self.sizes.start(), *self.sizes.end());
        let size = least as f64 * (most as f64 / least as f64).powf(rng.f64() * 1.04 - 0.02);
        &self.noise[rng.usize(..most)..][..(size as usize).clamp(least, most)]
    }

    /// What a GET does not find is null.
    fn call(&self, api: &Api, method: Method, path: &str, body: &Value) -> Option<Value> {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let reply = api.send(method.clone(), path, body).ok()?;
        match reply.status {
            200 => Some(serde_json::from_str(&reply.text).unwrap()),
            404 if method == Method::GET => Some(Value::Null),
            500 | 503 if self.may_fail => None,
            status => panic!("{method} {path}: {status} {}", reply.text),
        }
    }
}

impl fmt::Display for Workload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ledger = self.ledger();
        let (writes, changes, requests) = (ledger.writes, ledger.changes, ledger.requests());
        write!(f, "{writes} acknowledged writes, {changes} changes, {requests} requests")
    }
}

fn app_of(request: &Value) -> usize {
    request["object"]["name"].as_str().unwrap().parse().unwrap()
}
