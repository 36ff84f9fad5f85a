//! Plays a history on the engine and on the model, and panics where they part.

use std::collections::{BTreeMap, BTreeSet};

use wakegraph_engine::{ObjectFilter, Take, Walk};
use wakegraph_protocol::{DependencyReport, Edge, Outcome, Reason, ReconcileResult, TargetState};

use crate::history::{
    Action, CONTROLLERS, EDGE_TYPES, EventDraft, History, SnapshotDraft, Then, choose, connectable,
};
use crate::model::Model;
use crate::objects::{Event, Text, Version};
use crate::queues::Queues;
use crate::rules::{Controller, EdgeType, Read};
use crate::subject::Subject;
use crate::wakes::Wakes;

pub(crate) struct Player {
    pub(crate) subject: Subject,
    pub(crate) model: Model,
    queues: Queues,
    /// The last version given out.
    clock: u64,
    /// How often the model required each reason.
    pub(crate) required: BTreeMap<Reason, u64>,
}

impl Player {
    pub(crate) fn new() -> Self {
        Self {
            subject: Subject::new(),
            model: Model::new(),
            queues: Queues::default(),
            clock: 4,
            required: BTreeMap::new(),
        }
    }

    pub(crate) fn play(history: &History) -> Self {
        let mut player = Self::new();
        player.set_up(history);
        for (action, then) in &history.steps {
            player.act(action);
            player.work(then);
        }
        player.drain();
        player.compare_graphs();
        player
    }

    fn set_up(&mut self, history: &History) {
        let edge_types: Vec<_> = EDGE_TYPES.into_iter().zip(history.edge_types.clone()).collect();
        let mut all = self.model.world.edge_types.clone();
        all.extend(edge_types.clone());
        let controllers = history.controllers.iter().map(|draft| draft.controller(&all));
        let controllers: Vec<_> = CONTROLLERS.into_iter().zip(controllers).collect();

        let objects = self.events(&history.objects);
        let (early, late) = objects.split_at(if history.objects_first { objects.len() } else { 0 });
        self.ingest(early);
        self.apply(&edge_types, &controllers);
        self.ingest(late);
        self.drain();
    }

    fn act(&mut self, action: &Action) {
        let world = &self.model.world;
        match action {
            Action::Ingest(drafts) => {
                let events = self.events(drafts);
                self.ingest(&events);
            }
            Action::DryRun(drafts, for_real) => self.dry_run(drafts, *for_real),
            Action::Snapshot(draft) => self.snapshot(draft),
            Action::SetEdgeType(name, rule) => {
                self.apply(&[(name, connectable(name, rule.clone(), world))], &[]);
            }
            Action::SetController(name, draft) => {
                self.apply(&[], &[(name, draft.controller(&world.edge_types))]);
            }
            Action::ApplyAgain => {
                let mut edge_types: Vec<_> = world.edge_types.clone().into_iter().collect();
                edge_types.retain(|(name, _)| *name != "owner");
                self.apply(&edge_types, &Vec::from_iter(world.controllers.clone()));
            }
            Action::DeleteRule(name) => self.delete_rule(name),
            Action::Report(index, reads) => self.report(*index, reads),
            Action::Forget(cluster) => self.forget(cluster),
            Action::SetClock(hour) => {
                trace!("setting the clock to {hour}");
                self.model.alarms.hour = *hour;
                let wakes = self.model.alarms.follow(world);
                self.expect(&wakes);
                self.subject.set_clock(*hour);
            }
            Action::Restart => self.restart(),
        }
    }

    fn work(&mut self, then: &Then) {
        match then {
            Then::Nothing => {}
            Then::Flush => self.subject.flush(),
            Then::Lease => drop(self.lease()),
            Then::Answer(outcome, reads) => {
                self.lease();
                self.answer(*outcome, reads.as_deref());
            }
            Then::Drain => drop(self.drain()),
        }
    }

    pub(crate) fn events(&mut self, drafts: &[EventDraft]) -> Vec<Event> {
        drafts.iter().map(|draft| draft.event(&self.model.world, &mut self.clock)).collect()
    }

