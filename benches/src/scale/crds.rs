//! What many CRDs cost, and whether one more holds anybody up.

use std::fs;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Args;
use serde_json::Value;

use super::bystander::Bystander;
use super::subject::Bench;
use crate::report::{self, count, figure, percentile};
use crate::service::{at_least, root};

/// The wildcard's edge types change with nearly every CRD.
const RULES: &str = r#"
- {kind: Controller, name: bystander, for: Probe.example.com}
- {kind: Controller, name: secrets, for: Secret, watches: [{via: "^*"}]}
"#;

#[derive(Args)]
pub(super) struct Crds {
    /// Files of real CRDs, which are copied into further groups until there are enough
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// How many CRDs are installed
    #[arg(long, default_value_t = 1000, value_parser = at_least(1))]
    count: usize,
    /// How many come in one request, as in a page of a list
    #[arg(long, default_value_t = 100, value_parser = at_least(1))]
    batch: usize,
    /// How many more are installed, one at a time, while a bystander is timed
    #[arg(long, default_value_t = 121, value_parser = at_least(1))]
    more: usize,
}

impl Crds {
    pub(super) async fn run(&self, bench: &Bench) -> Result<()> {
        let originals = self.read()?;
        let mut copies = (0..).flat_map(|round| originals.iter().map(move |it| copy(it, round)));
        let subject = bench.start(RULES, &[]).await?;
        let (before, mut bytes) = (subject.settle().await?, 0);
        for first in (0..self.count).step_by(self.batch) {
            let body = String::from_iter(copies.by_ref().take(self.batch.min(self.count - first)));
            bytes += body.len();
            subject.commit(body).await?;
        }
        let after = subject.settle().await?;
        let began = Instant::now();
        let subject = bench.restart(subject, RULES).await?;
        let restart = began.elapsed().as_secs_f64();
        report::header(&["CRDs", "JSON, MiB", "Edge types", "CPU, s", "Memory, MiB", "Restart, s"]);
        report::row(&[
            count(self.count),
            figure(bytes as f64 / f64::from(1 << 20)),
            count(subject.client.edge_types().await?.items.len()),
            figure(after.cpu - before.cpu),
            figure(after.resident - before.resident),
            figure(restart),
        ]);

        let (more, mut installs) = (Vec::from_iter(copies.take(self.more)), Vec::new());
        let install = async {
            for crd in more {
                installs.push(subject.commit(crd).await?);
            }
            Ok(())
        };
        let mut wakes = Bystander::new(&subject.client, 200).during(install).await?;
        report::header(&["While more are installed", "Samples", "p50, ms", "p99, ms", "Worst, ms"]);
        for (name, times) in [("One CRD", &mut installs), ("A bystander's wake", &mut wakes)] {
            let samples = count(times.len());
            let [p50, p99, worst] = [0.5, 0.99, 1.0].map(|it| figure(1e3 * percentile(times, it)));
            report::row(&[name.to_owned(), samples, p50, p99, worst]);
        }
        subject.stop().await
    }

    fn read(&self) -> Result<Vec<Value>> {
        let mut crds = Vec::new();
        for file in &self.files {
            let bytes = fs::read(root().join(file)).with_context(|| file.display().to_string())?;
            crds.extend(wakegraph_engine::read_values(&bytes)?);
        }
        crds.retain(|it| it["kind"] == "CustomResourceDefinition");
        ensure!(!crds.is_empty(), "the files hold no CRD");
        Ok(crds)
    }
}

/// The CRD in a group of its round's own.
fn copy(crd: &Value, round: usize) -> String {
    let mut crd = crd.clone();
    for pointer in ["/metadata/name", "/spec/group"].into_iter().filter(|_| round > 0) {
        if let Some(Value::String(name)) = crd.pointer_mut(pointer) {
            name.push_str(&format!(".v{round}"));
        }
    }
    crd.to_string()
}
