//! The second part: today's service beside the released one, on a stream in which nine events in ten
//! change only a Pod's status, and the tenth a Secret's data.

use anyhow::Result;

use super::mixed::{MEMORY, RATE, RESTART};
use super::object::{Body, Change, Id, Object, Resource, Sort};
use super::programs::RELEASE;
use super::run::Run;
use super::side::{Job, Side};
use super::table::{Better, Figures, Ratio, Results};
use super::{Arguments, Bench, Part};
use crate::report::count;
use crate::workload::{self, Kind, Workload};

pub(super) const SIDES: [Side; 2] = [Side::Wakegraph, Side::Released];
pub(super) const RATIO: Ratio = Ratio(Side::Wakegraph, &[Side::Released]);

/// The events a second at which latency is taken.
const PACE: usize = 200;

/// All that the stand-in will serve, made ahead so that serving it costs little.
struct Script {
    objects: Vec<Change>,
    burst: Vec<Change>,
    paced: Vec<Change>,
    /// A change of each kind, for after the restart.
    fresh: Vec<Change>,
}

pub(super) async fn run(bench: &Bench) -> Results {
    let Arguments { pods, events, paced_events, runs, .. } = bench.arguments;
    let script = Script::new(&bench.arguments);
    let run = async |side, figures: &mut Figures| {
        let run = Run::new(bench, side, Job::StatusHeavy, &script.objects).await?;
        measure(run, &script, figures).await
    };
    let sides = bench.arguments.sides(Part::StatusHeavy);
    let results = Results::measure("status-heavy", &sides, runs, run).await;
    println!(
        "\n## The status-heavy stream\n\n{} Pods, {} events at full speed and {} at {PACE} a \
         second. The released service is that of commit {RELEASE}.",
        count(pods),
        count(events),
        count(paced_events),
    );
    results.print(&[RATIO]);
    results
}

async fn measure(mut run: Run<'_>, script: &Script, figures: &mut Figures) -> Result<()> {
    figures.cost("First start until all are reconciled, s", run.first_start().await?);
    run.watching().await?;
    let before = run.read_at_rest().await?;
    figures.cost("CPU for the first start, s", before.side.cpu);

    let sent = run.during("the stream", async |it| it.burst(&script.burst).await).await?;
    let after = run.read_at_rest().await?;
    figures.add(RATE, Better::Higher, sent.events / sent.seconds);
    figures.note("Reconciles in the stream", after.reconciles - before.reconciles);
    figures.cost("CPU for the stream, s", after.side.cpu - before.side.cpu);
    figures.note("… of which the subscriber", after.subscribers.cpu - before.subscribers.cpu);
    figures.note("The stand-in's CPU for the stream, s", after.stand_in.cpu - before.stand_in.cpu);
    figures.cost(MEMORY, after.side.resident);
    figures.note("… of which the subscriber", after.subscribers.resident);
    figures.cost("Disk after the stream, MiB", run.disk());

    let paced = run.during("the paced stream", async |it| it.paced(&script.paced, PACE).await);
    figures.latency("Secret event to its Pods' reconciles", paced.await?.of(&[Sort::Dependency]));
    figures.cost("Peak resident memory, MiB", run.read()?.side.peak);

    figures.cost(RESTART, run.restart(&script.fresh).await?);
    run.kill().await
}

impl Script {
    fn new(arguments: &Arguments) -> Self {
        let mut workload = Workload::new(arguments.setup.seed, arguments.pods);
        let names = (0..workload.count(Kind::Pod)).map(|pod| workload.pod_name(pod));
        let pods: Vec<_> = names.map(|(space, name)| Id::of(format!("{space}/{name}"))).collect();
        let change = |object: workload::Object| {
            let wakes = pods[object.pods()].to_vec();
            let workload::Object { kind, index, version, body } = object;
            // Nothing asks for a Secret by its name.
            let (resource, sort, id) = match kind {
                Kind::Pod => (Resource::Pod, Sort::Status, pods[index]),
                Kind::Secret => (Resource::Secret, Sort::Dependency, Id::default()),
            };
            let object = Object { resource, index, id, version, body: Body::Json(body) };
            Change { sort, object, wakes }
        };
        let creation = |object: workload::Object| {
            let mut change = Change { sort: Sort::Creation, ..change(object) };
            change.wakes.retain(|&id| id == change.object.id);
            change
        };
        Self {
            objects: workload.objects().map(creation).collect(),
            burst: workload.changes(arguments.events).map(change).collect(),
            paced: workload.changes(arguments.paced_events).map(change).collect(),
            fresh: Kind::ALL.map(|kind| change(workload.change(kind))).into(),
        }
    }
}
