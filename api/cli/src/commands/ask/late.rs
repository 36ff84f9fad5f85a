//! `wakegraph late`

mod watch;

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, bail};
use clap::{ArgGroup, Args, ValueEnum, value_parser};
use serde::Serialize;
use wakegraph_client::Client;
use wakegraph_protocol::{ChangeType, LateFinding, ProbePlan, ProbeReply, duration};

use super::warn;
use crate::output::{self, Format, count, note, some_of, word};
use crate::table::{Table, escape};

const GO_HEADER: &str = include_str!("late/header.go.txt");
const FIELDS_SHOWN: usize = 4;

#[derive(Args)]
#[command(group = ArgGroup::new("looking").args(["probe", "period"]))]
pub(crate) struct Late {
    /// With no service: watch the cluster this long, such as `10m`
    #[arg(long = "for", value_name = "DURATION", value_parser = duration::parse)]
    period: Option<Duration>,
    /// With --for: how long a reaction must take to be late
    #[arg(long, value_name = "DURATION", default_value = "5s", requires = "period")]
    #[arg(value_parser = crate::watching::lateness)]
    late_after: Duration,
    /// Look now: nudge the quiet objects of this kind, and see which their operator then changes
    #[arg(long, value_name = "KIND")]
    probe: Option<String>,
    /// Only say what the probe would touch
    #[arg(long, requires = "probe")]
    dry_run: bool,
    /// Probe or watch only in this namespace
    #[arg(short, long, requires = "looking")]
    namespace: Option<String>,
    /// With --for: watch every namespace
    #[arg(short = 'A', long, requires = "period")]
    all_namespaces: bool,
    /// The most objects to probe
    #[arg(long, value_name = "N", default_value_t = 100, requires = "probe")]
    #[arg(value_parser = value_parser!(u32).range(1..=1000))]
    limit: u32,
    /// Keep to this cluster
    #[arg(long)]
    cluster: Option<String>,
    /// Drop all findings, as after a fix
    #[arg(long, conflicts_with_all = ["probe", "period", "cluster", "output"])]
    clear: bool,
    /// The output format; `rules` gives nudges that end the delays, and `go` the missing watches
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    output: Output,
}

#[derive(Clone, Copy, ValueEnum)]
enum Output {
    #[value(alias = "wide")]
    Table,
    Json,
    Yaml,
    Rules,
    Go,
}

impl Late {
    pub(super) async fn run(self, client: &Client) -> Result<ExitCode> {
        if self.clear {
            client.clear_late().await?;
            note("Dropped all findings.");
            return Ok(ExitCode::SUCCESS);
        }
        if let Some(period) = self.period {
            return self.watch(period).await;
        }
        if let Some(kind) = &self.probe {
            return self.probe(client, kind).await;
        }
        let findings = client.late(self.cluster.as_deref()).await?;
        if self.cluster.is_some() {
            warn::check_clusters(client, &findings.blind).await?;
        }
        if findings.items.is_empty() && client.status().await?.clusters.is_empty() {
            bail!("the service watches no cluster, so it cannot see an operator's writes");
        }
        let nothing = "No operator has been seen to react late.";
        let printed = self.print(&findings, &findings.items, nothing, || render(&findings.items));
        warn::about_list(&findings);
        exit_code(printed, findings.items.is_empty())
    }

    async fn probe(&self, client: &Client, kind: &str) -> Result<ExitCode> {
        let (cluster, namespace) = (self.cluster.as_deref(), self.namespace.as_deref());
        let kind = crate::kinds::resolve(client, kind).await?;
        let plan = client.plan_probe(&kind, cluster, namespace, Some(self.limit)).await?;
        if !plan.allowed && !self.dry_run {
            bail!("a probe writes annotations, so the service needs --allow-nudge");
        }
        note(announce(&plan, if self.dry_run { "Would nudge" } else { "Nudging" }));
        warn::blind(&plan.blind);
        if self.dry_run {
            return self.print(&plan, &[], "", String::new).map(|()| ExitCode::SUCCESS);
        }
        if plan.objects.is_empty() {
            bail!("no {kind} of a watched cluster is quiet, so there is nothing to probe");
        }
        let reply = client.probe(plan.objects).await?;
        let nothing =
            format!("Nudged {}, and none was out of date.", count(reply.nudged, "object"));
        let printed = self.print(&reply, &reply.items, &nothing, || render_probe(&reply));
        if let Some(error) = &reply.error {
            bail!("the probe stopped after {}: {error}", count(reply.nudged, "object"));
        }
        exit_code(printed, reply.changed.is_empty())
    }

