//! No Secret value, plain or base64, is in a reply, the log or the data directory.

use std::fs;
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use reqwest::Method;
use serde_json::{Value, json};
use wakegraph_storage::{Bodies, SledStore, Store, Table, backup};

use crate::support::{Service, output_of, sample};

/// Every value sent here starts with this. Its length is a multiple of three, so that the base64
/// of each value starts with its base64.
const MARK: &str = "swordfish";

/// The start of the values in the samples.
const SAMPLE_VALUES: [&str; 4] = ["dummy", "ZHVtbX", "auths", "eyJhdXRocyI6e319"];

/// Rules that would copy values into edges, join keys and failure messages.
const PRYING_RULES: &str = r#"
{kind: EdgeType, name: named, from: Secret, to: ConfigMap, ref: ["data.*", "stringData.*", "metadata.annotations.*"]}
---
{kind: EdgeType, name: selected, from: Secret, to: ConfigMap, selector: [data, "stringData.*"]}
---
{kind: EdgeType, name: joined, from: Secret, to: Secret, join: {from: "data.*", to: "data.*"}}
---
kind: Controller
name: prying
for: {kind: Secret, where: "int(self.data.password) > 0"}
self: {fields: [data, stringData]}
watches: [via: named, via: joined]
"#;

#[track_caller]
fn assert_clean(place: &str, bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    for value in [MARK, &BASE64_STANDARD.encode(MARK)].into_iter().chain(SAMPLE_VALUES) {
        assert!(!text.contains(value), "`{value}` is in {place}");
    }
}

/// A service that logs all it can, and whose every reply is checked.
struct Watched(Service);

impl Watched {
    fn start() -> Self {
        let watched = Self(Service::start_with(&[], &[("RUST_LOG", "trace")]));
        assert_eq!(watched.send(Method::POST, "/v1/rules", PRYING_RULES), 200);
        watched
    }

    #[track_caller]
    fn send(&self, method: Method, path: &str, body: impl Into<Vec<u8>>) -> u16 {
        let reply = self.0.send(method, path, body).unwrap();
        assert_clean(&format!("the reply to {path}: {}", reply.text), reply.text.as_bytes());
        reply.status
    }

    /// Sends a body to each route that takes objects, and gives the status of the real ingest.
    #[track_caller]
    fn offer(&self, body: &[u8]) -> u16 {
        self.send(Method::POST, "/v1/events?dryRun=true", body);
        self.send(Method::PUT, "/v1/snapshot?cluster=other&kind=Secret", body);
        self.send(Method::POST, "/v1/events", body)
    }

    /// Looks everywhere, and gives the number of Secrets that it found on disk.
    fn search(mut self) -> usize {
        let mut paths = ["missing?all=true", "edge-types", "controllers", "status", "objects"]
            .map(|path| format!("/v1/{path}"))
            .to_vec();
        for secret in self.0.list("/v1/objects?kind=Secret") {
            let [cluster, namespace, name] =
                ["cluster", "namespace", "name"].map(|field| secret[field].as_str().unwrap());
            let path = format!("/v1/objects/{cluster}/Secret/{namespace}/{name}");
            paths.extend(["", "/dependencies", "/dependents"].map(|end| format!("{path}{end}")));
        }
        for path in paths {
            assert_eq!(self.send(Method::GET, &path, ""), 200, "{path}");
        }
        assert_eq!(
            self.send(Method::POST, "/v1/controllers/prying/lease?cluster=*&max=99", ""),
            200
        );

        self.0.kill();
        let log = self.0.log();
        assert!(log.contains("TRACE"), "the log is not at trace level");
        assert_clean("the log", log.as_bytes());
        search_files(&self.0.data_dir());
        search_records(&self.0.data_dir())
    }
}

fn search_files(path: &Path) {
    if path.is_dir() {
        fs::read_dir(path).unwrap().for_each(|entry| search_files(&entry.unwrap().path()));
    } else {
        assert_clean(&path.display().to_string(), &fs::read(path).unwrap());
    }
}

/// Compression would hide a value from a search of the files.
fn search_records(data_dir: &Path) -> usize {
    let store = SledStore::open(data_dir).unwrap();
    let bodies = Bodies::load(&store).unwrap();
    let mut ids = Vec::new();
    for table in Table::ALL {
        let scanned = store.scan(table, &mut |key, value| {
            assert_clean(&format!("a record of {table:?}"), &[key, value].concat());
            if table == Table::Bodies {
                ids.push(u32::from_be_bytes(key.try_into().unwrap()));
            }
            Ok(())
        });
        scanned.unwrap();
    }
    let is_secret = |id: &u32| {
        let body = bodies.get(&store, *id).unwrap().unwrap();
        assert_clean("a stored body", &body);
        serde_json::from_slice::<Value>(&body).unwrap()["kind"] == "Secret"
    };
    ids.into_iter().filter(is_secret).count()
}

fn secret(name: &str, suffix: &str) -> Value {
    let value = format!("{MARK}-{suffix}");
    let mut secret = json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"namespace": "shop", "name": name},
        "data": {"password": BASE64_STANDARD.encode(&value)},
        "stringData": {"token": value},
    });
    secret["metadata"]["annotations"] =
        json!({"kubectl.kubernetes.io/last-applied-configuration": secret.to_string()});
    secret
}

