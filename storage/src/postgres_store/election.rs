//! From nothing to leading a store.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep};
use tokio_postgres::types::FromSqlOwned;
use tokio_postgres::{Client, Config, Statement};

use super::fault::{self, within};
use super::schema::{Schema, Statements};
use super::term::{LEASE, Term};
use super::{DEADLINE, Database, session};
use crate::{Error, FORMAT_VERSION};

/// How often a standby asks for the lock. A statement that waited for it would hold back vacuum.
const POLL: Duration = Duration::from_millis(100);
const RECONNECT: Duration = Duration::from_millis(500);
/// How long a process that has just ended may take to let go.
const LETTING_GO: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Patience {
    Brief,
    Endless,
}

/// What a term works with, besides the session that holds the lock.
pub(super) struct Leader {
    pub(super) term: Arc<Term>,
    pub(super) sql: Statements,
    pub(super) writer: Arc<Client>,
    pub(super) reader: Arc<Client>,
    /// `sql.get`, prepared on `reader`.
    pub(super) get: Statement,
    pub(super) scanner: Arc<Client>,
    pub(super) lineage: Option<String>,
}

pub(super) async fn win(database: Database, patience: Patience) -> Result<Leader, Error> {
    let mut candidate = Candidate { database, patience, state: State::New };
    loop {
        let mut outages = Vec::new();
        for server in candidate.database.url.servers.clone() {
            let term = Arc::<Term>::default();
            let error = match candidate.run(&server, &term).await {
                Ok(leader) => return Ok(leader),
                Err(error) => error,
            };
            term.lose(&error);
            match error {
                Error::Unavailable(cause) => outages.push(cause),
                mistake => return Err(mistake),
            }
        }
        let error = Error::Unavailable(outages.join("; "));
        if patience == Patience::Brief {
            return Err(error);
        }
        if candidate.enter(State::Outage) {
            tracing::warn!(store = %candidate.database, "{error}; trying until it is back");
        }
        sleep(RECONNECT).await;
    }
}

struct Candidate {
    database: Database,
    patience: Patience,
    /// What was logged last.
    state: State,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    New,
    Outage,
    Standby,
}

impl Candidate {
    /// Says whether that is news.
    fn enter(&mut self, state: State) -> bool {
        std::mem::replace(&mut self.state, state) != state
    }

    async fn run(&mut self, server: &Config, term: &Arc<Term>) -> Result<Leader, Error> {
        let keeper = session::open(&self.database, server, term, LEASE).await?;
        let schema = self.database.schema.clone();
        within(DEADLINE, keeper.batch_execute(&schema.create())).await?;
        check_format(&keeper, &schema).await?;
        self.lock(&keeper).await?;
        // A newer release may have led meanwhile.
        check_format(&keeper, &schema).await?;

        // Both on the session with the lock, so that whoever has lost it cannot depose anyone.
        match within(DEADLINE, keeper.batch_execute(&schema.evict())).await {
            // They belong to another role, and `idle_in_transaction_session_timeout` must do.
            Err(Error::Database(cause)) => {
                tracing::warn!("cannot end the former leader's sessions: {cause}");
            }
            evicted => evicted?,
        }
        let epoch = value(&keeper, &schema.raise_epoch()).await?;
        if value::<String>(&keeper, "SHOW fsync").await? == "off" {
            tracing::warn!("PostgreSQL has fsync off, so a crash of its machine may lose wakes");
        }
        // Some hosted databases have no such functions.
        let lineage = (value(&keeper, &schema.lineage()).await)
            .inspect_err(|error| tracing::warn!("a promoted replica will go unnoticed: {error}"))
            .ok();
        let sql = schema.statements(epoch);
        term.clone().keep(keeper, sql.confirm.clone());

        let open = || self.open_for_work(server, term);
        let (writer, reader, scanner) = tokio::try_join!(open(), open(), open())?;
        // The plan is kept, and must not suit only the table that a new store has.
        within(DEADLINE, reader.batch_execute("SET enable_seqscan = off")).await?;
        let get = within(DEADLINE, reader.prepare(&sql.get)).await?;
        tracing::info!(store = %self.database, epoch, "leading");
        Ok(Leader { term: term.clone(), sql, writer, reader, get, scanner, lineage })
    }

    async fn lock(&mut self, keeper: &Client) -> Result<(), Error> {
        let (began, try_to_lead) = (Instant::now(), self.database.schema.try_to_lead());
        while !value::<bool>(keeper, &try_to_lead).await? {
            if self.patience == Patience::Brief {
                if began.elapsed() > LETTING_GO {
                    return Err(Error::Led);
                }
            } else if self.enter(State::Standby) {
                tracing::info!(store = %self.database, "another replica leads");
            }
            sleep(POLL).await;
        }
        Ok(())
    }

    async fn open_for_work(&self, server: &Config, term: &Arc<Term>) -> Result<Arc<Client>, Error> {
        let client = session::open(&self.database, server, term, Duration::ZERO).await?;
        within(DEADLINE, client.batch_execute(&self.database.schema.serve())).await?;
        session::keep_warm(client.clone());
        Ok(client)
    }
}

async fn check_format(session: &Client, schema: &Schema) -> Result<(), Error> {
    let format: i32 = value(session, &schema.format()).await?;
    match u32::try_from(format) {
        Ok(1..=FORMAT_VERSION) => Ok(()),
        Ok(newer) if newer > FORMAT_VERSION => Err(Error::NewerFormat(newer)),
        _ => Err(Error::Damaged(format!("there has never been a format {format}"))),
    }
}

/// The first column of a statement's row. Only one that reads `head` can lack the row.
async fn value<T: FromSqlOwned>(session: &Client, sql: &str) -> Result<T, Error> {
    let row = within(DEADLINE, session.query_typed_opt(sql, &[])).await?;
    let row = row.ok_or_else(|| Error::Damaged("the table `head` is empty".into()))?;
    row.try_get(0).map_err(fault::misshapen)
}
