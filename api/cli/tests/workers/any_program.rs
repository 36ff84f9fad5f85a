//! `wakegraph subscribe NAME -- COMMAND…`

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::{fs, thread};

use serde_json::{Value, json};

use crate::harness::{next, put, service, wait_for_queue};
use crate::program::{Program, against, run, write};
use crate::support::Service;

fn subscriber(service: &Service, flags: &str, script: &str) -> Command {
    let mut command = against(service.url(), format!("subscribe maps {flags}").trim());
    command.args(["--", "sh", "-c", script]);
    command
}

/// Waits until a file is made, or its directory is removed at the end of the test.
fn until_made(dir: &Path, name: &str) -> String {
    let dir = dir.display();
    format!("while [ -d {dir} ] && [ ! -e {dir}/{name} ]; do sleep 0.05; done")
}

#[test]
fn the_request_is_on_standard_input_and_in_variables_and_no_shell_reads_it() {
    let (service, name) = (service(""), "$(echo a) `echo b`; 'c' *");
    put(&service, name, 7);
    let script = r#"cat; env | grep ^WAKEGRAPH_ | grep -v ^WAKEGRAPH_SERVER | sort"#;
    let worker = Program::start(&mut subscriber(&service, "", script));
    let request: Value = serde_json::from_str(&worker.line()).unwrap();
    assert!(request["object"]["name"] == name && request["after"][0]["resourceVersion"] == "7");
    let name = format!("NAME={name}");
    let expected = [
        "ATTEMPT=1",
        "CLUSTER=default",
        "CONTROLLER=maps",
        "DELETED=false",
        "GROUP=",
        "KIND=ConfigMap",
        &name,
        "NAMESPACE=shop",
    ];
    let mut variables = expected.map(|_| worker.line().replacen("WAKEGRAPH_", "", 1));
    variables.sort();
    assert_eq!(variables, expected);
    wait_for_queue(&service, [0, 0, 0]);
}

#[test]
fn a_command_that_fails_or_is_killed_is_run_again() {
    let service = service("");
    put(&service, "a", 1);
    let script =
        "echo $WAKEGRAPH_ATTEMPT; case $WAKEGRAPH_ATTEMPT in 1) exit 3;; 2) kill -9 $$;; esac";
    let worker = Program::start(&mut subscriber(&service, "", script));
    assert_eq!([(); 3].map(|()| worker.line()), ["1", "2", "3"]);
    wait_for_queue(&service, [0, 0, 0]);
    assert!(worker.error_line().ends_with("ConfigMap/shop/a will be retried after exit status: 3"));
    assert!(worker.error_line().contains("SIGKILL"));
}

#[test]
fn a_background_child_does_not_hold_up_the_result() {
    let (service, dir) = (service(""), tempfile::tempdir().unwrap());
    put(&service, "a", 1);
    let script = format!("({}; echo late >&2) &", until_made(dir.path(), "go"));
    let worker = Program::start(&mut subscriber(&service, "", &script));
    wait_for_queue(&service, [0, 0, 0]);
    write(dir.path(), "go", "");
    assert_eq!(worker.error_line(), "late");
}

#[test]
fn a_command_that_cannot_be_run_is_an_error_before_any_request_is_taken() {
    let (service, dir) = (service(""), tempfile::tempdir().unwrap());
    put(&service, "a", 1);
    write(dir.path(), "plain", "");
    for (name, phrase) in
        [("no-such-program", "no-such-program"), ("./plain", "executable"), ("echo hi", "sh -c")]
    {
        let mut command = against(service.url(), "subscribe maps");
        run(command.current_dir(&dir).args(["--", name])).fails_with(&[phrase]);
    }
    wait_for_queue(&service, [1, 0, 0]);
}

#[test]
fn sigterm_lets_a_command_finish() {
    let (service, dir) = (service(""), tempfile::tempdir().unwrap());
    put(&service, "a", 1);
    let script = format!("echo started; {}; echo finished", until_made(dir.path(), "go"));
    let worker = Program::start(&mut subscriber(&service, "--grace 1h", &script));
    assert_eq!(worker.line(), "started");
    worker.signal("TERM");
    write(dir.path(), "go", "");
    assert_eq!(worker.end().ok(), "finished\n");
    wait_for_queue(&service, [0, 0, 0]);
}

#[test]
fn a_command_that_outlasts_the_grace_is_killed_and_its_request_handed_back() {
    let service = service("lease: 5s\nretry: {min: 1ms}");
    put(&service, "a", 1);
    let worker =
        Program::start(&mut subscriber(&service, "--grace 200ms", "echo started; exec sleep 600"));
    assert_eq!(worker.line(), "started");
    worker.signal("TERM");
    // Its output ends only once the command has died too.
    worker.end().ok();
    wait_for_queue(&service, [1, 0, 0]);
}

