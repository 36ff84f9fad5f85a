//! Follows a controller's watches from kind to kind.

use std::collections::BTreeSet;

use super::{Need, ServedKinds, builtin_kinds, namespaces, target_cluster};
use crate::graph::Reference;
use crate::model::{End, Kind};
use crate::rules::{Controller, Rules, Step, TargetCluster, Watch};

/// Where a path may be: kinds, each in one cluster or in any.
type Stops<'a> = BTreeSet<(Option<&'a str>, &'a Kind)>;

/// The kinds on a controller's paths.
pub(crate) struct Trail<'a> {
    rules: &'a Rules,
    references: &'a [&'a Reference],
    served: &'a ServedKinds,
    /// Those that rules and reports name.
    pub(crate) named: BTreeSet<Need>,
    /// Those that objects point at, or that may point back.
    pub(crate) inferred: BTreeSet<Need>,
}

impl<'a> Trail<'a> {
    pub(crate) fn new(
        rules: &'a Rules,
        references: &'a [&Reference],
        served: &'a ServedKinds,
    ) -> Self {
        Self { rules, references, served, named: BTreeSet::new(), inferred: BTreeSet::new() }
    }

    pub(crate) fn of(
        rules: &'a Rules,
        references: &'a [&Reference],
        served: &'a ServedKinds,
        rule: &'a Controller,
    ) -> Self {
        let mut trail = Self::new(rules, references, served);
        let cluster = rule.objects.cluster.as_deref();
        trail.named.extend(rule.objects.kinds.iter().map(|kind| Need::new(cluster, kind)));
        rule.watches.iter().for_each(|watch| trail.follow_watch(watch, cluster, &rule.objects));
        let reported = references.iter().filter(|it| it.edge == rule.reported);
        trail.named.extend(reported.map(|it| Need::new(it.cluster.as_deref(), &it.kind)));
        let everywhere = |need: &Need| Need { cluster: None, ..need.clone() };
        trail.inferred.retain(|need| !trail.named.contains(&everywhere(need)));
        trail
    }

    pub(crate) fn follow_watch(
        &mut self,
        watch: &'a Watch,
        cluster: Option<&'a str>,
        from: &'a End,
    ) {
        let start = from.kinds.iter().map(|kind| (cluster, kind)).collect();
        let onward = watch.via.iter().skip(1).map(Step::departure).chain([&watch.end]);
        let steps = watch.via.iter().zip(onward);
        steps.fold(start, |here, (step, onward)| self.follow(step, here, onward));
    }

    /// Takes `step` from `here`. Only what is at the end `onward` goes on from there.
    fn follow(&mut self, step: &'a Step, mut here: Stops<'a>, onward: &'a End) -> Stops<'a> {
        let mut reached = Stops::new();
        while !here.is_empty() {
            let mut next = Stops::new();
            for &(cluster, kind) in here.iter().filter(|it| step.departure().takes(it.1)) {
                next.extend(self.hop(step, cluster, kind, onward));
            }
            next.retain(|&stop| reached.insert(stop) && step.repeated);
            here = next;
        }
        reached
    }

    fn hop(
        &mut self,
        step: &'a Step,
        cluster: Option<&'a str>,
        kind: &Kind,
        onward: &'a End,
    ) -> Stops<'a> {
        let there = match step.backwards {
            true => self.source_cluster(step, cluster),
            false => target_cluster(&step.edge, cluster),
        };
        let targets = if step.backwards { cluster } else { there };
        self.named.extend(namespaces(self.rules, &step.edge, targets));

        let leads_on = |kind: &Kind| onward.takes(kind);
        let repeats = |kind: &Kind| step.repeated && step.departure().takes(kind);
        let is_wanted = |kind: &Kind| leads_on(kind) || repeats(kind);
        let is_open = step.arrival().kinds.is_empty();
        let named = if is_open { &onward.kinds } else { &step.arrival().kinds };
        let named: Stops = named.iter().filter(|it| is_wanted(it)).map(|it| (there, it)).collect();
        let inferred: Stops = if !step.backwards {
            let found = self.references.iter().filter(|it| {
                (it.edge, &it.source.kind) == (step.edge.id, kind)
                    && cluster.is_none_or(|cluster| it.source.cluster == cluster)
            });
            found.map(|it| (it.cluster.as_deref(), &it.kind)).filter(|it| is_wanted(it.1)).collect()
        } else if is_open {
            // Any kind may point back: Kubernetes' own, those that a cluster serves, and those
            // that have been sent and do.
            let own = builtin_kinds(self.rules).filter(|it| it.namespaced().is_some());
            let served = self.served.iter().flat_map(|(cluster, kinds)| {
                kinds
                    .iter()
                    .filter(|kind| kind.name() != "Event")
                    .map(|kind| (cluster.as_str(), kind))
            });
            let sent =
                self.references.iter().filter(|it| it.edge == step.edge.id && it.kind == *kind);
            let others = served.chain(sent.map(|it| (it.source.cluster.as_str(), &it.source.kind)));
            let near = others.filter(|it| there.is_none_or(|there| there == it.0));
            let all =
                own.map(|it| (there, it)).chain(near.map(|(cluster, kind)| (Some(cluster), kind)));
            all.filter(|it| is_wanted(it.1)).collect()
        } else {
            Stops::new()
        };
        self.named.extend(named.iter().map(|&(cluster, kind)| Need::new(cluster, kind)));
        self.inferred.extend(inferred.iter().map(|&(cluster, kind)| Need::new(cluster, kind)));
        &named | &inferred
    }

    /// Where the sources of `step`'s edges into `cluster` may be.
    fn source_cluster(&self, step: &'a Step, cluster: Option<&'a str>) -> Option<&'a str> {
        let edge = &step.edge;
        let stays =
            edge.target_cluster == TargetCluster::Same && !self.rules.may_name_cluster(edge);
        edge.from.cluster.as_deref().or(cluster.filter(|_| stays))
    }
}
