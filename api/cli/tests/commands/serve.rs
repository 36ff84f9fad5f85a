use std::net::TcpListener;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::program::{Program, RELOADER, against, run, wakegraph, write};

pub(crate) fn serve(home: &Path, words: &str) -> Command {
    let mut command = wakegraph(&format!("serve {words}"));
    command.current_dir(home).env("XDG_DATA_HOME", home);
    command
}

#[test]
fn it_prints_only_its_address_and_ends_cleanly_on_either_signal() {
    for signal in ["TERM", "INT"] {
        let home = tempfile::tempdir().unwrap();
        let program =
            Program::start(&mut serve(home.path(), "--listen 127.0.0.1:0 --log-format json"));
        assert!(program.line().starts_with("listening on http://127.0.0.1:"));
        program.signal(signal);
        let ended = program.end();
        let logs: Vec<Value> =
            ended.stderr.lines().map(|l| serde_json::from_str(l).unwrap()).collect();
        assert_eq!(logs.last().unwrap()["message"], "stopped");
        assert_eq!(ended.ok(), "");
        assert!(home.path().join("wakegraph").is_dir());
    }
}

#[test]
fn a_port_in_use_is_named_with_the_way_out() {
    let (home, taken) = (tempfile::tempdir().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = taken.local_addr().unwrap().to_string();
    run(&mut serve(home.path(), &format!("--listen {address}")))
        .fails_with(&[&address, "in use", "--listen"]);
}

#[test]
fn rule_files_may_refer_to_later_ones() {
    let home = tempfile::tempdir().unwrap();
    write(home.path(), "a.yaml", RELOADER.replace("k8s.deployment-secret", "uses"));
    write(home.path(), "b.yaml", "{kind: EdgeType, name: uses, to: Secret, ref: spec.secret}");
    let words = "--listen 127.0.0.1:0 --rules a.yaml --rules b.yaml";
    let program = Program::start(&mut serve(home.path(), words));
    let url = program.line().replace("listening on ", "");
    assert_eq!(
        run(&mut against(&url, "get controllers")).rows()[1],
        "reloader Deployment 0 0 0 0 file"
    );
}

#[test]
fn a_mistake_that_leaves_no_rule_stops_the_start() {
    let home = tempfile::tempdir().unwrap();
    write(home.path(), "a.yaml", RELOADER.replace("watches", "wathces"));
    let ended = run(&mut serve(home.path(), "--listen 127.0.0.1:0 --rules a.yaml"));
    assert_eq!(ended.stdout, "");
    ended.fails_with(&["a.yaml:4: ", "watches"]);
}
