//! Putting new rules in force.
//!
//! Facts come from bodies, which the engine does not hold. So the caller asks which objects are
//! [`outdated`](Engine::outdated), derives their facts again on another thread, and hands those in
//! with the rules, which then change all at once.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashSet;
use wakegraph_protocol::Reason;

use super::after::Rerouted;
use super::{ControllerState, Engine, work_mut};
use crate::graph::{ObjectId, View};
use crate::model::{Error, Facts, RuleName, State, Time};
use crate::prepare::event::{Outdated, Rederived};
use crate::queue::{Cause, Notes, Priority};
use crate::rules::{Controller, Rules};

impl Engine {
    /// The objects whose facts must be derived again for `rules`, less those that `done` covers.
    pub fn outdated(&self, rules: &Rules, done: &[Rederived]) -> Vec<Outdated> {
        let covered: HashSet<_> =
            done.iter().filter_map(|it| self.subject(rules, it)).map(|it| it.0.id).collect();
        let outdated = self.graph.nodes().filter_map(|object| {
            let state = object.state()?;
            (state.plan != rules.plan_fingerprint(object.kind()) && !covered.contains(&object.id))
                .then(|| Outdated {
                    id: object.id.0,
                    identity: object.identity(),
                    version: state.version.clone(),
                    content: state.content,
                })
        });
        outdated.collect()
    }

    /// One line for each rule that failed on the stored objects in `done`.
    pub fn warnings(&self, done: &[Rederived]) -> Vec<String> {
        let mut failed = BTreeMap::new();
        for object in done {
            for failure in &object.facts.failures {
                let first = (HashSet::default(), &object.identity, &failure.message);
                failed.entry(&failure.rule).or_insert(first).0.insert(object.id);
            }
        }
        let warnings = failed.into_iter().map(|(rule, (objects, object, message))| {
            let plural = if objects.len() == 1 { "" } else { "s" };
            let (count, object) = (objects.len(), object.to_ref());
            format!("{rule} fails on {count} stored object{plural}, such as {object}: {message}")
        });
        warnings.collect()
    }

    /// Puts `rules` in force and backfills. `done` must cover every outdated object; entries for
    /// objects that have since changed or gone are ignored.
    pub fn set_rules(
        &mut self,
        rules: Arc<Rules>,
        done: Vec<Rederived>,
        now: Time,
    ) -> Result<(), Error> {
        if !self.outdated(&rules, &done).is_empty() {
            return Err(Error::Outdated);
        }
        let old = std::mem::replace(&mut self.rules, rules.clone());
        let changed: Vec<_> = (old.names().chain(rules.names()))
            .filter(|name| old.document(name) != rules.document(name))
            .collect();
        for name in &changed {
            self.failures.remove(name);
            self.unsaved.rules.insert(name.clone());
        }
        let moved = rules.names().filter(|name| old.source(name) != rules.source(name));
        self.unsaved.rules.extend(moved);
        done.into_iter().for_each(|object| self.refresh(object, &changed));
        for rule in old.controllers().iter().filter(|rule| rules.controller(&rule.name).is_none()) {
            self.dismiss(&rule.name);
        }
        rules.controllers().iter().for_each(|rule| self.install(rule, now));
        self.start_actions(&old);
        let reporters: Vec<_> = self.graph.reporters().map(|(id, _)| id).collect();
        reporters.into_iter().for_each(|id| self.lapse_reports(id));
        Ok(())
    }

    /// The object that `done` was derived from, if it still has that content and needs the facts.
    fn subject(&self, rules: &Rules, done: &Rederived) -> Option<(View<'_>, &State)> {
        let object =
            self.graph.get(ObjectId(done.id)).filter(|object| object.is(&done.identity))?;
        let (old, new) = (object.state()?, &done.facts.state);
        let is_needed = new.plan != old.plan && new.plan == rules.plan_fingerprint(object.kind());
        (is_needed && new.content == old.content).then_some((object, old))
    }

    fn refresh(&mut self, done: Rederived, changed: &[RuleName]) {
        let Some((object, old)) = self.subject(&self.rules, &done) else { return };
        let (id, version) = (object.id, old.version.clone());
        let Facts { state, shape, mut failures } = done.facts;
        let state = State { version, ..state };
        if object.has_shape(&shape) {
            self.graph.put_state(id, state);
        } else {
            self.graph.put(id, Some((state, shape)));
            self.unsaved.shapes.insert(id);
        }
        self.unsaved.states.insert(id);
        // The other rules' failures on this object were counted when it arrived.
        failures.retain(|failure| changed.contains(&failure.rule));
        self.count_failures(id, failures);
    }

    fn install(&mut self, rule: &Arc<Controller>, now: Time) {
        let name = &rule.name;
        let work = self
            .controllers
            .entry(name.clone())
            .or_insert_with(|| ControllerState::new(rule.clone(), None));
        work.rule = rule.clone();
        work.queue.set_pacing(rule.pacing, now);
        if work.backfilled.replace(rule.fingerprint) == Some(rule.fingerprint) {
            return;
        }
        self.unsaved.rules.insert(RuleName::Controller(name.clone()));
        let objects = if rule.backfill { work.objects(&self.graph) } else { Vec::new() };
        let objects: Vec<_> = objects.into_iter().map(|object| object.id).collect();
        // Its workers would take a request for its former kind to be about the new one.
        self.drop_requests(name, |object| !rule.objects.takes(object.kind()));
        let notes = Notes::of(Cause::bare(Reason::Backfill));
        self.wake_rerouted(rule, &objects, (Priority::Backfill, &notes), Rerouted::All, now);
    }

    fn dismiss(&mut self, name: &Arc<str>) {
        self.drop_requests(name, |_| true);
        if let Some(mut work) = self.controllers.remove(name) {
            let dropped = &mut self.unsaved.dropped_pages;
            work.queue.take_pages(name, |page, _| dropped.push((name.clone(), page)));
        }
        self.dismissed.push(name.clone());
    }

    pub(super) fn drop_requests(&mut self, controller: &str, unwanted: impl Fn(View<'_>) -> bool) {
        let held = self.controllers[controller].queue.objects();
        let mut dropped = Vec::from_iter(held.filter(|&id| unwanted(self.graph.view(id))));
        // So that their ids are reused in the same order in every process.
        dropped.sort_unstable();
        for id in dropped {
            work_mut(&mut self.controllers, controller).queue.forget(id);
            self.reap(id);
        }
    }
}
