//! The figures of all runs of one job, and their table.

use std::fmt;

use anyhow::Result;

use super::side::Side;
use crate::report::{self, figure, median, times};

/// Which figure is the better one on a row.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Better {
    Higher,
    Lower,
    /// The row explains others, and has no ratio.
    Neither,
}

/// The rows of one run, in order. Only rows that explain others may share a title.
#[derive(Default)]
pub(super) struct Figures(Vec<(String, Better, f64)>);

impl Figures {
    pub(super) fn add(&mut self, title: &str, better: Better, value: f64) {
        self.0.push((title.to_owned(), better, value));
    }

    pub(super) fn cost(&mut self, title: &str, value: f64) {
        self.add(title, Better::Lower, value);
    }

    pub(super) fn note(&mut self, title: &str, value: f64) {
        self.add(title, Better::Neither, value);
    }

    pub(super) fn latency(&mut self, of: &str, milliseconds: [f64; 2]) {
        for (title, value) in latency_rows(of).iter().zip(milliseconds) {
            self.cost(title, value);
        }
    }
}

pub(super) fn latency_rows(of: &str) -> [String; 2] {
    ["p50", "p99"].map(|percentile| format!("{of}, {percentile}, ms"))
}

impl fmt::Display for Figures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(title, _, value)| writeln!(f, "  {title}: {}", figure(*value)))
    }
}

/// One side, against the best of some others on each row.
#[derive(Clone, Copy)]
pub(super) struct Ratio(pub(super) Side, pub(super) &'static [Side]);

#[derive(Default)]
pub(super) struct Results {
    /// Each side's complete runs. They all have the same rows.
    runs: Vec<(Side, Vec<Figures>)>,
    pub(super) failures: Vec<String>,
}

impl Results {
    /// The sides take turns, and none is always first. A run that fails costs only its own figures.
    pub(super) async fn measure(
        job: &str,
        sides: &[Side],
        rounds: usize,
        run: impl AsyncFn(Side, &mut Figures) -> Result<()>,
    ) -> Self {
        let runs = sides.iter().map(|&side| (side, Vec::new())).collect();
        let mut results = Self { runs, failures: Vec::new() };
        for round in 0..rounds {
            for turn in round..round + sides.len() {
                let (side, runs) = &mut results.runs[turn % sides.len()];
                let name = format!("{job}, run {} of {rounds}, {side}", round + 1);
                eprintln!("{name}");
                let mut figures = Figures::default();
                let outcome = run(*side, &mut figures).await;
                eprint!("{figures}");
                match outcome {
                    Ok(()) => runs.push(figures),
                    Err(error) => {
                        eprintln!("  failed: {error:#}");
                        results.failures.push(format!("{name}: {error:#}"));
                    }
                }
            }
        }
        results
    }

    /// The title of each row, and which figure is better on it.
    pub(super) fn rows(&self) -> impl Iterator<Item = (&str, Better)> {
        let first = self.runs.iter().find_map(|(_, runs)| runs.first());
        first.into_iter().flat_map(|it| &it.0).map(|(title, better, _)| (title.as_str(), *better))
    }

    fn median(&self, side: Side, row: usize) -> Option<f64> {
        let (_, runs) = self.runs.iter().find(|(it, runs)| *it == side && !runs.is_empty())?;
        Some(median(&runs.iter().map(|run| run.0[row].2).collect::<Vec<_>>()))
    }

    /// Whether all of these sides were measured, and no run of any side failed.
    pub(super) fn is_complete(&self, Ratio(ours, theirs): Ratio) -> bool {
        let mut sides = theirs.iter().chain([&ours]);
        self.failures.is_empty() && sides.all(|&side| self.median(side, 0).is_some())
    }

    pub(super) fn ratio(&self, Ratio(ours, theirs): Ratio, title: &str) -> Option<f64> {
        let (row, (_, better)) = self.rows().enumerate().find(|(_, row)| row.0 == title)?;
        let theirs = theirs.iter().filter_map(|&side| self.median(side, row));
        let best = match better {
            Better::Higher => theirs.reduce(f64::max),
            Better::Lower => theirs.reduce(f64::min),
            Better::Neither => None,
        };
        Some(self.median(ours, row)? / best?).filter(|ratio| ratio.is_finite())
    }

    pub(super) fn print(&self, ratios: &[Ratio]) {
        let mut titles = vec![String::new()];
        titles.extend(self.runs.iter().map(|(side, _)| side.to_string()));
        titles.extend(ratios.iter().map(|Ratio(ours, theirs)| match theirs {
            [only] => format!("{ours} ÷ {only}"),
            _ => format!("{ours} ÷ better peer"),
        }));
        report::header(&titles);
        for (row, (title, _)) in self.rows().enumerate() {
            let medians = self.runs.iter().map(|&(side, _)| self.median(side, row).map(figure));
            let ratios = ratios.iter().map(|&ratio| self.ratio(ratio, title).map(times));
            let mut cells = vec![title.to_owned()];
            cells.extend(medians.chain(ratios).map(Option::unwrap_or_default));
            report::row(&cells);
        }
    }
}
