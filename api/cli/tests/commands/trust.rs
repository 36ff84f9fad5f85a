//! What holds for every question: an answer neither misleads nor takes over the terminal.

use std::io::{self, Read, Write};
use std::net::TcpListener;
use std::thread;

use serde_json::{Value, json};

use crate::graphs::{NEEDS, task};
use crate::program::{Front, against, closed_pipe, object, run, write};
use crate::queries::{ask, holding};
use crate::support::{Service, eventually};

const ODD: &str = "q\"'\nFORGED\u{1b}[2J\u{202e}\u{200f}\u{9b}z";
const SHOWN: &str = r#"q"'\nFORGED\u{1b}[2J\u{202e}\u{200f}\u{9b}z"#;

/// `ODD` stands for the Task of that name. Each answer has it in it.
const QUESTIONS: [&str; 12] = [
    "dependents ODD --depth 0",
    "dependencies ODD --depth 0",
    "why ODD --changed task/b",
    "why task/shop/b --changed ODD",
    "impact --delete ODD",
    "missing",
    "get missing",
    "cycles",
    "path ODD task/b",
    "hot",
    "lint",
    "graph ODD",
];

/// `ODD` is a name, a missing target, a worker's error and a part of a rule's failure.
fn odd_service() -> Service {
    let service = Service::start();
    let watch = json!({"via": "needs", "where": "self.spec[self.metadata.name] > 0"});
    let rule =
        json!({"kind": "Controller", "name": "tasks", "for": "Task.x.io", "watches": [watch]});
    service.post("/v1/rules", format!("{NEEDS}\n---\n{rule}"));
    let tasks = json!([task("b", &[ODD]), task(ODD, &["b", &format!("{ODD}2")])]);
    service.post("/v1/events", tasks.to_string());
    let leases = service.post("/v1/controllers/tasks/lease?max=2&wait=30s", "");
    let fail = |it: &Value| json!({"id": it["id"], "outcome": "retry", "error": ODD, "requeueAfter": "1h"});
    let results: Value = leases["items"].as_array().unwrap().iter().map(fail).collect();
    service.post("/v1/controllers/tasks/results", results.to_string());
    service
}

fn spelt(question: &str) -> String {
    question.replace("ODD", &format!("task/shop/{ODD}"))
}

#[track_caller]
fn assert_inert(text: &str) {
    assert!(!text.contains(['\u{1b}', '\u{9b}', '\u{202e}', '\u{200f}']), "{text:?}");
    assert!(!text.lines().any(|line| line.starts_with("FORGED")), "{text:?}");
}

#[test]
fn names_errors_and_messages_stay_text_in_every_answer() {
    let service = odd_service();
    for question in QUESTIONS {
        let ended = ask(&service, &spelt(question));
        assert_inert(&ended.stdout);
        // A drawing has escapes of its own.
        let shown = if question.starts_with("graph") { "FORGED" } else { SHOWN };
        assert!(ended.stdout.contains(shown), "{question}: {}{}", ended.stdout, ended.stderr);
        assert_eq!(ended.stdout.matches("FORGED").count(), ended.stdout.matches("nFORGED").count());
    }
    for question in ["dependencies ODD3", "impact --delete ODD3", "path ODD task/b --type owner"] {
        let stderr = ask(&service, &spelt(question)).stderr;
        assert!(stderr.contains("FORGED"), "{question}: {stderr}");
        assert_inert(&stderr);
    }
}

#[test]
fn json_and_yaml_give_the_same_answer_with_names_as_they_are() {
    let service = odd_service();
    for question in QUESTIONS {
        let text = |format| ask(&service, &format!("{} -o {format}", spelt(question))).stdout;
        // The last poll drops out of `why` after a minute, which may fall between the two.
        let answer = eventually(&format!("the two formats of {question:?} agree"), || {
            let json: Value = serde_json::from_str(&text("json")).unwrap();
            (serde_saphyr::from_str::<Value>(&text("yaml")).unwrap() == json).then_some(json)
        });
        assert!(
            answer.to_string().contains(json!(ODD).to_string().trim_matches('"')),
            "{question}"
        );
    }
}

