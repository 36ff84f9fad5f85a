//! What a newcomer and an operator are told to do: the README, the guides and `docs/deploy`.

#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod chart;
mod flags;
mod links;
mod manifests;
mod pages;
mod pod;
mod steps;
mod terminal;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use support::cluster::Cluster;

static CLUSTER: LazyLock<Cluster> = LazyLock::new(Cluster::start);

/// The folder that holds kubectl and the programs of the control plane.
static KUBE_BIN: LazyLock<PathBuf> = LazyLock::new(|| {
    stdout_of(Command::new(in_repository(".ci/local-kube")).arg("bin")).trim().into()
});

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

#[track_caller]
fn stdout_of(command: &mut Command) -> String {
    let ended = command.output().unwrap();
    assert!(ended.status.success(), "{command:?}: {}", String::from_utf8_lossy(&ended.stderr));
    String::from_utf8(ended.stdout).unwrap()
}

/// Runs its function when it is dropped, also by a failing test.
struct Finally<F: FnMut()>(F);

impl<F: FnMut()> Drop for Finally<F> {
    fn drop(&mut self) {
        self.0();
    }
}
