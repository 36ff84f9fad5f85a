//! The HTTP API: connections, and what all routes share.

mod body;
mod drawing;
mod page;
mod params;
mod problem;
mod routes;

use std::io;
use std::time::{Duration, Instant};

use axum::Router;
use axum::extract::{Request, State};
use axum::middleware::{self, Next};
use axum::response::Response;
use axum::serve::Listener;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto::Builder;
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use crate::Service;
use crate::admission::Admission;
use crate::tracker::Tracker;

/// The budget for bodies other than events, apart so that a flood of those holds up no result.
const CONTROL_BUDGET: u32 = 8 << 20;
/// How long shutdown waits for the requests in progress to be answered.
const ANSWER_GRACE: Duration = Duration::from_secs(20);
/// How long it then waits for clients to read.
const READ_GRACE: Duration = Duration::from_secs(1);

const STREAMS: u32 = 256;
const STREAM_WINDOW: u32 = 512 << 10;

/// What every route can reach.
#[derive(Clone)]
struct Api {
    service: Service,
    stop: CancellationToken,
    control_admission: Admission,
    unanswered: Tracker,
}

/// Serves the API over HTTP/1.1 and cleartext HTTP/2 until `stop` is cancelled.
///
/// It then ends subscriptions and long polls, answers the requests in progress, and drops the
/// clients that do not read. Call [`Service::shutdown`] afterwards.
pub async fn serve(
    service: Service,
    mut listener: TcpListener,
    stop: CancellationToken,
) -> io::Result<()> {
    let unanswered = Tracker::default();
    let control_admission = Admission::new(CONTROL_BUDGET);
    let api =
        Api { service, stop: stop.clone(), control_admission, unanswered: unanswered.clone() };
    let router = routes::all()
        .merge(page::routes())
        .layer(middleware::from_fn_with_state(api.clone(), observe))
        .with_state(api);
    tracing::debug!(address = %listener.local_addr()?, "serving");

    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            // axum's `accept` sits out errors, such as running out of file descriptors.
            (socket, _) = Listener::accept(&mut listener) => {
                connections.spawn(connection(socket, router.clone(), stop.clone()));
            }
            Some(_) = connections.join_next() => {}
            () = stop.cancelled() => break,
        }
    }
    drop(listener);
    timeout(ANSWER_GRACE, unanswered.idle()).await.ok();
    timeout(READ_GRACE, async { while connections.join_next().await.is_some() {} }).await.ok();
    connections.shutdown().await;
    Ok(())
}

async fn connection(socket: TcpStream, router: Router, stop: CancellationToken) {
    if let Err(error) = socket.set_nodelay(true) {
        tracing::debug!(%error, "cannot set TCP_NODELAY");
    }
    let mut builder = Builder::new(TokioExecutor::new());
    // Bodies that wait for admission are not read. The connection's window covers all of its
    // streams, so that they cannot block the body that they wait for, or a result.
    builder
        .http2()
        .max_concurrent_streams(STREAMS)
        .initial_stream_window_size(STREAM_WINDOW)
        .initial_connection_window_size(STREAMS * STREAM_WINDOW);
    let served = builder.serve_connection(TokioIo::new(socket), TowerToHyperService::new(router));
    let mut served = std::pin::pin!(served);
    let outcome = match stop.run_until_cancelled(served.as_mut()).await {
        Some(outcome) => outcome,
        None => {
            served.as_mut().graceful_shutdown();
            served.await
        }
    };
    if let Err(error) = outcome {
        tracing::debug!(%error, "a connection broke");
    }
}

/// Logs a request, never its body, and counts it until it is answered.
async fn observe(State(api): State<Api>, request: Request, next: Next) -> Response {
    let _unanswered = api.unanswered.enter();
    let started = Instant::now();
    let span =
        tracing::info_span!("request", method = %request.method(), path = request.uri().path());
    let response = next.run(request).instrument(span.clone()).await;
    let status = response.status().as_u16();
    tracing::debug!(parent: &span, status, elapsed = ?started.elapsed(), "answered");
    response
}
