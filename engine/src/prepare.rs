//! The first step of the write path: parse, redact, hash and apply the rules.
//!
//! It needs nothing from the graph, so it runs on any thread.

mod cache;
pub(crate) mod event;
mod page;
mod proposal;
mod redaction;
mod refresh;
#[cfg(test)]
mod tests;
mod watched;

use std::fmt;
use std::sync::Arc;

pub use self::cache::StatusCache;
pub use self::proposal::Proposal;
pub use self::watched::{WatchBatch, WatchFailure};
use crate::document::body::HeadHash;
use crate::document::input::records::{self, List, Record};
use crate::document::input::{InputError, documents, text, yaml};
use crate::document::json::Json;
use crate::document::object::{self, Object};
use crate::model::{Identity, Version};
use crate::prepare::event::{Event, Listing, Outdated, Rederived, Scope, Upsert};
use crate::rules::Rules;

/// Turns request bodies into events, under one set of rules.
#[derive(Clone)]
pub struct Preparer {
    rules: Arc<Rules>,
    digest_key: [u8; 32],
    reads_writers: bool,
}

impl Preparer {
    /// `digest_key` keys the digests of Secrets' values. It must stay the same for a store, or
    /// every Secret will seem to have changed.
    pub fn new(rules: Arc<Rules>, digest_key: [u8; 32]) -> Self {
        Self { rules, digest_key, reads_writers: false }
    }

    /// Sets whether a watch's events say who wrote them, which finding late reactions takes.
    #[must_use]
    pub fn reading_writers(self, reads_writers: bool) -> Self {
        Self { reads_writers, ..self }
    }

    /// One for dry runs, under which no value of a Secret equals a stored one. So the answer is
    /// the same for a right guess and a wrong one.
    pub fn blinded(&self) -> Self {
        let digest_key = blake3::derive_key("wakegraph dry runs", &self.digest_key);
        Self::new(self.rules.clone(), digest_key)
    }

    /// Reads any sequence of JSON values or YAML documents, each a watch event, an object, or a
    /// List or array of those. One fault refuses them all. A bookmark gives no event.
    pub fn events(&self, cluster: &str, body: &[u8]) -> Result<Vec<Event>, InputError> {
        let text = text::decode(body)?;
        let (mut batch, mut events) = (Batch::new(self, text.len()), Vec::new());
        documents::each(&text, |document| {
            records::each(document, &mut |record| match record {
                Record::Upsert(it) => {
                    batch.upsert(object::identify(cluster, &it)?, it).map(|it| events.push(it.0))
                }
                Record::Delete(it) => {
                    deletion(object::identify(cluster, &it)?, &it).map(|it| events.push(it))
                }
            })
        })?;
        Ok(events)
    }

    /// Reads exactly one List, all of whose items are in `scope`.
    ///
    /// A List with a [`next`](Listing::next) is only a page, and must not be taken for a snapshot.
    pub fn list(&self, scope: &Scope, body: &[u8]) -> Result<Listing, InputError> {
        let text = text::decode(body)?;
        let (mut batch, mut events) = (Batch::new(self, text.len()), Vec::new());
        let mut header = None;
        documents::each(&text, |document| {
            if header.is_some() {
                return Err(InputError::new("expected exactly one List, but more follows it"));
            }
            let list = List::read(document)?;
            check_list(scope, &list)?;
            header = Some((list.version.clone(), list.next.clone()));
            list.each_item(|item| {
                let identity = object::identify(&scope.cluster, &item)?;
                check_item(scope, &identity)?;
                batch.upsert(identity, item).map(|it| events.push(it.0))
            })
        })?;
        let empty = || InputError::new("expected a List, but the body is empty");
        let (version, next) = header.ok_or_else(empty)?;
        Ok(Listing { events, version, next })
    }

