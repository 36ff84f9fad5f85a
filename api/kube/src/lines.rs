//! Cuts a watch's stream into batches of whole lines.

use std::mem::take;
use std::pin::pin;
use std::time::Duration;

use bytes::Bytes;
use futures_util::FutureExt;
use tokio::select;
use tokio::time::Instant;

use crate::body::Body;
use crate::fault::Fault;

/// Reading stops while this many bytes of whole lines wait.
const BATCH: usize = 2 << 20;
/// Far more than an object that etcd takes, however it grows as JSON.
pub(crate) const LARGEST_OBJECT: usize = 32 << 20;
/// How long a stream may be silent past the time at which the server should have ended it.
const GRACE: Duration = Duration::from_secs(10);

pub(crate) struct Lines {
    body: Body,
    expiry: Instant,
    /// Whole lines. Only a line that came in several chunks has been copied.
    whole: Vec<Bytes>,
    whole_bytes: usize,
    /// The start of the next line. If the stream ends here, the next watch brings it again.
    partial: Vec<u8>,
    end: Option<Result<(), Fault>>,
}

impl Lines {
    pub(crate) fn new(body: Body, expiry: Instant) -> Self {
        Self { body, expiry, whole: Vec::new(), whole_bytes: 0, partial: Vec::new(), end: None }
    }

    /// All the whole lines that have come, as soon as there is one; `None` after a clean end.
    /// Cancelling this loses nothing.
    pub(crate) async fn next(&mut self) -> Result<Option<Vec<Bytes>>, Fault> {
        while self.whole.is_empty() {
            match &self.end {
                Some(end) => return end.clone().map(|()| None),
                None => self.read().await,
            }
        }
        while self.has_room() && self.read().now_or_never().is_some() {}
        self.whole_bytes = 0;
        Ok(Some(take(&mut self.whole)))
    }

    /// Reads ahead while `work` runs, so that the next batch is as large as the work was slow.
    pub(crate) async fn during<T>(&mut self, work: impl Future<Output = T>) -> T {
        let mut work = pin!(work);
        loop {
            select! {
                biased;
                outcome = &mut work => return outcome,
                () = self.read(), if self.has_room() => {}
            }
        }
    }

    fn has_room(&self) -> bool {
        self.end.is_none() && self.whole_bytes < BATCH
    }

    async fn read(&mut self) {
        let patience = self.expiry.saturating_duration_since(Instant::now()) + GRACE;
        match self.body.chunk(patience).await {
            Ok(Some(chunk)) => self.push(chunk),
            Ok(None) => self.end = Some(Ok(())),
            Err(fault) => self.end = Some(Err(fault)),
        }
    }

    fn push(&mut self, mut chunk: Bytes) {
        while let Some(newline) = memchr::memchr(b'\n', &chunk) {
            let mut line = chunk.split_to(newline + 1);
            if !self.partial.is_empty() {
                self.partial.extend_from_slice(&line);
                line = take(&mut self.partial).into();
            }
            self.whole_bytes += line.len();
            self.whole.push(line);
        }
        self.partial.extend_from_slice(&chunk);
        if self.partial.len() > LARGEST_OBJECT {
            self.end = Some(Err(Fault::TooLarge(LARGEST_OBJECT)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fed(chunks: &[&[u8]]) -> Lines {
        let body = Body::new(kube::client::Body::empty(), &http::HeaderMap::new());
        let mut lines = Lines::new(body, Instant::now());
        chunks.iter().for_each(|chunk| lines.push(Bytes::copy_from_slice(chunk)));
        lines
    }

    #[tokio::test]
    async fn a_batch_is_every_whole_line_wherever_the_stream_was_cut() {
        let stream = b"one\ntwo\nthree\nfo";
        for first in 0..stream.len() {
            for second in first..stream.len() {
                let mut lines = fed(&[&stream[..first], &stream[first..second], &stream[second..]]);
                assert_eq!(lines.next().await.unwrap().unwrap(), ["one\n", "two\n", "three\n"]);
                assert_eq!(lines.next().await, Ok(None));
            }
        }
    }

    #[tokio::test]
    async fn an_endless_line_is_a_fault_after_the_lines_before_it() {
        let mut lines = fed(&[b"one\n", &vec![b' '; LARGEST_OBJECT + 1]]);
        assert_eq!(lines.next().await, Ok(Some(vec!["one\n".into()])));
        assert_eq!(lines.next().await, Err(Fault::TooLarge(LARGEST_OBJECT)));
    }
}
