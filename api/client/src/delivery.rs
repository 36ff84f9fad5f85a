//! Taking requests from a controller's queue, and answering them.
//!
//! Wherever a cluster is named, `*` is every cluster.

use std::time::Duration;

use serde::de::IgnoredAny;
use wakegraph_protocol::{
    DependencyReport, List, ReconcileRequest, ReconcileResult, ResultsReply, WakeReply,
    WakeRequest, duration,
};

use crate::call::{Call, PATIENCE};
use crate::{Client, Error, Subscription};

impl Client {
    /// Streams a controller's requests, with at most `window` leased at a time.
    pub async fn subscribe(
        &self,
        controller: &str,
        cluster: &str,
        window: usize,
    ) -> Result<Subscription, Error> {
        let call = Call::get(&["controllers", controller, "requests"])?
            .param("cluster", cluster)
            .param("window", window);
        Subscription::open(self, call).await
    }

    /// Leases up to `max` requests, waiting up to `wait` for the first.
    pub async fn lease(
        &self,
        controller: &str,
        cluster: &str,
        max: usize,
        wait: Duration,
    ) -> Result<Vec<ReconcileRequest>, Error> {
        let call = Call::post(&["controllers", controller, "lease"])?
            .param("cluster", cluster)
            .param("max", max)
            .param("wait", duration::format(wait))
            .patience(PATIENCE.saturating_add(wait));
        let leased: List<ReconcileRequest> = self.call(call).await?;
        Ok(leased.items)
    }

    /// Answers requests. Resending is safe: a result for an ended lease does nothing.
    pub async fn results(
        &self,
        controller: &str,
        results: &[ReconcileResult],
    ) -> Result<ResultsReply, Error> {
        let call = Call::post(&["controllers", controller, "results"])?;
        // Soon given up, because leases run out while a dead connection is waited on.
        self.call(call.json(results).patience(self.silence())).await
    }

    /// Reports what a reconcile that holds no lease has read.
    pub async fn report(&self, controller: &str, report: &DependencyReport) -> Result<(), Error> {
        let call = Call::post(&["controllers", controller, "dependencies"])?;
        self.call::<IgnoredAny>(call.json(report)).await.map(drop)
    }

    /// Wakes objects by hand, and gives their number.
    pub async fn wake(&self, controller: &str, objects: &WakeRequest) -> Result<u64, Error> {
        let call = Call::post(&["controllers", controller, "wake"])?;
        Ok(self.call::<WakeReply>(call.json(objects)).await?.woken)
    }
}
