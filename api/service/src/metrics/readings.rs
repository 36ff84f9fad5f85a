//! The metrics that are read at a scrape.

use std::collections::BTreeMap;
use std::fmt;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{
    DescriptorEncoder, EncodeLabelSet, EncodeMetric, MetricEncoder, NoLabelSet,
};
use prometheus_client::metrics::MetricType;
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::gauge::ConstGauge;
use wakegraph_engine::{Engine, Page, QueueStats, Time, Waits};
use wakegraph_protocol::{DeliveryOutcome, RuleFailures, SourceState, Subscribers};

use crate::sources::{Sources, Summary};

const OUTCOMES: [(DeliveryOutcome, &str); 5] = [
    (DeliveryOutcome::Done, "done"),
    (DeliveryOutcome::Retry, "retry"),
    (DeliveryOutcome::Release, "release"),
    (DeliveryOutcome::Expired, "expired"),
    (DeliveryOutcome::Disputed, "disputed"),
];

const STATES: [(SourceState, &str); 5] = [
    (SourceState::Syncing, "syncing"),
    (SourceState::Synced, "synced"),
    (SourceState::Failing, "failing"),
    (SourceState::Forbidden, "forbidden"),
    (SourceState::NotServed, "not-served"),
];

/// How the service stands at one scrape.
#[derive(Debug)]
pub(crate) struct Readings {
    /// `None` if the engine did not answer.
    pub(crate) engine: Option<EngineReadings>,
    pub(crate) clusters: Vec<Summary>,
    pub(crate) subscribers: BTreeMap<String, Vec<Subscribers>>,
    /// The kind, manager, edge type and count of each finding of late reactions.
    pub(crate) late: Vec<([String; 3], u64)>,
}

#[derive(Debug)]
pub(crate) struct EngineReadings {
    objects: u64,
    queues: Vec<QueueStats>,
    /// For each of `queues`, how many kinds its controller is blind to.
    blind: Vec<usize>,
    /// The kind and name of each rule, and its failures.
    failures: Vec<(&'static str, String, u64)>,
}

impl EngineReadings {
    /// The cost grows with the rules and the clusters, not with the objects or the queues.
    pub(crate) fn take(
        engine: &Engine,
        sources: &Sources,
        now: Time,
    ) -> Result<Self, wakegraph_engine::Error> {
        let queues = engine.queue_stats(now);
        let blind =
            queues.iter().map(|it| sources.blind(engine, &it.controller).map(|it| it.len()));
        let blind = blind.collect::<Result<_, _>>()?;
        let all = Page::new(u32::MAX as usize, None);
        let count = |failures: Option<RuleFailures>| failures.map_or(0, |it| it.count);
        let controllers = (engine.controllers(&all)?.items.into_iter())
            .map(|it| ("Controller", it.name, count(it.failures)));
        let edge_types = (engine.edge_types(&all)?.items.into_iter())
            .map(|it| ("EdgeType", it.name, count(it.failures)));
        let failures = controllers.chain(edge_types).collect();
        Ok(Self { objects: engine.object_count(), queues, blind, failures })
    }
}

impl Collector for Readings {
    fn encode(&self, encoder: DescriptorEncoder) -> fmt::Result {
        let mut out = Writer(encoder);
        out.clusters(&self.clusters)?;
        out.late(&self.late)?;
        out.gauge(
            "wakegraph_engine_responsive",
            "Whether the engine answered this scrape within five seconds. If it did not, the \
             metrics of objects, controllers and rules are left out.",
            self.engine.is_some().into(),
        )?;
        let Some(engine) = &self.engine else { return Ok(()) };
        out.gauge("wakegraph_objects", "The objects in the graph.", engine.objects)?;
        out.queues(&engine.queues)?;
        out.deliveries(&engine.queues)?;
        out.family(
            "wakegraph_subscribers",
            "Open subscriptions and waiting polls. A cluster that was polled in the last minute \
             counts for at least one.",
            engine.queues.iter().map(|it| {
                let posts = self.subscribers.get(&it.controller).into_iter().flatten();
                (of(it), ConstGauge::new(posts.map(workers).sum::<u64>()))
            }),
        )?;
        out.family(
            "wakegraph_blind_kinds",
            "The kinds that a controller needs and that are not in sync, once for each cluster.",
            engine.queues.iter().zip(&engine.blind).map(|(it, &n)| (of(it), ConstGauge::new(n))),
        )?;
        out.family(
            "wakegraph_rule_failures",
            "Failed evaluations of a `Controller` or an `EdgeType` since it last changed.",
            engine.failures.iter().map(|(kind, name, count)| {
                ([("kind", *kind), ("rule", name.as_str())], ConstCounter::new(*count))
            }),
        )
    }
}

/// A worker that is between two polls is still one.
fn workers(post: &Subscribers) -> u64 {
    post.streams + post.polls.max(post.last_poll.is_some().into())
}

fn of(queue: &QueueStats) -> [(&str, &str); 1] {
    [("controller", &queue.controller)]
}

struct Writer<'a>(DescriptorEncoder<'a>);

