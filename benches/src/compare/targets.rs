//! The table of targets.

use super::programs::RELEASE;
use super::table::{Better, Ratio, Results, latency_rows};
use super::{mixed, status_heavy};
use crate::report::{self, figure, times};

pub(super) fn print(mixed: Option<&Results>, status_heavy: Option<&Results>) {
    if mixed.or(status_heavy).is_none() {
        return;
    }
    println!("\n## Targets");
    report::header(&[
        "Against the better peer that does the same job",
        "Measured",
        "Target",
        "Holds",
    ]);
    if let Some(results) = mixed {
        print_mixed(results);
    }
    if let Some(results) = status_heavy {
        print_status_heavy(results);
    }
}

fn print_mixed(results: &Results) {
    let target = |title: &str, rows: &[&str], target: &str, holds: fn(f64) -> bool| {
        let ratios: Vec<_> = rows.iter().map(|row| results.ratio(mixed::RATIO, row)).collect();
        let show = if target.contains('/') { fraction } else { times };
        let measured: Vec<_> = ratios.iter().map(|it| it.map_or("n/a".into(), show)).collect();
        let holds = ratios.iter().try_fold(true, |all, ratio| Some(holds((*ratio)?) && all));
        report::row(&[
            title,
            &measured.join(" and "),
            target,
            verdict(results, mixed::RATIO, holds),
        ]);
    };
    let latency = |title, of, limit, holds: fn(f64) -> bool| {
        target(title, &latency_rows(of).each_ref().map(String::as_str), limit, holds);
    };
    target("Events a second on the mixed stream", &[mixed::RATE], "at least 2×", |it| it >= 2.0);
    latency("Latency of an update, p50 and p99", mixed::UPDATE, "at most 1×", |it| it <= 1.0);
    let title = "Latency of a creation or deletion, synced, p50 and p99";
    latency(title, mixed::CREATION, "at most 2×", |it| it <= 2.0);
    target("Memory", &[mixed::MEMORY], "at most 1/8", |it| it <= 1.0 / 8.0);
    target("Restart", &[mixed::RESTART], "at most 1/10", |it| it <= 1.0 / 10.0);
}

/// Names every row that misses the target, or else the worst one.
fn print_status_heavy(results: &Results) {
    const LIMIT: f64 = 0.1;
    let worse_by = |(title, better)| {
        let ratio = results.ratio(status_heavy::RATIO, title)?;
        Some((title, if better == Better::Higher { 1.0 - ratio } else { ratio - 1.0 }))
    };
    let mut rows: Vec<(&str, f64)> = results.rows().filter_map(worse_by).collect();
    rows.sort_by(|one, other| other.1.total_cmp(&one.1));
    let missed = rows.iter().filter(|(_, worse)| *worse > LIMIT).count();
    let named = rows.iter().take(missed.max(1)).map(|(title, worse)| {
        let direction = if *worse < 0.0 { "better" } else { "worse" };
        format!("{title}: {:.1}% {direction}", worse.abs() * 100.0)
    });
    let holds = (!rows.is_empty()).then_some(missed == 0);
    report::row(&[
        format!("Each row of the status-heavy stream, beside {RELEASE}").as_str(),
        &named.collect::<Vec<_>>().join("; "),
        "at most 10% worse",
        verdict(results, status_heavy::RATIO, holds),
    ]);
}

fn verdict(results: &Results, ratio: Ratio, holds: Option<bool>) -> &'static str {
    match holds {
        None => "Not measured",
        Some(_) if !results.is_complete(ratio) => "Unknown, as runs are missing",
        Some(true) => "Yes",
        Some(false) => "No",
    }
}

fn fraction(ratio: f64) -> String {
    if ratio < 1.0 { format!("1/{}", figure(1.0 / ratio)) } else { times(ratio) }
}