    /// Applies the rules to the stored `body` of an object.
    ///
    /// Rules that give it too many edges fail with a [`too_large`](InputError::too_large) error, and
    /// must not be put in force.
    pub fn rederive(&self, outdated: &Outdated, body: &[u8]) -> Result<Rederived, InputError> {
        let Outdated { id, identity, version, content } = outdated.clone();
        let object = Object::from_body(identity.clone(), read_body(body)?, version, content);
        let mut facts = self.rules.derive(object);
        // Nobody can refuse a CRD's edge types. They keep the edges that fit, and show a failure.
        if facts.failures.last().is_some_and(|it| self.rules.source(&it.rule).is_some()) {
            facts = facts.complete(&identity)?;
        }
        Ok(Rederived { id, identity, facts })
    }
}

/// Leaves out the key.
impl fmt::Debug for Preparer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Preparer").finish_non_exhaustive()
    }
}

/// A stored body of `cluster` as it is served: with its `resourceVersion` put back, and with digests
/// that cannot be compared with those of any other field or object.
pub fn served_body(
    body: &[u8],
    version: &Version,
    cluster: &str,
    digest_key: &[u8; 32],
) -> Result<serde_json::Value, InputError> {
    let mut document: serde_json::Value = read_body(body)?;
    object::bind_digests(&mut document, cluster, digest_key);
    let metadata = document.get_mut("metadata").and_then(|it| it.as_object_mut());
    if let Some(metadata) = metadata.filter(|_| *version != Version::Absent) {
        metadata.insert("resourceVersion".into(), version.to_string().into());
    }
    Ok(document)
}

fn read_body<'a, T: serde::Deserialize<'a>>(body: &'a [u8]) -> Result<T, InputError> {
    serde_json::from_slice(body).map_err(|_| InputError::new("a stored body is damaged"))
}

/// Makes the upserts of one request.
struct Batch<'p> {
    preparer: &'p Preparer,
    scratch: Vec<u8>,
    /// How many more bytes of bodies the request may make. The limits on YAML's aliases hold for
    /// each document, and this keeps many documents from multiplying them.
    room: usize,
}

impl<'p> Batch<'p> {
    /// `size` is that of the request's text.
    fn new(preparer: &'p Preparer, size: usize) -> Self {
        /// More than quotes, digests and inherited fields add to real objects.
        const MAX_GROWTH: usize = 8;
        let room = size.saturating_mul(MAX_GROWTH).saturating_add(yaml::MAX_ALIASED_BYTES);
        let scratch = Vec::with_capacity(size.min(16 << 10));
        Self { preparer, scratch, room }
    }

    fn upsert(
        &mut self,
        identity: Identity,
        document: Json,
    ) -> Result<(Event, HeadHash), InputError> {
        let Preparer { rules, digest_key, .. } = self.preparer;
        let (object, body, head) =
            Object::admit(identity.clone(), document, digest_key, &mut self.scratch)?;
        self.room = self.room.checked_sub(body.text().len()).ok_or_else(yaml::too_many_aliases)?;
        let version = object.version.clone();
        let facts = rules.derive(object).complete(&identity)?;
        let upsert = Upsert { facts, body, writers: None, unreadable: None };
        Ok((Event { identity, version, upsert: Some(upsert) }, head))
    }
}

fn deletion(identity: Identity, document: &Json) -> Result<Event, InputError> {
    Ok(Event { identity, version: object::version(document)?, upsert: None })
}

/// An empty List of the wrong kind has no item to give it away, and would delete everything.
fn check_list(scope: &Scope, list: &List) -> Result<(), InputError> {
    let group = list.api_version.as_deref().map(object::group);
    if list.item_kind.as_ref().is_some_and(|kind| *kind != scope.kind.kind)
        || group.is_some_and(|group| group != scope.kind.group)
    {
        let cause = format!("the List is outside the snapshot's scope, kind {}", scope.kind);
        return Err(InputError::new(cause));
    }
    Ok(())
}

fn check_item(scope: &Scope, item: &Identity) -> Result<(), InputError> {
    let outside = |part| InputError::new(format!("outside the snapshot's scope, {part}"));
    if item.kind.name() != scope.kind.kind || item.kind.group() != scope.kind.group {
        return Err(outside(format!("kind {}", scope.kind)));
    }
    match &scope.namespace {
        Some(namespace) if item.namespace != namespace => {
            Err(outside(format!("namespace {namespace}")))
        }
        _ => Ok(()),
    }
}
