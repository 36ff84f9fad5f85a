//! Looking now: quiet objects are nudged, and one that its operator then changes was out of date.

use std::collections::BTreeMap;
use std::time::Duration;

use tokio::time::sleep;
use wakegraph_engine::{ObjectFilter, Walk, nudge_annotations};
use wakegraph_protocol::{GroupKind, ObjectRef, ProbePlan, ProbeReply, kinds};

use crate::pipeline::Lane;
use crate::service::watched::token;
use crate::{Error, Service};

/// Patches a second, as a nudge has by default. Only one probe runs at a time.
const RATE: u32 = 5;
const MOST_OBJECTS: usize = 1000;

impl Service {
    /// What a probe of `kind` among the objects that pass `filter` would touch.
    pub async fn plan_probe(
        &self,
        kind: GroupKind,
        mut filter: ObjectFilter,
        limit: usize,
    ) -> Result<ProbePlan, Error> {
        self.check_probe([kind.clone()])?;
        let mut plan = ProbePlan::default();
        (plan.annotations, plan.rate) = (annotations(&kind, "{token}"), RATE.into());
        plan.allowed = self.0.options.allow_nudge;
        filter.kind = Some(kind);
        plan.blind = self.blind_spots(vec![filter.clone()], vec![Walk::dependencies()]).await?;
        self.detach(|service| async move { service.take_late_turns().await }).await?;
        let limit = limit.min(MOST_OBJECTS);
        (plan.objects, plan.skipped) =
            self.inquire_at(move |engine, now| engine.quiet_objects(&filter, limit, now)).await?;
        Ok(plan)
    }

    /// Nudges those of `objects` that are quiet. It stops at a patch that fails, or if it is dropped.
    pub async fn probe(&self, mut objects: Vec<ObjectRef>) -> Result<ProbeReply, Error> {
        objects.sort();
        objects.dedup();
        if objects.len() > MOST_OBJECTS {
            return Err(Error::TooLarge(format!("a probe takes at most {MOST_OBJECTS} objects")));
        }
        if !objects.is_empty() && !self.0.options.allow_nudge {
            let cause = "a probe writes annotations, so the service needs --allow-nudge";
            return Err(Error::Invalid(cause.into()));
        }
        let long = self.check_probe(objects.iter().map(ObjectRef::group_kind))?;
        let running = |_| Error::Conflict("another probe is running; wait for its end".into());
        let _probing = self.0.late.probing.try_lock().map_err(running)?;
        drop(self.0.pipeline.submit(Lane::Query, |it, _| it.prepare_probes()).await?);
        self.detach(|service| async move { service.take_late_turns().await }).await?;
        let (mut reply, mut nudged) = (ProbeReply::default(), Vec::new());
        for object in objects {
            match self.nudge_if_quiet(&object).await? {
                Ok(false) => continue,
                Ok(true) => nudged.push(object),
                Err(cause) => {
                    reply.error = Some(format!("cannot nudge {object}: {cause}"));
                    break;
                }
            }
            sleep(Duration::from_secs(1) / RATE).await;
        }
        reply.nudged = nudged.len() as u64;
        if !nudged.is_empty() {
            sleep(long.min(Duration::from_secs(60))).await;
        }
        let mut reactions = Vec::new();
        for object in nudged {
            let ended =
                self.0.pipeline.submit(Lane::Query, move |it, now| it.end_probe(&object, now));
            if let Some((probed, reaction)) = ended.await?.split().0 {
                reply.changed.push(probed);
                reactions.extend(reaction);
            }
        }
        let recorded = self.detach(|service| async move {
            let _turn = service.0.late.turn.lock().await;
            service.record_late(reactions).await
        });
        reply.items = recorded.await?;
        Ok(reply)
    }

    async fn nudge_if_quiet(&self, object: &ObjectRef) -> Result<Result<bool, String>, Error> {
        let Some(connection) = self.0.late.connection(&object.cluster) else {
            return Ok(Err("its cluster is not connected".into()));
        };
        let own = object.clone();
        let begun = self.0.pipeline.submit(Lane::Query, move |it, now| it.begin_probe(&own, now));
        if !begun.await?.split().0 {
            return Ok(Ok(false));
        }
        let annotations = annotations(&object.group_kind(), &token());
        Ok(connection.annotate(object, &annotations).await.map(|()| true))
    }

    /// Gives how long an operator has to react.
    fn check_probe(&self, probed: impl IntoIterator<Item = GroupKind>) -> Result<Duration, Error> {
        let is_own = |kind: &GroupKind| kinds::KUBERNETES.iter().any(|it| it.group == kind.group);
        match probed.into_iter().find(is_own) {
            Some(kind) => Err(Error::Invalid(format!("{kind} is not a custom kind"))),
            None => self.late_after(),
        }
    }
}

fn annotations(kind: &GroupKind, token: &str) -> BTreeMap<String, String> {
    let annotations = nudge_annotations(kind).iter();
    annotations.map(|&(key, text)| (key.to_owned(), text.replace("{token}", token))).collect()
}
