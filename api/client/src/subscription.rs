//! The stream of frames from one subscription.

use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::BytesMut;
use futures_util::stream::{self, BoxStream, Stream, StreamExt};
use wakegraph_protocol::Frame;

use crate::call::Call;
use crate::client::Body;
use crate::{Client, Error};

/// The frames of one connection. It ends when the service shuts down or the controller is
/// deleted, and after its first error. Dropping it does not end the leases that it has brought.
pub struct Subscription(BoxStream<'static, Result<Frame, Error>>);

impl Subscription {
    pub(crate) async fn open(client: &Client, call: Call) -> Result<Self, Error> {
        let body = client.send(&call.patience(client.silence())).await?;
        let frames = Frames { body, buffer: BytesMut::new() };
        let frames = stream::try_unfold(frames, |mut frames| async {
            Ok(frames.next().await?.map(|frame| (frame, frames)))
        });
        Ok(Self(frames.fuse().boxed()))
    }
}

impl Stream for Subscription {
    type Item = Result<Frame, Error>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.0.poll_next_unpin(cx)
    }
}

struct Frames {
    body: Body,
    buffer: BytesMut,
}

impl Frames {
    async fn next(&mut self) -> Result<Option<Frame>, Error> {
        loop {
            while let Some(end) = memchr::memchr(b'\n', &self.buffer) {
                let line = self.buffer.split_to(end + 1);
                if !line.trim_ascii().is_empty() {
                    return self.body.parse(&line).map(Some);
                }
            }
            // A request cut off in mid-line comes again when its lease runs out.
            let Some(chunk) = self.body.chunk().await? else { return Ok(None) };
            self.buffer.extend_from_slice(&chunk);
        }
    }
}
