//! The one way in which events reach the engine, from a watch or over HTTP: a slice at a time, with
//! the engine's other work in between.
//!
//! The gate is held for one call to the engine, so the rules may change in the middle of a body.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::RwLockReadGuard;
use wakegraph_engine::{
    Engine, Error as EngineError, Event, Position, Preparer, Scope, Snapshot, Ticket, Time,
    Version, WatchEvent,
};
use wakegraph_protocol::IngestReply;

use crate::metrics::Origin;
use crate::pipeline::Lane;
use crate::{Error, Pending, Service};

/// The most events that the engine is given at once.
pub(crate) const SLICE: usize = 256;
/// After each so many, it is asked whether they have used up its turn.
const STRIDE: usize = 16;

/// What a sequence of events is to the engine.
pub(crate) trait Sink: Send + 'static {
    type Event: Prepared;
    const ORIGIN: Origin;
    const LANE: Lane = Lane::Ingest;

    /// Applies some events and counts them.
    fn apply(&mut self, engine: &mut Engine, events: Vec<Self::Event>, now: Time) -> Applied;

    /// Follows the last events of a slice, in the same turn.
    fn end_slice(&mut self, _: &mut Engine, _: Time) -> Result<(), EngineError> {
        Ok(())
    }
}

type Applied = Result<IngestReply, EngineError>;

/// An event that some rules have been applied to.
pub(crate) trait Prepared: Send + 'static {
    /// The event, if it has facts that can be derived again.
    fn whole_mut(&mut self) -> Option<&mut Event>;
}

impl Prepared for Event {
    fn whole_mut(&mut self) -> Option<&mut Event> {
        Some(self)
    }
}

impl Prepared for WatchEvent {
    fn whole_mut(&mut self) -> Option<&mut Event> {
        self.whole_mut()
    }
}

/// Events that were sent over HTTP.
#[derive(Default)]
pub(crate) struct Posted {
    pub(crate) counts: IngestReply,
    /// The last fan-out that they caused.
    pub(crate) fan_out: Option<Ticket>,
}

/// The items of a snapshot that was sent over HTTP. They are counted when it is finished.
pub(crate) struct SnapshotItems(pub(crate) Snapshot);

/// The items of a watch's list, likewise.
pub(crate) struct ListItems(pub(crate) Snapshot);

/// One slice of a watch's events.
pub(crate) struct Streamed {
    pub(crate) scope: Arc<Scope>,
    /// The watch's position once the last of them is applied.
    pub(crate) reached: Option<Position>,
    /// Where the watch learns of [`Engine::flooded_until`].
    pub(crate) flooded_until: Arc<Mutex<Option<Time>>>,
}

impl Sink for Posted {
    type Event = Event;
    const ORIGIN: Origin = Origin::Http;

    fn apply(&mut self, engine: &mut Engine, events: Vec<Event>, now: Time) -> Applied {
        let before = engine.last_ticket();
        let counts = engine.ingest(events, now)?;
        self.fan_out = Some(engine.last_ticket()).filter(|it| *it != before).or(self.fan_out);
        add(&mut self.counts, &counts);
        Ok(counts)
    }
}

impl Sink for SnapshotItems {
    type Event = Event;
    const ORIGIN: Origin = Origin::Http;

    fn apply(&mut self, engine: &mut Engine, events: Vec<Event>, now: Time) -> Applied {
        engine.ingest_listed(&mut self.0, events, now).map(|()| IngestReply::default())
    }
}

impl Sink for ListItems {
    type Event = Event;
    const ORIGIN: Origin = Origin::Watch;

    fn apply(&mut self, engine: &mut Engine, events: Vec<Event>, now: Time) -> Applied {
        engine.continue_list(&mut self.0, events, now).map(|()| IngestReply::default())
    }
}

impl Sink for Streamed {
    type Event = WatchEvent;
    const ORIGIN: Origin = Origin::Watch;
    const LANE: Lane = Lane::Watch;

    fn apply(&mut self, engine: &mut Engine, events: Vec<WatchEvent>, now: Time) -> Applied {
        engine.ingest_watched(&self.scope, events, None, now)
    }

    fn end_slice(&mut self, engine: &mut Engine, now: Time) -> Result<(), EngineError> {
        *self.flooded_until.lock() = engine.flooded_until(&self.scope.cluster);
        engine.ingest_watched(&self.scope, Vec::new(), self.reached.take(), now).map(drop)
    }
}

fn add(total: &mut IngestReply, counts: &IngestReply) {
    total.applied += counts.applied;
    total.unchanged += counts.unchanged;
    total.stale += counts.stale;
}

/// Applies events until the engine's turn is spent, and gives back the rest.
fn take_turn<S: Sink>(
    sink: &mut S,
    engine: &mut Engine,
    events: Vec<S::Event>,
    now: Time,
) -> Result<(IngestReply, Vec<S::Event>), EngineError> {
    let (mut counts, mut rest) = (IngestReply::default(), events.into_iter());
    while rest.len() > 0 {
        add(&mut counts, &sink.apply(engine, rest.by_ref().take(STRIDE).collect(), now)?);
        if rest.len() > 0 && engine.has_spent_turn() {
            return Ok((counts, rest.collect()));
        }
    }
    sink.end_slice(engine, now).map(|()| (counts, Vec::new()))
}

