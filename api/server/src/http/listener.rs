//! Accepts connections, up to the limit.

use std::sync::Arc;
use std::time::Duration;

use axum::serve::Listener;
use socket2::SockRef;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout};
use tracing::Instrument;

use super::problem::Refusal;
use super::{ANSWER_GRACE, Shared, connection};

/// Connections beyond the limit that are accepted to be told of it, or to answer a probe.
const SPARE: usize = 64;
/// After a restart or a failover every worker connects at once. The default of 128 resets some.
const BACKLOG: i32 = 4096;
/// How long shutdown waits for clients to read their last replies.
const READ_GRACE: Duration = Duration::from_secs(1);
const LOG_PAUSE: Duration = Duration::from_secs(10);

pub(super) async fn run(mut listener: TcpListener, shared: Arc<Shared>) {
    if let Err(error) = SockRef::from(&listener).listen(BACKLOG) {
        tracing::debug!(%error, "cannot lengthen the backlog");
    }
    let limit = shared.policy.connections;
    let full = format!("the service is at its limit of {limit} connections; see --max-connections");
    let [regular, spare] =
        [limit, SPARE].map(|size| Arc::new(Semaphore::new(size.min(Semaphore::MAX_PERMITS))));
    let mut quiet_until = Instant::now();
    let mut connections = JoinSet::new();
    loop {
        let (socket, peer) = tokio::select! {
            // axum's `accept` sits out errors, such as running out of file descriptors.
            accepted = Listener::accept(&mut listener) => accepted,
            Some(_) = connections.join_next() => continue,
            () = shared.stop.cancelled() => break,
        };
        let (mut place, mut refusal) = (regular.clone().try_acquire_owned(), None);
        if place.is_err() {
            if quiet_until <= Instant::now() {
                quiet_until = Instant::now() + LOG_PAUSE;
                tracing::warn!("{full}");
            }
            (place, refusal) = (spare.clone().try_acquire_owned(), Some(Refusal::busy(&full)));
        }
        let Ok(place) = place else { continue };
        let served = connection::run(socket, shared.clone(), refusal);
        let served = served.instrument(tracing::info_span!("connection", %peer));
        connections.spawn(async move {
            let _place = place;
            served.await;
        });
    }
    drop(listener);
    let unanswered = shared.term.read().unanswered.clone();
    unanswered.close();
    timeout(ANSWER_GRACE, unanswered.wait()).await.ok();
    timeout(READ_GRACE, async { while connections.join_next().await.is_some() {} }).await.ok();
    connections.shutdown().await;
}
