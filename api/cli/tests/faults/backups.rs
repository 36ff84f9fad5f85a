//! `wakegraph backup` and `wakegraph restore`.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::thread;

use fastrand::Rng;
use serde_json::{Value, json};
use wakegraph_storage::{Batch, SledStore, Store, Table, backup};

use crate::process::{Process, binary, program, serve};
use crate::refusals::files;
use crate::support::Api;
use crate::workload::Workload;

pub(crate) fn save(url: &str, file: &Path) -> Command {
    let mut command = program(&binary());
    command.args(["backup", "--server", url]).arg(file);
    command
}

pub(crate) fn restore(file: &Path, data_dir: &Path) -> Command {
    let mut command = program(&binary());
    command.arg("restore").arg(file).arg("--data-dir").arg(data_dir);
    command
}

#[track_caller]
pub(crate) fn succeeds(mut command: Command) {
    let mut process = Process::spawn(&mut command);
    assert!(process.ended().success());
}

#[track_caller]
fn fails(mut command: Command, message: &str) {
    Process::spawn(&mut command).fails_with(message);
}

fn config_map(name: &str, text: &str) -> String {
    let metadata = json!({"name": name});
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"text": text}})
        .to_string()
}

fn ready(api: &Api, controller: &str) -> Value {
    api.get(&format!("/v1/controllers/{controller}"))["queue"]["ready"].take()
}

#[test]
fn a_backup_made_under_load_is_private_and_restores_to_a_store_whose_tables_agree() {
    let home = tempfile::tempdir().unwrap();
    let (file, workload) = (home.path().join("backup"), Workload::new(100..=32 << 10));
    let (mut process, api) = Process::start(&mut serve(&home.path().join("old")));
    workload.begin(&api);
    workload.run(&api, &mut Rng::with_seed(1), || {
        let saved = Process::spawn(&mut save(api.url(), &file)).ended();
        process.kill();
        assert!(saved.success());
    });
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);

    let new = home.path().join("new");
    succeeds(restore(&file, &new));
    let (_process, api) = Process::start(&mut serve(&new));
    let objects = api.list("/v1/objects?kind=ConfigMap");
    assert!(!objects.is_empty());
    for object in objects {
        let [namespace, name] = ["namespace", "name"].map(|it| object[it].as_str().unwrap());
        let body = &api.get(&format!("/v1/objects/default/ConfigMap/{namespace}/{name}"))["object"];
        // The name and the version come from other tables than the body.
        assert_eq!(body["metadata"]["name"], name);
        assert_eq!(body["metadata"]["resourceVersion"], body["data"]["version"]);
    }
}

#[test]
fn a_restored_service_backfills_once_and_nudges_only_where_a_backfill_is_asked_for() {
    let rules = "
{kind: Controller, name: plain, for: ConfigMap}
---
{kind: Controller, name: sparing, for: ConfigMap, backfill: false}
---
{kind: Controller, name: nudging, for: ConfigMap, nudge: {annotations: {poke: '{token}'}}}
---
{kind: Controller, name: eager, for: ConfigMap, nudge: {annotations: {poke: '{token}'}}, backfill: true}";
    let [home, no_clusters] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let (file, new) = (home.path().join("backup"), home.path().join("new"));
    let start = |dir: &Path| {
        Process::start(
            serve(dir).args(["--allow-nudge", "--kubeconfig-dir"]).arg(no_clusters.path()),
        )
    };
    let (_old, api) = start(&home.path().join("old"));
    api.post("/v1/events", config_map("flags", ""));
    api.post("/v1/rules", rules);
    let before = api.drain("plain").remove(0);
    api.drain("eager");
    succeeds(save(api.url(), &file));

    succeeds(restore(&file, &new));
    // The wakes must outlast a crash of the first start.
    drop(start(&new));
    let (process, api) = start(&new);
    assert_eq!(["plain", "sparing", "nudging", "eager"].map(|it| ready(&api, it)), [1, 1, 0, 1]);
    let after = api.drain("plain").remove(0);
    let starts = |request: &Value| {
        let boot = request["id"].as_str().unwrap().split('-').next().unwrap();
        u64::from_str_radix(boot, 16).unwrap() >> 32
    };
    assert!(starts(&after) > starts(&before) + 1_000_000, "the old service may have restarted");

    drop(process);
    let (_process, api) = start(&new);
    assert_eq!(ready(&api, "plain"), 0);
}

#[test]
fn a_backup_goes_through_pipes() {
    let home = tempfile::tempdir().unwrap();
    let (_old, api) = Process::start(&mut serve(&home.path().join("old")));
    api.post("/v1/events", config_map("flags", ""));
    let (reader, writer) = std::io::pipe().unwrap();
    let mut saving = save(api.url(), "-".as_ref()).stdout(writer).spawn().unwrap();
    let mut restoring = restore("-".as_ref(), &home.path().join("new"));
    restoring.stdin(reader);
    succeeds(restoring);
    assert!(saving.wait().unwrap().success());
    let (_new, api) = Process::start(&mut serve(&home.path().join("new")));
    assert_eq!(api.get("/v1/status")["objects"], 1);
}

