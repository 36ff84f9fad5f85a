//! The worker of a controller that nudges: it answers a request by patching annotations.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::json;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;
use wakegraph_engine::NudgeRule;
use wakegraph_protocol::{GroupKind, ObjectRef};
use wakegraph_service::{Nudge, Watched};

use crate::Options;
use crate::api::escape;
use crate::discovery::Resource;
use crate::fault::Fault;
use crate::roster::Roster;
use crate::session::Session;
use crate::task::Task;
use crate::versions;

const FIELD_MANAGER: &str = "wakegraph";
const IN_FLIGHT: usize = 32;
/// One lease takes as many requests as the rate allows in this many seconds, and at least one.
const BATCH_SECONDS: f64 = 0.1;
const SLOWEST: Duration = Duration::from_secs(365 * 24 * 3600);
const BETWEEN_WARNINGS: Duration = Duration::from_secs(60);

/// A cluster's nudgers, by controller. They run only in a session, so no lease is taken for a
/// cluster that is down.
pub(crate) struct Nudgers {
    watched: Watched,
    options: Arc<Options>,
    running: BTreeMap<String, (Plan, Task)>,
}

#[derive(Clone, PartialEq)]
struct Plan {
    resource: Resource,
    rate: f64,
}

impl Nudgers {
    pub(crate) fn new(watched: Watched, options: Arc<Options>) -> Self {
        Self { watched, options, running: BTreeMap::new() }
    }

    /// Runs a nudger for each rule whose kind the cluster serves.
    pub(crate) async fn align(
        &mut self,
        rules: &[NudgeRule],
        roster: &Roster,
        session: &Arc<Session>,
    ) {
        let plans = rules.iter().filter_map(|rule| {
            let resource = roster.resource(&rule.target.kind)?.clone();
            Some((rule.controller.clone(), Plan { resource, rate: rule.rate }))
        });
        let plans = BTreeMap::from_iter(plans);
        let outdated = self.running.extract_if(.., |name, (plan, _)| plans.get(name) != Some(plan));
        for (_, (_, task)) in Vec::from_iter(outdated) {
            task.stop().await;
        }
        for (controller, plan) in plans {
            self.running.entry(controller).or_insert_with_key(|controller| {
                let task = Task::spawn(&session.over, |stop| {
                    Arc::new(Nudger {
                        watched: self.watched.clone(),
                        options: self.options.clone(),
                        session: session.clone(),
                        controller: controller.clone(),
                        plan: plan.clone(),
                        held_until: Mutex::new(Instant::now()),
                        warned: Mutex::new(None),
                        stop,
                    })
                    .run()
                });
                (plan, task)
            });
        }
    }

    pub(crate) async fn stop(&mut self) {
        for (_, task) in std::mem::take(&mut self.running).into_values() {
            task.stop().await;
        }
    }
}

struct Nudger {
    watched: Watched,
    options: Arc<Options>,
    session: Arc<Session>,
    controller: String,
    plan: Plan,
    stop: CancellationToken,
    /// Nothing is leased before this, for the rate's sake or because the server asked.
    held_until: Mutex<Instant>,
    warned: Mutex<Option<Instant>>,
}

impl Nudger {
    async fn run(self: Arc<Self>) {
        let batch = ((self.plan.rate * BATCH_SECONDS) as usize).clamp(1, IN_FLIGHT / 2);
        let room = Arc::new(Semaphore::new(IN_FLIGHT));
        let mut patches = JoinSet::new();
        while let Some(nudges) = self.stop.run_until_cancelled(self.lease(batch, &room)).await {
            let pause = Duration::try_from_secs_f64(nudges.len() as f64 / self.plan.rate);
            self.hold(pause.unwrap_or(SLOWEST).min(SLOWEST));
            for nudge in nudges {
                let (nudger, place) = (self.clone(), room.clone().try_acquire_owned());
                patches.spawn(async move {
                    nudger.answer(nudge).await;
                    drop(place);
                });
            }
            while patches.try_join_next().is_some() {}
        }
        patches.join_all().await;
    }

