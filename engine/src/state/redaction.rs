//! Replacing stored objects with better redacted forms of themselves.

use super::Engine;
use crate::prepare::event::{Event, Outdated, Upsert};

impl Engine {
    /// Every stored object, for [`Preparer::redact_again`](crate::Preparer::redact_again).
    pub fn stored_objects(&self) -> impl Iterator<Item = Outdated> {
        self.graph.nodes().filter_map(|object| {
            let state = object.state()?;
            let (version, content) = (state.version.clone(), state.content);
            Some(Outdated { id: object.id.0, identity: object.identity(), version, content })
        })
    }

    /// Stores what `redact_again` gave. Nothing has changed in a cluster, so nobody is woken.
    pub fn replace_redacted(&mut self, event: Event) {
        let found = self.graph.find(&event.identity).map(|object| object.id);
        let Some((id, Upsert { facts, body, .. })) = found.zip(event.upsert) else { return };
        self.graph.put(id, Some((facts.state, facts.shape)));
        self.unsaved.shapes.insert(id);
        self.unsaved.change(id, Some(body));
    }
}
