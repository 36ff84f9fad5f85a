//! The one way in which events reach the engine, from a watch or over HTTP: a slice at a time, with
//! the engine's other work in between.

use std::mem::take;
use std::sync::Arc;

use wakegraph_engine::{
    Engine, Error as EngineError, Event, Position, Scope, Snapshot, Time, WatchEvent,
};
use wakegraph_protocol::IngestReply;

use crate::metrics::Origin;
use crate::pipeline::Lane;
use crate::{Error, Pending, Service};

/// The most events that the engine is given at once.
pub(crate) const SLICE: usize = 256;

/// What a sequence of events is to the engine.
pub(crate) trait Sink: Send + 'static {
    type Event: Send + 'static;
    const ORIGIN: Origin;
    const LANE: Lane = Lane::Ingest;

    /// Takes some events off the front of `events`, applies them and counts them. It is called
    /// again with those that it leaves.
    fn apply(&mut self, engine: &mut Engine, events: &mut Vec<Self::Event>, now: Time) -> Applied;
}

type Applied = Result<IngestReply, EngineError>;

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
    /// The engine does not hold the object that an event was prepared against.
    Outdated,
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
            Halt::Outdated => Self::Internal("the engine refused prepared events".into()),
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
            let turn = self.0.pipeline.submit(S::LANE, move |engine, now| {
                sink.apply(engine, &mut events, now).map(|counts| (counts, sink, events))
            });
            let (applied, pending) = turn.await?.split();
            let counts;
            (counts, sink, events) = applied.map_err(|error| match error {
                EngineError::Outdated => Halt::Outdated,
                error => Halt::Failed(error.into()),
            })?;
            self.0.metrics.count_events(S::ORIGIN, &counts);
            if events.is_empty() {
                return Ok(pending.with(sink));
            }
        }
    }

    /// Deletes the objects that a source no longer has.
    pub(crate) async fn delete_absent(
        &self,
        origin: Origin,
        delete: impl FnOnce(&mut Engine, Time) -> Applied + Send + 'static,
    ) -> Result<Pending<IngestReply>, Error> {
        let (counts, pending) = self.0.pipeline.submit(Lane::Ingest, delete).await?.split();
        let counts = counts?;
        self.0.metrics.count_events(origin, &counts);
        Ok(pending.with(counts))
    }
}
