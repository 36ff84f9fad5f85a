//! `wakegraph apply`

use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use clap::Args;
use wakegraph_client::Client;

use crate::bundle::Bundle;
use crate::{output, rule_files};

#[derive(Args)]
pub(crate) struct Apply {
    /// Rules as YAML or JSON; `-` is standard input (repeatable)
    #[arg(short, long = "filename", value_name = "FILE|DIR", required = true, num_args = 1..)]
    files: Vec<PathBuf>,
    /// Check the rules against the service's rules and objects, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Apply {
    pub(crate) async fn run(self, client: &Client) -> Result<()> {
        let documents = rule_files::read(&self.files)?;
        ensure!(!documents.is_empty(), "the input holds no rules");
        let rules = Bundle(&documents);
        let (reply, suffix) = if self.dry_run {
            (client.check_rules(rules.body()).await, " (dry run)")
        } else {
            (client.apply_rules(rules.body()).await, "")
        };
        let reply = reply.map_err(|error| match error.status() {
            Some(400 | 409) => anyhow!(rules.locate(&error.diagnostic())),
            _ => error.into(),
        })?;
        for warning in &reply.diagnostics {
            output::note(format_args!("warning: {}", rules.locate(warning)));
        }
        if reply.changed.is_empty() {
            return output::line(format_args!("rules unchanged{suffix}"));
        }
        reply.changed.iter().try_for_each(|name| output::line(format!("{name} applied{suffix}")))
    }
}