#[test]
fn a_closed_pipe_ends_every_answer_quietly() {
    let service = odd_service();
    for question in QUESTIONS {
        let ended = run(against(service.url(), &spelt(question)).stdout(closed_pipe()));
        let code = i32::from(question == "lint");
        assert_eq!((ended.status.code(), ended.stderr.as_str()), (Some(code), ""), "{question}");
    }
}

#[test]
fn an_empty_answer_comes_with_a_warning_only_while_kinds_are_not_in_sync() {
    let home = tempfile::tempdir().unwrap();
    let config = json!({
        "apiVersion": "v1", "kind": "Config", "current-context": "busy",
        "contexts": [{"name": "busy", "context": {"cluster": "busy", "user": "nobody"}}],
        "clusters": [{"name": "busy", "cluster": {"server": Front::start().url}}],
        "users": [{"name": "nobody", "user": {}}],
    });
    write(home.path(), "config", config.to_string());
    let config = home.path().join("config");
    let flags = ["--kubeconfig", config.to_str().unwrap(), "--minimal", "--watch", "Pod"];
    let secrets = || ["a", "b"].map(|name| object("v1", "Secret", "default", name));
    let (blind, whole) = (Service::start_with(&flags, &[]), holding(secrets()));
    blind.post("/v1/events", json!(secrets()).to_string());
    eventually("Pods are watched", || blind.get("/v1/status")["sources"].get(0).cloned());
    for words in [
        "dependents secret/a",
        "dependents secret/a -o json",
        "dependencies secret/a",
        "impact --delete secret/a",
        "missing",
        "cycles",
        "path secret/a secret/b",
        "graph",
        "lint",
        "why secret/a",
        "get secrets",
    ] {
        let ended = ask(&blind, words);
        let warning = "warning: the answer may be incomplete; ";
        assert!(ended.stderr.contains(warning), "{words}: {}", ended.stderr);
        assert!(!ended.ok().contains("warning"), "{words}");
        assert!(!ask(&whole, words).stderr.contains("warning"), "{words}");
    }
}

#[test]
fn a_question_about_an_unknown_cluster_fails_and_names_the_known_ones() {
    let service = Service::start();
    service.post("/v1/events?cluster=east", object("v1", "Secret", "default", "a").to_string());
    let named = [
        "dependents secret/a",
        "dependencies secret/a",
        "impact --delete secret/a",
        "why secret/a",
        "path secret/a secret/a",
        "graph secret/a",
        "get secret/a",
        "get secrets",
    ];
    for words in named {
        ask(&service, words).fails_with(&["no cluster \"default\"", "east"]);
    }
    for words in named.into_iter().chain(["missing", "cycles", "graph"]) {
        ask(&service, &format!("{words} --cluster eats")).fails_with(&["\"eats\"", "east"]);
        assert!(ask(&service, &format!("{words} --cluster east")).status.success(), "{words}");
    }
}

#[test]
fn a_walk_that_the_service_cut_short_says_so() {
    // The real bound takes half a million edges to reach.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let [from, to] =
        ["a", "b"].map(|name| json!({"kind": "Pod", "namespace": "default", "name": name}));
    let edge =
        json!({"from": from, "to": to, "type": "owner", "target": "present", "optional": false});
    let body = json!({"items": [edge], "truncated": true}).to_string();
    thread::spawn(move || {
        let mut client = listener.accept()?.0;
        client.read_exact(&mut [0])?;
        write!(client, "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{body}", body.len())?;
        io::copy(&mut client, &mut io::sink())
    });
    let ended = run(&mut against(&address, "dependents pod/b --depth 0"));
    assert!(ended.stderr.contains("cut its search short"), "{}", ended.stderr);
    assert_eq!(ended.rows()[2], "└── Pod/default/a owner -");
}
