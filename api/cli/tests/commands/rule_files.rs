//! `serve --rules`, and the origins of rules.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use serde_json::Value;

use crate::program::{Program, RELOADER, against, object, run, run_with, write};
use crate::serve::serve;
use crate::support::{Service, eventually, until_ok};

fn controller(name: &str) -> String {
    format!("---\nkind: Controller\nname: {name}\nfor: Pod\nbackfill: false\n")
}

fn start(rules: &Path) -> Service {
    Service::start_with(&["--rules", rules.to_str().unwrap()], &[])
}

/// Each controller as `NAME:ORIGIN:READY`.
fn controllers(service: &Service) -> String {
    let word = |it: &Value| format!("{}:{}:{}", it["name"], it["origin"], it["queue"]["ready"]);
    Vec::from_iter(service.list("/v1/controllers").iter().map(word)).join(" ").replace('"', "")
}

#[track_caller]
fn await_controllers(service: &Service, expected: &str) {
    until_ok(|| match controllers(service) {
        found if found == expected => Ok(()),
        found => Err(found),
    });
}

/// With `backfill: false`, only a controller that keeps its queue has this request afterwards.
fn wake_all(service: &Service) {
    service.post("/v1/events", object("v1", "Pod", "shop", "web").to_string());
}

fn status(service: &Service) -> String {
    run(&mut against(service.url(), "status")).rows().join("\n")
}

/// Changes a directory in the steps that the kubelet takes for a ConfigMap volume.
fn project(dir: &Path, version: u32, files: &[(&str, &str)]) {
    let data = format!("..{version}");
    fs::create_dir(dir.join(&data)).unwrap();
    files.iter().for_each(|(name, text)| write(&dir.join(&data), name, text));
    symlink(data, dir.join("..data_tmp")).unwrap();
    fs::rename(dir.join("..data_tmp"), dir.join("..data")).unwrap();
    for (name, _) in files.iter().filter(|(name, _)| !dir.join(name).is_symlink()) {
        symlink(Path::new("..data").join(name), dir.join(name)).unwrap();
    }
}

#[test]
fn a_start_deletes_the_rules_that_have_left_the_files_and_no_others() {
    let dir = tempfile::tempdir().unwrap();
    write(dir.path(), "a.yaml", controller("moved") + &controller("removed"));
    let mut service = start(dir.path());
    service.post("/v1/rules", controller("by-http") + &controller("adopted"));
    wake_all(&service);

    service.kill();
    fs::remove_file(dir.path().join("a.yaml")).unwrap();
    write(dir.path(), "b.yaml", controller("moved") + &controller("adopted"));
    service.restart();
    assert_eq!(controllers(&service), "adopted:file:1 by-http:api:1 moved:file:1");

    service.kill();
    fs::remove_file(dir.path().join("b.yaml")).unwrap();
    service.restart();
    assert_eq!(controllers(&service), "by-http:api:1");
}

#[test]
fn a_start_that_forgets_the_flag_keeps_the_rules_of_files_with_their_queues() {
    let dir = tempfile::tempdir().unwrap();
    write(dir.path(), "a.yaml", controller("kept"));
    let mut service = start(dir.path());
    wake_all(&service);
    service.kill();

    let mut serve = serve(dir.path(), "--listen 127.0.0.1:0 --data-dir");
    let program = Program::start(serve.arg(service.data_dir()));
    let url = program.line().replace("listening on ", "");
    let kept = run(&mut against(&url, "get controller kept -o json")).json();
    assert_eq!((kept["origin"].as_str(), kept["queue"]["ready"].as_u64()), (Some("file"), Some(1)));
}

#[test]
fn a_config_map_volume_is_followed_and_a_rule_that_moves_or_is_briefly_away_keeps_its_queue() {
    let dir = tempfile::tempdir().unwrap();
    let [away, moved, new, removed] = ["away", "moved", "new", "removed"].map(controller);
    project(dir.path(), 1, &[("a.yaml", &away), ("b.yaml", &moved), ("c.yaml", &removed)]);
    let service = start(dir.path());
    wake_all(&service);

    project(dir.path(), 2, &[("d.yaml", &(moved.clone() + &new))]);
    await_controllers(&service, "away:file:1 moved:file:1 new:file:0 removed:file:1");
    project(dir.path(), 3, &[("a.yaml", &away), ("d.yaml", &(moved + &new))]);
    await_controllers(&service, "away:file:1 moved:file:1 new:file:0");
    assert!(!status(&service).contains("ERROR"));
}

