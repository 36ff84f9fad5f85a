//! The time for which one process leads.

use std::fmt::Display;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::SetOnce;
use tokio::time::{Instant, sleep, timeout_at};
use tokio_postgres::{Client, SimpleQueryMessage};

use super::fault;
use crate::Error;

/// How long the session with the lock may be silent before PostgreSQL ends it.
pub(super) const LEASE: Duration = Duration::from_secs(5);
const HEARTBEAT: Duration = Duration::from_millis(500);

pub(super) const SUCCEEDED: &str = "another replica has taken over";

/// A term ends once, for the first reason given. Its sessions then close, which frees the lock
/// even if the store is not dropped.
#[derive(Default)]
pub(super) struct Term {
    /// When the last heartbeat that was answered had been sent. `None` before the lock is won.
    renewed: Mutex<Option<Instant>>,
    end: SetOnce<End>,
}

enum End {
    Lost(String),
    Stopped(String),
}

impl Term {
    /// Fails if the term is over, or PostgreSQL may have ended it. Does not wait.
    pub(super) fn check(&self) -> Result<(), Error> {
        if let Some(end) = self.end.get() {
            return Err(end.error());
        }
        let renewed = *self.renewed();
        if renewed.is_some_and(|renewed| renewed.elapsed() >= LEASE) {
            return Err(self.expire());
        }
        Ok(())
    }

    pub(super) async fn ended(&self) -> Error {
        self.end.wait().await.error()
    }

    /// Ends it because the database or the lock is gone, and gives what calls now fail with.
    pub(super) fn lose(&self, cause: impl Display) -> Error {
        self.finish(End::Lost(cause.to_string()))
    }

    /// The same because a commit failed.
    pub(super) fn stop(&self, cause: impl Display) -> Error {
        self.finish(End::Stopped(cause.to_string()))
    }

    /// Keeps the session that holds the lock from falling silent, for as long as the term lasts.
    /// Nothing else uses that session, so no amount of work delays a heartbeat.
    pub(super) fn keep(self: Arc<Self>, keeper: Arc<Client>, confirm: String) {
        let mut renewed = Instant::now();
        *self.renewed() = Some(renewed);
        tokio::spawn(async move {
            while self.check().is_ok() {
                let sent = Instant::now();
                // One message, so that no freeze can leave the server halfway through it.
                match timeout_at(renewed + LEASE, keeper.simple_query(&confirm)).await {
                    Ok(Ok(answer)) if has_row(&answer) => {
                        renewed = sent;
                        *self.renewed() = Some(sent);
                    }
                    Ok(Ok(_)) => drop(self.lose(SUCCEEDED)),
                    Ok(Err(error)) => drop(self.lose(fault::classify(&error))),
                    Err(_) => drop(self.expire()),
                }
                sleep(HEARTBEAT).await;
            }
        });
    }

    fn expire(&self) -> Error {
        self.lose(format_args!("no heartbeat has reached PostgreSQL and come back for {LEASE:?}"))
    }

    fn finish(&self, end: End) -> Error {
        self.end.set(end).ok();
        self.end.get().expect("it has been set").error()
    }

    fn renewed(&self) -> MutexGuard<'_, Option<Instant>> {
        self.renewed.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl End {
    fn error(&self) -> Error {
        match self {
            Self::Lost(cause) => Error::Deposed(cause.clone()),
            Self::Stopped(cause) => Error::Stopped(cause.clone()),
        }
    }
}

fn has_row(answer: &[SimpleQueryMessage]) -> bool {
    answer.iter().any(|message| matches!(message, SimpleQueryMessage::Row(_)))
}
