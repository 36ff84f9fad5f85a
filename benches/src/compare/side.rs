//! The contestants, what they are asked to do, and how each is started.

use std::fmt;
use std::path::Path;

use anyhow::Result;
use clap::ValueEnum;
use tokio::process::{ChildStdout, Command};

use super::object::Resource;
use super::programs::Programs;
use crate::POD_RULES;
use crate::process::{Process, command};
use crate::service;

/// Every job is to reconcile an object when it changes, and when something that it uses does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Job {
    /// Pods and Backups, which use Secrets and ConfigMaps.
    Mixed,
    /// Pods, which use Secrets.
    StatusHeavy,
    /// The Backups of so many operators, in the cluster of the mixed job.
    Operators(usize),
}

impl Job {
    pub(super) fn operators(self) -> usize {
        match self {
            Self::Mixed => 1,
            Self::StatusHeavy => 0,
            Self::Operators(count) => count,
        }
    }

    /// The kinds that have objects.
    pub(super) fn resources(self) -> Vec<Resource> {
        match self {
            Self::StatusHeavy => vec![Resource::Pod, Resource::Secret],
            _ => Resource::all(self.operators()),
        }
    }

    pub(super) fn reconciles(self, resource: Resource) -> bool {
        resource.is_custom() || resource == Resource::Pod && !matches!(self, Self::Operators(_))
    }

    /// The kinds that are reconciled.
    pub(super) fn subjects(self) -> impl Iterator<Item = Resource> {
        self.resources().into_iter().filter(move |&resource| self.reconciles(resource))
    }

    fn rules(self) -> String {
        if self == Self::StatusHeavy {
            return POD_RULES.to_owned();
        }
        // An operator's own watch wakes it for its own objects.
        let own = self == Self::Mixed;
        let rule = |resource: Resource| {
            let (name, group) = (controller(resource), resource.group());
            let (kind, via) = match resource {
                Resource::Pod => {
                    ("Pod".to_owned(), ["k8s.pod-secret", "k8s.pod-configmap"].map(String::from))
                }
                _ => (
                    format!("Backup.{group}"),
                    ["secret", "configmap"].map(|to| format!("backup-{to}.{group}")),
                ),
            };
            let watches = via.map(|via| format!("{{via: {via}}}")).join(", ");
            format!(
                "- {{kind: Controller, name: {name}, for: {kind}, self: {own}, watches: [{watches}]}}\n"
            )
        };
        self.subjects().map(rule).collect()
    }
}

/// The name of wakegraph's Controller for a kind.
fn controller(resource: Resource) -> String {
    if resource.is_custom() { resource.group() } else { "pods".to_owned() }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(super) enum Side {
    /// The service, and a worker in Rust
    Wakegraph,
    /// The same with the released service
    Released,
    /// A peer in Rust
    KubeRs,
    /// A peer in Go
    ControllerRuntime,
    /// Go operators that watch and cache what they read
    Cached,
    /// The same caches, woken by the service
    CachedOnWakegraph,
    /// Go operators that watch only metadata, and read from the API server
    Lean,
    /// The same reads, woken by the service with --minimal
    LeanOnWakegraph,
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_possible_value().expect("no side is hidden").get_name())
    }
}

/// The processes of a side.
#[derive(Default)]
pub(super) struct Processes {
    pub(super) service: Option<Process>,
    pub(super) reconcilers: Vec<Process>,
}

impl Side {
    pub(super) fn has_service(self) -> bool {
        !matches!(self, Self::KubeRs | Self::ControllerRuntime | Self::Cached | Self::Lean)
    }

    pub(super) fn is_in_go(self) -> bool {
        !matches!(self, Self::Wakegraph | Self::Released | Self::KubeRs)
    }

    /// Gives its processes, and the journal of each that reconciles.
    pub(super) async fn start(
        self,
        job: Job,
        programs: &Programs,
        dir: &Path,
        kubeconfig: &Path,
    ) -> Result<(Processes, Vec<ChildStdout>)> {
        let (mut processes, mut url) = (Processes::default(), None);
        if self.has_service() {
            let binary =
                if self == Self::Released { &programs.released } else { &programs.wakegraph };
            let flags: &[_] = if self == Self::LeanOnWakegraph { &["--minimal"] } else { &[] };
            let rules = job.rules();
            let started =
                service::start_with(binary.path()?, dir, None, &rules, Some(kubeconfig), flags);
            (processes.service, url) = Some(started.await?).unzip();
        }
        let mut commands = Vec::new();
        if self.is_in_go() {
            for resource in job.subjects().filter(|it| it.is_custom()) {
                let mut go = with_common_allocator(programs.go.path()?);
                go.arg("-kubeconfig").arg(kubeconfig).args(["-group", &resource.group()]);
                go.args((self != Self::ControllerRuntime).then_some("-operator"));
                go.args(matches!(self, Self::Lean | Self::LeanOnWakegraph).then_some("-lean"));
                go.args(url.as_ref().map(|url| format!("-wakegraph={url}")));
                commands.push(("the Go program", go));
            }
        } else {
            let mut this = with_common_allocator(&std::env::current_exe()?);
            if let Some(url) = &url {
                this.args(["subscriber", url, &format!("--window={}", programs.window)]);
                this.args(job.subjects().map(controller));
                commands.push(("the subscriber", this));
            } else {
                this.arg("kube-rs").arg(kubeconfig);
                commands.push(("the kube-rs peer", this));
            }
        }
        let started = commands.iter_mut().map(|(name, command)| Process::start(name, command));
        let journals;
        (processes.reconcilers, journals) = started.collect::<Result<_>>()?;
        Ok((processes, journals))
    }
}

/// The service sets up mimalloc like this itself. Of these, Go has only the choice of huge pages.
fn with_common_allocator(program: &Path) -> Command {
    let mut command = command(program);
    command.env("MIMALLOC_ALLOW_THP", "0").env("MIMALLOC_PURGE_DELAY", "10");
    command.env("GODEBUG", "disablethp=1").env_remove("GOGC").env_remove("GOMEMLIMIT");
    command
}
