//! A store and a backup of format 1, which every later release must open.
//!
//! The service runs in this process, because only a watch has a position.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tokio_util::sync::CancellationToken;
use wakegraph_engine::Position;
use wakegraph_server::{Feed, Options, Service};
use wakegraph_storage::{FORMAT_VERSION, SledStore, Store, Table};

use crate::backups::{restore, save, succeeds};
use crate::refusals::files;
use crate::support::Api;

const RULES: &str = "
{kind: EdgeType, name: config, from: App.test.example, to: ConfigMap, ref: spec.config}
---
kind: Controller
name: apps
for: {kind: App.test.example, labels: {team: shop}}
watches:
- {via: config, fields: data.size, where: self.data.size != 'none'}
";
/// Enough for their kind to get a dictionary.
const CONFIG_MAPS: usize = 70;
const CENTURY: &str = "876000h";

fn samples() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/faults/format-1")
}

fn config_map(number: usize, size: &str) -> Value {
    let metadata =
        json!({"namespace": "shop", "name": format!("c{number}"), "resourceVersion": "70"});
    // Enough for their log to go on in a file.
    let word = |n| format!("{:016x}", (n as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let noise = String::from_iter((number * 80..(number + 1) * 80).map(word));
    let note = "Bodies of one kind are much alike. ".repeat(3);
    let data = json!({"size": size, "note": note, "noise": noise});
    let status = json!({"note": "A status is stored apart from the rest. ".repeat(3)});
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data, "status": status})
}

fn secret(password: &str) -> String {
    format!(
        "{{apiVersion: v1, kind: Secret, metadata: {{namespace: shop, name: db}}, \
         stringData: {{password: {password}}}}}"
    )
}

fn app(name: &str, config: &str) -> Value {
    let metadata = json!({"namespace": "shop", "name": name, "labels": {"team": "shop"}});
    json!({"apiVersion": "test.example/v1", "kind": "App", "metadata": metadata, "spec": {"config": config}})
}

struct Running {
    api: Api,
    feed: Feed,
    service: Service,
    store: Arc<SledStore>,
    runtime: Runtime,
}

impl Running {
    fn start(dir: &Path) -> Self {
        let (runtime, store) = (Runtime::new().unwrap(), Arc::new(SledStore::open(dir).unwrap()));
        let service = runtime.block_on(Service::start(store.clone(), Options::default())).unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let api = Api::new(format!("http://{}", listener.local_addr().unwrap()));
        runtime.spawn(wakegraph_server::serve(service.clone(), listener, CancellationToken::new()));
        let feed =
            service.watch_cluster("default").unwrap().feed("ConfigMap".parse().unwrap(), None);
        Self { api, feed, service, store, runtime }
    }

    fn position(&self) -> Option<Position> {
        self.runtime.block_on(self.feed.position()).unwrap()
    }

    /// Each request as `NAME STATE DELAY ATTEMPT`.
    fn queue(&self) -> Vec<String> {
        let line = |it: &Value| {
            let words = [&it["object"]["name"], &it["state"], &it["delay"]];
            let words = words.map(|word| word.as_str().unwrap_or("-"));
            format!("{} {}", words.join(" "), it["attempt"])
        };
        let mut lines: Vec<_> =
            self.api.list("/v1/controllers/apps/queue").iter().map(line).collect();
        lines.sort();
        lines
    }

    /// Whom an event would wake.
    fn wakes(&self, event: impl ToString) -> Vec<Value> {
        let reply = self.api.post("/v1/events?dryRun=true", event.to_string());
        reply["wakes"].as_array().unwrap().iter().map(|it| it["object"]["name"].clone()).collect()
    }

    /// Checks all that a restore leaves as it was.
    fn check_graph(&self) {
        let api = &self.api;
        assert_eq!(api.get("/v1/status")["objects"], CONFIG_MAPS + 5);
        assert_eq!(api.post("/v1/rules?dryRun=true", RULES)["changed"], json!([]));

        let mut tags = Vec::new();
        let mut note_tag = |_: &[u8], body: &[u8]| {
            tags.push(body[0]);
            Ok(())
        };
        self.store.scan(Table::Bodies, &mut note_tag).unwrap();
        self.store.scan(Table::Statuses, &mut note_tag).unwrap();
        assert!(tags.contains(&2) && tags.contains(&3), "both parts need a dictionary");
        for number in 0..CONFIG_MAPS {
            let stored = api.get(&format!("/v1/objects/default/ConfigMap/shop/c{number}"));
            assert_eq!(stored["object"], config_map(number, "small"));
        }

        let mut filtered = config_map(1, "small");
        filtered["data"]["note"] = "another".into();
        assert_eq!(self.wakes(filtered), [""; 0]);
        assert_eq!(self.wakes(config_map(1, "large")), ["waiting"]);
        assert_eq!(api.list("/v1/missing")[0]["to"]["name"], "absent");

        // The first needs the key of the digests, and the second the report.
        assert_eq!(api.post("/v1/events?dryRun=true", secret("hunter2"))["unchanged"], 1);
        assert_eq!(self.wakes(secret("hunter3")), ["reporting"]);
    }
}

