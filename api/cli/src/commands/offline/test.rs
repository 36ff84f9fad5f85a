//! `wakegraph test`

mod player;
mod scenario;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Args;
use serde::Serialize;
use tokio_util::sync::CancellationToken;
use wakegraph_protocol::duration;

use self::player::Failure;
use self::scenario::Scenario;
use super::{Format, Verdict, source};
use crate::bundle::file_name;
use crate::running::stop_on_signal;

#[derive(Args)]
#[command(after_help = "The exit status is 0 if all pass, 1 if one fails, and 2 if one is invalid.

A scenario:
  rules: rules.yaml
  steps:
  - apply: [{apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: db}}]
    wakes: {my-controller: [shop/db]}")]
pub(crate) struct Test {
    /// Scenarios as YAML or JSON; `-` is standard input
    #[arg(value_name = "FILE|DIR", required = true)]
    paths: Vec<PathBuf>,
    /// How long a step may wait for delayed requests
    #[arg(long, value_name = "DURATION", default_value = "60s", value_parser = duration::parse)]
    timeout: Duration,
    /// How to write the results
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
}

#[derive(Serialize)]
struct Report {
    passed: usize,
    failed: usize,
    invalid: usize,
    scenarios: Vec<Played>,
}

/// What became of one scenario, or of a file that cannot be read.
#[derive(Serialize)]
struct Played {
    file: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    result: Verdict,
    failures: Vec<Failure>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

impl Test {
    pub(super) async fn run(self) -> Result<Verdict> {
        let mut scenarios = Vec::new();
        for file in source::files(&self.paths)? {
            let name = file_name(&file).to_string();
            scenarios.extend(scenario::read(&file).into_iter().map(|it| (name.clone(), it)));
        }
        ensure!(!scenarios.is_empty(), "the input holds no scenarios");

        let stop = stop_on_signal()?;
        let mut played = Vec::new();
        for (file, scenario) in scenarios {
            let one = self.play(file, scenario, &stop).await?;
            if self.output == Format::Text {
                self.output.print(&one, one.lines())?;
            }
            played.push(one);
        }
        let worst = played.iter().map(|it| it.result).fold(Verdict::Passed, Verdict::max);
        let [passed, failed, invalid] = [Verdict::Passed, Verdict::Failed, Verdict::Invalid]
            .map(|result| played.iter().filter(|it| it.result == result).count());
        let mut summary = format!("{passed} passed, {failed} failed");
        summary.extend((invalid > 0).then(|| format!(", {invalid} invalid")));
        self.output.print(&Report { passed, failed, invalid, scenarios: played }, [summary])?;
        Ok(worst)
    }

    async fn play(
        &self,
        file: String,
        scenario: Result<Scenario>,
        stop: &CancellationToken,
    ) -> Result<Played> {
        let name = scenario.as_ref().ok().and_then(|it| it.name.clone());
        let mut failures = Vec::new();
        let playing = async { player::play(&scenario?, self.timeout, &mut failures).await };
        let error = stop.run_until_cancelled(playing).await.context("interrupted")?.err();
        let result = match error {
            Some(_) => Verdict::Invalid,
            None if failures.is_empty() => Verdict::Passed,
            None => Verdict::Failed,
        };
        Ok(Played { file, name, result, failures, error: error.map(|it| format!("{it:#}")) })
    }
}

impl Played {
    fn lines(&self) -> Vec<String> {
        let mut lines = vec![match (self.result, &self.name) {
            (Verdict::Passed, _) => format!("ok      {}", self.file),
            (Verdict::Failed, Some(name)) => format!("FAILED  {}: {name}", self.file),
            (Verdict::Failed, None) => format!("FAILED  {}", self.file),
            (Verdict::Invalid, _) => format!("INVALID {}", self.file),
        }];
        let details = self.failures.iter().flat_map(Failure::lines).chain(self.error.clone());
        lines.extend(details.map(|line| format!("  {line}")));
        lines
    }
}
