//! Keeps a cluster's catalog up to date, and decides when a kind is surely gone.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::select;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until};
use wakegraph_protocol::GroupKind;

use crate::backoff::Backoff;
use crate::discovery::{Catalog, Resource, discover, discover_group};
use crate::fault::Fault;
use crate::options::{Want, Wanted};
use crate::session::{Session, if_readable, ready};

const ROUTINE: Duration = Duration::from_secs(30);
const WHILE_AWAITED: Duration = Duration::from_secs(3);
const SOONEST: Duration = Duration::from_secs(1);

pub(crate) struct Survey {
    session: Arc<Session>,
    wanted: watch::Receiver<Wanted>,
    catalog: watch::Sender<Arc<Catalog>>,
    /// Where each wanted kind was last served.
    last_seen: BTreeMap<GroupKind, Resource>,
    /// A watcher asked for the last discovery.
    is_prompted: bool,
}

impl Survey {
    pub(crate) fn new(
        session: Arc<Session>,
        wanted: watch::Receiver<Wanted>,
        catalog: watch::Sender<Arc<Catalog>>,
    ) -> Self {
        Self { session, wanted, catalog, last_seen: BTreeMap::new(), is_prompted: false }
    }

    /// Runs until it is dropped.
    pub(crate) async fn run(mut self) {
        let mut backoff = Backoff::default();
        let mut pause = Duration::ZERO;
        loop {
            let last = Instant::now();
            sleep(pause.max(SOONEST)).await;
            self.until_due(last).await;
            pause = match self.survey().await {
                Ok(()) => {
                    backoff.reset();
                    Duration::ZERO
                }
                Err(fault) => {
                    tracing::debug!(%fault, "discovery is incomplete");
                    backoff.next(fault.retry_after())
                }
            };
        }
    }

    async fn until_due(&mut self, last: Instant) {
        // Discovery learns of a CRD a moment after its watchers do, so it is asked twice.
        while !std::mem::take(&mut self.is_prompted) {
            select! {
                () = sleep_until(last + self.interval()) => return,
                () = self.session.rediscover.notified() => return self.is_prompted = true,
                Ok(()) = self.wanted.changed() => {}
            }
        }
    }

    fn interval(&self) -> Duration {
        let catalog = self.catalog.borrow();
        let interval = |(kind, want): (&GroupKind, &Want)| match catalog.resource(kind) {
            None if catalog.lacks(kind) && !catalog.gone.contains(kind) => SOONEST,
            None if *want == Want::Required => WHILE_AWAITED,
            _ => ROUTINE,
        };
        self.wanted.borrow().iter().map(interval).min().unwrap_or(ROUTINE)
    }

    /// A kind is gone once two discoveries in a row lack it, and the server confirms it. A server
    /// that is starting hides its CRDs for a moment, and objects are deleted on this word.
    async fn survey(&mut self) -> Result<(), Fault> {
        // Watches outlive a change of the cluster behind an address, if they are not broken.
        self.session.confirm(Instant::now()).await?;
        let mut new = discover(&self.session.api).await?;
        let old = self.catalog.borrow().clone();
        let mut suspects = Vec::new();
        for kind in self.wanted.borrow().keys() {
            if let Some(resource) = old.resource(kind) {
                self.last_seen.insert(kind.clone(), resource.clone());
            } else if new.lacks(kind) && old.gone.contains(kind) {
                new.gone.insert(kind.clone());
            } else if new.lacks(kind) && old.lacks(kind) {
                suspects.push(kind.clone());
            }
        }
        self.publish(&new);
        if suspects.is_empty() {
            return Ok(());
        }
        ready(&self.session.api).await?;
        let answers = join_all(suspects.iter().map(|kind| self.confirm_gone(kind))).await;
        let confirmed = suspects.into_iter().zip(&answers).filter(|(_, answer)| answer.is_ok());
        new.gone.extend(confirmed.map(|(kind, _)| kind));
        self.publish(&new);
        answers.into_iter().collect()
    }

    async fn confirm_gone(&self, kind: &GroupKind) -> Result<(), Fault> {
        let api = &self.session.api;
        let mut gone = discover_group(api, &kind.group).await?.lacks(kind);
        if let Some(resource) = self.last_seen.get(kind).filter(|_| gone) {
            let path = format!("{}?limit=1", resource.path(None));
            gone = if_readable(api.probe(&path).await)?.is_none();
        }
        gone.then_some(()).ok_or_else(|| Fault::Unusable(format!("{kind} may still be served")))
    }

    fn publish(&self, new: &Catalog) {
        if **self.catalog.borrow() != *new {
            self.catalog.send_replace(Arc::new(new.clone()));
        }
    }
}