#[test]
fn with_one_of_two_workers_killed_every_object_is_reconciled_after_its_last_change() {
    let (service, dir) = (service("lease: 2s"), tempfile::tempdir().unwrap());
    let names: Vec<_> = (0..30).map(|number| format!("map-{number}")).collect();
    let change = |names: &[String], version: u32| {
        for name in names {
            write(dir.path(), "new", version.to_string());
            fs::rename(dir.path().join("new"), dir.path().join(name)).unwrap();
            put(&service, name, version);
        }
    };
    let start = |script: &str| {
        let mut command = subscriber(&service, "--concurrency 4", script);
        Program::start(command.current_dir(&dir).stderr(Stdio::inherit()))
    };
    change(&names, 1);

    let doomed = start(&format!("echo $WAKEGRAPH_NAME; {}", until_made(dir.path(), "never")));
    let held = [(); 4].map(|()| doomed.line());
    let _survivor = start("cp $WAKEGRAPH_NAME $WAKEGRAPH_NAME.seen");
    // Two of the objects that die with the worker change meanwhile, and two never change again.
    let changing: Vec<_> = names.iter().filter(|it| !held[..2].contains(it)).cloned().collect();
    change(&changing, 2);
    doomed.signal("KILL");
    let changing: Vec<_> = names.iter().filter(|it| !held.contains(it)).cloned().collect();
    change(&changing, 3);

    wait_for_queue(&service, [0, 0, 0]);
    let read = |name: &str| fs::read_to_string(dir.path().join(name)).unwrap();
    for name in &names {
        assert_eq!(read(&format!("{name}.seen")), read(name), "{name}");
    }
}

#[test]
fn plain_http_needs_no_system_certificates() {
    let (service, dir) = (service(""), tempfile::tempdir().unwrap());
    put(&service, "a", 1);
    write(dir.path(), "none.pem", "");
    let mut command = subscriber(&service, "", "echo ran");
    command.env("SSL_CERT_FILE", dir.path().join("none.pem")).env("SSL_CERT_DIR", dir.path());
    assert_eq!(Program::start(&mut command).line(), "ran");
}

/// The service keeps no error to be read back, so a stand-in delivers one request and takes its result.
fn result_of(name: &str, script: &str) -> Value {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut command = against(&listener.local_addr().unwrap().to_string(), "subscribe maps");
    let _worker = Program::start(command.args(["--", "sh", "-c", script]).stderr(Stdio::null()));
    let object = json!({"kind": "ConfigMap", "name": name});
    let request =
        json!({"type": "reconcile", "id": "1", "object": object, "attempt": 1, "deleted": false});
    let (found, results) = mpsc::channel();
    thread::spawn(move || {
        let mut subscriptions = Vec::new();
        for mut socket in listener.incoming().map_while(Result::ok) {
            let mut reader = BufReader::new(socket.try_clone().unwrap());
            let lines = reader.by_ref().lines().map_while(Result::ok);
            let head: String = lines.take_while(|line| !line.is_empty()).collect();
            if head.contains("/results") {
                let mut bodies = serde_json::Deserializer::from_reader(reader).into_iter::<Value>();
                return found.send(bodies.next().unwrap().unwrap()).unwrap();
            } else if head.contains("/requests") {
                writeln!(socket, "HTTP/1.1 200 OK\r\n\r\n{request}").unwrap();
                subscriptions.push(socket);
            } else {
                write!(socket, "HTTP/1.1 403 No\r\nconnection: close\r\n\r\n").ok();
            }
        }
    });
    next(&results)[0].take()
}

#[test]
fn a_retry_carries_the_end_of_a_flood_on_standard_error() {
    let result = result_of("a", "yes | head -c 5000000 >&2; printf '\\377 no room\\n' >&2; exit 2");
    let error = result["error"].as_str().unwrap();
    assert!(
        error.starts_with("exit status: 2: y") && error.ends_with("y\n\u{fffd} no room"),
        "{error}"
    );
    assert!(result["outcome"] == "retry" && error.len() < 1100);
}

#[test]
fn a_command_need_not_read_a_request_that_overfills_its_pipe() {
    assert_eq!(result_of(&"a".repeat(100_000), "true")["outcome"], "done");
}

#[test]
fn a_command_that_cannot_be_started_for_one_request_is_a_retry() {
    let result = result_of("no variable holds \0", "true");
    assert!(result["error"].as_str().unwrap().starts_with("cannot run \"sh\""), "{result}");
}
