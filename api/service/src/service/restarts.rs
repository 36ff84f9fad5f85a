//! The looks of a controller that restarts. Whoever watches the cluster does their reads and writes.

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric};
use prometheus_client::metrics::MetricType;
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::registry::Registry;
use tokio_util::sync::CancellationToken;
use wakegraph_engine::{
    Decision, Engine, Live, Look, LookLease, Patch, PatchFailure, RestartStats, Take, UnreadLook,
};
use wakegraph_protocol::ObjectRef;

use super::Watched;
use crate::Error;
use crate::pipeline::{Lane, Moment};
use crate::subscribers::Manner;

impl Watched {
    /// Waits for a controller's requests about this cluster, and leases up to `max`. It gives none
    /// if those changed while they were being read, or at `stop`. Dropping it instead could leave
    /// leases to run out.
    ///
    /// Fails with [`Error::NotFound`] once the controller is gone or has no `restart`.
    pub async fn next_looks(
        &self,
        controller: &str,
        max: usize,
        stop: &CancellationToken,
    ) -> Result<Vec<Look>, Error> {
        let service = &self.service().0;
        let _present = service.roster.enter(controller, Some(self.name()), Manner::Poll);
        let mut notifiers = service.pipeline.queue_changed(controller, Some(self.name()));
        loop {
            let (name, take) = (controller.to_owned(), Take::new(Some(self.name()), max));
            let lease = move |engine: &mut Engine, now| engine.lease_looks(&name, &take, now);
            let leased = {
                let _rules = service.rules.read().await;
                service.pipeline.submit(Lane::Delivery, lease).await?
            };
            if !leased.peek().as_ref().is_ok_and(Vec::is_empty) {
                let moment = leased.moment();
                return self.read(leased.durable().await??, moment).await;
            }
            match stop.run_until_cancelled(notifiers.changed()).await {
                Some(changed) => changed.map_err(|_| Error::Stopped)?,
                None => return Ok(Vec::new()),
            }
        }
    }

    async fn read(&self, unread: Vec<UnreadLook>, moment: Moment) -> Result<Vec<Look>, Error> {
        let service = self.service().clone();
        let read = self.service().compute(move || {
            let body = |id| -> Result<Vec<u8>, Option<Error>> {
                service.body_at(moment, id).map_err(Some)?.ok_or(None)
            };
            Ok(Vec::from_iter(unread.into_iter().map(|it| (it.lease.clone(), it.read(body)))))
        });
        let mut looks = Vec::new();
        for (lease, look) in read.await? {
            let ending = match look {
                Ok(look) => {
                    looks.push(look);
                    continue;
                }
                Err(None) => Ok(Some(std::time::Duration::ZERO)),
                Err(Some(error)) => Err(error.to_string()),
            };
            let end = move |engine: &mut Engine, now| engine.end_look(&lease, ending, now);
            drop(self.service().0.pipeline.submit(Lane::Delivery, end).await?);
        }
        Ok(looks)
    }

    /// Without `live`, it may fail with the objects about which the API server must be asked first.
    pub fn decide(&self, look: &Look, live: Option<&Live>) -> Result<Decision, Vec<ObjectRef>> {
        look.decide(&self.service().0.digest_key, live)
    }

    /// Stores a decision. A patch comes back only once the intent to make it is on disk, which with
    /// a shared store also shows that this replica still leads.
    pub async fn conclude(
        &self,
        lease: &LookLease,
        decision: Decision,
    ) -> Result<Option<Patch>, Error> {
        let lease = lease.clone();
        let conclude =
            move |engine: &mut Engine, now| Ok(engine.conclude_look(&lease, decision, now));
        self.service().0.pipeline.call(Lane::Delivery, conclude).await
    }

    /// Ends the lease of a look that gave a patch.
    pub async fn patched(
        &self,
        lease: &LookLease,
        outcome: Result<(), PatchFailure>,
    ) -> Result<(), Error> {
        let lease = lease.clone();
        let note = move |engine: &mut Engine, now| engine.patched(&lease, outcome, now);
        self.service().0.pipeline.submit(Lane::Delivery, note).await.map(drop)
    }
}

/// The metrics of restarts, as the engine had them at a scrape.
#[derive(Clone, Debug)]
pub(super) struct RestartReadings(Vec<(String, String, RestartStats)>);

impl RestartReadings {
    pub(super) fn take(engine: &Engine) -> Self {
        Self(engine.restart_stats().map(|it| (it.0.to_owned(), it.1.to_owned(), it.2)).collect())
    }

    pub(super) fn register(&self, registry: &mut Registry) {
        registry.register_collector(Box::new(self.clone()));
    }
}

/// Both metrics are described even while they have no series, so that their help can be found.
impl Collector for RestartReadings {
    fn encode(&self, mut out: DescriptorEncoder) -> std::fmt::Result {
        let help = "The workloads that were restarted, by `controller` and `cluster`.";
        let mut total =
            out.encode_descriptor("wakegraph_restarts", help, None, MetricType::Counter)?;
        for (controller, cluster, stats) in &self.0 {
            let labels = [("controller", &**controller), ("cluster", cluster)];
            ConstCounter::new(stats.restarts).encode(total.encode_family(&labels)?)?;
        }
        let help = "Workloads by `controller`, `cluster` and the `state` of their restart: \
                    `waiting`, `rolling` or `stuck`.";
        let mut workloads =
            out.encode_descriptor("wakegraph_restart_workloads", help, None, MetricType::Gauge)?;
        for (controller, cluster, stats) in &self.0 {
            for (state, count) in
                [("waiting", stats.waiting), ("rolling", stats.rolling), ("stuck", stats.stuck)]
            {
                let labels =
                    [("controller", &**controller), ("cluster", cluster), ("state", state)];
                ConstGauge::new(count).encode(workloads.encode_family(&labels)?)?;
            }
        }
        Ok(())
    }
}
