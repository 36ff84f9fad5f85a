//! Plays the scenarios in `docs/cookbook`, whose README has the format.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::{fs, thread};

use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::Service;

#[derive(Deserialize)]
struct Scenario {
    #[serde(default)]
    rules: Vec<Value>,
    steps: Vec<Step>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Step {
    note: String,
    cluster: Option<String>,
    apply: Vec<Value>,
    delete: Vec<Value>,
    snapshot: Option<Snapshot>,
    rules: Vec<Value>,
    restart: bool,
    hold: bool,
    reports: BTreeMap<String, BTreeMap<String, Value>>,
    wakes: Keys,
    may: Option<May>,
}

/// By controller, `[namespace/]name[@cluster]`.
type Keys = BTreeMap<String, Vec<String>>;

#[derive(Deserialize)]
#[serde(untagged)]
enum May {
    Keys(Keys),
    Word(String),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Snapshot {
    kind: String,
    namespace: Option<String>,
    items: Vec<Value>,
}

/// A controller and a key.
type Wake = (String, String);

#[test]
fn every_recipe_wakes_what_it_says_and_nothing_else() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/cookbook");
    let mut files: Vec<_> =
        fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "yaml"));
    assert!(!files.is_empty());

    // A thread each, so that a failure names its file and the other files are still played.
    files.retain(|file| {
        let text = fs::read_to_string(file).unwrap();
        let thread = thread::Builder::new().name(file.file_name().unwrap().display().to_string());
        thread.spawn(move || play(serde_saphyr::from_str(&text).unwrap())).unwrap().join().is_err()
    });
    assert!(files.is_empty(), "these failed: {files:#?}");
}

fn play(scenario: Scenario) {
    assert!(!scenario.steps.is_empty());
    let mut player = Player {
        service: Service::start(),
        controllers: BTreeSet::new(),
        reports: BTreeMap::new(),
    };
    player.add_rules(&scenario.rules);
    for (number, step) in (1..).zip(&scenario.steps) {
        player.act(step);
        let delivered = if step.hold { BTreeSet::new() } else { player.drain() };
        let wanted = wakes(&step.wakes);
        let allowed = match &step.may {
            None => BTreeSet::new(),
            Some(May::Keys(keys)) => wakes(keys),
            Some(May::Word(word)) => {
                assert_eq!(word, "any");
                delivered.clone()
            }
        };
        let judged = &delivered - &(&allowed - &wanted);
        assert_eq!(judged, wanted, "delivered and wanted in step {number} ({})", step.note);
    }
}

struct Player {
    service: Service,
    controllers: BTreeSet<String>,
    reports: BTreeMap<Wake, Value>,
}

impl Player {
    fn add_rules(&mut self, rules: &[Value]) {
        for controller in rules.iter().filter(|rule| rule["kind"] == "Controller") {
            self.controllers.insert(controller["name"].as_str().unwrap().to_owned());
        }
        if !rules.is_empty() {
            self.service.post("/v1/rules", lines(rules.iter().cloned()));
        }
    }

    fn act(&mut self, step: &Step) {
        for (controller, reports) in &step.reports {
            self.reports.extend(reports.iter().map(|(key, r)| (wake(controller, key), r.clone())));
        }
        let cluster = step.cluster.as_deref().unwrap_or("default");
        for (change, objects) in [("MODIFIED", &step.apply), ("DELETED", &step.delete)] {
            if !objects.is_empty() {
                let events = objects.iter().map(|object| json!({"type": change, "object": object}));
                self.service.post(&format!("/v1/events?cluster={cluster}"), lines(events));
            }
        }
        if let Some(Snapshot { kind, namespace, items }) = &step.snapshot {
            let mut path = format!("/v1/snapshot?cluster={cluster}&kind={kind}");
            path.extend(namespace.iter().map(|namespace| format!("&namespace={namespace}")));
            let list = json!({"apiVersion": "v1", "kind": "List", "items": items});
            self.service.call(Method::PUT, &path, list.to_string());
        }
        self.add_rules(&step.rules);
        if step.restart {
            self.service.restart();
        }
    }

    fn drain(&self) -> BTreeSet<Wake> {
        let mut delivered = BTreeSet::new();
        for controller in &self.controllers {
            let wake_of = |request: &Value| wake(controller, &key(&request["object"]));
            let requests = self.service.drain_with(controller, |request| {
                let report = self.reports.get(&wake_of(request));
                json!({"id": request["id"], "outcome": "done", "dependsOn": report})
            });
            delivered.extend(requests.iter().map(wake_of));
        }
        delivered
    }
}

fn key(object: &Value) -> String {
    let [namespace, name, cluster] =
        ["namespace", "name", "cluster"].map(|field| object[field].as_str().unwrap());
    let slash = if namespace.is_empty() { "" } else { "/" };
    format!("{namespace}{slash}{name}@{cluster}")
}

fn wake(controller: &str, key: &str) -> Wake {
    (controller.to_owned(), key.trim_end_matches("@default").to_owned())
}

fn wakes(keys: &Keys) -> BTreeSet<Wake> {
    keys.iter().flat_map(|(name, keys)| keys.iter().map(move |key| wake(name, key))).collect()
}

fn lines(documents: impl Iterator<Item = Value>) -> String {
    documents.map(|document| document.to_string() + "\n").collect()
}