#[test]
fn a_store_of_format_1_opens_with_all_that_it_held() {
    let (home, sample) = (tempfile::tempdir().unwrap(), samples().join("store"));
    for (path, content) in files(&sample) {
        let copy = home.path().join(path.strip_prefix(&sample).unwrap());
        content.map_or_else(|| fs::create_dir_all(&copy), |it| fs::write(&copy, it)).unwrap();
    }
    assert!(sample.join("blocks/09-000000000000").exists());
    let running = Running::start(home.path());
    running.check_graph();
    assert_eq!(running.position(), Some(Position::new("70", "the-cluster")));
    assert_eq!(
        running.queue(),
        [
            "failing delayed retry 2",
            "gone delayed timer 1",
            "timed delayed timer 1",
            "waiting ready - 1"
        ]
    );
    let lease = running.api.post("/v1/controllers/apps/lease", "");
    assert_eq!(lease["items"][0]["after"][0]["resourceVersion"], "70");
}

#[test]
fn a_backup_of_format_1_restores_with_all_that_it_held_and_then_relists_and_backfills() {
    let home = tempfile::tempdir().unwrap();
    succeeds(restore(&samples().join("backup"), home.path()));
    let running = Running::start(home.path());
    running.check_graph();
    assert_eq!(running.position(), None);
    assert_eq!(
        running.queue(),
        [
            "failing ready - 2",
            "gone delayed timer 1",
            "reporting ready - 1",
            "timed ready - 1",
            "waiting ready - 1"
        ]
    );

    // It still knows that the kind was watched, so the objects of a removed CRD go.
    running.runtime.block_on(running.feed.not_served()).unwrap();
    assert_eq!(running.api.get("/v1/status")["objects"], 5);
}

/// Once format 1 is released, the samples must stay as they are.
#[test]
#[ignore = "rewrites the checked-in samples"]
fn make_the_samples() {
    assert_eq!(FORMAT_VERSION, 1, "a later format gets samples of its own");
    let store = samples().join("store");
    if store.exists() {
        fs::remove_dir_all(&store).unwrap();
    }
    let Running { api, feed, service, runtime, .. } = &Running::start(&store);
    api.post("/v1/rules", RULES);
    let items: Vec<_> = (0..CONFIG_MAPS).map(|number| config_map(number, "small")).collect();
    let list = json!({
        "apiVersion": "v1", "kind": "ConfigMapList", "metadata": {"resourceVersion": "70"}, "items": items,
    });
    runtime.block_on(async {
        let mut relist = feed.relist();
        relist.page(list.to_string().into()).await.unwrap();
        relist.finish("the-cluster").await.unwrap();
    });

    api.post("/v1/events", secret("hunter2"));
    let apps = [("timed", "c0"), ("failing", "absent"), ("reporting", "c0"), ("gone", "c0")];
    let deletion = json!({"type": "DELETED", "object": app("gone", "c0")});
    let events = apps.map(|(name, config)| app(name, config)).into_iter().chain([deletion]);
    api.post("/v1/events", events.collect::<Value>().to_string());
    // Twice, because a new report wakes its object once more.
    for _ in 0..2 {
        let lease = api.post("/v1/controllers/apps/lease?max=10", "");
        let results = lease["items"].as_array().unwrap().iter().map(|request| {
            let mut result = match request["object"]["name"].as_str().unwrap() {
                "failing" => json!({"outcome": "retry", "requeueAfter": CENTURY}),
                "reporting" => {
                    json!({"outcome": "done", "dependsOn": [{"kind": "Secret", "name": "db"}]})
                }
                _ => json!({"outcome": "done", "requeueAfter": CENTURY}),
            };
            result["id"] = request["id"].clone();
            result
        });
        api.post("/v1/controllers/apps/results", results.collect::<Value>().to_string());
    }
    api.post("/v1/events", app("waiting", "c1").to_string());

    succeeds(save(api.url(), &samples().join("backup")));
    runtime.block_on(service.shutdown());
}
