//! How a side tells of its reconciles: on standard output, one a line.
//!
//! A line is `NAMESPACE/NAME OWN SECRET CONFIGMAP TIME`. The three versions are those that the
//! reconcile is known to be as new as, or 0, and the first is `gone` if the object was found to be
//! deleted. The side reads the clock itself, so buffering adds nothing to a latency.
//! `controller-runtime/journal.go` writes the same.

use std::io::{self, Write};
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use parking_lot::Mutex;

use super::object::Id;

pub(super) const GONE: &str = "gone";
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

    pub(super) fn record(&self, namespace: &str, name: &str, versions: [&str; 3]) {
        let [own, secret, config_map] = versions;
        writeln!(self.0.lock(), "{namespace}/{name} {own} {secret} {config_map} {}", now())
            .expect("a Vec takes any bytes");
    }
}

pub(super) struct Entry {
    pub(super) id: Id,
    /// They are `None` if the object is gone.
    pub(super) versions: Option<[u64; 3]>,
    pub(super) time: u64,
}

impl Entry {
    pub(super) fn parse(line: &str) -> Option<Self> {
        let mut fields = line.split_ascii_whitespace();
        let (id, own) = (Id::of(fields.next()?), fields.next()?);
        let mut number = || fields.next()?.parse().ok();
        let (secret, config_map, time) = (number()?, number()?, number()?);
        let versions = match own {
            GONE => None,
            own => Some([own.parse().ok()?, secret, config_map]),
        };
        Some(Self { id, versions, time })
    }
}
