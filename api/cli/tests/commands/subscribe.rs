use serde_json::{Value, json};

use crate::program::{Front, Program, RELOADER, against, closed_pipe, object, run};
use crate::support::{Service, eventually};

fn service_with_web(cluster: &str) -> Service {
    let service = Service::start();
    service.post("/v1/rules", RELOADER);
    let mut web = object("apps/v1", "Deployment", "shop", "web");
    web["spec"] = json!({"template": {"spec": {"imagePullSecrets": [{"name": "db"}]}}});
    service.post(&format!("/v1/events?cluster={cluster}"), web.to_string());
    service
}

fn wait_until_acknowledged(service: &Service) {
    let idle = json!({"ready": 0, "delayed": 0, "leased": 0});
    let queue = || service.get("/v1/controllers/reloader")["queue"].take();
    eventually("the queue is empty", || (queue() == idle).then_some(()));
}

#[test]
fn requests_are_printed_and_acknowledged_across_a_restart() {
    let (mut service, front) = (service_with_web("default"), Front::start());
    front.lead_to(Some(service.url()));
    let program = Program::start(&mut against(&front.url, "subscribe reloader"));
    assert!(program.line().starts_with("OBJECT"));
    assert!(program.line().starts_with("Deployment/shop/web "));
    wait_until_acknowledged(&service);

    front.lead_to(None);
    service.terminate();
    service.restart();
    service.post("/v1/events", object("v1", "Secret", "shop", "db").to_string());
    front.lead_to(Some(service.url()));
    let row = program.line();
    assert!(row.ends_with("enter Secret/shop/db via k8s.deployment-secret"), "{row}");
    wait_until_acknowledged(&service);
}

#[test]
fn json_is_one_request_to_a_line_and_a_deleted_controller_ends_it() {
    let service = service_with_web("east");
    let program =
        Program::start(&mut against(service.url(), "subscribe reloader -o json --cluster east"));
    let request: Value = serde_json::from_str(&program.line()).unwrap();
    assert_eq!([&request["type"], &request["object"]["cluster"]], ["reconcile", "east"]);
    run(&mut against(service.url(), "delete controller reloader")).ok();
    program.end().fails_with(&["reloader"]);
}

#[test]
fn a_request_that_cannot_be_printed_stays_in_the_queue() {
    let service = service_with_web("default");
    service.post("/v1/rules", format!("{RELOADER}lease: 3s"));
    run(against(service.url(), "subscribe reloader -o json").stdout(closed_pipe())).ok();
    let request = eventually("it is delivered again", || service.drain("reloader").pop());
    assert_eq!(request["object"]["name"], "web");
}
