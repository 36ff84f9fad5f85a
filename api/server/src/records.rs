//! Carries the engine's records to the store and back. Neither of the two knows the other.

use serde::Serialize;
use serde::de::DeserializeOwned;
use wakegraph_engine::{self as engine, Engine, Sink, Source, Time};
use wakegraph_storage::{self as storage, Batch, Store, Table};

use crate::Error;

/// What the engine changed between two commits.
#[derive(Default)]
pub(crate) struct Changes {
    pub(crate) batch: Batch,
    /// The ids whose bodies the batch writes or deletes.
    pub(crate) bodies: Vec<u32>,
}

impl Sink for Changes {
    fn put<T: Serialize>(&mut self, table: engine::Table, key: &[u8], record: &T) {
        self.batch.put(stored(table), key, record);
    }

    fn delete(&mut self, table: engine::Table, key: &[u8]) {
        self.batch.delete(stored(table), key);
    }

    fn put_body(&mut self, id: u32, body: Vec<u8>) {
        // Lets a test see what a panic on the engine thread does. No release build has this.
        #[cfg(debug_assertions)]
        assert!(
            std::env::var_os("WAKEGRAPH_TEST_PANIC").is_none_or(|it| it != "engine"),
            "a test asked for a panic"
        );
        self.bodies.push(id);
        self.batch.put_bytes(Table::Bodies, &id.to_be_bytes(), body);
    }

    fn delete_body(&mut self, id: u32) {
        self.bodies.push(id);
        self.batch.delete(Table::Bodies, &id.to_be_bytes());
    }
}

/// The compressed body that is stored under an id.
pub(crate) fn body(store: &dyn Store, id: u32) -> Result<Option<Vec<u8>>, Error> {
    Ok(store.get(Table::Bodies, &id.to_be_bytes())?)
}

/// The engine as of the store's last commit.
pub(crate) fn restore(store: &dyn Store, boot: u64, now: Time) -> Result<Engine, Error> {
    Engine::restore(&Records(store), boot, now).map_err(|error| Error::Storage(error.to_string()))
}

struct Records<'a>(&'a dyn Store);

impl Source for Records<'_> {
    type Error = storage::Error;

    fn scan<T: DeserializeOwned>(
        &self,
        table: engine::Table,
        mut visit: impl FnMut(T),
    ) -> Result<(), Self::Error> {
        self.0.scan(stored(table), &mut |_, record| storage::decode(record).map(&mut visit))
    }
}

fn stored(table: engine::Table) -> Table {
    match table {
        engine::Table::Rules => Table::Rules,
        engine::Table::Shapes => Table::Shapes,
        engine::Table::States => Table::States,
        engine::Table::Queues => Table::Queues,
        engine::Table::Reports => Table::Reports,
        engine::Table::Collections => Table::Collections,
        engine::Table::Positions => Table::Positions,
    }
}
