//! Hands long replies to their clients piece by piece.
//!
//! hyper does not poll a body while its client takes nothing, so a body cannot give up on a client
//! by itself. A task holds it instead, and can drop it, with all that it holds, at any time.

use std::io;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

/// A reply of up to one piece goes straight to the connection.
const PIECE: usize = 64 << 10;
/// How long a client may leave a piece untaken.
const UNREAD: Duration = Duration::from_secs(30);

/// The connection's wish for the next piece. `None` is the end, and no answer breaks the reply.
type Demand = oneshot::Sender<Option<Bytes>>;

/// The same body, but broken off if it goes unread or `cut` is cancelled. `held` lasts as long.
pub(super) fn relay(body: Body, cut: CancellationToken, held: impl Send + 'static) -> Body {
    if body.size_hint().exact().is_some_and(|size| size <= PIECE as u64) {
        return body;
    }
    let (demand, demands) = mpsc::channel(1);
    let task = async move {
        let _held = held;
        cut.run_until_cancelled(supply(body, demands)).await
    };
    tokio::spawn(task.in_current_span());
    Body::from_stream(stream::try_unfold(demand, |demand| async {
        let (wish, piece) = oneshot::channel();
        demand.send(wish).await.ok();
        let piece = piece.await.map_err(|_| io::Error::other("the reply was broken off"))?;
        io::Result::Ok(piece.map(|piece| (piece, demand)))
    }))
}

/// Takes from `body` only on demand, so that a subscription leases no faster than it is read.
async fn supply(body: Body, mut demands: mpsc::Receiver<Demand>) -> Option<()> {
    let (mut chunks, mut rest) = (body.into_data_stream(), Bytes::new());
    loop {
        let Ok(demand) = timeout(UNREAD, demands.recv()).await else {
            tracing::warn!("dropped a reply that its client did not read for {UNREAD:?}");
            return None;
        };
        let mut demand = demand?;
        if rest.is_empty() {
            rest = tokio::select! {
                biased;
                () = demand.closed() => return None,
                chunk = chunks.next() => match chunk {
                    Some(chunk) => chunk.ok()?,
                    None => return demand.send(None).ok(),
                },
            };
        }
        demand.send(Some(rest.split_to(PIECE.min(rest.len())))).ok()?;
    }
}