#[test]
fn a_downloader_that_stalls_or_vanishes_holds_up_no_write_and_no_other_backup() {
    let home = tempfile::tempdir().unwrap();
    let (_process, api) = Process::start(&mut serve(&home.path().join("data")));
    // More than the sockets' buffers take.
    let mut rng = Rng::with_seed(1);
    let noise: String = (0..1 << 20).map(|_| rng.alphanumeric()).collect();
    (0..12).for_each(|n| drop(api.post("/v1/events", config_map(&format!("c{n}"), &noise))));
    let address = api.url().strip_prefix("http://").unwrap();
    let stall = || {
        let mut socket = TcpStream::connect(address).unwrap();
        write!(socket, "GET /v1/backup HTTP/1.1\r\nHost: {address}\r\n\r\n").unwrap();
        let mut status = [0; 12];
        socket.read_exact(&mut status).unwrap();
        assert_eq!(&status, b"HTTP/1.1 200");
        socket
    };
    (0..3).for_each(|_| drop(stall()));
    let _stalled = stall();
    assert_eq!(api.post("/v1/events", config_map("flags", ""))["applied"], 1);
    succeeds(save(api.url(), &home.path().join("backup")));
}

#[test]
fn a_backup_that_fails_leaves_the_previous_one_and_nothing_else() {
    let [home, saved] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let (file, spool) = (saved.path().join("backup"), home.path().join("spool"));
    fs::create_dir(&spool).unwrap();
    let (_process, api) = Process::start(serve(&home.path().join("data")).env("TMPDIR", &spool));
    succeeds(save(api.url(), &file));
    let (before, whole) = (files(saved.path()), fs::read(&file).unwrap());

    fs::remove_dir(&spool).unwrap();
    fails(save(api.url(), &file), "give the service a TMPDIR with room");
    assert_eq!(api.post("/v1/events", config_map("flags", ""))["applied"], 1);
    fails(save(api.url(), saved.path()), "it is not a regular file");

    // A proxy that ends the reply early, as if it were whole.
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", proxy.local_addr().unwrap());
    thread::spawn(move || {
        let (mut socket, _) = proxy.accept().unwrap();
        BufReader::new(&socket).lines().find(|line| line.as_ref().unwrap().is_empty());
        socket
            .write_all(&[b"HTTP/1.0 200 OK\r\n\r\n", &whole[..whole.len() - 1]].concat())
            .unwrap();
    });
    fails(save(&url, &file), "the backup is damaged: it ends too soon");
    assert!(files(saved.path()) == before);
}

#[test]
fn a_restore_refuses_a_bad_backup_and_a_store_that_is_in_use_or_not_empty() {
    let home = tempfile::tempdir().unwrap();
    let [file, bad, old, new] = ["backup", "bad", "old", "new"].map(|it| home.path().join(it));
    let (process, api) = Process::start(&mut serve(&old));
    succeeds(save(api.url(), &file));
    api.post("/v1/events", config_map("later", ""));

    let mut bytes = fs::read(&file).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    fs::write(&bad, bytes).unwrap();
    fails(restore(&bad, &new), "the backup is damaged: it fails its checksum");
    fails(restore(&old.join("format"), &new), "this is not a wakegraph backup");
    assert!(!new.exists());

    fails(restore(&file, &old), "is in use by another wakegraph process");
    drop(process);
    fails(restore(&file, &old), "the store is not empty");
    let (_process, api) = Process::start(&mut serve(&old));
    assert_eq!(api.get("/v1/status")["objects"], 1);
}

#[test]
fn an_interrupted_restore_is_not_served_and_can_be_run_again() {
    /// Makes the first commit, and no other.
    struct Failing(SledStore);
    impl Store for Failing {
        fn commit(&self, batch: Batch) -> Result<(), wakegraph_storage::Error> {
            match batch.writes(Table::Bodies).count() {
                0 => self.0.commit(batch),
                _ => Err(wakegraph_storage::Error::Stopped("the test ends it".into())),
            }
        }
        fn get(
            &self,
            table: Table,
            key: &[u8],
        ) -> Result<Option<Vec<u8>>, wakegraph_storage::Error> {
            self.0.get(table, key)
        }
        fn scan(
            &self,
            table: Table,
            visit: &mut wakegraph_storage::Visitor<'_>,
        ) -> Result<(), wakegraph_storage::Error> {
            self.0.scan(table, visit)
        }
        fn is_shared(&self) -> bool {
            self.0.is_shared()
        }
        fn check(&self) -> Result<(), wakegraph_storage::Error> {
            self.0.check()
        }
    }
    let home = tempfile::tempdir().unwrap();
    let (file, new) = (home.path().join("backup"), home.path().join("new"));
    let (_old, api) = Process::start(&mut serve(&home.path().join("old")));
    api.post("/v1/events", config_map("flags", ""));
    succeeds(save(api.url(), &file));

    backup::restore(File::open(&file).unwrap(), &Failing(SledStore::open(&new).unwrap()))
        .unwrap_err();
    fails(serve(&new), "a restore into this store was interrupted");
    succeeds(restore(&file, &new));
    let (_new, api) = Process::start(&mut serve(&new));
    assert_eq!(api.get("/v1/status")["objects"], 1);
}
