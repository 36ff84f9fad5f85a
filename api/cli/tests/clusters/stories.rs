//! Bugs that real operators shipped, with the rules of `docs/cookbook`.

use std::fs;

use serde_json::{Value, json};

use crate::mirror::await_mirror;
use crate::shared::{Turn, namespace, secret, serve};
use crate::support::cluster::Cluster;
use crate::support::{Service, doc};
use crate::worker::{NOBODY, Worker};

fn rules_of(recipe: &str) -> String {
    let text = fs::read_to_string(doc(&format!("cookbook/{recipe}.yaml"))).unwrap();
    serde_saphyr::from_str::<Value>(&text).unwrap()["rules"].to_string()
}

/// A service that watches some namespaces of one cluster, which it creates.
struct Stage<'a> {
    cluster: &'a Cluster,
    service: Service,
}

impl<'a> Stage<'a> {
    fn new(cluster: &'a Cluster, rules: &str, namespaces: &[&str]) -> Self {
        cluster.apply(&namespaces.iter().map(|name| namespace(name)).collect::<String>());
        let flags =
            format!("--kubeconfig {} --minimal -n {}", cluster.kubeconfig(), namespaces.join(","));
        Self { cluster, service: serve(rules, &flags) }
    }

    fn worker(&self, controller: &str) -> Worker {
        Worker::when_synced(&self.service, controller)
    }

    /// Applies objects, and waits until the service has judged them.
    #[track_caller]
    fn apply(&self, objects: &[Value]) {
        self.cluster.apply(&objects.iter().map(Value::to_string).collect::<String>());
        await_mirror(&self.service, "default", self.cluster);
    }
}

/// An object called `[NAMESPACE/]NAME`, with more fields.
fn object(api_version: &str, kind: &str, name: &str, mut fields: Value) -> Value {
    let (namespace, name) = name.split_once('/').unwrap_or(("", name));
    (fields["apiVersion"], fields["kind"]) = (json!(api_version), json!(kind));
    fields["metadata"]["namespace"] = json!(namespace);
    fields["metadata"]["name"] = json!(name);
    fields
}

fn service(name: &str, selector: Value) -> Value {
    object("v1", "Service", name, json!({"spec": {"ports": [{"port": 80}], "selector": selector}}))
}

#[test]
#[ignore = "needs a Kubernetes API server; .ci/run runs it"]
fn endpoints_that_come_before_their_service_are_woken_when_it_comes() {
    let turn = Turn::take();
    let stage =
        Stage::new(turn.first(), &rules_of("endpoints-before-service"), &["early", "other"]);
    let mut syncer = stage.worker("syncer");

    let subsets = json!({"subsets": [{"addresses": [{"ip": "192.0.2.10"}]}]});
    stage.apply(&[object("v1", "Endpoints", "early/db", subsets)]);
    assert_eq!(syncer.woken(), ["early/db"]);
    stage.apply(&[service("other/db", json!({})), service("early/cache", json!({}))]);
    assert_eq!(syncer.woken(), NOBODY);

    stage.apply(&[service("early/db", json!({}))]);
    assert_eq!(syncer.woken(), ["early/db"]);
    stage.apply(&[service("early/db", json!({"app": "db"}))]);
    assert_eq!(syncer.woken(), ["early/db"]);
    stage.apply(&[service("early/db", json!({"app": "db-next"}))]);
    assert_eq!(syncer.woken(), NOBODY);
}

