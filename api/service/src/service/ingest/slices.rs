//! The one way in which events reach the engine, from a watch or over HTTP: a slice at a time, with
//! the engine's other work in between.
//!
//! The gate is held for one call to the engine, so the rules may change in the middle of a body.

use std::mem::take;
use std::sync::Arc;

use tokio::sync::RwLockReadGuard;
use wakegraph_engine::{
    Engine, Error as EngineError, Event, Position, Preparer, Scope, Snapshot, Time, WatchEvent,
};
use wakegraph_protocol::IngestReply;

use crate::metrics::Origin;
use crate::pipeline::Lane;
use crate::{Error, Pending, Service};

/// The most events that the engine is given at once.
pub(crate) const SLICE: usize = 256;

/// What a sequence of events is to the engine.
pub(crate) trait Sink: Send + 'static {
    type Event: Prepared;
    const ORIGIN: Origin;
    const LANE: Lane = Lane::Ingest;

    /// Takes some events off the front of `events`, applies them and counts them. It is called
    /// again with those that it leaves.
    fn apply(&mut self, engine: &mut Engine, events: &mut Vec<Self::Event>, now: Time) -> Applied;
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

/// Events that were sent over HTTP, with their counts so far.
#[derive(Default)]
pub(crate) struct Posted(pub(crate) IngestReply);

/// The items of a snapshot that was sent over HTTP. They are counted when it is finished.
pub(crate) struct SnapshotItems(pub(crate) Snapshot);

/// The items of a watch's list, likewise.
pub(crate) struct ListItems(pub(crate) Snapshot);

/// One slice of a watch's events.
pub(crate) struct Streamed {
    pub(crate) scope: Arc<Scope>,
    /// The watch's position once the last of them is applied.
    pub(crate) reached: Option<Position>,
}

impl Sink for Posted {
    type Event = Event;
    const ORIGIN: Origin = Origin::Http;

    fn apply(&mut self, engine: &mut Engine, events: &mut Vec<Event>, now: Time) -> Applied {
        let counts = engine.ingest(take(events), now)?;
        self.0.applied += counts.applied;
        self.0.unchanged += counts.unchanged;
        self.0.stale += counts.stale;
        Ok(counts)
    }
}

impl Sink for SnapshotItems {
    type Event = Event;
    const ORIGIN: Origin = Origin::Http;

    fn apply(&mut self, engine: &mut Engine, events: &mut Vec<Event>, now: Time) -> Applied {
        engine.ingest_listed(&mut self.0, take(events), now).map(|()| IngestReply::default())
    }
}

impl Sink for ListItems {
    type Event = Event;
    const ORIGIN: Origin = Origin::Watch;

    fn apply(&mut self, engine: &mut Engine, events: &mut Vec<Event>, now: Time) -> Applied {
        engine.continue_list(&mut self.0, take(events), now).map(|()| IngestReply::default())
    }
}

impl Sink for Streamed {
    type Event = WatchEvent;
    const ORIGIN: Origin = Origin::Watch;
    const LANE: Lane = Lane::Watch;

    fn apply(&mut self, engine: &mut Engine, events: &mut Vec<WatchEvent>, now: Time) -> Applied {
        engine.ingest_watched(&self.scope, take(events), self.reached.clone(), now)
    }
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
                sink.apply(engine, &mut events, now).map(|counts| (counts, sink, events))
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

    /// Deletes the objects that a source no longer has.
    pub(crate) async fn delete_absent(
        &self,
        origin: Origin,
        delete: impl FnOnce(&mut Engine, Time) -> Applied + Send + 'static,
    ) -> Result<Pending<IngestReply>, Error> {
        let _gate = self.0.gate.read().await;
        let (counts, pending) = self.0.pipeline.submit(Lane::Ingest, delete).await?.split();
        let counts = counts?;
        self.0.metrics.count_events(origin, &counts);
        Ok(pending.with(counts))
    }
}

fn any_outdated(preparer: &Preparer, events: &mut [impl Prepared]) -> bool {
    events.iter_mut().filter_map(Prepared::whole_mut).any(|event| preparer.is_outdated(event))
}

#[cfg(test)]
mod tests;
