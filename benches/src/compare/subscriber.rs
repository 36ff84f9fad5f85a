//! wakegraph's side of the job: a worker that answers every request with `done`.

use std::convert::Infallible;
use std::future::ready;

use anyhow::Result;
use wakegraph_client::{Answer, Client, Worker};

use super::journal::Journal;

pub(super) async fn run(server: &str, window: usize) -> Result<()> {
    let journal = Journal::start();
    let worker = Worker::new(Client::new(server)?, "pods").concurrency(window);
    let work = worker.run(move |request| {
        let after = |kind| {
            let after = request.after.iter().find(|after| after.kind == kind);
            after.map_or("0", |after| &after.resource_version)
        };
        let pod = &request.object;
        journal.record(&pod.namespace, &pod.name, after("Pod"), after("Secret"));
        ready(Ok::<_, Infallible>(Answer::done()))
    });
    Ok(work.await?)
}
