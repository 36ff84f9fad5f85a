//! Runs the real binary for tests. Everything here blocks, so call it from a plain `#[test]`.

// Each test binary uses its own part of this module.
#![allow(dead_code)]

#[cfg(unix)]
pub(crate) mod cluster;
mod http;

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use tempfile::TempDir;

#[allow(unused_imports)]
pub(crate) use http::{Api, Frames};

/// The program under test.
pub(crate) const BINARY: &str = env!("CARGO_BIN_EXE_wakegraph");

/// How long anything may take. Only a failing test waits this long.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);

/// The program, without the variables that could aim it at the developer's own clusters.
pub(crate) fn program() -> Command {
    let mut command = Command::new(BINARY);
    for (name, _) in std::env::vars_os() {
        if ["WAKEGRAPH_", "KUBERNETES_"].iter().any(|it| name.to_string_lossy().starts_with(it)) {
            command.env_remove(name);
        }
    }
    command.env_remove("RUST_LOG");
    command
}

/// The output of the program with these arguments. It must succeed.
#[track_caller]
pub(crate) fn output_of(args: &[&str]) -> String {
    let ended = program().args(args).output().unwrap();
    assert!(ended.status.success(), "{args:?}: {}", String::from_utf8_lossy(&ended.stderr));
    String::from_utf8(ended.stdout).unwrap()
}

/// A `wakegraph serve` on its own data directory and port, killed on drop.
///
/// It dereferences to its [`Api`].
pub(crate) struct Service {
    home: TempDir,
    command: Command,
    process: Child,
    api: Api,
}

impl Service {
    pub(crate) fn start() -> Self {
        Self::start_with(&[], &[])
    }

    /// Starts it with more arguments and environment variables, which restarts keep.
    pub(crate) fn start_with(args: &[&str], env: &[(&str, &str)]) -> Self {
        Self::start_in(tempfile::tempdir().unwrap(), args, env)
    }

    /// Starts it with more arguments, and with `--rules` for a file of this text.
    pub(crate) fn start_with_rules(rules: &str, args: &[&str]) -> Self {
        let home = tempfile::tempdir().unwrap();
        let file = home.path().join("rules.yaml");
        fs::write(&file, rules).unwrap();
        Self::start_in(home, &[args, &["--rules", file.to_str().unwrap()]].concat(), &[])
    }

    fn start_in(home: TempDir, args: &[&str], env: &[(&str, &str)]) -> Self {
        let mut command = program();
        command.args(["serve", "--listen", "127.0.0.1:0", "--data-dir"]);
        command.arg(home.path().join("data")).args(args).envs(env.iter().copied());
        let (process, api) = launch(&mut command, &home.path().join("log"));
        Self { home, command, process, api }
    }

    pub(crate) fn data_dir(&self) -> PathBuf {
        self.home.path().join("data")
    }

    /// Standard output and standard error of every run so far.
    pub(crate) fn log(&self) -> String {
        read_log(&self.home.path().join("log"))
    }

    /// Sends SIGKILL and waits for the end.
    pub(crate) fn kill(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }

    /// Sends SIGTERM and waits for the end.
    pub(crate) fn terminate(&mut self) -> ExitStatus {
        signal(&self.process, "TERM");
        eventually("the service exits", || self.process.try_wait().unwrap())
    }

    /// Kills it, if it still runs, and starts it on the same data. The port changes.
    pub(crate) fn restart(&mut self) {
        self.kill();
        (self.process, self.api) = launch(&mut self.command, &self.home.path().join("log"));
    }
}

impl Deref for Service {
    type Target = Api;

    fn deref(&self) -> &Api {
        &self.api
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
        if thread::panicking() {
            let log = self.log();
            let lines: Vec<_> = log.lines().collect();
            eprintln!("the log ends:\n{}", lines[lines.len().saturating_sub(20)..].join("\n"));
        }
    }
}

fn launch(command: &mut Command, log: &Path) -> (Child, Api) {
    let append = || File::options().create(true).append(true).open(log).unwrap();
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(append());
    let mut process = command.spawn().unwrap();

    let (found, url) = mpsc::channel();
    let (stdout, mut copy) = (process.stdout.take().unwrap(), append());
    thread::spawn(move || {
        for line in BufReader::new(stdout).lines().map_while(Result::ok) {
            let _ = copy.write_all(format!("{line}\n").as_bytes());
            if let Some(url) = line.strip_prefix("listening on ") {
                let _ = found.send(url.to_owned());
            }
        }
    });

    let Ok(url) = url.recv_timeout(PATIENCE) else {
        let _ = process.kill();
        let _ = process.wait();
        panic!("the service did not start:\n{}", read_log(log));
    };
    (process, Api::new(url))
}

fn read_log(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

/// Sends a signal, such as `TERM` or `INT`, to a child that has not been waited for.
pub(crate) fn signal(process: &Child, name: &str) {
    // The shell's built-in, because a slim image has no `kill` program.
    let script = format!("kill -s {name} {}", process.id());
    assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
}

/// Polls until `probe` gives something.
#[track_caller]
pub(crate) fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    until_ok(|| probe().ok_or_else(|| format!("waiting until {what}")))
}

/// Polls until `probe` succeeds. If it never does, its last error is shown.
#[track_caller]
pub(crate) fn until_ok<T>(mut probe: impl FnMut() -> Result<T, String>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match probe() {
            Ok(found) => return found,
            Err(error) => assert!(Instant::now() < deadline, "timed out: {error}"),
        }
        thread::sleep(Duration::from_millis(20));
    }
}

/// The path of a file in `docs`.
pub(crate) fn doc(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs").join(name)
}

/// The path of a file in `tests/samples`.
pub(crate) fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples").join(name)
}
