//! Taking requests from a controller's queue, and answering them.
//!
//! Wherever a cluster is named, `*` is every cluster.

use std::time::Duration;

use reqwest::Method;
use serde::de::IgnoredAny;
use wakegraph_protocol::{
    DependencyReport, List, ReconcileRequest, ReconcileResult, ResultsReply, WakeReply, WakeRequest,
};

use crate::{Client, Error, Subscription};

impl Client {
    /// Streams a controller's requests, with at most `window` leased at a time.
    pub async fn subscribe(
        &self,
        controller: &str,
        cluster: &str,
        window: usize,
    ) -> Result<Subscription, Error> {
        let request = (self.request(Method::GET, &["controllers", controller, "requests"])?)
            .query(&[("cluster", cluster), ("window", &window.to_string())]);
        Subscription::open(self, request).await
    }

    /// Leases up to `max` requests, waiting up to `wait` for the first.
    pub async fn lease(
        &self,
        controller: &str,
        cluster: &str,
        max: usize,
        wait: Duration,
    ) -> Result<Vec<ReconcileRequest>, Error> {
        let request = (self.request(Method::POST, &["controllers", controller, "lease"])?)
            .query(&[("cluster", cluster), ("max", &max.to_string())])
            .query(&[("wait", format!("{}ms", wait.as_millis()))]);
        let leased: List<ReconcileRequest> = self.long_call(request, wait).await?;
        Ok(leased.items)
    }

    /// Answers requests. Resending is safe: a result for an ended lease does nothing.
    pub async fn results(
        &self,
        controller: &str,
        results: &[ReconcileResult],
    ) -> Result<ResultsReply, Error> {
        let request = self.request(Method::POST, &["controllers", controller, "results"])?;
        self.call(request.json(results)).await
    }

    /// Reports what a reconcile that holds no lease has read.
    pub async fn report(&self, controller: &str, report: &DependencyReport) -> Result<(), Error> {
        let request = self.request(Method::POST, &["controllers", controller, "dependencies"])?;
        self.call::<IgnoredAny>(request.json(report)).await.map(drop)
    }

    /// Wakes objects by hand, and gives their number.
    pub async fn wake(&self, controller: &str, objects: &WakeRequest) -> Result<u64, Error> {
        let request = self.request(Method::POST, &["controllers", controller, "wake"])?;
        Ok(self.call::<WakeReply>(request.json(objects)).await?.woken)
    }
}
