//! The examples in `docs/guides/other-controllers.md`.

#[path = "../../../client/examples/worker.rs"]
#[allow(dead_code)]
mod example;

use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::json;
use tokio_util::sync::CancellationToken;
use wakegraph_client::Client;

use crate::harness::{RUNTIME, join, versioned};
use crate::program::{Program, RELOADER, object};
use crate::support::{BINARY, Service, eventually};

const PAGE: &str = include_str!("../../../../docs/guides/other-controllers.md");
const EXAMPLES: [&str; 2] = [
    include_str!("../../../client/examples/worker.rs"),
    include_str!("../../../client/examples/kube.rs"),
];

fn blocks(language: &str) -> impl Iterator<Item = &'static str> {
    PAGE.split("```").filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

/// Runs the shell block that has `phrase`, for a service that holds one Deployment.
fn run_block(service: &Service, phrase: &str) -> Program {
    service.post("/v1/events", object("apps/v1", "Deployment", "shop", "web").to_string());
    let script = blocks("sh").find(|block| block.contains(phrase)).unwrap();
    let programs = Path::new(BINARY).parent().unwrap().display();
    let mut command = Command::new("sh");
    // So that ending the shell ends the worker.
    command.args(["-ec", &script.replace("wakegraph subscribe", "exec wakegraph subscribe")]);
    command.env("PATH", format!("{programs}:{}", std::env::var("PATH").unwrap()));
    command.env("WAKEGRAPH_SERVER", service.url()).env("no_proxy", "127.0.0.1");
    Program::start(command.stdout(Stdio::piped()))
}

fn wait_until_idle(service: &Service, controller: &str) {
    let idle = json!({"ready": 0, "delayed": 0, "leased": 0});
    let queue = || service.get(&format!("/v1/controllers/{controller}"))["queue"].take();
    eventually("the queue is empty", || (queue() == idle).then_some(()));
}

#[test]
fn every_rust_snippet_is_part_of_an_example() {
    let flat = |code: &str| code.split_whitespace().collect::<String>();
    assert!(blocks("rust").count() >= 2);
    for block in blocks("rust") {
        assert!(EXAMPLES.iter().any(|example| flat(example).contains(&flat(block))), "{block}");
    }
}

#[test]
fn the_example_for_any_program_reconciles() {
    let service = Service::start();
    let worker = run_block(&service, "wakegraph subscribe");
    while worker.line() != "reconcile shop/web" {}
    wait_until_idle(&service, "auditor");
}

#[test]
#[ignore = "needs curl and jq; .ci/run runs it"]
fn the_example_in_curl_reconciles() {
    let service = Service::start();
    service.post("/v1/rules", RELOADER.replace("reloader", "auditor"));
    let worker = run_block(&service, "curl");
    assert_eq!(worker.line(), "reconcile shop/web");
    wait_until_idle(&service, "auditor");
}

#[test]
fn the_rust_example_reports_what_it_read() {
    let (service, stop) = (Service::start(), CancellationToken::new());
    let mut page = versioned("ConfigMap", "page", 1);
    page["metadata"]["labels"]["render"] = "yes".into();
    page["data"] = json!({"include": "footer"});
    service.post("/v1/events", page.to_string());
    let client = Client::new(service.url()).unwrap();
    let worker = RUNTIME.spawn(example::work(client, stop.clone().cancelled_owned()));

    let dependents = || service.list("/v1/objects/default/ConfigMap/shop/footer/dependents").pop();
    assert_eq!(eventually("it has reported", dependents)["type"], "reported:render");
    service.post("/v1/events", versioned("ConfigMap", "footer", 2).to_string());
    wait_until_idle(&service, "render");
    stop.cancel();
    join(worker).unwrap();
}
