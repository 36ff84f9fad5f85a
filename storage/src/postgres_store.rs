//! The store in a PostgreSQL database, which replicas take turns to lead.
//!
//! - The leader is whoever holds an advisory lock. PostgreSQL ends a session that holds it in
//!   silence, so a frozen leader loses it too. That decides only *when* a standby takes over.
//! - Safety rests on the epoch, which each new leader raises and every read and commit checks in
//!   the database. No clock takes part in it.
//! - No session is ever opened again. What happened meanwhile is unknown, so losing one ends the
//!   [`Term`], and the next leader loads the store afresh.
//! - A new leader first ends the former one's sessions, since one may be frozen in a transaction.
//! - A commit is one statement and one round trip, or several in one transaction if it is large.

mod database;
mod election;
mod fault;
mod rows;
mod schema;
mod session;
mod term;
mod tls;
mod url;

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use futures_util::TryStreamExt;
use tokio::runtime::{Builder, Runtime};
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Row};

pub use self::database::Database;
use self::election::{Leader, Patience};
use self::rows::Chunk;
use self::term::Term;
use crate::{Batch, Error, Store, Table, Visitor};

/// How long PostgreSQL may take over one statement, or over the next rows of a scan.
const DEADLINE: Duration = Duration::from_secs(30);
/// How many rows of a scan are taken from the connection at once, if they are there.
const SCAN_ROWS: usize = 256;

/// A [`Store`] in PostgreSQL, which this process leads until it is dropped or a call fails.
///
/// Its calls block, and panic on the thread of a single-threaded tokio runtime.
pub struct PostgresStore {
    leader: Leader,
    /// Locked for the whole of a commit, which may be several statements.
    committing: Mutex<()>,
    /// Locked for the whole of a scan, so that waiting for another does not count as silence.
    scanning: Mutex<()>,
    /// Until then the store may be marked with an earlier format.
    has_written: AtomicBool,
    threads: Threads,
}

impl PostgresStore {
    /// Waits until this process leads the store, which is created if it is absent.
    ///
    /// Keeps trying while the database is away, and fails only on what waiting cannot mend.
    /// Dropping the future gives up whatever it has gained.
    pub async fn lead(database: &Database) -> Result<Self, Error> {
        Self::open(database, Patience::Endless).await
    }

    /// Like [`lead`](Self::lead), but fails if the database is away or another process leads.
    /// Waits a few seconds for one that is still letting go.
    pub async fn claim(database: &Database) -> Result<Self, Error> {
        Self::open(database, Patience::Brief).await
    }

    async fn open(database: &Database, patience: Patience) -> Result<Self, Error> {
        let threads = Threads::start()?;
        let won = threads.runtime().spawn(election::win(database.clone(), patience)).await;
        let leader = won.map_err(|_| Error::Database("the election panicked".into()))??;
        let (committing, scanning, has_written) = Default::default();
        Ok(Self { leader, committing, scanning, has_written, threads })
    }

    fn term(&self) -> &Arc<Term> {
        &self.leader.term
    }

    /// Waits for PostgreSQL. Any failure but damage ends the term.
    fn wait<T>(
        &self,
        call: impl Future<Output = Result<T, tokio_postgres::Error>>,
    ) -> Result<T, Error> {
        self.term().check()?;
        let waiting = async {
            tokio::select! {
                biased;
                ended = self.term().ended() => Err(ended),
                answer = fault::within(DEADLINE, call) => answer.map_err(|error| match error {
                    Error::Damaged(_) => error,
                    _ => self.term().lose(error),
                }),
            }
        };
        tokio::task::block_in_place(|| self.threads.runtime().block_on(waiting))
    }

    /// Every statement that checks the epoch gives no row unless it is ours.
    fn fenced(&self, row: Option<Row>) -> Result<Row, Error> {
        row.ok_or_else(|| self.term().lose(term::SUCCEEDED))
    }

    /// Shows that no other replica had taken over when this was called.
    fn confirm(&self, session: &Client) -> Result<(), Error> {
        let sql = &self.leader.sql.confirm;
        self.fenced(self.wait(session.query_typed_opt(sql, &[]))?).map(drop)
    }

