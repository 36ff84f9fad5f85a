//! The first part: wakegraph beside kube-rs and controller-runtime, on the mixed stream.

use std::time::Duration;

use anyhow::{Context, Result};

use super::object::{Change, Sort};
use super::run::Run;
use super::side::{Job, Side};
use super::stream::Stream;
use super::table::{Better, Figures, Ratio, Results};
use super::{Arguments, Bench, Part};
use crate::report::{count, figure};

pub(super) const SIDES: [Side; 3] = [Side::Wakegraph, Side::KubeRs, Side::ControllerRuntime];
pub(super) const RATIO: Ratio = Ratio(Side::Wakegraph, &[Side::KubeRs, Side::ControllerRuntime]);

pub(super) const RATE: &str = "Sustained events a second";
pub(super) const UPDATE: &str = "An update";
pub(super) const CREATION: &str = "A creation or deletion";
pub(super) const MEMORY: &str = "Resident memory after the stream, MiB";
pub(super) const RESTART: &str = "Restart until a fresh event is reconciled, s";

const UPDATES: [Sort; 3] = [Sort::Status, Sort::Edit, Sort::Dependency];
const CREATIONS: [Sort; 2] = [Sort::Creation, Sort::Deletion];

pub(super) async fn run(bench: &Bench) -> Result<Results> {
    let Arguments { pods, duration, backlog, rate, samples, runs, .. } = bench.arguments;
    let mut stream = bench.stream(Job::Mixed, pods)?;
    let objects = stream.objects();
    let run = async |side, figures: &mut Figures| {
        let run = Run::new(bench, side, Job::Mixed, &objects).await?;
        measure(run, &bench.arguments, stream.clone(), figures).await
    };
    let results = Results::measure("mixed", &bench.arguments.sides(Part::Mixed), runs, run).await;
    println!(
        "\n## The mixed stream\n\n{} objects, for {} Pods. Full speed lasts {duration:?}, with a \
         backlog of at most {} events. Latency is taken at {} events a second, from at least {} \
         updates and as many creations and deletions.",
        count(objects.len()),
        count(pods),
        count(backlog),
        count(rate),
        count(samples),
    );
    results.print(&[RATIO]);
    Ok(results)
}

async fn measure(
    mut run: Run<'_>,
    arguments: &Arguments,
    mut stream: Stream,
    figures: &mut Figures,
) -> Result<()> {
    let Arguments { duration, backlog, rate, samples, .. } = *arguments;
    figures.cost("First start until all are reconciled, s", run.first_start().await?);
    run.watching().await?;
    let before = run.read_at_rest().await?;
    figures.cost("CPU for the first start, s", before.side.cpu);

    let full_speed =
        run.during("the stream", async |it| it.saturate(&mut stream, backlog, duration).await);
    let sent = full_speed.await?;
    let after = run.read_at_rest().await?;
    let each = |seconds: f64| seconds * 1e6 / sent.events;
    figures.add(RATE, Better::Higher, sent.events / sent.seconds);
    figures.note("Reconciles an event", (after.reconciles - before.reconciles) / sent.events);
    figures.cost("CPU an event, µs", each(after.side.cpu - before.side.cpu));
    figures.note("… of which the subscriber", each(after.subscribers.cpu - before.subscribers.cpu));
    figures.note("The stand-in's CPU an event, µs", each(after.stand_in.cpu - before.stand_in.cpu));
    figures.cost(MEMORY, after.side.resident);
    figures.note("… of which the subscriber", after.subscribers.resident);
    figures.note("Disk after the stream, MiB", run.disk());

    let paced = enough_samples(&mut stream, samples);
    let latencies = run.during("the paced stream", async |it| it.paced(&paced, rate).await).await?;
    let last = run.read()?;
    figures.latency(UPDATE, latencies.of(&UPDATES));
    figures.latency("… of a status alone", latencies.of(&[Sort::Status]));
    figures.latency("… of a spec or metadata", latencies.of(&[Sort::Edit]));
    figures.latency("… of a Secret or ConfigMap", latencies.of(&[Sort::Dependency]));
    figures.latency(CREATION, latencies.of(&CREATIONS));
    let cpu = (last.side.cpu - after.side.cpu) * 1e6 / paced.len() as f64;
    figures.cost("CPU an event at that fixed rate, µs", cpu);
    figures.cost("Peak resident memory, MiB", last.side.peak);

    figures.cost(RESTART, run.restart(&stream.one_of_each()).await?);
    run.kill().await
}

/// The next changes, up to where there are `samples` of updates, and of creations and deletions.
fn enough_samples(stream: &mut Stream, samples: usize) -> Vec<Change> {
    let (mut changes, mut counts) = (Vec::new(), [0; 2]);
    for change in stream {
        counts[usize::from(CREATIONS.contains(&change.sort))] += 1;
        changes.push(change);
        if counts.iter().all(|&count| count >= samples) {
            break;
        }
    }
    changes
}

/// Streams at the first of the chosen sides for `duration`, for a profiler to watch.
pub(super) async fn keep_busy(bench: &Bench, duration: Duration) -> Result<()> {
    const LOT: Duration = Duration::from_secs(10);
    let arguments = &bench.arguments;
    let &side =
        arguments.sides(Part::Mixed).first().context("no side of the mixed part is chosen")?;
    let mut stream = bench.stream(Job::Mixed, arguments.pods)?;
    let objects = stream.objects();
    let mut run = Run::new(bench, side, Job::Mixed, &objects).await?;
    println!("first start: {} s", figure(run.first_start().await?));
    println!("process ids: {:?}", run.ids());
    let mut left = duration;
    while !left.is_zero() {
        let (lot, before) = (left.min(LOT), run.read()?.side);
        let sent = run.during("the stream", async |it| {
            it.saturate(&mut stream, arguments.backlog, lot).await
        });
        let (sent, after) = (sent.await?, run.read()?.side);
        println!(
            "{} events a second, {} µs of CPU an event, {} MiB resident",
            figure(sent.events / sent.seconds),
            figure((after.cpu - before.cpu) * 1e6 / sent.events),
            figure(after.resident),
        );
        left -= lot;
    }
    run.kill().await
}
