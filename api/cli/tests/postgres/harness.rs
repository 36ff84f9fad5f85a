//! A server and replicas, each ended on drop. Everything here blocks.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use tempfile::TempDir;
use tokio::runtime::Runtime;
use wakegraph_client::Client;

use crate::support::{self, PATIENCE, eventually, program};

pub(crate) static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

#[track_caller]
pub(crate) fn wait<T>(call: impl Future<Output = T>) -> T {
    RUNTIME.block_on(async { tokio::time::timeout(PATIENCE, call).await }).expect("no answer")
}

pub(crate) struct Postgres {
    dir: TempDir,
    /// With the password.
    pub(crate) url: String,
}

impl Postgres {
    pub(crate) fn start() -> Self {
        let mut postgres = Self { dir: tempfile::tempdir().unwrap(), url: String::new() };
        postgres.url = postgres.control("up");
        postgres
    }

    /// Runs a subcommand of `.ci/local-postgres`.
    pub(crate) fn control(&self, action: &str) -> String {
        output(script().arg(action).arg(self.dir.path()))
    }

    pub(crate) fn file(&self, name: &str) -> String {
        self.dir.path().join(name).display().to_string()
    }

    /// Restarts it with these lines at the end of its configuration.
    pub(crate) fn reconfigure(&self, lines: &str) {
        self.control("stop");
        let file = self.file("data/postgresql.conf");
        fs::write(&file, fs::read_to_string(&file).unwrap() + lines + "\n").unwrap();
        self.control("start");
    }

    pub(crate) fn run(&self, sql: &str) {
        output(self.tool("psql", "wakegraph").args(["--no-psqlrc", "--command", sql]));
    }

    /// One of PostgreSQL's programs, aimed at this server.
    pub(crate) fn tool(&self, name: &str, role: &str) -> Command {
        let mut command = Command::new(Path::new(&output(script().arg("bin"))).join(name));
        command.env_clear().arg(self.url.replacen("//wakegraph:", &format!("//{role}:"), 1));
        command
    }

    /// Starts a replica, and does not wait for it to lead.
    pub(crate) fn replica(&self, store: &str) -> Replica {
        Replica::start(program().args(["serve", "--store", &self.url, "--store-name", store]))
    }

    pub(crate) fn leader(&self, store: &str) -> Replica {
        let replica = self.replica(store);
        replica.wait_until_it_leads();
        replica
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        let _ = script().arg("stop").arg(self.dir.path()).status();
    }
}

fn script() -> Command {
    Command::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../.ci/local-postgres"))
}

#[track_caller]
pub(crate) fn output(command: &mut Command) -> String {
    let ended = command.output().unwrap();
    assert!(ended.status.success(), "{}", String::from_utf8_lossy(&ended.stderr));
    String::from_utf8(ended.stdout).unwrap().trim().to_owned()
}

/// The message with which the program fails.
#[track_caller]
pub(crate) fn refusal(command: &mut Command) -> String {
    let mut process = Process::start(command);
    assert!(!eventually("it exits", || process.child.try_wait().unwrap()).success());
    process.log()
}

pub(crate) struct Replica {
    pub(crate) process: Process,
    pub(crate) url: String,
    /// Knows no other address.
    pub(crate) client: Client,
}

impl Replica {
    /// Runs a `serve` command on a free port, until it says that it listens.
    pub(crate) fn start(serve: &mut Command) -> Self {
        let process = Process::start(serve.args(["--listen", "127.0.0.1:0"]));
        let url = eventually("it listens", || {
            Some(process.log().split_once("listening on ")?.1.split_once('\n')?.0.to_owned())
        });
        Self { client: Client::new(&url).unwrap(), url, process }
    }

    pub(crate) fn leads(&self) -> bool {
        wait(self.client.check_ready()).is_ok()
    }

    #[track_caller]
    pub(crate) fn wait_until_it_leads(&self) {
        eventually("it leads", || self.leads().then_some(()));
    }

    /// That is to be healthy but not ready, and to answer 503.
    #[track_caller]
    pub(crate) fn wait_until_it_stands_by(&self) {
        eventually("it stands by", || {
            (!self.leads() && wait(self.client.check_health()).is_ok()).then_some(())
        });
        assert_eq!(wait(self.client.status()).unwrap_err().status(), Some(503));
    }
}

pub(crate) struct Process {
    child: Child,
    home: TempDir,
}

impl Process {
    fn start(command: &mut Command) -> Self {
        let home = tempfile::tempdir().unwrap();
        let log = File::options().create(true).append(true).open(home.path().join("log")).unwrap();
        command.stdin(Stdio::null()).stdout(log.try_clone().unwrap()).stderr(log);
        Self { child: command.spawn().unwrap(), home }
    }

    /// Standard output and standard error.
    pub(crate) fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.home.path().join("log")).unwrap()).into_owned()
    }

    pub(crate) fn signal(&self, name: &str) {
        support::signal(&self.child, name);
    }

    /// Sends SIGTERM, and says whether it then exited with 0.
    pub(crate) fn terminate(&mut self) -> bool {
        self.signal("TERM");
        eventually("it exits", || self.child.try_wait().unwrap()).success()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            let log = self.log();
            let lines: Vec<_> = log.lines().collect();
            eprintln!("a log ends:\n{}", lines[lines.len().saturating_sub(20)..].join("\n"));
        }
    }
}
