//! The subcommands that need no service and no cluster.

use std::process::ExitCode;

use anyhow::Result;
use clap::Subcommand;

use super::rbac;

#[derive(Subcommand)]
pub(crate) enum Offline {
    /// Print the least ClusterRole that rules need; needs no service
    Rbac(rbac::Rbac),
}

impl Offline {
    pub(crate) async fn run(self) -> Result<ExitCode> {
        match self {
            Self::Rbac(rbac) => rbac.run().map(|()| ExitCode::SUCCESS),
        }
    }
}
