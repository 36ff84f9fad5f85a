//! The body of an answer, decompressed as it arrives. Every wait has a deadline.

use std::io::{self, Write};
use std::mem::take;
use std::time::Duration;

use bytes::{Buf, Bytes};
use flate2::write::MultiGzDecoder;
use http::HeaderMap;
use http::header::CONTENT_ENCODING;
use http_body_util::BodyExt;
use tokio::time::timeout;

use crate::fault::Fault;

pub(crate) struct Body {
    frames: kube::client::Body,
    gzip: Option<Box<MultiGzDecoder<Vec<u8>>>>,
    /// What has arrived and has not been decompressed.
    compressed: Bytes,
}

impl Body {
    pub(crate) fn new(frames: kube::client::Body, headers: &HeaderMap) -> Self {
        let is_gzip = headers.get(CONTENT_ENCODING).is_some_and(|coding| coding == "gzip");
        let gzip = is_gzip.then(|| Box::new(MultiGzDecoder::new(Vec::new())));
        Self { frames, gzip, compressed: Bytes::new() }
    }

    /// Reads a whole body of at most `limit` bytes.
    pub(crate) async fn read(mut self, limit: usize, patience: Duration) -> Result<Bytes, Fault> {
        let mut whole = Vec::new();
        while let Some(chunk) = self.chunk(patience).await? {
            if whole.len() + chunk.len() > limit {
                return Err(Fault::TooLarge(limit));
            }
            whole.extend_from_slice(&chunk);
        }
        Ok(whole.into())
    }

    /// The next bytes, or `None` at the end. Cancelling this loses nothing.
    pub(crate) async fn chunk(&mut self, patience: Duration) -> Result<Option<Bytes>, Fault> {
        if self.compressed.is_empty() {
            let frame = timeout(patience, self.frames.frame()).await;
            let Some(frame) = frame.map_err(|_| Fault::silent(patience))?.transpose()? else {
                self.gzip.take().map(|gzip| gzip.finish()).transpose().map_err(corrupt)?;
                return Ok(None);
            };
            self.compressed = frame.into_data().unwrap_or_default();
        }
        let Some(gzip) = &mut self.gzip else { return Ok(Some(take(&mut self.compressed))) };
        // One write fills at most the decoder's buffer, however well the input was compressed.
        self.compressed.advance(gzip.write(&self.compressed).map_err(corrupt)?);
        gzip.flush().map_err(corrupt)?;
        Ok(Some(take(gzip.get_mut()).into()))
    }
}

fn corrupt(error: io::Error) -> Fault {
    Fault::Unreachable(format!("cannot decompress the answer: {error}"))
}

#[cfg(test)]
mod tests {
    use flate2::Compression;
    use flate2::write::GzEncoder;

    use super::*;

    const PATIENCE: Duration = Duration::from_secs(1);

    fn gzipped(text: &[u8], cut: usize) -> Body {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(text).unwrap();
        let mut bytes = encoder.finish().unwrap();
        bytes.truncate(bytes.len() - cut);
        Body::new(
            bytes.into(),
            &HeaderMap::from_iter([(CONTENT_ENCODING, "gzip".parse().unwrap())]),
        )
    }

    #[tokio::test]
    async fn one_frame_that_inflates_a_lot_comes_in_small_chunks() {
        let (mut body, mut total) = (gzipped(&vec![b'x'; 4 << 20], 0), 0);
        while let Some(chunk) = body.chunk(PATIENCE).await.unwrap() {
            assert!(chunk.len() <= 256 << 10, "{}", chunk.len());
            total += chunk.len();
        }
        assert_eq!(total, 4 << 20);
    }

    #[tokio::test]
    async fn a_truncated_stream_is_a_fault() {
        assert_eq!(gzipped(b"text", 0).read(9, PATIENCE).await.unwrap(), "text");
        assert!(gzipped(b"text", 3).read(9, PATIENCE).await.is_err());
    }
}
