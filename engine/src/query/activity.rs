//! What a controller's queue holds, and what it has delivered.

use std::collections::BTreeMap;
use std::time::Duration;

use wakegraph_protocol::{
    Deliveries, Delivery, DeliveryOutcome, List, QueueDepth, QueueState, Queued, duration,
};

use super::page::{self, Page, Pager};
use crate::model::{Error, Time};
use crate::queue::history::{Record, Waits};
use crate::state::{ControllerState, Engine, LeaseId};

/// How one controller's queue fares. The counts are since the service started or it was created.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct QueueStats {
    /// The controller's name.
    pub controller: String,
    /// What its queue holds.
    pub depth: QueueDepth,
    /// How long its oldest ready request has been ready.
    pub oldest_ready: Option<Duration>,
    /// For each delivery, the time from its wake or, if the request was delayed or its object
    /// leased, from the end of that.
    pub waits: Waits,
    /// How its leases ended.
    pub outcomes: BTreeMap<DeliveryOutcome, u64>,
    /// How many requests for deleted objects were dropped at the limit on those.
    pub forgotten: u64,
}

impl Engine {
    /// How each controller's queue fares. The cost does not grow with the queues.
    pub fn queue_stats(&self, now: Time) -> Vec<QueueStats> {
        let stats =
            self.controllers.iter().map(|(name, ControllerState { queue, history, .. })| {
                QueueStats {
                    controller: name.to_string(),
                    depth: queue.depth(),
                    oldest_ready: queue.ready_since().map(|since| now.after(since)),
                    waits: history.waits.clone(),
                    outcomes: history.outcomes.clone(),
                    forgotten: queue.forgotten(),
                }
            });
        stats.collect()
    }

    /// Lists the requests in a controller's queue, of one cluster and state or of all.
    pub fn queued(
        &self,
        controller: &str,
        cluster: Option<&str>,
        state: Option<QueueState>,
        page: &Page,
    ) -> Result<List<Queued>, Error> {
        let (queue, mut pager) = (&self.work(controller)?.queue, Pager::new(page)?);
        for (id, _) in queue.states().filter(|it| state.is_none_or(|state| state == it.1)) {
            let object = self.graph.view(id);
            if cluster.is_none_or(|cluster| cluster == object.cluster()) {
                pager.offer(page::name_of(object), id);
            }
        }
        Ok(pager.finish(|name, id| queue.describe(id, page::to_ref(name)).expect("it is queued")))
    }

    /// The newest `limit` of the deliveries that began or ended `after` a cursor, or of all.
    pub fn deliveries(
        &self,
        controller: &str,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Deliveries, Error> {
        let work = self.work(controller)?;
        let parse = |cursor: &str| {
            let (boot, turn) = cursor.split_once('-')?;
            u64::from_str_radix(boot, 16).ok().zip(u64::from_str_radix(turn, 16).ok())
        };
        let forged = || Error::Invalid("after is not a cursor that this route gave".into());
        let after = after.map(|cursor| parse(cursor).ok_or_else(forged)).transpose()?;
        // A cursor from before a restart, or from a controller that has since been made anew.
        let is_foreign =
            after.is_some_and(|(boot, turn)| boot != self.boot || turn > work.history.turn);
        let seen = after.filter(|_| !is_foreign).map_or(0, |(_, turn)| turn);

        let mut unseen = work.history.newest_first().filter(|record| record.turn > seen);
        let items =
            unseen.by_ref().take(limit).map(|it| self.describe_delivery(work, it)).collect();
        let mut reply = Deliveries::new(items, format!("{:x}-{:x}", self.boot, work.history.turn));
        reply.truncated = is_foreign || work.history.lost > seen || unseen.next().is_some();
        Ok(reply)
    }

    pub(super) fn describe_delivery(&self, work: &ControllerState, record: &Record) -> Delivery {
        let outcome = match &record.end {
            Some(end) => end.outcome,
            None if work.queue.is_leased(record.id, record.serial) => DeliveryOutcome::Leased,
            None => DeliveryOutcome::Dropped,
        };
        let mut delivery = Delivery::new(
            LeaseId { boot: self.boot, serial: record.serial, object: record.id }.to_string(),
            record.object.to_ref(),
            record.attempt,
            record.ready.to_string(),
            record.delivered.to_string(),
            outcome,
        );
        delivery.deleted = record.deleted;
        delivery.causes = record.causes.iter().map(|cause| cause.to_wire()).collect();
        if let Some(end) = &record.end {
            delivery.ended_at = Some(end.at.to_string());
            delivery.error = end.error.as_deref().map(str::to_owned);
            delivery.requeue_after = end.timer.map(duration::format);
        }
        delivery
    }
}