/// Why events were applied only in part.
pub(crate) enum Halt {
    /// An event must be prepared again: the engine does not hold the object that it amends, or new
    /// rules give it too many edges.
    Outdated(String),
    Failed(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<Halt> for Error {
    fn from(halt: Halt) -> Self {
        match halt {
            // Earlier slices may be applied, so this must not look like bad input, which changes
            // nothing.
            Halt::Outdated(cause) => {
                Self::Internal(format!("the rules changed while the events were applied: {cause}"))
            }
            Halt::Failed(error) => error,
        }
    }
}

impl Service {
    /// Applies any number of events, in order.
    pub(crate) async fn apply<S: Sink>(
        &self,
        mut sink: S,
        events: Vec<S::Event>,
    ) -> Result<Pending<S>, Error> {
        let mut events = events.into_iter();
        loop {
            let applied = self.apply_slice(sink, events.by_ref().take(SLICE).collect()).await?;
            if events.len() == 0 {
                return Ok(applied);
            }
            sink = applied.split().0;
        }
    }

    /// Applies one slice, in as many turns as the engine takes for it.
    pub(crate) async fn apply_slice<S: Sink>(
        &self,
        mut sink: S,
        mut events: Vec<S::Event>,
    ) -> Result<Pending<S>, Halt> {
        loop {
            let gate;
            (gate, events) = self.enter_gate(events).await?;
            let turn = self.0.pipeline.submit(S::LANE, move |engine, now| {
                take_turn(&mut sink, engine, events, now).map(|(counts, rest)| (counts, sink, rest))
            });
            let (applied, pending) = turn.await?.split();
            drop(gate);
            let counts;
            (counts, sink, events) = applied.map_err(|error| match error {
                EngineError::Outdated => Halt::Outdated(error.to_string()),
                error => Halt::Failed(error.into()),
            })?;
            self.0.metrics.count_events(S::ORIGIN, &counts);
            if events.is_empty() {
                return Ok(pending.with(sink));
            }
        }
    }

    /// The preparer for the rules in force, which may be replaced at any time.
    pub(crate) async fn preparer(&self) -> Preparer {
        self.0.gate.read().await.clone()
    }

    /// Keeps the rules from changing, and brings `events` up to date with them.
    pub(crate) async fn enter_gate<E: Prepared>(
        &self,
        mut events: Vec<E>,
    ) -> Result<(RwLockReadGuard<'_, Preparer>, Vec<E>), Halt> {
        let mut gate = self.0.gate.read().await;
        if any_outdated(&gate, &mut events) {
            let preparer = gate.clone();
            drop(gate);
            events = self.refresh(preparer, events).await?;
            gate = self.0.gate.read().await;
            // This time inside the gate, so that a stream of rule changes cannot starve them.
            if any_outdated(&gate, &mut events) {
                events = self.refresh(gate.clone(), events).await?;
            }
        }
        Ok((gate, events))
    }

    async fn refresh<E: Prepared>(
        &self,
        preparer: Preparer,
        mut events: Vec<E>,
    ) -> Result<Vec<E>, Halt> {
        let refreshed = self.compute(move || {
            let mut whole = events.iter_mut().filter_map(E::whole_mut);
            let refreshed = whole.try_for_each(|event| preparer.refresh(event));
            Ok(refreshed.map(|()| events))
        });
        refreshed.await?.map_err(|error| Halt::Outdated(error.to_string()))
    }

    /// Deletes, in steps, what a complete snapshot left out, and then calls `finish` with it.
    pub(crate) async fn delete_unlisted(
        &self,
        origin: Origin,
        unlisted: (Snapshot, Version),
        finish: impl FnOnce(&mut Engine, Snapshot, Time) -> Applied + Send + 'static,
    ) -> Result<Pending<IngestReply>, Error> {
        let step = |engine: &mut Engine, (snapshot, version): &mut (Snapshot, Version), now| {
            engine.delete_unlisted(snapshot, version, now).then_some(())
        };
        let ((snapshot, _), ()) = self.in_steps(unlisted, step).await?.split().0;
        let finish = move |engine: &mut Engine, now| finish(engine, snapshot, now);
        let _gate = self.0.gate.read().await;
        let (counts, pending) = self.0.pipeline.submit(Lane::Ingest, finish).await?.split();
        let counts = counts?;
        self.0.metrics.count_events(origin, &counts);
        Ok(pending.with(counts))
    }

    /// Repeats a step that changes objects until it gives a result. Each has a commit of its own,
    /// so that the commits for which others wait stay small.
    pub(crate) async fn in_steps<S: Send + 'static, T: Send + 'static>(
        &self,
        mut state: S,
        step: fn(&mut Engine, &mut S, Time) -> Option<T>,
    ) -> Result<Pending<(S, T)>, Error> {
        loop {
            let gate = self.0.gate.read().await;
            let turn = move |engine: &mut Engine, now| (step(engine, &mut state, now), state);
            let ((result, rest), pending) =
                self.0.pipeline.submit(Lane::Ingest, turn).await?.split();
            drop(gate);
            match result {
                Some(result) => return Ok(pending.with((rest, result))),
                None => state = pending.with(rest).durable().await?,
            }
        }
    }

    /// Waits until the fan-outs up to `ticket`, or all so far, have queued their wakes. A client
    /// that has its reply then finds every request that it caused.
    pub(crate) async fn await_fan_outs(&self, mut ticket: Option<Ticket>) -> Result<(), Error> {
        loop {
            let asked = self.0.pipeline.submit(Lane::Query, move |engine, _| {
                Some(ticket.unwrap_or(engine.last_ticket())).filter(|it| !engine.has_queued(*it))
            });
            let asked = asked.await?;
            if asked.peek().is_none() {
                return Ok(());
            }
            ticket = asked.durable().await?;
        }
    }
}

fn any_outdated(preparer: &Preparer, events: &mut [impl Prepared]) -> bool {
    events.iter_mut().filter_map(Prepared::whole_mut).any(|event| preparer.is_outdated(event))
}

#[cfg(test)]
mod tests;
