//! A count of commits, kept outside sled.
//!
//! sled takes damage in its file for a write that a crash cut short, and silently opens at an
//! earlier commit. That would lose wakes. The count is written after each sync and is not synced
//! itself, so it may be behind sled, but is ahead only if sled has lost something.

use std::fs::File;
use std::io::Read;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use crate::Error;

pub(super) struct Witness {
    file: File,
    path: PathBuf,
    commits: u64,
}

impl Witness {
    /// Fails if more commits were witnessed than the `commits` that sled has.
    pub(super) fn open(path: &Path, commits: u64) -> Result<Self, Error> {
        let mut options = File::options();
        options.read(true).write(true).create(true).mode(0o600);
        let mut file = options.open(path).map_err(Error::io("open", path))?;
        let mut text = Vec::new();
        file.read_to_end(&mut text).map_err(Error::io("read", path))?;
        // A loss of power may leave anything in a file that was never synced.
        let witnessed = String::from_utf8_lossy(&text).trim().parse().unwrap_or(0);
        if witnessed > commits {
            return Err(Error::Damaged(format!(
                "{witnessed} commits were made, but only {commits} can be read; restore a backup, \
                 or delete {} to go on without the rest",
                path.display()
            )));
        }
        Ok(Self { file, path: path.to_owned(), commits })
    }

    pub(super) fn commits(&self) -> u64 {
        self.commits
    }

    /// Notes that `commits` commits are on disk.
    pub(super) fn record(&mut self, commits: u64) -> Result<(), Error> {
        self.commits = commits;
        let text = format!("{commits:020}\n");
        self.file.write_all_at(text.as_bytes(), 0).map_err(Error::io("write", &self.path))
    }
}
