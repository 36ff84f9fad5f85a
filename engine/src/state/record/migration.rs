//! From the records of format 1 to today's.
//!
//! Each stored type that has changed since format 1 has its old form here, frozen, and one step in
//! [`migrate`]. A type that has only gained enum variants at the end needs neither.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{RuleRecord, Table};
use crate::rules::RuleSource;

/// Rewrites stored records. All the rewrites of one migration must become durable together.
pub trait Rewriter {
    /// Why a table could not be read.
    type Error;

    /// Replaces each record of a table, under the same key. At most once for a table.
    fn rewrite<Old: DeserializeOwned, New: Serialize>(
        &mut self,
        table: Table,
        convert: impl FnMut(Old) -> New,
    ) -> Result<(), Self::Error>;
}

/// Turns the records of format 1 into those that [`Engine::restore`](crate::Engine::restore) reads.
pub fn migrate<R: Rewriter>(store: &mut R) -> Result<(), R::Error> {
    // Nothing says which came from files, and only `api` rules are never deleted unasked.
    store.rewrite(Table::Rules, |RuleRecord1 { document, backfilled }| RuleRecord {
        document,
        source: RuleSource::Api,
        backfilled,
    })
}

#[derive(Deserialize)]
struct RuleRecord1 {
    document: String,
    backfilled: Option<(Arc<str>, u64)>,
}