#[test]
#[ignore = "needs a Kubernetes API server; .ci/run runs it"]
fn every_service_is_woken_when_a_new_member_cluster_turns_ready() {
    const API: &str = "federation.example.com/v1beta1";
    let member = |name: &str, ready: &str, probed: &str| {
        let condition = json!({"type": "Ready", "status": ready, "lastProbeTime": probed});
        object(API, "Cluster", name, json!({"status": {"conditions": [condition]}}))
    };
    let turn = Turn::take();
    turn.first().define(API, "Cluster", "clusters", false);
    // The group of a CRD must have a dot in it.
    let rules =
        rules_of("new-cluster-gets-services").replace(".federation", ".federation.example.com");
    let mut stage = Stage::new(turn.first(), &rules, &["blog", "shop"]);
    let mut federate = stage.worker("federate");
    let services = ["blog/api", "shop/web"];

    stage.apply(&services.map(|name| service(name, json!({}))));
    assert_eq!(federate.woken(), services);
    stage.apply(&[member("east", "False", "10:00:00")]);
    assert_eq!(federate.woken(), NOBODY);
    stage.apply(&[member("east", "True", "10:00:40")]);
    assert_eq!(federate.woken(), services);
    stage.apply(&[member("east", "True", "10:01:20")]);
    assert_eq!(federate.woken(), NOBODY);

    stage.apply(&[member("west", "True", "10:02:00")]);
    stage.service.restart();
    assert_eq!(stage.worker("federate").woken(), services);
}

#[test]
#[ignore = "needs a Kubernetes API server; .ci/run runs it"]
fn a_waiting_claim_is_woken_when_its_pool_gets_room() {
    const API: &str = "ipam.cluster.x-k8s.io/v1beta1";
    const LOCAL: &str = "InClusterIPPool";
    const GLOBAL: &str = "GlobalInClusterIPPool";
    let pool = |kind: &str, name: &str, free: u32| {
        object(API, kind, name, json!({"status": {"ipAddresses": {"free": free}}}))
    };
    let claim = |name: &str, kind: &str, status: Value| {
        let pool = json!({"apiGroup": "ipam.cluster.x-k8s.io", "kind": kind, "name": "nodes"});
        object(API, "IPAddressClaim", name, json!({"spec": {"poolRef": pool}, "status": status}))
    };
    let turn = Turn::take();
    turn.first().define(API, "IPAddressClaim", "ipaddressclaims", true);
    turn.first().define(API, LOCAL, "inclusterippools", true);
    turn.first().define(API, GLOBAL, "globalinclusterippools", false);
    let stage = Stage::new(turn.first(), &rules_of("pool-capacity-freed"), &["lab"]);
    let mut ipam = stage.worker("ipam");

    stage.apply(&[
        pool(LOCAL, "lab/nodes", 0),
        pool(GLOBAL, "nodes", 0),
        claim("lab/waiting", LOCAL, json!({})),
        claim("lab/bound", LOCAL, json!({"addressRef": {"name": "bound"}})),
        claim("lab/global", GLOBAL, json!({})),
    ]);
    assert_eq!(ipam.woken(), ["lab/bound", "lab/global", "lab/waiting"]);
    stage.apply(&[pool(LOCAL, "lab/nodes", 1)]);
    assert_eq!(ipam.woken(), ["lab/waiting"]);
    stage.apply(&[5, 4, 0].map(|free| pool(LOCAL, "lab/nodes", free)));
    assert_eq!(ipam.woken(), NOBODY);
    stage.apply(&[pool(GLOBAL, "nodes", 1)]);
    assert_eq!(ipam.woken(), ["lab/global"]);
}

