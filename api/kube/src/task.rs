//! A task that is asked to stop, and can be waited for.

use tokio::task::JoinHandle;
use tokio_util::sync::{CancellationToken, DropGuard};

/// Dropping it asks the task to stop, and does not wait.
#[derive(Debug)]
pub(crate) struct Task {
    guard: DropGuard,
    handle: JoinHandle<()>,
}

impl Task {
    /// Runs `work`, which must return soon after its token, a child of `parent`, is cancelled.
    pub(crate) fn spawn<F>(
        parent: &CancellationToken,
        work: impl FnOnce(CancellationToken) -> F,
    ) -> Self
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let stop = parent.child_token();
        Self { handle: tokio::spawn(work(stop.clone())), guard: stop.drop_guard() }
    }

    /// Runs `work`, which has nothing to finish: to stop it is to drop it.
    pub(crate) fn droppable(
        parent: &CancellationToken,
        work: impl Future<Output = ()> + Send + 'static,
    ) -> Self {
        Self::spawn(parent, |stop| async move {
            stop.run_until_cancelled(work).await;
        })
    }

    pub(crate) async fn stop(self) {
        drop(self.guard);
        if let Err(error) = self.handle.await
            && let Ok(panic) = error.try_into_panic()
        {
            std::panic::resume_unwind(panic);
        }
    }
}