    fn write(&self, batch: &Batch) -> Result<(), Error> {
        let writer = &self.leader.writer;
        let mut chunks = rows::chunks(batch).peekable();
        let Some(first) = chunks.next() else { return self.confirm(writer) };
        if !self.has_written.swap(true, Ordering::Relaxed) {
            self.wait(writer.batch_execute(&self.leader.sql.raise_format))?;
        }
        if chunks.peek().is_none() {
            return self.write_chunk(&first);
        }
        self.wait(writer.batch_execute("BEGIN"))?;
        [first].into_iter().chain(chunks).try_for_each(|chunk| self.write_chunk(&chunk))?;
        self.wait(writer.batch_execute("COMMIT"))
    }

    fn write_chunk(&self, chunk: &Chunk) -> Result<(), Error> {
        let arrays: [(&(dyn ToSql + Sync), Type); _] = [
            (&chunk.deleted_tables, Type::INT2_ARRAY),
            (&chunk.deleted_keys, Type::BYTEA_ARRAY),
            (&chunk.tables, Type::INT2_ARRAY),
            (&chunk.keys, Type::BYTEA_ARRAY),
            (&chunk.records, Type::BYTEA_ARRAY),
        ];
        // Not prepared: the plan should suit the arrays, and tokio-postgres would log them.
        let written = self.leader.writer.query_typed_opt(&self.leader.sql.write, &arrays);
        self.fenced(self.wait(written)?).map(drop)
    }
}

impl Store for PostgresStore {
    fn commit(&self, batch: Batch) -> Result<(), Error> {
        let _committing = self.committing.lock().map_err(|_| self.term().stop("it panicked"))?;
        self.term().check()?;
        let committed = batch.check().and_then(|()| self.write(&batch));
        committed.inspect_err(|error| drop(self.term().stop(error)))
    }

    fn get(&self, table: Table, key: &[u8]) -> Result<Option<Vec<u8>>, Error> {
        let Leader { reader, get, .. } = &self.leader;
        let (number, key) = (table as i16, rows::stored_key(key));
        let row = self.fenced(self.wait(reader.query_opt(get, &[&number, &key]))?)?;
        let record: Option<&[u8]> = row.try_get(0).map_err(fault::misshapen)?;
        record.map(|record| Ok(rows::open(table, &key, record)?.1.to_vec())).transpose()
    }

    fn scan(&self, table: Table, visit: &mut Visitor<'_>) -> Result<(), Error> {
        let _scanning = self.scanning.lock().unwrap_or_else(PoisonError::into_inner);
        let Leader { scanner, sql, .. } = &self.leader;
        let rows = self.wait(scanner.query_typed_raw(&sql.scan, [(table as i16, Type::INT2)]))?;
        let mut rows = std::pin::pin!(rows.try_ready_chunks(SCAN_ROWS).map_err(|error| error.1));
        while let Some(ready) = self.wait(rows.try_next())? {
            for row in ready {
                let column = |index| row.try_get::<_, &[u8]>(index).map_err(fault::misshapen);
                let (key, value) = rows::open(table, column(0)?, column(1)?)?;
                visit(key, value)?;
            }
        }
        self.confirm(scanner)
    }

    fn is_shared(&self) -> bool {
        true
    }

    fn lineage(&self) -> Option<&str> {
        self.leader.lineage.as_deref()
    }

    fn check(&self) -> Result<(), Error> {
        self.term().check()
    }
}

impl fmt::Debug for PostgresStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PostgresStore").finish_non_exhaustive()
    }
}

/// A runtime of the store's own, so that a busy service cannot hold up the heartbeat. Dropping it
/// closes every session, and is allowed in async code.
struct Threads(Option<Runtime>);

impl Threads {
    fn start() -> Result<Self, Error> {
        let mut builder = Builder::new_multi_thread();
        // One is free for the heartbeat while the other encrypts a large commit.
        match builder.worker_threads(2).thread_name("postgres").enable_all().build() {
            Ok(runtime) => Ok(Self(Some(runtime))),
            Err(error) => Err(Error::Database(format!("cannot start threads: {error}"))),
        }
    }

    fn runtime(&self) -> &Runtime {
        self.0.as_ref().expect("it is taken only on drop")
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}
