//! The connections to one API server.
//!
//! A server allows only so many streams on an HTTP/2 connection, often 100, and a watch keeps its
//! stream for minutes. hyper's own pool would queue the next request behind them. This one opens
//! another connection, as client-go does.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Poll;
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::{BoxFuture, poll_fn};
use futures_util::{FutureExt, TryFutureExt};
use http::header::HOST;
use http::{HeaderValue, Request, Response, Uri};
use http_body_util::BodyExt;
use http_body_util::combinators::BoxBody;
use hyper::body::Incoming;
use hyper::client::conn::{TrySendError, http1, http2};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use kube::client::Body;
use parking_lot::Mutex;
use tower::BoxError;

use crate::dialer::{Dialer, Protocol, Stream};

/// A connection that has been silent this long is pinged, and has as long again to answer.
const PING: Duration = Duration::from_secs(15);
/// What the server may send ahead on one stream.
const STREAM_WINDOW: u32 = 1 << 20;
/// So large that streams which are not being read cannot stall the others.
const CONNECTION_WINDOW: u32 = 1 << 30;
/// What a connection is trusted to carry until the server's settings arrive.
const FIRST_STREAMS: usize = 8;

pub(crate) type Answer = Response<BoxBody<Bytes, hyper::Error>>;
type Sending = BoxFuture<'static, Result<Answer, Box<TrySendError<Request<Body>>>>>;
/// Shared with the task that drives it, which leaves `None` when it ends.
type Driver = Arc<Mutex<Option<http2::Connection<Stream, Body, TokioExecutor>>>>;

pub(crate) struct Pool {
    dialer: Dialer,
    connections: Mutex<Vec<Connection>>,
    /// Requests wait for the connection that is being opened, which may carry them all.
    dialing: tokio::sync::Mutex<()>,
    /// The last connection turned out to be HTTP/1.
    is_http1: AtomicBool,
}

enum Connection {
    Http1(http1::SendRequest<Body>),
    Http2 {
        sender: http2::SendRequest<Body>,
        driver: Driver,
        /// Each open stream holds a clone.
        streams: Arc<()>,
    },
}

impl Pool {
    pub(crate) fn new(dialer: Dialer) -> Self {
        let (connections, dialing, is_http1) = Default::default();
        Self { dialer, connections, dialing, is_http1 }
    }

    /// Whether a connection that dies is noticed, by its pings.
    pub(crate) fn pings(&self) -> bool {
        self.connections.lock().iter().any(|it| matches!(it, Connection::Http2 { .. }))
    }

    pub(crate) async fn send(&self, mut request: Request<Body>) -> Result<Answer, BoxError> {
        let url = request.uri().clone();
        loop {
            let sending = match self.reuse(request) {
                Ok(sending) => sending,
                Err(request) => {
                    let turn = self.dialing.lock().await;
                    match self.reuse(*request) {
                        Ok(sending) => sending,
                        Err(request) => {
                            let turn = (!self.is_http1.load(Ordering::Relaxed)).then_some(turn);
                            let mut connection = self.open().await?;
                            let sending = connection.send(*request);
                            self.connections.lock().push(connection);
                            drop(turn);
                            return sending.await.map_err(|error| error.into_error().into());
                        }
                    }
                }
            };
            // A connection that the server had closed hands the request back unsent.
            request = match sending.await {
                Ok(answer) => return Ok(answer),
                Err(mut error) => error.take_message().ok_or_else(|| error.into_error())?,
            };
            *request.uri_mut() = url.clone();
            request.headers_mut().remove(HOST);
        }
    }

    /// Gives the request back if no connection has room for it.
    fn reuse(&self, request: Request<Body>) -> Result<Sending, Box<Request<Body>>> {
        let mut connections = self.connections.lock();
        connections.retain(|connection| !connection.is_closed());
        match connections.iter_mut().find(|connection| connection.has_room()) {
            Some(connection) => Ok(connection.send(request)),
            None => Err(Box::new(request)),
        }
    }

    async fn open(&self) -> Result<Connection, BoxError> {
        let (stream, protocol) = self.dialer.dial().await?;
        self.is_http1.store(matches!(protocol, Protocol::Http1), Ordering::Relaxed);
        Ok(match protocol {
            Protocol::Http1 => Connection::http1(stream).await?,
            Protocol::Http2 => Connection::http2(stream).await?,
        })
    }
}

impl Connection {
    async fn http1(stream: Stream) -> hyper::Result<Self> {
        let (sender, driver) = http1::handshake(stream).await?;
        tokio::spawn(driver);
        Ok(Self::Http1(sender))
    }

    async fn http2(stream: Stream) -> hyper::Result<Self> {
        let mut builder = http2::Builder::new(TokioExecutor::new());
        builder
            .timer(TokioTimer::new())
            .keep_alive_interval(PING)
            .keep_alive_timeout(PING)
            .keep_alive_while_idle(true)
            .initial_stream_window_size(STREAM_WINDOW)
            .initial_connection_window_size(CONNECTION_WINDOW)
            .initial_max_send_streams(FIRST_STREAMS);
        let (sender, driver) = builder.handshake(stream).await?;
        let driver = Arc::new(Mutex::new(Some(driver)));
        let driven = driver.clone();
        tokio::spawn(poll_fn(move |cx| {
            let mut driver = driven.lock();
            if driver.as_mut().is_some_and(|driver| Pin::new(driver).poll(cx).is_pending()) {
                return Poll::Pending;
            }
            *driver = None;
            Poll::Ready(())
        }));
        Ok(Self::Http2 { sender, driver, streams: Arc::default() })
    }

    fn is_closed(&self) -> bool {
        match self {
            Self::Http1(sender) => sender.is_closed(),
            Self::Http2 { sender, .. } => sender.is_closed(),
        }
    }

    fn has_room(&self) -> bool {
        match self {
            Self::Http1(sender) => sender.is_ready(),
            Self::Http2 { driver, streams, .. } => {
                let limit = driver.lock().as_ref().map_or(0, |it| it.current_max_send_streams());
                Arc::strong_count(streams) - 1 < limit
            }
        }
    }

    fn send(&mut self, mut request: Request<Body>) -> Sending {
        let (sending, stream) = match self {
            Self::Http1(sender) => {
                to_origin_form(&mut request);
                (sender.try_send_request(request).boxed(), None)
            }
            Self::Http2 { sender, streams, .. } => {
                (sender.try_send_request(request).boxed(), Some(streams.clone()))
            }
        };
        let hold_stream = move |body: Incoming| {
            BoxBody::new(body.map_frame(move |frame| {
                let _held = &stream;
                frame
            }))
        };
        sending.map_ok(|answer| answer.map(hold_stream)).map_err(Box::new).boxed()
    }
}

/// HTTP/1 has the host in a header, and only the path in the request line.
fn to_origin_form(request: &mut Request<Body>) {
    let url = std::mem::take(request.uri_mut()).into_parts();
    let host = url.authority.as_ref().and_then(|it| it.as_str().rsplit('@').next());
    if let Some(Ok(host)) = host.map(HeaderValue::from_str) {
        request.headers_mut().insert(HOST, host);
    }
    *request.uri_mut() = url.path_and_query.map(Uri::from).unwrap_or_default();
}
