use crate::program::{RELOADER, against, run, run_with, write};
use crate::support::Service;

const USES: &str = r#"{"kind": "EdgeType", "name": "uses", "to": "Secret", "ref": "spec.secret"}"#;

#[test]
fn a_directory_is_applied_whole_whatever_its_formats() {
    let (service, dir) = (Service::start(), tempfile::tempdir().unwrap());
    let windows = RELOADER.replace("k8s.deployment-secret", "uses").replace('\n', "\r\n");
    write(dir.path(), "a.yml", format!("\u{feff}{windows}"));
    write(dir.path(), "b.json", USES);
    write(dir.path(), ".hidden.yaml", "not a rule");
    write(dir.path(), "README.md", "not a rule");
    let apply = || run(against(service.url(), "apply -f .").current_dir(dir.path()));
    let mut rows = apply().rows();
    rows.sort();
    assert_eq!(rows, ["reloader applied", "uses applied"]);
    assert_eq!(apply().ok(), "rules unchanged\n");
}

#[test]
fn a_mistake_is_shown_at_its_own_files_line_and_nothing_is_applied() {
    let (service, dir) = (Service::start(), tempfile::tempdir().unwrap());
    write(dir.path(), "a.json", USES);
    let second = RELOADER.replace("reloader", "other").replace("watches", "wathces");
    write(dir.path(), "b.yaml", format!("# Two rules.\n---\n{RELOADER}---\n\n{second}"));
    run(against(service.url(), "apply -f a.json -f b.yaml").current_dir(dir.path()))
        .fails_with(&["b.yaml:13: ", "did you mean `watches`"]);
    assert!(service.list("/v1/controllers").is_empty());
}

#[test]
fn a_dry_run_changes_nothing() {
    let service = Service::start();
    let ended = run_with(&mut against(service.url(), "apply -f - --dry-run"), RELOADER);
    assert_eq!(ended.ok(), "reloader applied (dry run)\n");
    assert!(service.list("/v1/controllers").is_empty());
}

#[test]
fn an_edge_type_can_be_deleted_once_no_controller_follows_it() {
    let service = Service::start();
    service.post("/v1/rules", USES);
    service.post("/v1/rules", RELOADER.replace("k8s.deployment-secret", "uses"));
    let delete = |words| run(&mut against(service.url(), words));
    delete("delete edge-type uses").fails_with(&["reloader"]);
    delete("delete controller/reloader secret/db").fails_with(&["DELETED"]);
    assert_eq!(
        delete("delete controller/reloader edge-type/uses").rows(),
        ["controller/reloader deleted", "edge-type/uses deleted"]
    );
    delete("get controller reloader").fails_with(&["reloader"]);
}

#[test]
fn a_rule_given_twice_is_shown_in_both_files() {
    let (service, dir) = (Service::start(), tempfile::tempdir().unwrap());
    write(dir.path(), "a.json", USES);
    write(dir.path(), "b.yaml", RELOADER);
    write(dir.path(), "c.yaml", RELOADER);
    run(against(service.url(), "apply -f a.json b.yaml c.yaml").current_dir(dir.path()))
        .fails_with(&["error: c.yaml:", "twice, first at b.yaml:"]);
}
