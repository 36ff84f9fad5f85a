//! The ways in which changes are sent to a side. Each returns once all their reconciles are done.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::ChildStdout;
use tokio::task::yield_now;
use tokio::time::{Instant, interval, sleep};

use super::cluster::Cluster;
use super::journal::now;
use super::ledger::{Ledger, seconds};
use super::object::{Change, Sort};
use crate::report::percentile;

/// At full speed, events are let out this many at a time.
const STEP: usize = 200;

/// What a side is given, and what it has done about it.
#[derive(Clone)]
pub(super) struct Stage {
    pub(super) cluster: Arc<Cluster>,
    pub(super) ledger: Arc<Mutex<Ledger>>,
}

/// So many events took so long, from the first one to the last reconcile.
pub(super) struct Sent {
    pub(super) events: f64,
    pub(super) seconds: f64,
}

/// The seconds from each change to the last reconcile that it caused.
pub(super) struct Latencies(Vec<(Sort, f64)>);

impl Stage {
    pub(super) fn apply(&self, change: Change) {
        self.ledger.lock().charge(&change, now());
        self.cluster.apply(change);
    }

    /// Waits until no reconcile is owed, and gives the time of the last that was.
    pub(super) async fn paid(&self) -> u64 {
        while self.ledger.lock().backlog() > 0 {
            sleep(Duration::from_millis(20)).await;
        }
        self.ledger.lock().paid_at
    }

    /// Sends `changes` as fast as the side reads them, however far its reconciles fall behind.
    pub(super) async fn burst(&self, changes: &[Change]) -> Sent {
        let began = now();
        for step in changes.chunks(STEP) {
            step.iter().for_each(|change| self.apply(change.clone()));
            // Otherwise the Secrets, which are few and small, would all arrive first and merge.
            self.cluster.served().await;
        }
        Sent { events: changes.len() as f64, seconds: seconds(began, self.paid().await) }
    }

    /// Sends as fast as it can for `duration`, while reconciles are owed for at most `bound` events.
    pub(super) async fn saturate(
        &self,
        changes: &mut impl Iterator<Item = Change>,
        bound: usize,
        duration: Duration,
    ) -> Sent {
        let (began, end, mut events) = (now(), Instant::now() + duration, 0);
        while Instant::now() < end {
            let room = bound.saturating_sub(self.ledger.lock().backlog()).min(STEP);
            changes.by_ref().take(room).for_each(|change| self.apply(change));
            events += room;
            match room {
                0 => sleep(Duration::from_millis(1)).await,
                _ => yield_now().await,
            }
        }
        Sent { events: events as f64, seconds: seconds(began, self.paid().await) }
    }

    /// Sends `rate` events a second, whether or not the side keeps up.
    pub(super) async fn paced(&self, changes: &[Change], rate: usize) -> Latencies {
        self.ledger.lock().latencies = Some(Vec::new());
        let mut pace = interval(Duration::from_secs_f64(1.0 / rate as f64));
        for change in changes {
            pace.tick().await;
            self.apply(change.clone());
        }
        self.paid().await;
        Latencies(self.ledger.lock().latencies.take().unwrap_or_default())
    }

    pub(super) async fn read(self, journal: ChildStdout) -> Result<()> {
        let (mut journal, mut line) = (BufReader::with_capacity(64 << 10, journal), String::new());
        // A kill may cut the last line short.
        while journal.read_line(&mut line).await? > 0 && line.ends_with('\n') {
            self.ledger.lock().credit(&line)?;
            line.clear();
        }
        Ok(())
    }
}

impl Latencies {
    /// The p50 and the p99 of the changes of these sorts, in milliseconds.
    pub(super) fn of(&self, sorts: &[Sort]) -> [f64; 2] {
        let samples = self.0.iter().filter(|(sort, _)| sorts.contains(sort));
        let samples: Vec<_> = samples.map(|(_, seconds)| seconds * 1000.0).collect();
        [0.5, 0.99].map(|share| percentile(&samples, share))
    }
}