#[test]
#[ignore = "needs a Kubernetes API server; .ci/run runs it"]
fn a_secret_is_woken_when_its_replica_is_deleted_on_another_cluster() {
    let labelled = |name: &str, label: &str, value: &str| {
        let labels = json!({format!("multicluster.odf.openshift.io/{label}"): value});
        object("v1", "Secret", name, json!({"metadata": {"labels": labels}})).to_string()
    };
    let turn = Turn::take();
    let (hub, east) = (turn.first(), turn.second());
    hub.apply(&(namespace("east") + &namespace("west")));
    east.apply(&namespace("storage"));
    let clusters =
        format!("--kubeconfig hub={} --kubeconfig east={}", hub.kubeconfig(), east.kubeconfig());
    let service =
        serve(&rules_of("replica-deleted-on-other-cluster"), &format!("{clusters} --minimal"));
    let settle =
        || [("hub", hub), ("east", east)].map(|(name, it)| await_mirror(&service, name, it));
    let [mut to_spoke, mut to_hub] =
        ["to-spoke", "to-hub"].map(|it| Worker::when_synced(&service, it));

    hub.apply(&["east/peer", "west/peer"].map(|it| labelled(it, "secret-type", "GREEN")).concat());
    settle();
    assert_eq!(to_spoke.woken(), ["east/peer@hub", "west/peer@hub"]);
    east.apply(&labelled("storage/peer", "created-by", "tokenexchange"));
    settle();
    assert_eq!(to_spoke.woken(), NOBODY);
    east.kubectl("delete secret peer -n storage");
    settle();
    assert_eq!(to_spoke.woken(), ["east/peer@hub"]);

    // The other way, the replica's name is a hash, so the worker reports it.
    let original = ["storage/cluster-peer-token@east"];
    east.apply(&secret("storage", "cluster-peer-token", "one"));
    hub.apply(&secret("east", "c41f9a07be", "one"));
    settle();
    let version = &hub.get_json("get secret c41f9a07be -n east")["metadata"]["resourceVersion"];
    let replica = json!({
        "kind": "Secret", "cluster": "hub", "namespace": "east", "name": "c41f9a07be",
        "resourceVersion": version,
    });
    assert_eq!(to_hub.woken_reporting(&json!([replica])), original);
    hub.kubectl("delete secret c41f9a07be -n east");
    settle();
    assert_eq!(to_hub.woken(), original);
    assert_eq!(to_spoke.woken(), NOBODY);
}

#[test]
#[ignore = "needs a Kubernetes API server; .ci/run runs it"]
fn the_machines_of_a_cluster_are_woken_when_it_is_unpaused() {
    const API: &str = "cluster.x-k8s.io/v1beta1";
    let alpha = |mut fields: Value| {
        fields["spec"]["topology"] = json!({"class": "small"});
        object(API, "Cluster", "fleet/alpha", fields)
    };
    let member = |kind: &str, name: &str, cluster: &str, owners: Value| {
        let labels = json!({"cluster.x-k8s.io/cluster-name": cluster});
        object(API, kind, name, json!({"metadata": {"labels": labels, "ownerReferences": owners}}))
    };
    let turn = Turn::take();
    for kind in ["Cluster", "MachineDeployment", "MachineSet"] {
        turn.first().define(API, kind, &format!("{}s", kind.to_lowercase()), true);
    }
    let stage = Stage::new(turn.first(), &rules_of("cluster-unpaused"), &["fleet"]);
    let mut workers =
        ["deployments", "sets", "deployment-cleanup", "set-cleanup"].map(|it| stage.worker(it));
    let mut woken = || workers.each_mut().map(|worker| worker.woken().join(" "));

    let owner =
        json!([{"apiVersion": API, "kind": "MachineDeployment", "name": "workers", "uid": "1"}]);
    stage.apply(&[
        member("MachineDeployment", "fleet/workers", "alpha", json!([])),
        member("MachineDeployment", "fleet/others", "beta", json!([])),
        member("MachineSet", "fleet/workers-a", "alpha", owner),
    ]);
    woken();
    stage.apply(&[alpha(json!({"spec": {"paused": true}}))]);
    assert_eq!(woken(), ["", "", "fleet/workers", "fleet/workers-a"]);
    stage.apply(&[alpha(json!({}))]);
    assert_eq!(woken(), ["fleet/workers", "fleet/workers-a", "", ""]);
    stage.apply(&[alpha(json!({"status": {"phase": "Provisioned"}}))]);
    assert_eq!(woken(), ["", "", "", ""]);
    stage.apply(&[alpha(json!({"metadata": {"finalizers": ["cluster.x-k8s.io/cluster"]}}))]);
    assert_eq!(woken(), ["", "", "fleet/workers", "fleet/workers-a"]);
}
