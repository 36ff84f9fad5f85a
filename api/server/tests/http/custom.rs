//! Custom resources for which nobody has written an edge type.

use serde_json::{Value, json};

use crate::harness::{Server, config_map, deleted, each, items, names, secret};

const EDGE: &str = "/v1/edge-types/mailer-secret.example.com";
const DEPENDENTS: &str = "/v1/objects/default/Secret/shop/smtp/dependents";

/// The CRD of Mailers, each of whose `fields` is a reference to a key of something.
fn crd(fields: &[&str]) -> Value {
    let text = json!({"type": "string"});
    let reference = json!({"type": "object", "properties": {"name": text, "key": text}});
    let mut spec = json!({"type": "object", "properties": {"host": text}});
    fields.iter().for_each(|&field| spec["properties"][field] = reference.clone());
    crd_with(spec)
}

fn crd_with(spec: Value) -> Value {
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "mailers.example.com"},
        "spec": {
            "group": "example.com", "scope": "Namespaced",
            "names": {"kind": "Mailer", "plural": "mailers"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    })
}

fn mailer() -> Value {
    json!({
        "apiVersion": "example.com/v1", "kind": "Mailer",
        "metadata": {"name": "outbound", "namespace": "shop"},
        "spec": {
            "host": "smtp",
            "passwordSecretRef": {"name": "smtp", "key": "password"},
            "templateConfigMapRef": {"name": "letters", "key": "welcome"},
        },
    })
}

/// The harness serves the controller `pods`, whatever it is for.
fn controller(via: &str) -> Value {
    json!({
        "kind": "Controller", "name": "pods", "for": "Mailer.example.com",
        "backfill": false, "lease": "10m", "watches": [{"via": via}],
    })
}

impl Server {
    async fn with_mailer(fields: &[&str]) -> Self {
        let server = Self::start().await;
        server.post("/v1/events", json!([mailer(), secret("smtp", 1), crd(fields)])).await;
        server
    }

    /// Answers every request, and gives the objects' names.
    async fn woken(&self) -> Vec<String> {
        let mut woken = Vec::new();
        while self.queue().await["ready"] != 0 {
            for request in self.lease("").await {
                woken.push(request["object"]["name"].as_str().unwrap().to_owned());
                self.done(&request).await;
            }
        }
        woken
    }

    async fn wakes(&self, event: Value) -> Vec<String> {
        self.post("/v1/events", event).await;
        self.woken().await
    }

    async fn blind(&self) -> Value {
        self.get("/v1/controllers/pods").await["blind"].take()
    }
}

#[tokio::test]
async fn edges_come_and_go_with_the_crd_and_survive_a_restart() {
    let server = Server::with_mailer(&["passwordSecretRef"]).await.restart().await;
    assert_eq!(server.get(EDGE).await["origin"], "inferred");
    let dependents = server.get(DEPENDENTS).await;
    assert_eq!(dependents.get("blind"), None);
    assert_eq!(names(dependents, "/from"), ["outbound"]);

    server.post("/v1/events", deleted(crd(&[]))).await;
    server.refuses(404, &format!("GET {EDGE}"), "").await;
    let dependents = server.get(DEPENDENTS).await;
    assert_eq!(each(&dependents["blind"], "/reason"), ["unknown-references"]);
    assert_eq!(items(dependents).len(), 0);
}

#[tokio::test]
async fn a_schema_that_says_nothing_leaves_its_kind_blind() {
    let server = Server::start().await;
    let untyped = crd_with(json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true}));
    server.post("/v1/events", json!([untyped, mailer()])).await;
    assert_eq!(each(&server.get(DEPENDENTS).await["blind"], "/kind"), ["Mailer"]);
    server.post("/v1/events", crd(&[])).await;
    assert_eq!(server.get(DEPENDENTS).await.get("blind"), None);
}

