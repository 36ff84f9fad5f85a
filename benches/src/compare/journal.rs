//! How a side tells of its reconciles: on standard output, one a line.
//!
//! A line is `NAMESPACE/NAME POD SECRET TIME`. The two versions are those that the reconcile is known
//! to be as new as, or 0. The side reads the clock itself, so buffering adds nothing to a latency.
//! `controller-runtime/journal.go` writes the same.

use std::io::{self, Write};
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use parking_lot::Mutex;

const FLUSH_EVERY: Duration = Duration::from_millis(20);

/// Microseconds on the wall clock, which Rust and Go read alike.
pub(super) fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_micros() as u64)
}

#[derive(Clone, Default)]
pub(super) struct Journal(Arc<Mutex<Vec<u8>>>);

impl Journal {
    pub(super) fn start() -> Self {
        let journal = Self::default();
        let lines = journal.0.clone();
        std::thread::spawn(move || {
            loop {
                std::thread::sleep(FLUSH_EVERY);
                let lines = std::mem::take(&mut *lines.lock());
                if io::stdout().write_all(&lines).is_err() {
                    // The harness is gone.
                    std::process::exit(1);
                }
            }
        });
        journal
    }

    pub(super) fn record(&self, namespace: &str, name: &str, pod: &str, secret: &str) {
        writeln!(self.0.lock(), "{namespace}/{name} {pod} {secret} {}", now())
            .expect("a Vec takes any bytes");
    }
}

pub(super) struct Entry<'a> {
    pub(super) pod: &'a str,
    /// By kind.
    pub(super) versions: [u64; 2],
    pub(super) time: u64,
}

impl<'a> Entry<'a> {
    pub(super) fn parse(line: &'a str) -> Option<Self> {
        let mut fields = line.split_ascii_whitespace();
        let pod = fields.next()?;
        let mut number = || fields.next()?.parse().ok();
        Some(Self { pod, versions: [number()?, number()?], time: number()? })
    }
}
