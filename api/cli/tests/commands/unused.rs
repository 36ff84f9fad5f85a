//! `wakegraph unused`. Each test adds one sort of user to a shop with three leftovers.

use std::fs;

use serde_json::{Value, json};

use crate::health::add;
use crate::queries::ask;
use crate::support::{Service, sample};

const LEFTOVERS: [&str; 3] =
    ["ConfigMap/bank/ledger", "ConfigMap/shop/leftover", "PersistentVolumeClaim/shop/leftover"];

fn shop(objects: &[(&str, &str)]) -> Service {
    let service = Service::start();
    service.post("/v1/events", fs::read(sample("shop-with-operators.yaml")).unwrap());
    if !objects.is_empty() {
        add(&service, objects);
    }
    service
}

/// The names that are listed besides the leftovers, each with its reason if it is unsure.
fn listed(service: &Service) -> Vec<String> {
    let unused = service.get("/v1/unused");
    let entries = ["items", "unsure"].into_iter().flat_map(|list| unused[list].as_array().unwrap());
    let entry = |it: &Value| {
        let words = [&it["object"]["name"], &it["reason"]].map(Value::as_str);
        Vec::from_iter(words.into_iter().flatten()).join(" ")
    };
    let mut entries = Vec::from_iter(entries.map(entry));
    entries.retain(|it| !["ledger", "leftover"].contains(&&**it));
    entries.sort();
    entries
}

const NOTHING: [&str; 0] = [];

#[test]
fn the_shop_has_three_leftovers_and_the_filters_narrow_them() {
    let service = shop(&[]);
    let ended = ask(&service, "unused");
    assert_eq!(ended.stderr, "");
    assert_eq!(ended.rows()[1..], LEFTOVERS);
    assert_eq!(ask(&service, "unused cm -n shop").rows()[1..], [LEFTOVERS[1]]);
    assert_eq!(ask(&service, "unused secrets").stderr, "No unused objects found.\n");
    assert_eq!(
        ask(&service, "unused -n bank -o json").json()["items"][0]["object"]["name"],
        "ledger"
    );
    assert_eq!(service.get("/v1/unused?limit=2")["truncated"], true);
    ask(&service, "unused pods").fails_with(&["whether a Pod is unused", "ConfigMap"]);
    ask(&service, "unused --cluster east").fails_with(&["knows no cluster"]);
}

#[test]
fn a_secret_that_only_custom_resources_name_is_used_and_its_namesake_elsewhere_is_not() {
    let service = shop(&[("Secret/bank/cloud-creds", "")]);
    assert_eq!(ask(&service, "unused secrets").rows()[1..], ["Secret/bank/cloud-creds"]);
}

#[test]
fn idle_workloads_and_old_replica_sets_are_users() {
    let pod = |name| {
        format!(
            "template: {{spec: {{volumes: [{{secret: {{secretName: {name}, optional: true}}}}], serviceAccountName: {name}}}}}"
        )
    };
    let service = shop(&[
        (
            "CronJob/report",
            &format!("spec: {{suspend: true, jobTemplate: {{spec: {{{}}}}}}}", pod("a")),
        ),
        ("Deployment/idle", &format!("spec: {{replicas: 0, {}}}", pod("b"))),
        ("ReplicaSet/old", &format!("spec: {{replicas: 0, {}}}", pod("c"))),
        ("Secret/a", ""),
        ("Secret/b", ""),
        ("Secret/c", ""),
        ("ServiceAccount/a", ""),
        ("ServiceAccount/nobody", ""),
    ]);
    assert_eq!(listed(&service), ["nobody"]);
}

#[test]
fn a_stateful_set_keeps_the_claims_of_replicas_that_it_does_not_run() {
    let service = shop(&[
        ("PersistentVolumeClaim/data-kafka-0", ""),
        ("PersistentVolumeClaim/data-kafka-7", ""),
        ("PersistentVolumeClaim/data-kafka-copy", ""),
        ("PersistentVolumeClaim/bank/data-kafka-1", ""),
        ("PersistentVolumeClaim/pg-2", ""),
    ]);
    assert_eq!(listed(&service), ["data-kafka-1", "data-kafka-copy", "pg-2 retained"]);
}

#[test]
fn an_earlier_version_of_what_an_updated_daemon_set_reads_is_kept_for_a_rollback() {
    let reading = |generation: u8, name: &str| {
        let volumes = format!("[{{name: v, configMap: {{name: {name}}}}}]");
        format!("generation: {generation}; spec: {{template: {{spec: {{volumes: {volumes}}}}}}}")
    };
    let service = shop(&[
        ("DaemonSet/updated", &reading(2, "rules-7hkt9f6d2m")),
        ("DaemonSet/new", &reading(1, "flags-v2")),
        ("ConfigMap/rules-g4c8b5ffdk", ""),
        ("ConfigMap/rules-copy", ""),
        ("ConfigMap/flags-v1", ""),
    ]);
    assert_eq!(listed(&service), ["flags-v1", "rules-copy", "rules-g4c8b5ffdk retained"]);
}