    fn expect(&mut self, wakes: &Wakes) {
        trace!("expecting {wakes:?}");
        for reason in wakes.must.values().flatten() {
            *self.required.entry(*reason).or_default() += 1;
        }
        self.queues.add(wakes);
    }

    pub(crate) fn ingest(&mut self, events: &[Event]) {
        let (counts, wakes) = self.model.ingest(events);
        for (event, wakes) in events.iter().zip(&wakes) {
            trace!("{} {}", event.id.cluster, event.json());
            self.expect(wakes);
            self.queues.add_for(event, wakes);
        }
        let prepared = self.subject.prepare(events);
        assert_eq!(self.subject.engine.ingest(prepared, self.subject.now).unwrap(), counts);
    }

    fn dry_run(&mut self, drafts: &[EventDraft], for_real: bool) {
        self.drain();
        self.subject.flush();
        let events = self.events(drafts);
        trace!("dry run of {events:?}");
        let stored = self.subject.store.clone();
        let engine = &self.subject.engine;
        let mut reply = engine.dry_run(self.subject.prepare(&events)).answer(engine).unwrap();
        self.subject.flush();
        assert_eq!(self.subject.store, stored, "a dry run stores nothing");
        self.drain();

        let predicted = reply.wakes.take().unwrap();
        assert_eq!(reply, self.model.clone().ingest(&events).0);
        if for_real {
            self.ingest(&events);
            let predicted = predicted.iter().map(|w| format!("{} {}", w.controller, w.object));
            assert_eq!(predicted.collect::<BTreeSet<_>>(), self.drain(), "predicted and real");
        } else {
            self.compare_graphs();
        }
    }

    fn snapshot(&mut self, draft: &SnapshotDraft) {
        let (scope, items) = (draft.scope, draft.items(&self.model.world, &mut self.clock));
        trace!("snapshot of {scope:?}: {items:?}");
        let (counts, wakes) = self.model.snapshot(scope, &items);
        self.expect(&wakes);
        for item in &items {
            if let Version::Number(version) = item.version {
                self.queues.received((scope.cluster, scope.kind), version);
            }
        }
        assert_eq!(self.subject.snapshot(scope, &items, self.clock), counts);
    }

    pub(crate) fn apply(
        &mut self,
        edge_types: &[(Text, EdgeType)],
        controllers: &[(Text, Controller)],
    ) {
        let documents = edge_types.iter().map(|(name, rule)| rule.json(name));
        let documents: Vec<_> =
            documents.chain(controllers.iter().map(|(name, rule)| rule.json(name))).collect();
        if documents.is_empty() {
            return;
        }
        // Nothing is promised about waiting objects of a kind that a controller gives up.
        let kinds = |name| self.model.world.controllers.get(name).map(|old| &old.objects.kinds);
        if controllers.iter().any(|(name, new)| kinds(name) != Some(&new.objects.kinds)) {
            self.drain();
        }
        trace!("applying {}", serde_json::Value::from(documents.clone()));
        let (changed, wakes) = self.model.apply(edge_types, controllers);
        self.expect(&wakes);
        let reply = self.subject.apply(&documents);
        assert_eq!(reply.iter().map(String::as_str).collect::<BTreeSet<_>>(), changed);
        if !changed.is_empty() {
            self.compare_graphs();
        }
    }

    pub(crate) fn delete_rule(&mut self, name: Text) {
        trace!("deleting {name}");
        assert_eq!(self.subject.delete_rule(name), self.model.delete_rule(name));
        self.queues.drop_where(|key| key.0 == name);
    }

    fn report(&mut self, index: usize, reads: &[Read]) {
        let keys: Vec<_> = self.model.world.views().into_keys().collect();
        let Some(key) = choose(&keys, index) else { return };
        trace!("{key:?} reports {reads:?}");
        let wakes = self.model.report(key, reads);
        self.expect(&wakes);
        let report =
            DependencyReport::new(key.1.to_ref(), reads.iter().map(Read::dependency).collect());
        self.subject.engine.report(key.0, &report, self.subject.now).unwrap();
    }

