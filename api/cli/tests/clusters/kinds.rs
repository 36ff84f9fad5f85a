//! Which kinds are watched, as rules, references and CRDs come and go.

use reqwest::Method;
use serde_json::json;

use crate::mirror::await_mirror;
use crate::shared::{RELOADER, Turn, apps, namespace, serve};
use crate::status::{await_blind, await_state, printed_row, watched_kinds};
use crate::support::until_ok;
use crate::worker::Worker;

#[test]
#[ignore = "needs a Kubernetes API server; .ci/run runs it"]
fn a_crd_is_picked_up_after_its_rule_and_its_deletion_is_survived() {
    let turn = Turn::take();
    let cluster = turn.first();
    cluster.apply(&apps("late", &["web"]));
    let rules = "{kind: Controller, name: widgets, for: Widget.late.example.com}";
    let flags = format!("--kubeconfig {} --minimal --watch Secret -n late", cluster.kubeconfig());
    let service = serve(rules, &flags);
    let mut widgets = Worker::subscribe(&service, "widgets");

    await_state(&service, "default", "Widget", "not-served");
    await_blind(&service, "widgets", &["Widget@default"]);
    printed_row(&service, "default Widget.late.example.com ");

    for name in ["first", "second"] {
        cluster.define("late.example.com/v1", "Widget", "widgets", true);
        let metadata = json!({"namespace": "late", "name": name});
        let widget =
            json!({"apiVersion": "late.example.com/v1", "kind": "Widget", "metadata": metadata});
        cluster.apply(&widget.to_string());
        await_state(&service, "default", "Widget", "synced");
        await_blind(&service, "widgets", &[]);
        assert_eq!(await_mirror(&service, "default", cluster), 2);
        assert_eq!(widgets.woken(), [format!("late/{name}")]);

        cluster.kubectl("delete crd widgets.late.example.com");
        await_state(&service, "default", "Widget", "not-served");
        assert_eq!(await_mirror(&service, "default", cluster), 1);
        assert_eq!(widgets.woken(), [format!("late/{name}")]);
    }
}

#[test]
#[ignore = "needs a Kubernetes API server; .ci/run runs it"]
fn an_owner_of_a_kind_that_no_rule_names_is_watched() {
    const API: &str = "owners.example.com/v1";
    let landlord = |rent: u32| {
        let metadata = json!({"namespace": "owned", "name": "boss"});
        json!({"apiVersion": API, "kind": "Landlord", "metadata": metadata, "rent": rent})
            .to_string()
    };
    let turn = Turn::take();
    let cluster = turn.first();
    cluster.define(API, "Landlord", "landlords", true);
    cluster.apply(&(namespace("owned") + &landlord(1)));
    let rules = "{kind: Controller, name: flats, for: ConfigMap, watches: [{via: owner}]}";
    let service =
        serve(rules, &format!("--kubeconfig {} --minimal -n owned", cluster.kubeconfig()));
    let mut flats = Worker::when_synced(&service, "flats");
    assert_eq!(watched_kinds(&service, "default"), ["ConfigMap"]);

    let owner = json!({"apiVersion": API, "kind": "Landlord", "name": "boss", "uid": "1"});
    let metadata = json!({"namespace": "owned", "name": "flat", "ownerReferences": [owner]});
    cluster
        .apply(&json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}).to_string());
    await_state(&service, "default", "Landlord", "synced");
    assert_eq!(await_mirror(&service, "default", cluster), 2);
    flats.woken();

    cluster.apply(&landlord(2));
    await_mirror(&service, "default", cluster);
    assert_eq!(flats.woken(), ["owned/flat"]);
}

#[test]
#[ignore = "needs a Kubernetes API server; .ci/run runs it"]
fn watches_start_and_stop_with_rules_and_reports() {
    let turn = Turn::take();
    let cluster = turn.first();
    cluster.apply(&apps("changing", &["web"]));
    let flags = format!("--kubeconfig {} --minimal --watch Node -n changing", cluster.kubeconfig());
    let service = serve("", &flags);
    let await_kinds = |expected: &[&str]| {
        until_ok(|| {
            let kinds = watched_kinds(&service, "default");
            if kinds == expected { Ok(()) } else { Err(format!("it watches {kinds:?}")) }
        });
    };
    await_kinds(&["Node"]);

    service.post("/v1/rules", RELOADER);
    await_kinds(&["Deployment", "Node", "Secret"]);
    let mut reloader = Worker::when_synced(&service, "reloader");
    let read = json!([{"kind": "ConfigMap", "name": "flags", "absent": true}]);
    assert_eq!(reloader.woken_reporting(&read), ["changing/web"]);

    await_kinds(&["ConfigMap", "Deployment", "Node", "Secret"]);
    await_mirror(&service, "default", cluster);
    reloader.woken();
    cluster.kubectl("create configmap flags -n changing");
    assert_eq!(await_mirror(&service, "default", cluster), 3);
    assert_eq!(reloader.woken(), ["changing/web"]);

    service.call(Method::DELETE, "/v1/controllers/reloader", "");
    await_kinds(&["Node"]);
}
