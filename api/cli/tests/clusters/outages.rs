//! The API server goes away, and comes back as it was or as a stranger.

use serde_json::json;

use crate::mirror::await_mirror;
use crate::shared::{RELOADER, Turn, apps, secret, serve};
use crate::status::{await_blind, await_state, complaints, printed_row, text};
use crate::support::cluster::Cluster;
use crate::support::eventually;
use crate::worker::Worker;

#[test]
#[ignore = "needs a Kubernetes API server; .ci/run runs it"]
fn a_stopped_api_server_is_shown_holds_up_no_other_and_is_followed_again() {
    let turn = Turn::take();
    let (steady, flaky) = (turn.first(), turn.second());
    steady.apply(&apps("outage", &["web"]));
    flaky.apply(&apps("outage", &["web", "idle"]));
    let clusters =
        format!("--kubeconfig {} --kubeconfig flaky={}", steady.kubeconfig(), flaky.kubeconfig());
    let service = serve(RELOADER, &format!("{clusters} --minimal -n outage"));
    let mut reloader = Worker::when_synced(&service, "reloader");
    reloader.woken();

    flaky.control("stop");
    await_blind(&service, "reloader", &["Deployment@flaky", "Secret@flaky"]);
    assert_ne!(text(&await_state(&service, "flaky", "Secret", "failing")["error"]), "");
    eventually("the cluster is shown as down", || {
        printed_row(&service, "flaky ").starts_with("flaky no 0/2").then_some(())
    });
    steady.apply(&secret("outage", "web", "second"));
    await_mirror(&service, "default", steady);
    assert_eq!(reloader.woken(), ["outage/web"]);
    assert_eq!(service.list("/v1/objects?cluster=flaky").len(), 4);
    assert_eq!(complaints(&service, "cannot reach a cluster").len(), 1, "{}", service.log());

    flaky.control("start");
    flaky.apply(&secret("outage", "web", "second"));
    await_mirror(&service, "flaky", flaky);
    await_blind(&service, "reloader", &[]);
    assert_eq!(reloader.woken(), ["outage/web@flaky"]);
    printed_row(&service, "flaky yes 2/2");
}

#[test]
#[ignore = "needs a Kubernetes API server; .ci/run runs it"]
fn a_cluster_rebuilt_at_the_same_name_replaces_what_was_known_of_it() {
    let turn = Turn::take();
    let cluster = turn.second();
    count_up_to(cluster, version(cluster) + 100);
    cluster.apply(&apps("rebuilt", &["first", "kept"]));
    let flags = format!("--kubeconfig {} --minimal -n rebuilt", cluster.kubeconfig());
    let mut service = serve(RELOADER, &flags);
    let mut reloader = Worker::when_synced(&service, "reloader");
    reloader.woken();

    // The position is in the new cluster's future, from which a watch gets 200 and silence.
    let position = version(cluster);
    cluster.control("wipe");
    cluster.apply(&apps("rebuilt", &["kept", "second"]));
    assert!(version(cluster) < position);
    assert_eq!(await_mirror(&service, "default", cluster), 4);
    assert_eq!(reloader.woken(), ["rebuilt/first", "rebuilt/kept", "rebuilt/second"]);

    // The new cluster has counted past the position, so a watch from it would seem to work.
    service.kill();
    let position = version(cluster);
    cluster.control("wipe");
    cluster.apply(&apps("rebuilt", &["third"]));
    count_up_to(cluster, position + 10);
    service.restart();
    assert_eq!(await_mirror(&service, "default", cluster), 2);
    let mut reloader = Worker::when_synced(&service, "reloader");
    assert_eq!(reloader.woken(), ["rebuilt/kept", "rebuilt/second", "rebuilt/third"]);
}

fn version(cluster: &Cluster) -> u64 {
    let list: serde_json::Value =
        serde_json::from_str(&cluster.kubectl("get --raw /api/v1/namespaces?limit=1")).unwrap();
    text(&list["metadata"]["resourceVersion"]).parse().unwrap()
}

/// Writes until the cluster's version is at least `target`.
fn count_up_to(cluster: &Cluster, target: u64) {
    let filler =
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"generateName": "filler-"}});
    let writes = target.saturating_sub(version(cluster)).max(1);
    cluster
        .kubectl_with("create --validate=false -f -", &filler.to_string().repeat(writes as usize));
    assert!(version(cluster) >= target);
}