impl Writer<'_> {
    fn clusters(&mut self, clusters: &[Summary]) -> fmt::Result {
        fn of(summary: &Summary) -> [(&str, &str); 1] {
            [("cluster", &summary.cluster)]
        }
        self.family(
            "wakegraph_cluster_connected",
            "Whether a watched cluster's API server answered when it was last asked.",
            clusters.iter().map(|it| (of(it), ConstGauge::new(u64::from(it.connected)))),
        )?;
        self.family(
            "wakegraph_sources",
            "A cluster's watches that are `syncing`, `synced`, `failing`, `forbidden` or \
             `not-served`.",
            clusters.iter().flat_map(|it| {
                STATES.map(|(state, label)| {
                    let count = it.states.iter().filter(|&&it| it == state).count();
                    ((of(it), [("state", label)]), ConstGauge::new(count))
                })
            }),
        )?;
        self.family(
            "wakegraph_source_staleness_seconds",
            "The longest that one of a cluster's watches has been out of sync. A kind that it \
             does not serve is not stale.",
            clusters.iter().map(|it| (of(it), ConstGauge::new(it.stale.as_secs_f64()))),
        )
    }

    fn late(&mut self, findings: &[([String; 3], u64)]) -> fmt::Result {
        let help = "The watches that operators were found to lack.";
        self.gauge("wakegraph_late_findings", help, findings.len() as u64)?;
        let help = "The late reactions of each finding, by `kind`, `manager` and `edge_type`. \
                    The count is stored, and its series goes when the finding does.";
        let mut family = self.0.encode_descriptor(
            "wakegraph_late_reactions",
            help,
            None,
            MetricType::Counter,
        )?;
        findings.iter().try_for_each(|([kind, manager, edge_type], count)| {
            let labels = [("kind", &**kind), ("manager", manager), ("edge_type", edge_type)];
            ConstCounter::new(*count).encode(family.encode_family(&labels)?)
        })
    }

    fn queues(&mut self, queues: &[QueueStats]) -> fmt::Result {
        self.family(
            "wakegraph_queue_depth",
            "The requests in a controller's queue that are `ready`, `delayed` or `leased`.",
            queues.iter().flat_map(|it @ QueueStats { depth, .. }| {
                [("ready", depth.ready), ("delayed", depth.delayed), ("leased", depth.leased)]
                    .map(|(state, count)| ((of(it), [("state", state)]), ConstGauge::new(count)))
            }),
        )?;
        self.family(
            "wakegraph_forgotten_requests",
            "Requests for deleted objects that no worker was told of, dropped at the limit on those.",
            queues.iter().map(|it| (of(it), ConstCounter::new(it.forgotten))),
        )?;
        self.family(
            "wakegraph_queue_oldest_ready_seconds",
            "How long the oldest ready request has waited for a worker, since the last start.",
            queues.iter().map(|it| {
                (of(it), ConstGauge::new(it.oldest_ready.unwrap_or_default().as_secs_f64()))
            }),
        )
    }

    fn deliveries(&mut self, queues: &[QueueStats]) -> fmt::Result {
        self.family(
            "wakegraph_wake_to_delivery_seconds",
            "How long requests were ready before a worker took them. This leaves out delays, and \
             the commit that a request waits for before it is sent.",
            queues.iter().map(|it| (of(it), Buckets(&it.waits))),
        )?;
        self.family(
            "wakegraph_results",
            "Leases that ended as `done`, `retry`, `release`, `expired` or `disputed`.",
            queues.iter().flat_map(|it| {
                OUTCOMES.map(|(outcome, label)| {
                    let count = it.outcomes.get(&outcome).copied().unwrap_or(0);
                    ((of(it), [("outcome", label)]), ConstCounter::new(count))
                })
            }),
        )
    }

    fn gauge(&mut self, name: &str, help: &str, value: u64) -> fmt::Result {
        self.0.encode_descriptor(name, help, None, MetricType::Gauge)?.encode_gauge(&value)
    }

    fn family<L: EncodeLabelSet, M: EncodeMetric>(
        &mut self,
        name: &str,
        help: &str,
        series: impl Iterator<Item = (L, M)>,
    ) -> fmt::Result {
        let mut series = series.peekable();
        let Some((_, first)) = series.peek() else { return Ok(()) };
        let mut family = self.0.encode_descriptor(name, help, None, first.metric_type())?;
        series.try_for_each(|(labels, metric)| metric.encode(family.encode_family(&labels)?))
    }
}

/// A histogram that the engine has filled.
struct Buckets<'a>(&'a Waits);

impl EncodeMetric for Buckets<'_> {
    fn encode(&self, mut encoder: MetricEncoder) -> fmt::Result {
        let Waits { counts, sum, .. } = *self.0;
        let bounds = Waits::BOUNDS.iter().map(|it| it.as_secs_f64()).chain([f64::INFINITY]);
        let buckets: Vec<_> = bounds.zip(counts).collect();
        encoder.encode_histogram::<NoLabelSet>(
            sum.as_secs_f64(),
            counts.iter().sum(),
            &buckets,
            None,
        )
    }

    fn metric_type(&self) -> MetricType {
        MetricType::Histogram
    }
}

#[cfg(test)]
mod tests {
    use prometheus_client::encoding::prometheus_text;
    use prometheus_client::registry::Registry;

    use super::*;

    /// No name that the service takes has a line break, so HTTP cannot show this.
    #[test]
    fn a_line_break_in_a_name_starts_no_series() {
        let (cluster, stale) = ("a\"} 1\nforged 1\\".to_owned(), Default::default());
        let clusters = vec![Summary { cluster, connected: true, states: Vec::new(), stale }];
        let readings =
            Readings { engine: None, clusters, subscribers: BTreeMap::new(), late: Vec::new() };
        let (mut registry, mut text) = (Registry::default(), String::new());
        registry.register_collector(Box::new(readings));
        prometheus_text::encode(&mut text, &registry).unwrap();
        let expected = r#"wakegraph_cluster_connected{cluster="a\"} 1\nforged 1\\"} 1"#;
        assert!(text.lines().any(|line| line == expected), "{text}");
    }
}
