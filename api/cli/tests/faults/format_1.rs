//! A store and a backup of format 1, which every later release must open. They were
//! written by the last release of that format, and are never made again.
//!
//! The service runs in this process, because only a watch has a position.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tokio_util::sync::CancellationToken;
use wakegraph_engine::Position;
use wakegraph_service::{Feed, Options, Service};
use wakegraph_storage::{SledStore, Store, Table};

use crate::backups::{restore, succeeds};
use crate::process::{Process, serve};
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

struct Running {
    api: Api,
    feed: Feed,
    _service: Service,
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
        let cluster = runtime.block_on(async { service.watch_cluster("default").unwrap() });
        let feed = cluster.feed("ConfigMap".parse().unwrap(), None);
        Self { api, feed, _service: service, store, runtime }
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
        assert_eq!(api.get("/v1/controllers/apps")["origin"], "api");
        assert_eq!(api.get("/v1/edge-types/config")["origin"], "api");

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

fn copy_of_the_store() -> TempDir {
    let (home, sample) = (tempfile::tempdir().unwrap(), samples().join("store"));
    for (path, content) in files(&sample) {
        let copy = home.path().join(path.strip_prefix(&sample).unwrap());
        content.map_or_else(|| fs::create_dir_all(&copy), |it| fs::write(&copy, it)).unwrap();
    }
    assert!(sample.join("blocks/09-000000000000").exists());
    home
}

#[test]
fn a_store_of_format_1_opens_with_all_that_it_held() {
    let home = copy_of_the_store();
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

#[test]
fn the_first_write_shuts_out_the_old_release_and_a_file_takes_over_a_rule_with_its_queue() {
    let (home, rules) = (copy_of_the_store(), tempfile::NamedTempFile::new().unwrap());
    let format = || fs::read_to_string(home.path().join("format")).unwrap();
    Process::spawn(&mut restore(&samples().join("backup"), home.path())).fails_with("not empty");
    assert_eq!(format(), "wakegraph store, format 1\n");

    fs::write(&rules, RULES).unwrap();
    // The second start finds it migrated.
    for _ in 0..2 {
        let (_process, api) = Process::start(serve(home.path()).arg("--rules").arg(rules.path()));
        assert_eq!(format(), "wakegraph store, format 2\n");
        let apps = api.get("/v1/controllers/apps");
        assert_eq!(apps["origin"], "file");
        assert_eq!(apps["queue"], json!({"ready": 1, "delayed": 3, "leased": 0}));
    }
}
