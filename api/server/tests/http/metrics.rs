//! What `/metrics` says, and that nothing a client invents makes it longer.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::Ordering::SeqCst;

use reqwest::Method;
use serde_json::json;
use wakegraph_protocol::{GroupKind, SourceState};

use crate::harness::{Server, config_map, eventually, secret, soon};

const ALERTS: &str = include_str!("../../../../docs/alerts.yaml");

async fn text(server: &Server) -> String {
    let response = server.request(Method::GET, "/metrics").send().await.unwrap();
    assert_eq!(response.status(), 200);
    assert_eq!(response.headers()["content-type"], "text/plain; version=0.0.4; charset=utf-8");
    response.text().await.unwrap()
}

/// The value of each series, which is named without `wakegraph_` and with `'` for `"`.
async fn scrape(server: &Server) -> BTreeMap<String, f64> {
    let sample = |line: &str| {
        let (series, value) = line.trim_start_matches("wakegraph_").rsplit_once(' ').unwrap();
        (series.replace('"', "'"), value.parse().unwrap())
    };
    text(server).await.lines().filter(|line| !line.starts_with('#')).map(sample).collect()
}

fn list(items: &[serde_json::Value]) -> String {
    let metadata = json!({"resourceVersion": "9"});
    json!({"apiVersion": "v1", "kind": "SecretList", "metadata": metadata, "items": items})
        .to_string()
}

#[tokio::test]
async fn events_are_counted_by_origin_and_result() {
    let server = Server::start().await;
    let events = json!([secret("a", 2), secret("b", 2), secret("a", 2), secret("a", 1)]);
    server.post("/v1/events?dryRun=true", &events).await;
    server.post("/v1/events", &events).await;
    server.put("/v1/snapshot?kind=Secret", list(&[secret("c", 3)])).await;

    let feed =
        server.service.watch_cluster("edge").unwrap().feed(GroupKind::new("", "Secret"), None);
    let mut relist = feed.relist();
    relist.page(list(&[secret("a", 5)]).into()).await.unwrap();
    relist.finish("id").await.unwrap();
    let event =
        |version| format!("{}\n", json!({"type": "MODIFIED", "object": secret("a", version)}));
    feed.events(vec![event(10).into(), event(10).into()], "id").await.unwrap();

    let metrics = scrape(&server).await;
    let counts = |origin| {
        ["applied", "unchanged", "stale", "deleted"]
            .map(|result| metrics[&format!("events_total{{origin='{origin}',result='{result}'}}")])
    };
    assert_eq!(counts("http"), [3.0, 1.0, 1.0, 2.0]);
    assert_eq!(counts("watch"), [2.0, 1.0, 0.0, 0.0]);
    assert_eq!(metrics["objects"], 2.0);
}

#[tokio::test]
async fn a_request_shows_from_its_wake_to_its_result_and_goes_with_its_controller() {
    let server = Server::with_pods(3).await;
    server.post("/v1/events", secret("db", 1)).await;
    assert_eq!(scrape(&server).await["subscribers{controller='pods'}"], 0.0);
    server.done(&server.lease("max=2").await[0]).await;
    let _idle = server.subscribe("cluster=elsewhere").await;

    eventually(async || {
        scrape(&server).await["queue_oldest_ready_seconds{controller='pods'}"] > 0.0
    })
    .await;
    let metrics = scrape(&server).await;
    for (series, value) in [
        ("queue_depth{controller='pods',state='ready'}", 1.0),
        ("queue_depth{controller='pods',state='leased'}", 1.0),
        ("queue_depth{controller='pods',state='delayed'}", 0.0),
        ("wake_to_delivery_seconds_count{controller='pods'}", 2.0),
        ("wake_to_delivery_seconds_bucket{controller='pods',le='+Inf'}", 2.0),
        ("results_total{controller='pods',outcome='done'}", 1.0),
        ("results_total{controller='pods',outcome='retry'}", 0.0),
        ("subscribers{controller='pods'}", 2.0),
    ] {
        assert_eq!(metrics.get(series), Some(&value), "{series} in {metrics:#?}");
    }
    server.delete("/v1/controllers/pods").await;
    assert!(!text(&server).await.contains("\"pods\""));
}

#[tokio::test]
async fn a_watch_that_is_out_of_sync_is_stale_and_blinds_its_controller() {
    let server = Server::with_pods(0).await;
    let cluster = server.service.watch_cluster("edge").unwrap();
    let [pods, secrets, widgets] =
        ["Pod", "Secret", "Widget"].map(|kind| cluster.feed(GroupKind::new("", kind), None));
    cluster.set_connection(Ok(()));
    pods.set_state(SourceState::Synced, None);
    widgets.not_served().await.unwrap();
    secrets.set_state(SourceState::Forbidden, Some("no".into()));
    let metrics = scrape(&server).await;
    assert_eq!(metrics["cluster_connected{cluster='edge'}"], 1.0);
    assert_eq!(metrics["sources{cluster='edge',state='forbidden'}"], 1.0);
    assert_eq!(metrics["blind_kinds{controller='pods'}"], 1.0);
    assert!(metrics["source_staleness_seconds{cluster='edge'}"] > 0.0);

    secrets.set_state(SourceState::Synced, None);
    let metrics = scrape(&server).await;
    assert_eq!(metrics["sources{cluster='edge',state='synced'}"], 2.0);
    assert_eq!(metrics["blind_kinds{controller='pods'}"], 0.0);
    assert_eq!(metrics["source_staleness_seconds{cluster='edge'}"], 0.0);

    drop((cluster, pods, secrets, widgets));
    eventually(async || !text(&server).await.contains("\"edge\"")).await;
}

