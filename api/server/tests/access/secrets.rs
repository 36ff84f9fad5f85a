//! What a token that may only read can learn of a Secret's values.

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{accepted, pod};
use crate::keys::{Keys, token};

fn secret(name: &str, value: &str) -> Value {
    let metadata = json!({"namespace": "shop", "name": name});
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": {"key": value}})
}

fn wrapped(value: &str) -> Value {
    let (metadata, spec) = (json!({"namespace": "shop", "name": "w"}), secret("inner", value));
    json!({"apiVersion": "test.example/v1", "kind": "Work", "metadata": metadata, "spec": spec})
}

#[tokio::test]
async fn only_an_admin_can_tell_a_right_guess_from_a_wrong_one() {
    let reader = token("read ingest:*");
    let keys = Keys::new(&[&reader]);
    let server = keys.server().await;
    server
        .post("/v1/events", json!([pod("web", "db"), secret("db", "right"), wrapped("right")]))
        .await;
    for path in ["/v1/events?dryRun=true", "/v1/impact"] {
        for guess in [|value| secret("db", value), wrapped] {
            let ask = async |value| {
                let request = server.request(Method::POST, path).bearer_auth(&reader.secret);
                accepted(request.json(&guess(value))).await
            };
            let wrong = server.post(path, guess("wrong")).await;
            assert_ne!(server.post(path, guess("right")).await, wrong);
            assert_eq!([ask("right").await, ask("wrong").await], [wrong.clone(), wrong]);
        }
    }
}

#[tokio::test]
async fn served_digests_cannot_be_compared_but_rules_can_join_on_values() {
    let keys = Keys::new(&[]);
    let server = keys.server().await;
    let rule = "{kind: EdgeType, name: same, from: Secret, to: Secret, join: {from: data.key, to: data.key}}";
    server.post("/v1/rules", rule).await;
    server.post("/v1/events", json!([secret("a", "same"), secret("b", "same")])).await;
    server.post("/v1/events?cluster=east", secret("a", "same")).await;
    let digest = async |path| {
        server.get(&format!("/v1/objects/{path}")).await["object"]["data"]["key"].take()
    };
    let first = digest("default/Secret/shop/a").await;
    assert_ne!(first, digest("default/Secret/shop/b").await);
    assert_ne!(first, digest("east/Secret/shop/a").await);
    let edges = server.get("/v1/objects/default/Secret/shop/a/dependencies").await;
    assert_eq!(edges["items"][0]["to"]["name"], "b");
}
