//! Memory and disk while short-lived Pods come and go, and no worker takes their requests.

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::subject::{Bench, Subject};
use crate::POD_RULES;
use crate::report::{self, count, figure};
use crate::service::at_least;

#[derive(Args)]
pub(super) struct Backlog {
    /// After how many Pods a row is printed; the service restarts after each row
    #[arg(default_values_t = [100_000, 300_000, 1_000_000], value_parser = at_least(1))]
    pods: Vec<usize>,
}

impl Backlog {
    pub(super) async fn run(&self, bench: &Bench) -> Result<()> {
        let mut subject = bench.start(POD_RULES, &[]).await?;
        report::header(&[
            "Deleted Pods",
            "Requests kept",
            "Resident, MiB",
            "After a restart, MiB",
            "Disk, MiB",
        ]);
        let mut sent = 0;
        for &pods in &self.pods {
            subject.feed_text((sent..pods).map(short_life)).await?;
            sent = sent.max(pods);
            let before = subject.settle().await?.resident;
            subject = bench.restart(subject, POD_RULES).await?;
            report::row(&[
                count(sent),
                count(requests(&subject).await?),
                figure(before),
                figure(subject.settle().await?.resident),
                figure(subject.disk()),
            ]);
        }
        subject.stop().await
    }
}

/// The creation and the deletion of a Job's Pod.
fn short_life(index: usize) -> String {
    let metadata = json!({
        "name": format!("job-{index}-x7k2p"),
        "namespace": format!("ci-{}", index / 50),
        "labels": {"job-name": format!("job-{index}")},
        "resourceVersion": (index + 1).to_string(),
    });
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata});
    format!("{pod}\n{}\n", json!({"type": "DELETED", "object": pod}))
}

async fn requests(subject: &Subject) -> Result<usize> {
    Ok(subject.client.controller("pods").await?.queue.ready as usize)
}
