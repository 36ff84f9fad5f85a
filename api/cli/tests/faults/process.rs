//! `wakegraph serve` on a store of the test's choice, from before it listens to after it ends.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;

use tempfile::NamedTempFile;

use crate::support::{self, Api, eventually};

/// `WAKEGRAPH_TEST_BINARY`, or else the one that cargo built.
pub(crate) fn binary() -> PathBuf {
    std::env::var_os("WAKEGRAPH_TEST_BINARY").map_or(support::BINARY.into(), PathBuf::from)
}

/// Like [`support::program`], for any binary.
pub(crate) fn program(binary: &Path) -> Command {
    let mut command = Command::new(binary);
    for (name, _) in support::program().get_envs() {
        command.env_remove(name);
    }
    command.stdin(Stdio::null());
    command
}

/// `serve`, on a free port and with no store yet.
pub(crate) fn serve_with(binary: &Path) -> Command {
    let mut command = program(binary);
    command.args(["serve", "--listen", "127.0.0.1:0"]);
    command
}

pub(crate) fn serve(data_dir: &Path) -> Command {
    let mut command = serve_with(&binary());
    command.arg("--data-dir").arg(data_dir);
    command
}

pub(crate) fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().expect(name))
}

/// One run of the program, killed on drop.
pub(crate) struct Process {
    child: Child,
    log: NamedTempFile,
}

impl Process {
    pub(crate) fn spawn(command: &mut Command) -> Self {
        let log = NamedTempFile::new().unwrap();
        let append = || File::options().append(true).open(log.path()).unwrap();
        Self { child: command.stdout(append()).stderr(append()).spawn().unwrap(), log }
    }

    /// Starts a service, and waits until it is ready.
    #[track_caller]
    pub(crate) fn start(command: &mut Command) -> (Self, Api) {
        let mut process = Self::spawn(command);
        let api = process.ready().expect("the service did not start");
        (process, api)
    }

    /// Waits until it serves, or gives `None` if it ends first.
    pub(crate) fn ready(&mut self) -> Option<Api> {
        let url = eventually("the service listens or ends", || {
            let (has_ended, log) = (self.has_ended(), self.log());
            let url = log.split_once("listening on ").and_then(|it| it.1.split_once('\n'));
            url.map(|it| Some(it.0.to_owned())).or(has_ended.then_some(None))
        });
        let api = Api::new(url?);
        // On a shared store it may stand by at first.
        let status = || api.send(reqwest::Method::GET, "/v1/status", "").ok().map(|it| it.status);
        eventually("the service leads or ends", || {
            (status() == Some(200)).then_some(true).or(self.has_ended().then_some(false))
        })
        .then_some(api)
    }

    pub(crate) fn id(&self) -> u32 {
        self.child.id()
    }

    /// Standard output and standard error.
    pub(crate) fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.log.path()).unwrap()).into_owned()
    }

    /// Sends SIGKILL to a process that must still be running, and waits for the end.
    #[track_caller]
    pub(crate) fn kill(&mut self) {
        assert!(!self.has_ended(), "the service ended by itself");
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }

    pub(crate) fn ended(&mut self) -> ExitStatus {
        eventually("the process ends", || self.child.try_wait().unwrap())
    }

    /// Waits for it to fail, and checks that its last word has `message`.
    #[track_caller]
    pub(crate) fn fails_with(&mut self, message: &str) {
        assert_eq!(self.ended().code(), Some(1));
        let log = self.log();
        let error = log.lines().rfind(|line| line.starts_with("error: ")).unwrap_or_default();
        assert!(error.contains(message), "expected {message:?}");
        println!("{error}");
    }

    pub(crate) fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if thread::panicking() {
            eprintln!("the log of process {}:\n{}", self.id(), self.log());
        }
    }
}
