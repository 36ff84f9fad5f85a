//! A store's two tables, and all the SQL that touches them.
//!
//! Each store is a schema. `head` has one row, with the format and the epoch, and keeps those two
//! columns in every format. `records` has all the rest.

use crate::{Error, FORMAT_VERSION};

/// The first halves of the advisory locks' keys. The second is the OID of a store's `head`.
const CREATING: i32 = i32::from_be_bytes(*b"wkgC");
const LEADING: i32 = i32::from_be_bytes(*b"wkgL");
/// Shared by a leader's other sessions, so that the next leader can find them.
const SERVING: i32 = i32::from_be_bytes(*b"wkgS");

/// An expression that makes its transaction wait for the disk. Every setting but `off` does, and
/// is left alone. It is not set for the session, which would then miss a stronger one.
const DURABLY: &str = "CASE current_setting('synchronous_commit') \
                       WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END";

const PREFIX: &str = "wakegraph_";
/// PostgreSQL would cut a longer name short, and two stores could become one.
const LONGEST_NAME: usize = 63 - PREFIX.len();

#[derive(Clone)]
pub(super) struct Schema {
    /// The store's name. It has nothing that SQL would need escaped.
    pub(super) store: String,
    quoted: String,
}

/// The statements of one term. Those that check its epoch give one row, or none if it is over.
pub(super) struct Statements {
    pub(super) confirm: String,
    pub(super) get: String,
    pub(super) write: String,
    /// Gives no row. The commit that follows makes it durable, and fails if the term is over.
    pub(super) raise_format: String,
    /// Does not check the epoch.
    pub(super) scan: String,
}

impl Schema {
    pub(super) fn new(store: &str) -> Result<Self, Error> {
        let allowed = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_' | b'.');
        if !(1..=LONGEST_NAME).contains(&store.len()) || !store.bytes().all(allowed) {
            return Err(Error::Database(format!(
                "a store's name has 1 to {LONGEST_NAME} lower-case letters, digits, `-`, `_` or `.`"
            )));
        }
        Ok(Self { store: store.to_owned(), quoted: format!("\"{PREFIX}{store}\"") })
    }

    /// Creates the store unless some of it is there. `IF NOT EXISTS` would not do: it needs the
    /// right to create even so, and would put an empty table in the place of a lost one.
    pub(super) fn create(&self) -> String {
        let Self { store, quoted } = self;
        format!(
            "DO $$ BEGIN
               PERFORM pg_advisory_xact_lock({CREATING}, 0);
               IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = '{PREFIX}{store}') THEN
                 CREATE SCHEMA {quoted};
               END IF;
               IF NOT EXISTS (SELECT FROM pg_tables WHERE schemaname = '{PREFIX}{store}') THEN
                 CREATE TABLE {quoted}.head (
                   one boolean PRIMARY KEY DEFAULT true CHECK (one),
                   format integer NOT NULL,
                   epoch bigint NOT NULL
                 );
                 INSERT INTO {quoted}.head (format, epoch) VALUES ({FORMAT_VERSION}, 0);
                 -- Room in each page lets most updates leave the index alone.
                 CREATE TABLE {quoted}.records (
                   part smallint NOT NULL,
                   key bytea NOT NULL,
                   record bytea NOT NULL,
                   PRIMARY KEY (part, key)
                 ) WITH (fillfactor = 80);
                 -- What is large is compressed already.
                 ALTER TABLE {quoted}.records ALTER record SET STORAGE EXTERNAL;
               END IF;
             END $$"
        )
    }

    pub(super) fn format(&self) -> String {
        format!("SELECT format FROM {}.head", self.quoted)
    }

    pub(super) fn try_to_lead(&self) -> String {
        format!("SELECT pg_try_advisory_lock({LEADING}, {}::integer)", self.oid())
    }

    pub(super) fn serve(&self) -> String {
        format!("SELECT pg_advisory_lock_shared({SERVING}, {}::integer)", self.oid())
    }

    /// Ends the sessions of former leaders. One that froze in a commit has the epoch locked.
    pub(super) fn evict(&self) -> String {
        format!(
            "SELECT pg_terminate_backend(pid) FROM pg_locks
             WHERE locktype = 'advisory' AND (classid, objid, objsubid) = ({SERVING}, {}, 2)
               AND database = (SELECT oid FROM pg_database WHERE datname = current_database())",
            self.oid()
        )
    }

    /// Waits for a commit that is under way, and shuts out all later ones of older epochs.
    pub(super) fn raise_epoch(&self) -> String {
        format!("UPDATE {}.head SET epoch = epoch + 1 RETURNING epoch, {DURABLY}", self.quoted)
    }

    /// A promotion and a recovery to a point in time begin a timeline, with which the names of the
    /// log's files start. A loaded dump has new tables, and may be in a new server.
    pub(super) fn lineage(&self) -> String {
        let timeline = "left(pg_walfile_name(pg_current_wal_lsn()), 8)";
        format!(
            "SELECT concat_ws('/', system_identifier, {timeline}, {}) FROM pg_control_system()",
            self.oid()
        )
    }

    pub(super) fn statements(&self, epoch: i64) -> Statements {
        let records = format!("{}.records", self.quoted);
        let ours = format!("FROM {}.head WHERE epoch = {epoch}", self.quoted);
        Statements {
            confirm: format!("SELECT epoch {ours}"),
            get: format!(
                "SELECT (SELECT record FROM {records} WHERE part = $1 AND key = $2) {ours}"
            ),
            write: format!(
                "WITH fence AS MATERIALIZED (SELECT {ours} FOR SHARE),
                 deleted AS (
                   DELETE FROM {records} AS stored USING unnest($1, $2) AS gone (part, key)
                   WHERE (stored.part, stored.key) = (gone.part, gone.key)
                     AND EXISTS (SELECT FROM fence)
                 ),
                 written AS (
                   INSERT INTO {records} (part, key, record)
                   SELECT * FROM unnest($3, $4, $5) WHERE EXISTS (SELECT FROM fence)
                   ON CONFLICT (part, key) DO UPDATE SET record = excluded.record
                 )
                 SELECT {DURABLY} FROM fence"
            ),
            raise_format: format!(
                "UPDATE {}.head SET format = {FORMAT_VERSION}
                 WHERE epoch = {epoch} AND format < {FORMAT_VERSION}",
                self.quoted
            ),
            scan: format!("SELECT key, record FROM {records} WHERE part = $1"),
        }
    }

    fn oid(&self) -> String {
        format!("'{}.head'::regclass::oid", self.quoted)
    }
}