#[tokio::test]
async fn a_wildcard_follows_edge_types_that_come_later() {
    let server = Server::with_mailer(&["passwordSecretRef"]).await;
    server.post("/v1/rules", controller("*")).await;
    assert_eq!(server.wakes(secret("smtp", 2)).await, ["outbound"]);
    assert!(server.wakes(secret("other", 3)).await.is_empty());
    assert!(server.wakes(config_map("letters", 4)).await.is_empty());

    // The ConfigMap may have changed while the upgrade was on its way.
    let upgraded = crd(&["passwordSecretRef", "templateConfigMapRef"]);
    assert_eq!(server.wakes(upgraded).await, ["outbound"]);
    let server = server.restart().await;
    assert!(server.woken().await.is_empty());
    assert_eq!(server.wakes(config_map("letters", 5)).await, ["outbound"]);
}

#[tokio::test]
async fn a_backward_wildcard_follows_whatever_points_at_an_object_but_events() {
    let server = Server::with_mailer(&["passwordSecretRef"]).await;
    let mut rule = controller("^*");
    rule["for"] = "Secret".into();
    server.post("/v1/rules", rule).await;
    let event = json!({
        "apiVersion": "v1", "kind": "Event", "metadata": {"name": "read", "namespace": "shop"},
        "involvedObject": {"apiVersion": "v1", "kind": "Secret", "name": "smtp"},
    });
    assert!(server.wakes(event).await.is_empty());
    assert_eq!(server.wakes(deleted(mailer())).await, ["smtp"]);
}

#[tokio::test]
async fn a_controller_keeps_its_queue_and_is_blind_while_the_crd_is_away() {
    let server = Server::start().await;
    let reply = server.post("/v1/rules", controller("mailer-secret.example.com")).await;
    assert!(reply["warnings"][0].as_str().unwrap().contains("waits for a CRD"), "{reply}");
    assert_eq!(each(&server.blind().await, "/kind"), ["Mailer"]);

    server.post("/v1/events", json!([mailer(), crd(&["passwordSecretRef"])])).await;
    assert_eq!(server.blind().await, json!([]));
    server.post("/v1/events", deleted(crd(&[]))).await;
    let server = server.restart().await;
    assert_eq!(each(&server.blind().await, "/reason"), ["unknown-references"]);
    assert_eq!(server.woken().await, ["outbound"]);

    assert_eq!(server.wakes(crd(&["passwordSecretRef"])).await, ["outbound"]);
    assert_eq!(server.wakes(secret("smtp", 2)).await, ["outbound"]);
}

#[tokio::test]
async fn a_reference_is_found_when_the_crd_of_its_target_comes_later() {
    for (field, group, kind, edge) in [
        ("relayRef", "example.com", "Relay", "mailer-relay"),
        ("poolRef", "example.com", "SenderPool", "mailer-senderpool"),
        ("spamFilterRef", "example.org", "SpamFilter", "mailer-spamfilter"),
    ] {
        let reference = json!({"type": "object", "properties": {"name": {"type": "string"}}});
        let source = crd_with(json!({"type": "object", "properties": {field: reference}}));
        let mut target = crd(&[]);
        target["metadata"]["name"] = "targets".into();
        (target["spec"]["group"], target["spec"]["names"]) = (group.into(), json!({"kind": kind}));

        let (server, path) = (Server::start().await, format!("/v1/edge-types/{edge}.example.com"));
        server.post("/v1/events", source).await;
        server.refuses(404, &format!("GET {path}"), "").await;
        server.post("/v1/events", &target).await;
        assert_eq!(server.get(&path).await["to"], format!("{kind}.{group}"));
        server.post("/v1/events", deleted(target)).await;
        server.refuses(404, &format!("GET {path}"), "").await;
    }
}

#[tokio::test]
async fn a_name_that_no_crd_can_bring_is_refused() {
    let server = Server::with_mailer(&["passwordSecretRef"]).await;
    for via in ["mailer-service.example.com", "mailer-secret", "printer-secret.example.com"] {
        let refusal = server.refuses(400, "POST /v1/rules", controller(via)).await;
        assert!(refusal.contains("unknown edge type"), "{refusal}");
    }
}

