//! Request bodies: read whatever their Content-Type, within the limit and the admission budget.

use std::io::{Cursor, Read};
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::extract::{FromRequest, Request};
use axum::http::header::CONTENT_ENCODING;
use axum::http::{HeaderMap, StatusCode};
use flate2::bufread::MultiGzDecoder;
use futures_util::StreamExt;
use serde::de::DeserializeOwned;
use tokio::time::sleep;

use super::Api;
use super::problem::Refusal;
use crate::admission::{Admission, Share};
use crate::{Admitted, Error};

/// The largest body, both as sent and after inflation.
const LIMIT: usize = 256 << 20;
/// How long a client may hold its share of the budget without sending a byte.
const STALL: Duration = Duration::from_secs(30);
/// How much is inflated between two draws on the budget.
const INFLATE_STEP: usize = 1 << 20;
/// JSON up to this size is parsed in less time than it takes to change threads.
const SMALL_JSON: usize = 32 << 10;

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
const UTF8_BOM: &[u8] = b"\xef\xbb\xbf";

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
            serde_json::from_slice(bytes.strip_prefix(UTF8_BOM).unwrap_or(&bytes))
                .map_err(|error| Error::Invalid(format!("cannot read the JSON body: {error}")))
        };
        Ok(Self(if small { parse() } else { api.service.compute(parse).await }?, share))
    }
}

async fn read(api: &Api, admission: &Admission, request: Request) -> Result<Admitted, Refusal> {
    let (parts, body) = request.into_parts();
    let mut share = admission.share();
    let mut bytes = receive(api, body, &mut share).await?;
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

async fn receive(api: &Api, body: Body, share: &mut Share) -> Result<Vec<u8>, Refusal> {
    let declared = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
    check_size(declared, "the body")?;
    // A declared length is only a claim, so it reserves little.
    let mut bytes = Vec::with_capacity(declared.min(INFLATE_STEP));
    let mut chunks = body.into_data_stream();
    loop {
        let chunk = tokio::select! {
            biased;
            chunk = chunks.next() => chunk,
            () = api.stop.cancelled() => return Err(Error::Stopped.into()),
            () = sleep(STALL) => {
                let detail = format!("no more of the body came for {STALL:?}");
                return Err(Refusal::new(StatusCode::REQUEST_TIMEOUT, detail));
            }
        };
        let Some(chunk) = chunk else { return Ok(bytes) };
        let chunk =
            chunk.map_err(|error| Refusal::invalid(format!("the body broke off: {error}")))?;
        check_size(bytes.len() + chunk.len(), "the body")?;
        share.grow(chunk.len()).await;
        bytes.extend_from_slice(&chunk);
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
        share.grow(added).await;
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
