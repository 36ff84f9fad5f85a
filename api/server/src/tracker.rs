//! Waiting for work in progress.

use tokio::sync::watch;

/// Counts pieces of work, so that shutdown can wait for them.
#[derive(Clone, Default)]
pub(crate) struct Tracker(watch::Sender<()>);

impl Tracker {
    /// The work counts until the result is dropped.
    pub(crate) fn enter(&self) -> impl Send + use<> {
        self.0.subscribe()
    }

    pub(crate) async fn idle(&self) {
        self.0.closed().await;
    }
}