#[tokio::test]
async fn a_user_replaces_an_inferred_edge_type_by_name_and_gets_it_back() {
    let server = Server::with_mailer(&["passwordSecretRef"]).await;
    server.post("/v1/rules", controller("mailer-secret.example.com")).await;
    assert!(server.refuses(409, &format!("DELETE {EDGE}"), "").await.contains("`ref: []`"));

    let off = json!({"kind": "EdgeType", "name": "mailer-secret.example.com", "ref": []});
    server.post("/v1/rules", off).await;
    server.post("/v1/events", crd(&["passwordSecretRef", "tokenSecretRef"])).await;
    let server = server.restart().await;
    assert_eq!(server.get(EDGE).await["origin"], "api");
    assert!(server.wakes(secret("smtp", 2)).await.is_empty());

    server.delete(EDGE).await;
    assert_eq!(server.get(EDGE).await["origin"], "inferred");
    assert_eq!(server.wakes(secret("smtp", 3)).await, ["outbound"]);
}

#[tokio::test]
async fn clusters_with_different_schemas_of_one_kind_have_the_fields_of_both() {
    let server = Server::with_mailer(&["templateConfigMapRef"]).await;
    server.post("/v1/events?cluster=east", crd(&["passwordSecretRef"])).await;
    let dependencies = "/v1/objects/default/Mailer.example.com/shop/outbound/dependencies";
    assert_eq!(names(server.get(dependencies).await, "/to"), ["letters", "smtp"]);
    server.delete("/v1/clusters/east").await;
    assert_eq!(names(server.get(dependencies).await, "/to"), ["letters"]);
}

#[tokio::test]
async fn a_pack_overrides_inference_only_for_the_fields_that_it_names() {
    let mut definition = crd(&["secretRef", "futureSecretRef"]);
    definition["spec"]["group"] = "source.toolkit.fluxcd.io".into();
    definition["spec"]["names"] = json!({"kind": "GitRepository", "plural": "gitrepositories"});
    let repository = json!({
        "apiVersion": "source.toolkit.fluxcd.io/v1", "kind": "GitRepository",
        "metadata": {"name": "app", "namespace": "shop"},
        "spec": {"secretRef": {"name": "known"}, "futureSecretRef": {"name": "new"}},
    });
    let server = Server::start().await;
    server.post("/v1/events", json!([definition, repository])).await;
    let path = "/v1/objects/default/GitRepository.source.toolkit.fluxcd.io/shop/app/dependencies";
    let edges = server.get(path).await;
    assert_eq!(
        each(&edges["items"], "/type"),
        ["gitrepository-secret.source.toolkit.fluxcd.io"; 2]
    );
    assert_eq!(names(edges, "/to"), ["known", "new"]);
}

#[tokio::test]
async fn a_tree_goes_on_from_an_absent_object_to_its_maker_which_does_not_miss_it() {
    let server = Server::with_mailer(&["passwordSecretRef"]).await;
    let makes = "{kind: EdgeType, name: mints, from: Mint.example.com, to: Secret, ref: spec.out, makes: true}";
    server.post("/v1/rules", makes).await;
    let mint = json!({
        "apiVersion": "example.com/v1", "kind": "Mint",
        "metadata": {"name": "mint", "namespace": "shop"}, "spec": {"out": "smtp"},
    });
    server.post("/v1/events", json!([mint, deleted(secret("smtp", 2))])).await;
    assert_eq!(names(server.get("/v1/missing").await, "/from"), ["outbound"]);

    let dependencies = "/v1/objects/default/Mailer.example.com/shop/outbound/dependencies";
    assert_eq!(names(server.get(dependencies).await, "/from"), ["outbound"]);
    let tree = server.get(&format!("{dependencies}?depth=0")).await;
    assert_eq!(tree["items"][1]["makes"], true);
    assert_eq!(names(tree, "/from"), ["outbound", "mint"]);
}
