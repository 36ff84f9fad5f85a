//! SIGTERM.

use serde_json::json;

use crate::support::Service;

#[test]
fn sigterm_ends_streams_exits_zero_and_keeps_the_unanswered_request() {
    let mut service = Service::start();
    service.post("/v1/rules", "{kind: Controller, name: config, for: ConfigMap}");
    service.post("/v1/events", "{apiVersion: v1, kind: ConfigMap, metadata: {name: flags}}");
    let mut busy = service.stream("/v1/controllers/config/requests");
    assert_eq!(busy.nth(1).unwrap()["object"]["name"], "flags");
    let mut idle = service.stream("/v1/controllers/config/requests");
    assert_eq!(idle.next().unwrap()["type"], "hello");

    assert_eq!(service.terminate().code(), Some(0));
    assert_eq!((busy.next(), idle.next()), (None, None));

    service.restart();
    let names: Vec<_> =
        service.drain("config").iter().map(|r| r["object"]["name"].clone()).collect();
    assert_eq!(names, [json!("flags")]);
}
