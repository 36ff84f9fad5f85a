//! Statistics, and the Markdown in which they are printed.

use std::fs;
use std::path::Path;
use std::process::Command;

/// The smallest sample that is at least as large as this share of them. NaN if there are none.
pub(crate) fn percentile(samples: &[f64], share: f64) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    let rank = (share * sorted.len() as f64).ceil() as usize;
    sorted.get(rank.saturating_sub(1)).copied().unwrap_or(f64::NAN)
}

pub(crate) fn median(samples: &[f64]) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2])
}

/// Three significant digits or more, with commas between thousands.
pub(crate) fn figure(value: f64) -> String {
    match value.abs() {
        size if !size.is_finite() => "n/a".to_owned(),
        0.0 => "0".to_owned(),
        ..1.0 => format!("{value:.3}"),
        ..10.0 => format!("{value:.2}"),
        ..100.0 => format!("{value:.1}"),
        size => format!("{}{}", if value < 0.0 { "-" } else { "" }, count(size.round() as usize)),
    }
}

pub(crate) fn times(ratio: f64) -> String {
    format!("{}×", figure(ratio))
}

pub(crate) fn count(value: usize) -> String {
    match value {
        ..1000 => value.to_string(),
        _ => format!("{},{:03}", count(value / 1000), value % 1000),
    }
}

pub(crate) fn header(titles: &[impl AsRef<str>]) {
    println!();
    row(titles);
    println!("|---|{}", "--:|".repeat(titles.len() - 1));
}

pub(crate) fn row(cells: &[impl AsRef<str>]) {
    println!("| {} |", cells.iter().map(AsRef::as_ref).collect::<Vec<_>>().join(" | "));
}

/// Says what the figures were measured on. `dir` is where the stores are.
pub(crate) fn machine(dir: &Path) {
    let field = |file, name| {
        let text = fs::read_to_string(file).ok()?;
        let line = text.lines().find(|line| line.starts_with(name))?;
        Some(line.split_once(':')?.1.trim().trim_end_matches(" kB").to_owned())
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let model = field("/proc/cpuinfo", "model name").unwrap_or("an unknown processor".into());
    let memory = field("/proc/meminfo", "MemTotal").and_then(|kib| kib.parse().ok());
    let memory = figure(memory.unwrap_or(f64::NAN) / f64::from(1 << 20));
    let df = Command::new("df").arg("--output=fstype").arg(dir).output();
    let df = df.map(|it| String::from_utf8_lossy(&it.stdout).into_owned()).unwrap_or_default();
    let file_system = df.lines().nth(1).unwrap_or("an unknown file system");
    println!("{cores} cores of {model}, {memory} GiB of memory, stores on {file_system}.");
    if cfg!(debug_assertions) {
        println!("This is a build without optimisations, so its figures mean nothing.");
    }
}
