//! Runs the program, to its end or alongside the test.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, mpsc};
use std::{fs, io, thread};

use serde_json::{Value, json};

use crate::support::{PATIENCE, eventually, program, signal};

pub(crate) const RELOADER: &str =
    "kind: Controller\nname: reloader\nfor: Deployment\nwatches:\n- via: k8s.deployment-secret\n";

/// A command with these space-separated words.
pub(crate) fn wakegraph(words: &str) -> Command {
    let mut command = program();
    command.args(words.split(' '));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

pub(crate) fn against(server: &str, words: &str) -> Command {
    let mut command = wakegraph(words);
    command.args(["--server", server]);
    command
}

pub(crate) struct Ended {
    pub(crate) status: ExitStatus,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Ended {
    /// The standard output of a run that must have succeeded.
    #[track_caller]
    pub(crate) fn ok(self) -> String {
        assert!(self.status.success(), "{}: {}", self.status, self.stderr);
        self.stdout
    }

    /// Its rows, each with single spaces.
    #[track_caller]
    pub(crate) fn rows(self) -> Vec<String> {
        self.ok().lines().map(|row| row.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
    }

    #[track_caller]
    pub(crate) fn json(self) -> Value {
        serde_json::from_str(&self.ok()).unwrap()
    }

    #[track_caller]
    pub(crate) fn fails_with(self, phrases: &[&str]) {
        assert_eq!(self.status.code(), Some(1), "{}{}", self.stdout, self.stderr);
        for phrase in phrases {
            assert!(self.stderr.contains(phrase), "no {phrase:?} in: {}", self.stderr);
        }
    }
}

pub(crate) fn run(command: &mut Command) -> Ended {
    Program::start(command).end()
}

pub(crate) fn run_with(command: &mut Command, input: impl AsRef<[u8]>) -> Ended {
    let mut program = Program::start(command);
    program.write(input);
    program.end()
}

/// A running program, killed on drop.
pub(crate) struct Program {
    child: Child,
    stdout: mpsc::Receiver<String>,
    stderr: mpsc::Receiver<String>,
}

impl Program {
    pub(crate) fn start(command: &mut Command) -> Self {
        let mut child = command.spawn().unwrap();
        Self { stdout: lines(child.stdout.take()), stderr: lines(child.stderr.take()), child }
    }

    pub(crate) fn write(&mut self, input: impl AsRef<[u8]>) {
        self.child.stdin.as_mut().unwrap().write_all(input.as_ref()).unwrap();
    }

    #[track_caller]
    pub(crate) fn line(&self) -> String {
        self.stdout.recv_timeout(PATIENCE).unwrap()
    }

    #[track_caller]
    pub(crate) fn error_line(&self) -> String {
        self.stderr.recv_timeout(PATIENCE).unwrap()
    }

    pub(crate) fn signal(&self, name: &str) {
        signal(&self.child, name);
    }

    /// Closes its input and waits. The output is what has not been read yet.
    pub(crate) fn end(mut self) -> Ended {
        drop(self.child.stdin.take());
        let status = eventually("the program exits", || self.child.try_wait().unwrap());
        let rest = |lines: &mpsc::Receiver<String>| lines.iter().map(|line| line + "\n").collect();
        Ended { status, stdout: rest(&self.stdout), stderr: rest(&self.stderr) }
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn lines(pipe: Option<impl Read + Send + 'static>) -> mpsc::Receiver<String> {
    let (sender, lines) = mpsc::channel();
    if let Some(pipe) = pipe {
        let mut read = BufReader::new(pipe).lines().map_while(Result::ok);
        thread::spawn(move || read.try_for_each(|line| sender.send(line)));
    }
    lines
}

/// A standard output that nobody reads.
pub(crate) fn closed_pipe() -> io::PipeWriter {
    io::pipe().unwrap().1
}

pub(crate) fn write(dir: &Path, name: &str, content: impl AsRef<[u8]>) {
    fs::write(dir.join(name), content).unwrap();
}

pub(crate) fn object(api_version: &str, kind: &str, namespace: &str, name: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"namespace": namespace, "name": name}})
}

/// A steady address in front of a service whose port changes. While it leads nowhere, it is busy.
pub(crate) struct Front {
    pub(crate) url: String,
    behind: Arc<Mutex<Option<String>>>,
}

impl Front {
    pub(crate) fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let behind = Arc::new(Mutex::new(None::<String>));
        let current = Arc::clone(&behind);
        thread::spawn(move || {
            for client in listener.incoming().map_while(Result::ok) {
                let address = current.lock().unwrap().clone();
                thread::spawn(move || match address {
                    Some(address) => relay(client, &address),
                    None => refuse(client),
                });
            }
        });
        Self { url, behind }
    }

    pub(crate) fn lead_to(&self, url: Option<&str>) {
        *self.behind.lock().unwrap() = url.map(|url| url.replace("http://", ""));
    }
}

fn relay(client: TcpStream, address: &str) -> io::Result<()> {
    let copy = |mut from: TcpStream, mut to: TcpStream| {
        let _ = io::copy(&mut from, &mut to);
        to.shutdown(Shutdown::Both)
    };
    let service = TcpStream::connect(address)?;
    let (from, to) = (client.try_clone()?, service.try_clone()?);
    thread::spawn(move || copy(from, to));
    copy(service, client)
}

fn refuse(mut client: TcpStream) -> io::Result<()> {
    client.read_exact(&mut [0])?;
    client.write_all(b"HTTP/1.1 503 Busy\r\nconnection: close\r\ncontent-length: 0\r\n\r\n")?;
    io::copy(&mut client, &mut io::sink()).map(drop)
}
