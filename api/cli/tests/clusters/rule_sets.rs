//! Rules as resources, followed with the rights that `wakegraph rbac` prints.

use std::fs;

use serde_json::Value;

use crate::access::{grant, refusals};
use crate::shared::{Turn, apps, secret};
use crate::status::{await_blind, text};
use crate::support::cluster::Cluster;
use crate::support::{Service, doc, eventually, output_of, until_ok};
use crate::worker::{NOBODY, Worker, is_idle};

const ACCOUNT: &str = "sets";

/// The CRDs, until it is dropped. Other tests count what a service asks of this server.
struct Installed<'a>(&'a Cluster);

impl<'a> Installed<'a> {
    fn new(cluster: &'a Cluster) -> Self {
        cluster.apply(&fs::read_to_string(doc("../api/chart/crds/rulesets.yaml")).unwrap());
        eventually("both kinds are served", || {
            let served = cluster.kubectl("api-resources --api-group=wakegraph.dev -o name");
            (served.lines().count() == 2).then_some(())
        });
        Self(cluster)
    }
}

impl Drop for Installed<'_> {
    fn drop(&mut self) {
        self.0.kubectl("delete crd rulesets.wakegraph.dev clusterrulesets.wakegraph.dev");
    }
}

/// The example of the manual, in this namespace.
fn example(namespace: &str) -> String {
    let page = fs::read_to_string(doc("guides/production.md")).unwrap();
    let mut blocks = page.split("```").filter_map(|it| it.strip_prefix("yaml\n"));
    let block = blocks.find(|it| it.contains("\nkind: RuleSet\n")).unwrap();
    block.replace("namespace: billing", &format!("namespace: {namespace}"))
}

/// Applies a set as a user would, waits for a condition, and gives the status.
#[track_caller]
fn apply(cluster: &Cluster, set: &str, condition: &str) -> Value {
    cluster.kubectl_with("apply -f -", set);
    cluster.kubectl_with(&format!("wait --timeout=60s --for=condition={condition} -f -"), set);
    let list: Value = serde_json::from_str(&cluster.kubectl_with("get -o json -f -", set)).unwrap();
    let set = list.pointer("/items/0").unwrap();
    assert_eq!(set["status"]["observedGeneration"], set["metadata"]["generation"]);
    set["status"].clone()
}

#[track_caller]
fn await_controllers(service: &Service, expected: &[&str]) {
    until_ok(|| {
        let names =
            Vec::from_iter(service.list("/v1/controllers").iter().map(|it| text(&it["name"])));
        if names == expected { Ok(()) } else { Err(format!("the controllers are {names:?}")) }
    });
}

#[track_caller]
fn await_error(service: &Service, source: &str, words: &str) {
    until_ok(|| {
        let sources = service.get("/v1/status")["ruleSources"].take();
        let is_it = |it: &Value| {
            text(&it["name"]).starts_with(source) && text(&it["error"]).contains(words)
        };
        sources
            .as_array()
            .is_some_and(|all| all.iter().any(is_it))
            .then_some(())
            .ok_or(sources.to_string())
    });
}

#[track_caller]
fn await_wake(worker: &mut Worker) -> Vec<String> {
    eventually("a worker is woken", || Some(worker.woken()).filter(|it| !it.is_empty()))
}

fn status_writes(cluster: &Cluster) -> usize {
    let is_write = |event: &&Value| {
        event["verb"] == "patch" && event["objectRef"]["apiGroup"] == "wakegraph.dev"
    };
    cluster.audit().iter().filter(is_write).filter(|it| it["responseStatus"]["code"] == 200).count()
}

