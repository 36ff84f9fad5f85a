//! A kube-rs controller that notes on each Deployment the version of its image pull Secret.
//!
//! It has no watch on Secrets, no index and no map function.

use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::Secret;
use kube::api::{Patch, PatchParams};
use kube::runtime::controller::{Action, Controller};
use kube::{Api, ResourceExt};
use serde_json::json;
use wakegraph_client::Client;
use wakegraph_client::kube::Wakes;

const RULES: &str = "
kind: Controller
name: stamp
for: {kind: Deployment, labels: stamp}
self: false
watches: [{via: k8s.deployment-secret}]
";

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let server = std::env::var("WAKEGRAPH_SERVER").unwrap_or("127.0.0.1:7420".into());
    control(Client::new(&server)?, kube::Client::try_default().await?).await
}

pub(crate) async fn control(wakegraph: Client, cluster: kube::Client) -> anyhow::Result<()> {
    wakegraph.apply_rules(RULES.into()).await?;
    let labelled = kube::runtime::watcher::Config::default().labels("stamp");
    let controller = Controller::new(Api::<Deployment>::all(cluster.clone()), labelled);
    let wakes = Wakes::new(wakegraph, "stamp", controller.store());
    controller
        .reconcile_on(wakes.into_stream())
        .run(reconcile, |_, _, _| Action::requeue(Duration::from_secs(5)), Arc::new(cluster))
        .for_each(|outcome| async move { println!("{outcome:?}") })
        .await;
    Ok(())
}

async fn reconcile(
    deployment: Arc<Deployment>,
    cluster: Arc<kube::Client>,
) -> kube::Result<Action> {
    let Some(name) = pull_secret(&deployment) else { return Ok(Action::await_change()) };
    let namespace = deployment.namespace().unwrap_or_default();
    let secrets = Api::<Secret>::namespaced((*cluster).clone(), &namespace);
    let version = secrets.get_opt(name).await?.and_then(|secret| secret.resource_version());

    let stamp = version.as_deref().unwrap_or("missing");
    let patch = Patch::Merge(json!({"metadata": {"annotations": {"example.com/secret": stamp}}}));
    let deployments = Api::<Deployment>::namespaced((*cluster).clone(), &namespace);
    deployments.patch(&deployment.name_any(), &PatchParams::default(), &patch).await?;
    Ok(Action::await_change())
}

fn pull_secret(deployment: &Deployment) -> Option<&str> {
    let pod = deployment.spec.template.spec.as_ref()?;
    Some(&pod.image_pull_secrets.as_ref()?.first()?.name)
}
