//! The subcommands that need no service and no cluster.

mod check;
mod crds;
mod infer;
mod manifests;
mod rbac;
mod schema;
mod source;
mod test;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Subcommand, ValueEnum};
use clap_complete::Shell;
use serde::Serialize;

use super::Arguments;
use crate::output;
use crate::table::escape;

#[derive(Subcommand)]
pub(crate) enum Offline {
    /// Find dangling references in rendered manifests; needs no service
    Check(check::Check),
    /// Print the edge types that CRDs' schemas give, with the evidence; needs no service
    Infer(infer::Infer),
    /// Play scenarios, to test whom rules wake; needs no service
    Test(test::Test),
    /// Print the least ClusterRole that rules need; needs no service
    Rbac(rbac::Rbac),
    /// Print the JSON Schema of rule files, for editors
    Schema(schema::Schema),
    /// Print a script that completes commands and flags in a shell
    #[command(after_help = "For example, in ~/.bashrc:\n  source <(wakegraph completions bash)")]
    Completions {
        /// The shell that will read it
        shell: Shell,
    },
}

impl Offline {
    pub(crate) async fn run(self) -> Result<ExitCode> {
        match self {
            Self::Check(check) => return Ok(exit_code(check.run().await)),
            Self::Test(test) => return Ok(exit_code(test.run().await)),
            Self::Infer(infer) => infer.run(),
            Self::Rbac(rbac) => rbac.run(),
            Self::Schema(schema) => schema.run(),
            Self::Completions { shell } => completions(shell),
        }
        .map(|()| ExitCode::SUCCESS)
    }
}

fn completions(shell: Shell) -> Result<()> {
    // The generator panics on a closed pipe, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "wakegraph", &mut script);
    output::text(&String::from_utf8(script)?)
}

/// What `check` and `test` conclude, from best to worst. Each is also their exit status.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
enum Verdict {
    Passed = 0,
    Failed = 1,
    Invalid = 2,
}

fn exit_code(verdict: Result<Verdict>) -> ExitCode {
    let verdict = verdict.unwrap_or_else(|error| {
        output::note(format_args!("error: {error:#}"));
        Verdict::Invalid
    });
    ExitCode::from(verdict as u8)
}

/// How `check` and `test` write their results.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    #[value(alias = "table")]
    Text,
    Json,
    Yaml,
}

impl Format {
    /// Prints `report`, or as text these lines.
    fn print(self, report: &impl Serialize, lines: impl IntoIterator<Item = String>) -> Result<()> {
        let text = match self {
            Self::Text => lines.into_iter().map(|line| escape(&line) + "\n").collect(),
            Self::Json => serde_json::to_string_pretty(report)? + "\n",
            Self::Yaml => serde_saphyr::to_string(report)?,
        };
        // A closed pipe ends other commands with success, which here would hide a failure.
        output::text(&text).or_else(|error| match error.is::<std::io::Error>() {
            true => Err(error),
            false => Ok(()),
        })
    }
}

/// Unlike a note, a warning is always one line, whatever the names in it.
fn warn(message: impl ToString) {
    output::note(format_args!("warning: {}", escape(&message.to_string())));
}
