use std::time::Duration;

use axum::Json;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use wakegraph_client::protocol::ReconcileRequest;
use wakegraph_client::{Answer, Client, Error, Worker};

use crate::mock::{Asked, Mock, refusal, requests};

/// A service that delivers these requests once, and answers results as told.
async fn service(
    names: &'static [&'static str],
    results: impl Fn(&Asked) -> Response + Send + Sync + 'static,
) -> Mock {
    Mock::start(move |asked| match asked.route.as_str() {
        "requests" => requests(if asked.number == 0 { names } else { &[] }),
        "results" => results(asked),
        _ => refusal(403, "workers may not read rules"),
    })
    .await
}

fn accepted() -> Response {
    Json(json!({"accepted": 1, "stale": []})).into_response()
}

fn worker(mock: &Mock) -> Worker {
    Worker::new(Client::new(&mock.url).unwrap(), "pods").concurrency(8)
}

async fn done(_: ReconcileRequest) -> Result<Answer, Error> {
    Ok(Answer::done())
}

fn come_back_in_a_second(status: u16) -> Response {
    ([("retry-after", "1")], refusal(status, "busy")).into_response()
}

#[tokio::test]
async fn results_are_resent_together_until_they_are_taken() {
    let mock = service(&["a", "b", "c"], |asked| match asked.number {
        0 => come_back_in_a_second(429),
        1 => refusal(401, "the token has expired"),
        2 => refusal(500, "oops"),
        _ => accepted(),
    })
    .await;
    worker(&mock).run_until(mock.wait_for("results", 4), done).await.unwrap();
    let sent = mock.asked("results");
    assert!(sent[1].at - sent[0].at >= Duration::from_secs(1));
    let mut taken = sent[3].body.as_array().unwrap().clone();
    taken.sort_by_key(Value::to_string);
    assert_eq!(taken, ["a", "b", "c"].map(|id| json!({"id": id, "outcome": "done"})));
    assert_eq!(sent.len(), 4);
}

#[tokio::test]
async fn an_error_or_a_panic_is_a_retry_that_says_why() {
    for (names, said) in [
        (&["error"], "cannot bind: no address".to_owned()),
        (&["panic"], "panicked: oh no".to_owned()),
        (&["early"], "panicked: before the future".to_owned()),
        (&["flood"], "€".repeat(1365)),
    ] {
        let mock = service(names, |_| accepted()).await;
        let reconcile = |request: ReconcileRequest| {
            assert!(request.id != "early", "before the future");
            async move {
                match request.id.as_str() {
                    "error" => Err(anyhow::anyhow!("no address").context("cannot bind")),
                    "flood" => Ok(Answer::retry("€".repeat(100_000))),
                    _ => panic!("oh no"),
                }
            }
        };
        worker(&mock).run_until(mock.wait_for("results", 1), reconcile).await.unwrap();
        let expected = json!([{"id": names[0], "outcome": "retry", "error": said}]);
        assert_eq!(mock.asked("results")[0].body, expected);
    }
}

#[tokio::test]
async fn a_subscription_with_no_heartbeat_is_given_up_for_the_next_server() {
    let (silent, other) = (service(&[], |_| accepted()).await, service(&[], |_| accepted()).await);
    let client = Client::builder(&silent.url).server(&other.url);
    let client = client.silence_timeout(Duration::from_millis(200)).build().unwrap();
    let both =
        async { tokio::join!(silent.wait_for("requests", 1), other.wait_for("requests", 1)) };
    Worker::new(client, "pods").run_until(both, done).await.unwrap();
    let (first, second) = (silent.asked("requests")[0].at, other.asked("requests")[0].at);
    assert!(second > first);
}

#[tokio::test]
async fn it_subscribes_again_no_sooner_than_it_is_told() {
    let mock = Mock::start(|_| come_back_in_a_second(503)).await;
    worker(&mock).run_until(mock.wait_for("requests", 2), done).await.unwrap();
    let asked = mock.asked("requests");
    assert!(asked[1].at - asked[0].at >= Duration::from_secs(1));
}

#[tokio::test]
async fn bad_credentials_end_a_worker_only_if_they_never_worked() {
    let never = Mock::start(|_| refusal(401, "who are you?")).await;
    assert_eq!(worker(&never).run(done).await.unwrap_err().status(), Some(401));

    let once = Mock::start(|asked| match asked.number {
        0 => "{\"type\": \"hello\"}\n".into_response(),
        1 => refusal(401, "who are you?"),
        _ => refusal(404, "no such controller"),
    })
    .await;
    assert_eq!(worker(&once).run(done).await.unwrap_err().status(), Some(404));
}

#[tokio::test]
async fn a_lease_is_renewed_until_it_is_stale_or_handed_back() {
    let stale = || Json(json!({"accepted": 0, "stale": ["waiting"]})).into_response();
    let mock = Mock::start(move |asked| match asked.route.as_str() {
        "requests" => requests(&["running", "waiting"]),
        "results" => stale(),
        _ => {
            let queue = json!({"ready": 0, "delayed": 0, "leased": 2});
            Json(json!({"name": "pods", "lease": "60ms", "queue": queue, "blind": []}))
                .into_response()
        }
    })
    .await;
    let stuck = |_| std::future::pending::<Result<Answer, Error>>();
    let worker = worker(&mock).concurrency(1).grace(Duration::ZERO);
    worker.run_until(mock.wait_for("results", 3), stuck).await.unwrap();
    let sent = mock.asked("results");
    assert_eq!(sent[2].body, json!([{"id": "running", "outcome": "progress"}]));
    assert_eq!(sent.last().unwrap().body, json!([{"id": "running", "outcome": "release"}]));
}
