//! One ConfigMap that every Pod mounts: changing it, and deleting its dependents.

use std::cell::Cell;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::json;
use tokio::time::sleep;
use wakegraph_protocol::{DEFAULT_CLUSTER, Outcome, ReconcileResult};

use super::subject::{Bench, Subject};
use crate::report::{self, count, figure, median, percentile, times};
use crate::service::at_least;
use crate::workload::{self, Kind, Workload};

const RULES: &str = "\
kind: Controller
name: pods
for: Pod
watches: [{via: k8s.pod-secret}, {via: k8s.pod-configmap}]
---
{kind: Controller, name: bystander, for: Probe.example.com}
";
/// The rest between two of the bystander's events.
const PAUSE: Duration = Duration::from_millis(2);

#[derive(Args)]
pub(super) struct Hub {
    /// Numbers of dependents
    #[arg(default_values_t = [12_500, 25_000, 50_000, 100_000], value_parser = at_least(10))]
    sizes: Vec<usize>,
    /// How many ordinary events the change is held against
    #[arg(long, default_value_t = 2000, value_parser = at_least(10))]
    events: usize,
    /// How often each commit is timed
    #[arg(long, default_value_t = 5, value_parser = at_least(1))]
    runs: usize,
}

impl Hub {
    pub(super) async fn run(&self, bench: &Bench) -> Result<()> {
        report::header(&[
            "Dependents",
            "The hub's change, ms",
            &format!("{} ordinary events, ms", count(self.events)),
            "Ratio",
            "Bystander alone, p50 / p99 / max, ms",
            "Bystander meanwhile, p50 / p99 / max, ms",
            "Deleting all, s",
            "A deletion, µs",
        ]);
        for &size in &self.sizes {
            self.measure(bench, size).await?;
        }
        Ok(())
    }

    async fn measure(&self, bench: &Bench, size: usize) -> Result<()> {
        let mut workload = Workload::new(bench.seed, size).in_one_namespace();
        let (pods, (namespace, _)) = (workload.count(Kind::Pod), workload.pod_name(0));
        let hub = |revision: usize| {
            let metadata = json!({"name": "kube-root-ca.crt", "namespace": namespace});
            let data = json!({"ca.crt": revision.to_string()});
            json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})
                .to_string()
        };
        let subject = bench.start(RULES, &["pods"]).await?;
        subject.commit(hub(0)).await?;
        subject.feed(workload.objects()).await?;
        subject.settle().await?;

        let (mut alone, mut meanwhile) = (Vec::new(), Vec::new());
        let mut bystander = Bystander { subject: &subject, sent: 0 };
        let idle = async {
            sleep(Duration::from_secs(1)).await;
            Ok(())
        };
        bystander.during(idle, &mut alone).await?;
        let (mut changes, mut ordinary) = (Vec::new(), Vec::new());
        for run in 1..=self.runs {
            ordinary.push(subject.commit(workload::events(workload.changes(self.events))).await?);
            subject.drain().await?;
            let before = subject.reconciles();
            let change = async {
                changes.push(subject.commit(hub(run)).await?);
                subject.drain().await
            };
            bystander.during(change, &mut meanwhile).await?;
            let woken = subject.reconciles() - before;
            ensure!(woken == pods, "the hub woke {woken} of its {pods} dependents");
        }

        // In no order that an index could profit from, and with no body whose parsing would hide
        // the cost of the graph.
        let mut order: Vec<_> = (0..pods).collect();
        fastrand::Rng::with_seed(bench.seed).shuffle(&mut order);
        let deletions = order.into_iter().map(|pod| {
            let (namespace, name) = workload.pod_name(pod);
            let metadata = json!({"name": name, "namespace": namespace});
            let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata});
            json!({"type": "DELETED", "object": pod}).to_string()
        });
        let deleting = subject.feed_text(deletions).await?;

        let (change, ordinary) = (median(&changes), median(&ordinary));
        let spread = |seconds: &[f64]| {
            [0.5, 0.99, 1.0].map(|share| figure(percentile(seconds, share) * 1e3)).join(" / ")
        };
        report::row(&[
            count(pods),
            figure(change * 1e3),
            figure(ordinary * 1e3),
            times(change / ordinary),
            spread(&alone),
            spread(&meanwhile),
            figure(deleting),
            figure(deleting * 1e6 / pods as f64),
        ]);
        subject.stop().await
    }
}

/// Another controller, which has nothing to do with the hub.
struct Bystander<'a> {
    subject: &'a Subject,
    sent: usize,
}

impl Bystander<'_> {
    /// Times one event after another until `work` is done.
    async fn during(
        &mut self,
        work: impl Future<Output = Result<()>>,
        latencies: &mut Vec<f64>,
    ) -> Result<()> {
        let done = Cell::new(false);
        let work = async { work.await.map(|()| done.set(true)) };
        let probe = async {
            while !done.get() {
                latencies.push(self.round_trip().await?);
                sleep(PAUSE).await;
            }
            Ok(())
        };
        tokio::try_join!(work, probe).map(drop)
    }

    /// The seconds from sending an event to holding its request.
    async fn round_trip(&mut self) -> Result<f64> {
        // A new object each time, which no throttle delays.
        self.sent += 1;
        let metadata = json!({"name": format!("probe-{}", self.sent)});
        let probe = json!({"apiVersion": "example.com/v1", "kind": "Probe", "metadata": metadata});
        let (client, began) = (&self.subject.client, Instant::now());
        let lease = async {
            let leased = client.lease("bystander", DEFAULT_CLUSTER, 1, Duration::from_secs(60));
            Ok((leased.await?.pop(), began.elapsed()))
        };
        let ((request, took), _) = tokio::try_join!(lease, self.subject.commit(probe.to_string()))?;
        let Some(request) = request else { anyhow::bail!("the bystander waited for a minute") };
        client.results("bystander", &[ReconcileResult::new(request.id, Outcome::Done)]).await?;
        Ok(took.as_secs_f64())
    }
}