    fn print(
        &self,
        reply: &impl Serialize,
        findings: &[LateFinding],
        nothing: &str,
        render: impl FnOnce() -> String,
    ) -> Result<()> {
        let join = |part: fn(&LateFinding) -> &str, between| {
            Vec::from_iter(findings.iter().map(part)).join(between)
        };
        let format = match self.output {
            Output::Json => Format::Json,
            Output::Yaml => Format::Yaml,
            _ if nothing.is_empty() => return Ok(()),
            _ => Format::Table,
        };
        format.show(reply, nothing, |_| match self.output {
            Output::Rules => join(|it| &it.rule, "---\n"),
            Output::Go if findings.is_empty() => String::new(),
            Output::Go => format!("{GO_HEADER}\n{}", join(|it| &it.go, "\n")),
            _ => render(),
        })
    }
}

fn exit_code(printed: Result<()>, is_clean: bool) -> Result<ExitCode> {
    match printed {
        // Findings that nobody reads are findings still.
        Err(error) if !output::is_closed(&error) => Err(error),
        _ if is_clean => Ok(ExitCode::SUCCESS),
        _ => Ok(ExitCode::FAILURE),
    }
}

fn announce(plan: &ProbePlan, verb: &str) -> String {
    let keys = Vec::from_iter(plan.annotations.keys().map(String::as_str)).join(" and ");
    let objects = count(plan.objects.len() as u64, "quiet object");
    let mut text = format!("{verb} {objects}, {} a second, by writing {keys}", plan.rate);
    if plan.skipped > 0 {
        text += &format!(" ({} not quiet or beyond --limit)", count(plan.skipped, "other"));
    }
    text + if plan.objects.is_empty() { "." } else { ":" }
        + &String::from_iter(plan.objects.iter().map(|it| format!("\n{}", escape(&it.to_string()))))
}

/// The findings as a table, and an example of each in a sentence.
pub(in crate::commands) fn render(findings: &[LateFinding]) -> String {
    if findings.is_empty() {
        return String::new();
    }
    let rows = findings.iter().map(|it| {
        [
            format!("{}.{}", it.kind, it.group),
            it.manager.clone(),
            it.edge_type.clone(),
            some_of(&it.fields, FIELDS_SHOWN),
            it.count.to_string(),
            duration::format(it.longest),
        ]
    });
    let header = ["KIND", "OPERATOR", "EDGE-TYPE", "FIELDS", "COUNT", "LONGEST"];
    let mut text = Table::new(header, rows).render() + "\n";
    for (finding, example) in findings.iter().filter_map(|it| Some((it, it.examples.first()?))) {
        let change = match example.change {
            ChangeType::Updated => format!("changed in {}", some_of(&example.fields, FIELDS_SHOWN)),
            other => format!("was {}", word(other)),
        };
        let (manager, delay) = (&finding.manager, duration::format(example.delay));
        let (changed, object) = (&example.changed, &example.object);
        text +=
            &escape(&format!("{changed} {change}, and {manager} took {delay} to act on {object}."));
        text.push('\n');
    }
    text + "\n`wakegraph late -o rules` prints rules that end the delays, and `-o go` the missing watches.\n"
}

fn render_probe(reply: &ProbeReply) -> String {
    let rows = reply.changed.iter().map(|it| {
        let changed = it.fields.iter().cloned().chain(it.owned.iter().map(ToString::to_string));
        [it.object.to_string(), it.manager.clone(), some_of(&Vec::from_iter(changed), FIELDS_SHOWN)]
    });
    match (Table::new(["OUT-OF-DATE", "OPERATOR", "CHANGED"], rows), render(&reply.items)) {
        (table, _) if table.is_empty() => String::new(),
        (table, findings) if findings.is_empty() => table.render(),
        (table, findings) => format!("{}\n{findings}", table.render()),
    }
}
