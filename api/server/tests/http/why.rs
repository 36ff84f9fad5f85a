//! Each obstacle that `why` can name.

use serde_json::{Value, json};
use wakegraph_protocol::{GroupKind, SourceState};

use crate::harness::{Server, config_map, each, items, pod, sample, secret};

const WEB: &str = "/v1/objects/default/Pod/shop/web/why";

/// Pod `web` mounts Secret `db`, and a worker polls the controller `pods`, which has these `fields`.
async fn shop(edge_types: &str, fields: &str) -> Server {
    let server = Server::start().await;
    let mut web = pod("web", "db");
    web["metadata"]["annotations"] = json!({"uses": "db"});
    server.post("/v1/events", json!([web, secret("db", 1), secret("other", 1)])).await;
    let rules = format!("{edge_types}\n---\n{{kind: Controller, name: pods, {fields}}}");
    server.post("/v1/rules", rules).await;
    server.lease("").await;
    server
}

async fn watching(watch: &str) -> Server {
    shop("", &format!("for: Pod, watches: [{{{watch}}}]")).await
}

/// With an edge type `uses` that has these ends, and a watch of it.
async fn with_ends(ends: &str) -> Server {
    let uses = format!("{{kind: EdgeType, name: uses, ref: metadata.annotations.uses, {ends}}}");
    shop(&uses, "for: Pod, watches: [{via: uses}]").await
}

async fn why(server: &Server, changed: &str) -> Value {
    server.get(&format!("{WEB}?changed={changed}")).await["controllers"][0].take()
}

/// Asserts the verdict, and that there is one obstacle, whose message has `quote`.
#[track_caller]
fn assert_obstacle(why: &Value, wakes: &str, obstacle: &str, quote: &str) {
    assert_eq!(each(&why["obstacles"], "/type"), [obstacle], "{why:#}");
    assert!(each(&why["obstacles"], "/message")[0].contains(quote), "{why:#}");
    assert_eq!(why["wakes"], wakes, "{why:#}");
}

#[tokio::test]
async fn a_change_that_wakes_shows_its_path_and_no_obstacle() {
    let server =
        watching("via: k8s.pod-secret, fields: data}, {via: k8s.pod-secret, name: all").await;
    for changed in ["Secret/db", "Secret/shop/db", "Secret/shop/db@default"] {
        let why = why(&server, changed).await;
        assert_eq!((&why["wakes"], &why["obstacles"]), (&json!("yes"), &json!([])));
        assert_eq!(each(&why["paths"], "/watch"), ["k8s.pod-secret", "all"]);
        assert_eq!(
            why["paths"][1]["edges"][0]["fields"],
            json!(["spec.volumes[0].secret.secretName"])
        );
    }
    assert!(server.refuses(400, &format!("GET {WEB}?changed=db"), "").await.contains("KIND/"));
    assert!(
        server.refuses(404, &format!("GET {WEB}?controller=pod"), "").await.contains("\"pods\"")
    );
}

#[tokio::test]
async fn no_controller_is_for_the_kind() {
    let server = watching("via: k8s.pod-secret").await;
    let why = server.get("/v1/objects/default/Secret/shop/db/why").await;
    assert_eq!(each(&why["obstacles"], "/type"), ["no-controller"]);
    assert_eq!(why["controllers"], json!([]));
}

#[tokio::test]
async fn the_object_is_not_the_controllers() {
    for (end, quote) in [
        ("labels: tier=web", "`labels` of the `for` of controller `pods`: tier=web"),
        ("where: has(self.status)", "has(self.status)"),
        ("cluster: east", "east"),
    ] {
        let server =
            shop("", &format!("for: {{kind: Pod, {end}}}, watches: [{{via: k8s.pod-secret}}]"))
                .await;
        assert_obstacle(&why(&server, "Secret/db").await, "no", "not-its-object", quote);
    }
    let server = watching("via: k8s.pod-secret").await;
    let gone = server.get("/v1/objects/default/Pod/shop/gone/why?changed=Secret/db").await;
    assert_obstacle(&gone["controllers"][0], "no", "not-its-object", "does not exist");
}

