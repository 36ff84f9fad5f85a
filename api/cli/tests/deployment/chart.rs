//! The Helm chart, installed on a real API server.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::manifests::controllers;
use crate::pages::blocks;
use crate::pod::{Container, data_of, decode, items, text};
use crate::support::{BINARY, doc, eventually};
use crate::{CLUSTER, Finally, in_repository, stdout_of};

const ACCOUNT: &str = "system:serviceaccount:chart:graph-wakegraph";

const RULE_SET: &str = "
apiVersion: wakegraph.dev/v1alpha1
kind: RuleSet
metadata: {name: team, namespace: chart}
spec:
  rules: [{kind: Controller, name: team, for: Deployment, watches: [{via: k8s.deployment-secret}]}]
";

const APP: &str = r#"
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: chart, annotations: {reloader.stakater.com/auto: "true"}}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: web, image: web, envFrom: [{configMapRef: {name: web}}]}]
"#;

/// Helm with these space-separated words, in which `CHART` is the chart.
fn helm(words: &str) -> Command {
    let (mut command, chart) = (Command::new("helm"), in_repository("api/chart"));
    command.args(["--kubeconfig", &CLUSTER.kubeconfig(), "--namespace", "chart"]);
    command
        .args(words.split(' ').map(|it| if it == "CHART" { chart.to_str().unwrap() } else { it }));
    command
}

#[test]
fn the_chart_has_the_programs_version_and_alerts() {
    let read = |name| fs::read_to_string(in_repository(name)).unwrap();
    let chart: Value = serde_saphyr::from_str(&read("api/chart/Chart.yaml")).unwrap();
    assert_eq!([&chart["version"], &chart["appVersion"]], [env!("CARGO_PKG_VERSION"); 2]);
    let alerts = read("api/chart/files/alerts.yaml");
    assert!(alerts == read("docs/alerts.yaml"), "run docs/deploy/generate");
}

#[test]
#[ignore = "needs Helm; .ci/run runs it"]
fn the_bases_are_what_the_chart_gives() {
    let home = tempfile::tempdir().unwrap();
    for part in ["docs/deploy", "docs/alerts.yaml", "api/chart"] {
        let copy = home.path().join(part);
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        stdout_of(Command::new("cp").arg("-r").args([in_repository(part), copy]));
    }
    let path = std::env::var_os("PATH").unwrap();
    let ours = Path::new(BINARY).parent().map(Path::to_owned);
    let path = std::env::join_paths(ours.into_iter().chain(std::env::split_paths(&path))).unwrap();
    let mut generate = Command::new(home.path().join("docs/deploy/generate"));
    stdout_of(generate.env("PATH", path).env("KUBECONFIG", home.path().join("none")));
    let mut compare = Command::new("diff");
    compare.arg("-r").args([doc("deploy"), home.path().join("docs/deploy")]);
    let ended = compare.output().unwrap();
    let difference = String::from_utf8_lossy(&ended.stdout);
    assert!(ended.status.success(), "run docs/deploy/generate\n{difference}");
}

#[test]
#[ignore = "needs a Kubernetes API server and Helm; .ci/run runs it"]
fn the_chart_lints_and_names_the_mistake_in_its_values() {
    for values in [
        "tls.enabled=true",
        "tls.enabled=false,postgres.secret=db,rbac.allKinds=false",
        "tls.issuerRef.name=ca,serviceMonitor.enabled=true,alerts.enabled=true,restart.enabled=true",
    ] {
        stdout_of(&mut helm(&format!("lint --strict CHART --set {values}")));
    }
    for (values, cause) in [
        ("restart.enable=true", "enable"),
        ("auth.kubernetes=false", "nobody could get in"),
        ("clusters.from={argo-cd}", "clusters.namespaces"),
        ("clusters.from={flux},clusters.namespaces={a}", "cluster-api"),
        (
            "rules[0].kind=Controller,rules[0].name=a,rules[0].restart.concurrency=1",
            "restart.enabled",
        ),
    ] {
        let ended = helm(&format!("template graph CHART --set {values}")).output().unwrap();
        let said = String::from_utf8_lossy(&ended.stderr);
        assert!(!ended.status.success() && said.contains(cause), "{values}: {said}");
    }
}

#[test]
#[ignore = "needs a Kubernetes API server and Helm; .ci/run runs it"]
fn a_rendering_cannot_replace_the_ca_and_deletes_the_last_rule() {
    let rendered = stdout_of(&mut helm("template graph CHART"));
    assert_eq!(rendered.matches("\nimmutable: true\n").count(), 2, "{rendered}");
    assert!(rendered.contains("WAKEGRAPH_RULES"), "{rendered}");
}

