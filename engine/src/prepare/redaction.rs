//! Redacts again the bodies in a store that was written when less was redacted.

use super::{Preparer, read_body};
use crate::document::input::InputError;
use crate::document::object::{Object, Redactor, is_like_secret, may_wrap_secret};
use crate::prepare::event::{Event, Outdated, Upsert};

impl Preparer {
    /// Whether `text`, from the bodies of a kind with this name, could hold a Secret's value.
    pub fn may_hold_secret(kind: &str, text: &[u8]) -> bool {
        is_like_secret(kind) || may_wrap_secret(text)
    }

    /// The event that the object with this stored `body` would give if it arrived now, unless
    /// that has the same body.
    pub fn redact_again(
        &self,
        stored: &Outdated,
        body: &[u8],
    ) -> Result<Option<Event>, InputError> {
        let Outdated { identity, version, .. } = stored.clone();
        if !Self::may_hold_secret(identity.kind.name(), body) {
            return Ok(None);
        }
        let mut document = read_body(body)?;
        let redactor = Redactor::for_stored(&self.digest_key);
        let (redacted, head) = redactor.body(&identity.kind, &mut document, &mut Vec::new());
        if redacted.text().to_vec() == body {
            return Ok(None);
        }
        let object =
            Object::from_body(identity.clone(), document, version.clone(), redacted.content(head));
        let facts = self.rules.derive(object).complete(&identity)?;
        let upsert = Upsert { facts, body: redacted, writers: None, unreadable: None };
        Ok(Some(Event { identity, version, upsert: Some(upsert) }))
    }
}
