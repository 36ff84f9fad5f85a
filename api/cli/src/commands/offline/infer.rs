//! `wakegraph infer`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::{Value, json};
use wakegraph_engine::Inferred;

use super::crds::Crds;
use super::{Format, warn};
use crate::output::{self, count};
use crate::table::escape;

/// The fields that a person expects first in a rule.
const HEAD: [&str; 4] = ["kind", "name", "from", "to"];

#[derive(Args)]
#[command(
    after_help = "A reference is found only to a kind that is built in or among the CRDs given.

  kubectl get crds -o yaml | wakegraph infer -"
)]
pub(crate) struct Infer {
    /// CustomResourceDefinitions as YAML or JSON; `-` is standard input
    #[arg(value_name = "FILE|DIR", required_unless_present = "filename")]
    paths: Vec<PathBuf>,
    /// The same, as kubectl takes them
    #[arg(short, long, value_name = "FILE|DIR", hide = true)]
    filename: Vec<PathBuf>,
    /// Rules with their evidence as comments, or `json` for both as data
    #[arg(short, long, value_name = "FORMAT", default_value = "yaml")]
    output: Format,
}

impl Infer {
    pub(super) fn run(self) -> Result<()> {
        let Crds { schemas, plurals } = Crds::read(&[self.paths, self.filename].concat())?;
        let inferred = schemas.infer();
        output::text(&match self.output {
            Format::Json => {
                let items = Vec::from_iter(inferred.iter().map(with_evidence));
                serde_json::to_string_pretty(&json!({"items": items}))? + "\n"
            }
            Format::Text | Format::Yaml => {
                Vec::from_iter(inferred.iter().map(commented)).join("---\n")
            }
        })?;
        for kind in schemas.opaque() {
            warn(format_args!("the schema of {kind} does not tell all that it may refer to"));
        }
        let (found, kinds) = (inferred.len() as u64, plurals.len() as u64);
        output::note(format_args!("{} from {}", count(found, "edge type"), count(kinds, "kind")));
        Ok(())
    }
}

/// The rule as the service shows it, so that it too can be applied.
fn with_evidence(Inferred { document, evidence, .. }: &Inferred) -> Value {
    let mut rule = document.clone();
    rule["origin"] = "inferred".into();
    rule["evidence"] =
        evidence.iter().map(|it| json!({"path": it.path, "reason": it.reason})).collect();
    rule
}

/// YAML with a line for each term. Its values are JSON, which keeps a schema's text as text.
fn commented(Inferred { document, evidence, .. }: &Inferred) -> String {
    let comments =
        evidence.iter().map(|it| escape(&format!("# {}: {}", it.path, it.reason)) + "\n");
    let mut text = String::from_iter(comments);
    let mut fields = Vec::from_iter(document.as_object().into_iter().flatten());
    fields.sort_by_key(|(key, _)| HEAD.iter().position(|it| it == key).unwrap_or(HEAD.len()));
    let write = |value: &Value| match value.as_str() {
        Some(word) if is_plain(word) => word.to_owned(),
        _ => value.to_string(),
    };
    for (key, value) in fields {
        text += &match value.as_array() {
            Some(terms) => {
                terms.iter().fold(format!("{key}:\n"), |all, it| all + "- " + &write(it) + "\n")
            }
            None => format!("{key}: {}\n", write(value)),
        };
    }
    text
}

/// Whether YAML reads `word` as this text without quotes.
fn is_plain(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphabetic())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || ".-".contains(c))
        && !["null", "true", "false"].contains(&&*word.to_lowercase())
}
