//! Raw requests to an API server. Every wait has a deadline.

use std::pin::pin;
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::poll_fn;
use http::header::{ACCEPT, CONTENT_TYPE, USER_AGENT};
use http::{Request, request};
use http_body_util::BodyExt;
use kube::Client;
use kube::client::Body;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};
use serde::de::DeserializeOwned;
use tokio::time::timeout;
use tracing::{Dispatch, dispatcher};

use crate::fault::Fault;

/// How long a server may be silent about what it can answer at once.
pub(crate) const PROMPT: Duration = Duration::from_secs(15);

pub(crate) const JSON: &str = "application/json";
const AGENT: &str = concat!("wakegraph/", env!("CARGO_PKG_VERSION"));
const LARGEST_DOCUMENT: usize = 64 << 20;
const LARGEST_STATUS: usize = 1 << 20;

pub(crate) struct Api {
    client: Client,
    /// The server's host and port, for messages.
    address: String,
    /// Tells this server from others by its URL and certificate authority.
    pub(crate) fingerprint: u64,
}

impl Api {
    pub(crate) fn new(client: Client, address: String, fingerprint: u64) -> Self {
        Self { client, address, fingerprint }
    }

    /// Gives the body of a successful answer.
    pub(crate) async fn open(&self, path: &str, patience: Duration) -> Result<Body, Fault> {
        self.send(Request::get(path).header(ACCEPT, JSON), Vec::new(), patience).await
    }

    pub(crate) async fn json<T: DeserializeOwned>(&self, path: &str) -> Result<T, Fault> {
        self.negotiate(path, JSON, PROMPT).await
    }

    pub(crate) async fn negotiate<T: DeserializeOwned>(
        &self,
        path: &str,
        accept: &str,
        patience: Duration,
    ) -> Result<T, Fault> {
        let request = Request::get(path).header(ACCEPT, accept);
        let body = self.send(request, Vec::new(), patience).await?;
        serde_json::from_slice(&read(body, LARGEST_DOCUMENT, patience).await?).map_err(|_| {
            Fault::Unusable(format!("{} does not answer {path} as Kubernetes does", self.address))
        })
    }

    /// Asks only whether the answer is a success.
    pub(crate) async fn probe(&self, path: &str) -> Result<(), Fault> {
        read(self.open(path, PROMPT).await?, LARGEST_DOCUMENT, PROMPT).await.map(drop)
    }

    pub(crate) async fn merge_patch(&self, path: &str, patch: Vec<u8>) -> Result<(), Fault> {
        let request = Request::patch(path)
            .header(ACCEPT, JSON)
            .header(CONTENT_TYPE, "application/merge-patch+json");
        let body = self.send(request, patch, PROMPT).await?;
        // The patch is made. The body is read only so that the connection can be used again.
        read(body, LARGEST_DOCUMENT, Duration::from_secs(1)).await.ok();
        Ok(())
    }

    async fn send(
        &self,
        request: request::Builder,
        body: Vec<u8>,
        patience: Duration,
    ) -> Result<Body, Fault> {
        let request = request.header(USER_AGENT, AGENT).body(body.into());
        let request = request.map_err(|error| Fault::Unusable(error.to_string()))?;
        let response = match timeout(patience, unlogged(self.client.send(request))).await {
            Ok(response) => response.map_err(Fault::from),
            Err(_) => Err(Fault::silent(patience)),
        };
        let (head, body) = response
            .map_err(|fault| Fault::Unreachable(format!("cannot reach {}: {fault}", self.address)))?
            .into_parts();
        if head.status.is_success() {
            return Ok(body);
        }
        let status = read(body, LARGEST_STATUS, PROMPT).await.unwrap_or_default();
        Err(Fault::refused(head.status, &head.headers, &status))
    }
}

/// Reads a whole body of at most `limit` bytes.
pub(crate) async fn read(mut body: Body, limit: usize, patience: Duration) -> Result<Bytes, Fault> {
    let mut whole = Vec::new();
    while let Some(chunk) = chunk(&mut body, patience).await? {
        if whole.len() + chunk.len() > limit {
            return Err(Fault::TooLarge(limit));
        }
        whole.extend_from_slice(&chunk);
    }
    Ok(whole.into())
}

/// The next bytes of a body, or `None` at its end. Cancelling this loses nothing.
pub(crate) async fn chunk(body: &mut Body, patience: Duration) -> Result<Option<Bytes>, Fault> {
    let frame = timeout(patience, unlogged(body.frame())).await;
    let frame = frame.map_err(|_| Fault::silent(patience))?.transpose()?;
    Ok(frame.map(|frame| frame.into_data().unwrap_or_default()))
}

/// kube logs an error at each failed try, which may quote a credential plugin's output.
async fn unlogged<F: Future>(future: F) -> F::Output {
    let mut future = pin!(future);
    poll_fn(|cx| dispatcher::with_default(&Dispatch::none(), || future.as_mut().poll(cx))).await
}

/// Makes text fit to be a path's segment or a query's value.
pub(crate) fn escape(text: &str) -> PercentEncode<'_> {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
    utf8_percent_encode(text, RESERVED)
}
