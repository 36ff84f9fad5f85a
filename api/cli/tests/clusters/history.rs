//! Changes that no watch can tell of.

use serde_json::json;

use crate::mirror::await_mirror;
use crate::shared::{RELOADER, Turn, apps, secret, serve};
use crate::status::{await_state, complaints};
use crate::worker::Worker;

#[test]
#[ignore = "needs a Kubernetes API server; .ci/run runs it"]
fn a_restored_etcd_is_noticed_though_it_has_counted_past_the_position() {
    let turn = Turn::take();
    let cluster = turn.second();
    cluster.apply(&apps("restored", &["rolled-back", "gone", "untouched"]));
    cluster.kubectl("delete secret gone -n restored");
    cluster.control("backup");
    cluster
        .apply(&(secret("restored", "rolled-back", "second") + &secret("restored", "gone", "new")));
    let flags = format!("--kubeconfig {} --minimal -n restored", cluster.kubeconfig());
    let mut service = serve(RELOADER, &flags);
    await_mirror(&service, "default", cluster);
    Worker::when_synced(&service, "reloader").woken();
    service.kill();

    cluster.control("restore");
    let filler = |n| secret("default", "filler", &format!("{n}"));
    cluster.apply(&(0..100).map(filler).collect::<String>());
    service.restart();
    await_mirror(&service, "default", cluster);
    let woken = Worker::when_synced(&service, "reloader").woken();
    assert_eq!(woken, ["restored/gone", "restored/rolled-back"]);
    assert_eq!(complaints(&service, "gone back in time").len(), 1, "{}", service.log());
}

#[test]
#[ignore = "needs a Kubernetes API server; .ci/run runs it"]
fn a_secret_that_goes_before_its_kind_may_be_listed_wakes_its_reader() {
    let turn = Turn::take();
    let cluster = turn.first();
    cluster.apply(&apps("unlisted", &["web"]));
    let kubeconfig = cluster.kubeconfig_for("unlisted");
    let allow = |resource: &str| {
        let name = format!("unlisted-{resource}");
        cluster
            .kubectl(&format!("create clusterrole {name} --verb list,watch --resource {resource}"));
        cluster.kubectl(&format!("create clusterrolebinding {name} --clusterrole {name} --serviceaccount default:unlisted"));
    };
    allow("deployments");
    let service = serve(RELOADER, &format!("--kubeconfig {kubeconfig} --minimal -n unlisted"));
    await_state(&service, "default", "Deployment", "synced");
    await_state(&service, "default", "Secret", "forbidden");
    let mut reloader = Worker::subscribe(&service, "reloader");
    assert_eq!(reloader.woken(), ["unlisted/web"]);

    cluster.kubectl("delete secret web -n unlisted");
    allow("secrets");
    await_state(&service, "default", "Secret", "synced");
    assert_eq!(reloader.woken(), ["unlisted/web"]);
}

#[test]
#[ignore = "needs a Kubernetes API server; .ci/run runs it"]
fn an_owned_object_of_a_custom_kind_wakes_its_owner() {
    const API: &str = "parts.example.com/v1";
    let turn = Turn::take();
    let cluster = turn.first();
    cluster.define(API, "Part", "parts", true);
    cluster.apply(&apps("owning", &["web"]));
    let uid = cluster.get_json("get deployment web -n owning")["metadata"]["uid"].take();
    let part = |size: u32| {
        let owner =
            json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web", "uid": uid});
        let metadata = json!({"namespace": "owning", "name": "p", "ownerReferences": [owner]});
        json!({"apiVersion": API, "kind": "Part", "metadata": metadata, "size": size}).to_string()
    };
    cluster.apply(&part(1));
    let rules = "{kind: Controller, name: owners, for: Deployment, watches: [{via: ^owner}]}";
    let service =
        serve(rules, &format!("--kubeconfig {} --minimal -n owning", cluster.kubeconfig()));
    await_state(&service, "default", "Part", "synced");
    let mut owners = Worker::when_synced(&service, "owners");
    owners.woken();

    cluster.apply(&part(2));
    crate::support::eventually("the owner is woken", || {
        (owners.woken() == ["owning/web"]).then_some(())
    });
}
