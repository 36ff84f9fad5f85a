//! The thread that writes the engine's changes to the store.

use std::sync::Arc;
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use tokio::sync::watch;
use wakegraph_storage::{Bodies, Store};

use super::Shared;
use super::engine_thread::Message;
use crate::Error;
use crate::executor::{Executor, Receiver, Sender};
use crate::records::Changes;

/// How soon an idle service notices that its shared store is lost.
const WATCHDOG: Duration = Duration::from_millis(100);

pub(super) struct Commit {
    pub(super) number: u64,
    pub(super) changes: Changes,
}

pub(super) struct Committer {
    pub(super) store: Arc<dyn Store>,
    pub(super) shared: Arc<Shared>,
    pub(super) bodies: Arc<Bodies>,
    pub(super) executor: Executor,
    pub(super) to_commit: Receiver<Commit>,
    /// The number of the last durable commit. Dropping it fails all who wait for a later one.
    pub(super) announce: watch::Sender<u64>,
    pub(super) engine: Sender<Message>,
}

impl Committer {
    /// Commits until the engine thread ends. A failed commit is final: the engine is then ahead
    /// of the store, and only a restart brings the two together again.
    pub(super) async fn run(mut self) -> Result<(), Error> {
        while let Some(Commit { number, changes }) = self.next().await? {
            self.executor.before_commit().await;
            let batch = changes.into_batch(&self.bodies);
            if !batch.is_empty() || self.store.is_shared() {
                let (bytes, started) = (batch.size(), Instant::now());
                self.shared.commit(&*self.store, batch)?;
                tracing::trace!(number, bytes, elapsed = ?started.elapsed(), "committed");
            }
            self.engine.send(Message::Committed).ok();
            self.announce.send_replace(number);
        }
        Ok(())
    }

    /// `None` once the engine thread has ended.
    async fn next(&mut self) -> Result<Option<Commit>, Error> {
        let patience = if self.store.is_shared() { WATCHDOG } else { Duration::MAX };
        loop {
            match self.to_commit.recv_timeout(patience).await {
                Ok(commit) => return Ok(Some(commit)),
                Err(RecvTimeoutError::Timeout) => self.store.check()?,
                Err(RecvTimeoutError::Disconnected) => return Ok(None),
            }
        }
    }
}
