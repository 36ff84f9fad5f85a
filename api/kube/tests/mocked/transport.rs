//! Credential plugins, slow answers and large pages.

use serde_json::{Value, json};

use crate::harness::{Rig, skip};
use crate::mock::{PODS, Reply, SECRETS, object};

/// Gives the rig a plugin whose token expires at `expiry`, and returns what counts its runs.
#[cfg(unix)]
fn use_plugin(rig: &Rig, expiry: &str) -> impl Fn() -> usize + use<> {
    let runs = rig.write("runs", "");
    let printed = json!({"status": {"token": "issued", "expirationTimestamp": expiry}});
    let args = json!(["-c", r#"echo >> "$0"; echo "$1""#, runs, printed.to_string()]);
    rig.write("kubeconfig", &rig.mock.kubeconfig(json!({"exec": {"command": "sh", "args": args}})));
    move || std::fs::read(&runs).unwrap().len()
}

#[cfg(unix)]
#[tokio::test]
async fn a_plugin_runs_once_for_all_requests_and_connections_and_again_after_a_401() {
    let mut rig = Rig::new(&[SECRETS, PODS]).await;
    let runs = use_plugin(&rig, "2999-01-01T00:00:00+02:00");
    rig.mock.script("GET /apis", 2, Reply::Status(503));
    rig.start().await;
    rig.until_state(SECRETS, "synced").await;
    rig.until_state(PODS, "synced").await;
    assert_eq!(runs(), 1);
    assert!(rig.mock.requests("").iter().all(|it| it.headers["authorization"] == "Bearer issued"));
    rig.mock.script("watch=", 1, Reply::Status(401));
    rig.mock.end_watches();
    rig.until_requests("watch=", 5).await;
    assert_eq!(runs(), 2);
}

#[cfg(unix)]
#[tokio::test]
async fn a_plugin_runs_again_when_its_token_has_expired() {
    let mut rig = Rig::new(&[SECRETS]).await;
    let runs = use_plugin(&rig, "2001-01-01T00:00:00Z");
    rig.start().await;
    rig.until_state(SECRETS, "synced").await;
    let before = runs();
    skip(2).await;
    rig.mock.end_watches();
    rig.until_requests("watch=", 2).await;
    assert!(runs() > before);
}

#[tokio::test]
async fn a_request_may_wait_as_long_as_a_busy_server_queues_it() {
    let mut rig = Rig::new(&[SECRETS]).await;
    rig.mock.always("watch=", Reply::Never);
    rig.start().await;
    rig.until_requests("watch=", 1).await;
    skip(16).await;
    assert_eq!(rig.source(SECRETS).await["error"], Value::Null);
    assert_eq!(rig.mock.requests("watch=").len(), 1);
}

#[tokio::test]
async fn a_server_that_ignores_the_limit_is_read_in_one_request() {
    let rig = Rig::synced(SECRETS, &["lost"]).await;
    let names = Vec::from_iter((100..500).map(|n| n.to_string()));
    let items = names.iter().map(|name| object(SECRETS, name, 101, json!("x".repeat(100_000))));
    let list = json!({
        "apiVersion": "v1",
        "items": Value::from_iter(items),
        "kind": "SecretList",
        "metadata": {"resourceVersion": "101"},
    });
    rig.mock.always("/secrets?limit=500", Reply::Json(200, list));
    rig.mock.expire(SECRETS);
    rig.until_requests("watch=", 2).await;
    assert_eq!(rig.names(SECRETS).await, names);
    assert_eq!(rig.mock.lists(SECRETS), 2);
}
