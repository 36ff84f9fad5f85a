//! What looks wrong with the rules, given the objects and the workers that there are.

mod doubt;
mod shared;
mod survey;

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;
use wakegraph_protocol::{Finding, FindingType, List, RuleFailures};

use self::survey::{Survey, Tally, Usage};
use super::coverage::Watches;
use super::inquiry::Inquiry;
use super::listing::Listing;
use super::page::{Page, Pager};
use super::surroundings::Surroundings;
use crate::graph::Budget;
use crate::model::{Error, RuleName};
use crate::rules::{Controller, Dormant, EdgeType, RuleSource, Rules};
use crate::state::Engine;

struct Lint {
    rules: Arc<Rules>,
    survey: Survey,
    failures: HashMap<RuleName, RuleFailures>,
    surroundings: Surroundings,
}

impl Engine {
    /// Lists what looks wrong with the rules.
    pub fn lint(
        &self,
        surroundings: Surroundings,
        page: &Page,
    ) -> Result<Inquiry<List<Finding>>, Error> {
        let (rules, failures) = (self.rules.clone(), self.failures.clone());
        let survey = Survey::new(self);
        self.list("lint", page, Lint { rules, survey, failures, surroundings })
    }
}

impl Listing<5> for Lint {
    type Row = Finding;
    type Item = Finding;

    fn step(&mut self, engine: &Engine, budget: &Budget, _: &mut Pager<5, Finding>) -> bool {
        self.survey.step(engine, budget)
    }

    fn conclude(self, pager: &mut Pager<5, Finding>) -> bool {
        let watches = &self.surroundings.watches;
        let mut findings: Vec<_> =
            self.failures.iter().map(|(rule, it)| rule_fails(rule, it)).collect();
        let restarting = self.restarting_sources();
        let is_spare =
            |rule: RuleName| self.rules.source(&rule).is_some_and(|it| restarting.contains(it));
        for (controller, tally) in self.rules.controllers().iter().zip(&self.survey.tallies) {
            let mut own = missing_watches(controller, tally);
            if controller.restart().is_none()
                || !is_spare(RuleName::Controller(controller.name.clone()))
            {
                own.extend(idle(controller, tally, watches));
            }
            own.extend(dormant(controller));
            own.extend(tally.shared.findings(controller));
            own.extend(self.no_subscriber(controller, tally));
            own.iter_mut().for_each(|it| it.controller = Some(controller.name.to_string()));
            findings.extend(own);
        }
        for (edge, usage) in self.survey.edge_types.values() {
            let is_reported =
                |it: &Finding| it.via.is_some() && it.edge_type.as_deref() == Some(&edge.name);
            let unused = self.unused(edge).filter(|_| !findings.iter().any(is_reported));
            let empty = matches_nothing(edge, *usage, watches).filter(|_| {
                !self.survey.only_restarts.contains(&edge.id)
                    || !is_spare(RuleName::EdgeType(edge.name.clone()))
            });
            for mut finding in unused.into_iter().chain(empty) {
                finding.edge_type = Some(edge.name.to_string());
                findings.push(finding);
            }
        }

        // The key leaves out counts, so that a finding keeps its place from one page to the next.
        let types: Vec<_> = findings.iter().map(|it| format!("{:?}", it.finding_type)).collect();
        for (it, finding_type) in findings.iter().zip(&types) {
            let subject = if it.kind.is_some() { &it.kind } else { &it.edge_type };
            let [controller, subject, via, watch] = [&it.controller, subject, &it.via, &it.watch]
                .map(|it| it.as_deref().unwrap_or_default());
            pager.offer([controller, finding_type, subject, via, watch], it.clone());
        }
        false
    }

    fn render(_: [&str; 5], finding: &Finding) -> Finding {
        finding.clone()
    }
}

impl Lint {
    /// The sources with a `restart` that reaches something. Such rules offer workloads of several
    /// kinds several ways to opt in, so it is no mistake that nobody takes some of them.
    fn restarting_sources(&self) -> BTreeSet<&RuleSource> {
        let all = self.rules.controllers().iter().zip(&self.survey.tallies);
        all.filter(|(it, tally)| it.restart().is_some() && tally.reaches.contains(&true))
            .filter_map(|(it, _)| self.rules.source(&RuleName::Controller(it.name.clone())))
            .collect()
    }

    fn no_subscriber(&self, controller: &Controller, tally: &Tally) -> Option<Finding> {
        let name = &controller.name;
        let is_served = |cluster| !self.surroundings.workers(name, cluster).is_empty();
        let unserved =
            tally.clusters.iter().map(|it| it.as_str()).filter(|&it| !is_served(Some(it)));
        let unserved: Vec<_> = unserved.collect();
        let place = match unserved[..] {
            _ if !is_served(None) => String::new(),
            [] => return None,
            _ => format!(" for its objects in cluster {}", unserved.join(", ")),
        };
        let message = format!("no worker takes the requests of controller `{name}`{place}");
        Some(Finding::new(FindingType::NoSubscriber, message))
    }

