//! Why an object was reconciled, or was not.

mod gaps;
mod obstacles;
mod trace;
mod walk;

use wakegraph_protocol::{ControllerWhy, ObjectRef, Obstacle, ObstacleType, Wakes, Why};

use self::trace::{Trace, Tracer};
use super::coverage::Supplies;
use super::fields::Fields;
use super::inquiry::Inquiry;
use super::surroundings::Surroundings;
use crate::model::{Error, Identity};
use crate::state::{ControllerState, Engine};

/// How many of an object's deliveries are shown for each controller.
const MAX_DELIVERIES: usize = 20;

impl Engine {
    /// Says how an object, which need not exist, stands with one controller or with all of its
    /// kind's, and how a change to `changed` would wake it.
    pub fn why(
        &self,
        object: &ObjectRef,
        controller: Option<&str>,
        changed: Option<&ObjectRef>,
        surroundings: &Surroundings,
    ) -> Result<Inquiry<Why>, Error> {
        let (object, changed) = (Identity::from(object), changed.map(Identity::from));
        let controllers: Vec<_> = match controller {
            Some(name) => vec![self.work(name)?],
            None => {
                self.controllers.values().filter(|it| it.rule.objects.takes(&object.kind)).collect()
            }
        };
        let found = self.graph.find(&object).filter(|it| it.exists());
        let mut why = Why::new(object.to_ref(), found.is_some());
        why.changed = changed.as_ref().map(Identity::to_ref);
        if controllers.is_empty() {
            let message = format!("no controller is for {}", object.kind);
            why.obstacles.push(Obstacle::new(ObstacleType::NoController, message));
        }

        let supplies = Supplies::new(self, &surroundings.watches);
        let absence = |it: &Identity| obstacles::absence(it, supplies.doubt(it).is_none());
        let mut tracer = found
            .zip(changed.as_ref())
            .map(|(it, changed)| Tracer::new(self, it, changed, absence(changed)));
        let mut traces = Vec::new();
        for work in controllers {
            let mut watch = self.watch(work, &object, surroundings);
            let stranger = obstacles::not_its_object(
                &work.rule,
                &object,
                found.ok_or_else(|| absence(&object)),
            );
            let trace =
                tracer.as_mut().filter(|_| stranger.is_none()).map(|it| it.trace(&work.rule));
            let mut trace = trace.unwrap_or_else(Trace::new);
            trace.obstacles.extend(stranger);

            let unseen = changed.as_ref().and_then(|it| supplies.obstacle(self, it));
            if unseen.is_some() || watch.subscribers.is_empty() {
                trace.wakes = Wakes::No;
            }
            watch.wakes = changed.is_some().then_some(trace.wakes);
            watch.paths = std::mem::take(&mut trace.paths);
            let passed = watch.paths.iter().flat_map(|path| &path.edges);
            let passed = passed.flat_map(|edge| [&edge.from, &edge.to]).map(Identity::from);
            let stale =
                passed.chain([object.clone()]).filter_map(|it| supplies.obstacle(self, &it));
            for obstacle in unseen.into_iter().chain(stale) {
                if !watch.obstacles.contains(&obstacle) {
                    watch.obstacles.push(obstacle);
                }
            }
            if watch.subscribers.is_empty() {
                watch.obstacles.push(obstacles::no_subscriber(&work.rule, &object, surroundings));
            }
            why.controllers.push(watch);
            traces.push(trace);
        }
        why.truncated = tracer.is_some_and(|tracer| tracer.truncated);

        let paths = why.controllers.iter().flat_map(|it| &it.paths);
        let (fields, rules) =
            (Fields::new(self, paths.flat_map(|it| &it.edges)), self.rules.clone());
        Ok(Inquiry::ready(move |bodies| {
            let paths = why.controllers.iter_mut().flat_map(|it| &mut it.paths);
            fields.fill(paths.flat_map(|it| &mut it.edges), bodies);
            for (watch, trace) in why.controllers.iter_mut().zip(traces) {
                trace.conclude(watch, &rules, bodies);
            }
            why
        }))
    }

    fn watch(
        &self,
        work: &ControllerState,
        object: &Identity,
        surroundings: &Surroundings,
    ) -> ControllerWhy {
        let mut watch = ControllerWhy::new(work.rule.name.to_string());
        watch.queue =
            self.graph.find(object).and_then(|it| work.queue.describe(it.id, it.to_ref()));
        let own = work.history.newest_first().filter(|record| record.object == *object);
        watch.deliveries =
            own.take(MAX_DELIVERIES).map(|it| self.describe_delivery(work, it)).collect();
        watch.subscribers = surroundings.workers(&work.rule.name, Some(&object.cluster));
        watch
    }
}
