//! The processes under measurement.

use std::ffi::OsStr;
use std::fs;
use std::iter::Sum;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Error, Result, anyhow, ensure};
use tokio::process::{Child, ChildStdout, Command};
use tokio::time::{Instant, sleep};

/// `/proc` counts time in hundredths of a second on every common architecture.
const TICKS_PER_SECOND: f64 = 100.0;

/// A child, which is killed when this is dropped.
pub(crate) struct Process {
    name: &'static str,
    pub(crate) id: u32,
    child: Child,
}

/// A command that the environment cannot point at a proxy, a cluster or a store.
pub(crate) fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os() {
        let upper = name.to_string_lossy().to_uppercase();
        if upper.ends_with("_PROXY") || upper.starts_with("WAKEGRAPH_") || upper == "KUBECONFIG" {
            command.env_remove(name);
        }
    }
    command
}

impl Process {
    pub(crate) fn start(name: &'static str, command: &mut Command) -> Result<(Self, ChildStdout)> {
        let spawned = command.stdout(Stdio::piped()).kill_on_drop(true).spawn();
        let program = command.as_std().get_program().display();
        let mut child = spawned.with_context(|| format!("cannot start {program}"))?;
        let output = child.stdout.take().expect("it is piped");
        Ok((Self { name, id: child.id().expect("nothing has waited for it"), child }, output))
    }

    /// Resolves if it ends, which it never should.
    pub(crate) async fn failure(&mut self) -> Error {
        match self.child.wait().await {
            Ok(status) => anyhow!("{} ended with {status}", self.name),
            Err(error) => error.into(),
        }
    }

    /// Sends a signal, such as `STOP`.
    pub(crate) fn signal(&self, signal: &str) -> Result<()> {
        // The shell's built-in, because a slim image has no `kill` program.
        let script = format!("kill -s {signal} {}", self.id);
        let sent = std::process::Command::new("sh").args(["-c", &script]).status()?;
        ensure!(sent.success(), "cannot send SIG{signal} to {}", self.name);
        Ok(())
    }

    /// Sends SIGKILL, and waits until it is gone.
    pub(crate) async fn kill(mut self) -> Result<()> {
        self.child.kill().await.with_context(|| format!("cannot kill {}", self.name))
    }
}

/// What processes have used. Sizes are in MiB.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Usage {
    /// User and system time of all threads, in seconds.
    pub(crate) cpu: f64,
    pub(crate) resident: f64,
    pub(crate) peak: f64,
}

impl Usage {
    pub(crate) fn of(ids: &[u32]) -> Result<Self> {
        let one = |id| Self::read(id).with_context(|| format!("cannot measure process {id}"));
        ids.iter().copied().map(one).sum()
    }

    fn read(id: u32) -> Result<Self> {
        let stat = fs::read_to_string(format!("/proc/{id}/stat"))?;
        let (_, fields) = stat.rsplit_once(')').context("it has no name")?;
        let ticks = fields.split_whitespace().skip(11).take(2).map(str::parse::<f64>);
        let status = fs::read_to_string(format!("/proc/{id}/status"))?;
        let size = |name| -> Result<f64> {
            let line = status.lines().find_map(|line| line.strip_prefix(name));
            let kib = line.context("it has ended")?.trim_end_matches("kB").trim();
            Ok(kib.parse::<f64>()? / 1024.0)
        };
        Ok(Self {
            cpu: ticks.sum::<Result<f64, _>>()? / TICKS_PER_SECOND,
            resident: size("VmRSS:")?,
            peak: size("VmHWM:")?,
        })
    }

    /// Waits until the processes are all but idle, so that work which they put off is counted.
    pub(crate) async fn at_rest(ids: &[u32]) -> Result<Self> {
        Self::idle_for(ids, Duration::from_secs(1), 60).await
    }

    /// Waits until the processes have been all but idle for one `period`, or so many have passed.
    pub(crate) async fn idle_for(ids: &[u32], period: Duration, periods: u32) -> Result<Self> {
        let give_up = Instant::now() + period * periods;
        let mut before = Self::of(ids)?;
        loop {
            sleep(period).await;
            let now = Self::of(ids)?;
            if now.cpu - before.cpu < 0.05 * period.as_secs_f64() {
                return Ok(now);
            }
            if Instant::now() > give_up {
                eprintln!("warning: still busy after {:?} with nothing to do", period * periods);
                return Ok(now);
            }
            before = now;
        }
    }
}

impl Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |sum, one| Self {
            cpu: sum.cpu + one.cpu,
            resident: sum.resident + one.resident,
            peak: sum.peak + one.peak,
        })
    }
}
