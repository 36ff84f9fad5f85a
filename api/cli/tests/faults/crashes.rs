//! kill -9 at random moments, under load and during start-up.

use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use fastrand::Rng;

use crate::process::{Process, binary, serve, serve_with, setting};
use crate::workload::Workload;

#[test]
fn no_acknowledged_event_and_no_wake_is_lost_to_a_kill() {
    let home = tempfile::tempdir().unwrap();
    let mut command = match std::env::var("WAKEGRAPH_TEST_STORE") {
        Ok(url) => {
            let mut command = serve_with(&binary());
            let name = format!("crashes_{:016x}", fastrand::u64(..));
            command.args(["--store", &url, "--store-name", &name]);
            command
        }
        Err(_) => serve(&home.path().join("data")),
    };
    let (workload, kills) = (Workload::new(100..=32 << 10), setting("WAKEGRAPH_TEST_KILLS", 10));
    let early = endure(&mut command, &workload, kills, Process::kill, || ());
    println!("{kills} kills under load and {early} during start-up: {workload}; none lost");
}

/// Strikes the service `faults` times under load, and checks it after each. It also strikes some
/// starts, the very first among them, and says how many. `recover` comes before each new start.
pub(crate) fn endure(
    command: &mut Command,
    workload: &Workload,
    faults: u64,
    strike: impl Fn(&mut Process),
    recover: impl Fn(),
) -> u64 {
    let mut rng = Rng::with_seed(setting("WAKEGRAPH_TEST_SEED", 1));
    let (mut start_takes, mut early) = (Duration::from_millis(100), 0);
    for round in 0..=faults {
        while early == 0 || rng.u8(..3) == 0 {
            let mut process = Process::spawn(command);
            thread::sleep(start_takes.mul_f64(rng.f64()));
            strike(&mut process);
            recover();
            early += 1;
        }
        let started = Instant::now();
        let (mut process, api) = Process::start(command);
        start_takes = started.elapsed();
        if round == 0 {
            workload.begin(&api);
        }
        workload.check(&api);
        if round < faults {
            workload.run(&api, &mut rng, || strike(&mut process));
            recover();
        }
    }
    early
}