    pub(crate) fn forget(&mut self, cluster: Text) {
        trace!("forgetting {cluster}");
        let (count, wakes) = self.model.forget(cluster);
        self.expect(&wakes);
        self.queues.forget(cluster);
        assert_eq!(
            self.subject
                .engine
                .forget_cluster(&mut wakegraph_engine::Forgetting::new(cluster), self.subject.now),
            Some(count)
        );
    }

    pub(crate) fn restart(&mut self) {
        trace!("restarting");
        self.subject.restart();
        for (key, id) in self.queues.end_leases(false) {
            let late = [ReconcileResult::new(id.clone(), Outcome::Done)];
            let reply = self.subject.engine.results(key.0, &late, self.subject.now).unwrap();
            assert_eq!(reply.stale, [id], "a restart ends every lease");
        }
        self.compare_graphs();
    }

    /// Leases all that is waiting, and names it.
    fn lease(&mut self) -> BTreeSet<String> {
        self.subject.pass_time();
        let (world, take) = (&self.model.world, Take::new(None, 1000));
        let mut requests = Vec::new();
        for &name in world.controllers.keys() {
            let leased = self.subject.engine.lease(name, &take, self.subject.now).unwrap();
            requests.extend(leased.into_iter().map(|request| (name, request)));
        }
        for (_, request) in &requests {
            let exists = world.objects.keys().any(|id| id.to_ref() == request.object);
            assert_eq!(request.deleted, !exists, "`deleted` of {request:?}");
        }
        let names = requests.iter().map(|(name, r)| format!("{name} {}", r.object)).collect();
        trace!("leased {names:?}");
        self.queues.deliver(requests);
        names
    }

    fn answer(&mut self, outcome: Outcome, reads: Option<&[Read]>) {
        for (key, id) in self.queues.end_leases(outcome == Outcome::Done) {
            let mut result = ReconcileResult::new(id, outcome);
            if let Some(reads) = reads {
                trace!("{key:?} is done and reports {reads:?}");
                result.depends_on = Some(reads.iter().map(Read::dependency).collect());
                let wakes = self.model.report(key, reads);
                self.expect(&wakes);
            }
            let reply = self.subject.engine.results(key.0, &[result], self.subject.now).unwrap();
            assert_eq!(reply.accepted, 1, "the result for {key:?}");
        }
    }

    /// Answers `done` until nothing is left, and names what was delivered.
    pub(crate) fn drain(&mut self) -> BTreeSet<String> {
        self.answer(Outcome::Done, None);
        let delivered = self.lease();
        self.answer(Outcome::Done, None);
        self.lease();
        delivered
    }

    fn compare_graphs(&self) {
        let (subject, world) = (&self.subject, &self.model.world);
        assert_eq!(subject.engine.object_count(), world.objects.len() as u64);
        let edges = world.edges();
        let those = |keep: &dyn Fn(&Edge) -> bool| -> Vec<Edge> {
            edges.iter().filter(|edge| keep(edge)).cloned().collect()
        };
        for (id, object) in world.objects.iter().map(|(id, object)| (id.to_ref(), object)) {
            let walk = |walk: Walk| subject.edges(|engine, page| engine.edges(&id, &walk, page));
            assert_eq!(walk(Walk::dependencies()), those(&|e| e.from == id), "out of {id}");
            assert_eq!(walk(Walk::dependents()), those(&|e| e.to == id), "into {id}");
            let version = subject.engine.locate(&id).unwrap().version.to_string();
            assert_eq!(version, object.version.json().as_str().unwrap_or(""), "version of {id}");
        }
        let filter = ObjectFilter::default();
        let missing = |all| subject.edges(|engine, page| engine.missing(&filter, all, page));
        assert_eq!(missing(true), those(&|e| e.target != TargetState::Present));
        assert_eq!(missing(false), those(&|e| e.target == TargetState::Missing && !e.optional));
    }
}
