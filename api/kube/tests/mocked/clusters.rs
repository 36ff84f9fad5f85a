use std::fs;

use serde_json::{Value, json};

use crate::harness::{Rig, skip, until};
use crate::mock::{Mock, SECRETS};

pub(crate) async fn refusal(rig: &Rig) -> String {
    wakegraph_kube::start(&rig.service, rig.options.clone()).await.unwrap_err().to_string()
}

pub(crate) async fn until_error(rig: &Rig, cluster: &str) -> String {
    let status = until(async || rig.cluster(cluster).await, |it| it["error"].is_string()).await;
    status["error"].as_str().unwrap().to_owned()
}

#[tokio::test]
async fn a_bad_kubeconfig_is_refused_at_once_and_is_not_quoted() {
    let rig = Rig::new(&[]).await;
    let user = |user| rig.mock.kubeconfig(user);
    for (content, cause) in [
        ("users:\n- user: {token: hunter2".to_owned(), "not a kubeconfig: see line"),
        ("users: hunter2".to_owned(), "not a kubeconfig"),
        (String::new(), "no current-context"),
        (user(json!({"client-key": "hunter2"})), "cannot read its client-key file"),
        (user(json!({"client-key-data": "hunter2!"})), "client-key-data is not base64"),
        (user(json!({"tokenFile": "hunter2"})), "cannot read the token file"),
        (user(json!({})).replace("http://", ""), "not an http or https URL"),
    ] {
        let path = rig.write("kubeconfig", &content);
        let message = refusal(&rig).await;
        assert!(message.contains(path.to_str().unwrap()), "{message}");
        assert!(message.contains(cause) && !message.contains("hunter2"), "{message}");
    }
}

#[tokio::test]
async fn a_name_used_twice_and_a_missing_directory_are_refused() {
    let mut rig = Rig::new(&[]).await;
    rig.options.kubeconfigs.extend_from_within(..);
    assert!(refusal(&rig).await.contains("\"default\" is used twice"));
    let (_, path) = rig.options.kubeconfigs.pop().unwrap();
    rig.options.kubeconfig_dir = Some(path.with_file_name("absent"));
    assert!(refusal(&rig).await.contains("cannot read"));
    assert_eq!(rig.cluster("default").await, Value::Null);
}

#[cfg(unix)]
#[tokio::test]
async fn what_a_credential_plugin_prints_is_not_shown() {
    for script in ["echo hunter2; echo hunter2 >&2; exit 3", "echo 'status: hunter2'"] {
        let mut rig = Rig::new(&[]).await;
        let exec = json!({"exec": {"command": "sh", "args": ["-c", script]}});
        rig.write("kubeconfig", &rig.mock.kubeconfig(exec));
        rig.start().await;
        let error = until_error(&rig, "default").await;
        assert!(error.contains("credential plugin") && !error.contains("hunter2"), "{error}");
    }
}

#[tokio::test]
async fn a_changed_kubeconfig_reconnects_with_paths_relative_to_itself_and_resumes() {
    let rig = Rig::synced(SECRETS, &["a"]).await;
    rig.write("token", "fresh\n");
    rig.write("kubeconfig", &rig.mock.kubeconfig(json!({"tokenFile": "token"})));
    let look = async || {
        assert_ne!(rig.cluster("default").await, Value::Null);
        rig.mock.requests("watch=").pop().unwrap().headers.get("authorization").cloned()
    };
    assert_eq!(until(look, Option::is_some).await.unwrap(), "Bearer fresh");
    assert_eq!(rig.mock.lists(SECRETS), 1);
}

#[tokio::test]
async fn files_in_the_directory_connect_and_disconnect_clusters_and_nothing_is_deleted() {
    let mut rig = Rig::new(&[SECRETS]).await;
    let east = rig.write("fleet/east.yaml", &rig.mock.kubeconfig(json!({})));
    rig.write("fleet/west.yaml", "clusters: [");
    rig.write("fleet/bad name.yaml", "");
    rig.options.kubeconfigs.clear();
    rig.options.kubeconfig_dir = east.parent().map(Into::into);
    rig.mock.put(SECRETS, &["in-east"]);
    rig.start().await;
    assert_ne!(rig.cluster("west").await, Value::Null);
    assert!(until_error(&rig, "west").await.contains("west.yaml"));
    rig.until_names(SECRETS, &["in-east"]).await;

    let west = Mock::start().await;
    west.put(SECRETS, &["in-west"]);
    rig.write("fleet/west.yaml", &west.kubeconfig(json!({})));
    fs::remove_file(east).unwrap();
    until(async || rig.cluster("east").await, Value::is_null).await;
    rig.until_names(SECRETS, &["in-east", "in-west"]).await;
}

#[tokio::test]
async fn a_directory_that_cannot_be_read_disconnects_nothing() {
    let mut rig = Rig::new(&[SECRETS]).await;
    let east = rig.write("fleet/east", &rig.mock.kubeconfig(json!({})));
    rig.options.kubeconfig_dir = east.parent().map(Into::into);
    rig.start().await;
    rig.until_requests("watch=", 2).await;
    fs::remove_dir_all(east.parent().unwrap()).unwrap();
    // Each change of the explicit file that is seen proves one more scan.
    for scans in 1..=3 {
        rig.write("kubeconfig", &rig.mock.kubeconfig(json!({"token": scans.to_string()})));
        skip(1).await;
        rig.until_requests("watch=", 2 + scans).await;
    }
    assert_eq!(rig.cluster("east").await["connected"], true);
}
