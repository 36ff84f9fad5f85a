//! An ext4 file system in a file, on a loop device.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Unmounted on drop, which also frees its loop device.
pub(crate) struct Mount {
    pub(crate) image: PathBuf,
    pub(crate) dir: PathBuf,
}

impl Mount {
    /// Makes `NAME.img` in `parent`, and mounts it on `NAME` there.
    pub(crate) fn new(parent: &Path, name: &str, mebibytes: u64) -> Self {
        let mount = Self { image: parent.join(format!("{name}.img")), dir: parent.join(name) };
        File::create(&mount.image).unwrap().set_len(mebibytes << 20).unwrap();
        fs::create_dir(&mount.dir).unwrap();
        let options = ["-q", "-F", "-b", "4096", "-m", "0", "-N", "256", "-J", "size=4"];
        run(Command::new("mkfs.ext4").args(options).arg(&mount.image));
        mount.mount("rw");
        mount
    }

    pub(crate) fn mount(&self, options: &str) {
        // ext4's own commits, every five seconds, would cover for a missing sync.
        let options = format!("loop,commit=600,{options}");
        run(Command::new("mount").args(["-o", &options]).arg(&self.image).arg(&self.dir));
        assert!(self.is_mounted());
    }

    pub(crate) fn unmount(&self) {
        run(Command::new("umount").arg(&self.dir));
    }

    pub(crate) fn is_mounted(&self) -> bool {
        let device = |path: &Path| fs::metadata(path).map(|it| it.dev()).ok();
        device(&self.dir) != device(&self.dir.join(".."))
    }
}

impl Drop for Mount {
    fn drop(&mut self) {
        if self.is_mounted() {
            let _ = Command::new("umount").arg("--lazy").arg(&self.dir).status();
        }
    }
}

#[track_caller]
pub(crate) fn run(command: &mut Command) {
    let needs = "this test needs root, loop devices, e2fsprogs and util-linux";
    let ended = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}; {needs}"));
    let said = [ended.stdout, ended.stderr].concat();
    assert!(ended.status.success(), "{command:?}: {}; {needs}", String::from_utf8_lossy(&said));
}
