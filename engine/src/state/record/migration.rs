//! From the records of format 1 to today's.
//!
//! Each stored type that has changed since format 1 has its old form here, frozen, and one step in
//! [`migrate`]. A type that has only gained enum variants at the end needs neither.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{ReportRecord, RuleRecord, ShapeRecord, Table};
use crate::graph::ObjectId;
use crate::model::{
    EdgeId, Identity, Key, Kind, Link, Namespaces, Pick, ProbeId, Shape, Str, Verdict,
};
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
    store.rewrite(Table::Shapes, |ShapeRecord1 { id, identity, shape }| ShapeRecord {
        id,
        identity,
        shape: shape.map(Shape::from),
        fired: Vec::new(),
    })?;
    store.rewrite(Table::Reports, |ReportRecord::<Key1> { id, edge, keys }| ReportRecord {
        id,
        edge,
        keys: keys.into_iter().map(Key::from).collect(),
    })?;
    // Nothing says which came from files, and only `api` rules are never deleted unasked.
    store.rewrite(Table::Rules, |RuleRecord1 { document, backfilled }| RuleRecord {
        document,
        source: RuleSource::Api,
        backfilled,
    })
}

#[derive(Deserialize)]
struct ShapeRecord1 {
    id: ObjectId,
    identity: Identity,
    shape: Option<Shape1>,
}

#[derive(Deserialize)]
struct Shape1 {
    labels: Vec<(Str, Str)>,
    /// Each key, with whether its link is optional.
    links: Vec<(Key1, bool)>,
    values: Vec<u64>,
    verdicts: Vec<(ProbeId, Verdict)>,
}

impl From<Shape1> for Shape {
    fn from(Shape1 { labels, links, values, verdicts }: Shape1) -> Self {
        let links = links.into_iter().map(|(key, optional)| Link { key: key.into(), optional });
        Self { labels, links: links.collect(), values, verdicts, extras: None }
    }
}

#[derive(Deserialize)]
struct Key1 {
    edge: EdgeId,
    kind: Kind,
    cluster: Option<Str>,
    namespaces: Namespaces,
    pick: Pick,
}

impl From<Key1> for Key {
    fn from(Key1 { edge, kind, cluster, namespaces, pick }: Key1) -> Self {
        Self { edge, kind, cluster, namespaces, pick, qualifier: None }
    }
}

#[derive(Deserialize)]
struct RuleRecord1 {
    document: String,
    backfilled: Option<(Arc<str>, u64)>,
}
