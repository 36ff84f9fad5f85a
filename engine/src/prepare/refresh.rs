//! Events that were prepared before a rule change, and reach the engine after it.

use super::event::{Event, Sent, WatchEvent};
use super::{Preparer, read_body};
use crate::document::input::InputError;
use crate::document::object::Object;
use crate::model::Digest;

impl Preparer {
    /// Whether `event` was prepared under rules that differ from these for its kind.
    pub fn is_outdated(&self, event: &Event) -> bool {
        let plan = || self.rules.plan_fingerprint(&event.identity.kind);
        event.upsert.as_ref().is_some_and(|upsert| upsert.facts.state.plan != plan())
    }

    /// Derives the facts of `event` again, if it is outdated. Fails if these rules give it too many
    /// edges.
    pub fn refresh(&self, event: &mut Event) -> Result<(), InputError> {
        let is_outdated = self.is_outdated(event);
        let Some(upsert) = event.upsert.as_mut().filter(|_| is_outdated) else { return Ok(()) };
        let (body, content) = (upsert.body.text().to_vec(), upsert.facts.state.content);
        let (identity, version) = (event.identity.clone(), event.version.clone());
        let object = Object::from_body(identity, read_body(&body)?, version, content);
        upsert.facts = self.rules.derive(object).complete(&event.identity)?;
        if upsert.unreadable.is_some() {
            // The body is only the object's metadata, so no filter can tell what changed.
            upsert.facts.state.digests.iter_mut().for_each(|(_, digest)| *digest = Digest::FAILED);
        }
        Ok(())
    }
}

impl WatchEvent {
    /// The event, unless it is only a new `status`. That has no facts of its own, and the engine
    /// refuses it if the rules for its kind have changed.
    pub fn whole_mut(&mut self) -> Option<&mut Event> {
        match &mut self.0 {
            Sent::Whole(event) => Some(event),
            Sent::Amendment(_) => None,
        }
    }
}
