//! The store in PostgreSQL.
//!
//! `.ci/suites/postgres` starts a server with `.ci/local-postgres`, and gives its URL in
//! `WAKEGRAPH_TEST_STORE` and its directory in `WAKEGRAPH_TEST_POSTGRES`.
//! `WAKEGRAPH_TEST_PGBOUNCER` is the path of that program.

mod connecting;
mod leadership;
#[cfg(unix)]
mod pooler;
mod relay;
mod schema;
mod urls;

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant, SystemTime};

use tokio::runtime::Runtime;
use tokio_postgres::{Client, Config, NoTls, SimpleQueryMessage};
use wakegraph_storage::{Database, Error, PostgresStore};

use crate::conformance::{self, Fixture};

/// How long anything may take. Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());
static SERVER: LazyLock<Config> = LazyLock::new(|| url().parse().unwrap());

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set; run .ci/suites/postgres"))
}

fn url() -> String {
    variable("WAKEGRAPH_TEST_STORE")
}

fn password() -> &'static str {
    str::from_utf8(SERVER.get_password().unwrap()).unwrap()
}

fn port() -> u16 {
    SERVER.get_ports()[0]
}

/// A store with a name that no other test has.
struct Named(String);

impl Named {
    fn at(&self, url: &str) -> Database {
        Database::new(url, &self.0).unwrap()
    }

    fn claim(&self) -> Result<PostgresStore, Error> {
        RUNTIME.block_on(PostgresStore::claim(&self.at(&url())))
    }

    /// The message with which opening fails.
    fn refusal(&self) -> String {
        lead(&self.at(&url())).unwrap_err().to_string()
    }

    /// A superuser's session, in which this store's tables need no schema.
    fn admin(&self) -> Admin {
        let mut config = SERVER.clone();
        let (client, connection) =
            RUNTIME.block_on(config.user("postgres").connect(NoTls)).unwrap();
        RUNTIME.spawn(connection);
        let admin = Admin(client);
        admin.run(&format!("SET search_path = wakegraph_{}", self.0));
        admin
    }

    /// Makes a role of the same name, with no privileges, and gives a URL for it.
    fn role(&self) -> String {
        self.admin().run(&format!("CREATE ROLE {} LOGIN PASSWORD '{}'", self.0, password()));
        url().replacen("wakegraph", &self.0, 1)
    }
}

impl Fixture for Named {
    type Store = PostgresStore;

    const HISTORIES: u32 = 2;

    fn new() -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis();
        Self(format!("test_{now}_{}", COUNT.fetch_add(1, Relaxed)))
    }

    fn open(&self) -> PostgresStore {
        lead(&self.at(&url())).unwrap()
    }
}

fn lead(database: &Database) -> Result<PostgresStore, Error> {
    let led = async { tokio::time::timeout(PATIENCE, PostgresStore::lead(database)).await };
    RUNTIME.block_on(led).expect("it neither led nor failed")
}

struct Admin(Client);

impl Admin {
    /// Gives the first column of each row.
    #[track_caller]
    fn run(&self, sql: &str) -> Vec<String> {
        let first = |message| match message {
            SimpleQueryMessage::Row(row) => Some(row.get(0).unwrap_or("NULL").to_owned()),
            _ => None,
        };
        RUNTIME.block_on(self.0.simple_query(sql)).unwrap().into_iter().filter_map(first).collect()
    }

    /// The process ids of the sessions that this store's leader has, as text.
    fn sessions(&self) -> Vec<String> {
        self.run("SELECT pid FROM pg_locks WHERE objid = 'head'::regclass::oid ORDER BY pid")
    }
}

#[track_caller]
fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "timed out waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

conformance::tests!(
    #[ignore = "needs PostgreSQL; .ci/run runs it"]
    Named
);
