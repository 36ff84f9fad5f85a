//! The one thread that writes to the store.

use std::sync::{Arc, mpsc};
use std::time::Instant;

use tokio::sync::watch;
use wakegraph_storage::{Batch, Bodies, Store};

use super::engine_thread::Message;
use crate::Error;

pub(super) struct Commit {
    pub(super) number: u64,
    pub(super) batch: Batch,
}

pub(super) struct Committer {
    pub(super) store: Arc<dyn Store>,
    pub(super) bodies: Arc<Bodies>,
    pub(super) to_commit: mpsc::Receiver<Commit>,
    /// The number of the last durable commit. Dropping it fails all who wait for a later one.
    pub(super) announce: watch::Sender<u64>,
    pub(super) engine: mpsc::Sender<Message>,
}

impl Committer {
    /// Commits until the engine thread ends. A failed commit is final: the engine is then ahead
    /// of the store, and only a restart brings the two together again.
    pub(super) fn run(self) -> Result<(), Error> {
        for Commit { number, mut batch } in &self.to_commit {
            self.bodies.save(&mut batch);
            if !batch.is_empty() {
                let (bytes, started) = (batch.size(), Instant::now());
                self.store.commit(batch)?;
                tracing::trace!(number, bytes, elapsed = ?started.elapsed(), "committed");
            }
            self.engine.send(Message::Committed).ok();
            self.announce.send_replace(number);
        }
        Ok(())
    }
}
