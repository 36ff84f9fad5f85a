//! The binaries of the sides. All are built before anything is measured.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};

use super::Arguments;
use super::side::Side;
use crate::service::{self, root};

pub(super) const RELEASE: &str = "897f9df";

pub(super) struct Programs {
    pub(super) wakegraph: Program,
    pub(super) released: Program,
    pub(super) go: Program,
    /// How many requests each of the subscriber's workers holds at once.
    pub(super) window: usize,
}

/// A build that fails costs only the sides that need it.
pub(super) struct Program(Result<PathBuf>);

impl Program {
    fn new(needed: bool, build: impl FnOnce() -> Result<PathBuf>) -> Self {
        Self(match needed {
            true => build().inspect_err(|error| eprintln!("error: {error:#}")),
            false => Err(anyhow!("no chosen side needs this program")),
        })
    }

    pub(super) fn path(&self) -> Result<&Path> {
        self.0.as_deref().map_err(|error| anyhow!("{error:#}"))
    }
}

impl Programs {
    pub(super) fn build(arguments: &Arguments, sides: &[Side], dir: &Path) -> Self {
        let Arguments { setup, released, controller_runtime, .. } = arguments;
        let given = |path: &PathBuf| Ok(root().join(path));
        let today = sides.iter().any(|&side| side.has_service() && side != Side::Released);
        Self {
            wakegraph: Program::new(today, || setup.binary()),
            released: Program::new(sides.contains(&Side::Released), || {
                released.as_ref().map_or_else(|| build_release(&setup.dir), given)
            }),
            go: Program::new(sides.iter().any(|side| side.is_in_go()), || {
                controller_runtime.as_ref().map_or_else(|| build_go(dir), given)
            }),
            window: setup.window,
        }
    }
}

/// The build stays in `parent`. The files have the commit's time, so the next one has nothing to do.
fn build_release(parent: &Path) -> Result<PathBuf> {
    eprintln!("building commit {RELEASE}");
    let source = root().join(parent).join(RELEASE);
    let archive = source.join("source.tar");
    fs::create_dir_all(&source)?;
    let mut git = Command::new("git");
    run(git.current_dir(root()).args(["archive", RELEASE, "--output"]).arg(&archive))
        .context("cannot get the released source; pass its binary with --released")?;
    run(Command::new("tar").current_dir(&source).arg("-xf").arg(&archive))?;
    service::build(&source, Some(&source.join("target")))
}

fn build_go(dir: &Path) -> Result<PathBuf> {
    eprintln!("building the Go program");
    let binary = dir.join("controller-runtime");
    let mut go = Command::new("go");
    go.current_dir(root().join("benches/controller-runtime"));
    run(go.args(["build", "-buildvcs=false", "-o"]).arg(&binary))?;
    Ok(binary)
}

fn run(command: &mut Command) -> Result<()> {
    let name = command.get_program().display().to_string();
    let status = command.status().with_context(|| format!("cannot run {name}"))?;
    ensure!(status.success(), "{name} ended with {status}");
    Ok(())
}