#[tokio::test]
async fn failed_evaluations_are_counted_by_rule() {
    let server = Server::start().await;
    let rule = "{kind: Controller, name: maps, for: {kind: ConfigMap, where: self.spec.on}}";
    server.post("/v1/rules", rule).await;
    let series = "rule_failures_total{kind='Controller',rule='maps'}";
    assert_eq!(scrape(&server).await[series], 0.0);
    server.post("/v1/events", json!([config_map("a", 1), config_map("b", 1)])).await;
    assert_eq!(scrape(&server).await[series], 2.0);
}

#[tokio::test]
async fn the_counters_of_failures_start_at_zero() {
    let metrics = scrape(&Server::start().await).await;
    for series in [
        "http_requests_total{method='POST',route='/v1/events',status='500'}",
        "http_requests_total{method='DELETE',route='/v1/controllers/{name}',status='500'}",
        "rule_failures_total{kind='EdgeType',rule='k8s.deployment-secret'}",
    ] {
        assert_eq!(metrics.get(series), Some(&0.0), "{series}");
    }
}

#[tokio::test]
async fn a_scrape_shows_a_commit_that_hangs() {
    let server = Server::start().await;
    let before = scrape(&server).await;
    let shut = server.store.commits.shut();
    let watch = async {
        server.store.commits.reached().await;
        assert!(scrape(&server).await["commit_running_seconds"] > 0.0);
        drop(shut);
    };
    tokio::join!(server.post("/v1/events", config_map("a", 1)), watch);
    let after = scrape(&server).await;
    assert_eq!(after["commit_running_seconds"], 0.0);
    assert_eq!(
        after["commit_duration_seconds_count"],
        before["commit_duration_seconds_count"] + 1.0
    );
    assert!(after["commit_size_bytes_sum"] > before["commit_size_bytes_sum"]);
}

#[tokio::test]
async fn a_scrape_is_answered_without_the_engine() {
    let server = Server::start().await;
    assert_eq!(scrape(&server).await["engine_responsive"], 1.0);
    server.store.failing.store(true, SeqCst);
    server.refuses(503, "POST /v1/events", config_map("a", 1)).await;
    soon(server.service.failed()).await;
    eventually(async || scrape(&server).await["engine_responsive"] == 0.0).await;
    let metrics = scrape(&server).await;
    assert_eq!(metrics["http_requests_total{method='POST',route='/v1/events',status='503'}"], 1.0);
    assert!(!metrics.contains_key("objects"));
}

#[tokio::test]
async fn what_a_client_invents_adds_no_series() {
    let server = Server::with_pods(1).await;
    let invent = async |word: &str| {
        let metadata = json!({"name": word, "namespace": word});
        let object =
            json!({"apiVersion": format!("{word}.io/v1"), "kind": word, "metadata": metadata});
        server.post(&format!("/v1/events?cluster={word}"), object).await;
        server.get(&format!("/v1/objects/{word}/{word}.{word}.io/{word}/{word}")).await;
        server.lease(&format!("cluster={word}")).await;
        server.refuses(404, &format!("POST /v1/controllers/{word}/lease"), "").await;
        server.refuses(404, &format!("GET /{word}"), "").await;
        server.refuses(405, &format!("{word} /v1/status"), "").await;
        // A scrape counts itself only afterwards.
        text(&server).await;
        scrape(&server).await
    };
    let (first, second) = (invent("first").await, invent("second").await);
    assert!(first.keys().eq(second.keys()), "{second:#?}");
    for labels in [
        "method='GET',route='/v1/objects/{cluster}/{kind}/{namespace}/{name}',status='200'",
        "method='GET',route='other',status='404'",
        "method='other',route='/v1/status',status='405'",
    ] {
        assert_eq!(second[&format!("http_requests_total{{{labels}}}")], 2.0);
    }
}

#[tokio::test]
async fn quotes_and_backslashes_in_a_name_stay_text() {
    let server = Server::start().await;
    let _cluster = server.service.watch_cluster(r#"a",b="<i>\n\"#).unwrap();
    let expected = r#"wakegraph_cluster_connected{cluster="a\",b=\"<i>\\n\\"} 0"#;
    assert!(text(&server).await.lines().any(|line| line == expected));
}

fn names_in(text: &str) -> BTreeSet<&str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    words.filter(|word| word.starts_with("wakegraph_") || word.starts_with("process_")).collect()
}

#[tokio::test]
async fn the_alerts_name_only_metrics_that_exist() {
    let server = Server::with_pods(1).await;
    let _cluster = server.service.watch_cluster("edge").unwrap();
    let text = text(&server).await;
    let (served, alerted) = (names_in(&text), names_in(ALERTS));
    assert!(!alerted.is_empty());
    let is_due = |name: &&&str| cfg!(target_os = "linux") || !name.contains("resident_memory");
    for name in alerted.iter().filter(is_due) {
        assert!(served.contains(name), "there is no metric {name}");
    }
}