#[test]
fn a_claims_own_volume_and_events_are_no_users() {
    let bound = "annotations: {pv.kubernetes.io/bind-completed: 'yes'}, \
        finalizers: [kubernetes.io/pvc-protection]; spec: {volumeName: disk}";
    let service = shop(&[
        ("PersistentVolumeClaim/bound", bound),
        ("PersistentVolume/disk", "spec: {claimRef: {namespace: shop, name: bound}}"),
        ("Event/e", "involvedObject: {kind: PersistentVolumeClaim, namespace: shop, name: bound}"),
    ]);
    assert_eq!(listed(&service), ["bound"]);
}

#[test]
fn what_a_maker_an_owner_helm_or_kubernetes_manages_is_left_out() {
    let service = shop(&[
        ("Secret/le-account", ""),
        ("Secret/pg-app", ""),
        ("Secret/owned", "ownerReferences: [{apiVersion: x.io/v1, kind: Task, name: unseen}];"),
        ("ConfigMap/parent", ""),
        ("Pod/child", "ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: parent}];"),
        ("Secret/sh.helm.release.v1.shop.v1", "type: helm.sh/release.v1"),
        ("ConfigMap/sh.helm.release.v1.shop.v2", "labels: {owner: helm};"),
        ("ConfigMap/of-chart", "labels: {app.kubernetes.io/managed-by: Helm};"),
        ("ServiceAccount/ci", ""),
        (
            "Secret/token",
            "annotations: {kubernetes.io/service-account.name: ci}; \
             type: kubernetes.io/service-account-token",
        ),
        ("ServiceAccount/default", ""),
        ("ConfigMap/kube-root-ca.crt", ""),
        ("ConfigMap/lock", "annotations: {control-plane.alpha.kubernetes.io/leader: '{}'};"),
        ("ConfigMap/kube-system/kubeadm-config", ""),
        ("ConfigMap/going", "deletionTimestamp: noon;"),
    ]);
    assert_eq!(listed(&service), NOTHING);
}

#[test]
fn what_a_tool_may_find_by_its_metadata_is_listed_apart() {
    let service = shop(&[
        ("ConfigMap/dashboard", "labels: {grafana_dashboard: '1'};"),
        ("Secret/mirrored", "annotations: {mirror.example.com/to: all};"),
        ("Secret/typed", "type: cluster.x-k8s.io/secret"),
        ("Secret/kept", "finalizers: [x.io/keep];"),
        ("Secret/plain", "labels: {app: web}, annotations: {note: old}; type: kubernetes.io/tls"),
    ]);
    let expected = ["dashboard marked", "kept marked", "mirrored marked", "plain", "typed marked"];
    assert_eq!(listed(&service), expected);
    let ended = ask(&service, "unused");
    assert!(ended.stderr.contains("by its label grafana_dashboard"), "{}", ended.stderr);
    assert!(!ended.ok().contains("dashboard"));
}

#[test]
fn what_another_object_mentions_is_listed_apart() {
    let container = "args: [--default-ssl-certificate=shop/fallback]";
    let service = shop(&[
        (
            "Deployment/edge/proxy",
            &format!("spec: {{template: {{spec: {{containers: [{{{container}}}]}}}}}}"),
        ),
        ("Service/lb", "annotations: {cloud.example.com/certificate: annotated};"),
        ("Certificate.cert-manager.io/next", "spec: {fieldOfTomorrow: [{from: novel}]}"),
        ("Secret/fallback", ""),
        ("Secret/annotated", ""),
        ("Secret/novel", ""),
        ("Service/edge/other", "annotations: {cloud.example.com/certificate: distant};"),
        ("Secret/distant", ""),
        ("Secret/kafka", ""),
    ]);
    let expected =
        ["annotated mentioned", "distant", "fallback mentioned", "kafka", "novel mentioned"];
    assert_eq!(listed(&service), expected);
    assert_eq!(service.get("/v1/unused?search=fallback")["unsure"][0]["by"]["name"], "proxy");
}

#[test]
fn the_parameters_of_an_admission_policy_are_listed_apart() {
    let binding = "ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io/limits";
    let service =
        shop(&[(binding, "spec: {paramRef: {name: ceilings}}"), ("ConfigMap/ceilings", "")]);
    assert_eq!(listed(&service), ["ceilings mentioned"]);
}

