//! The questions about controllers: `why`, `hot` and `lint`.

use serde_json::json;

use crate::program::{RELOADER, against, closed_pipe, object, run};
use crate::queries::{ask, shop};
use crate::support::Service;

fn reloading() -> Service {
    let service = shop();
    service.post("/v1/rules", format!("{RELOADER}lease: 1h\n"));
    service
}

fn rotate(service: &Service, password: &str) {
    let mut secret = object("v1", "Secret", "shop", "db-credentials");
    secret["stringData"] = json!({"password": password});
    service.post("/v1/events", secret.to_string());
}

/// There are rows that start like these, in this order.
#[track_caller]
fn assert_rows(rows: &[String], starts: &[&str]) {
    let mut rest = rows.iter();
    for start in starts {
        assert!(rest.any(|row| row.starts_with(start)), "no {start:?} in {rows:#?}");
    }
}

#[test]
fn why_follows_a_request_from_the_queue_to_its_outcome() {
    let service = reloading();
    let why = || ask(&service, "why deploy/web -n shop").rows();
    let waiting = ["Obstacle: no-subscriber: ", "Queue: ready for a worker", "Workers: none"];
    assert_rows(&why(), &waiting);

    let lease = service.post("/v1/controllers/reloader/lease?wait=30s", "");
    rotate(&service, "two");
    assert_rows(&why(), &["Queue: leased to a worker since ", "Workers: a poll at "]);
    assert!(why().iter().any(|row| row.contains("woken again")));

    let done = json!([{"id": lease["items"][0]["id"], "outcome": "done"}]);
    service.post("/v1/controllers/reloader/results", done.to_string());
    let lease = service.post("/v1/controllers/reloader/lease?wait=30s", "");
    let id = &lease["items"][0]["id"];
    let retry = json!([{"id": id, "outcome": "retry", "error": "no quota", "requeueAfter": "1h"}]);
    service.post("/v1/controllers/reloader/results", retry.to_string());
    let rows = why();
    assert_rows(&rows, &["Object: Deployment/shop/web", "Controller: reloader", "Queue: delayed "]);
    let [failed, first] = &rows[rows.len() - 2..] else { unreachable!() };
    let cause = "update Secret/shop/db-credentials via k8s.deployment-secret";
    assert!(
        failed.contains(" 1 retry ") && failed.ends_with(&format!("{cause} no quota")),
        "{failed}"
    );
    assert!(first.ends_with(" 1 done - backfill -"), "{first}");
}

#[test]
fn why_changed_gives_the_path_or_the_obstacle() {
    let service = reloading();
    let _worker = service.stream("/v1/controllers/reloader/requests");
    let why = |other| ask(&service, &format!("why deploy/web -n shop --changed {other}")).rows();
    let woken = [
        "Changed: Secret/shop/shop-tls",
        "Wakes it: yes",
        "Path: followed by watch k8s.deployment-secret",
        "-> Secret/shop/shop-tls k8s.deployment-secret spec.template.spec.volumes[1].secret.secretName",
        "Workers: 1 subscription for cluster default",
    ];
    assert_rows(&why("secret/shop-tls"), &woken);
    let unfollowed = ["Wakes it: no", "Path: followed by no watch", "Obstacle: unfollowed-edge: "];
    assert_rows(&why("cm/web-env"), &unfollowed);
    assert_rows(
        &why("secret/bank/db@east"),
        &["Changed: Secret/bank/db@east", "Obstacle: no-edge"],
    );
    assert_rows(&why("sc/standard"), &["Changed: StorageClass/standard"]);
}

#[test]
fn why_says_when_the_object_or_its_controller_is_absent() {
    let service = reloading();
    let expected = [
        "Object: Pod/default/web (does not exist)",
        "Obstacle: no-controller: no controller is for Pod",
    ];
    assert_eq!(ask(&service, "why pod web").rows(), expected);
    ask(&service, "why deploy/web -n shop --controller nobody").fails_with(&["nobody"]);
}

#[test]
fn hot_counts_wakes_by_the_object_that_made_them() {
    let service = reloading();
    assert_eq!(ask(&service, "hot").stderr, "No recent change has woken anything.\n");
    for password in ["two", "three", "four"] {
        rotate(&service, password);
    }
    let rows = ask(&service, "hot --controller reloader --window 1h").rows();
    let expected = [
        "3 wakes since ",
        "Deployment/shop/web 3 ",
        "└── by Secret/shop/db-credentials 3 reloader k8s.deployment-secret",
        "Secret/shop/db-credentials 3",
    ];
    assert_rows(&rows, &expected);
    ask(&service, "hot --controller nobody").fails_with(&["nobody"]);
}

#[test]
fn lint_exits_with_one_on_findings_whoever_reads_them() {
    assert!(ask(&shop(), "lint").status.success());
    let service = reloading();
    let lint = ask(&service, "lint");
    let is_finding = |row: &str| {
        row.starts_with("missing-watch")
            && row.contains(" Deployment/shop/web ")
            && row.contains("via: k8s.deployment-configmap")
    };
    assert!(lint.stdout.lines().any(is_finding), "{}", lint.stdout);
    let unread = run(against(service.url(), "lint").stdout(closed_pipe()));
    for ended in [lint, ask(&service, "lint -o json"), unread] {
        assert_eq!((ended.status.code(), ended.stderr.as_str()), (Some(1), ""));
    }
}
