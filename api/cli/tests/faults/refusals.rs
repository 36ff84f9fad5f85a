//! Stores that must not be served. Each ends the process with a message, and the store is whole
//! once the cause is gone.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use tempfile::TempDir;

use crate::process::{Process, binary, serve, serve_with};
use crate::workload::Workload;

const NOBODY: u32 = 65534;

/// A store that a killed service left, with requests waiting.
struct Used {
    home: TempDir,
    dir: PathBuf,
    workload: Workload,
}

impl Used {
    fn new() -> Self {
        let home = tempfile::tempdir().unwrap();
        let (dir, workload) = (home.path().join("data"), Workload::new(100..=1000));
        let (mut process, api) = Process::start(&mut serve(&dir));
        workload.begin(&api);
        workload.run(&api, &mut Rng::with_seed(1), || process.kill());
        Self { home, dir, workload }
    }

    #[track_caller]
    fn is_refused_untouched(&self, start: impl FnOnce() -> Process, message: &str) {
        let before = files(&self.dir);
        start().fails_with(message);
        assert!(files(&self.dir) == before, "the directory was changed");
    }

    fn spawn(&self) -> Process {
        Process::spawn(&mut serve(&self.dir))
    }

    fn is_whole(&self) {
        let (_process, api) = Process::start(&mut serve(&self.dir));
        self.workload.check(&api);
    }
}

/// Everything at and under `path`, with the content of the files.
pub(crate) fn files(path: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    if !path.is_dir() {
        return [(path.to_owned(), Some(fs::read(path).unwrap()))].into();
    }
    let inside = fs::read_dir(path).unwrap().flat_map(|entry| files(&entry.unwrap().path()));
    inside.chain([(path.to_owned(), None)]).collect()
}

#[test]
fn a_second_process_is_refused_and_the_first_goes_on() {
    let used = Used::new();
    let (_first, api) = Process::start(&mut serve(&used.dir));
    used.workload.check(&api);
    used.is_refused_untouched(|| used.spawn(), "is in use by another wakegraph process");
    used.workload.begin(&api);
    used.workload.check(&api);
}

#[test]
fn a_newer_format_is_refused() {
    let used = Used::new();
    let path = used.dir.join("format");
    let format = fs::read(&path).unwrap();
    fs::write(&path, "wakegraph store, format 999\n").unwrap();
    used.is_refused_untouched(|| used.spawn(), "the store has format 999");
    fs::write(&path, format).unwrap();
    used.is_whole();
}

#[test]
fn a_directory_that_may_not_be_written_is_refused() {
    let used = Used::new();
    let set_modes = |of_files, of_directories| {
        for (path, content) in files(&used.dir) {
            let mode = if content.is_some() { of_files } else { of_directories };
            fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
        }
    };
    // Modes do not bind root, so it hands the store to a user who gets a binary within reach.
    let mut command = serve(&used.dir);
    if fs::metadata(&used.dir).unwrap().uid() == 0 {
        let copy = used.home.path().join("wakegraph");
        // By another process: one that this one forks could keep the file open for writing.
        let copied = std::process::Command::new("cp").arg(binary()).arg(&copy).status();
        assert!(copied.unwrap().success());
        files(&used.dir).keys().for_each(|path| chown(path, Some(NOBODY), None).unwrap());
        for path in [used.home.path(), &copy] {
            fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
        }
        command = serve_with(&copy);
        command.arg("--data-dir").arg(&used.dir).uid(NOBODY).gid(NOBODY);
    }
    set_modes(0o400, 0o500);
    used.is_refused_untouched(|| Process::spawn(&mut command), "Permission denied");
    set_modes(0o600, 0o700);
    used.is_whole();
}

#[test]
fn a_damaged_record_is_refused_and_the_files_are_kept_as_they_were_found() {
    let used = Used::new();
    let (sled, kept) = (used.dir.join("sled"), used.dir.join("sled.as-found"));
    let sound = fs::read(sled.join("db")).unwrap();
    let mut damaged = sound.clone();
    // Every copy of the rule, since sled may have moved it.
    let text = b"spec.config";
    for (position, _) in sound.windows(text.len()).enumerate().filter(|it| it.1 == text) {
        damaged[position] ^= 1;
    }
    fs::write(sled.join("db"), &damaged).unwrap();
    for _ in 0..2 {
        used.spawn().fails_with("the store is damaged: ");
        assert!(fs::read(kept.join("db")).unwrap() == damaged);
    }

    fs::remove_dir_all(&sled).unwrap();
    fs::rename(&kept, &sled).unwrap();
    fs::write(sled.join("db"), sound).unwrap();
    used.is_whole();
}
