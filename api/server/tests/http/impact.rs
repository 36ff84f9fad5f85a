//! What a change would do.

use serde_json::{Value, json};

use crate::harness::{Server, each, sample};

const RULES: &str = "
kind: Controller
name: reloader
for: Deployment
self: {fields: metadata.generation}
backfill: false
watches: [{via: k8s.deployment-secret, fields: data}, {via: k8s.deployment-configmap}]
";

async fn shop(file: &str) -> Server {
    let server = Server::start().await;
    server.post("/v1/events", sample(file)).await;
    server.post("/v1/rules", RULES).await;
    server
}

/// The manifest in `app.yaml` that has this text, with that replaced.
fn edited(old: &str, new: &str) -> String {
    sample("app.yaml").split("\n---\n").find(|it| it.contains(old)).unwrap().replace(old, new)
}

#[tokio::test]
async fn deleting_the_sample_secret_names_its_deployment_and_its_cron_job_and_changes_nothing() {
    let server = shop("watch.ndjson").await;
    let before = server.get("/v1/graph").await;
    let impact = server.get("/v1/objects/default/Secret/shop/db-credentials/impact").await;
    assert_eq!(each(&impact["changes"], "/type"), ["deleted"]);
    assert_eq!(each(&impact["wakes"], "/object/name"), ["web"]);
    assert_eq!(impact["wakes"][0]["causes"][0]["reason"], "leave");
    let field = |kind: &str, name: &str| {
        let mut broken = impact["broken"].as_array().unwrap().iter();
        let edge =
            broken.find(|it| it["from"]["kind"] == kind && it["from"]["name"] == name).unwrap();
        assert_eq!(edge["target"], "missing");
        edge["fields"].clone()
    };
    let env = "spec.template.spec.containers[0].env[0].valueFrom.secretKeyRef.name";
    assert_eq!(field("Deployment", "web"), json!([env]));
    let env_from = "spec.jobTemplate.spec.template.spec.containers[0].envFrom[0].secretRef.name";
    assert_eq!(field("CronJob", "backup"), json!([env_from]));
    assert_eq!(impact["removed"], json!([]));

    let cut = server.get("/v1/objects/default/Secret/shop/db-credentials/impact?limit=1").await;
    assert_eq!((each(&cut["broken"], "/type").len(), &cut["totals"]), (1, &impact["totals"]));
    assert_eq!(server.get("/v1/graph").await, before);
    assert_eq!(server.get("/v1/controllers/reloader").await["queue"]["ready"], 0);
    server.refuses(404, "GET /v1/objects/default/Secret/shop/typo/impact", "").await;
}

#[tokio::test]
async fn the_manifests_that_made_the_objects_change_none_of_them() {
    let server = shop("list.json").await;
    let impact = server.post("/v1/impact", sample("app.yaml")).await;
    let changes = impact["changes"].as_array().unwrap();
    let changed: Value = changes.iter().filter(|it| it["type"] != "unchanged").cloned().collect();
    // The List holds what is in the namespace, and not that itself.
    assert_eq!(each(&changed, "/object/kind"), ["Namespace"], "{changed:#}");
    assert_eq!(
        (changes.len(), &impact["totals"]),
        (22, &json!({"wakes": 0, "broken": 0, "removed": 0}))
    );
}

#[tokio::test]
async fn leaving_out_a_field_is_a_change_unless_it_has_its_default_or_others_set_it() {
    let server = Server::start().await;
    for (kind, stored, expected) in [
        ("v1, kind: Service", "type: ClusterIP, clusterIP: 10.0.0.7", "unchanged"),
        ("v1, kind: Service", "type: LoadBalancer", "updated"),
        ("batch/v1, kind: CronJob", "suspend: false", "unchanged"),
        ("batch/v1, kind: CronJob", "suspend: true", "updated"),
        ("apps/v1, kind: Deployment", "replicas: 5, strategy: {type: RollingUpdate}", "unchanged"),
        ("apps/v1, kind: Deployment", "strategy: {rollingUpdate: {maxSurge: 3}}", "updated"),
    ] {
        let object = |spec: &str| {
            let metadata = "{namespace: shop, name: it}";
            format!("{{apiVersion: {kind}, metadata: {metadata}, spec: {{given: 1, {spec}}}}}")
        };
        server.post("/v1/events", object(stored)).await;
        let impact = server.post("/v1/impact", object("")).await;
        assert_eq!(each(&impact["changes"], "/type"), [expected], "{stored}");
    }
}

