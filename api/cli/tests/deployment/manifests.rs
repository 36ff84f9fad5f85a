//! The Kustomize bases, on a real API server with the real controllers of workloads.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::pages::blocks;
use crate::pod::{Container, items, text};
use crate::support::{Api, doc, eventually, output_of};
use crate::terminal::Terminal;
use crate::{CLUSTER, Finally, KUBE_BIN, in_repository, stdout_of};

#[test]
fn the_role_is_what_rbac_prints() {
    for copy in ["docs/deploy/common/role.yaml", "api/chart/files/role.yaml"] {
        let role = fs::read_to_string(in_repository(copy)).unwrap();
        assert_eq!(role, output_of(&["rbac"]), "run docs/deploy/generate");
    }
}

#[test]
#[ignore = "needs a Kubernetes API server; .ci/run runs it"]
fn the_replica_on_a_volume_syncs_as_its_service_account_and_is_replaced_by_an_update() {
    let _controllers = controllers("statefulset");
    apply(&doc("deploy/volume"));
    let pod = eventually("the Pod is admitted", || pods("StatefulSet").pop());
    syncs(&pod);

    // It is not ready, as after a mistake in an earlier update.
    CLUSTER.kubectl("-n wakegraph rollout restart statefulset/wakegraph");
    eventually("the Pod is replaced", || {
        pods("StatefulSet").pop().filter(|new| new["metadata"]["uid"] != pod["metadata"]["uid"])
    });
}

#[test]
#[ignore = "needs a Kubernetes API server and PostgreSQL; .ci/run runs it"]
fn the_replicas_on_postgresql_sync_and_neither_an_update_nor_a_drain_waits_for_the_standby() {
    let _controllers = controllers("deployment,replicaset,disruption");
    apply(&doc("deploy/postgres"));
    let old = elect(&[]);

    // The overlay adds rules, and so starts an update.
    apply(&doc("deploy/overlay"));
    let new = elect(&old);
    let mut terminal = Terminal::open(Some(&KUBE_BIN));
    terminal.save(".kube/config", &fs::read_to_string(CLUSTER.kubeconfig()).unwrap());
    for wait in commands("guides/production.md", " wait deployment/") {
        terminal.run(&wait, &["deployment.apps/wakegraph condition met"]);
    }
    CLUSTER.kubectl("-n wakegraph delete --ignore-not-found secret wakegraph-tokens");
    for command in commands("guides/production.md", "apply -k") {
        terminal.run(&command, &["…"]);
    }

    let database = tempfile::tempdir().unwrap();
    let postgres = |action: &str| {
        let mut command = Command::new(in_repository(".ci/local-postgres"));
        stdout_of(command.arg(action).arg(database.path()))
    };
    let _stop = Finally(|| drop(postgres("stop")));
    let url = postgres("up");
    let (login, host) = url.trim().split_once('@').unwrap();
    let (user, password) = login.rsplit_once(':').unwrap();
    secret("wakegraph-database", json!({"url": format!("{user}@{host}"), "password": password}));
    terminal.save("password", password);
    terminal.run(&format!("DATABASE='{user}@{host}'"), &[]);
    let serve = commands("guides/recovery.md", "--store ").remove(0);
    terminal.run(&format!("{serve} &"), &["listening on http://127.0.0.1:7420", "…"]);
    terminal.run("wakegraph status", &["0 objects…", "…"]);
    terminal.run("kill $! && wait $!", &["…"]);

    let leader = syncs(&new[0]);
    let standby = Container::run(&new[1]);
    assert_eq!([standby.probe("liveness"), standby.probe("readiness")], [200, 503]);
    drop(leader);
    eventually("the standby leads", || (standby.probe("readiness") == 200).then_some(()));

    for pod in &new {
        let name = text(&pod["metadata"]["name"]);
        let body =
            json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}});
        let path = format!("/api/v1/namespaces/wakegraph/pods/{name}/eviction");
        CLUSTER.kubectl_with(&format!("create --raw {path} -f -"), &body.to_string());
    }
    elect(&new);
}

