//! The third part: Go operators with their own watches, and the same operators on wakegraph.

use anyhow::Result;

use super::object::{Change, Sort};
use super::run::Run;
use super::side::{Job, Side};
use super::table::{Figures, Ratio, Results};
use super::{Arguments, Bench, Part};
use crate::report::count;

pub(super) const SIDES: [Side; 4] =
    [Side::Cached, Side::CachedOnWakegraph, Side::Lean, Side::LeanOnWakegraph];
const RATIOS: [Ratio; 2] =
    [Ratio(Side::CachedOnWakegraph, &[Side::Cached]), Ratio(Side::LeanOnWakegraph, &[Side::Lean])];

const MIB: f64 = (1 << 20) as f64;

pub(super) async fn run(bench: &Bench, operators: usize) -> Result<Results> {
    let Arguments { operator_pods, operator_events, rate, runs, .. } = bench.arguments;
    let job = Job::Operators(operators);
    let mut stream = bench.stream(job, operator_pods)?;
    let (objects, warm_up) = (stream.objects(), stream.one_of_each());
    let paced: Vec<_> = stream.take(operator_events).collect();
    let run = async |side, figures: &mut Figures| {
        let run = Run::new(bench, side, job, &objects).await?;
        measure(run, &warm_up, &paced, rate, figures).await
    };
    let name = format!("{operators} {}", if operators == 1 { "operator" } else { "operators" });
    let results = Results::measure(&name, &bench.arguments.sides(Part::Operators), runs, run).await;
    println!(
        "\n## {name}\n\n{} objects, for {} Pods. {} events of the mixed stream come at {} a second, \
         and {} of them change a Secret or a ConfigMap. A ratio above 1 is what wakegraph costs more.",
        count(objects.len()),
        count(operator_pods),
        count(operator_events),
        count(rate),
        count(paced.iter().filter(|change| change.sort == Sort::Dependency).count()),
    );
    results.print(&RATIOS);
    Ok(results)
}

async fn measure(
    mut run: Run<'_>,
    warm_up: &[Change],
    paced: &[Change],
    rate: usize,
    figures: &mut Figures,
) -> Result<()> {
    figures.cost("First start until all are reconciled, s", run.first_start().await?);
    // An operator reconciles all of its objects without waiting for the service to be ready.
    run.read_at_rest().await?;
    run.send(warm_up).await?;
    let before = run.read_at_rest().await?;
    figures.cost("CPU for the first start, s", before.side.cpu);
    figures.cost("API requests for the first start", before.load.requests as f64);
    figures.cost("API bytes for the first start, MiB", before.load.bytes as f64 / MIB);

    let latencies = run.during("the stream", async |it| it.paced(paced, rate).await).await?;
    let after = run.read_at_rest().await?;
    let a_second = |amount: f64| amount * rate as f64 / paced.len() as f64;
    let cpu = |before: f64, after: f64| a_second(after - before) * 1000.0;
    figures.cost("Resident memory, MiB", after.side.resident);
    figures.note("… of which the service", after.service.resident);
    figures.cost("CPU, ms a second", cpu(before.side.cpu, after.side.cpu));
    figures.note("… of which the service", cpu(before.service.cpu, after.service.cpu));
    figures.note("Disk, MiB", run.disk());
    figures.note("Reconciles a second", a_second(after.reconciles - before.reconciles));
    figures.latency("A Secret's or ConfigMap's change", latencies.of(&[Sort::Dependency]));
    figures.latency("A Backup's own change", latencies.of(&[Sort::Status, Sort::Edit]));
    figures.cost("Open watches", after.load.open_watches as f64);
    let requests = (after.load.requests - before.load.requests) as f64;
    figures.cost("API requests a second", a_second(requests));
    let bytes = (after.load.bytes - before.load.bytes) as f64;
    figures.cost("API bytes a second, KiB", a_second(bytes) / 1024.0);
    figures.note("The stand-in's CPU, ms a second", cpu(before.stand_in.cpu, after.stand_in.cpu));
    run.kill().await
}
