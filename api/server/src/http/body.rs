//! Request bodies: read whatever their Content-Type, within the limit and the admission budget.

use std::future::ready;
use std::io::{Cursor, Read};
use std::time::Duration;

use axum::body::{BodyDataStream, HttpBody};
use axum::extract::{FromRequest, Request};
use axum::http::header::{CONTENT_ENCODING, EXPECT};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use flate2::bufread::MultiGzDecoder;
use futures_util::StreamExt;
use serde::de::DeserializeOwned;
use tokio::task::coop::unconstrained;
use tokio::time::{Instant, sleep, timeout};
use wakegraph_engine::to_utf8;

use super::Api;
use super::problem::Refusal;
use wakegraph_service::{Admission, Share};
use wakegraph_service::{Admitted, Error};

/// The largest body, both as sent and after inflation.
const LIMIT: usize = 256 << 20;
/// How long a client may take to send a body, as long as an API server allows a request. Time spent
/// waiting for room does not count.
const UPLOAD: Duration = Duration::from_secs(60);
/// How long a body waits for room.
const WAIT: Duration = Duration::from_secs(30);
/// How many may wait. Each holds what its connection has read ahead.
const MOST_WAITING: usize = 512;
/// How long the rest of a refused body is read.
const DISCARD: Duration = Duration::from_secs(10);
const RESERVED: usize = 64 << 10;
/// How much is inflated between two draws on the budget.
const INFLATE_STEP: usize = 1 << 20;
/// JSON up to this size is parsed in less time than it takes to change threads.
const SMALL_JSON: usize = 32 << 10;

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";

/// A body of events, or a snapshot.
pub(super) struct Objects(pub(super) Admitted);

/// Any other body.
pub(super) struct Control(pub(super) Admitted);

/// A JSON body, with its share of the budget.
pub(super) struct Parsed<T>(pub(super) T, pub(super) Share);

impl FromRequest<Api> for Objects {
    type Rejection = Refusal;

    async fn from_request(request: Request, api: &Api) -> Result<Self, Refusal> {
        read(api, api.service.admission(), request).await.map(Self)
    }
}

impl FromRequest<Api> for Control {
    type Rejection = Refusal;

    async fn from_request(request: Request, api: &Api) -> Result<Self, Refusal> {
        read(api, &api.control_admission, request).await.map(Self)
    }
}

impl<T: DeserializeOwned + Send + 'static> FromRequest<Api> for Parsed<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, api: &Api) -> Result<Self, Refusal> {
        let Control(Admitted { bytes, share }) = Control::from_request(request, api).await?;
        let small = bytes.len() <= SMALL_JSON;
        let parse = move || {
            let mut text = Vec::with_capacity(bytes.len());
            let decoded = to_utf8(&bytes[..]).read_to_end(&mut text).map_err(serde_json::Error::io);
            decoded
                .and_then(|_| serde_json::from_slice(&text))
                .map_err(|error| Error::Invalid(format!("cannot read the JSON body: {error}")))
        };
        Ok(Self(if small { parse() } else { api.service.compute(parse).await }?, share))
    }
}

async fn read(api: &Api, admission: &Admission, request: Request) -> Result<Admitted, Refusal> {
    let (parts, body) = request.into_parts();
    let (mut share, mut chunks) = (admission.share(), body.into_data_stream());
    let mut bytes = receive(api, &mut chunks, &mut share).await.inspect_err(|_| discard(chunks))?;
    // No JSON or YAML starts as gzip does, so a `.gz` file needs no header.
    if says_gzip(&parts.headers)? || bytes.starts_with(GZIP_MAGIC) {
        bytes = inflate(api, bytes, &mut share).await?;
    }
    Ok(Admitted { bytes: bytes.into(), share })
}

fn says_gzip(headers: &HeaderMap) -> Result<bool, Refusal> {
    let Some(encoding) = headers.get(CONTENT_ENCODING) else { return Ok(false) };
    match encoding.as_bytes().to_ascii_lowercase().as_slice() {
        b"gzip" | b"x-gzip" => Ok(true),
        b"identity" | b"" => Ok(false),
        _ => Err(Refusal::new(
            StatusCode::UNSUPPORTED_MEDIA_TYPE,
            format!("Content-Encoding {encoding:?} is not supported; use gzip or none"),
        )),
    }
}