/// The lines of a page's first block that has `phrase`.
fn commands(page: &str, phrase: &str) -> Vec<String> {
    let page = fs::read_to_string(doc(page)).unwrap();
    let (_, block) = blocks(&page).find(|(_, block)| block.contains(phrase)).unwrap();
    block.lines().map(str::to_owned).collect()
}

/// Runs these controllers of Kubernetes until it is dropped.
pub(crate) fn controllers(names: &str) -> Finally<impl FnMut() + use<>> {
    let mut manager = Command::new(KUBE_BIN.join("kube-controller-manager"))
        .env_clear()
        .args(["--kubeconfig", &CLUSTER.kubeconfig(), "--controllers", names])
        .args(["--secure-port=0", "--leader-elect=false"])
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    Finally(move || {
        let _ = manager.kill();
        let _ = manager.wait();
    })
}

/// Unknown fields are errors, and so are the warnings of Pod Security.
fn apply(dir: &Path) {
    CLUSTER.kubectl(&format!("apply --validate=strict --warnings-as-errors -k {}", dir.display()));
    let labels = &CLUSTER.get_json("get namespace wakegraph")["metadata"]["labels"];
    assert_eq!(labels["pod-security.kubernetes.io/enforce"], "restricted");
}

fn secret(name: &str, data: Value) {
    let metadata = json!({"namespace": "wakegraph", "name": name});
    let secret =
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data});
    CLUSTER.apply(&secret.to_string());
}

/// The Pods that the Service selects and that have an owner of this kind.
fn pods(owner: &str) -> Vec<Value> {
    let service = CLUSTER.get_json("-n wakegraph get service wakegraph");
    let labels = service["spec"]["selector"].as_object().unwrap().iter();
    let labels: Vec<_> = labels.map(|(key, value)| format!("{key}={}", text(value))).collect();
    let list = CLUSTER.get_json(&format!("-n wakegraph get pods -l {}", labels.join(",")));
    let owned = |pod: &&Value| pod["metadata"]["ownerReferences"][0]["kind"] == owner;
    items(&list["items"]).iter().filter(owned).cloned().collect()
}

/// Waits until two Pods have replaced all `former` ones, for no new one can be ready before that.
/// Then it plays the kubelet: both run, and only the first is ready.
fn elect(former: &[Value]) -> Vec<Value> {
    let is_new =
        |pod: &Value| former.iter().all(|it| it["metadata"]["uid"] != pod["metadata"]["uid"]);
    let pods = eventually("two new Pods are the only ones", || {
        Some(pods("ReplicaSet")).filter(|pods| pods.len() == 2 && pods.iter().all(is_new))
    });
    for (pod, ready) in pods.iter().zip(["True", "False"]) {
        let status =
            json!({"phase": "Running", "conditions": [{"type": "Ready", "status": ready}]});
        let (name, patch) = (text(&pod["metadata"]["name"]), json!({"status": status}));
        CLUSTER.kubectl(&format!("-n wakegraph patch pod {name} --subresource=status -p {patch}"));
    }
    eventually("the Deployment counts the leader", || {
        let status = &CLUSTER.get_json("-n wakegraph get deployment wakegraph")["status"];
        (status["availableReplicas"] == 1 && status["updatedReplicas"] == 2).then_some(())
    });
    pods
}

/// Runs the Pod's container until every watch is in sync, and takes a backup.
fn syncs(pod: &Value) -> Container {
    let home = tempfile::tempdir().unwrap();
    let tokens = home.path().join("tokens");
    let token = output_of(&["token", "ops", "admin", "--append", tokens.to_str().unwrap()]);
    secret("wakegraph-tokens", json!({"tokens": fs::read_to_string(tokens).unwrap()}));

    let container = Container::run(pod);
    container.await_sync(&token);
    let stranger = Api::new(container.url().to_owned());
    assert_eq!(stranger.send(reqwest::Method::GET, "/v1/status", "").unwrap().status, 401);
    let ask = |words| stdout_of(&mut container.client(&token, words));
    let dependents = ask("dependents secret/wakegraph-tokens -n wakegraph");
    assert!(dependents.contains(text(&pod["metadata"]["name"])));
    ask("backup graph.backup");
    container
}
