//! The stream of frames from one subscription.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::BytesMut;
use futures_util::stream::{self, BoxStream, Stream, StreamExt};
use reqwest::{RequestBuilder, Response};
use wakegraph_protocol::Frame;

use crate::{Client, Error};

/// Three missed heartbeats mean that the connection is dead.
const SILENCE: Duration = Duration::from_secs(35);

/// The frames of one connection. It ends when the service shuts down or the controller is
/// deleted, and after its first error. Dropping it does not end the leases that it has brought.
pub struct Subscription(BoxStream<'static, Result<Frame, Error>>);

impl Subscription {
    pub(crate) async fn open(client: &Client, request: RequestBuilder) -> Result<Self, Error> {
        let response = unless_silent(client.server(), client.send(request)).await??;
        let frames = Frames { server: client.server().into(), response, buffer: BytesMut::new() };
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
    server: String,
    response: Response,
    buffer: BytesMut,
}

impl Frames {
    async fn next(&mut self) -> Result<Option<Frame>, Error> {
        loop {
            while let Some(end) = self.buffer.iter().position(|&byte| byte == b'\n') {
                let line = self.buffer.split_to(end + 1);
                if !line.trim_ascii().is_empty() {
                    return serde_json::from_slice(&line)
                        .map(Some)
                        .map_err(|error| Error::malformed(&self.server, error));
                }
            }
            match unless_silent(&self.server, self.response.chunk()).await? {
                Ok(Some(chunk)) => self.buffer.extend_from_slice(&chunk),
                // A request cut off in mid-line comes again when its lease runs out.
                Ok(None) => return Ok(None),
                Err(error) => return Err(Error::network(&self.server, &error)),
            }
        }
    }
}

async fn unless_silent<T>(server: &str, read: impl Future<Output = T>) -> Result<T, Error> {
    tokio::time::timeout(SILENCE, read).await.map_err(|_| Error::Interrupted {
        server: server.to_owned(),
        cause: format!("no heartbeat for {} seconds", SILENCE.as_secs()),
    })
}