    /// Waits before the lease, not under it, for all that is known by then.
    async fn lease(&self, most: usize, room: &Semaphore) -> Vec<Nudge> {
        drop(room.acquire_many(most as u32).await);
        let held_until = || Some(*self.held_until.lock()).filter(|until| *until > Instant::now());
        while let Some(until) = held_until() {
            sleep_until(until).await;
        }
        match self.watched.next_nudges(&self.controller, most).await {
            Ok(nudges) => {
                // A Retry-After may have come while this waited for a request.
                while let Some(until) = held_until() {
                    sleep_until(until).await;
                }
                nudges
            }
            Err(_) => {
                // The rule is gone, but may be back before anyone sees that it was.
                sleep(Duration::from_secs(1)).await;
                Vec::new()
            }
        }
    }

    fn hold(&self, pause: Duration) {
        let mut until = self.held_until.lock();
        *until = until.max(Instant::now() + pause);
    }

    async fn answer(&self, nudge: Nudge) {
        let Self { session, options, plan, .. } = self;
        let patch = annotate(session, options, &plan.resource, &nudge.object, &nudge.annotations);
        let outcome = self.stop.run_until_cancelled(patch).await;
        let fault = outcome.unwrap_or(Err(Fault::Stopped)).err();
        if let Some(pause) = fault.as_ref().and_then(Fault::retry_after) {
            self.hold(pause);
        }
        let object = nudge.object.clone();
        let outcome = fault.as_ref().map_or(Ok(()), |fault| Err(fault.to_string()));
        // If the result is not taken, the lease runs out and the request comes again.
        self.watched.finish_nudge(nudge, outcome).await.ok();
        let Some(fault) = fault else { return };
        if fault.may_be_outage() {
            self.stop.run_until_cancelled(self.session.confirm(Instant::now())).await;
        }
        if !self.stop.is_cancelled() {
            self.warn(&object, &fault);
        }
    }

    fn warn(&self, object: &ObjectRef, fault: &Fault) {
        let mut warned = self.warned.lock();
        if warned.is_none_or(|at| at.elapsed() >= BETWEEN_WARNINGS) {
            *warned = Some(Instant::now());
            tracing::warn!(controller = self.controller, %object, %fault, "a nudge failed");
        }
    }
}

/// Merges `annotations` into an object's own. One that is gone is no failure.
pub(crate) async fn annotate(
    session: &Session,
    options: &Options,
    resource: &Resource,
    object: &ObjectRef,
    annotations: &BTreeMap<String, String>,
) -> Result<(), Fault> {
    let kind = GroupKind::new(&object.group, &object.kind);
    let resource = versions::for_writing(&session.api, &kind, resource).await?;
    let path = format!("{}?fieldManager={FIELD_MANAGER}", path(options, &resource, object)?);
    let patch = json!({"metadata": {"annotations": annotations}});
    match session.api.merge_patch(&path, patch.to_string().into_bytes()).await {
        // Any other 404 is about the path, as when an API version has been retired.
        Err(Fault::Refused { code: 404, names_object: true, .. }) => Ok(()),
        outcome => outcome,
    }
}

/// An object may have come from elsewhere than the watch, so its ref is not taken on trust.
fn path(options: &Options, resource: &Resource, object: &ObjectRef) -> Result<String, Fault> {
    let namespace = Some(object.namespace.as_str()).filter(|name| !name.is_empty());
    let is_segment = |text: &str| !matches!(text, "" | "." | "..") && !text.contains('/');
    if resource.namespaced != namespace.is_some()
        || !is_segment(&object.name)
        || !namespace.is_none_or(is_segment)
    {
        return Err(Fault::Unusable("a cluster can have no such object".into()));
    }
    let scopes = options.scopes(resource.namespaced);
    if !scopes.iter().any(|scope| scope.is_none() || scope.as_deref() == namespace) {
        return Err(Fault::Unusable("its namespace is not watched".into()));
    }
    Ok(format!("{}/{}", resource.path(namespace), escape(&object.name)))
}