#[tokio::test]
async fn there_is_no_edge() {
    let server = watching("via: k8s.pod-secret").await;
    assert_obstacle(&why(&server, "Secret/other").await, "no", "no-edge", "Secret/shop/other");
    assert_obstacle(&why(&server, "Secret/typo").await, "no", "no-edge", "does not exist");
}

#[tokio::test]
async fn no_watch_follows_the_edge_in_either_direction() {
    let server = watching("via: k8s.pod-configmap").await;
    let forwards = why(&server, "Secret/db").await;
    assert_obstacle(&forwards, "no", "unfollowed-edge", "`via: [k8s.pod-secret]`");
    assert_eq!(forwards["paths"][0]["edges"][0]["to"]["name"], "db");

    let budget = "{apiVersion: policy/v1, kind: PodDisruptionBudget, \
                  metadata: {name: all, namespace: shop}, spec: {selector: {}}}";
    server.post("/v1/events", budget).await;
    let backwards = why(&server, "PodDisruptionBudget/all").await;
    assert_obstacle(&backwards, "no", "unfollowed-edge", "`via: [^k8s.poddisruptionbudget-pod]`");
}

#[tokio::test]
async fn a_watchs_where_or_labels_leave_the_object_out() {
    let server = watching("via: k8s.pod-secret, where: has(self.immutable)").await;
    let blocked = why(&server, "Secret/db").await;
    assert_obstacle(&blocked, "no", "where", "of watch `k8s.pod-secret`: has(self.immutable)");
    assert_eq!(blocked["paths"][0]["edges"][0]["to"], blocked["obstacles"][0]["object"]);
    let server = watching("via: k8s.pod-secret, labels: reload=true").await;
    assert_obstacle(&why(&server, "Secret/db").await, "no", "labels", "reload=true");
}

#[tokio::test]
async fn a_watchs_kind_leaves_the_object_out() {
    let uses = "{kind: EdgeType, name: uses, from: Pod, to: [Secret, ConfigMap], ref: metadata.annotations.uses}";
    let server = shop(uses, "for: Pod, watches: [{via: uses, kind: ConfigMap}]").await;
    assert_obstacle(&why(&server, "Secret/db").await, "no", "kind", "ConfigMap");
}

#[tokio::test]
async fn an_end_of_the_edge_type_leaves_an_object_out() {
    for (ends, obstacle, object) in [
        ("from: Pod, to: {kind: Secret, where: has(self.immutable)}", "where", "db"),
        ("from: Pod, to: {kind: Secret, labels: a=b}", "labels", "db"),
        ("from: {kind: Pod, where: has(self.status)}, to: Secret", "where", "web"),
        ("from: {kind: Pod, labels: a=b}, to: Secret", "labels", "web"),
        ("from: {kind: Pod, cluster: east}, to: Secret", "cluster", "web"),
    ] {
        let server = with_ends(ends).await;
        let blocked = why(&server, "Secret/db").await;
        assert_obstacle(&blocked, "no", obstacle, "of edge type `uses`");
        assert_eq!(blocked["obstacles"][0]["object"]["name"], object, "{ends}");
        // That end is not to blame for an object that was never named.
        assert_obstacle(&why(&server, "Secret/other").await, "no", "no-edge", "other");
    }
}

#[tokio::test]
async fn a_filter_or_events_let_only_some_changes_through() {
    for (watch, obstacle, quote) in [
        ("fields: data", "filter", "change data"),
        ("ignore: [metadata]", "filter", "outside [\"metadata\"]"),
        ("events: [enter]", "events", "`update` and `leave`"),
    ] {
        let server = watching(&format!("via: k8s.pod-secret, {watch}")).await;
        assert_obstacle(&why(&server, "Secret/db").await, "sometimes", obstacle, quote);
    }
    let server = shop("", "for: Pod, self: false").await;
    assert_obstacle(&why(&server, "Pod/web").await, "sometimes", "filter", "`self: false`");
}

#[tokio::test]
async fn an_object_in_the_middle_of_a_path_only_relinks() {
    let server = watching("via: [k8s.pod-secret, owner], kind: ConfigMap").await;
    assert_obstacle(&why(&server, "Secret/db").await, "sometimes", "mid-path", "Secret/shop/db");
}

