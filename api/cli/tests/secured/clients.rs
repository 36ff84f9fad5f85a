use std::convert::Infallible;
use std::sync::mpsc;

use serde_json::Value;
use wakegraph_client::{Answer, Client, Worker};

use crate::home::Home;
use crate::program::{Program, object, run, run_with};
use crate::support::{PATIENCE, Service, eventually};

const MAPS: &str = "{kind: Controller, name: maps, for: ConfigMap}";

fn map(name: &str) -> String {
    object("v1", "ConfigMap", "shop", name).to_string()
}

#[test]
fn each_command_works_with_its_least_token_and_no_token_is_logged() {
    let home = Home::new();
    let scopes = [("feed", "ingest:east"), ("maps", "worker:maps"), ("viewer", "read")];
    let tokens = scopes.map(|(name, scopes)| home.token(name, scopes));
    let service = home.serve("trace");
    assert!(service.url().starts_with("https://127.0.0.1:"));
    let command = |words| home.against(&service, words);

    run_with(&mut command("apply -f - --token-file admin"), MAPS).ok();
    run_with(command("ingest - --cluster east").env("WAKEGRAPH_TOKEN", &tokens[0]), map("a")).ok();
    let worker = Program::start(&mut command("--token-file maps subscribe maps --cluster east"));
    assert!(worker.line().starts_with("OBJECT") && worker.line().contains("shop/a"));
    let mut viewer = command("status");
    viewer.env("WAKEGRAPH_TOKEN_FILE", "viewer").env("WAKEGRAPH_TOKEN", "the file wins");
    assert!(run(&mut viewer).ok().starts_with("1 object"));

    run(&mut command("status")).fails_with(&["needs a token", "WAKEGRAPH_TOKEN"]);
    run(&mut command("status --token-file maps")).fails_with(&["\"maps\" lacks the scope read"]);
    run_with(&mut command("ingest - --token-file feed"), map("b")).fails_with(&["ingest:default"]);
    let stranger = tokens[2].replace("wg_", "wx_");
    run(command("status").env("WAKEGRAPH_TOKEN", stranger)).fails_with(&["unknown"]);
    home.certify("other");
    run(&mut command("status --ca-file other.crt")).fails_with(&["certificate"]);

    let log = service.log();
    assert!(log.contains("token=\"maps\""), "the log does not say who subscribed");
    assert!(tokens.iter().all(|token| !log.contains(&token[3..])));
}

#[test]
fn the_rust_worker_needs_only_its_own_token_and_follows_a_rotation() {
    let home = Home::new();
    let only_admin = home.read("tokens");
    home.token("maps", "worker:maps");
    let service = home.serve("info");
    let admin = |words| {
        let mut command = home.against(&service, words);
        command.env("WAKEGRAPH_TOKEN_FILE", "admin");
        command
    };
    run_with(&mut admin("apply -f -"), MAPS).ok();

    let client = Client::builder(service.url()).token_file(home.path("maps"));
    let client = client.ca_file(home.path("tls.crt")).build().unwrap();
    let ((woken, names), runtime) = (mpsc::channel(), tokio::runtime::Runtime::new().unwrap());
    runtime.spawn(Worker::new(client, "maps").run_until(
        std::future::pending::<()>(),
        move |request| {
            woken.send(request.object.name).ok();
            async { Ok::<_, Infallible>(Answer::done()) }
        },
    ));
    for name in ["before", "after"] {
        run_with(&mut admin("ingest -"), map(name)).ok();
        assert_eq!(names.recv_timeout(PATIENCE).unwrap(), name);
        eventually("its answer is taken", || {
            let controller: Value = run(&mut admin("get controller maps -o json")).json();
            (controller["queue"]["leased"] == 0).then_some(())
        });
        if name == "before" {
            home.write("tokens", &only_admin);
            home.token("maps", "worker:maps");
            let subscribed = || service.log().matches("subscribed").count();
            eventually("it subscribes again", || (subscribed() > 1).then_some(()));
        }
    }
}

#[test]
fn the_clients_variables_mean_nothing_to_serve() {
    let variables = [("WAKEGRAPH_TOKEN_FILE", "absent"), ("WAKEGRAPH_CA_FILE", "absent")];
    assert_eq!(Service::start_with(&[], &variables).get("/v1/status")["objects"], 0);
}
