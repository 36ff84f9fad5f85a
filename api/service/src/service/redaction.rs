//! Takes out of a store the values of Secrets that an earlier release left in it.
//!
//! Each object gets the body and the hashes that it would get if it arrived now, so its next list
//! finds it unchanged.

use std::collections::HashSet;

use wakegraph_engine::{Engine, Preparer};
use wakegraph_storage::{self as storage, Bodies, Store, Table};

use super::bodies::damaged;
use crate::Error;
use crate::records::Changes;

/// In `Meta` once every body is redacted as this release does it.
const REDACTED: &[u8] = b"redacted";
/// How many objects one commit rewrites.
const CHUNK: usize = 256;

/// Runs before anything is served, once for a store. After a crash it can start over.
pub(super) fn redact_store(
    store: &dyn Store,
    engine: &mut Engine,
    digest_key: [u8; 32],
) -> Result<(), Error> {
    if store.get(Table::Meta, REDACTED)?.is_some() {
        return Ok(());
    }
    let (preparer, bodies) =
        (Preparer::new(engine.rules().clone(), digest_key), Bodies::load(store)?);
    let mut events = Vec::new();
    for object in engine.stored_objects() {
        match bodies.get(store, object.id()) {
            Ok(Some(body)) => events.extend(
                preparer.redact_again(&object, &body).map_err(|it| damaged(object.id(), it))?,
            ),
            // It cannot be served either, and its next change mends it.
            Ok(None) | Err(storage::Error::Damaged(_)) => {}
            Err(error) => return Err(error.into()),
        }
    }

    // A dictionary is made of samples of bodies, also of objects that have since been deleted.
    let kinds: HashSet<_> = events.iter().map(|event| event.object().kind).collect();
    let bodies = bodies.retire_dictionaries(store, |kind, content| {
        kinds.contains(kind) || Preparer::may_hold_secret(kind, content)
    })?;

    let objects = events.len();
    for (number, event) in (1..).zip(events) {
        engine.replace_redacted(event);
        if number % CHUNK == 0 || number == objects {
            let mut changes = Changes::default();
            engine.flush(&mut changes);
            store.commit(changes.into_batch(&bodies))?;
        }
    }
    let mut done = storage::Batch::default();
    done.put(Table::Meta, REDACTED, &true);
    store.commit(done)?;
    if objects > 0 {
        tracing::warn!(objects, "digested parts of Secrets that were stored in the clear");
    }
    Ok(())
}
