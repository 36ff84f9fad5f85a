//! A controller that has nothing to do with the work in hand, and how long its wakes take.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use futures_util::StreamExt;
use serde_json::json;
use tokio::sync::{Semaphore, oneshot};
use tokio::task::{JoinSet, spawn_blocking};
use wakegraph_client::Client;
use wakegraph_protocol::{Frame, Outcome, ReconcileResult};

/// A request that takes this long is lost.
const PATIENCE: Duration = Duration::from_secs(120);
/// The second cluster of a fleet, which none of its large jobs concerns.
const CLUSTER: &str = "cluster-1";
const CONTROLLER: &str = "bystander";
/// Bounds the open files during a stall. An event's wait for a connection is part of its latency.
const CONNECTIONS: usize = 256;
const WINDOW: usize = 10_000;

pub(super) struct Bystander {
    server: String,
    /// Events keep to this schedule whether or not earlier ones have been answered, so a stall
    /// counts once for every event that it delays.
    interval: Duration,
    sent: usize,
}

impl Bystander {
    pub(super) fn new(client: &Client, rate: u32) -> Self {
        Self {
            server: client.server().to_owned(),
            interval: Duration::from_secs(1) / rate,
            sent: 0,
        }
    }

    /// The seconds from sending to holding the request, for each event sent while `work` ran.
    ///
    /// It has its own thread and connections, or it would also time this program's busy workers.
    pub(super) async fn during(
        &mut self,
        work: impl Future<Output = Result<()>>,
    ) -> Result<Vec<f64>> {
        let (server, interval, first) = (self.server.clone(), self.interval, self.sent);
        let ((started, has_started), (stop, stopped)) = (oneshot::channel(), oneshot::channel());
        let sampler = spawn_blocking(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            runtime.block_on(sample(Client::new(&server)?, interval, first, started, stopped))
        });
        let work = async move {
            let _stop_on_drop = stop;
            // If it could not start, the sampler has the reason.
            if has_started.await.is_ok() { work.await } else { Ok(()) }
        };
        let (latencies, ()) = tokio::try_join!(async { sampler.await? }, work)?;
        self.sent += latencies.len();
        Ok(latencies)
    }
}

async fn sample(
    client: Client,
    interval: Duration,
    mut next: usize,
    started: oneshot::Sender<()>,
    mut stopped: oneshot::Receiver<Infallible>,
) -> Result<Vec<f64>> {
    let mut frames = client.subscribe(CONTROLLER, "*", WINDOW).await?;
    let connections = Arc::new(Semaphore::new(CONNECTIONS));
    let (mut schedule, mut sending) = (tokio::time::interval(interval), true);
    let (mut in_flight, mut calls) = (BTreeMap::<usize, Instant>::new(), JoinSet::new());
    let mut latencies = Vec::new();
    _ = started.send(());
    while sending || !in_flight.is_empty() || !calls.is_empty() {
        let (client, connection) = (client.clone(), connections.clone().acquire_owned());
        tokio::select! {
            _ = &mut stopped, if sending => sending = false,
            _ = schedule.tick(), if sending => {
                in_flight.insert(next, Instant::now());
                let event = probe(next);
                next += 1;
                calls.spawn(async move {
                    let _connection = connection.await;
                    client.ingest(CLUSTER, event.into()).await.map(drop)
                });
            }
            frame = frames.next() => {
                if let Frame::Reconcile(request) = frame.context("the subscription ended")?? {
                    let sent = in_flight.remove(&request.object.name.parse()?);
                    latencies.extend(sent.map(|sent| sent.elapsed().as_secs_f64()));
                    let done = [ReconcileResult::new(request.id, Outcome::Done)];
                    calls.spawn(async move {
                        let _connection = connection.await;
                        client.results(CONTROLLER, &done).await.map(drop)
                    });
                }
            }
            Some(call) = calls.join_next() => call??,
        }
        let oldest = in_flight.values().next().map(Instant::elapsed).unwrap_or_default();
        ensure!(oldest < PATIENCE, "the bystander's request has not come after {PATIENCE:?}");
    }
    Ok(latencies)
}

/// A new object each time, so that no wake merges or is throttled.
fn probe(number: usize) -> String {
    let metadata = json!({"name": number.to_string()});
    json!({"apiVersion": "example.com/v1", "kind": "Probe", "metadata": metadata}).to_string()
}
