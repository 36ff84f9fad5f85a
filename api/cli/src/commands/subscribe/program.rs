//! The worker whose work is to run a program.

use std::ffi::{OsStr, OsString};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{ChildStderr, Command};
use tokio::sync::watch;
use tokio::time::timeout;
use wakegraph_client::Answer;
use wakegraph_protocol::{Frame, ReconcileRequest};

use crate::output;

/// How many bytes of standard error go into a `retry`.
const TAIL: usize = 1024;
/// How long standard error is waited for after the exit. A background child may keep it open.
const LAST_WORDS: Duration = Duration::from_secs(1);

pub(super) struct Program {
    controller: String,
    name: OsString,
    arguments: Vec<OsString>,
}

impl Program {
    /// Gives `None` for no words. A mistyped name fails here, not on the first request.
    pub(super) fn find(controller: &str, words: Vec<OsString>) -> Result<Option<Self>> {
        let mut words = words.into_iter();
        let Some(name) = words.next() else { return Ok(None) };
        if !may_run(&name) {
            let is_line = name.to_string_lossy().contains(' ');
            let hint = if is_line { "; no shell is used, so write -- sh -c 'LINE'" } else { "" };
            bail!("cannot run {name:?}: there is no such executable file{hint}");
        }
        Ok(Some(Self { controller: controller.to_owned(), name, arguments: words.collect() }))
    }

    /// Dropping the future kills the program.
    pub(super) async fn run(self: Arc<Self>, request: ReconcileRequest) -> Result<Answer> {
        let spawned = self.command(&request).spawn();
        let mut child = spawned.with_context(|| format!("cannot run {:?}", self.name))?;
        let (mut stdin, stderr) =
            child.stdin.take().zip(child.stderr.take()).context("no pipes")?;
        let (keep, tail) = watch::channel(Vec::new());
        let relay = tokio::spawn(relay(stderr, keep));

        let object = request.object.clone();
        let line = serde_json::to_string(&Frame::Reconcile(request))? + "\n";
        // The program need not read it.
        let feed = async move { stdin.write_all(line.as_bytes()).await.ok() };
        let status = tokio::select! {
            _ = feed => child.wait().await,
            status = child.wait() => status,
        }?;
        timeout(LAST_WORDS, relay).await.ok();
        if status.success() {
            return Ok(Answer::done());
        }
        output::note(format_args!("warning: {object} will be retried after {status}"));
        let tail = String::from_utf8_lossy(tail.borrow().trim_ascii()).into_owned();
        Ok(Answer::retry(if tail.is_empty() {
            status.to_string()
        } else {
            format!("{status}: {tail}")
        }))
    }

    fn command(&self, request: &ReconcileRequest) -> Command {
        let object = &request.object;
        let mut command = Command::new(&self.name);
        command.args(&self.arguments).envs([
            ("WAKEGRAPH_CONTROLLER", &self.controller),
            ("WAKEGRAPH_CLUSTER", &object.cluster),
            ("WAKEGRAPH_GROUP", &object.group),
            ("WAKEGRAPH_KIND", &object.kind),
            ("WAKEGRAPH_NAMESPACE", &object.namespace),
            ("WAKEGRAPH_NAME", &object.name),
            ("WAKEGRAPH_ATTEMPT", &request.attempt.to_string()),
            ("WAKEGRAPH_DELETED", &request.deleted.to_string()),
        ]);
        command.stdin(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        command
    }
}

/// Copies a program's standard error to ours, and keeps its end.
async fn relay(mut from: ChildStderr, tail: watch::Sender<Vec<u8>>) {
    let (mut to, mut buffer) = (tokio::io::stderr(), vec![0; 64 << 10]);
    while let Ok(length @ 1..) = from.read(&mut buffer).await {
        tail.send_modify(|tail| {
            tail.extend_from_slice(&buffer[..length]);
            tail.drain(..tail.len().saturating_sub(TAIL));
        });
        // Even if ours is closed, the program's must be read.
        to.write_all(&buffer[..length]).await.ok();
        to.flush().await.ok();
    }
}

/// False only if starting the program is sure to fail.
#[cfg(unix)]
fn may_run(name: &OsStr) -> bool {
    use std::env;
    use std::os::unix::fs::PermissionsExt;
    use std::path::Path;

    let is_executable = |path: &Path| {
        path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
    };
    if name.as_encoded_bytes().contains(&b'/') {
        return is_executable(Path::new(name));
    }
    env::var_os("PATH")
        .is_none_or(|path| env::split_paths(&path).any(|dir| is_executable(&dir.join(name))))
}

#[cfg(not(unix))]
fn may_run(_: &OsStr) -> bool {
    true
}
