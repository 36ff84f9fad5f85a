//! Feeds damaged input to every parser of the engine's.
//!
//! None may panic, hang, or allocate out of proportion. `PROPTEST_CASES` sets the number of cases
//! for each test, and `PROPTEST_RNG_SEED` picks others.

mod events;
mod mutation;
mod records;
mod rules;

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use wakegraph_engine::{Preparer, Rules};

const CASES: u32 = 200;
/// A case takes milliseconds.
const HANG: Duration = Duration::from_secs(60);
/// The most that one case may hold at once, in bytes. Its input is a few kilobytes.
const MAX_ALLOCATED: u64 = 16 << 20;

fn check<S: Strategy>(strategy: S, property: impl Fn(&S::Value)) {
    let mut config = Config { failure_persistence: None, ..Config::default() };
    if std::env::var_os("PROPTEST_CASES").is_none() {
        config.cases = CASES;
    }
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
    let watchdog = watchdog();
    let outcome = TestRunner::new(config).run(&strategy, |case| {
        watchdog.send(format!("{case:?}")).unwrap();
        let allocated = allocation_counter::measure(|| property(&case)).bytes_max;
        assert!(allocated <= MAX_ALLOCATED, "it held {allocated} bytes");
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

/// Takes each case as it starts, and ends the process if one does not finish.
fn watchdog() -> mpsc::Sender<String> {
    let (sender, cases) = mpsc::channel();
    std::thread::spawn(move || {
        let mut running = String::new();
        loop {
            match cases.recv_timeout(HANG) {
                Ok(case) => running = case,
                Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => break,
            }
        }
        // The test harness would hold back what `eprintln` writes.
        std::io::Write::write_all(&mut std::io::stderr(), running.as_bytes()).unwrap();
        std::process::abort();
    });
    sender
}

fn preparer(rules: &Arc<Rules>) -> Preparer {
    Preparer::new(Arc::clone(rules), [7; 32])
}

/// Checks that a message starts with one of the lines of `input`.
fn assert_placed(message: &str, input: &[u8]) {
    let line = message.strip_prefix("line ").and_then(|it| it.split_once(':')?.0.parse().ok());
    let breaks = input.iter().filter(|byte| b"\r\n".contains(byte)).count();
    // A parser may blame the line after the last.
    assert!(line.is_some_and(|line| (1..=breaks + 2).contains(&line)), "{message}");
}
