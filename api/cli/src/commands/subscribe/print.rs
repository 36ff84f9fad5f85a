//! The worker whose work is to print each request.

use std::thread;

use anyhow::Result;
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;
use wakegraph_client::{Answer, Worker};
use wakegraph_protocol::{Frame, ReconcileRequest};

use crate::output::{self, Format};
use crate::table::escape;

/// Rows are printed before the widest is known.
const OBJECT_WIDTH: usize = 40;

/// Prints until `stop` is cancelled or a request cannot be written, which hands that one back.
pub(super) async fn requests(
    worker: Worker,
    format: Format,
    stop: CancellationToken,
) -> Result<()> {
    if format == Format::Table {
        output::line(format_args!("{:OBJECT_WIDTH$}   CAUSES", "OBJECT"))?;
    }
    let (failures, mut failed) = mpsc::unbounded_channel();
    let (lines, mut unprinted) =
        mpsc::unbounded_channel::<(ReconcileRequest, oneshot::Sender<Answer>)>();
    let stopper = stop.clone();
    // Not one of the runtime's threads, which a reader that stalls would keep from ending.
    thread::spawn(move || {
        while let Some((request, answer)) = unprinted.blocking_recv() {
            let printed = print(format, request).map_err(|error| {
                failures.send(error).ok();
                stopper.cancel();
            });
            answer.send(printed.map_or_else(|()| Answer::release(), |()| Answer::done())).ok();
        }
    });
    let enqueue = move |request| {
        let (answer, answered) = oneshot::channel();
        lines.send((request, answer)).ok();
        answered
    };
    worker.run_until(stop.cancelled(), enqueue).await?;
    failed.try_recv().map_or(Ok(()), Err)
}

fn print(format: Format, request: ReconcileRequest) -> Result<()> {
    match format {
        Format::Json => output::line(serde_json::to_string(&Frame::Reconcile(request))?),
        Format::Yaml => {
            output::text(&format!("---\n{}", serde_saphyr::to_string(&Frame::Reconcile(request))?))
        }
        Format::Table => output::line(row(&request)),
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