async fn receive(
    api: &Api,
    chunks: &mut BodyDataStream,
    share: &mut Share,
) -> Result<Vec<u8>, Refusal> {
    let declared = usize::try_from(HttpBody::size_hint(chunks).lower()).unwrap_or(usize::MAX);
    check_size(declared, "the body")?;
    if share.is_large(declared) {
        make_room(api, share, usize::MAX).await?;
    }
    // A declared length is only a claim, so it reserves little.
    let mut bytes = Vec::with_capacity(declared.min(RESERVED));
    let mut left = UPLOAD;
    loop {
        let asked = Instant::now();
        let chunk = tokio::select! {
            biased;
            chunk = chunks.next() => chunk,
            () = api.stop.cancelled() => return Err(Error::Stopped.into()),
            () = sleep(left) => return Err(Refusal::new(
                StatusCode::REQUEST_TIMEOUT,
                format!("the body did not arrive within {UPLOAD:?}; send less at a time, or gzip it"),
            )),
        };
        let Some(chunk) = chunk else { return Ok(bytes) };
        let chunk =
            chunk.map_err(|error| Refusal::invalid(format!("the body broke off: {error}")))?;
        left = left.saturating_sub(asked.elapsed());
        check_size(bytes.len() + chunk.len(), "the body")?;
        make_room(api, share, chunk.len()).await?;
        bytes.extend_from_slice(&chunk);
    }
}

async fn make_room(api: &Api, share: &mut Share, bytes: usize) -> Result<(), Refusal> {
    let crowded = share.others_waiting() >= MOST_WAITING;
    tokio::select! {
        biased;
        () = unconstrained(share.grow(bytes)) => Ok(()),
        () = api.stop.cancelled() => Err(Error::Stopped.into()),
        () = ready(()), if crowded => Err(Refusal::busy(format!(
            "the service is at its limit of {MOST_WAITING} bodies that wait for room; send it again"
        ))),
        () = sleep(WAIT) => Err(Refusal::busy(format!(
            "the service had no room for the body within {WAIT:?}; send it again"
        ))),
    }
}

/// Answers a request whose body is not wanted.
pub(super) fn refuse(request: Request, refusal: Refusal) -> Response {
    // Such a client has not begun to send, and reading would ask it to.
    if !request.headers().contains_key(EXPECT) {
        discard(request.into_body().into_data_stream());
    }
    refusal.into_response()
}

/// A client that is cut off while it sends sees a broken pipe, and not the reason.
fn discard(mut chunks: BodyDataStream) {
    if !chunks.is_end_stream() {
        let drain = async move { while let Some(Ok(_)) = chunks.next().await {} };
        tokio::spawn(timeout(DISCARD, drain));
    }
}

async fn inflate(api: &Api, packed: Vec<u8>, share: &mut Share) -> Result<Vec<u8>, Refusal> {
    let mut decoder = MultiGzDecoder::new(Cursor::new(packed));
    let mut bytes = Vec::new();
    loop {
        let before = bytes.len();
        let step = move || match decoder.by_ref().take(INFLATE_STEP as u64).read_to_end(&mut bytes)
        {
            Ok(_) => Ok((decoder, bytes)),
            Err(error) => Err(Error::Invalid(format!("the body is not valid gzip: {error}"))),
        };
        (decoder, bytes) = api.service.compute(step).await?;
        check_size(bytes.len(), "the inflated body")?;
        let added = bytes.len() - before;
        make_room(api, share, added).await?;
        if added < INFLATE_STEP {
            return Ok(bytes);
        }
    }
}

fn check_size(size: usize, what: &str) -> Result<(), Error> {
    if size > LIMIT {
        let limit = LIMIT >> 20;
        return Err(Error::TooLarge(format!("{what} is larger than the limit of {limit} MiB")));
    }
    Ok(())
}
