//! A name stays with the cluster that it was given to.

use serde_json::{Value, json};

use crate::clusters::{refusal, until_error};
use crate::harness::{Rig, until};
use crate::mock::{Mock, Reply, SECRETS};

async fn prod() -> Mock {
    let mock = Mock::start().await;
    mock.world().uid = "prod".into();
    mock.put(SECRETS, &["in-prod"]);
    mock
}

/// A kubeconfig in which the context `mock` leads to the rig's cluster, and `prod` to `prod`.
fn both(rig: &Rig, prod: &Mock, current: &str, token: &str) -> String {
    let parse = |text: String| serde_json::from_str::<Value>(&text).unwrap();
    let mut config = parse(rig.mock.kubeconfig(json!({"token": token})));
    let other = parse(prod.kubeconfig(json!({})).replace("mock", "prod"));
    for list in ["contexts", "clusters", "users"] {
        config[list].as_array_mut().unwrap().push(other[list][0].clone());
    }
    config["current-context"] = current.into();
    config.to_string()
}

#[tokio::test]
async fn another_current_context_is_not_followed_but_a_new_token_is_used() {
    let (mut rig, prod) = (Rig::synced(SECRETS, &["a"]).await, prod().await);
    rig.write("kubeconfig", &both(&rig, &prod, "prod", "renewed"));
    let token = async || rig.mock.requests("watch=").pop().unwrap().headers.remove("authorization");
    assert_eq!(until(token, Option::is_some).await.unwrap(), "Bearer renewed");
    for (current, name) in [("prod", "b"), ("", "c")] {
        rig.stop().await;
        rig.write("kubeconfig", &both(&rig, &prod, current, "renewed"));
        rig.mock.put(SECRETS, &[name]);
        rig.start().await;
        until(async || rig.names(SECRETS).await, |names| names.contains(&name.into())).await;
    }
    assert!(prod.requests("").is_empty());
}

#[tokio::test]
async fn a_cluster_that_has_never_answered_keeps_its_context() {
    let (mut rig, prod) = (Rig::new(&[SECRETS]).await, prod().await);
    rig.mock.put(SECRETS, &["a"]);
    rig.mock.always("GET", Reply::Status(503));
    rig.start().await;
    until_error(&rig, "default").await;
    rig.stop().await;
    rig.mock.heal();
    rig.write("kubeconfig", &both(&rig, &prod, "prod", "t"));
    rig.start().await;
    rig.until_names(SECRETS, &["a"]).await;
}

#[tokio::test]
async fn a_file_that_leads_to_another_cluster_is_refused_until_the_cluster_is_deleted() {
    let (mut rig, prod) = (Rig::new(&[SECRETS]).await, prod().await);
    let east = rig.write("fleet/east", &rig.mock.kubeconfig(json!({})));
    rig.options.kubeconfigs.clear();
    rig.options.kubeconfig_dir = east.parent().map(Into::into);
    rig.mock.put(SECRETS, &["a"]);
    rig.start().await;
    rig.until_names(SECRETS, &["a"]).await;

    rig.write("fleet/east", &prod.kubeconfig(json!({})));
    assert!(until_error(&rig, "east").await.contains("wakegraph delete cluster east"));
    rig.stop().await;
    rig.start().await;
    assert!(until_error(&rig, "east").await.contains("belongs to the cluster at"));
    assert_eq!(rig.names(SECRETS).await, ["a"]);
    assert!(prod.requests("/secrets").is_empty());

    rig.send("DELETE", "/v1/clusters/east", "").await;
    rig.until_names(SECRETS, &["in-prod"]).await;
}

#[tokio::test]
async fn the_same_cluster_is_followed_to_another_address() {
    let (rig, moved) = (Rig::synced(SECRETS, &[]).await, Mock::start().await);
    moved.put(SECRETS, &["after-the-move"]);
    rig.write("kubeconfig", &moved.kubeconfig(json!({})));
    rig.until_names(SECRETS, &["after-the-move"]).await;
}

#[tokio::test]
async fn asking_for_another_context_moves_the_name_and_repointing_that_context_does_not() {
    let (mut rig, prod) = (Rig::synced(SECRETS, &["a"]).await, prod().await);
    rig.stop().await;
    rig.write("kubeconfig", &both(&rig, &prod, "mock", "t"));
    rig.options.contexts = vec![("default".into(), "prod".into())];
    rig.start().await;
    rig.until_names(SECRETS, &["in-prod"]).await;
    rig.write("kubeconfig", &rig.mock.kubeconfig(json!({})).replace("mock", "prod"));
    assert!(until_error(&rig, "default").await.contains("belongs to the cluster at"));
}

#[tokio::test]
async fn a_context_that_cannot_apply_stops_the_start() {
    let mut rig = Rig::new(&[]).await;
    for (contexts, cause) in [
        (&[("default", "absent")][..], "it has no context \"absent\""),
        (&[("west", "mock")], "west, which has no kubeconfig"),
        (&[("default", "mock"), ("default", "prod")], "two contexts"),
    ] {
        rig.options.contexts = contexts.iter().map(|it| (it.0.into(), it.1.into())).collect();
        let message = refusal(&rig).await;
        assert!(message.contains(cause), "{message}");
    }
    rig.options.contexts.clear();
    rig.write("kubeconfig", &both(&rig, &rig.mock, "", "t"));
    assert!(refusal(&rig).await.contains("no current-context"));
}