#[tokio::test]
async fn an_edited_manifest_wakes_as_the_stored_object_would() {
    let server = shop("list.json").await;
    for (old, new, reason) in [
        ("dummy-1", "dummy-2", "update"),
        ("LOG_LEVEL: info, ", "", "update"),
        ("web:1.0.0", "web:1.0.1", "self"),
    ] {
        let impact = server.post("/v1/impact", edited(old, new)).await;
        assert_eq!(each(&impact["changes"], "/type"), ["updated"], "{old}");
        assert_eq!(each(&impact["wakes"], "/causes/0/reason"), [reason], "{old}");
    }
    // Neither the Secret's data nor the Deployment's generation changes with a label.
    for old in
        ["name: db-credentials, namespace: shop", "name: web, namespace: shop, labels: {app: web}"]
    {
        let new = format!("{old}, annotations: {{a: b}}");
        let impact = server.post("/v1/impact", edited(old, &new)).await;
        assert_eq!(
            (each(&impact["changes"], "/type"), &impact["wakes"]),
            (vec!["updated"], &json!([]))
        );
    }
}

#[tokio::test]
async fn a_new_reference_to_nothing_is_broken_unless_the_change_brings_its_target() {
    let server = shop("list.json").await;
    let renamed = edited("secret: {secretName: shop-tls}", "secret: {secretName: new-tls}");
    let impact = server.post("/v1/impact", &renamed).await;
    assert_eq!(each(&impact["broken"], "/to/name"), ["new-tls"]);
    assert_eq!(
        impact["broken"][0]["fields"],
        json!(["spec.template.spec.volumes[1].secret.secretName"])
    );
    assert_eq!(each(&impact["removed"], "/to/name"), ["shop-tls"]);

    let both =
        format!("{renamed}\n---\n{{apiVersion: v1, kind: Secret, metadata: {{name: new-tls}}}}");
    let impact = server.post("/v1/impact?namespace=shop", &both).await;
    assert_eq!(
        (each(&impact["changes"], "/type"), &impact["broken"]),
        (vec!["updated", "created"], &json!([]))
    );
    server.refuses(400, "POST /v1/impact?namespce=shop", &both).await;
    assert!(server.refuses(400, "POST /v1/impact", "kind: Pod").await.contains("line 1"));
}

#[tokio::test]
async fn a_selector_that_stops_matching_removes_edges() {
    let server = shop("list.json").await;
    let impact = server.post("/v1/impact", edited("  selector: {app: web}\n", "")).await;
    assert_eq!(each(&impact["removed"], "/type"), ["k8s.service-pod"; 2]);
}

#[tokio::test]
async fn a_custom_manifest_gets_a_namespace_only_if_its_kind_has_one_and_keeps_its_status() {
    let server = Server::start().await;
    let object = |kind: &str, metadata: Value| json!({"apiVersion": "x.io/v1", "kind": kind, "metadata": metadata});
    let mut pool = object("Pool", json!({"name": "a", "namespace": "lab", "uid": "1"}));
    pool["status"] = json!({"free": 1});
    server.post("/v1/events", json!([pool, object("Zone", json!({"name": "a"}))])).await;

    let manifests =
        json!([object("Pool", json!({"name": "a"})), object("Zone", json!({"name": "b"}))]);
    let changes = server.post("/v1/impact?namespace=lab", manifests).await["changes"].take();
    assert_eq!(each(&changes, "/type"), ["unchanged", "created"]);
    assert_eq!(each(&changes, "/object/namespace"), ["lab", ""]);
    for (uid, change) in [("1", "updated"), ("2", "replaced")] {
        let whole = object("Pool", json!({"name": "a", "namespace": "lab", "uid": uid}));
        assert_eq!(each(&server.post("/v1/impact", whole).await["changes"], "/type"), [change]);
    }
}

fn object(api: &str, kind: &str, namespace: &str, name: &str, mut fields: Value) -> Value {
    (fields["apiVersion"], fields["kind"]) = (api.into(), kind.into());
    fields["metadata"] = json!({"name": name, "namespace": namespace});
    fields
}

