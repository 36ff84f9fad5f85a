//! The service as the worker.

use serde_json::{Value, json};

use crate::mirror::await_mirror;
use crate::shared::{Turn, apps, namespace, secret, serve};
use crate::status::{blind, text};
use crate::support::cluster::Cluster;
use crate::support::{Service, eventually};
use crate::worker::{NOBODY, Worker, is_idle};

const API: &str = "nudged.example.com/v1";

pub(crate) const DATABASES: &str = "
kind: EdgeType
name: password
from: Database.nudged.example.com
to: Secret
ref: spec.secret
---
kind: Controller
name: databases
for: {kind: Database.nudged.example.com, where: self.spec.managed}
watches: [{via: password}]
nudge: {annotations: {example.com/nudged: 'at {token}'}}
";

pub(crate) fn define_databases(cluster: &Cluster) {
    cluster.define(API, "Database", "databases", true);
}

pub(crate) fn database(
    namespace: &str,
    name: &str,
    secret: &str,
    managed: impl Into<Value>,
) -> String {
    let metadata = json!({"namespace": namespace, "name": name, "annotations": {"team": "data"}});
    let spec = json!({"secret": secret, "managed": managed.into()});
    json!({"apiVersion": API, "kind": "Database", "metadata": metadata, "spec": spec}).to_string()
}

/// Waits until a Database's annotation is no longer `previous`, and gives it.
#[track_caller]
pub(crate) fn await_nudge(
    cluster: &Cluster,
    namespace: &str,
    name: &str,
    previous: &str,
) -> String {
    eventually("the object is patched", || {
        let object = cluster.get_json(&format!("get databases {name} -n {namespace}"));
        assert_eq!(object["metadata"]["annotations"]["team"], "data");
        Some(text(&object["metadata"]["annotations"]["example.com/nudged"]))
            .filter(|it| it != previous)
    })
}

/// Waits until no patch can follow, and gives every write that the API server saw in a namespace.
///
/// The service has seen its own patches and has nothing queued, so only a new change could wake it.
#[track_caller]
fn writes_once_silent(service: &Service, cluster: &Cluster, namespace: &str) -> Vec<String> {
    let idle = || {
        let mut controllers = service.list("/v1/controllers");
        controllers.retain(|controller| controller.get("nudge").is_some());
        !controllers.is_empty() && controllers.iter().all(|it| is_idle(it) && blind(it).is_empty())
    };
    eventually("the nudges end", || {
        let was_idle = idle();
        await_mirror(service, "default", cluster);
        (was_idle && idle()).then_some(())
    });
    let mut audit = cluster.audit();
    audit.retain(|event| event["objectRef"]["namespace"] == namespace);
    audit.retain(|event| !["get", "list", "watch"].contains(&&*text(&event["verb"])));
    let write =
        |event: &Value| format!("{} {}", text(&event["verb"]), text(&event["objectRef"]["name"]));
    audit.iter().map(write).collect()
}

#[test]
#[ignore = "needs a Kubernetes API server; .ci/run runs it"]
fn one_change_of_a_secret_gives_one_patch_and_then_silence() {
    let turn = Turn::take();
    let cluster = turn.first();
    define_databases(cluster);
    cluster.apply(
        &[
            namespace("nudged"),
            secret("nudged", "password", "first"),
            secret("nudged", "other", "first"),
            database("nudged", "dependent", "password", true),
            database("nudged", "unrelated", "other", true),
            database("nudged", "unmanaged", "password", false),
            database("nudged", "where-fails", "password", "not a boolean"),
        ]
        .concat(),
    );
    let bystander = "{kind: Controller, name: bystander, for: Database.nudged.example.com}";
    let flags = format!("--kubeconfig {} --allow-nudge --minimal -n nudged", cluster.kubeconfig());
    let mut service = serve(&format!("{DATABASES}---\n{bystander}"), &flags);
    assert_eq!(writes_once_silent(&service, cluster, "nudged"), NOBODY, "on first connecting");

    service.call(reqwest::Method::DELETE, "/v1/controllers/databases", "");
    service.post("/v1/rules", DATABASES);
    assert_eq!(writes_once_silent(&service, cluster, "nudged"), NOBODY, "on applying the rule");

    let mut bystander = Worker::when_synced(&service, "bystander");
    bystander.woken();
    cluster.apply(&secret("nudged", "password", "second"));
    let token = await_nudge(cluster, "nudged", "dependent", "");
    assert!(token.starts_with("at ") && !token.contains("{token}"), "{token}");
    assert_eq!(writes_once_silent(&service, cluster, "nudged"), ["patch dependent"]);
    assert_eq!(bystander.woken(), NOBODY);

    service.restart();
    assert_eq!(writes_once_silent(&service, cluster, "nudged"), ["patch dependent"]);
    cluster.apply(&secret("nudged", "password", "third"));
    await_nudge(cluster, "nudged", "dependent", &token);
    assert_eq!(writes_once_silent(&service, cluster, "nudged"), ["patch dependent"; 2]);
}

#[test]
#[ignore = "needs a Kubernetes API server; .ci/run runs it"]
fn backfill_patches_each_object_once_even_if_its_own_updates_wake_it() {
    let turn = Turn::take();
    let cluster = turn.first();
    define_databases(cluster);
    cluster.apply(&(namespace("backfilled") + &database("backfilled", "db", "password", true)));
    let flags =
        format!("--kubeconfig {} --allow-nudge --minimal -n backfilled", cluster.kubeconfig());
    let service = serve("", &format!("{flags} --watch Database.nudged.example.com,Secret"));
    assert_eq!(await_mirror(&service, "default", cluster), 1);

    service.post("/v1/rules", format!("{DATABASES}backfill: true\nself: true\n"));
    await_nudge(cluster, "backfilled", "db", "");
    assert_eq!(writes_once_silent(&service, cluster, "backfilled"), ["patch db"]);
}

#[test]
#[ignore = "needs a Kubernetes API server; .ci/run runs it"]
fn the_generation_that_a_nudge_raises_on_a_deployment_does_not_loop() {
    let turn = Turn::take();
    let cluster = turn.first();
    cluster.apply(&apps("raised", &["web"]));
    let flags = format!("--kubeconfig {} --allow-nudge --minimal -n raised", cluster.kubeconfig());
    let service = serve("", &flags);
    let rule = "
kind: Controller
name: deployments
for: Deployment
self: true
watches: [{via: k8s.deployment-secret}]
nudge: {annotations: {example.com/nudged: '{token}'}}";
    service.post("/v1/rules", rule);
    assert_eq!(writes_once_silent(&service, cluster, "raised"), NOBODY, "on the first lists");

    cluster.apply(&secret("raised", "web", "second"));
    await_mirror(&service, "default", cluster);
    assert_eq!(writes_once_silent(&service, cluster, "raised"), ["patch web"]);
    assert_eq!(cluster.get_json("get deployment web -n raised")["metadata"]["generation"], 2);
}
