//! The large jobs, one at a time, and a bystander's latency during each.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::json;
use tokio::time::sleep;
use wakegraph_client::Walk;
use wakegraph_protocol::ObjectRef;

use super::objects::{BLOCK_OBJECTS, Batch, Objects, cluster};
use super::{Fleet, Loaded, PATIENCE};
use crate::process::Usage;
use crate::report::{self, count, figure, percentile};
use crate::scale::bystander::Bystander;

pub(super) const RULES: &str = "\
{kind: Controller, name: pods, for: Pod, watches: [{via: k8s.pod-configmap}]}
---
{kind: Controller, name: bystander, for: Probe.example.com}
";
/// The new edge type makes the service read every Pod's body, and the controller wakes them all.
const NEW_RULES: &str = "\
{kind: EdgeType, name: placed-on, from: Pod, to: Host.example.com, ref: spec.nodeName}
---
{kind: Controller, name: placement, for: Pod, backfill: true, watches: [{via: placed-on}]}
";
const NAMESPACE: &str = "shop";
const HUB: &str = "settings";
/// A job's deferred work has ended once the service is all but idle for this long.
const QUIET: Duration = Duration::from_millis(200);
/// The share of a core, above what the bystander takes, that still counts as idle.
const QUIET_LOAD: f64 = 0.15;

/// Adds a ConfigMap to the first cluster, and the Pods that mount it.
pub(super) async fn add_hub(fleet: &mut Loaded, dependents: usize) -> Result<()> {
    fleet.start_worker("pods");
    let earlier = fleet.reconciles();
    fleet.commit(hub(&fleet.objects, "ADDED", 0)).await?;
    let pod = |n: usize| {
        let metadata = json!({"name": format!("pod-{n}"), "namespace": NAMESPACE});
        let volumes = json!([{"name": HUB, "configMap": {"name": HUB}}]);
        let spec = json!({"nodeName": format!("node-{}", n / 100), "volumes": volumes});
        let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec});
        fleet.objects.event("ADDED", pod)
    };
    let batches = (0..dependents).step_by(BLOCK_OBJECTS).map(|first| Batch {
        cluster: cluster(0),
        events: (first..dependents).take(BLOCK_OBJECTS).map(pod).collect(),
    });
    fleet.load(batches).await?;
    fleet.drain(&["pods"], earlier + dependents).await
}

fn hub(objects: &Objects, verb: &str, revision: usize) -> Batch {
    let metadata = json!({"name": HUB, "namespace": NAMESPACE});
    let data = json!({"revision": revision.to_string()});
    let hub = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data});
    Batch { cluster: cluster(0), events: objects.event(verb, hub) }
}

pub(super) async fn report(fleet: &mut Loaded, sizes: &Fleet) -> Result<()> {
    let &Fleet { dependents, changes, rate, duration, .. } = sizes;
    let (client, pods) = (fleet.subject.client.clone(), count(dependents));
    report::header(&["Meanwhile", "Lasts, s", "Samples", "p50, ms", "p99, ms", "Worst, ms"]);
    let mut phases = Phases { bystander: Bystander::new(&client, rate), idle_load: None };

    let idle = async |_: &mut Loaded| {
        sleep(duration).await;
        Ok(())
    };
    phases.run(fleet, "Nothing", idle).await?;

    let change = async |fleet: &mut Loaded| {
        let earlier = fleet.reconciles();
        for revision in 1..=changes {
            fleet.commit(hub(&fleet.objects, "MODIFIED", revision)).await?;
        }
        fleet.drain(&["pods"], earlier + dependents).await
    };
    let title = format!("A hub with {pods} dependents changes {} times", count(changes));
    phases.run(fleet, &title, change).await?;

    let hub = ObjectRef::new(&cluster(0), "", "ConfigMap", NAMESPACE, HUB);
    let list = async || {
        let edges = client.dependents(&hub, &Walk::default()).await?;
        let listed = edges.items.len();
        ensure!(listed == dependents || edges.truncated, "{listed} of {pods} dependents listed");
        Ok(())
    };
    phases
        .run(fleet, "All its dependents are listed", async |_| repeat(duration, list).await)
        .await?;

    let impact = async || {
        let wakes = client.impact_of_deleting(&hub, None).await?.totals.wakes;
        ensure!(wakes == dependents as u64, "the impact has {wakes} wakes, and not {pods}");
        Ok(())
    };
    let title = "The impact of deleting it is asked";
    phases.run(fleet, title, async |_| repeat(duration, impact).await).await?;

    let lint = async || Ok(client.lint().await.map(drop)?);
    phases.run(fleet, "The rules are linted", async |_| repeat(duration, lint).await).await?;

    let apply = async |fleet: &mut Loaded| {
        let earlier = fleet.reconciles();
        client.apply_rules(NEW_RULES.into()).await?;
        fleet.start_worker("placement");
        fleet.drain(&["placement"], earlier + dependents).await
    };
    phases.run(fleet, &format!("A rule is applied, and backfills {pods} Pods"), apply).await?;

    let objects = &fleet.objects;
    let held = objects.blocks.div_ceil(objects.clusters) * BLOCK_OBJECTS + dependents + 1;
    let forget = async |_: &mut Loaded| {
        let deleted = client.forget_cluster(&cluster(0)).await?;
        ensure!(deleted == held as u64, "{deleted} of {held} objects were forgotten");
        Ok(())
    };
    phases.run(fleet, &format!("A cluster of {} objects is forgotten", count(held)), forget).await
}

/// Asks again until `duration` has passed, so that even a quick question gets enough samples.
async fn repeat(duration: Duration, ask: impl AsyncFn() -> Result<()>) -> Result<()> {
    let began = Instant::now();
    loop {
        ask().await?;
        if began.elapsed() >= duration {
            return Ok(());
        }
    }
}

struct Phases {
    bystander: Bystander,
    /// The share of a core that the service took in the first phase, which must be the idle one.
    idle_load: Option<f64>,
}

impl Phases {
    /// Prints the row of one job, which starts with the service at rest.
    async fn run(
        &mut self,
        fleet: &mut Loaded,
        title: &str,
        job: impl AsyncFnOnce(&mut Loaded) -> Result<()>,
    ) -> Result<()> {
        let (before, began) = (fleet.subject.settle().await?, Instant::now());
        let work = async {
            job(fleet).await?;
            let idle = *self.idle_load.get_or_insert(load_since(fleet, before, began)?);
            until_quiet(fleet, idle + QUIET_LOAD).await
        };
        let latencies = self.bystander.during(work).await?;
        let lasted = figure(began.elapsed().as_secs_f64());
        let [p50, p99, worst] = [0.5, 0.99, 1.0].map(|it| figure(percentile(&latencies, it) * 1e3));
        report::row(&[title, &lasted, &count(latencies.len()), &p50, &p99, &worst]);
        Ok(())
    }
}

/// Waits out what the service does after it has answered, such as freeing memory or compacting.
async fn until_quiet(fleet: &Loaded, load: f64) -> Result<()> {
    let give_up = Instant::now() + PATIENCE;
    loop {
        let (before, began) = (fleet.subject.usage()?, Instant::now());
        sleep(QUIET).await;
        if load_since(fleet, before, began)? <= load {
            return Ok(());
        }
        ensure!(began < give_up, "the service is still busy {PATIENCE:?} after the job");
    }
}

/// The share of a core that the service has taken.
fn load_since(fleet: &Loaded, before: Usage, began: Instant) -> Result<f64> {
    Ok((fleet.subject.usage()?.cpu - before.cpu) / began.elapsed().as_secs_f64())
}