    /// An edge type may be there for queries alone, unless it touches a controller's kind.
    fn unused(&self, edge: &EdgeType) -> Option<Finding> {
        let is_near = |it: &&Arc<Controller>| {
            let mut kinds = edge.from.kinds.iter().chain(&edge.to.kinds);
            it.restart().is_none() && kinds.any(|kind| it.objects.takes(kind))
        };
        let near = self.rules.controllers().iter().filter(is_near);
        let near: Vec<_> = near.map(|it| format!("`{}`", it.name)).collect();
        (!near.is_empty() && !self.survey.followed.contains(&edge.id)).then(|| {
            let (name, near) = (&edge.name, near.join(" or "));
            let message =
                format!("no watch follows edge type `{name}`, although controller {near} could");
            Finding::new(FindingType::UnusedEdgeType, message)
        })
    }
}

fn missing_watches(controller: &Controller, tally: &Tally) -> Vec<Finding> {
    let findings = tally.unfollowed.values().map(|unfollowed| {
        let (edge, name, count) = (&unfollowed.edge_type, &controller.name, unfollowed.count);
        let (via, verb) = match (unfollowed.inwards, count) {
            (true, 1) => (format!("^{edge}"), "is referred to by"),
            (true, _) => (format!("^{edge}"), "are referred to by"),
            (false, 1) => (edge.to_string(), "refers to"),
            (false, _) => (edge.to_string(), "refer to"),
        };
        let kinds: BTreeSet<_> = unfollowed.kinds.iter().map(ToString::to_string).collect();
        let kinds = Vec::from_iter(kinds).join(" or ");
        let message = format!(
            "{count} of the objects of controller `{name}` {verb} some {kinds} that cannot wake it; \
             add a watch with `via: {via}`"
        );
        let mut finding = Finding::new(FindingType::MissingWatch, message);
        (finding.edge_type, finding.via) = (Some(edge.to_string()), Some(via));
        (finding.count, finding.example) = (Some(count), Some(unfollowed.example.clone()));
        finding
    });
    findings.collect()
}

/// A controller with no objects, or else its watches that reach none.
fn idle(controller: &Controller, tally: &Tally, watches: &Watches) -> Vec<Finding> {
    let name = &controller.name;
    if tally.clusters.is_empty() {
        let message = format!("no object passes the `for` of controller `{name}`");
        let finding = Finding::new(FindingType::NoObjects, message);
        let question = format!("controller `{name}` has any objects");
        return vec![doubt::qualify(finding, &question, &controller.objects.kinds, watches)];
    }
    let empty = controller.watches.iter().zip(&tally.reaches).filter(|(_, reaches)| !**reaches);
    let findings = empty.map(|(watch, _)| {
        let message = format!("watch `{}` of controller `{name}` reaches no object", watch.name);
        let finding = Finding::new(FindingType::MatchesNothing, message);
        let question = format!("watch `{}` of controller `{name}` reaches any object", watch.name);
        let edges = watch.via.iter().flat_map(|step| step.edges());
        let kinds = edges.flat_map(|it| it.from.kinds.iter().chain(&it.to.kinds));
        let kinds = watch.end.kinds.iter().chain(&controller.objects.kinds).chain(kinds);
        let mut finding = doubt::qualify(finding, &question, kinds, watches);
        finding.watch = Some(watch.name.to_string());
        finding
    });
    findings.collect()
}

fn dormant(controller: &Controller) -> impl Iterator<Item = Finding> {
    controller.dormant.iter().map(|Dormant { watch, cause, .. }| {
        let name = &controller.name;
        let message = format!("watch `{watch}` of controller `{name}` is not in force: {cause}");
        let mut finding = Finding::new(FindingType::MatchesNothing, message);
        finding.watch = Some(watch.to_string());
        finding
    })
}

fn matches_nothing(edge: &EdgeType, usage: Usage, watches: &Watches) -> Option<Finding> {
    let cause = match usage {
        Usage::None => "no object at its `from` end names or selects a target",
        Usage::Sources => "none of the targets that it names or selects is at its `to` end",
        Usage::Edges => return None,
    };
    let message = format!("edge type `{}` leads to no object: {cause}", edge.name);
    let finding = Finding::new(FindingType::MatchesNothing, message);
    let question = format!("edge type `{}` leads to any object", edge.name);
    Some(doubt::qualify(finding, &question, edge.from.kinds.iter().chain(&edge.to.kinds), watches))
}

fn rule_fails(rule: &RuleName, failures: &RuleFailures) -> Finding {
    let RuleFailures { count, last_message, last_object, .. } = failures;
    let times = if *count == 1 { "once".to_owned() } else { format!("{count} times") };
    let message = format!("{rule} has failed {times}, last on {last_object}: {last_message}");
    let mut finding = Finding::new(FindingType::RuleFails, message);
    match rule {
        RuleName::EdgeType(name) => finding.edge_type = Some(name.to_string()),
        RuleName::Controller(name) => finding.controller = Some(name.to_string()),
    }
    (finding.count, finding.example) = (Some(*count), Some(last_object.clone()));
    finding
}
