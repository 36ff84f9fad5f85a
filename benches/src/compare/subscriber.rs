//! wakegraph's side of the job: for each controller, a worker that answers every request with `done`.

use std::convert::Infallible;
use std::future::ready;

use anyhow::Result;
use futures_util::future::try_join_all;
use wakegraph_client::{Answer, Client, Worker};

use super::journal::{GONE, Journal};

pub(super) async fn run(server: &str, controllers: &[String], window: usize) -> Result<()> {
    let (client, journal) = (Client::new(server)?, Journal::start());
    let workers = controllers.iter().map(|controller| {
        let journal = journal.clone();
        Worker::new(client.clone(), controller).concurrency(window).run(move |request| {
            let after = |kind: &str| {
                let after = request.after.iter().find(|after| after.kind == kind);
                after.map_or("0", |after| &after.resource_version)
            };
            let object = &request.object;
            let own = if request.deleted { GONE } else { after(&object.kind) };
            let versions = [own, after("Secret"), after("ConfigMap")];
            journal.record(&object.namespace, &object.name, versions);
            ready(Ok::<_, Infallible>(Answer::done()))
        })
    });
    try_join_all(workers).await?;
    Ok(())
}
