//! Trying a change without making it.
//!
//! The part of the graph that the change can concern is copied in bounded steps. The change is then
//! applied to the copy, away from the engine, by the code that applies real ones. Nothing has to be
//! undone.

mod neighbourhood;

use std::sync::Arc;

use foldhash::HashMap;
pub(crate) use neighbourhood::Neighbourhood;
use wakegraph_protocol::{IngestReply, Wake};

use super::Engine;
use super::ingest::{Origin, Ruling};
use crate::graph::ObjectId;
use crate::model::{Error, Identity, Version};
use crate::prepare::event::Event;
use crate::queue::{Cause, Notes};
use crate::wake::propagate::{self, Change};

/// A copy of a part of the graph, and whom the changes to it have woken.
pub(crate) struct Trial {
    /// It has the rules, the graph and the collections, and no queues.
    pub(crate) engine: Engine,
    /// The id that each copied object has in the real graph.
    originals: HashMap<u32, u32>,
    wakes: HashMap<(Arc<str>, ObjectId), Notes>,
}

impl Trial {
    /// The id under which the body of a copied object is stored.
    pub(crate) fn body_id(&self, id: u32) -> Option<u32> {
        self.originals.get(&id).copied()
    }

    /// The node of an object, which is added if there is none.
    pub(crate) fn node(&mut self, object: &Identity) -> ObjectId {
        let graph = &mut self.engine.graph;
        graph.find(object).map(|it| it.id).unwrap_or_else(|| graph.add(object, None))
    }

    pub(crate) fn apply(&mut self, change: Change, version: &Version) {
        let Engine { graph, rules, .. } = &mut self.engine;
        let changed = graph.view(change.id).identity();
        for woken in propagate::apply(graph, rules, change).woken {
            let (watch, change) = (woken.watch.cloned(), Some((changed.clone(), version.clone())));
            let notes = Notes::of(Arc::new(Cause { reason: woken.reason, watch, change }));
            for &id in &woken.objects {
                self.wakes.entry((woken.controller.name.clone(), id)).or_default().merge(&notes);
            }
        }
    }

    /// Applies events as [`Engine::ingest`] would.
    pub(crate) fn ingest(mut self, events: Vec<Event>) -> Result<IngestReply, Error> {
        self.engine.check_plans(&events)?;
        let mut reply = IngestReply::default();
        for event in events {
            let id = self.node(&event.identity);
            let ruling = Ruling::of(&event, self.engine.graph.view(id).state(), Origin::Watch);
            ruling.count(&mut reply);
            if let Ruling::Applied { replaced } = ruling {
                let facts = event.upsert.map(|it| (it.facts.state, it.facts.shape));
                self.apply(Change { id, facts, replaced }, &event.version);
            } else {
                self.engine.record_version(id, ruling, event.version);
            }
        }
        reply.wakes = Some(self.wakes().collect());
        Ok(reply)
    }

    /// The wakes so far, by controller and object.
    pub(crate) fn wakes(&self) -> impl ExactSizeIterator<Item = Wake> {
        let wakes = self.wakes.iter();
        let mut wakes: Vec<_> =
            wakes.map(|((name, id), notes)| (name, self.engine.graph.view(*id), notes)).collect();
        wakes.sort_unstable_by_key(|&(name, it, _)| {
            (name, [it.cluster(), it.kind().group(), it.kind().name(), it.namespace(), it.name()])
        });
        wakes.into_iter().map(|(controller, object, notes)| {
            let causes = notes.causes.iter().map(|cause| cause.to_wire());
            Wake::new(controller.to_string(), object.to_ref(), causes.collect())
        })
    }
}
