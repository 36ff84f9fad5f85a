//! The service is killed, and the cluster changes without it.

use serde_json::Value;

use crate::mirror::await_mirror;
use crate::shared::{RELOADER, Turn, apps, deployment, secret, serve};
use crate::status::{await_state, sources, text};
use crate::worker::Worker;

/// The URIs of those requests that had the API server send all objects of a kind: a list other
/// than a probe for one item or an audit of metadata, or a watch that does not start from a version.
fn full_lists(audit: &[Value]) -> Vec<String> {
    let is_full = |event: &&Value| {
        let uri = text(&event["requestURI"]);
        let query: Vec<&str> = uri.split(['?', '&']).collect();
        let version = query.iter().find_map(|it| it.strip_prefix("resourceVersion="));
        let from_nothing = matches!(version, Some("" | "0"));
        match event["verb"].as_str().unwrap() {
            "list" if query.contains(&"limit=1000") => false,
            // A list at version 0 ignores its limit.
            "list" => !query.contains(&"limit=1") || from_nothing || uri.contains("continue="),
            "watch" => version.is_none() || from_nothing || uri.contains("sendInitialEvents=true"),
            _ => false,
        }
    };
    audit.iter().filter(is_full).map(|event| text(&event["requestURI"])).collect()
}

#[test]
#[ignore = "needs a Kubernetes API server; .ci/run runs it"]
fn a_restart_wakes_exactly_the_dependents_and_lists_only_after_a_compaction() {
    let turn = Turn::take();
    let cluster = turn.first();
    cluster.apply(&apps("resume", &["changed", "deleted", "untouched"]));
    cluster.apply(&deployment("resume", "shares", "changed"));
    let mut service = serve(RELOADER, &format!("--kubeconfig {}", cluster.kubeconfig()));
    let dependents = ["resume/changed", "resume/deleted", "resume/shares"];

    for compact in [false, true] {
        cluster.apply(&secret("resume", "deleted", "back"));
        await_state(&service, "default", "ClusterRole", "synced");
        assert!(await_mirror(&service, "default", cluster) > 100);
        Worker::when_synced(&service, "reloader").woken();
        let synced = sources(&service, "default").into_iter().filter(|it| it["state"] == "synced");
        let synced = synced.count();

        service.kill();
        cluster.apply(&secret("resume", "changed", &format!("compact: {compact}")));
        cluster.kubectl("delete secret deleted -n resume");
        if compact {
            cluster.control("compact");
        }
        let seen = cluster.audit().len();
        service.restart();

        await_mirror(&service, "default", cluster);
        let mut woken = Worker::when_synced(&service, "reloader").woken();
        if compact {
            // A list also wakes what names an absent Secret, and other tests leave such objects.
            let name = |it: &Value| format!("{}/{}", text(&it["namespace"]), text(&it["name"]));
            let dangling =
                Vec::from_iter(service.list("/v1/missing").iter().map(|it| name(&it["from"])));
            woken.retain(|it| it.starts_with("resume/") || !dangling.contains(it));
        }
        assert_eq!(woken, dependents);

        let audit = &cluster.audit()[seen..];
        let lists = full_lists(audit);
        if compact {
            assert!(lists.iter().any(|uri| uri.starts_with("/api/v1/secrets?")), "{lists:#?}");
        } else {
            assert!(lists.is_empty(), "{lists:#?}");
            let started = |it: &&Value| it["verb"] == "watch" && it["stage"] == "ResponseStarted";
            assert!(audit.iter().filter(started).count() >= synced);
        }
    }
    assert_eq!(service.terminate().code(), Some(0));
}
