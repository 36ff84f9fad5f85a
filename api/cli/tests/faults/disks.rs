//! Faults that need a disk of the test's own: a loss of power, no room, and no writing.

use std::fs;
use std::path::Path;
use std::process::Command;

use fastrand::Rng;

use crate::crashes::endure;
use crate::mount::{Mount, run};
use crate::process::{Process, serve, setting};
use crate::workload::Workload;

/// The store's disk is an image in a second file system. Freezing that one stops every write to the
/// image at one instant, be it in the middle of a sync, and leaves behind all that the kernel has
/// only cached. The service still runs then; `cmp` shows that the image held still for its copy.
///
/// It is one script so that the thaw comes however the test ends.
const CUT: &str = r#"
set -e
outer=$1 image=$2 copy=$3 service=$4
trap 'fsfreeze --unfreeze "$outer"' EXIT
trap 'exit 1' HUP INT TERM
fsfreeze --freeze "$outer"
kill -9 "$service"
cp --sparse=always "$image" "$copy"
cmp "$image" "$copy"
"#;

#[test]
#[ignore = "needs root and loop devices; .ci/run runs it"]
fn no_acknowledged_event_and_no_wake_is_lost_to_a_power_cut() {
    let home = tempfile::tempdir().unwrap();
    let outer = Mount::new(home.path(), "outer", 600);
    let (disk, copy) = (Mount::new(&outer.dir, "disk", 512), home.path().join("copy.img"));
    let cut = |process: &mut Process| {
        assert!(!process.has_ended(), "the service ended by itself");
        assert!(outer.is_mounted(), "only the test's own file system may be frozen");
        let mut script = Command::new("sh");
        script.args(["-c", CUT, "sh"]).args([&outer.dir, &disk.image, &copy]);
        run(script.arg(process.id().to_string()));
        process.ended();
    };
    let boot = || {
        disk.unmount();
        // A new file, which the old loop device cannot reach while the kernel frees it.
        fs::remove_file(&disk.image).unwrap();
        run(Command::new("cp").arg("--sparse=always").args([&copy, &disk.image]));
        disk.mount("rw");
    };
    let (workload, cuts) = (Workload::new(500..=1 << 20), setting("WAKEGRAPH_TEST_CUTS", 4));
    let early = endure(&mut serve(&disk.dir.join("data")), &workload, cuts, cut, boot);
    println!("{cuts} cuts under load and {early} during start-up: {workload}; none lost");
}

#[test]
#[ignore = "needs root and loop devices; .ci/run runs it"]
fn a_full_disk_stops_the_service_and_with_room_it_has_all_that_it_acknowledged() {
    let home = tempfile::tempdir().unwrap();
    let disk = Mount::new(home.path(), "disk", 128);
    let (mut command, ballast) = (serve(&disk.dir), disk.dir.join(".ballast"));
    let mut workload = Workload::new(500..=32 << 10);
    workload.may_fail = true;
    let mut rng = Rng::with_seed(setting("WAKEGRAPH_TEST_SEED", 1));

    let (mut process, mut api) = Process::start(&mut command);
    workload.begin(&api);
    for room in [500 << 10, 100 << 10, 0] {
        fill(&ballast, room);
        workload.run(&api, &mut rng, || process.fails_with(": No space left on device"));

        // As an orchestrator would, before anybody has made room.
        let mut retried = Process::spawn(&mut command);
        if retried.ready().is_none() {
            retried.fails_with("No space left on device");
        }
        drop(retried);

        fs::remove_file(&ballast).unwrap();
        (process, api) = Process::start(&mut command);
        workload.check(&api);
    }
    println!("{workload}; none lost");
}

#[test]
#[ignore = "needs root and loop devices; .ci/run runs it"]
fn a_read_only_file_system_is_refused_and_serves_once_it_is_writable() {
    let home = tempfile::tempdir().unwrap();
    let disk = Mount::new(home.path(), "disk", 64);
    let (mut command, workload) = (serve(&disk.dir), Workload::new(500..=5000));
    let (mut process, api) = Process::start(&mut command);
    workload.begin(&api);
    workload.run(&api, &mut Rng::with_seed(1), || process.kill());

    disk.unmount();
    disk.mount("ro");
    Process::spawn(&mut command).fails_with("Read-only file system");
    Process::spawn(&mut serve(&disk.dir.join("new"))).fails_with("Read-only file system");

    disk.unmount();
    disk.mount("rw");
    let (_process, api) = Process::start(&mut command);
    workload.check(&api);
}

/// Takes all of a disk but `room` bytes.
fn fill(ballast: &Path, room: u64) {
    let mut file = fs::File::create(ballast).unwrap();
    let error = std::io::copy(&mut std::io::repeat(1), &mut file).unwrap_err();
    assert_eq!(error.kind(), std::io::ErrorKind::StorageFull);
    file.set_len(file.metadata().unwrap().len() - room).unwrap();
    file.sync_all().unwrap();
}