#[test]
fn values_are_nowhere_however_the_secret_arrives() {
    let mut untyped = secret("in-typed-list", "1");
    untyped.as_object_mut().unwrap().retain(|key, _| key != "kind" && key != "apiVersion");
    let mut odd = secret("odd-values", "1");
    odd["data"] = json!({"list": [MARK], "map": {"inner": MARK}, "not-base64": MARK});
    let bodies = [
        secret("bare", "1"),
        json!({"type": "MODIFIED", "object": secret("bare", "2")}),
        json!({"type": "DELETED", "object": secret("unknown", "1")}),
        json!([secret("in-array", "1")]),
        json!({"apiVersion": "v1", "kind": "List", "items": [secret("in-list", "1")]}),
        json!({"apiVersion": "v1", "kind": "SecretList", "items": [untyped]}),
        odd,
    ];
    let service = Watched::start();
    for body in bodies {
        assert_eq!(service.offer(body.to_string().as_bytes()), 200, "{body}");
    }
    let yaml = serde_saphyr::to_string(&secret("in-yaml", "1")).unwrap();
    assert_eq!(service.offer(yaml.as_bytes()), 200);
    // Six in the default cluster, and one from the last snapshot of the other.
    assert_eq!(service.search(), 7);
}

#[test]
fn the_values_in_the_samples_are_nowhere() {
    let service = Watched::start();
    for file in ["app.yaml", "list.json", "list.yaml", "watch.ndjson"] {
        let path = format!("/v1/events?cluster={}", file.replace('.', "-"));
        assert_eq!(service.send(Method::POST, &path, fs::read(sample(file)).unwrap()), 200);
    }
    assert_eq!(service.search(), 4 * 5);
}

#[test]
fn malformed_input_is_not_quoted() {
    let json = secret("db", "1").to_string();
    let head = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\n";
    let refused = [
        json[..json.len() - 3].to_owned(),
        json.replace(&format!("\"{MARK}-1\"}}"), &format!("\"{MARK}\\q\"}}")),
        json.replace("\"name\":\"db\"", "\"name\":null"),
        format!("{json}\n\"{MARK}\""),
        format!("{json}\n{MARK}"),
        json!({"type": "ADDED", "object": MARK}).to_string(),
        format!("{head}stringData:\n  token: \"{MARK}\n"),
        format!("{head}stringData:\n  token: {MARK}: [\n"),
        format!("{head}stringData:\n  token: *{MARK}\n"),
        format!("{head}stringData:\n  token: a\n {MARK}\n"),
        format!("{head}stringData:\n\ttoken: {MARK}\n  b: ]\n"),
    ];
    // These may be refused or redacted.
    let doubtful = [
        format!("{head}stringData:\n  token: !!int {MARK}\n"),
        format!("{head}stringData:\n  token: !!binary {MARK}\n"),
        format!("{head}stringData:\n  token: !{MARK}\n"),
        format!("{head}stringData:\n  token: {MARK}\n  token: {MARK}\n"),
        format!("{head}stringData: {MARK}\n"),
        format!("{head}data: [{MARK}]\n"),
    ];
    let service = Watched::start();
    for body in refused {
        assert_eq!(service.offer(body.as_bytes()), 400, "{body}");
    }
    let not_utf8 = [format!("{head}stringData:\n  token: {MARK}").as_bytes(), b"\xff\n"].concat();
    assert_eq!(service.offer(&not_utf8), 400);
    for body in doubtful {
        assert!([200, 400].contains(&service.offer(body.as_bytes())), "{body}");
    }
    // The wrong file given to `apply`.
    assert_eq!(service.send(Method::POST, "/v1/rules", json), 400);
    let yaml = format!("{head}stringData:\n  token: \"{MARK}\n");
    assert_eq!(service.send(Method::POST, "/v1/rules", yaml), 400);
    service.search();
}

/// The backup is from the release of format 1, which stored these objects' values in the clear, also
/// in a dictionary. Its controllers `secrets` and `works` had nothing queued.
#[test]
fn an_upgrade_redacts_what_was_stored_in_the_clear_and_wakes_nobody() {
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/service/format-1-secrets");
    let restore = |file: &Path, dir: &Path| {
        output_of(&["restore", file.to_str().unwrap(), "--data-dir", dir.to_str().unwrap()])
    };
    let mut service = Service::start();
    service.kill();
    fs::remove_dir_all(service.data_dir()).unwrap();
    restore(&samples.join("backup"), &service.data_dir());
    // This makes it a store that is merely upgraded.
    backup::mark_caught_up(&SledStore::open(&service.data_dir()).unwrap()).unwrap();
    service.restart();

    for object in service.list("/v1/objects") {
        let [kind, group, name] = ["kind", "group", "name"].map(|it| object[it].as_str().unwrap());
        let served = service.get(&format!("/v1/objects/default/{kind}.{group}/shop/{name}"));
        assert_clean(name, served.to_string().as_bytes());
    }
    let home = tempfile::tempdir().unwrap();
    let (file, copy) = (home.path().join("backup"), home.path().join("copy"));
    output_of(&["backup", "--server", service.url(), file.to_str().unwrap()]);
    restore(&file, &copy);
    assert_eq!(search_records(&copy), 5);

    service.restart();
    let objects = fs::read_to_string(samples.join("objects.ndjson")).unwrap();
    assert_eq!(service.post("/v1/events", objects.clone())["unchanged"], 75);
    let woken = || ["secrets", "works"].map(|controller| service.drain(controller).len());
    assert_eq!(woken(), [0, 0]);
    service.post("/v1/events", objects.replace(MARK, "another"));
    assert_eq!(woken(), [4, 70]);
}

#[test]
fn a_changed_value_still_shows_and_an_equal_one_does_not_across_a_restart() {
    let mut service = Service::start();
    let send =
        |service: &Service, suffix| service.post("/v1/events", secret("db", suffix).to_string());
    assert_eq!(send(&service, "1")["applied"], 1);
    service.restart();
    assert_eq!(send(&service, "1")["unchanged"], 1);
    assert_eq!(send(&service, "2")["applied"], 1);
}
