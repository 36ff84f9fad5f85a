//! A worker that prints each ConfigMap labelled `render`, with the one that its `include` names.
//!
//! No rule states that dependency: the worker reports it.

use anyhow::Result;
use wakegraph_client::protocol::{Dependency, ObjectRef, ReconcileRequest};
use wakegraph_client::{Answer, Client, Worker};

const RULES: &str = "
kind: Controller
name: render
for: {kind: ConfigMap, labels: render}
";

#[tokio::main]
async fn main() -> Result<()> {
    let server = std::env::var("WAKEGRAPH_SERVER").unwrap_or("127.0.0.1:7420".into());
    work(Client::new(&server)?, tokio::signal::ctrl_c()).await
}

pub(crate) async fn work(client: Client, stop: impl Future) -> Result<()> {
    client.apply_rules(RULES.into()).await?;
    let worker = Worker::new(client.clone(), "render").concurrency(8);
    worker.run_until(stop, move |request| reconcile(client.clone(), request)).await?;
    Ok(())
}

async fn reconcile(client: Client, request: ReconcileRequest) -> Result<Answer> {
    let page = read(&client, &request.object).await?;
    let Some(name) = page["data"]["include"].as_str() else {
        return Ok(Answer::done().depends_on([]));
    };
    let mut included = request.object.clone();
    included.name = name.to_owned();
    let part = read(&client, &included).await?;
    println!("{}: {}", request.object, part["data"]);

    let mut dependency = Dependency::new("ConfigMap".into());
    dependency.name = Some(included.name);
    dependency.absent = part.is_null();
    dependency.resource_version = part["metadata"]["resourceVersion"].as_str().map(Into::into);
    Ok(Answer::done().depends_on([dependency]))
}

/// An object as the service holds it, or null.
async fn read(client: &Client, object: &ObjectRef) -> Result<serde_json::Value> {
    match client.object(object).await {
        Err(error) if error.status() == Some(404) => Ok(serde_json::Value::Null),
        found => Ok(found?.object),
    }
}
