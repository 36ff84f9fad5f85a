//! Where the engine, the committer and blocking work run.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use futures_util::FutureExt;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::task::{spawn_blocking, yield_now};
use tokio::time::{sleep, timeout};

use crate::Error;

/// Where the service does its work.
#[derive(Clone, Copy, Debug, Default)]
pub enum Executor {
    /// The engine and the committer each have a thread, and blocking work goes to tokio's pool.
    #[default]
    Threads,
    /// Everything runs in tasks of the caller's runtime, so a paused runtime with one thread
    /// decides the order of all events. It suits only a store that never blocks.
    Runtime {
        /// How long each commit waits before it reaches the store.
        commit_delay: Duration,
    },
}

impl Executor {
    /// Starts a loop that awaits nothing but this executor's channels and its `before_commit`.
    /// On a thread those block, so the first poll runs the loop to its end.
    pub(crate) fn spawn(
        self,
        name: &str,
        run: impl Future<Output = ()> + Send + 'static,
    ) -> Result<(), Error> {
        if let Self::Runtime { .. } = self {
            tokio::spawn(run);
            return Ok(());
        }
        let run = || run.now_or_never().expect("a thread's loop blocks and never yields");
        match thread::Builder::new().name(name.into()).spawn(run) {
            Ok(_) => Ok(()),
            Err(error) => Err(Error::Internal(format!("cannot start the {name} thread: {error}"))),
        }
    }

    /// Runs work that would hold up an async thread.
    pub(crate) async fn blocking<T: Send + 'static>(
        self,
        work: impl FnOnce() -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        match self {
            Self::Threads => spawn_blocking(work).await?,
            Self::Runtime { .. } => tokio::spawn(async { work() }).await?,
        }
    }

    pub(crate) async fn before_commit(self) {
        if let Self::Runtime { commit_delay } = self {
            sleep(commit_delay).await;
        }
    }

    /// An unbounded channel to a loop that `spawn` starts.
    pub(crate) fn channel<T>(self) -> (Sender<T>, Receiver<T>) {
        match self {
            Self::Threads => {
                let (sender, receiver) = mpsc::channel();
                (Sender::Thread(sender), Receiver::Thread(receiver))
            }
            Self::Runtime { .. } => {
                let (sender, receiver) = unbounded_channel();
                (Sender::Task(sender), Receiver::Task(receiver))
            }
        }
    }
}

pub(crate) enum Sender<T> {
    Thread(mpsc::Sender<T>),
    Task(UnboundedSender<T>),
}

impl<T> Sender<T> {
    /// Fails once the loop has ended.
    pub(crate) fn send(&self, message: T) -> Result<(), Error> {
        match self {
            Self::Thread(sender) => sender.send(message).map_err(|_| Error::Stopped),
            Self::Task(sender) => sender.send(message).map_err(|_| Error::Stopped),
        }
    }
}

impl<T> Clone for Sender<T> {
    fn clone(&self) -> Self {
        match self {
            Self::Thread(sender) => Self::Thread(sender.clone()),
            Self::Task(sender) => Self::Task(sender.clone()),
        }
    }
}

pub(crate) enum Receiver<T> {
    Thread(mpsc::Receiver<T>),
    Task(UnboundedReceiver<T>),
}

impl<T> Receiver<T> {
    pub(crate) fn try_recv(&mut self) -> Option<T> {
        match self {
            Self::Thread(receiver) => receiver.try_recv().ok(),
            Self::Task(receiver) => receiver.try_recv().ok(),
        }
    }

    /// Waits for a message; for ever if `patience` is `Duration::MAX`.
    pub(crate) async fn recv_timeout(&mut self, patience: Duration) -> Result<T, RecvTimeoutError> {
        let received = match self {
            Self::Thread(_) if patience.is_zero() => return Err(RecvTimeoutError::Timeout),
            Self::Thread(receiver) => return receiver.recv_timeout(patience),
            // A busy loop must let the other tasks run.
            Self::Task(_) if patience.is_zero() => {
                yield_now().await;
                return Err(RecvTimeoutError::Timeout);
            }
            Self::Task(receiver) => timeout(patience, receiver.recv()).await,
        };
        received.map_err(|_| RecvTimeoutError::Timeout)?.ok_or(RecvTimeoutError::Disconnected)
    }
}
