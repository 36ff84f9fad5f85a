//! The store behind PgBouncer in session mode.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;
use wakegraph_storage::{Error, PostgresStore};

use super::{Named, RUNTIME, eventually, lead, password, port, variable};
use crate::conformance::Fixture;

struct Pooler {
    port: u16,
    process: Child,
    _dir: TempDir,
}

impl Pooler {
    fn start() -> Self {
        let own = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let dir = tempfile::tempdir().unwrap();
        fs::set_permissions(&dir, fs::Permissions::from_mode(0o755)).unwrap();
        let (server, password) = (port(), password());
        let users = format!("\"wakegraph\" \"{password}\"\n\"stranger\" \"{password}\"\n");
        fs::write(dir.path().join("users"), users).unwrap();
        // PgBouncer refuses to run as root.
        let user = if fs::metadata(&dir).unwrap().uid() == 0 { "user = nobody" } else { "" };
        let config = format!(
            "[databases]\n\
             wakegraph = host=127.0.0.1 port={server}\n\
             dropped = host=127.0.0.1 port={server}\n\
             away = host={away}\n\
             [pgbouncer]\n\
             listen_addr = 127.0.0.1\nlisten_port = {own}\nunix_socket_dir =\n{user}\n\
             auth_type = scram-sha-256\nauth_file = users\nclient_login_timeout = 3\n",
            away = dir.path().display(),
        );
        fs::write(dir.path().join("pgbouncer.ini"), config).unwrap();
        let mut command = Command::new(variable("WAKEGRAPH_TEST_PGBOUNCER"));
        let process = command.arg("pgbouncer.ini").current_dir(&dir).stderr(Stdio::null()).spawn();
        let pooler = Self { port: own, process: process.unwrap(), _dir: dir };
        eventually("PgBouncer listens", || TcpStream::connect(("127.0.0.1", own)).is_ok());
        pooler
    }

    fn url(&self, user: &str, password: &str, database: &str) -> String {
        format!("postgres://{user}:{password}@127.0.0.1:{}/{database}", self.port)
    }
}

impl Drop for Pooler {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

#[test]
#[ignore = "needs PostgreSQL; .ci/run runs it"]
fn mistakes_fail_at_once_through_a_pooler_too() {
    let (named, pooler, right) = (Named::new(), Pooler::start(), password());
    lead(&named.at(&pooler.url("wakegraph", right, "wakegraph"))).unwrap();
    for (user, password, database, cause) in [
        ("wakegraph", "hunter2", "wakegraph", "authentication failed"),
        ("nobody", right, "wakegraph", "authentication failed"),
        ("wakegraph", right, "absent", "no such database"),
        ("wakegraph", right, "wakegraph?options=-cwork_mem%3D8MB", "unsupported startup parameter"),
        // PgBouncer knows these two, and PostgreSQL does not.
        ("wakegraph", right, "dropped", "does not exist"),
        ("stranger", right, "wakegraph", "authentication failed"),
    ] {
        let error = lead(&named.at(&pooler.url(user, password, database))).unwrap_err();
        assert!(matches!(&error, Error::Database(it) if it.contains(cause)), "{cause}: {error}");
    }
}

#[test]
#[ignore = "needs PostgreSQL; .ci/run runs it"]
fn a_pooler_whose_server_is_down_counts_as_away() {
    let pooler = Pooler::start();
    let database = Named::new().at(&pooler.url("wakegraph", password(), "away"));
    let claimed = RUNTIME.block_on(PostgresStore::claim(&database));
    assert!(matches!(claimed, Err(Error::Unavailable(_))), "{claimed:?}");
}
