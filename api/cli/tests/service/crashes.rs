//! kill -9 at random moments, under concurrent writers and workers.
//!
//! Each App depends on the ConfigMap of the same number. Writers change the ConfigMaps, and workers
//! note what they read just before they answer `done`. After each crash the ConfigMaps must be as
//! acknowledged, and once the queue is empty every note must be current: a lost wake leaves an old
//! one. `WAKEGRAPH_TEST_KILLS` sets the number of crashes and `WAKEGRAPH_TEST_SEED` their moments.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Api, Service, eventually};

const WRITERS: usize = 3;
const WORKERS: usize = 2;
const APPS_PER_WRITER: usize = 40;
const APPS: usize = WRITERS * APPS_PER_WRITER;

/// `away` has no worker until after each crash.
const RULES: &str = "
{kind: EdgeType, name: config, from: App.test.example, to: ConfigMap, ref: metadata.name}
---
{kind: Controller, name: busy, for: App.test.example, watches: [via: config], throttle: {every: 0s}}
---
{kind: Controller, name: away, for: App.test.example, watches: [via: config], throttle: {every: 0s}}
";

/// A ConfigMap's version, or `None` for its absence.
type State = Option<u64>;

#[derive(Clone, Copy, Debug, Default)]
struct Record {
    acknowledged: State,
    /// Differs from `acknowledged` while a write is unanswered.
    sent: State,
    /// What the last reconcile of `busy` read.
    reconciled: State,
    /// It has changed since `away` was last drained.
    changed: bool,
}

struct Ledger {
    records: Mutex<[Record; APPS]>,
    last_version: AtomicU64,
    acknowledged_writes: AtomicU64,
}

#[test]
fn no_acknowledged_event_and_no_unanswered_wake_is_lost_to_a_kill() {
    let mut dice = Dice(setting("WAKEGRAPH_TEST_SEED", 1));
    let ledger = Ledger {
        records: Mutex::new([Record::default(); APPS]),
        last_version: AtomicU64::new(0),
        acknowledged_writes: AtomicU64::new(0),
    };
    let mut service = Service::start();
    service.post("/v1/rules", RULES);
    let app = |number: usize| json!({"apiVersion": "test.example/v1", "kind": "App", "metadata": metadata(number)});
    service.post("/v1/events", (0..APPS).map(app).collect::<Value>().to_string());

    for _ in 0..setting("WAKEGRAPH_TEST_KILLS", 10) {
        kill_under_load(&mut service, &ledger, &mut dice);
        service.restart();
        if dice.roll(3) == 0 {
            // What it recovered must survive too.
            service.restart();
        }
        ledger.check_events(&service);
        ledger.check_wakes(&service);
    }
    println!("{} writes were acknowledged", ledger.acknowledged_writes.into_inner());
}

fn kill_under_load(service: &mut Service, ledger: &Ledger, dice: &mut Dice) {
    let api = &Api::clone(service);
    let enough = ledger.acknowledged_writes.load(SeqCst) + 1 + dice.roll(40) as u64;
    thread::scope(|scope| {
        for writer in 0..WRITERS {
            let mut dice = dice.fork();
            scope.spawn(move || while ledger.write(api, writer, &mut dice).is_some() {});
        }
        for _ in 0..WORKERS {
            let mut dice = dice.fork();
            scope.spawn(move || while ledger.work(api, &mut dice).is_some() {});
        }
        // Only the kill ends the other threads, so a time-out must not come before it.
        let busy = || (ledger.acknowledged_writes.load(SeqCst) >= enough).then_some(());
        let waited = scope.spawn(move || eventually("writes are acknowledged", busy)).join();
        thread::sleep(Duration::from_micros(dice.roll(50_000) as u64));
        service.kill();
        waited.unwrap();
    });
}

impl Ledger {
    fn update<T>(&self, number: usize, change: impl FnOnce(&mut Record) -> T) -> T {
        change(&mut self.records.lock().unwrap()[number])
    }

    /// Sends one batch, and gives `None` once the service is gone.
    fn write(&self, api: &Api, writer: usize, dice: &mut Dice) -> Option<()> {
        let size = 1 + dice.roll(6);
        let numbers: BTreeSet<_> =
            (0..size).map(|_| writer * APPS_PER_WRITER + dice.roll(APPS_PER_WRITER)).collect();
        let events = numbers.iter().map(|&number| {
            let version = self.last_version.fetch_add(1, SeqCst) + 1;
            let state = (dice.roll(5) > 0).then_some(version);
            self.update(number, |record| record.sent = state);
            let change = if state.is_some() { "MODIFIED" } else { "DELETED" };
            json!({"type": change, "object": config_map(number, version)})
        });
        post(api, "/v1/events", &events.collect())?;
        for number in numbers {
            self.update(number, |record| {
                record.changed |= record.acknowledged != record.sent;
                record.acknowledged = record.sent;
            });
        }
        self.acknowledged_writes.fetch_add(1, SeqCst);
        Some(())
    }

