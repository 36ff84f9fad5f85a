//! One connection: its handshake, its time-outs, and what happens to each request on it.

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::Request;
use axum::response::Response;
use hyper::body::Incoming;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto::Builder;
use hyper_util::service::TowerToHyperService;
use parking_lot::Mutex;
use socket2::{SockRef, TcpKeepalive};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::time::{Instant, sleep, sleep_until, timeout_at};
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use super::problem::Refusal;
use super::relay::relay;
use super::{Shared, Term, body, origin};

const HANDSHAKE: Duration = Duration::from_secs(10);
/// How long the headers of the first request may take.
const FIRST_REQUEST: Duration = Duration::from_secs(30);
/// The same for later ones. Clients keep a connection for 90 seconds, and should be the ones to
/// close it: a request that crosses our closing fails.
const IDLE: Duration = Duration::from_secs(120);
/// How long a peer's machine may leave packets unacknowledged.
const VANISHED: Duration = Duration::from_secs(60);
/// How long a connection that is being closed gets to say so.
const FAREWELL: Duration = Duration::from_secs(5);

/// Bounds the headers of HTTP/1.1, and what is read ahead of a body or buffered of a reply.
const BUFFER: usize = 128 << 10;
const STREAMS: u32 = 256;
const STREAM_WINDOW: u32 = 512 << 10;
/// The first byte of every TLS connection.
const TLS_HANDSHAKE: u8 = 0x16;

struct Connection {
    shared: Arc<Shared>,
    /// The answer to all but probes. A connection that has one is closed after its first request.
    refusal: Option<Refusal>,
    refused: CancellationToken,
    activity: Mutex<Activity>,
}

struct Activity {
    requests: usize,
    used: bool,
    /// When the connection is closed, unless a request is in progress.
    deadline: Instant,
}

/// A request, from its headers until the last of its reply is handed over.
struct InProgress(Arc<Connection>);

pub(super) async fn run(socket: TcpStream, shared: Arc<Shared>, refusal: Option<Refusal>) {
    if let Err(error) = tune(&socket) {
        tracing::debug!(%error, "cannot set the socket's options");
    }
    let Some(tls) = shared.policy.tls.as_ref().map(|tls| tls.borrow().clone()) else {
        return serve(socket, shared, refusal).await;
    };
    let (deadline, mut first) = (Instant::now() + HANDSHAKE, [0]);
    let peeked = timeout_at(deadline, socket.peek(&mut first)).await;
    if matches!(peeked, Ok(Ok(1))) && first != [TLS_HANDSHAKE] {
        let refusal = Refusal::invalid("this port speaks TLS; use https://");
        return serve(socket, shared, Some(refusal)).await;
    }
    match timeout_at(deadline, tls.accept(socket)).await {
        Ok(Ok(stream)) => serve(stream, shared, refusal).await,
        Ok(Err(error)) => tracing::debug!(%error, "a TLS handshake failed"),
        Err(_) => tracing::info!("closed a connection whose TLS handshake took {HANDSHAKE:?}"),
    }
}

fn tune(socket: &TcpStream) -> io::Result<()> {
    socket.set_nodelay(true)?;
    let socket = SockRef::from(socket);
    socket.set_tcp_keepalive(&TcpKeepalive::new().with_time(VANISHED / 2))?;
    // Else a subscriber whose machine is gone would be given requests for a quarter of an hour.
    #[cfg(target_os = "linux")]
    socket.set_tcp_user_timeout(Some(VANISHED))?;
    Ok(())
}

async fn serve(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    shared: Arc<Shared>,
    refusal: Option<Refusal>,
) {
    let patience = if refusal.is_some() { FAREWELL } else { FIRST_REQUEST };
    let activity = Activity { requests: 0, used: false, deadline: Instant::now() + patience };
    let (activity, refused) = (Mutex::new(activity), CancellationToken::new());
    let connection = Arc::new(Connection { shared, refusal, refused, activity });
    let mut builder = Builder::new(TokioExecutor::new());
    builder.http1().max_buf_size(BUFFER);
    // Bodies that wait for admission are not read. The connection's window covers all of its
    // streams, so that they cannot block the body that they wait for, or a result.
    builder
        .http2()
        .max_concurrent_streams(STREAMS)
        .max_send_buf_size(BUFFER)
        .initial_stream_window_size(STREAM_WINDOW)
        .initial_connection_window_size(STREAMS * STREAM_WINDOW);
    let answer = service_fn(|request: hyper::Request<Incoming>| {
        let (method, path, token) = (request.method(), request.uri().path(), tracing::field::Empty);
        let span = tracing::info_span!("request", %method, path, token);
        connection.begin().answer(request.map(Body::new)).instrument(span)
    });
    let mut served = std::pin::pin!(builder.serve_connection(TokioIo::new(stream), answer));
    let broke = |error| tracing::debug!(%error, "a connection broke");
    tokio::select! {
        biased;
        outcome = served.as_mut() => return outcome.unwrap_or_else(broke),
        () = connection.shared.stop.cancelled() => {}
        () = connection.refused.cancelled() => {}
        () = connection.idle() => if connection.activity.lock().used {
            tracing::debug!("closing a connection that was idle for {IDLE:?}");
        } else {
            tracing::info!("closing a connection that sent no request within {patience:?}");
        },
    }
    served.as_mut().graceful_shutdown();
    tokio::select! {
        outcome = served => outcome.unwrap_or_else(broke),
        () = connection.drained() => {}
    }
}

impl Connection {
    fn begin(self: &Arc<Self>) -> InProgress {
        let mut activity = self.activity.lock();
        activity.requests += 1;
        activity.used = true;
        InProgress(self.clone())
    }

    async fn idle(&self) {
        loop {
            let Activity { requests, deadline, .. } = *self.activity.lock();
            match requests {
                0 if deadline <= Instant::now() => return,
                0 => sleep_until(deadline).await,
                _ => sleep(IDLE).await,
            }
        }
    }

    /// Resolves when the last reply has had time to leave.
    async fn drained(&self) {
        loop {
            let requests = self.activity.lock().requests;
            sleep(FAREWELL).await;
            if requests + self.activity.lock().requests == 0 {
                return;
            }
        }
    }

    fn check(&self, request: &Request) -> Result<(), Refusal> {
        if let Some(refusal) = &self.refusal {
            self.refused.cancel();
            // A service that is full must not be taken for a dead one.
            if !matches!(request.uri().path(), "/healthz" | "/readyz") {
                return Err(refusal.clone());
            }
        }
        origin::check(request, self.shared.policy.local)
    }
}

impl InProgress {
    /// Logs the request, but never its query, headers or body.
    async fn answer(self, request: Request) -> Result<Response, Infallible> {
        let started = Instant::now();
        let Term { router, unanswered, over, .. } = self.0.shared.term.read().clone();
        let _unanswered = unanswered.token();
        let response = match self.0.check(&request) {
            Ok(()) => TowerToHyperService::new(router).call(request).await?,
            Err(refusal) => body::refuse(request, refusal),
        };
        let status = response.status().as_u16();
        tracing::debug!(status, elapsed = ?started.elapsed(), "answered");
        Ok(response.map(|body| relay(body, over, self)))
    }
}

impl Drop for InProgress {
    fn drop(&mut self) {
        let mut activity = self.0.activity.lock();
        activity.requests -= 1;
        activity.deadline = Instant::now() + IDLE;
    }
}
