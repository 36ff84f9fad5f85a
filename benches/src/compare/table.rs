//! The comparison's table.

use std::collections::BTreeMap;

use super::run::Figures;
use super::side::Side;
use crate::report::{self, figure, median, times};

/// Which peer is the better one on a row.
#[derive(Clone, Copy)]
enum Better {
    Higher,
    Lower,
    /// The row explains others, and has no ratio.
    Neither,
}

type Row = (&'static str, Better, fn(&Figures) -> f64);

const ROWS: [Row; 14] = [
    ("Sustained events a second", Better::Higher, |it| it.events_a_second),
    ("Resident memory after the stream, MiB", Better::Lower, |it| it.resident),
    ("… of which the subscriber", Better::Neither, |it| it.subscriber_resident),
    ("Peak resident memory, MiB", Better::Lower, |it| it.peak),
    ("Restart until a fresh event is reconciled, s", Better::Lower, |it| it.restart),
    ("Secret event to its Pods' reconciles, p50, ms", Better::Lower, |it| it.p50_ms),
    ("Secret event to its Pods' reconciles, p99, ms", Better::Lower, |it| it.p99_ms),
    ("First start until all are reconciled, s", Better::Lower, |it| it.first_start),
    ("CPU for the first start, s", Better::Lower, |it| it.first_start_cpu),
    ("CPU for the stream, s", Better::Lower, |it| it.stream_cpu),
    ("… of which the subscriber", Better::Neither, |it| it.subscriber_cpu),
    ("The stand-in's CPU for the stream, s", Better::Neither, |it| it.harness_cpu),
    ("Reconciles in the stream", Better::Neither, |it| it.reconciles),
    ("Disk after the stream, MiB", Better::Neither, |it| it.disk),
];

pub(super) fn print(results: &BTreeMap<Side, Vec<Figures>>) {
    let has_ratio = results.contains_key(&Side::Wakegraph) && results.len() > 1;
    let mut titles = vec![String::new()];
    titles.extend(results.keys().map(Side::to_string));
    titles.extend(has_ratio.then(|| "wakegraph ÷ better peer".to_owned()));
    report::header(&titles);
    for (title, better, read) in ROWS {
        let runs = results.values().map(|runs| runs.iter().map(read).collect::<Vec<_>>());
        let medians: Vec<_> = runs.map(|runs| median(&runs)).collect();
        let mut cells = vec![title.to_owned()];
        cells.extend(medians.iter().copied().map(figure));
        // wakegraph sorts first.
        let peers = medians[1..].iter().copied();
        let best = match better {
            Better::Higher => peers.reduce(f64::max),
            Better::Lower => peers.reduce(f64::min),
            Better::Neither => None,
        };
        let ratio = best.map(|best| times(medians[0] / best));
        cells.extend(has_ratio.then(|| ratio.unwrap_or_default()));
        report::row(&cells);
    }
}
