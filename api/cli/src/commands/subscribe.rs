//! `wakegraph subscribe`

use std::time::Duration;

use anyhow::Result;
use clap::Args;
use futures_util::TryStreamExt;
use wakegraph_client::{Client, Error, Subscription};
use wakegraph_protocol::{DEFAULT_CLUSTER, Frame, Outcome, ReconcileRequest, ReconcileResult};

use crate::output::{self, Format};
use crate::resend::{check_address, resend};
use crate::table::escape;

/// One at a time, so that other workers get their share and an exit strands at most one lease.
const WINDOW: usize = 1;
const RESULT_PATIENCE: Duration = Duration::from_secs(5);
const RECONNECT_PAUSE: Duration = Duration::from_millis(200);
/// Rows are printed before the widest is known.
const OBJECT_WIDTH: usize = 40;

#[derive(Args)]
pub(crate) struct Subscribe {
    /// The controller's name
    #[arg(value_name = "NAME")]
    controller: String,
    /// Take the requests for this cluster's objects; `*` is all
    #[arg(long, value_name = "NAME", default_value = DEFAULT_CLUSTER)]
    cluster: String,
    /// The output format; `json` is one request to a line
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    output: Format,
}

impl Subscribe {
    pub(crate) async fn run(self, client: &Client) -> Result<()> {
        check_address(client).await?;
        let mut frames = self.connect(client).await?;
        if self.output == Format::Table {
            output::line(format_args!("{:OBJECT_WIDTH$}   CAUSES", "OBJECT"))?;
        }
        loop {
            match frames.try_next().await {
                Ok(Some(Frame::Reconcile(request))) => {
                    if let Err(error) = self.print(&request) {
                        // Closed first, or the request would be leased straight back to this stream.
                        drop(frames);
                        self.answer(client, request, Outcome::Release).await?;
                        return Err(error);
                    }
                    self.answer(client, request, Outcome::Done).await?;
                }
                Ok(Some(_)) => {}
                Err(error) if !error.is_transient() => return Err(error.into()),
                Ok(None) | Err(_) => {
                    tokio::time::sleep(RECONNECT_PAUSE).await;
                    frames = self.connect(client).await?;
                    output::note("reconnected");
                }
            }
        }
    }

    async fn connect(&self, client: &Client) -> Result<Subscription, Error> {
        resend(Duration::MAX, async || {
            client.subscribe(&self.controller, &self.cluster, WINDOW).await
        })
        .await
    }

    /// A result that is lost costs only a second delivery, so the stream is not held up for long.
    async fn answer(
        &self,
        client: &Client,
        request: ReconcileRequest,
        outcome: Outcome,
    ) -> Result<()> {
        let results = [ReconcileResult::new(request.id, outcome)];
        match resend(RESULT_PATIENCE, async || client.results(&self.controller, &results).await)
            .await
        {
            Err(error) if !error.is_transient() => return Err(error.into()),
            Err(error) => {
                output::note(format_args!("warning: {error}; the request may come again"))
            }
            Ok(_) => {}
        }
        Ok(())
    }

    fn print(&self, request: &ReconcileRequest) -> Result<()> {
        let frame = Frame::Reconcile(request.clone());
        match self.output {
            Format::Json => output::line(serde_json::to_string(&frame)?),
            Format::Yaml => output::text(&format!("---\n{}", serde_saphyr::to_string(&frame)?)),
            Format::Table => output::line(row(request)),
        }
    }
}

fn row(request: &ReconcileRequest) -> String {
    let object = escape(&request.object.to_string());
    let mut causes = escape(&output::causes(&request.causes));
    if causes.is_empty() {
        causes.push('-');
    }
    if request.deleted {
        causes += " (deleted)";
    }
    if request.attempt > 1 {
        causes += &format!(" (attempt {})", request.attempt);
    }
    format!("{object:OBJECT_WIDTH$}   {causes}")
}