#[tokio::test]
async fn what_is_in_a_namespace_or_of_a_definitions_kind_goes_with_it() {
    let server = Server::start().await;
    let spec = json!({"spec": {"group": "x.io", "names": {"kind": "Part", "plural": "parts"}}});
    let claim = json!({"spec": {"claimRef": {"namespace": "a", "name": "data"}}});
    let namespace = object("v1", "Namespace", "", "a", json!({}));
    let objects = json!([
        namespace,
        object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", "parts.x.io", spec),
        object("x.io/v1", "Part", "a", "near", json!({})),
        object("x.io/v1", "Part", "b", "far", json!({})),
        object("v1", "PersistentVolumeClaim", "a", "data", json!({})),
        object("v1", "PersistentVolume", "", "disk", claim),
    ]);
    server.post("/v1/events", &objects).await;
    server.post("/v1/events?cluster=east", &objects).await;
    server
        .post("/v1/rules", "{kind: Controller, name: parts, for: Part.x.io, backfill: false}")
        .await;

    let impact = server.get("/v1/objects/default/Namespace/-/a/impact").await;
    assert_eq!(each(&impact["changes"], "/object/name"), ["a", "data", "near"]);
    assert_eq!(each(&impact["changes"], "/type"), ["deleted"; 3]);
    assert_eq!(each(&impact["wakes"], "/object/name"), ["near"]);
    assert_eq!(each(&impact["broken"], "/from/name"), ["disk"]);

    let recreated = json!([{"type": "DELETED", "object": namespace}, namespace, objects[2]]);
    let impact = server.post("/v1/impact", recreated).await;
    assert_eq!(each(&impact["changes"], "/object/name"), ["a", "near", "data"]);
    let impact = server.post("/v1/impact", namespace).await;
    assert_eq!(each(&impact["changes"], "/type"), ["unchanged"]);

    let impact = server.get("/v1/objects/east/CustomResourceDefinition/-/parts.x.io/impact").await;
    assert_eq!(each(&impact["changes"], "/object/name"), ["parts.x.io", "near", "far"]);
    assert_eq!(each(&impact["changes"], "/object/cluster"), ["east"; 3]);
    assert_eq!(server.objects().await, 12);
}

#[tokio::test]
async fn a_reference_to_a_key_that_would_be_absent_is_broken() {
    let server = Server::start().await;
    let secret = |keys: &[&str]| {
        let data: Value = keys.iter().map(|&key| (key, "MQ==")).collect();
        object("v1", "Secret", "a", "db", json!({"data": data}))
    };
    let pod = |name, spec| object("v1", "Pod", "a", name, json!({"spec": spec}));
    let env = |key: &str| {
        let variable = json!({"valueFrom": {"secretKeyRef": {"name": "db", "key": key}}});
        pod("env", json!({"containers": [{"env": [variable]}]}))
    };
    let items = json!({"secretName": "db", "items": [{"key": "user"}, {"key": "never"}]});
    let objects = json!([
        secret(&["password", "user", "spare"]),
        env("password"),
        pod("volume", json!({"volumes": [{"secret": items}]})),
    ]);
    server.post("/v1/events", objects).await;
    let broken = async |change: Value| {
        let impact = server.post("/v1/impact", change).await;
        let edges = impact["broken"].as_array().unwrap();
        assert_eq!(impact["totals"]["broken"], edges.len());
        edges
            .iter()
            .map(|it| json!([it["from"]["name"], it["keys"], it["optional"]]))
            .collect::<Value>()
    };

    assert_eq!(broken(secret(&["password", "user"])).await, json!([]));
    assert_eq!(broken(secret(&["pass", "user"])).await, json!([["env", ["password"], false]]));
    assert_eq!(broken(secret(&["password"])).await, json!([["volume", ["user"], false]]));
    assert_eq!(broken(env("typo")).await, json!([["env", ["typo"], false]]));
    assert_eq!(broken(json!([secret(&["pass", "user"]), env("pass")])).await, json!([]));

    let whole = json!({"containers": [{"envFrom": [{"secretRef": {"name": "db"}}]}]});
    server.post("/v1/events", pod("whole", whole)).await;
    assert_eq!(broken(secret(&["password", "user"])).await, json!([["whole", ["spare"], true]]));
}