#[tokio::test]
async fn an_absent_object_wakes_by_its_creation_and_a_reported_one_by_any_change() {
    let server = watching("via: k8s.pod-secret").await;
    server.post("/v1/events", json!([pod("web", "later"), config_map("flags", 1)])).await;
    assert_obstacle(&why(&server, "Secret/later").await, "sometimes", "absent", "creation");

    let object = json!({"kind": "Pod", "namespace": "shop", "name": "web"});
    let report = json!({"object": object, "dependsOn": [{"kind": "ConfigMap", "name": "flags"}]});
    server.post("/v1/controllers/pods/dependencies", report).await;
    let reported = why(&server, "ConfigMap/flags").await;
    assert_eq!(reported["wakes"], "yes");
    assert_eq!(reported["paths"][0]["edges"][0]["type"], "reported:pods");
}

#[tokio::test]
async fn a_kind_is_not_watched_or_not_in_sync() {
    let server = watching("via: k8s.pod-secret").await;
    let unsent = why(&server, "ConfigMap/flags").await;
    assert_eq!(each(&unsent["obstacles"], "/type"), ["no-edge", "not-watched"]);

    let blind = async || {
        server.get("/v1/objects/default/Secret/shop/db/dependents?type=k8s.pod-secret").await
    };
    let cluster = server.service.watch_cluster("default").unwrap();
    cluster.set_connection(Ok(()));
    assert_eq!(each(&blind().await["blind"], "/kind"), ["Pod", "Secret"]);
    let pods = cluster.feed(GroupKind::new("", "Pod"), None);
    pods.set_state(SourceState::Synced, None);
    assert_obstacle(&why(&server, "Secret/db").await, "no", "not-watched", "Secret is not watched");

    let secrets = cluster.feed(GroupKind::new("", "Secret"), None);
    secrets.set_state(SourceState::Forbidden, Some("may not list".into()));
    assert_obstacle(
        &why(&server, "Secret/db").await,
        "no",
        "not-in-sync",
        "(forbidden): may not list",
    );
    assert_eq!(each(&blind().await["blind"], "/kind"), ["Secret"]);

    secrets.set_state(SourceState::Synced, None);
    assert_eq!(why(&server, "Secret/db").await["wakes"], "yes");
    assert_eq!(blind().await.get("blind"), None);
}

#[tokio::test]
async fn no_worker_takes_the_objects_cluster() {
    let server = watching("via: k8s.pod-secret").await;
    server.post("/v1/events?cluster=east", json!([pod("web", "db"), secret("db", 1)])).await;
    let path = "/v1/objects/east/Pod/shop/web/why?changed=Secret/db";
    let why = async || server.get(path).await["controllers"][0].take();
    assert_obstacle(&why().await, "no", "no-subscriber", "its workers ask for default");
    let _frames = server.subscribe("cluster=*").await;
    assert_eq!(why().await["wakes"], "yes");
}

#[tokio::test]
async fn why_agrees_with_what_deleting_each_sample_object_wakes() {
    let server = Server::start().await;
    server.post("/v1/events", sample("list.json")).await;
    let rules = "{kind: Controller, name: pods, for: Deployment, watches: [{via: k8s.deployment-secret}, \
                 {via: ^owner+, kind: Pod}, {via: [k8s.deployment-serviceaccount, k8s.serviceaccount-secret]}]}";
    server.post("/v1/rules", rules).await;
    server.lease("").await;
    let mut woken = 0;
    for object in items(server.get("/v1/objects").await) {
        let [group, kind, namespace, name] =
            ["group", "kind", "namespace", "name"].map(|field| object[field].as_str().unwrap());
        let name = format!("{kind}.{group}/{namespace}/{name}");
        let wakes =
            server.get(&format!("/v1/objects/default/{name}/impact")).await["totals"]["wakes"] == 1;
        let why = server
            .get(&format!("/v1/objects/default/Deployment/shop/web/why?changed={name}"))
            .await;
        assert_eq!(why["controllers"][0]["wakes"] != "no", wakes, "{why:#}");
        woken += usize::from(wakes);
    }
    assert_eq!(woken, 10);
}
