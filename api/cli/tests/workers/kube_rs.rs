//! `wakegraph_client::kube::Wakes`

#[path = "../../../client/examples/kube.rs"]
#[allow(dead_code)]
mod example;

use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use futures_util::StreamExt;
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::runtime::reflector::store::Writer;
use kube::runtime::watcher::Event;
use serde_json::json;
use wakegraph_client::Client;
use wakegraph_client::kube::Wakes;

use crate::harness::{RUNTIME, next, put, service, versioned, wait_for_queue};
use crate::program::Front;
use crate::support::cluster::Cluster;
use crate::support::{Service, eventually};

fn wakes(url: &str, maps: &Writer<ConfigMap>) -> Wakes<ConfigMap> {
    Wakes::new(Client::new(url).unwrap(), "maps", maps.as_reader())
}

/// What `look` sees each time that an object is queued.
fn queued<T: Send + 'static>(
    wakes: Wakes<ConfigMap>,
    look: impl Fn(&str) -> T + Send + Sync + 'static,
) -> Receiver<T> {
    let (seen, queued) = mpsc::channel();
    RUNTIME.spawn(async move {
        let mut objects = Box::pin(wakes.into_stream());
        while seen.send(look(&objects.next().await.unwrap().name)).is_ok() {}
    });
    queued
}

fn store<K>(writer: &mut Writer<K>, name: &str, version: u32)
where
    K: kube::Resource<DynamicType = ()> + Clone + serde::de::DeserializeOwned,
{
    let object = serde_json::from_value(versioned(&K::kind(&()), name, version)).unwrap();
    writer.apply_watcher_event(&Event::Apply(object));
}

fn wait_for_retry(service: &Service) {
    wait_for_queue(service, [0, 1, 0]);
}

#[test]
fn a_wake_for_an_object_that_the_store_lacks_or_has_an_old_copy_of_is_kept() {
    let (service, mut maps) = (service(""), Writer::default());
    put(&service, "a", 5);
    let reader = maps.as_reader();
    let versions = queued(wakes(service.url(), &maps), move |_| {
        reader.state()[0].metadata.resource_version.clone().unwrap()
    });
    wait_for_retry(&service);

    store(&mut maps, "a", 4);
    assert_eq!(next(&versions), "4");
    wait_for_retry(&service);

    store(&mut maps, "a", 5);
    while next(&versions) != "5" {}
    wait_for_queue(&service, [0, 0, 0]);
}

#[test]
fn a_wake_is_kept_until_the_store_of_a_dependency_has_caught_up() {
    let service = service("backfill: false");
    let rules = "kind: EdgeType\nname: all\nfrom: ConfigMap\nto: Secret\nall: true\n---\n\
                 kind: Controller\nname: maps\nfor: ConfigMap\nwatches: [{via: all}]";
    service.post("/v1/rules", rules);
    let (mut maps, mut secrets) = (Writer::default(), Writer::<Secret>::default());
    put(&service, "a", 1);
    store(&mut maps, "a", 1);
    service.post("/v1/events", versioned("Secret", "db", 9).to_string());

    let reader = secrets.as_reader();
    let wakes = wakes(service.url(), &maps).wait_for(reader.clone());
    let counts = queued(wakes, move |_| reader.len());
    assert_eq!(next(&counts), 0);
    wait_for_retry(&service);

    store(&mut secrets, "db", 9);
    while next(&counts) != 1 {}
    wait_for_queue(&service, [0, 0, 0]);
}

#[test]
fn a_request_for_a_deleted_object_is_answered_and_not_queued() {
    let (service, maps) = (service(""), Writer::default());
    put(&service, "a", 1);
    let deletion = json!({"type": "DELETED", "object": versioned("ConfigMap", "a", 2)});
    service.post("/v1/events", deletion.to_string());
    let names = queued(wakes(service.url(), &maps), str::to_owned);
    wait_for_queue(&service, [0, 0, 0]);
    assert!(names.try_recv().is_err());
}

#[test]
fn everything_is_queued_while_the_service_is_away_and_wakes_resume_after() {
    let (service, front, mut maps) = (service(""), Front::start(), Writer::default());
    store(&mut maps, "a", 1);
    let wakes = wakes(&front.url, &maps).fallback_every(Duration::from_millis(50));
    let names = queued(wakes, str::to_owned);
    assert_eq!([next(&names), next(&names)], ["a", "a"]);

    put(&service, "a", 1);
    front.lead_to(Some(service.url()));
    wait_for_queue(&service, [0, 0, 0]);
}

#[test]
#[ignore = "needs a Kubernetes API server; .ci/run runs it"]
fn a_controller_with_no_watch_on_secrets_is_woken_by_them() {
    let cluster = Cluster::start();
    let kubeconfig = cluster.kubeconfig();
    let (mut service, front) =
        (Service::start_with(&["--kubeconfig", &kubeconfig], &[]), Front::start());
    front.lead_to(Some(service.url()));
    let client = Client::new(&front.url).unwrap();
    let controller = RUNTIME.spawn(async move {
        let (file, options) = (Kubeconfig::read_from(kubeconfig)?, KubeConfigOptions::default());
        let config = kube::Config::from_custom_kubeconfig(file, &options).await?;
        example::control(client, config.try_into()?).await
    });
    let pod = json!({"imagePullSecrets": [{"name": "pull"}], "containers": [{"name": "c", "image": "c"}]});
    let labels = json!({"stamp": "yes"});
    let deployment = json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web", "labels": labels},
        "spec": {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}},
    });
    let wait_for_stamp = |stamp: &str| {
        eventually(&format!("the stamp is {stamp}"), || {
            let web = cluster.get_json("get deployment web");
            (web["metadata"]["annotations"]["example.com/secret"] == stamp).then_some(())
        });
    };
    let change_secret = |words| {
        cluster.kubectl(words);
        cluster.kubectl("get secret pull -o jsonpath={.metadata.resourceVersion}")
    };

    cluster.apply(&deployment.to_string());
    wait_for_stamp("missing");
    wait_for_stamp(&change_secret("create secret generic pull"));
    wait_for_stamp(&change_secret("label secret pull round=1"));

    front.lead_to(None);
    service.kill();
    cluster.kubectl("delete secret pull");
    service.restart();
    front.lead_to(Some(service.url()));
    wait_for_stamp("missing");
    controller.abort();
}
