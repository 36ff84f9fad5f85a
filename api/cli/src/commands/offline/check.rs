//! `wakegraph check`

mod graph;
mod hints;
mod pattern;
mod provided;
mod scopes;
mod spelling;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use serde::Serialize;
use wakegraph_protocol::{DEFAULT_CLUSTER, ObjectRef};

use self::graph::{Dangling, Graph};
use self::hints::Hints;
use self::pattern::Pattern;
use self::provided::Provided;
use self::scopes::Scopes;
use super::source::Position;
use super::{Format, Verdict, manifests, warn};
use crate::bundle::Document;
use crate::knowledge::KnowledgeFlags;
use crate::output::{self, count};
use crate::rule_files;
use crate::watching::label;

#[derive(Args)]
#[command(
    after_help = "The exit status is 0 if nothing dangles, 1 if something does, and 2 for bad input.

  helm template shop ./chart -n shop | wakegraph check -n shop - --assume storageclass
  kustomize build overlays/prod | wakegraph check - --assume 'secret/shop/vault-*'"
)]
pub(crate) struct Check {
    /// Manifests as YAML or JSON, checked together; `-` is standard input
    #[arg(value_name = "FILE|DIR", required_unless_present = "filename")]
    paths: Vec<PathBuf>,
    /// The same, as kubectl takes them
    #[arg(short, long, value_name = "FILE|DIR", hide = true)]
    filename: Vec<PathBuf>,
    /// Edge types of your own (repeatable)
    #[arg(long, value_name = "FILE|DIR")]
    rules: Vec<PathBuf>,
    #[command(flatten)]
    knowledge: KnowledgeFlags,
    /// The namespace of the objects that give none
    #[arg(short, long, default_value = "default", value_parser = label)]
    namespace: String,
    /// Objects that are made elsewhere; `*` matches any text (repeatable)
    #[arg(long, value_name = "KIND[/[NAMESPACE/]NAME]", value_delimiter = ',')]
    assume: Vec<Pattern>,
    /// The cluster that the manifests are for, if rules name one
    #[arg(long, value_name = "NAME", default_value = DEFAULT_CLUSTER)]
    cluster: String,
    /// How to write the findings
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
}

#[derive(Serialize)]
struct Report {
    objects: u64,
    findings: Vec<Finding>,
}

/// One field that names an absent object.
#[derive(Serialize)]
struct Finding {
    #[serde(flatten)]
    position: Position,
    object: ObjectRef,
    #[serde(skip_serializing_if = "Option::is_none")]
    field: Option<String>,
    target: ObjectRef,
    #[serde(rename = "type")]
    edge_type: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<String>,
}

impl Check {
    pub(super) async fn run(self) -> Result<Verdict> {
        let graph = Graph::new(&self.rules()?, self.knowledge.into()).await?;
        let mut manifests = manifests::read(&[&self.paths[..], &self.filename].concat())?;
        let scopes = Scopes::of(&manifests);
        let guessed = scopes.settle(&mut manifests, &self.namespace);
        let (objects, mut dangling) = graph.dangling(&self.cluster, &manifests).await?;
        for Dangling { edge, .. } in &mut dangling {
            if scopes.is_namespaced(&edge.to.group_kind()) == Some(false) {
                edge.to.namespace.clear();
            }
        }
        let made = dangling.extract_if(.., |it| it.edge.makes).map(|it| it.edge.to);
        let provided = Provided::with(&manifests, &objects, made);
        dangling.retain(|it| !provided.has(&it.edge.to));
        self.leave_out_foreign(&mut dangling);

        let mut hints = Hints::new(&objects, guessed);
        let mut findings = Vec::new();
        for Dangling { manifest, edge } in dangling {
            let hint = hints.about(&edge.to);
            let mut fields: Vec<_> = edge.fields.into_iter().map(Some).collect();
            fields.extend(fields.is_empty().then_some(None));
            findings.extend(fields.into_iter().map(|field| {
                let place = manifests[manifest].place.field(field.as_deref().unwrap_or_default());
                let finding = Finding {
                    position: place.position(),
                    object: edge.from.clone(),
                    field,
                    target: edge.to.clone(),
                    edge_type: edge.edge_type.clone(),
                    hint: hint.clone(),
                };
                (manifest, finding)
            }));
        }
        self.report(Report { objects: objects.len() as u64, findings: in_order(findings) })
    }

    fn rules(&self) -> Result<Vec<Document>> {
        let documents = rule_files::read(&self.rules)?;
        ensure!(self.rules.is_empty() || !documents.is_empty(), "--rules holds no rules");
        Ok(documents)
    }

    /// Leaves out the targets that these manifests are not meant to hold.
    fn leave_out_foreign(&self, dangling: &mut Vec<Dangling>) {
        for pattern in &self.assume {
            if !dangling.iter().any(|it| pattern.matches(&it.edge.to)) {
                warn(format_args!("--assume {pattern} matches nothing that is missing"));
            }
        }
        dangling.retain(|it| !self.assume.iter().any(|pattern| pattern.matches(&it.edge.to)));
        let is_here = |it: &Dangling| [&*self.cluster, "*"].contains(&&*it.edge.to.cluster);
        let elsewhere = dangling.extract_if(.., |it| !is_here(it));
        for cluster in elsewhere.map(|it| it.edge.to.cluster).collect::<BTreeSet<_>>() {
            warn(format_args!("references into cluster {cluster} are not checked"));
        }
    }

    fn report(&self, report: Report) -> Result<Verdict> {
        self.output.print(&report, report.findings.iter().flat_map(Finding::lines))?;
        if self.output == Format::Text {
            let found = match report.findings.len() {
                0 => "no dangling references".to_owned(),
                number => count(number as u64, "dangling reference"),
            };
            output::note(format_args!("{} checked: {found}", count(report.objects, "object")));
        }
        Ok(if report.findings.is_empty() { Verdict::Passed } else { Verdict::Failed })
    }
}

/// Sorts findings as the input has them. A reference that two edge types follow counts once.
fn in_order(mut findings: Vec<(usize, Finding)>) -> Vec<Finding> {
    fn key((manifest, it): &(usize, Finding)) -> impl Ord {
        (manifest, it.position.line, &it.field, &it.target)
    }
    findings.sort_by(|a, b| key(a).cmp(&key(b)));
    findings.dedup_by(|a, b| key(a) == key(b));
    findings.into_iter().map(|(_, finding)| finding).collect()
}

impl Finding {
    fn lines(&self) -> Vec<String> {
        let Self { position, object, field, target, edge_type, hint } = self;
        let mut lines = vec![format!("{position}: {object} refers to missing {target}")];
        lines.push(match field {
            Some(field) => format!("    field: {field}"),
            None => format!("    edge type: {edge_type}"),
        });
        lines.extend(hint.iter().map(|hint| format!("    hint: {hint}")));
        lines
    }
}