#[test]
#[ignore = "needs a Kubernetes API server; .ci/run runs it"]
fn sets_come_break_and_go_also_while_the_service_is_down() {
    let turn = Turn::take();
    let cluster = turn.first();
    let crds = Installed::new(cluster);
    cluster.apply(&(apps("sets-a", &["web"]) + &apps("sets-b", &["web"])));
    let flags = ["--minimal", "--watch=Deployment,Secret"];
    let kubeconfig = cluster.kubeconfig_for(ACCOUNT);
    grant(cluster, ACCOUNT, "[]", &flags);
    let mut service = Service::start_with(&["--kubeconfig", &kubeconfig, "--minimal"], &[]);
    let writes = status_writes(cluster);

    for namespace in ["sets-a", "sets-b"] {
        assert_eq!(apply(cluster, &example(namespace), "Ready")["rulesInForce"], 1);
    }
    let table = cluster.kubectl("get rulesets -n sets-a");
    let words = Vec::from_iter(table.split_whitespace().take(9)).join(" ");
    assert_eq!(words, "NAME READY REASON RULES AGE auditor True Applied 1");
    assert!(
        cluster.kubectl("explain ruleset.spec.rules.watches.via").contains("edge types to follow")
    );
    let [mut a, mut b] =
        ["a", "b"].map(|it| Worker::when_synced(&service, &format!("sets-{it}.auditor")));
    assert_eq!((a.woken(), b.woken()), (vec!["sets-a/web".into()], vec!["sets-b/web".into()]));
    cluster.apply(&secret("sets-a", "web", "second"));
    assert_eq!(await_wake(&mut a), ["sets-a/web"]);
    assert_eq!(b.woken(), NOBODY);

    // A mistyped field reaches the service, which keeps the last good rules, across a restart too.
    let status = apply(cluster, &example("sets-a").replace("fields:", "feilds:"), "Stalled");
    let (ready, message) = (&status["conditions"][0], text(&status["conditions"][0]["message"]));
    assert!(ready["type"] == "Ready" && ready["status"] == "False" && status["rulesInForce"] == 1);
    assert!(message.contains("spec.rules[0]") && message.contains("mean `fields`"), "{message}");
    service.kill();
    cluster.kubectl("delete ruleset auditor -n sets-b");
    cluster.apply(&secret("sets-a", "web", "third"));
    service.restart();
    await_controllers(&service, &["sets-a.auditor"]);
    await_error(&service, "RuleSet sets-a/auditor", "feilds");
    assert_eq!(await_wake(&mut Worker::subscribe(&service, "sets-a.auditor")), ["sets-a/web"]);
    assert_eq!(status_writes(cluster) - writes, 3, "one for each generation");
    assert_eq!(
        apply(cluster, &example("sets-a"), "Ready")["conditions"].as_array().unwrap().len(),
        1
    );

    // A set that is in conflict takes over once the owner is gone.
    let rival = "{apiVersion: wakegraph.dev/v1alpha1, kind: ClusterRuleSet, metadata: {name: rival}, \
        spec: {rules: [{kind: Controller, name: sets-a.auditor, for: Secret}]}}";
    let rival = format!("---\n{rival}");
    let status = apply(cluster, &rival, "Stalled").to_string();
    assert!(status.contains("conflict with a rule from RuleSet sets-a/auditor"), "{status}");
    cluster.kubectl("delete ruleset auditor -n sets-a");
    apply(cluster, &rival, "Ready");
    assert_eq!(service.get("/v1/controllers/sets-a.auditor")["for"], "Secret");
    assert_eq!(refusals(cluster, ACCOUNT), NOBODY);

    // A list that is forbidden removes nothing.
    service.kill();
    grant(cluster, ACCOUNT, "[]", &[flags[0], flags[1], "--no-rulesets"]);
    let rights = format!("auth can-i --list --as system:serviceaccount:default:{ACCOUNT}");
    eventually("the right is gone", || {
        (!cluster.kubectl(&rights).contains("rulesets")).then_some(())
    });
    service.restart();
    await_error(&service, "ClusterRuleSet *", "cannot list: 403");
    await_controllers(&service, &["sets-a.auditor"]);

    // Nothing says that the sets are gone but the absence of their kind.
    service.kill();
    drop(crds);
    service.restart();
    await_controllers(&service, &[]);
}

#[test]
#[ignore = "needs a Kubernetes API server; .ci/run runs it"]
fn a_tenant_patches_only_its_own_and_a_forgotten_cluster_takes_its_sets_along() {
    let turn = Turn::take();
    let cluster = turn.first();
    let _crds = Installed::new(cluster);
    cluster.apply(&(apps("sets-own", &["web"]) + &apps("sets-other", &["web"])));
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("east.yaml");
    fs::copy(cluster.kubeconfig(), &file).unwrap();
    let flags = ["--kubeconfig-dir", folder.path().to_str().unwrap(), "--minimal", "--allow-nudge"];
    let service = Service::start_with(&flags, &[]);
    let greedy = "---\n{apiVersion: wakegraph.dev/v1alpha1, kind: RuleSet, metadata: {name: greedy, \
        namespace: sets-own}, spec: {rules: [{kind: Controller, name: all, for: Deployment, \
        backfill: true, nudge: {annotations: {example.com/seen: '{token}'}}}]}}";
    apply(cluster, greedy, "Ready");
    let is_patched = |namespace: &str| {
        cluster
            .kubectl(&format!("get deployment web -n {namespace} -o json"))
            .contains("example.com/seen")
    };
    eventually("its own is patched", || is_patched("sets-own").then_some(()));
    await_blind(&service, "sets-own.all", &[]);
    eventually("nothing waits", || {
        is_idle(&service.get("/v1/controllers/sets-own.all")).then_some(())
    });
    assert!(!is_patched("sets-other"));

    fs::remove_file(file).unwrap();
    eventually("the cluster is let go", || {
        service.get("/v1/status")["clusters"].as_array().unwrap().is_empty().then_some(())
    });
    await_controllers(&service, &["sets-own.all"]);
    output_of(&["delete", "cluster", "east", "--server", service.url()]);
    await_controllers(&service, &[]);
}
