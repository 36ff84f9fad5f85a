//! Events, snapshots, and forgetting a cluster.

use bytes::Bytes;
use wakegraph_engine::{Event, Listing, Scope, Snapshot};
use wakegraph_protocol::IngestReply;

use super::{Service, check_cluster};
use crate::admission::{Admission, Share};
use crate::metrics::Origin;
use crate::pipeline::Lane;
use crate::{Admitted, Error, Pending};

/// The most events that the engine applies before it turns to other work.
pub(super) const SLICE: usize = 256;

impl Service {
    /// Waits until the service has room for a body of events.
    pub async fn admit(&self, bytes: Bytes) -> Admitted {
        let share = self.0.admission.share_for(bytes.len()).await;
        Admitted { bytes, share }
    }

    /// The budget for bodies of events.
    pub fn admission(&self) -> &Admission {
        &self.0.admission
    }

    /// Applies the events in `body`, or none if any is wrong.
    ///
    /// This returns once the engine has them. A source that must keep its order can submit its
    /// next body then, without waiting for the disk.
    pub async fn submit_events(
        &self,
        cluster: &str,
        body: Admitted,
    ) -> Result<Pending<IngestReply>, Error> {
        check_cluster(cluster)?;
        let (cluster, Admitted { bytes, share }) = (cluster.to_owned(), body);
        self.detach(|service| async move {
            let gate = service.0.gate.read().await;
            let preparer = gate.clone();
            let events = service.compute(move || Ok(preparer.events(&cluster, &bytes)?)).await?;
            Ok(hold_until_durable(share, service.feed_events(events).await?))
        })
        .await
    }

    /// Applies the complete List in `body`, and deletes what else is stored in `scope`.
    pub async fn submit_snapshot(
        &self,
        scope: Scope,
        body: Admitted,
    ) -> Result<Pending<IngestReply>, Error> {
        check_cluster(&scope.cluster)?;
        let Admitted { bytes, share } = body;
        self.detach(|service| async move {
            let gate = service.0.gate.read().await;
            let preparer = gate.clone();
            let prepare = move || Ok((complete(preparer.list(&scope, &bytes)?)?, scope));
            let (listing, scope) = service.compute(prepare).await?;
            Ok(hold_until_durable(share, service.feed_snapshot(scope, listing).await?))
        })
        .await
    }

    /// Says what the events in `body` would do. Only an admin learns whether the values of a
    /// Secret are the stored ones.
    pub async fn dry_run(
        &self,
        cluster: &str,
        body: Admitted,
        is_admin: bool,
    ) -> Result<IngestReply, Error> {
        check_cluster(cluster)?;
        let (cluster, Admitted { bytes, share }) = (cluster.to_owned(), body);
        self.detach(|service| async move {
            let (gate, _share) = (service.0.gate.read().await, share);
            let preparer = if is_admin { gate.clone() } else { gate.blinded() };
            let events = service.compute(move || Ok(preparer.events(&cluster, &bytes)?)).await?;
            service.inquire(|engine| Ok(engine.dry_run(events))).await?.map_err(Error::from)
        })
        .await
    }

    /// Drops a cluster's objects, requests and leases, and says how many objects there were.
    pub async fn forget_cluster(&self, cluster: String) -> Result<u64, Error> {
        check_cluster(&cluster)?;
        self.detach(|service| async move {
            let _gate = service.0.gate.read().await;
            let _sweep = service.0.sweep.lock().await;
            service.check_unused(&cluster).await?;
            let (pipeline, name) = (&service.0.pipeline, cluster.clone());
            let deleted = pipeline
                .call(Lane::Ingest, move |engine, now| Ok(engine.forget_cluster(&name, now)))
                .await?;
            service.store_binding(&cluster, None).await?;
            tracing::info!(cluster, deleted, "forgot a cluster");
            Ok(deleted)
        })
        .await
    }

    async fn feed_events(&self, events: Vec<Event>) -> Result<Pending<IngestReply>, Error> {
        let mut total = IngestReply::default();
        let mut last = None;
        for (slice, _) in slices(events) {
            let fed = self.0.pipeline.submit(Lane::Ingest, |engine, now| engine.ingest(slice, now));
            let (counts, pending) = fed.await?.split();
            let counts = counts.map_err(refused_when_prepared)?;
            self.0.metrics.count_events(Origin::Http, &counts);
            total.applied += counts.applied;
            total.unchanged += counts.unchanged;
            total.stale += counts.stale;
            last = Some(pending);
        }
        Ok(last.expect("there is a slice").with(total))
    }

    async fn feed_snapshot(
        &self,
        scope: Scope,
        Listing { events, version, .. }: Listing,
    ) -> Result<Pending<IngestReply>, Error> {
        let _sweep = self.0.sweep.lock().await;
        let pipeline = &self.0.pipeline;
        let mut snapshot = Snapshot::new(scope);
        for (slice, _) in slices(events) {
            let fed = pipeline.submit(Lane::Ingest, |engine, now| {
                engine.ingest_listed(&mut snapshot, slice, now).map(|()| snapshot)
            });
            snapshot = fed.await?.split().0.map_err(refused_when_prepared)?;
        }
        let finished = pipeline.submit(Lane::Ingest, move |engine, now| {
            engine.finish_snapshot(snapshot, &version, now)
        });
        let finished = finished.await?;
        self.0.metrics.count_events(Origin::Http, finished.peek());
        Ok(finished)
    }
}

/// Cuts events into the engine's turns, at least one, and marks the last.
pub(super) fn slices<T>(events: Vec<T>) -> impl Iterator<Item = (Vec<T>, bool)> {
    let count = events.len().div_ceil(SLICE).max(1);
    let mut events = events.into_iter();
    (1..=count).map(move |number| (events.by_ref().take(SLICE).collect(), number == count))
}

fn complete(listing: Listing) -> Result<Listing, Error> {
    match listing.next {
        None => Ok(listing),
        Some(_) => Err(Error::Invalid(
            "the List has a `continue` token, so it is one page of several; a snapshot deletes \
             what it does not list, and must be complete"
                .into(),
        )),
    }
}

/// Earlier slices may have been applied, so this must not look like bad input, which changes
/// nothing.
fn refused_when_prepared(error: wakegraph_engine::Error) -> Error {
    Error::Internal(format!("the engine refused prepared events: {error}"))
}

/// The engine keeps bodies until they are committed, so a slow disk must keep new ones out,
/// whether or not the caller waits for it.
pub(super) fn hold_until_durable<T>(share: Share, pending: Pending<T>) -> Pending<T> {
    tokio::spawn(pending.with(share).durable());
    pending
}
