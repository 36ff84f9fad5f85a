//! `wakegraph ingest`
//!
//! One request is in flight at a time, which keeps the events in order. Each takes whatever was
//! read during the last, so a lone event goes at once and a fast input goes in large batches.

mod lists;
mod reader;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, anyhow};
use clap::Args;
use wakegraph_client::{Client, Error};
use wakegraph_protocol::{DEFAULT_CLUSTER, IngestReply, duration};

use self::reader::Reader;
use crate::bundle::{Bundle, Document};
use crate::output::{self, Format};
use crate::resend::{check_address, resend};

const BATCH_BYTES: usize = 2 << 20;

#[derive(Args)]
#[command(after_help = "Examples:
  wakegraph ingest app.yaml events.ndjson.gz
  kubectl get secrets -A -w -o json --output-watch-events | wakegraph ingest -")]
pub(crate) struct Ingest {
    /// Watch events, objects or Lists as JSON or YAML, gzipped or not; `-` is standard input
    #[arg(value_name = "FILE|DIR", required = true)]
    files: Vec<PathBuf>,
    /// The cluster that the events are from
    #[arg(long, value_name = "NAME", default_value = DEFAULT_CLUSTER)]
    cluster: String,
    /// How long to keep resending while the service is away or busy
    #[arg(long, value_name = "DURATION", default_value = "60s", value_parser = duration::parse)]
    retry_for: Duration,
    /// The format of the counts
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    output: Format,
}

impl Ingest {
    pub(crate) async fn run(self, client: &Client) -> Result<()> {
        check_address(client).await?;
        let mut counts = IngestReply::default();
        let outcome = self.send_all(client, Reader::start(&self.files)?, &mut counts).await;
        if outcome.is_err() && counts != IngestReply::default() {
            output::note(format_args!("before the error: {}", summary(&counts)));
        }
        outcome?;
        match self.output {
            Format::Table => output::line(summary(&counts)),
            Format::Json => output::line(serde_json::to_string_pretty(&counts)?),
            Format::Yaml => output::text(&serde_saphyr::to_string(&counts)?),
        }
    }

    async fn send_all(
        &self,
        client: &Client,
        mut reader: Reader,
        counts: &mut IngestReply,
    ) -> Result<()> {
        while let Some(batch) = reader.next_batch(BATCH_BYTES).await? {
            for alike in batch.chunk_by(|a, b| a.yaml == b.yaml) {
                self.send(client, alike, counts).await?;
            }
        }
        Ok(())
    }

    /// A refused batch changes nothing, so it is sent again in halves. What is stored after an
    /// error is then everything before the bad document, however the input was batched.
    async fn send(
        &self,
        client: &Client,
        batch: &[Document],
        counts: &mut IngestReply,
    ) -> Result<()> {
        let mut pending = vec![batch];
        while let Some(documents) = pending.pop() {
            let body = Bundle(documents).body();
            match resend(self.retry_for, async || client.ingest(&self.cluster, body.clone()).await)
                .await
            {
                Ok(reply) => {
                    counts.applied += reply.applied;
                    counts.unchanged += reply.unchanged;
                    counts.stale += reply.stale;
                }
                Err(error) if !matches!(error.status(), Some(400 | 413)) => {
                    return Err(error.into());
                }
                Err(_) if documents.len() > 1 => {
                    let (first, second) = documents.split_at(documents.len() / 2);
                    pending.extend([second, first]);
                }
                Err(error) => return Err(refusal(documents, &error)),
            }
        }
        Ok(())
    }
}

/// A body that is too large is refused unread, so that message alone comes without its line.
fn refusal(document: &[Document], error: &Error) -> anyhow::Error {
    let mut mistake = error.diagnostic();
    if error.status() == Some(413) {
        mistake.line.get_or_insert(1);
    }
    anyhow!(Bundle(document).locate(&mistake))
}

fn summary(counts: &IngestReply) -> String {
    let IngestReply { applied, unchanged, stale, .. } = counts;
    let events = output::count(applied + unchanged + stale, "event");
    format!("{events}: {applied} applied, {unchanged} unchanged, {stale} stale")
}