#[test]
fn what_a_program_may_read_through_the_api_is_listed_apart() {
    let rule = |rest| format!("rules: [{{apiGroups: [''], verbs: [get], {rest}}}]");
    let binding = |role, namespace| {
        format!(
            "roleRef: {{{role}}}, subjects: [{{kind: ServiceAccount, name: app, namespace: {namespace}}}]"
        )
    };
    let service = shop(&[
        (
            "Role.rbac.authorization.k8s.io/one",
            &rule("resources: [configmaps], resourceNames: [named]"),
        ),
        ("ConfigMap/named", ""),
        ("Role.rbac.authorization.k8s.io/argo/all", &rule("resources: [configmaps]")),
        (
            "RoleBinding.rbac.authorization.k8s.io/argo/all",
            &binding("kind: Role, name: all", "argo"),
        ),
        ("ConfigMap/argo/settings", ""),
        ("Secret/argo/unreadable", ""),
        ("ClusterRole.rbac.authorization.k8s.io/all", &rule("resources: ['*']")),
        (
            "ClusterRoleBinding.rbac.authorization.k8s.io/all",
            &binding("kind: ClusterRole, name: all", "ops"),
        ),
        ("Secret/ops/ca", ""),
        ("ServiceAccount/ops/app", ""),
        (
            "RoleBinding.rbac.authorization.k8s.io/user",
            "subjects: [{kind: User, name: 'system:serviceaccount:shop:ci'}]",
        ),
        ("ServiceAccount/ci", ""),
    ]);
    let expected =
        ["app access", "ca access", "ci access", "named access", "settings access", "unreadable"];
    assert_eq!(listed(&service), expected);
}

#[test]
fn what_an_unsure_inference_names_is_listed_apart() {
    let service =
        shop(&[("Vault.x.io/main", "spec: {credentials: perhaps}"), ("Secret/perhaps", "")]);
    let spec = "{type: object, properties: {credentials: {type: string, description: The name of a Secret or a ConfigMap.}}}";
    let definition = format!(
        "spec: {{group: x.io, scope: Namespaced, names: {{kind: Vault, plural: vaults}}, versions: \
         [{{name: v1, served: true, storage: true, schema: {{openAPIV3Schema: \
         {{type: object, properties: {{spec: {spec}}}}}}}}}]}}"
    );
    add(&service, &[("CustomResourceDefinition.apiextensions.k8s.io/vaults.x.io", &definition)]);
    assert_eq!(listed(&service), ["perhaps mentioned"]);
    assert!(ask(&service, "unused").stderr.contains("a field that may be a reference"));
}

#[test]
fn a_reported_dependency_is_used() {
    let service = shop(&[("Secret/read", "")]);
    service.post("/v1/rules", "{kind: Controller, name: apps, for: Deployment}");
    assert_eq!(listed(&service), ["read"]);
    let object = json!({"group": "apps", "kind": "Deployment", "namespace": "shop", "name": "web"});
    let read = json!({"kind": "Secret", "namespace": "shop", "name": "read"});
    let report = json!({"object": object, "dependsOn": [read]});
    service.post("/v1/controllers/apps/dependencies", report.to_string());
    assert_eq!(listed(&service), NOTHING);
}

#[test]
fn a_kind_with_unknown_references_leaves_nothing_sure_until_its_schema_comes() {
    let service = shop(&[
        ("Mailer.post.example.com/out", "spec: {passwordSecretRef: {name: smtp}}"),
        ("Secret/smtp", ""),
    ]);
    let expected = ["ledger blind", "leftover blind", "leftover blind", "smtp mentioned"];
    assert_eq!(listed(&service), expected);
    let ended = ask(&service, "unused");
    assert!(ended.stderr.contains("unknown references in cluster default: Mailer"));
    assert_eq!(ended.ok(), "");

    service.post("/v1/events", fs::read(sample("mailers.yaml")).unwrap());
    assert_eq!(listed(&service), NOTHING);
}

#[test]
fn the_answer_is_whole_when_it_takes_many_slices() {
    let service = shop(&[]);
    let secrets =
        (0..3000).map(|n| crate::program::object("v1", "Secret", "many", &format!("s{n}")));
    let mut user = crate::program::object("v1", "Pod", "many", "user");
    let even = (0..3000).step_by(2).map(|n| json!({"name": format!("s{n}")}));
    user["spec"] = json!({"imagePullSecrets": Value::from_iter(even)});
    service.post("/v1/events", Value::from_iter(secrets.chain([user])).to_string());
    let rows = ask(&service, "unused -n many").rows().split_off(1);
    assert_eq!(rows.len(), 1500);
    assert!(rows.iter().all(|row| row.ends_with(['1', '3', '5', '7', '9'])));
}