#[test]
#[ignore = "needs a Kubernetes API server and Helm; .ci/run runs it"]
fn the_installed_chart_runs_in_cluster_with_no_403_and_writes_only_what_its_values_allow() {
    let _controllers = controllers("statefulset");
    CLUSTER.kubectl("create namespace chart");
    CLUSTER.kubectl("label namespace chart pod-security.kubernetes.io/enforce=restricted");
    // No pack knows this kind, so only the right to list every kind covers it.
    CLUSTER.define("chart.example.com/v1", "Widget", "widgets", true);
    stdout_of(&mut helm("install graph CHART"));
    let _uninstall = Finally(|| {
        CLUSTER.kubectl("delete crd widgets.chart.example.com");
        stdout_of(&mut helm("uninstall graph"));
    });
    let first = pod(&Value::Null);
    let container = Container::run(&first);
    assert!(container.url().starts_with("https://"));

    let admin = caller("ops", "clusterrolebinding", "admin");
    container.await_sync(&admin);
    let viewer = caller("team", "rolebinding", "view");
    let question = "dependents secret/graph-wakegraph-tls -n chart";
    assert!(stdout_of(&mut container.client(&viewer, question)).contains("graph-wakegraph-0"));
    let for_the_api_server = CLUSTER.kubectl("-n chart create token ops");
    for (token, words) in [(&viewer, "backup graph.backup"), (&for_the_api_server, question)] {
        assert!(!container.client(token, words).output().unwrap().status.success(), "{words}");
    }
    CLUSTER.apply(RULE_SET);
    CLUSTER.kubectl("-n chart wait ruleset/team --for=condition=Ready --timeout=60s");
    let defaults = ["create subjectaccessreviews", "create tokenreviews", "patch rulesets/status"];
    assert_eq!(writes(), defaults);
    drop(container);

    // The manual's values, with the Prometheus operator's kinds.
    CLUSTER.define("monitoring.coreos.com/v1", "ServiceMonitor", "servicemonitors", true);
    CLUSTER.define("monitoring.coreos.com/v1", "PrometheusRule", "prometheusrules", true);
    let home = tempfile::tempdir().unwrap();
    let manual = fs::read_to_string(doc("guides/production.md")).unwrap();
    let (_, values) = blocks(&manual).find(|(_, it)| it.starts_with("# values.yaml")).unwrap();
    fs::write(home.path().join("values.yaml"), values).unwrap();
    let certificate = data_of("chart", "secret", "graph-wakegraph-tls");
    stdout_of(helm("upgrade graph CHART -f").arg(home.path().join("values.yaml")));
    assert!(data_of("chart", "secret", "graph-wakegraph-tls") == certificate);
    let container = Container::run(&pod(&first));

    let monitor = CLUSTER.get_json("-n chart get servicemonitor graph-wakegraph");
    let credentials = &monitor["spec"]["endpoints"][0]["authorization"]["credentials"];
    let secret = data_of("chart", "secret", text(&credentials["name"]));
    container.await_sync(&decode(&secret[text(&credentials["key"])]));
    CLUSTER.apply(APP);
    let mut changes = 0;
    eventually("the Deployment is restarted", || {
        // The first look only stores what it reads, so it takes a change after that.
        changes += 1;
        let metadata = json!({"namespace": "chart", "name": "web"});
        let data = json!({"n": changes.to_string()});
        let map =
            json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data});
        CLUSTER.apply(&map.to_string());
        std::thread::sleep(std::time::Duration::from_secs(7));
        (CLUSTER.get_json("-n chart get deployment web")["metadata"]["generation"] != 1)
            .then_some(())
    });
    assert!(writes().contains(&"patch deployments".to_owned()));
}

/// The StatefulSet's Pod, once it is another than `former`.
fn pod(former: &Value) -> Value {
    eventually("the Pod is admitted", || {
        let pods = CLUSTER.get_json("-n chart get pods -l app.kubernetes.io/name=graph-wakegraph");
        let is_new = |it: &&Value| it["metadata"]["uid"] != former["metadata"]["uid"];
        items(&pods["items"]).iter().find(is_new).cloned()
    })
}

/// The token of a new ServiceAccount that is bound to one of the chart's roles.
fn caller(name: &str, binding: &str, role: &str) -> String {
    CLUSTER.kubectl(&format!("-n chart create serviceaccount {name}"));
    let grant = format!("--clusterrole graph-wakegraph-{role} --serviceaccount chart:{name}");
    CLUSTER.kubectl(&format!("-n chart create {binding} {name} {grant}"));
    CLUSTER.kubectl(&format!("-n chart create token {name} --audience wakegraph"))
}

/// Each sort of write that the service has made. None of its requests may have been forbidden.
fn writes() -> Vec<String> {
    let mut writes = BTreeSet::new();
    for event in CLUSTER.audit().iter().filter(|it| it["user"]["username"] == ACCOUNT) {
        assert_ne!(event["responseStatus"]["code"], 403, "{event}");
        let (verb, object) = (text(&event["verb"]), &event["objectRef"]);
        if !["get", "list", "watch"].contains(&verb) {
            let part = object["subresource"].as_str().map(|it| format!("/{it}"));
            writes.insert(format!(
                "{verb} {}{}",
                text(&object["resource"]),
                part.unwrap_or_default()
            ));
        }
    }
    Vec::from_iter(writes)
}