    /// Takes a few requests, and gives `None` once the service is gone.
    fn work(&self, api: &Api, dice: &mut Dice) -> Option<()> {
        let lease = post(api, "/v1/controllers/busy/lease?max=5&wait=1s", &Value::Null)?;
        let mut results = Vec::new();
        for request in lease["items"].as_array().unwrap() {
            let outcome = match dice.roll(10) {
                0 => continue, // It holds the lease until the crash.
                1 => "retry",
                2 => "release",
                _ => self.reconcile(api, request)?,
            };
            results.push(json!({"id": request["id"], "outcome": outcome}));
        }
        post(api, "/v1/controllers/busy/results", &results.into()).map(drop)
    }

    fn reconcile(&self, api: &Api, request: &Value) -> Option<&'static str> {
        let state = read(api, number_of(request))?;
        self.update(number_of(request), |record| record.reconciled = state);
        Some("done")
    }

    fn check_events(&self, api: &Api) {
        for (number, record) in self.records.lock().unwrap().iter_mut().enumerate() {
            let stored = read(api, number).unwrap();
            let expected = [record.acknowledged, record.sent];
            assert!(expected.contains(&stored), "{number} is {stored:?}, but {record:?}");
            // An unanswered write that is there must have its wakes too.
            record.changed |= record.acknowledged != stored;
            (record.acknowledged, record.sent) = (stored, stored);
        }
    }

    fn check_wakes(&self, api: &Api) {
        api.drain_with("busy", |request| {
            json!({"id": request["id"], "outcome": self.reconcile(api, request).unwrap()})
        });
        let woken: BTreeSet<_> = api.drain("away").iter().map(number_of).collect();
        for (number, record) in self.records.lock().unwrap().iter_mut().enumerate() {
            assert_eq!(record.reconciled, record.acknowledged, "`busy` lost a wake of {number}");
            assert!(!record.changed || woken.contains(&number), "`away` lost a wake of {number}");
            record.changed = false;
        }
    }
}

fn metadata(number: usize) -> Value {
    json!({"namespace": "shop", "name": number.to_string()})
}

/// Some are large, so that a write spans several blocks.
fn config_map(number: usize, version: u64) -> Value {
    let mut dice = Dice(version);
    let length = if dice.roll(10) == 0 { 2000 } else { 5 };
    let text: String = (0..length).map(|_| dice.roll(usize::MAX).to_string()).collect();
    let mut metadata = metadata(number);
    metadata["resourceVersion"] = version.to_string().into();
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"text": text}})
}

fn number_of(request: &Value) -> usize {
    request["object"]["name"].as_str().unwrap().parse().unwrap()
}

/// Gives `None` if the service is gone.
fn read(api: &Api, number: usize) -> Option<State> {
    let path = format!("/v1/objects/default/ConfigMap/shop/{number}");
    let reply = api.send(Method::GET, &path, "").ok()?;
    if reply.status == 404 {
        return Some(None);
    }
    assert_eq!(reply.status, 200, "GET {path}: {}", reply.text);
    let object = &serde_json::from_str::<Value>(&reply.text).unwrap()["object"];
    let version = object["metadata"]["resourceVersion"].as_str().unwrap().parse().unwrap();
    assert!(*object == config_map(number, version), "{number} is not the body of {version}");
    Some(Some(version))
}

/// Gives `None` if the service is gone.
fn post(api: &Api, path: &str, body: &Value) -> Option<Value> {
    let body = if body.is_null() { String::new() } else { body.to_string() };
    let reply = api.send(Method::POST, path, body).ok()?;
    assert_eq!(reply.status, 200, "POST {path}: {}", reply.text);
    Some(serde_json::from_str(&reply.text).unwrap())
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().expect(name))
}

/// Seeded random numbers.
struct Dice(u64);

impl Dice {
    fn roll(&mut self, sides: usize) -> usize {
        let mut hasher = DefaultHasher::new();
        self.0.hash(&mut hasher);
        self.0 = hasher.finish();
        self.0 as usize % sides
    }

    fn fork(&mut self) -> Self {
        Self(!(self.roll(usize::MAX) as u64))
    }
}