#[test]
fn a_broken_file_keeps_its_last_good_rules_across_a_restart_and_stops_no_other() {
    let dir = tempfile::tempdir().unwrap();
    write(dir.path(), "a.yaml", controller("first"));
    let mut service = start(dir.path());
    wake_all(&service);

    write(dir.path(), "a.yaml", controller("first").replace("for:", "fro:"));
    write(dir.path(), "b.yaml", controller("second"));
    await_controllers(&service, "first:file:1 second:file:0");
    let is_shown = |service: &Service| status(service).contains("a.yaml 1 line 4: ");
    eventually("the mistake is shown", || is_shown(&service).then_some(()));

    service.kill();
    fs::remove_file(dir.path().join("b.yaml")).unwrap();
    service.restart();
    assert_eq!(controllers(&service), "first:file:1");
    assert!(is_shown(&service));

    write(dir.path(), "a.yaml", controller("first"));
    eventually("the mistake is gone", || (!status(&service).contains("ERROR")).then_some(()));
    assert_eq!(controllers(&service), "first:file:1");
}

#[test]
fn a_directory_that_cannot_be_read_deletes_nothing() {
    let home = tempfile::tempdir().unwrap();
    let (dir, elsewhere) = (home.path().join("rules"), home.path().join("elsewhere"));
    fs::create_dir(&dir).unwrap();
    write(&dir, "a.yaml", controller("first"));
    let mut service = start(&dir);
    wake_all(&service);

    fs::rename(&dir, &elsewhere).unwrap();
    service.restart();
    assert_eq!(controllers(&service), "first:file:1");
    assert!(status(&service).contains("rules 0 cannot read"));
    fs::rename(&elsewhere, &dir).unwrap();
    eventually("the mistake is gone", || (!status(&service).contains("ERROR")).then_some(()));
}

#[test]
fn a_file_is_tried_again_when_the_edge_type_that_it_lacks_comes_over_http() {
    let dir = tempfile::tempdir().unwrap();
    write(dir.path(), "a.yaml", controller("first"));
    write(dir.path(), "b.yaml", RELOADER.replace("k8s.deployment-secret", "uses"));
    let service = start(dir.path());
    assert!(status(&service).contains("unknown edge type `uses`"));
    service.post("/v1/rules", "{kind: EdgeType, name: uses, to: Secret, ref: spec.secret}");
    await_controllers(&service, "first:file:0 reloader:file:0");
}

#[test]
fn rules_may_come_through_a_pipe() {
    let home = tempfile::tempdir().unwrap();
    let mut serve = serve(home.path(), "--listen 127.0.0.1:0 --rules /dev/stdin");
    let (reader, mut writer) = std::io::pipe().unwrap();
    std::io::Write::write_all(&mut writer, RELOADER.as_bytes()).unwrap();
    drop(writer);
    let program = Program::start(serve.stdin(reader));
    let url = program.line().replace("listening on ", "");
    assert_eq!(run(&mut against(&url, "get controller reloader -o json")).json()["origin"], "file");
}

#[test]
fn what_get_prints_can_be_applied_and_a_change_by_hand_is_warned_of() {
    let (service, other) = (Service::start_with_rules(RELOADER, &[]), Service::start());
    service.post("/v1/rules", "{kind: EdgeType, name: uses, to: Secret, ref: spec.secret}");
    let get = |words: &str| run(&mut against(service.url(), &format!("get {words}"))).ok();
    let apply = |to: &Service, text: &str| run_with(&mut against(to.url(), "apply -f -"), text);
    for (words, name) in [("edge-types", "uses"), ("controllers", "reloader")] {
        for words in [words.to_owned(), format!("{words} {name}")] {
            for format in ["yaml", "json"] {
                let shown = get(&format!("{words} -o {format}"));
                assert_eq!(apply(&service, &shown).ok(), "rules unchanged\n");
            }
        }
        let shown = get(&format!("{words} -o yaml"));
        assert_eq!(apply(&other, &shown).ok(), format!("{name} applied\n"));
    }
    assert!(get("edge-type owner -o yaml").contains("origin: builtin"));
    assert_eq!(controllers(&service), "reloader:file:0");

    let deleted = run(&mut against(service.url(), "delete controller reloader"));
    assert!(deleted.stderr.contains("rules.yaml, and returns"), "{}", deleted.stderr);
}
